"""Notebooks: their conventions, how they run, and how their cells become HTML."""
