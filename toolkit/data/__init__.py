"""Reading, checking and generating the tables of a study."""
