"""Count regression and the comparison of actual with predicted."""
