"""Synthetic markets with a planted answer."""
