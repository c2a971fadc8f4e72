"""Whether clusters beat noise, survive resampling, and are more than a cross-tab."""
