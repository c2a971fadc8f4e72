"""Whether clusters beat noise, and survive resampling."""
