"""The parts of a report, one for each step of the study."""
