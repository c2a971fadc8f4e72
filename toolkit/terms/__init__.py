"""Terms and expressions over a table's columns. They are parsed and computed, and never run as code."""
