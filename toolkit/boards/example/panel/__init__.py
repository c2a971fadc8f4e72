"""A synthetic market over several years, in the shape of a vendor's extract."""
