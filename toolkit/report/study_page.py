"""A study's report: the answer first, then the evidence, with its detail folded."""

from collections.abc import Mapping
from importlib.metadata import version

import pandas as pd
from markupsafe import Markup

from toolkit.report.page.document import render_page
from toolkit.report.sections.answer import answer_section
from toolkit.report.sections.clusters import clusters_section, evidence_section
from toolkit.report.sections.context import Report
from toolkit.report.sections.data import data_section
from toolkit.report.sections.estimates import regression_section
from toolkit.report.sections.gaps import comparison_section, robustness_section
from toolkit.report.sections.interlocks import interlocks_section
from toolkit.report.sections.measures import measures_section
from toolkit.report.sections.methods import methods_section
from toolkit.report.sections.years import years_section
from toolkit.study.study import Study

_QUESTION = "Do directors at some kinds of firm hold more, or fewer, board seats than predicted?"
_SYNTHETIC = "Synthetic data, made by a program. No figure here describes a real market."
_QUICK = "A quick run, with few starts and a short range of k. Run it in full before quoting it."
_OF_BOARDS = (
    comparison_section,
    measures_section,
    years_section,
    interlocks_section,
    regression_section,
    robustness_section,
)


def study_page(study: Study, images: Mapping[str, Markup], statistics: pd.DataFrame | None) -> str:
    """`images` are the rendered figures, and `statistics` the descriptives, which the paper's tables share."""
    report, settings = Report(study, images), study.settings
    findings = _OF_BOARDS if study.has_regression else (measures_section,)
    sections = [part(report) for part in (answer_section, clusters_section, *findings, evidence_section)]
    banners = {_SYNTHETIC: settings.synthetic, _QUICK: study.quick}
    return render_page(
        settings.title,
        [report.by_sample, *sections, data_section(report, statistics), methods_section(study)],
        subtitle=_QUESTION if study.has_regression else "",
        banners=[banner for banner, holds in banners.items() if holds],
        footer=". ".join(filter(None, [settings.source.strip(". "), f"Made with boardlens {version('boardlens')}."])),
    )
