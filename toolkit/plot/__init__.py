"""Figures drawn from arrays and frames. Nothing here fits a model."""
