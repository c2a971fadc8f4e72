"""The tables of a paper, in their order."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from toolkit.cluster.plan import algorithm_of, index_of, input_name
from toolkit.core.display import number
from toolkit.report.paper import PaperTable
from toolkit.report.sections import data, gaps
from toolkit.report.sections.estimates import journal_table, with_notes
from toolkit.study.models import COUNTING, UNITS
from toolkit.study.sample import Sample
from toolkit.study.study import Study


def paper_tables(study: Study, statistics: pd.DataFrame) -> Iterator[PaperTable]:
    """`statistics` are the study's descriptives."""
    caveats = {"The data is synthetic.": study.settings.synthetic, "From a quick run.": study.quick}
    caveat = [words for words, holds in caveats.items() if holds]
    for part in (_data(study, statistics), _clusters(study), _regressions(study), _gaps(study), _checks(study)):
        for table in part:
            yield replace(table, note=" ".join([table.note, *caveat]))


def _data(study: Study, statistics: pd.DataFrame) -> Iterator[PaperTable]:
    boards = study.boards
    yield PaperTable("sample", "Construction of the samples", boards.construction, data.data_summary(study))
    audit = boards.findings if len(boards.findings) else pd.DataFrame({"check": ["All"], "detail": ["Nothing found."]})
    yield PaperTable("audit", "Audit of the data", audit, "What the checks of the input tables found.")
    shown = data.shown_descriptives(statistics)
    yield PaperTable("descriptives", "Descriptive statistics", statistics, data.DESCRIPTIVES, shown)
    matrix = data.correlations(study)
    yield PaperTable("correlations", "Correlations", matrix, "Pearson's, over seats.", matrix.map(number, decimals=2))


def _clusters(study: Study) -> Iterator[PaperTable]:
    seats = {name: data.seat_distribution(sample) for name, sample in study.samples.items()}
    frame, shown = (
        _by_sample(study, lambda sample: seats[sample.name]),
        _named(study, lambda sample: seats[sample.name]),
    )
    yield PaperTable("seats", "Seats held, by sample and cluster", frame, data.seats_note(study), shown, shown)
    note = "The knee of the C-index is the k with its largest fall from k − 1."
    yield PaperTable("chosen_k", "Number of clusters chosen", _chosen_k(study), note)
    yield PaperTable(
        "profiles",
        "Cluster profiles",
        _by_sample(study, lambda sample: sample.profiles.table.rename(columns={"rows": "seats"})),
        "Medians over seats in raw units, and shares for yes-or-no features.",
        _by_sample(study, lambda sample: sample.profiles.overview().rename(columns={"rows": "seats"})),
    )
    if study.is_panel:
        note = "Firms by their cluster in one year (rows) and in the next (columns), of those present in both."
        shown = _named(study, lambda sample: sample.transitions).astype("Int64")
        yield PaperTable("transitions", "Moves between clusters", study.transitions(), note, shown, shown)


def _regressions(study: Study) -> Iterator[PaperTable]:
    fits = {(sample.name, COUNTING[unit], model): sample.fit(model, unit) for sample, unit, model in study.tables()}
    yield journal_table(study, fits, name="regressions", title="Regressions of directorships")
    unit = study.settings.headline.unit
    if ladder := study.main.ladder(unit):
        table = with_notes(study, ladder, name="ladder", title="Directorships under each specification")
        yield replace(table, note=f"The sample “{study.main.name}”, {COUNTING[unit]}. {table.note}")


def _gaps(study: Study) -> Iterator[PaperTable]:
    unit = study.settings.headline.unit
    parts = ["actual", "difference", "directors", "firms", "gap", "gap_low", "gap_high"]
    headings = ["mean seats", "above the market", "from directors", "from firms", "gap left", "95% from", "95% to"]
    numbers = _named(study, lambda sample: sample.decomposition(unit).table[parts].set_axis(headings, axis=1))
    note = f"Mean directorships, {COUNTING[unit]}, less the market's, and three parts that add up to that difference."
    note = f"{note} {study.main.decomposition_note}".strip()
    title, shown = "Where each cluster's difference comes from", numbers.map(number, decimals=3)
    yield PaperTable("decomposition", title, study.decompositions(), note, shown, numbers)

    tests = {(sample.name, unit, model): sample.gaps(model, unit) for sample, unit, model in study.tables()}
    note = "The test allows for the fitted coefficients and for shared directors and firms. Holm's method adjusts p."
    shown = pd.concat(tests, names=["sample", "unit", "model"])
    yield PaperTable("comparison", "Actual against predicted directorships", study.comparisons(), note, shown, shown)


def _checks(study: Study) -> Iterator[PaperTable]:
    checked = filter(study.has_placebos, study.samples.values())
    if rates := {(sample.name, unit): gaps.placebo_rates(sample, unit) for sample in checked for unit in UNITS}:
        alarms = pd.concat(rates, names=["sample", "unit"])
        yield PaperTable(
            "placebos", "False alarms in placebo data", alarms, gaps.PLACEBOS, alarms.map(number, decimals=1)
        )
    if study.has_robustness:
        found = study.robustness
        frame = found.choices.reset_index().merge(found.gaps, on="choice")
        note = f"{gaps.ROBUSTNESS} * adjusted p < 0.05; n.t. not testable. {_key(study.main)}"
        yield PaperTable("robustness", "Robustness of the headline table", frame, note, found.overview())


def _by_sample(study: Study, make: Callable[[Sample], pd.DataFrame]) -> pd.DataFrame:
    return pd.concat({name: make(sample) for name, sample in study.samples.items()}, names=["sample"])


def _named(study: Study, make: Callable[[Sample], pd.DataFrame]) -> pd.DataFrame:
    return _by_sample(study, lambda sample: data.named_rows(make(sample), sample))


def _key(sample: Sample) -> str:
    return f"The clusters are {'; '.join(sample.profiles.titles)}."


def _chosen_k(study: Study) -> pd.DataFrame:
    columns = {}
    for name, sample in study.samples.items():
        found = sample.ensemble
        columns[name] = {input_name(each): k for each, k in found.chosen.items()}
        for each in found.chosen:
            if index_of(each) == "c_index" and (minimum := f"{each}_minimum") not in found.chosen:
                k = found.sweeps[algorithm_of(each)].best(index_of(minimum))
                columns[name][f"{input_name(minimum)} (not used)"] = k
        columns[name]["Consensus"] = found.consensus.k
    return pd.DataFrame(columns, dtype="Int64").rename_axis("solution")
