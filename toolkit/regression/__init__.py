"""Regression of counts."""
