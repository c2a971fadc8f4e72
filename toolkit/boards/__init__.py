"""A study's dataset: seats joined to their firms, counted and audited."""
