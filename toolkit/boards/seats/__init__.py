"""From the rows of a file to one row for each seat in each year, joined to its firm."""
