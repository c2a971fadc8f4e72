"""What keeps the notebooks' cells short: views of a study, small synthetic data sets, experiments and their plots."""

from toolkit.teaching.lessons.experiments import chance_matches, false_alarms, reordered, single_starts, variance_shares
from toolkit.teaching.lessons.plots import bars, curves, histogram, scatter
from toolkit.teaching.lessons.synthetic import blobs, example_seats, noise, random_boards, stripes, two_kinds_of_firm
from toolkit.teaching.lessons.views import (
    about,
    answer,
    cluster_view,
    coefficients,
    conclusions,
    firm_table,
    index_view,
    rate_ratios,
    recluster,
    some_k,
    switched_off,
    titled,
    yes_or_no,
)

__all__ = [
    "about",
    "answer",
    "bars",
    "blobs",
    "chance_matches",
    "cluster_view",
    "coefficients",
    "conclusions",
    "curves",
    "example_seats",
    "false_alarms",
    "firm_table",
    "histogram",
    "index_view",
    "noise",
    "random_boards",
    "rate_ratios",
    "recluster",
    "reordered",
    "scatter",
    "single_starts",
    "some_k",
    "stripes",
    "switched_off",
    "titled",
    "two_kinds_of_firm",
    "variance_shares",
    "yes_or_no",
]
