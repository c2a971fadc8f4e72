import numpy as np
import pandas as pd

import toolkit as tk
from toolkit.cluster.profiles import Wording


def test_clusters_are_named_and_described_in_raw_units():
    labels = np.repeat([1, 2, 3], [6, 3, 3])
    raw = pd.DataFrame(
        {
            "market_value": [10] * 6 + [1000] * 3 + [1] * 3,
            "state": [0] * 6 + [1] * 3 + [0] * 3,
            "chair_is_ceo": [1] * 9 + [0] * 3,
        }
    )
    features = raw.assign(market_value=np.log(raw["market_value"]))
    described = tk.profiles(features, labels, raw=raw, wording=Wording({"state": "state-linked"}))
    assert described.names[2] == "large, state-linked"
    assert described.names[3] == "small, chair is not CEO"
    assert described.typical["Market value"].tolist() == [10, 1000, 1]


def test_every_cluster_shows_its_own_category():
    for count in (8, 30):
        sector = np.repeat([f"S{i}" for i in range(count)], np.arange(count) + 2)
        described = tk.profiles({"sector": sector}, sector)
        assert described.typical.shape == (count, count)
        assert (described.typical.max(axis=1) == 1).all()
        assert described.names["S0"] == "sector S0"


def test_names_differ_in_their_words():
    rows = [[0, 0, 0, 0]] * 6 + [[9, 8, 7, 1], [7, 8, 9, -1]]
    names = tk.profiles(pd.DataFrame(rows, columns=list("abcd")), [1] * 6 + [2, 3]).names
    assert len({frozenset(name.split(", ")) for name in names}) == 3
    graded = tk.profiles({"x": [0] * 8 + [5, 9]}, [1] * 8 + [2, 3]).names
    assert graded.tolist() == ["near the average", "high x", "very high x"]
    assert tk.profiles({"x": [0, 1] * 3}, [1, 1, 2, 2, 3, 3]).names.is_unique


def test_colour_and_number_are_one_statistic():
    sales = [1, 1, 1, 900, 5, 5, 5, 5, 9, 9, 9, 9]  # the lowest median has the highest mean
    described = tk.profiles({"sales": sales}, np.repeat([1, 2, 3], 4))
    assert described.typical["Sales"].tolist() == [1, 5, 9]
    assert np.sign(described.z["Sales"]).tolist() == [-1, 0, 1]


def test_users_words_stay_as_typed():
    table = pd.DataFrame(np.repeat(np.eye(3, 4), 2, axis=0) * 5, columns=["mW", "pH", "β", "µg_per_m³"])
    table = table.assign(**{"µg_per_m³": range(6), "auditor": [1, 1, 0, 0, 0, 0]})
    described = tk.profiles(table, [1, 1, 2, 2, 3, 3], wording=Wording({"auditor": "Big Four"}))
    assert list(described.typical) == ["mW", "pH", "β", "µg per m³", "Big Four"]
    assert "Big Four" in described.names[1]


def test_a_small_share_is_not_shown_as_none():
    assert tk.profiles({"state": np.arange(600) < 1}, np.arange(600) // 300).shown["State"].tolist() == ["<1%", "0%"]
