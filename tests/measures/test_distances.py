import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2

import toolkit as tk

SCIPY_NAMES = {"squared_euclidean": "sqeuclidean", "manhattan": "cityblock"}
WEIGHTED = ["euclidean", "squared_euclidean", "manhattan", "minkowski", "canberra", "cosine", "correlation"]
MANUAL = Path(__file__).parents[2] / "docs" / "measures.md"


@pytest.mark.parametrize("name", [*WEIGHTED, "chebyshev", "mahalanobis"])
def test_agrees_with_scipy(numbers, name):
    power = {"p": 2.5} if name == "minkowski" else {}
    expected = squareform(pdist(numbers, SCIPY_NAMES.get(name, name), **power))
    found = tk.distance(numbers, name, **power)
    assert_allclose(found, expected, atol=1e-9)
    assert found.index.equals(numbers.index)
    assert found.columns.equals(numbers.index)


@pytest.mark.parametrize("name", WEIGHTED)
def test_weights_agree_with_scipy(numbers, name):
    power = {"p": 3} if name == "minkowski" else {}
    expected = squareform(pdist(numbers, SCIPY_NAMES.get(name, name), w=np.array([2, 0, 1, 0.5]), **power))
    assert_allclose(tk.distance(numbers, name, weights=[2, 0, 1, 0.5]), expected, atol=1e-9)
    assert_allclose(tk.distance(numbers, tk.measure(name, weights={"d": 0.5, "a": 2, "b": 0})), expected, atol=1e-9)


def test_chebyshev_weights_multiply_the_differences():
    assert tk.distance([[0, 0], [1, 3]], "chebyshev", weights=[5, 1]).iloc[0, 1] == 5


@pytest.mark.parametrize(
    ("answer", "options"),
    [
        ("gower", {}),
        ("gower_asymmetric", {"asymmetric": "fined"}),
        ("gower_weighted", {"asymmetric": ["fined"], "weights": [2, 1, 1, 0.5, 3, 0, 1]}),
    ],
)
def test_gower_agrees_with_daisy(mixed, r_answers, answer, options):
    assert_allclose(tk.distance(mixed, "gower", **options), squareform(r_answers[answer]), atol=1e-10)
    assert_allclose(tk.similarity(mixed, "gower", **options), 1 - squareform(r_answers[answer]), atol=1e-10)


@pytest.mark.parametrize(
    ("answer", "measure"),
    [
        ("euclidean", "euclidean"),
        ("manhattan", "manhattan"),
        ("pca_equal", tk.measure("pca", components=3)),
        ("pca_equal", tk.measure("pca", component_weights=[1, 1, 1])),
        ("pca_variance", tk.measure("pca", components=3, component_weights="variance")),
    ],
)
def test_agrees_with_r(r_answers, answer, measure):
    assert_allclose(tk.distance(r_answers["numbers"], measure), squareform(r_answers[answer]), atol=1e-9)


def test_gower_on_asymmetric_columns_is_jaccard(dummies):
    dummies.iloc[:2] = 0
    assert_allclose(tk.distance(dummies, "gower", asymmetric=list(dummies)), tk.distance(dummies, "jaccard"))


def test_cattell_uses_z_scores(numbers):
    squares, expected = squareform(pdist(tk.zscore(numbers), "sqeuclidean")), 2 * chi2.median(4)
    assert_allclose(tk.similarity(numbers, "cattell"), (expected - squares) / (expected + squares))


def test_mahalanobis_is_euclidean_on_uncorrelated_z_scores(numbers):
    z = tk.zscore(np.linalg.qr(numbers - numbers.mean())[0])
    assert_allclose(tk.distance(z, "mahalanobis"), tk.distance(z), atol=1e-9)


def test_mahalanobis_ignores_units_and_redundant_columns(numbers):
    padded = numbers.assign(a=numbers["a"] * 1e12, total=numbers["b"] + numbers["c"], flat=3)
    found = tk.distance(padded, "mahalanobis")
    assert_allclose(found, tk.distance(numbers, "mahalanobis"), atol=1e-8)
    assert re.search("'flat' is constant.*only 4 dimensions", " ".join(found.attrs["notes"]))


