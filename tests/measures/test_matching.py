from itertools import product
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import toolkit as tk

PEOPLE = pd.DataFrame(
    {
        "gender": ["male", "male", "female"],
        "customer": ["yes", "no", "no"],
        "country": pd.Categorical(["GER", "USA", "USA"], ["GER", "UK", "USA"]),
    },
    index=list("ABC"),
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("matching", [0.429, 0.143, 0.714]), ("jaccard", [0.2, 0, 0.5]), ("russell_rao", [0.143, 0, 0.286])],
)
def test_three_people(name, expected):
    found = tk.similarity(PEOPLE, name)
    assert_allclose([found.loc["A", "B"], found.loc["A", "C"], found.loc["B", "C"]], expected, atol=5e-4)


def test_recoding_counts_a_declared_category_and_keeps_numbers():
    coded = tk.recode(PEOPLE)
    assert coded.shape == (3, 7)
    assert coded["country=UK"].sum() == 0
    assert tk.match_counts(coded.loc["A"], coded.loc["B"].iloc[::-1]) == (1, 2, 2, 2)
    assert tk.recode(PEOPLE.assign(age=[30, 40, 50]))["age"].tolist() == [30, 40, 50]


def test_two_rows_of_eight():
    rows = [list(map(int, row)) for row in ("10011010", "01010111")]
    assert tk.match_counts(*rows) == (2, 2, 3, 1)
    assert tk.similarity(rows, "matching").iloc[0, 1] == 0.375
    assert tk.similarity(rows, "tanimoto").iloc[0, 1] == pytest.approx(0.286, abs=5e-4)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    {
        "matching": "hamming",
        "jaccard": "jaccard",
        "russell_rao": "russellrao",
        "dice": "dice",
        "anti_dice": "sokalsneath",
        "rogers": "rogerstanimoto",
        "yule": "yule",
        "ochiai": "cosine",
        "phi": "correlation",
    }.items(),
)
def test_agrees_with_scipy(dummies, ours, theirs):
    assert_allclose(tk.distance(dummies, ours), squareform(pdist(dummies.to_numpy(), theirs)), atol=1e-12)


def by_the_book(a, b, c, d):
    """The five that SciPy lacks and the special cases of the rest, written out one branch at a time."""
    p, root = a + b + c + d, sqrt((a + b) * (a + c) * (d + b) * (d + c))
    both_empty, one_empty, both_flat = d == p, 0 in (a + b, a + c), p in (a, d)
    ends = 1 if b + c == 0 else -1 if a + d == 0 else 0 if a * d == b * c else None
    margins = (a + b, a + c, c + d, b + d)
    return {
        "hamann": (a + d - b - c) / p,
        "sneath": 2 * (a + d) / (2 * (a + d) + b + c),
        "jaccard": 1 if both_empty else a / (a + b + c),
        "dice": 1 if both_empty else 2 * a / (2 * a + b + c),
        "anti_dice": 1 if both_empty else a / (a + 2 * (b + c)),
        "ochiai": 1 if both_empty else 0 if one_empty else a / sqrt((a + b) * (a + c)),
        "kulczynski": 1 if both_empty else 0 if one_empty else (a / (a + b) + a / (a + c)) / 2,
        "yule": (a * d - b * c) / (a * d + b * c) if ends is None else ends,
        "phi": (a * d - b * c) / root if ends is None else ends,
        "anderberg": 1 if both_flat else 0 if 0 in margins else np.mean(np.divide((a, a, d, d), margins)),
        "gower2": 1 if both_flat else 0 if a * d == 0 else a * d / root,
    }


def test_every_small_table_of_counts():
    for counts in list(product(range(4), repeat=4))[1:]:
        found, expected = tk.match_coefficients(*counts), by_the_book(*counts)
        assert len(found) == 14
        assert found[list(expected)].to_dict() == pytest.approx(expected), counts


def test_rows_without_variation():
    assert tk.similarity([[0, 0], [0, 0]], "jaccard").iloc[0, 1] == 1
    assert tk.similarity([[1, 1], [0, 0]], "yule").iloc[0, 1] == -1
    assert tk.distance([[1, 1], [0, 0]], "yule").iloc[0, 1] == 2


def test_booleans_are_0_and_1(dummies):
    for dtype in (bool, "boolean", "Int64", object):
        assert tk.similarity(dummies.astype(dtype), "dice").equals(tk.similarity(dummies, "dice"))


def test_cattell_on_categories_counts_mismatches():
    expected = (12.6916 - 4) / (12.6916 + 4)
    assert tk.similarity(PEOPLE, "cattell").loc["A", "B"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tk.match_counts([1, 2], [0, 1]), "only 0 and 1"),
        (lambda: tk.match_counts([1, 0], [0, 1, 1]), "each of the 2"),
        (lambda: tk.match_coefficients(0, 0, 0, 0), "all 0"),
        (lambda: tk.match_coefficients(1, -1, 0, 0), "b must be"),
        (lambda: tk.recode(pd.DataFrame({"id": [f"firm {i}" for i in range(2001)]})), "identifier"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(tk.InputError, match=message):
        call()
