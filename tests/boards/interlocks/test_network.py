import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from legibility import assert_legible

import toolkit as tk
from toolkit.boards.interlocks import network
from toolkit.boards.interlocks.network import interlocks

BOTH = ["director_id", "firm_id"]


def by_networkx(seats, node, link):
    graph = nx.Graph()
    graph.add_nodes_from(sorted(seats[node].unique()))
    for _, members in seats.groupby(link)[node]:
        graph.add_edges_from(nx.complete_graph(members.unique().tolist()).edges)
    largest = max(nx.connected_components(graph), key=len)
    eigenvector = dict.fromkeys(graph, 0.0)
    if len(largest) > 1:
        eigenvector |= nx.eigenvector_centrality(graph.subgraph(largest).copy(), max_iter=100_000, tol=1e-14)
    columns = {
        "degree": dict(graph.degree),
        "closeness": nx.closeness_centrality(graph),
        "betweenness": nx.betweenness_centrality(graph),
        "eigenvector": eigenvector,
    }
    return pd.DataFrame(columns).rename_axis(node)


def assert_agrees(ours, seats, node, link):
    pd.testing.assert_frame_equal(ours, by_networkx(seats, node, link), rtol=0, atol=1e-8, check_index_type=False)


@given(st.sets(st.tuples(st.integers(0, 14), st.integers(0, 9)), min_size=1, max_size=30))
def test_any_small_network_agrees_with_networkx(pairs):
    seats = pd.DataFrame(list(pairs), columns=BOTH)
    net = interlocks(seats)
    assert_agrees(net.firms, seats, "firm_id", "director_id")
    assert_agrees(net.directors, seats, "director_id", "firm_id")


def test_a_market_agrees_with_networkx():
    seats = tk.example_market(firms=80).seats
    net = interlocks(seats)
    assert_agrees(net.firms, seats, "firm_id", "director_id")
    assert_agrees(net.directors, seats, "director_id", "firm_id")


def test_norway_reproduces_year_by_year(norway, reference_data):
    published = pd.read_csv(reference_data / "norway" / "by-year.csv", index_col="year")
    net = interlocks(norway, year="year")
    shared = ["seats", "firms", "directors", "interlocked_pairs", "largest_component"]
    pd.testing.assert_frame_equal(net.table[shared], published[shared])
    assert_agrees(net.firms.xs(2008, level="year"), norway[norway["year"] == 2008], "firm_id", "director_id")
    assert net.firms.index.is_monotonic_increasing


def test_row_order_and_workers_change_no_bit():
    seats = tk.example_market(firms=900).seats
    with tk.workers(1):
        alone = interlocks(seats.sample(frac=1, random_state=0)).firms
    pd.testing.assert_frame_equal(interlocks(seats).firms, alone, check_exact=True)


def test_two_roles_in_a_year_are_one_seat():
    seats = pd.DataFrame({"who": ["王", "王", "王", "Bo"], "at": ["A", "A", "B", "B"], "when": 2020})
    net = interlocks(seats, "who", "at", "when")
    assert net.table.loc[2020, ["seats", "interlocked_pairs"]].tolist() == [3, 1]
    assert net.directors["degree"].tolist() == [1, 1]
    assert "In 2020, of 2 firms" in net.summary()
    assert_legible(net.plot())


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(1, 1), (1, 1)], {}, "name their column with year="),
        ([(1, 1), (None, 2)], {}, "director_id is missing in row 1"),
        ([(1, 1)], {"firm": "firmid"}, "Did you mean 'firm_id'"),
        ([(1, 1)], {"firm": "director_id"}, "different columns"),
        ([], {}, "0 rows"),
    ],
)
def test_bad_seats_are_refused(rows, options, message):
    with pytest.raises(tk.InputError, match=message):
        interlocks(pd.DataFrame(rows, columns=BOTH), **options)


def test_a_placeholder_on_every_board_is_refused_before_it_fills_the_memory():
    firms = np.arange(30_000)
    seats = pd.DataFrame({"director_id": np.r_[firms * 0 - 1, firms // 2], "firm_id": np.r_[firms, firms]})
    with pytest.raises(tk.InputError, match="placeholder"):
        interlocks(seats).summary()


def test_past_the_limit_on_paths_the_other_centralities_remain(monkeypatch):
    monkeypatch.setattr(network, "MOST_PATH_STEPS", 100)
    net = interlocks(tk.example_market(firms=60).seats)
    with pytest.raises(tk.InputError, match="paths=False"):
        net.centralities("firms")
    assert net.centralities("firms", paths=False).notna().all().tolist() == [True, False, False, True]
