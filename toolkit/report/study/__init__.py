"""The report, tables and files of a whole study."""
