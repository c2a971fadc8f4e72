"""All four centralities of a synthetic market beside igraph's: python benchmarks/network.py [--whole]

igraph is needed only here. Unless --whole is given, it searches from 2,000 directors and its time is scaled up.
"""

import argparse
import warnings

import igraph
import numpy as np
import pandas as pd
from timing import Comparison, timed

import toolkit as tk

DIRECTORS, SAMPLED_SOURCES = 50_000, 2_000


def igraph_of(seats: pd.DataFrame, of: str) -> igraph.Graph:
    director, firm = (pd.factorize(seats[name], sort=True)[0] for name in ("director_id", "firm_id"))
    is_firm = [False] * (director.max() + 1) + [True] * (firm.max() + 1)
    both = igraph.Graph.Bipartite(is_firm, np.c_[director, firm + director.max() + 1].tolist())
    return both.bipartite_projection(multiplicity=False, which=int(of == "firms"))


def compared(seats: pd.DataFrame, of: str, whole: bool) -> Comparison:
    ours, ours_seconds = timed(lambda: tk.interlocks(seats).centralities(of))
    graph, seconds = timed(lambda: igraph_of(seats, of))
    nodes = graph.vcount()
    sources = np.random.default_rng(0).permutation(nodes)[: nodes if whole else SAMPLED_SOURCES].tolist()
    (between, _), search_seconds = timed(lambda: (graph.betweenness(sources=sources), graph.closeness(sources)))
    with warnings.catch_warnings(action="ignore"):  # about the graph's several components
        seconds += timed(lambda: (graph.degree(), graph.eigenvector_centrality()))[1]
    quality, effort = f"degrees equal: {graph.degree() == ours['degree'].tolist()}", "measured whole"
    if len(sources) == nodes:
        error = np.abs(2 * np.array(between) / ((nodes - 1) * (nodes - 2)) - ours["betweenness"]).max()
        quality += f"; betweenness within {error:.0e}"
    else:
        effort = f"scaled up from {len(sources):,} sources"
    peer_seconds = seconds + search_seconds * nodes / len(sources)
    return Comparison("Centralities", f"{nodes:,} {of}", ours_seconds, peer_seconds, 2, quality, effort)


def comparisons(whole: bool = False) -> list[Comparison]:
    tk.interlocks(tk.example_market(firms=50).seats).centralities("firms")  # compiles
    seats = tk.example_market(41, firms=round(DIRECTORS * 700 / 3_816)).seats
    return [compared(seats, "directors", whole), compared(seats, "firms", whole=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true")
    for each in comparisons(parser.parse_args().whole):
        print(
            f"{each.data}: {each.ours_seconds:.1f} s against igraph's {each.peer_seconds:.1f} s ({each.peer_effort}), "
            f"{each.peer_seconds / each.ours_seconds:.1f}x; {each.quality}"
        )
    panel = tk.example_panel(41, firms=5_000, years=20).seats
    print(f"5,000 firms in each of 20 years: {timed(lambda: tk.interlocks(panel, year='year').firms)[1]:.1f} s")
