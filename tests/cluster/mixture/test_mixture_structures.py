"""The 14 covariance structures beside mclust's frozen answers, and beside their definitions."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import toolkit as tk
from toolkit.cluster.mixture.structures import STRUCTURES

TABLES = json.loads((Path(__file__).parents[2] / "reference" / "mixture.json").read_text(encoding="utf-8"))["tables"]
# With equal proportions, mclust fails on these, stops well short, or (VVI) reports a likelihood that no fit has.
ASTRAY_WHEN_EQUAL = {"VVI", "VEE", "EVE", "VVE", "EVV"}


def fit_from_start(table, structure, equal=False):
    return tk.mixture(table["x"], start=table["start"], covariance=structure, proportions="equal" if equal else "free")


def log_likelihood(x, proportions, means, covariances):
    logs = [multivariate_normal(mean, matrix).logpdf(x) for mean, matrix in zip(means, covariances, strict=True)]
    return logsumexp(np.log(proportions)[:, None] + logs, axis=0).sum()


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("structure", STRUCTURES)
def test_reaches_mclusts_likelihood_from_the_same_partition(table, structure):
    for answer in (answer for answer in table["fits"] if answer["structure"] == structure):
        scores = fit_from_start(table, structure, answer["equal"]).scores.iloc[0]
        assert scores["parameters"] == answer["parameters"]
        if answer["equal"] and structure in ASTRAY_WHEN_EQUAL:
            continue
        if structure == "VVE":  # mclust stops short of the maximum; the next two tests show that ours is one
            assert 0 < scores["log_likelihood"] - answer["log_likelihood"] < 2
        else:
            assert scores["log_likelihood"] == pytest.approx(answer["log_likelihood"], rel=1e-8)
            assert scores["bic"] - scores["icl"] == pytest.approx(2 * answer["log_certainty"], rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("equal", [False, True])
@pytest.mark.parametrize("structure", STRUCTURES)
def test_covariances_obey_the_structure_and_give_the_likelihood(structure, equal):
    table = TABLES["unlike_units"]
    fit = fit_from_start(table, structure, equal)
    (parts,) = fit.fits
    matrices = parts.covariances
    volumes = np.linalg.det(matrices) ** (1 / 3)
    shapes = np.linalg.eigvalsh(matrices) / volumes[:, None]
    diagonal = np.allclose(matrices, matrices * np.eye(3))
    commute = all(np.allclose(a @ b, b @ a) for a, b in combinations(matrices, 2))
    volume = "E" if np.allclose(volumes, volumes[0]) else "V"
    shape = "I" if np.allclose(shapes, 1) else "E" if np.allclose(shapes, shapes[0]) else "V"
    assert volume + shape + ("I" if diagonal else "E" if commute else "V") == structure
    assert np.allclose(parts.proportions, 1 / 3) == equal
    expected = log_likelihood(table["x"], parts.proportions, parts.means, matrices)
    assert fit.scores["log_likelihood"].iloc[0] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("structure", "equal"), [("VVE", False), *((name, True) for name in sorted(ASTRAY_WHEN_EQUAL))]
)
def test_no_small_change_raises_the_likelihood_where_mclust_differs(structure, equal):
    table, rng = TABLES["five_columns"], np.random.default_rng(0)
    (parts,) = fit_from_start(table, structure, equal).fits
    k, d = parts.means.shape
    reached = log_likelihood(table["x"], parts.proportions, parts.means, parts.covariances)
    # Components with a common orientation list their axes in one order.
    axes = np.linalg.eigh(parts.covariances if structure[2] == "V" else parts.covariances[[0] * k])[1]
    lengths = np.einsum("cip,cij,cjp->cp", axes, parts.covariances, axes)

    def nudge(letter, *shape):
        return rng.normal(0, 1e-4, (k if letter == "V" else 1, *shape)) * (letter != "I")

    for _ in range(10):
        volume, shape, turn = nudge(structure[0], 1), nudge(structure[1], d), nudge(structure[2], d, d)
        for sign in (1, -1):
            turned = expm(sign * (turn - turn.mT)) @ axes
            scaled = lengths * np.exp(sign * (volume + shape - shape.mean(axis=1, keepdims=True)))
            matrices = (turned * scaled[:, None, :]) @ turned.mT
            assert log_likelihood(table["x"], parts.proportions, parts.means, matrices) < reached


@pytest.mark.parametrize("criterion", ["bic", "icl"])
def test_the_criterion_chooses_among_structures(criterion):
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=600)
    x = rng.normal(size=(600, 3)) * np.where(kind, 1, 3)[:, None] + 12 * kind[:, None]
    fit = tk.mixture(x, [1, 2, 3], restarts=4, covariance="all", criterion=criterion)
    table = fit.candidates[criterion].unstack("covariance")
    assert table.shape == (3, 14)
    assert fit.scores[criterion].tolist() == table.min(axis=1).tolist()
    assert (fit.criteria[0], fit.best(), fit.scores.loc[2, "covariance"]) == (criterion, 2, "VII")
    assert "covariance structure VII" in fit.summary()


def test_with_one_column_only_the_volume_matters():
    x = np.array(TABLES["overlapping"]["x"])[:, 0]
    scores = tk.mixture(x, start=TABLES["overlapping"]["start"], covariance="all").candidates.xs(2, level="k")
    for structure in STRUCTURES:
        np.testing.assert_allclose(scores.loc[structure], scores.loc[structure[0] + "II"], rtol=1e-6)
