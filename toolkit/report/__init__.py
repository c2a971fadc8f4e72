"""Pages, tables and files for readers."""
