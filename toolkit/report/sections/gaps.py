"""Actual against predicted in each cluster: under both models, year by year, and under other choices."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from toolkit.core.display import number, signed
from toolkit.regression.gaps.compare import Comparison
from toolkit.regression.gaps.statistic import LEVEL
from toolkit.report.page.blocks import captioned, folded, section
from toolkit.report.page.marks import Mark, across_clusters, by_cluster, interval, reach_of
from toolkit.report.sections.context import Report, names_of
from toolkit.study.clustered import RERUN_STARTS
from toolkit.study.models import MODELS, ModelName, Unit
from toolkit.study.sample import Sample
from toolkit.study.study import Study

MARKERS = (
    "Lines are 95% intervals, on a scale for each cluster. "
    "●\u00a0adjusted p below 0.05; ○\u00a0no gap found; ×\u00a0not testable."
)
PLACEBOS = (
    "How often each test rejects at 5% in data shuffled to hold no gap. The gap test should be near 5; "
    "“any adjusted p” is how often a whole table would show a finding."
)
ROBUSTNESS = (
    "Adjusted Rand is the agreement with the main partition; in the “one partition” rows, with that sample's own. "
    "Clusters are matched to the main study's, and a dash means that one has no match. Rows that cluster other data "
    f"or by another measure use at most {RERUN_STARTS} starts."
)
_ENDS = ["gap", "low", "high"]


def comparison_section(report: Report) -> Markup:
    study = report.study
    questions = " ".join(f"The {name} model asks {model.question}." for name, model in MODELS.items())
    tables = len(list(study.tables()))
    return section(
        "Actual against predicted",
        f"{questions} Among {tables} tables one may show a gap by chance, so the answer rests on one of them.",
        report.by_unit(lambda sample, unit: [gap_table(sample, unit), _tests(study, sample, unit)]),
    )


def robustness_section(report: Report) -> Markup | None:
    if not report.study.has_robustness:
        return None
    found = report.study.robustness
    cells = marked_matrix(found.gaps, "choice").reindex(found.choices.index, columns=found.clusters)
    labels = [
        Markup("{} <small>k = {}, adjusted Rand {}</small>").format(choice, k, number(agreement, 2))
        for choice, k, agreement in found.choices[["clusters", "adjusted_rand"]].itertuples()
    ]
    matrix = across_clusters(cells, names_of(report.study.main), "Choice", labels)
    table = captioned(matrix, f"{MARKERS} {ROBUSTNESS}")
    return section(
        "Other ways to run it", report.main_only(found.summary(), folded("The gaps under each choice", table))
    )


def gap_table(sample: Sample, unit: Unit) -> Markup:
    """Each cluster's gap under both models."""
    comparisons = {f"{model.title()} model": sample.comparison(model, unit) for model in MODELS}
    actual = next(iter(comparisons.values())).table["actual"].map("{:.2f}".format)
    cells = {title: gap_cells(found, reach_of(found.table[_ENDS])) for title, found in comparisons.items()}
    table = by_cluster(
        pd.DataFrame({"Actual seats": list(actual), **cells}, actual.index, dtype=object), names_of(sample)
    )
    return captioned(table, "Actual minus predicted seats, with 95% intervals. Each model has its own scale.")


def gap_cells(comparison: Comparison, reach: float) -> list[Markup]:
    cells, sources = [], {cluster for source in comparison.sources for cluster in source}
    for cluster, *ends, p_adjusted in comparison.table[[*_ENDS, "p_adjusted"]].itertuples():
        mark = _mark(p_adjusted)
        if mark == "found" and sources and cluster not in sources:
            mark = "offset"
        cells.append(interval(signed(ends[0]), ends, reach, cluster, mark, comparison.verdicts[cluster]))
    return cells


def marked_matrix(tests: pd.DataFrame, rows: str, value: str = "gap", shared: str = "cluster") -> pd.DataFrame:
    """A column of cells for each cluster, from a row for each test. Tests with the same `shared` have one scale."""
    ends = [value, "low", "high"]
    least = 0.01 if value == "gap" else 1e-15  # a gap is in seats, and a slope may be in any unit
    reach = {key: reach_of(own[ends], least=least) for key, own in tests.groupby(shared)}
    keys, clusters = pd.Index(tests[rows].unique()), pd.Index(sorted(tests["cluster"].unique()))
    cells = np.full((len(keys), len(clusters)), "–", dtype=object)
    for test in tests.to_dict("records"):
        scale, cluster = reach[test[shared]], test["cluster"]
        text = signed(test[value], 2 if value == "gap" or scale >= 0.1 else 3 if scale >= 0.005 else None)
        cell = interval(text, [test[end] for end in ends], scale, cluster, _mark(test["p_adjusted"]))
        cells[keys.get_loc(test[rows]), clusters.get_loc(cluster)] = cell
    return pd.DataFrame(cells, keys, clusters, dtype=object)


def placebo_rates(sample: Sample, unit: Unit) -> pd.DataFrame:
    """How often each test rejected at 5% when there was nothing to find, in percent."""
    names = {"A": "A: directors shuffled", "B": "B: firms shuffled"}
    rates = {f"{model.title()} model": sample.placebo(model, unit).rates.rename(names) for model in MODELS}
    table = 100 * pd.concat(rates, names=["model", "placebo"])[["gap_test", "t_test", "any_adjusted"]]
    return table.set_axis(["gap test, %", "plain t-test, %", "any adjusted p, %"], axis=1)


def _mark(p_adjusted: float) -> Mark:
    return "untested" if pd.isna(p_adjusted) else "found" if p_adjusted < LEVEL else "open"


def _tests(study: Study, sample: Sample, unit: Unit) -> Markup:
    blocks: list[Any] = []
    for model in MODELS:
        blocks.append(Markup("<h3>{} model</h3>").format(model.title()))
        blocks += [sample.comparison(model, unit).summary(), _with_placebos(study, sample, model, unit)]
    if study.has_placebos(sample):
        columns = "Above, the placebo columns give the gap test's false alarms for each cluster."
        rates = placebo_rates(sample, unit).map(number, decimals=1)
        blocks += [Markup("<h3>False alarms</h3>"), captioned(rates, f"{PLACEBOS} {columns}")]
    return folded("The tests in full", blocks)


def _with_placebos(study: Study, sample: Sample, model: ModelName, unit: Unit) -> pd.DataFrame:
    """The comparison, with each cluster's false-alarm rates beside its test."""
    table = sample.gaps(model, unit).drop(columns=["actual", "firms", "verdict"])
    if not study.has_placebos(sample):
        return table
    rates = sample.placebo(model, unit).by_cluster["gap_test"].unstack("placebo").rename(sample.profiles.titles)
    return table.join(rates.map("{:.1%}".format, na_action="ignore").add_prefix("placebo "))
