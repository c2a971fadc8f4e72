"""Indices that judge a partition, and choose k."""
