"""The tables of a paper, in their order."""

from collections.abc import Callable, Iterator

import pandas as pd

from toolkit.core.display import number, short_number
from toolkit.report.paper import PaperTable
from toolkit.report.sections.descriptives import BUSY, chosen_k, correlations, descriptives, seat_distribution
from toolkit.report.sections.estimates import STARS, placebo_rates, side_by_side, side_by_side_numbers
from toolkit.report.sections.methods import data_summary
from toolkit.study.models import COUNTING, UNITS
from toolkit.study.robustness import STARTS
from toolkit.study.sample import Sample
from toolkit.study.study import Study

DESCRIPTIVES = "A director's value is the mean over their seats. The mean of a yes-or-no variable is its share."
SEATS = (
    f"The share of directors who hold each number of seats; the busy hold {BUSY} or more. A director belongs to "
    "clusters in proportion to their seats."
)
ERRORS = (
    "Standard errors, in brackets, are clustered by director and by firm; a term that rests on too few firms has none. "
    + STARS
)
PLACEBOS = (
    "How often each test rejects at 5% in data shuffled to hold no gap. The gap test should be near 5; "
    "“any adjusted p” is how often a whole table would show a finding."
)
ROBUSTNESS = (
    "Adjusted Rand is the agreement with the main partition; in the “one partition” rows, with that sample's own. "
    "Clusters are matched to the main study's, and a dash means that one has no match. * adjusted p < 0.05; "
    f"n.t. not testable. Rows that cluster other data or by another measure use at most {STARTS} starts."
)


def paper_tables(study: Study) -> Iterator[PaperTable]:
    caveats = {" The data is synthetic.": study.settings.synthetic, " From a quick run.": study.quick}
    caveat = "".join(words for words, holds in caveats.items() if holds)

    def table(name: str, title: str, frame: pd.DataFrame, note: str, shown: pd.DataFrame | None = None) -> PaperTable:
        return PaperTable(name, title, frame, note + caveat, shown)

    def by_sample(make: Callable[[Sample], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat({name: make(sample) for name, sample in study.samples.items()}, names=["sample"])

    boards = study.boards
    yield table("sample", "Construction of the samples", boards.construction, data_summary(study))
    audit = boards.findings if len(boards.findings) else pd.DataFrame({"check": ["All"], "detail": ["Nothing found."]})
    yield table("audit", "Audit of the data", audit, "What the checks of the input tables found.")
    statistics = descriptives(study)
    yield table("descriptives", "Descriptive statistics", statistics, DESCRIPTIVES, statistics.map(short_number))
    matrix = correlations(study)
    yield table(
        "correlations",
        "Correlations",
        matrix,
        "Pearson's, over seats.",
        matrix.map("{:z.2f}".format).replace({"-": "−", "nan": "–"}, regex=True),
    )
    yield table("seats", "Seats held, by sample and cluster", by_sample(seat_distribution), SEATS)
    note = "The knee of the C-index is the k with its largest fall from k − 1."
    yield table("chosen_k", "Number of clusters chosen", chosen_k(study), note)
    yield table(
        "profiles",
        "Cluster profiles",
        by_sample(
            lambda s: pd.concat(
                [s.profiles.names.rename("name"), s.profiles.sizes.rename("seats"), s.profiles.typical], axis=1
            )
        ),
        "Medians over seats in raw units, and shares for yes-or-no features.",
        by_sample(lambda s: s.profiles.overview().rename(columns={"rows": "seats"})),
    )
    fits = {(sample.name, COUNTING[unit], model): sample.fit(model, unit) for sample, unit, model in study.tables()}
    yield table(
        "regressions",
        "Regressions of directorships",
        side_by_side_numbers(study, fits),
        ERRORS,
        side_by_side(study, fits, stacked=True),
    )
    gaps = {
        (sample.name, unit, model): sample.comparison(model, unit).overview().drop(columns=["low", "high"])
        for sample, unit, model in study.tables()
    }
    note = "The test allows for the fitted coefficients and for shared directors and firms. Holm's method adjusts p."
    shown = pd.concat(gaps, names=["sample", "unit", "model"])
    yield table("comparison", "Actual against predicted directorships", study.comparisons(), note, shown)
    if rates := {
        (s.name, unit): placebo_rates(s, unit)
        for s in study.samples.values()
        if study.has_placebos(s)
        for unit in UNITS
    }:
        alarms = pd.concat(rates, names=["sample", "unit"])
        yield table("placebos", "False alarms in placebo data", alarms, PLACEBOS, alarms.map(number, decimals=1))
    if study.settings.checks.robustness:
        found = study.robustness
        frame = found.choices.reset_index().merge(found.gaps, on="choice")
        yield table("robustness", "Robustness of the headline table", frame, ROBUSTNESS, found.overview())
