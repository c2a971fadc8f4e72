import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import toolkit as tk
from toolkit.core.labels import match_clusters, number_by_size

pairs = st.lists(st.tuples(st.integers(0, 4), st.sampled_from("abc")), min_size=1, max_size=40)


@given(pairs)
def test_agreement_matches_scikit_learn(rows):
    first, second = map(list, zip(*rows, strict=True))
    assert tk.adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))
    peer = normalized_mutual_info_score(first, second, average_method="geometric")
    assert tk.nmi(first, second) == pytest.approx(peer, abs=1e-12)


def test_series_are_matched_by_index():
    labels = pd.Series([1, 1, 2, 2, 3], index=list("abcde"))
    assert tk.adjusted_rand(labels, labels.iloc[[4, 0, 2, 1, 3]]) == 1
    with pytest.raises(tk.InputError, match="index"):
        tk.adjusted_rand(labels, labels.set_axis(list("vwxyz")))


def test_clusters_are_numbered_heaviest_first():
    assert number_by_size(np.array([7, 7, 0, 3]), np.array([1.0, 1, 5, 2])).tolist() == [2, 2, 1, 3]


def test_a_cluster_with_no_partner_is_left_unmatched():
    assert match_clusters(np.array([1, 1, 1, 2, 2, 3]), np.array([2, 2, 2, 1, 1, 1])) == {1: 2, 2: 1}


def test_clusters_that_barely_meet_are_not_matched():
    labels, reference = np.repeat([1, 2, 2], [40, 1, 9]), np.repeat([1, 2, 1], [32, 9, 9])
    assert match_clusters(labels, reference) == {1: 1}