def test_mahalanobis_says_when_there_are_too_few_rows(numbers):
    found = tk.distance(numbers.drop_duplicates().head(5), "mahalanobis")
    assert_allclose(squareform(found), 8**0.5)
    assert "too few" in found.attrs["notes"][0]


def test_an_unsuitable_measure_is_refused_with_suitable_ones(numbers, mixed):
    with pytest.raises(tk.InputError, match=r"jaccard does not suit.*'revenue'.*euclidean.*gower"):
        tk.similarity(pd.DataFrame({"revenue": [1.5, 20, 3], "listed": [0, 1, 1]}), "jaccard")
    with pytest.raises(tk.InputError, match=r"'grade' and 'sector'.*suits: gower\."):
        tk.distance(mixed)
    with pytest.raises(tk.InputError, match=r"Use tk\.distance, or one of cosine"):
        tk.similarity(numbers, "euclidean")


def test_suitable_measures_are_exactly_those_that_work(numbers, dummies, mixed):
    dated = numbers.assign(day=pd.Timestamp("2020-01-01"))
    text = dummies.assign(kind="x")
    gap = dummies.where(dummies.index.to_series() > 0, axis=0)
    for table in (numbers, numbers[["a", "b"]], dummies, dummies[["u", "v", "w"]], mixed, dated, text, gap):
        suitable = tk.suitable_measures(table)
        for name in tk.measure_table().index:
            if name in suitable:
                assert np.isfinite(tk.distance(table, name).to_numpy()).all()
            else:
                with pytest.raises(tk.InputError):
                    tk.distance(table, name)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("jacard", {}, "Did you mean 'jaccard'"),
        ("euclidean", {"p": 1}, "no option 'p'"),
        ("euclidean", {"weights": [1, 2]}, "2 weights for 4 columns"),
        ("euclidean", {"weights": [1, -1, 1, 1]}, "none negative"),
        ("euclidean", {"weights": [0, 0, 0, 0]}, "weight of 0"),
        ("euclidean", {"weights": {"A": 2}}, "Did you mean 'a'"),
        ("minkowski", {"p": 0.5}, "at least 1"),
        ("minkowski", {"p": 1000}, "chebyshev"),
        ("pca", {"components": 5}, "only 4 principal"),
        ("pca", {"components": 1.5}, "whole number"),
        ("pca", {"components": 2, "component_weights": [1]}, "1 weights for 2"),
        ("pca", {"component_weights": [0, 0]}, "weight of 0"),
        ("gower", {"asymmetric": "a"}, "Only a 0/1 column"),
    ],
)
def test_bad_options(numbers, name, options, message):
    with pytest.raises(tk.InputError, match=message):
        tk.distance(numbers, name, **options)


@pytest.mark.parametrize(
    ("rows", "name", "message"),
    [
        ([[1, 2], [0, 0]], "cosine", "Row 1 is all 0"),
        ([[1, 2, 3], [2, 2, 2]], "correlation", "Row 1 has the same value"),
        ([[1, np.nan], [np.nan, 2], [3, 4]], "gower", "no value in a column where row"),
        ([[1, 2], [np.inf, 3]], "gower", "infinite in row 1"),
        ([[1.5], ["n/a"], [3]], "gower", "mixture of numbers and text"),
        (np.zeros((20_001, 1)), "euclidean", r"3\.2 GB"),
    ],
)
def test_rows_that_cannot_be_compared(rows, name, message):
    with pytest.raises(tk.InputError, match=message):
        tk.distance(rows, name)


def test_the_manual_lists_the_table_of_measures():
    lines = [f"| `{name}` | {' | '.join(row)} |" for name, row in tk.measure_table().iterrows()]
    assert "---|\n" + "\n".join(lines) + "\n\n" in MANUAL.read_text(encoding="utf-8")
