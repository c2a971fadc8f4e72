"""The tables that describe a study's data and clusters."""

import numpy as np
import pandas as pd

from toolkit.cluster.plan import algorithm_of, index_of, input_name
from toolkit.report.sections.clusters import numbered
from toolkit.study.models import MODELS
from toolkit.study.sample import Sample
from toolkit.study.study import Study
from toolkit.terms.term import parse_term

BUSY = 3  # seats, after Fich and Shivdasani's definition of a busy director
_TOP_BIN = 5


def descriptives(study: Study) -> pd.DataFrame:
    """Firm variables over firms, every variable over seats, and director variables over directors."""
    dataset, title = study.dataset, study.settings.wording.title
    values = _variables(study)
    by_firm = values.groupby(dataset.firms)
    of_firms = values.columns[(by_firm.nunique() <= 1).all() & (values.columns != dataset.roles.outcome)]
    levels = {
        "Firms": by_firm.first()[of_firms],
        "Seats": values,
        "Directors": values.drop(columns=of_firms).groupby(dataset.people).mean(),
    }
    tables = {
        level: table.agg(["count", "mean", "std", "min", "median", "max"]).T.rename(title)
        for level, table in levels.items()
        if table.shape[1]
    }
    table = pd.concat(tables, names=["level", "variable"]).astype({"count": int})
    return table.set_axis(["N", "mean", "SD", "min", "median", "max"], axis=1)


def correlations(study: Study) -> pd.DataFrame:
    """Pearson's correlations over seats, of the numeric terms as they enter the study."""
    seats = study.boards.seats
    terms = [parse_term(text, seats.columns) for text in _terms(study)]
    values = pd.DataFrame({term.name: term.values(seats) for term in terms}).select_dtypes(["number", "bool"])
    return numbered(values.astype(float).corr().rename(study.settings.wording.title).rename_axis("variable"))


def seat_distribution(sample: Sample) -> pd.DataFrame:
    """Percentages of directors by the seats they hold. A director belongs to clusters in proportion to their seats."""
    held, weights = sample.dataset.outcome, sample.director_weights
    bins = {f"% with {n}": held == n for n in range(1, _TOP_BIN)} | {
        f"% with {_TOP_BIN}+": held >= _TOP_BIN,
        "% busy": held >= BUSY,
    }
    parts = {"All": pd.Series(True, held.index)} | {str(c): sample.labels == c for c in sample.profiles.names.index}
    rows = {
        name: {
            "directors": round(weights[members].sum()),
            "mean seats": np.average(held[members], weights=weights[members]),
            **{seats: 100 * np.average(flag[members], weights=weights[members]) for seats, flag in bins.items()},
        }
        for name, members in parts.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("cluster")


def cluster_sizes(sample: Sample) -> pd.DataFrame:
    dataset, labels = sample.dataset, sample.labels
    sizes = {f"{dataset.nouns.firm}s": dataset.firms.groupby(labels).nunique()} if dataset.roles.firm else {}
    sizes[f"{dataset.nouns.row}s"] = sample.profiles.sizes
    if dataset.roles.outcome:
        sizes[f"mean_{dataset.roles.outcome}"] = dataset.outcome.groupby(labels).mean()
    sizes["mean_confidence"] = sample.consensus().confidence.groupby(labels).mean()
    return pd.DataFrame(sizes)


def chosen_k(study: Study) -> pd.DataFrame:
    columns = {}
    for name, sample in study.samples.items():
        found = sample.ensemble
        columns[name] = {input_name(each): k for each, k in found.chosen.items()}
        for each in found.chosen:
            if index_of(each) == "c_index" and (minimum := f"{each}_minimum") not in found.chosen:
                columns[name][f"{input_name(minimum)} (not used)"] = found.sweeps[algorithm_of(each)].best(
                    "c_index_minimum"
                )
        columns[name]["Consensus"] = found.consensus.k
    return pd.DataFrame(columns, dtype="Int64").rename_axis("solution")


def _terms(study: Study) -> list[str]:
    regressors = [term for model in reversed(MODELS) for term in study.settings.terms(model)]
    return list(dict.fromkeys([str(study.dataset.roles.outcome), *regressors, *study.settings.clustering.features]))


def _variables(study: Study) -> pd.DataFrame:
    """The columns behind the terms, in raw units, with a 0/1 column for each category of a text column."""
    seats = study.boards.seats
    terms = [parse_term(text, seats.columns) for text in _terms(study)]
    raw = {term.column: term.values(seats) if term.transform == "category" else seats[term.column] for term in terms}
    return pd.get_dummies(pd.DataFrame(raw), prefix_sep=": ").astype(float)
