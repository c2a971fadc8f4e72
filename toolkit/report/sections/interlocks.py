"""Whether directors stay within one kind of firm."""

from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from toolkit.regression.gaps.statistic import LEVEL
from toolkit.report.page.blocks import captioned, section
from toolkit.report.page.marks import across_clusters, cell_table, named, shaded
from toolkit.report.sections.context import Report, names_of
from toolkit.study.sample import Sample
from toolkit.study.study import Study

_CAPTION = (
    "Pairs of seats that one person holds, as a multiple of what chance gives: clusters are shuffled among firms with "
    "about as many interlocks. Red is more than chance, and blue is fewer. * adjusted p ≤ 0.05."
)


def interlocks_section(report: Report) -> Markup:
    return section("Do directors stay within one kind of firm?", report.by_sample(partial(_mixing, report.study)))


def _mixing(study: Study, sample: Sample) -> list[Any]:
    mixing, names = study.mixing(sample), names_of(sample)
    if not mixing.finding.testable:
        return [mixing.summary()]
    ratios, clear = mixing.ratios, mixing.square("p_adjusted") <= LEVEL
    labels = [named(names, cluster) for cluster in ratios.index]
    table = across_clusters(cell_table(_cell, ratios, clear), names, "Cluster", labels, key=False)
    return [mixing.summary(), captioned(table, _CAPTION)]


def _cell(ratio: float, clear: bool) -> Markup | str:
    if not np.isfinite(ratio):
        return "–"
    return shaded(f"{ratio:.2f}*" if clear else f"{ratio:.2f}", np.log2(max(ratio, 0.1)) / 2)
