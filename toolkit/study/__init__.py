"""The settings, pipeline and cache of a whole study."""
