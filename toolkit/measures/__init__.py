"""Scaling, distances and matching coefficients."""
