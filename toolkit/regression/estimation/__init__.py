"""Finding the maximum of the likelihood, on plain arrays."""
