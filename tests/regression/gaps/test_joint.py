import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

import toolkit as tk
from toolkit.boards.dataset import BOARD_ROLES, Dataset
from toolkit.regression.gaps.joint import joint_p


def boards(shifts, firms=400, seed=0):
    """Firms of equal kinds whose rates are shifted by `shifts`, with seven seats each."""
    rng = np.random.default_rng(seed)
    firm = np.arange(firms).repeat(7)
    kind, age = firm % len(shifts), rng.normal(size=len(firm))
    counts = rng.poisson(np.exp(0.3 + 0.2 * age + np.take(shifts, kind) + rng.normal(0, 0.1, firms)[firm]))
    people = np.arange(len(firm)) // 2
    return pd.DataFrame(
        {"director_id": rng.permutation(people), "firm_id": firm, "kind": kind + 1, "age": age, "directorships": counts}
    )


def compared(data, terms="age", **words):
    return tk.compare(tk.count_model(f"directorships ~ {terms}", Dataset(data, BOARD_ROLES)), data["kind"], **words)


@pytest.mark.parametrize("least", [0.3, 0.02, 0.002])
def test_the_joint_p_is_a_normal_probability(least):
    correlation = np.array([[1, 0.8, -0.5], [0.8, 1, -0.3], [-0.5, -0.3, 1]])
    reach = np.full(3, norm.isf(least / 2))
    inside = multivariate_normal(cov=correlation, seed=0).cdf(reach, lower_limit=-reach)
    assert joint_p(np.array([0.5, least, 0.9]), 7 * correlation) == pytest.approx(1 - inside, rel=0.03)


def test_two_clusters_make_one_test():
    result = compared(boards([0, 0.05]))
    (contrast,) = result.contrasts.itertuples()
    assert_allclose([result.joint_p, contrast.p], result.loc[1, "p"])
    assert contrast.difference == pytest.approx(result.loc[1, "gap"] - result.loc[2, "gap"])


def test_contrasts_get_the_textbook_sandwich():
    data = boards([0, 0.05, 0.1])
    fit = tk.count_model("directorships ~ age", Dataset(data, BOARD_ROLES))
    x, m = data[["age"]].assign(one=1).to_numpy(), fit.predicted.to_numpy()
    g = (data["kind"] == 1) / (data["kind"] == 1).sum() - (data["kind"] == 2) / (data["kind"] == 2).sum()
    u = (g - x @ np.linalg.solve(x.T * m @ x, x.T @ (m * g))) * (data["directorships"] - m)
    squares = [(u.groupby([data[name] for name in names]).sum() ** 2).sum() for names in GROUPS]
    row = tk.compare(fit, data["kind"]).contrasts.loc[1, 2]
    assert row["difference"] == pytest.approx(u.sum())
    assert row["se"] == pytest.approx(np.sqrt(squares[0] + squares[1] - squares[2]), rel=0.02)


GROUPS = [["director_id"], ["firm_id"], ["director_id", "firm_id"]]


def test_one_real_gap_is_one_finding_and_the_others_offset_it():
    result = compared(boards([0, 0, 0.8, 0]), names={3: "large, old"}, predictors="their own traits")
    assert (result["p_adjusted"] < 0.05).all() and result.sources == [(3,)] and result.joint_p < 1e-6
    assert result.verdicts.tolist() == [*["offsets another gap"] * 2, "a gap", "offsets another gap"]
    sentence = str(result.finding)
    assert sentence.startswith("Directors in cluster 3 (large, old) hold more directorships than their own traits")
    assert sentence.endswith("no clear gap is left in clusters 1, 2 and 4.")


def test_two_real_gaps_are_both_named():
    result = compared(boards([0, 0.4, 0, -0.6, 0], firms=800))
    assert result.sources == [(2, 4)]
    assert "more directorships in cluster 2 and fewer in cluster 4" in str(result.finding)


def test_a_much_smaller_gap_is_mentioned_and_is_no_offset():
    result = compared(boards([0, 0.9, 0, -0.2, 0], firms=3000))
    assert result.sources == [(2,)] and "smaller gap remains in cluster" in str(result.finding)
    assert result.verdicts[4] == "a gap"


def test_clusters_that_the_model_ties_together_cannot_be_told_apart():
    data = boards([0.5, 0, 0, 0])
    result = compared(data.assign(tied=data["kind"] <= 2), "age + tied")
    assert sorted(result.sources) == [(1,), (2,)]
    assert all(words in str(result.finding) for words in ("cannot tell", "more in cluster 1", "fewer in cluster 2"))
    assert result.verdicts[[1, 2]].tolist() == ["a gap, or offsets another"] * 2


def test_no_gap_comes_with_its_bound():
    result = compared(boards([0, 0, 0]))
    reach = result[["low", "high"]].abs().max(axis=None)
    assert result.sources == [] and result.finding.outcome == "not found"
    assert reach <= result.finding.figures["bound"] < reach + 0.01
    assert result.verdicts.str.startswith("no gap larger than 0.").all()


def test_nothing_testable_is_not_no_gap():
    result = compared(boards([0, 0.5]), "age + kind")
    assert result.finding.outcome == "not testable" and "not testable" in result.summary()
    assert np.isnan(result.joint_p) and result.sources == [] and not result.contrasts["testable"].any()


def test_the_answers_do_not_depend_on_what_clusters_are_called():
    data = boards([0, 0.1, 0.25, 0, 0])
    first, second = compared(data), compared(data.assign(kind=-data["kind"]))
    assert second.joint_p == pytest.approx(first.joint_p)
    assert [{-name for name in source} for source in second.sources] == list(map(set, first.sources))


def test_one_cluster_has_no_contrasts():
    assert compared(boards([0])).contrasts.empty
