"""The measure control: what becomes of the clusters, and of the answer, when likeness is measured another way."""

from typing import Any

from markupsafe import Markup

from toolkit.report.page.blocks import folded, section
from toolkit.report.page.switch import Switch, switch
from toolkit.report.sections.clusters import moves_table, profile_table
from toolkit.report.sections.context import Report, names_of
from toolkit.report.sections.gaps import gap_table
from toolkit.study.findings import verdict
from toolkit.study.sample import Sample
from toolkit.study.study import Study
from toolkit.study.views import MeasureView


def measures_section(report: Report) -> Markup | None:
    study = report.study
    shown = list(filter(study.has_views, study.samples.values()))
    titles = list(dict.fromkeys(title for sample in shown for title in study.views(sample)))
    if not shown or len(titles) + len(study.view_notes()) < 2:
        return None

    def panel(sample: Sample, title: str) -> Any:
        if sample not in shown:
            return f"A quick run tries other measures on the sample “{study.main.name}” alone."
        views = study.views(sample)
        return view_panel(sample, views[title]) if title in views else "This measure does not suit this sample."

    return section(
        "Under another measure",
        "Clusters depend on how likeness is measured. Choose a measure to see what changes.",
        switch(lambda measure: report.by_sample(lambda sample: panel(sample, measure)), measure={t: t for t in titles}),
        report.by_sample(lambda sample: study.view_notes(sample) if sample in shown else []),
    )


def measure_control(study: Study) -> Switch:
    """The report's control for the main sample, as a notebook shows it."""
    return switch(lambda measure: view_panel(study.main, measure), measure=study.views())


def view_panel(sample: Sample, view: MeasureView) -> list[Any]:
    headline = sample.settings.headline
    other, nouns = view.sample, sample.dataset.nouns
    things = f"{nouns.firm if sample.dataset.roles.firm else nouns.row}s"
    caption = f"Where the {things} of each main cluster go. Clusters take the numbers of their closest matches."
    moves = moves_table(view.moves, names_of(sample), names_of(other), "Main cluster", caption)
    moved = None if other is sample else moves
    if sample.dataset.roles.outcome is None:
        return [view.effort, moved, folded("Its profiles", profile_table(other))]
    return [
        f"{verdict(other)} {view.effort}",
        gap_table(other, headline.unit),
        folded(f"Its profiles, and how {things} move" if moved else "Its profiles", profile_table(other), moved),
    ]
