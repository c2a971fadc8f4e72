"""The clusters, and the evidence for them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from toolkit.cluster.consensus import METHODS
from toolkit.cluster.profiles import Profiles
from toolkit.cluster.registry import ALGORITHMS
from toolkit.core.display import capitalised, heading, number
from toolkit.core.errors import InputError
from toolkit.core.labels import adjusted_rand
from toolkit.report.figures import ward_evidence
from toolkit.report.page.blocks import captioned, folded, section
from toolkit.report.page.marks import across_clusters, by_cluster, cell_table, named, shaded
from toolkit.report.sections.context import Report, names_of
from toolkit.study.sample import Sample

_TENDENCY = (
    "A self-organising map lays the rows out with like beside like. Light areas are clusters and dark ridges are "
    "borders. Yes-or-no columns draw ridges in any data, so beside it stands the map of one cloud: data with the same "
    "column shapes and correlations, but no clusters."
)
_SWEEPS = (
    "Each algorithm is run for every number of clusters, k, and an index picks one. A higher silhouette is better; a "
    "lower C-index or BIC is better. A grey band is what one cloud gives, to be compared with the dashed line."
)
_CONSENSUS = (
    "The chosen solutions are combined into one. ANMI, from 0 to 1, is how well a partition agrees with them "
    "on average."
)


def clusters_section(report: Report) -> Markup:
    study = report.study
    introduction = "Seats are clustered by the features of their firm. " if study.has_regression else ""
    introduction += "Each cluster is named after what sets it apart."
    if len(study.samples) > 1:
        introduction += " Every sample is clustered afresh, and takes the numbers of its closest matches in the first."
    return section(
        "The clusters",
        introduction,
        report.by_sample(profile_table),
        folded(
            "Their sizes, and a map" if report.image(study.main, "map") else "Their sizes",
            report.by_sample(lambda sample: [_sizes(sample), report.image(sample, "map")]),
        ),
    )


def evidence_section(report: Report) -> Markup:
    study, each = report.study, report.by_sample
    return section(
        "How the clusters were found",
        each(lambda sample: sample.ensemble.summary()),
        folded("Are there clusters at all?", each(lambda sample: _tendency(report, sample))),
        folded("How many clusters?", _SWEEPS, each(lambda sample: _sweeps(report, sample))),
        None if study.has_regression else _more_of_ward(report),
        folded("The consensus", _CONSENSUS, each(lambda sample: _consensus(report, sample))),
        folded("Their stability", each(lambda sample: _stability(report, sample)))
        if study.has_stability(study.main)
        else None,
    )


def profile_table(sample: Sample, profiles: Profiles | None = None) -> Markup:
    """A row for each feature and a column for each cluster. Colour and number show the same statistic.

    `profiles` are those of another labelling of the sample.
    """
    profiles, rows = profiles or sample.profiles, f"{capitalised(sample.dataset.nouns.row)}s"
    sizes = profiles.sizes.map(number).to_frame(rows).T
    cells = pd.concat([sizes.astype(object), cell_table(shaded, profiles.shown.T, profiles.z.T / 2)])
    table = across_clusters(cells, profiles.names.to_dict(), "Feature")
    caption = (
        "Medians in the data's own units, and shares for yes-or-no features. Red is above the average, blue below."
    )
    return captioned(table, caption)


def moves_table(
    counts: pd.DataFrame, sources: Mapping[int, str], targets: Mapping[int, str], over: str, caption: str
) -> Markup:
    """Counts from the clusters in the rows to those in the columns, shaded by their share of the row."""
    shares = counts.div(counts.sum(axis=1), axis=0)
    cells = cell_table(lambda count, share: shaded(number(count) if count else "·", -share), counts, shares)
    labels = [named(sources, cluster) for cluster in counts.index]
    return captioned(across_clusters(cells, targets, over, labels, key=sources != targets), caption)


def numbered(square: pd.DataFrame) -> pd.DataFrame:
    """A square table whose columns are headed by the numbers of its rows, to keep it narrow."""
    numbers = [f"({i})" for i in range(1, len(square) + 1)]
    names = [f"{number} {capitalised(name)}" for number, name in zip(numbers, square.index, strict=True)]
    return square.set_axis(pd.Index(names, name=square.index.name)).set_axis(numbers, axis=1)


def _sizes(sample: Sample) -> Markup:
    dataset, labels = sample.dataset, sample.labels
    sizes = (
        {f"{dataset.nouns.firm}s": dataset.firms.groupby(labels).nunique().map(number)} if dataset.roles.firm else {}
    )
    sizes[f"{dataset.nouns.row}s"] = sample.profiles.sizes.map(number)
    sizes["mean confidence"] = sample.consensus().confidence.groupby(labels).mean().map("{:.2f}".format)
    return by_cluster(pd.DataFrame(sizes).rename(columns=capitalised), names_of(sample))


def _tendency(report: Report, sample: Sample) -> list[Any]:
    blocks: list[Any] = []
    if not report.study.has_tendency(sample):
        return [f"A quick run looks for clusters only in the sample “{report.study.main.name}”."]
    if report.study.has_noise(sample):
        curve = report.image(sample, "one-cloud")
        blocks += [sample.noise.summary(), curve and captioned(curve, sample.noise.caption())]
    u_matrix = report.image(sample, "u-matrix")
    return [*blocks, u_matrix and captioned(u_matrix, _TENDENCY), sample.tendency.summary()]


def _sweeps(report: Report, sample: Sample) -> list[Any]:
    blocks: list[Any] = [sample.ensemble.overview()]
    for algorithm, sweep in sample.ensemble.sweeps.items():
        title = Markup("<h3>{}</h3>").format(ALGORITHMS[algorithm].title)
        blocks += [title, report.image(sample, algorithm), sweep.summary()]
    return blocks


def _more_of_ward(report: Report) -> Markup | None:
    main = report.study.main
    if not (tree := report.image(main, "dendrogram")):
        return None
    blocks: list[Any] = [tree, report.image(main, "flow")]
    if evidence := ward_evidence(main):
        caption = "These indices are for comparison. They choose no input to the consensus."
        blocks += [evidence.summary(), captioned(report.image(main, "evidence"), caption)]
    return folded("Ward's tree, and what other indices make of it", blocks)


def _consensus(report: Report, sample: Sample) -> list[Any]:
    agreement = captioned(
        numbered(sample.consensus().agreement()), "Normalised mutual information of each two solutions."
    )
    # Only the main sample's robustness has run the other methods already.
    compared = sample is report.study.main and (report.study.has_robustness or not report.study.has_regression)
    return [report.image(sample, "consensus"), agreement, _other_methods(sample) if compared else None]


def _other_methods(sample: Sample) -> Markup:
    """What each consensus method makes of the same inputs, and why any of them could not be run."""
    rows, obstacles = {}, []
    for method in METHODS:
        try:
            agreed = sample.consensus(method)
        except InputError as reason:
            obstacles.append(str(reason))
            continue
        rows[heading(method)] = {
            "clusters": agreed.k,
            "anmi": agreed.anmi,
            "largest over average size": 1 + agreed.scores.loc[agreed.asked, "imbalance"],
            "adjusted Rand with the main result": adjusted_rand(agreed.labels, sample.labels),
        }
    caveat = (
        "CSPA and HGPA force clusters of similar size, so they do badly where the real ones differ. “Best” takes the "
        "best of the three and of the inputs, then moves rows while ANMI rises."
    )
    return captioned(pd.DataFrame.from_dict(rows, orient="index").rename_axis("method"), " ".join([caveat, *obstacles]))


def _stability(report: Report, sample: Sample) -> Any:
    if not report.study.has_stability(sample):
        return f"A quick run checks the sample “{report.study.main.name}” alone."
    return [sample.stability.summary(), sample.stability.overview().rename(sample.profiles.titles)]
