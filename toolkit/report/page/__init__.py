"""A page, its blocks and its controls."""
