"""A panel's clusters over time."""

from typing import Any

from markupsafe import Markup

from toolkit.report.page.blocks import captioned, folded, section
from toolkit.report.page.marks import across_clusters, cell_table, shaded
from toolkit.report.sections.clusters import moves_table
from toolkit.report.sections.context import Report, names_of
from toolkit.report.sections.gaps import MARKERS, marked_matrix
from toolkit.study.models import COUNTING
from toolkit.study.sample import Sample


def years_section(report: Report) -> Markup | None:
    if not report.study.is_panel:
        return None
    return section(
        "Over the years",
        report.by_sample(lambda sample: [_staying(sample), report.image(sample, "shares")]),
        folded("The gaps year by year", report.by_sample(_gaps)),
        folded("Moves between clusters, and their shares", report.by_sample(_moves)),
    )


def _staying(sample: Sample) -> str:
    moves = sample.transitions
    if not (total := moves.to_numpy().sum()):
        return "No firm is present in two consecutive years, so no move between clusters can be seen."
    stayed = sum(moves.loc[cluster, cluster] for cluster in moves.index.intersection(moves.columns))
    return (
        "All years are clustered together, so a cluster means the same in each. From one year to the next, a firm "
        f"stayed in its cluster in {stayed / total:.0%} of {total:,} cases."
    )


def _gaps(sample: Sample) -> list[Any]:
    headline = sample.settings.headline
    gaps = sample.gaps_by_year(headline.model, headline.unit)
    cells = marked_matrix(gaps.table.reset_index(), str(gaps.table.index.names[0]))
    caption = f"Actual minus predicted seats under the {headline.model} model, {COUNTING[headline.unit]}. {MARKERS}"
    return [gaps.summary(), captioned(across_clusters(cells, names_of(sample), "Year"), caption)]


def _moves(sample: Sample) -> list[Any]:
    names = names_of(sample)
    shares = cell_table(lambda share: shaded(f"{share:.0%}", -share), sample.shares_by_year)
    caption = "Firms by their cluster in one year (rows) and in the next (columns)."
    return [
        moves_table(sample.transitions, names, names, "Cluster", caption)
        if sample.transitions.to_numpy().any()
        else None,
        captioned(across_clusters(shares, names, "Year"), "Each cluster's share of the year's firms."),
    ]
