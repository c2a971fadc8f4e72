"""Columns and expressions of them, which are parsed and never run."""
