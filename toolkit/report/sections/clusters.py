"""The parts of a report that show how clusters were found, shared by a study's report and a table's."""

from typing import Any

import pandas as pd

from toolkit.cluster.consensus import METHODS
from toolkit.cluster.hierarchical.hierarchy import Hierarchy
from toolkit.cluster.plan import algorithm_of, index_name, index_of, input_name
from toolkit.cluster.validation.evidence import k_evidence
from toolkit.core.display import capitalised, counted, heading
from toolkit.core.errors import InputError, listed
from toolkit.core.labels import adjusted_rand
from toolkit.report.page.blocks import captioned, folded
from toolkit.study.clustered import Clustered

_MOST_FOR_EVIDENCE = 5000  # distinct rows; the gap statistic refits the whole sweep twenty times

TENDENCY = (
    "A self-organising map lays the rows out on a grid, with like beside like. In its U-matrix, light areas are "
    "clusters and dark ridges are borders. Yes-or-no columns draw ridges even in pure noise, so the map stands beside "
    "one of the same data with each column shuffled."
)
SWEEPS = (
    "Each algorithm is run for every number of clusters, k, and an index picks one. A higher silhouette is better; a "
    "lower C-index or BIC is better. The grey band is what the same procedure finds in shuffled data: structure that "
    "is really there lies outside it."
)
CONSENSUS = (
    "The chosen solutions are combined into one. ANMI, from 0 to 1, is how well a partition agrees with them "
    "on average."
)
QUICK = "A quick run, with few starts and a short range of k. Run it in full before quoting any figure."


def tendency_panel(clustered: Clustered) -> list[Any]:
    return [clustered.tendency.plot(), clustered.tendency.summary()]


def sweep_figure(clustered: Clustered, algorithm: str, banded: bool) -> Any:
    """The curves by which one algorithm's k is chosen, side by side."""
    from toolkit.plot.style import new_figure, styled

    fit = clustered.ensemble.sweeps[algorithm]
    indices = [index_of(name) for name in clustered.ensemble.chosen if algorithm_of(name) == algorithm]
    if not indices:
        return None
    picks = listed(f"{index_name(index)} picks k = {fit.best(index)}" for index in indices)

    @styled
    def draw() -> Any:
        figure = new_figure(f"{heading(algorithm)} against the number of clusters: {picks}", height=3.3)
        for ax, index in zip(figure.subplots(1, len(indices), squeeze=False)[0], indices, strict=True):
            band = clustered.noise.band_for(algorithm, index.removesuffix("_minimum")) if banded else None
            fit.plot(index, ax=ax, noise=band).set_title(capitalised(input_name(f"{algorithm}:{index}")))
        return figure

    return draw()


def sweep_panel(clustered: Clustered, algorithm: str, banded: bool) -> list[Any]:
    return [sweep_figure(clustered, algorithm, banded), clustered.ensemble.sweeps[algorithm].summary()]


def more_evidence(clustered: Clustered) -> list[Any]:
    ward = clustered.ensemble.sweeps.get("ward")
    if not isinstance(ward, Hierarchy):
        return []
    blocks = [folded("Ward's tree, and how its rows divide as k grows", ward.plot_dendrogram(), ward.plot_flow())]
    if len(ward.rows.values) <= _MOST_FOR_EVIDENCE and len(ward.scores) > 1:
        evidence = clustered.cache(k_evidence, ward, references=20, seed=clustered.settings.seed)
        figure = captioned(evidence.plot(), "Only the silhouette and the C-index choose inputs to the consensus.")
        blocks.append(folded("What five more indices make of Ward's tree", evidence.summary(), figure))
    return blocks


def anmi_figure(clustered: Clustered, banded: bool) -> Any:
    return clustered.consensus().plot(noise=clustered.noise.band_for("consensus", "anmi") if banded else None)


def consensus_methods(clustered: Clustered) -> tuple[pd.DataFrame, list[str]]:
    """What each consensus method makes of the same inputs, and why any of them could not be run."""
    rows, obstacles = {}, []
    for method in METHODS:
        try:
            agreed = clustered.consensus(method)
        except InputError as reason:
            obstacles.append(str(reason))
            continue
        rows[heading(method)] = {
            "clusters": agreed.k,
            "anmi": agreed.anmi,
            "largest over average size": 1 + agreed.scores.loc[agreed.asked, "imbalance"],
            "adjusted Rand with the main result": adjusted_rand(agreed.labels, clustered.labels),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method"), obstacles


def consensus_panel(clustered: Clustered, banded: bool) -> list[Any]:
    agreed = clustered.consensus()
    methods, obstacles = consensus_methods(clustered)
    caveat = (
        "CSPA and HGPA force clusters of similar size, so they do badly where the real ones differ. “Best” takes the "
        "best of the three and of the inputs, then moves rows while ANMI rises."
    )
    return [
        anmi_figure(clustered, banded),
        clustered.ensemble.summary(),
        captioned(methods, " ".join([caveat, *obstacles])),
        folded(
            "How far the inputs agree",
            captioned(numbered(agreed.agreement()), "Normalised mutual information between each two solutions."),
            agreed.plot_coassociation(),
        ),
    ]


def stability_panel(clustered: Clustered) -> list[Any]:
    return [clustered.stability.summary(), clustered.stability.overview().rename(clustered.profiles.titles)]


def map_figure(clustered: Clustered) -> Any:
    from toolkit.measures.mds import mds

    return mds(clustered.scaled, clustered.settings.plan.measure).plot(clustered.labels)


def profile_panel(clustered: Clustered, sizes: pd.DataFrame) -> list[Any]:
    return [
        captioned(
            clustered.profiles.plot(),
            "Medians in the data's own units, and shares for yes-or-no features. Red and ↑ are above the average.",
        ),
        sizes.rename(clustered.profiles.titles),
        folded(f"A map of the {counted(clustered.consensus().k, 'cluster')}", map_figure(clustered)),
    ]


def numbered(square: pd.DataFrame) -> pd.DataFrame:
    """A square table whose columns are headed by the numbers of its rows, to keep it narrow."""
    numbers = [f"({i})" for i in range(1, len(square) + 1)]
    names = [f"{number} {capitalised(name)}" for number, name in zip(numbers, square.index, strict=True)]
    return square.set_axis(pd.Index(names, name=square.index.name)).set_axis(numbers, axis=1)
