"""Tendency, clustering, validation and consensus."""
