"""Where the starts are spent: on the values of k that can win, and on a sample of a large table."""

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.cluster.mixture import search


def types(rows, count=3, seed=0):
    rng = np.random.default_rng(seed)
    kind = rng.integers(count, size=rows)
    numbers = rng.normal(size=(rows, 2)) + 6 * np.c_[kind % 3, kind // 3]
    return pd.DataFrame(numbers).assign(listed=rng.random(rows) < 0.2 + 0.3 * (kind % 3)), kind


@pytest.mark.parametrize("count", [2, 7])
def test_stopping_hopeless_values_of_k_changes_no_choice(count, monkeypatch):
    table, _ = types(400, count)
    raced = tk.mixture(table, range(1, 15), restarts=120)
    with tk.workers(1):
        pd.testing.assert_frame_equal(
            raced.scores, tk.mixture(table, range(1, 15), restarts=120).scores, check_exact=True
        )
    monkeypatch.setattr(search, "HEAT", 120)
    whole = tk.mixture(table, range(1, 15), restarts=120)
    stopped = raced.scores.index[raced.scores["starts"] == 50]
    assert raced.best() == whole.best() == count < stopped.min()
    pd.testing.assert_frame_equal(raced.scores.drop(stopped), whole.scores.drop(stopped), check_exact=True)
    assert (raced.scores["log_likelihood"] - whole.scores["log_likelihood"])[stopped].mean() > 0
    assert "to 14, whose BIC was out of reach after 50" in raced.search_words
    assert whole.search_words == "120 starts"


def test_a_k_with_no_smaller_neighbour_runs_every_start():
    assert tk.mixture(types(200)[0], [2, 3, 4, 9, 12], restarts=60).scores["starts"].tolist() == [60] * 5


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_starts_on_a_sample_end_at_the_fit_of_all_rows(covariance):
    table, kind = types(9000, 4)
    fit = tk.mixture(table, range(3, 7), restarts=10, covariance=covariance)
    from_the_truth = tk.mixture(table, start=kind, covariance=covariance)
    assert "weighted sample" in fit.search_words
    assert fit.best() == 4
    assert fit.scores.loc[4, "log_likelihood"] == pytest.approx(
        from_the_truth.scores.loc[4, "log_likelihood"], abs=0.01
    )
