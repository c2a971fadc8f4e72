from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from legibility import NAMES, assert_legible

import toolkit as tk
from toolkit.boards.interlocks.network import interlocks


@pytest.fixture(scope="module")
def seats():
    return tk.example_market(firms=300).seats


def random_clusters(seats, k, seed=0):
    firms = pd.Index(seats["firm_id"].unique(), name="firm_id")
    return pd.Series(np.random.default_rng(seed).integers(1, k + 1, len(firms)), firms)


def test_the_pairs_of_labelled_seats_are_those_counted_one_by_one(seats):
    labels = seats["firm_id"].map(random_clusters(seats, 3))[seats["independent"] == 1]
    naive = Counter(pair for _, held in labels.groupby(seats["director_id"]) for pair in combinations(sorted(held), 2))
    mixing = interlocks(seats).mixing(labels.sample(frac=1, random_state=0), draws=99)
    assert mixing.table["observed"].to_dict() == naive
    assert mixing.same == sum(naive[each, each] for each in (1, 2, 3)) / naive.total()
    assert mixing.table["expected"].sum() == pytest.approx(mixing.pairs)
    assert mixing.ratios.loc[3, 1] == mixing.table.loc[(1, 3), "ratio"]
    assert mixing.ratios.index.dtype == np.int64


def test_labels_by_seat_by_position_and_by_firm_agree_and_so_does_a_panel_of_one_year(seats):
    by_firm = random_clusters(seats, 4)
    by_seat = seats["firm_id"].map(by_firm)
    net, panel = interlocks(seats), interlocks(seats.assign(year=2008).iloc[::-1], year="year")
    first = net.mixing(by_seat, draws=49)
    for other in (net.mixing(list(by_seat), draws=49), net.mixing(by_firm, draws=49), panel.mixing(by_seat, draws=49)):
        pd.testing.assert_frame_equal(other.table, first.table)


def test_two_markets_side_by_side_are_found(seats):
    other = seats.assign(director_id="x" + seats["director_id"], firm_id="x" + seats["firm_id"])
    mixing = interlocks(pd.concat([seats, other])).mixing(np.repeat(["home", "abroad"], len(seats)), draws=99)
    assert (mixing.same, mixing.p, mixing.finding.outcome) == (1, 0.01, "found")
    assert mixing.expected == pytest.approx(0.5, abs=0.03)
    assert (mixing.table["p_adjusted"] < 0.05).all()


def test_clusters_that_only_follow_the_number_of_interlocks_raise_few_false_alarms(seats):
    net, rng = interlocks(seats), np.random.default_rng(1)
    busy = net.firms["degree"].rank(pct=True)
    p = [net.mixing((busy + rng.normal(0, 0.15, len(busy))) > 0.6, draws=39).p for _ in range(40)]
    assert 0.35 < np.mean(p) < 0.65


def test_a_panel_moves_whole_histories(norway):
    """Were each year shuffled alone, ten years of the same pairs would pass for ten times the evidence."""
    net = interlocks(norway, year="year")
    tests = [net.mixing(random_clusters(norway, 3, seed), draws=39) for seed in range(30)]
    assert np.std([each.same for each in tests]) == pytest.approx(np.mean([each.sd for each in tests]), rel=0.3)


def test_what_cannot_be_tested_says_why(seats):
    net, firms = interlocks(seats), seats["firm_id"]
    loner = net.firms.index[net.firms["degree"] == 0][0]
    cases = {
        "two clusters": np.ones(len(seats)),
        "not clusters of firms": seats["executive"],
        "fewer than 10 firms": firms.where(firms < "F006"),
        "outside the largest cluster": firms == loner,
    }
    for reason, labels in cases.items():
        mixing = net.mixing(labels, draws=39)
        assert not mixing.finding.testable and np.isnan(mixing.p) and mixing.ratios.empty
        assert reason in repr(mixing)


@pytest.mark.parametrize("labels", ["cluster", [1, 2], pd.Series([1, 2], ["a", "b"])])
def test_labels_that_fit_no_seats_are_refused(seats, labels):
    with pytest.raises(tk.InputError, match="labels"):
        interlocks(seats).mixing(labels)


@pytest.mark.parametrize(("k", "script"), [(2, "long"), (6, "accented"), (10, "chinese"), (25, "long")])
def test_the_picture_can_be_read(seats, k, script):
    mixing = interlocks(seats).mixing(random_clusters(seats, k), draws=19)
    assert_legible(mixing.plot(names={each: NAMES[script].format(each) for each in range(1, k + 1)}))


def test_clusters_that_follow_each_years_interlocks_raise_no_false_alarms(norway):
    """Norway's well-connected firms are joined to each other, which shuffled histories alone would miss."""
    net, rng = interlocks(norway, year="year"), np.random.default_rng(2)
    busy = net.firms["degree"].rank(pct=True)
    firm = pd.factorize(busy.index.get_level_values("firm_id"))[0]
    tests = [net.mixing(busy + rng.normal(0, 0.2, firm.max() + 1)[firm] > 0.6, draws=19) for _ in range(20)]
    assert sum(each.finding.found for each in tests) <= 3
