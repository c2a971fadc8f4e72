"""A first study file, drafted from a user's own tables."""
