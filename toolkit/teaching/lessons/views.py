"""Views of a study that work whatever its columns and settings are."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from toolkit.cluster.ensemble import sweep
from toolkit.cluster.sweep import Sweep
from toolkit.core.display import counted, number
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import column_kind
from toolkit.core.labels import adjusted_rand
from toolkit.measures.choice import prepare
from toolkit.regression.gaps.compare import compare
from toolkit.regression.gaps.statistic import LEVEL
from toolkit.regression.model import CountFit
from toolkit.study import findings
from toolkit.study.models import MODELS
from toolkit.study.sample import Sample
from toolkit.study.study import Study

STARTS = 20  # of a clustering that a control redoes


def about(study: Study) -> str:
    """Which data a notebook is running on."""
    seats = study.boards.seats
    directors, firms = seats[["director_id", "firm_id"]].nunique()
    size = f"{counted(len(seats), 'seat')} of {counted(directors, 'director')} at {counted(firms, 'firm')}"
    caveat = " The data is synthetic, so its results say nothing about real boards." if study.settings.synthetic else ""
    return f"This page runs on “{study.settings.title}”: {size}.{caveat}"


def answer(study: Study) -> str:
    """The table that the study named in advance and what it shows, in paragraphs for `tk.say`."""
    headline, data = study.settings.headline, " of the synthetic data" if study.settings.synthetic else ""
    table = (
        f"Here that is the {headline.model} model on the sample “{study.main.name}”{data}, "
        f"counting each {headline.unit} once."
    )
    return "\n\n".join([table, *findings.answer_of(study.main).sentences])


def titled(study: Study | Sample, table: pd.DataFrame | pd.Series) -> Any:
    """The table, with the study's own words in place of column names on either axis."""

    def title(name: Any) -> Any:
        return study.settings.wording.title(name) if isinstance(name, str) else name

    return table.rename(title) if isinstance(table, pd.Series) else table.rename(index=title, columns=title)


def firm_table(sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """Each firm's first row of a table of seats, under the study's words for the columns."""
    firms = sample.seats["firm_id"]
    first = ~firms.duplicated()
    return titled(sample, table[first]).set_axis(pd.Index(firms[first], name="firm"))


def yes_or_no(sample: Sample) -> pd.DataFrame:
    """The features as matching coefficients need them: a number with many values becomes "above its median"."""
    features = sample.features
    many = [name for name in features if column_kind(features[name]) == "numeric"]
    return features.assign(**{name: (features[name] > features[name].median()).astype(int) for name in many})


def some_k(fit: Sweep, most: int = 5) -> list[int]:
    """The first few values of k that have a fit, and the best one."""
    fitted = [int(k) for k in fit.partitions.columns]
    return sorted({*fitted[:most], fit.best()})


def recluster(
    sample: Sample, algorithm: str = "kmeans", *, features: pd.DataFrame | None = None, **changes: Any
) -> pd.Series:
    """A quick clustering at the consensus's k, numbered to match it. `changes` are a `measure` or a `scaling`."""
    features = sample.features if features is None else features
    if features.columns.empty:
        raise InputError("No feature is left to cluster on.")
    plan = replace(sample.settings.plan.lighter(STARTS), k=(max(2, sample.consensus().k),), **changes)
    scaled = prepare(features, plan.measure, plan.scaling).apply(features)
    fit = sweep(algorithm, scaled, plan, groups=sample.groups, seed=sample.settings.seed, run=sample.cache)
    labels = fit.labels_at(plan.k[0])
    return labels.map(sample.numbers_for(labels, sample))


def cluster_view(sample: Sample, labels: pd.Series) -> list[Any]:
    """What the clusters are like, how near they come to the consensus, and what the study would conclude from them."""
    return [sample.describe(labels).plot(), *conclusions(sample, labels)]


def conclusions(sample: Sample, labels: pd.Series) -> list[str]:
    """The clusters' sizes and their agreement with the consensus, then their significant gaps under each model."""
    sizes = labels.value_counts().sort_index()
    agreement = (
        f"The clusters hold {listed((f'{size:,}' for size in sizes), len(sizes))} seats. "
        f"Their adjusted Rand index with the study's own is {number(adjusted_rand(labels, sample.labels), 2)}."
    )
    return [agreement, *(f"{model.title()} model: {_gaps(sample.fit(model), labels)}." for model in MODELS)]


def index_view(study: Study, algorithm: str, index: str) -> Axes:
    """One index against k in the main sample, over the band that shuffled data gives if the study draws one."""
    main = study.main
    band = main.noise.band_for(algorithm, index.removesuffix("_minimum")) if study.has_noise(main) else None
    return main.sweep(algorithm).plot(index, noise=band)


def coefficients(study: Study, fit: CountFit) -> list[Any]:
    """A fit's table under the study's words, and its notes."""
    title, notes = study.settings.wording.title, " ".join(fit.notes)
    # A plain word, such as "age", is readable as it is, and may be part of the sentence.
    for term in sorted((name for name in fit.table.index if not name.isalpha()), key=len, reverse=True):
        notes = f"“{title(term)}”".join(re.split(rf"(?<![\w“]){re.escape(term)}(?![\w”])", notes))
    return [fit.table[["coef", "se", "p", "rate_ratio"]].rename(title), notes or None]


def rate_ratios(study: Study, fit: CountFit) -> Axes:
    """A fit's plot under the study's words."""
    return fit.plot()


def switched_off(setting: str) -> str:
    return f"This study skips that check. To run it, remove “{setting}” from [checks] in the study file."


def _gaps(fit: CountFit, labels: pd.Series) -> str:
    table = compare(fit, labels).table
    gaps = table.loc[table["p_adjusted"] < LEVEL, "gap"]
    sides = findings.gap_sides(gaps, "seats than predicted", most=len(gaps))
    return "; ".join(sides) or ("no clear gap" if table["testable"].any() else "no cluster can be tested")
