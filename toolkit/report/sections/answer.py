"""The opening: what was found, where each cluster's difference comes from, and how far to trust it."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from toolkit.core.display import capitalised, signed
from toolkit.report.page.blocks import box, captioned, folded, section
from toolkit.report.page.marks import across_clusters, by_cluster, cell_table, interval, reach_of, shaded
from toolkit.report.sections.context import Report, bullets, names_of
from toolkit.report.sections.gaps import gap_cells
from toolkit.study.models import COUNTING, MODELS, Unit
from toolkit.study.sample import Sample

_PARTS = {
    "difference": "Seats above the market",
    "directors": "= from its directors' traits",
    "firms": "+ from its firms' traits",
    "gap": "+ the gap that is left",
}


def answer_section(report: Report) -> Markup:
    return section("The answer", report.by_sample(lambda sample: _opening(report, sample)))


def _opening(report: Report, sample: Sample) -> list[Any]:
    study, answer = report.study, report.study.answer_for(sample)
    supporting = f"The study's answer rests on the sample “{study.main.name}”. This is the sample “{sample.name}”."
    headline = study.settings.headline
    # Where the headline table tests nothing, the other results are the answer.
    tested = study.has_regression and sample.comparison(headline.model, headline.unit).finding.testable
    return [
        box(
            "answer",
            Markup("<p><strong>{}</strong></p>").format(answer.headline),
            () if tested else answer.points,
            answer.cautions,
            title="" if sample is study.main else supporting,
        ),
        _decomposition(sample, headline.unit) if study.has_regression else None,
        bullets(answer.points) if tested else None,
        folded("Cluster by cluster", bullets(answer.clusters.values()), _firm_traits(sample, headline.unit))
        if study.has_regression
        else None,
        [Markup("<h3>How far to trust it</h3>"), bullets(answer.trust)] if answer.trust else None,
    ]


def _decomposition(sample: Sample, unit: Unit) -> Markup:
    parts, names = sample.decomposition(unit), names_of(sample)
    ends = {part: parts.table[[part, f"{part}_low", f"{part}_high"]] for part in _PARTS}
    reach = reach_of(*ends.values())
    cells = {
        title: [interval(signed(row[0]), row, reach, cluster, "bar") for cluster, *row in ends[part].itertuples()]
        for part, title in _PARTS.items()
    }
    # What is left is the gap of the model that holds every term.
    cells[_PARTS["gap"]] = gap_cells(sample.comparison(list(MODELS)[-1], unit), reach)
    caption = (
        f"How many more seats each cluster's directors hold than the market's {parts.market:.2f}, {COUNTING[unit]}, "
        f"and the three parts that add up to it. Lines are 95% intervals, all on one scale. {sample.decomposition_note}"
    ).strip()
    return captioned(by_cluster(pd.DataFrame(cells, parts.table.index, dtype=object), names), caption)


def _firm_traits(sample: Sample, unit: Unit) -> Markup | None:
    parts = sample.decomposition(unit)
    terms = parts.terms.T.rename(lambda term: capitalised(parts.phrases[term]))
    if terms.empty:
        return None
    scale = reach_of(terms)
    cells = cell_table(lambda seats: shaded(signed(seats), seats / scale), terms)
    note = "The seats that each firm trait adds. A column's sum is the part from its firms' traits."
    return captioned(across_clusters(cells, names_of(sample), "Firm trait"), note)
