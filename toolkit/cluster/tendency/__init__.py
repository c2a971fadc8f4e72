"""A first look for clusters: the self-organising map and Hopkins' statistic."""
