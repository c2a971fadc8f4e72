"""Ward's method and the linkages."""
