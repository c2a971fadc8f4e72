"""Actual against predicted counts, cluster by cluster."""
