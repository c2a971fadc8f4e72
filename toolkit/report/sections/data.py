"""The data, and the tables that describe it."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from toolkit.core.display import capitalised, counted, short_number
from toolkit.regression.formula import plain_pieces
from toolkit.report.page.blocks import captioned, folded, section
from toolkit.report.sections.clusters import numbered
from toolkit.report.sections.context import Report
from toolkit.study.any_table import AnyTable
from toolkit.study.models import MODELS
from toolkit.study.sample import Sample
from toolkit.study.study import Study
from toolkit.terms.term import Term, parse_term

DESCRIPTIVES = "A director's value is the mean over their seats. The mean of a yes-or-no variable is its share."
_ATTRITION = "Means among the firms that were kept, and among those that were dropped for missing values."
_STATISTICS = {"count": "N", "mean": "mean", "std": "SD", "min": "min"}
_STATISTICS |= {"25%": "P25", "50%": "median", "75%": "P75", "max": "max"}
_TOP_BIN = 5
_MOST_CATEGORIES = 40  # of one variable; the rarest beyond these get no row


def data_section(report: Report, statistics: pd.DataFrame | None) -> Markup:
    """`statistics` are the study's `descriptives`, if it has a regression."""
    study = report.study
    if isinstance(study.data, AnyTable) or statistics is None:
        return section("The data", study.data.summary())
    boards = study.boards
    lacking = boards.missing[boards.missing > 0].rename(study.settings.wording.title)
    attrition = boards.attrition.rename(study.settings.wording.title)
    remarks = f", and the audit's {counted(len(boards.findings), 'remark')}" if len(boards.findings) else ""
    return section(
        "The data",
        data_summary(study),
        folded(
            f"How the samples were built{remarks}",
            boards.construction,
            boards.by_year if study.is_panel else None,
            captioned(lacking, "Seats that lack each variable. They are left out of every step.")
            if len(lacking)
            else None,
            captioned(attrition, _ATTRITION) if len(attrition) else None,
            boards.findings if remarks else None,
        ),
        folded("Descriptive statistics, over all samples", captioned(shown_descriptives(statistics), DESCRIPTIVES)),
        folded(
            "Seats held, and busy directors",
            report.by_sample(
                lambda sample: captioned(named_rows(seat_distribution(sample), sample), seats_note(study))
            ),
        ),
    )


def data_summary(study: Study) -> str:
    return f"The study holds {study.boards.summary(study.settings.wording.phrase)}"


def descriptives(study: Study) -> pd.DataFrame:
    """Firm variables over firms, every variable over seats, and director variables over directors; in each year."""
    dataset, values = study.dataset, _variables(study)
    nouns, years = dataset.nouns, [dataset.periods] if dataset.roles.period else []
    by_firm = values.groupby([dataset.firms, *years], sort=False, observed=True)
    of_firms = values.columns[(by_firm.min().eq(by_firm.max())).all() & (values.columns != dataset.roles.outcome)]
    each = f"-{nouns.period}s" if years else "s"
    levels = {
        nouns.firm + each: by_firm.first()[of_firms],
        f"{nouns.row}s": values,
        nouns.person + each: values.drop(columns=of_firms).groupby([dataset.people, *years], observed=True).mean(),
    }
    tables = {
        capitalised(level): table.describe().T.rename(study.settings.wording.title)
        for level, table in levels.items()
        if table.shape[1]
    }
    return pd.concat(tables, names=["level", "variable"]).astype({"count": int}).rename(columns=_STATISTICS)


def shown_descriptives(statistics: pd.DataFrame) -> pd.DataFrame:
    return statistics.map(short_number).assign(N=statistics["N"])


def correlations(study: Study) -> pd.DataFrame:
    """Pearson's correlations over seats, of the numeric terms as they enter the study."""
    seats = study.dataset.frame
    values = pd.DataFrame({term.name: term.values(seats) for term in _terms(study)}).select_dtypes(["number", "bool"])
    return numbered(values.astype(float).corr().rename(study.settings.wording.title).rename_axis("variable"))


def seat_distribution(sample: Sample) -> pd.DataFrame:
    """Percentages of directors by the seats they hold. A director belongs to clusters in proportion to their seats."""
    held, weights = sample.dataset.outcome, sample.director_weights
    shares = {f"% with {n}": held == n for n in range(1, _TOP_BIN)}
    shares |= {f"% with {_TOP_BIN}+": held >= _TOP_BIN, "% busy": held >= sample.settings.report.busy}
    weighted = pd.DataFrame({"directors": 1, "mean seats": held, **{name: 100 * flag for name, flag in shares.items()}})
    sums = weighted.mul(weights, axis=0).groupby(sample.labels).sum().rename(str)
    sums = pd.concat([sums.sum().to_frame("All").T, sums]).rename_axis("cluster")
    return sums.div(sums["directors"], axis=0).assign(directors=np.rint(sums["directors"]).astype(int))


def seats_note(study: Study) -> str:
    years = ", counted once for each year," if study.dataset.roles.period else ""
    return (
        f"The share of directors{years} who hold each number of seats; the busy hold "
        f"{study.settings.report.busy} or more. A director belongs to clusters in proportion to their seats."
    )


def named_rows(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """A table by cluster, with each number given its name."""
    titles = sample.profiles.titles
    return table.rename(titles.to_dict() | titles.rename(str).to_dict())


def _terms(study: Study) -> list[Term]:
    columns = study.dataset.frame.columns
    regressors = plain_pieces([term for model in reversed(MODELS) for term in study.settings.terms(model)], columns)
    texts = dict.fromkeys([str(study.dataset.roles.outcome), *regressors, *study.settings.clustering.features])
    return [parse_term(text, columns) for text in texts]


def _variables(study: Study) -> pd.DataFrame:
    """The columns behind the terms, in raw units, with a 0/1 column for each category of a text column."""
    seats, numbers = study.dataset.frame, {}
    categories: dict[str, pd.Series] = {}
    for term in _terms(study):
        name = term.column if term.expression is None else term.name
        values = seats[name] if term.expression is None and term.transform != "category" else term.values(seats)
        if pd.api.types.is_numeric_dtype(values):
            numbers[name] = values
        else:
            common = values.value_counts().head(_MOST_CATEGORIES).sort_index()
            categories |= {f"{name}: {category}": values == category for category in common.index[common > 0]}
    return pd.DataFrame(numbers | categories).astype(float)
