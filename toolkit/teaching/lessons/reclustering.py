"""A study's sample clustered another way, and what the study would then conclude."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from toolkit.cluster.ensemble import sweep
from toolkit.core.display import heading, number
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import column_kind, holds_numbers
from toolkit.core.labels import adjusted_rand
from toolkit.measures.choice import as_measure, prepare, suitable_measures
from toolkit.regression.gaps.compare import compare
from toolkit.report.sections.clusters import profile_table
from toolkit.study.models import MODELS
from toolkit.study.sample import Sample
from toolkit.teaching.lessons.experiments import variance_shares

STARTS = 20  # of a clustering that a control redoes


def recluster(
    sample: Sample, algorithm: str = "kmeans", *, features: pd.DataFrame | None = None, **changes: Any
) -> pd.Series:
    """A quick clustering at the consensus's k, numbered to match it. `changes` are a `measure` or a `scaling`.

    For a measure that takes only numbers, a text feature becomes a 0/1 column for each category.
    """
    features = sample.features if features is None else features
    if features.columns.empty:
        raise InputError("No feature is left to cluster on.")
    plan = replace(sample.settings.plan.lighter(STARTS), k=(max(2, sample.consensus().k),), **changes)
    scaled = _scaled(sample, features, plan.measure, plan.scaling)
    fit = sweep(algorithm, scaled, plan, groups=sample.groups, seed=sample.settings.seed, run=sample.cache)
    labels = fit.labels_at(plan.k[0])
    return labels.map(sample.numbers_for(labels, sample))


def cluster_view(sample: Sample, labels: pd.Series) -> list[Any]:
    """What the clusters are like, how near they come to the consensus, and what the study would conclude from them."""
    return [profile_table(sample, sample.describe(labels)), _agreement(sample, labels), *_gaps(sample, labels)]


def conclusions(sample: Sample, labels: pd.Series) -> list[str]:
    """The clusters' sizes and their agreement with the consensus, then the finding under each model."""
    sizes = labels.value_counts().sort_index()
    held = listed((f"{size:,} in cluster {cluster}" for cluster, size in sizes.items()), len(sizes))
    return [f"Number of seats: {held}. {_agreement(sample, labels)}", *_gaps(sample, labels)]


def feature_shares(sample: Sample, scaling: str) -> pd.Series:
    """Each feature's percentage of the squared Euclidean distance under `scaling`, its categories taken together."""
    features, title = sample.features, sample.settings.wording.title
    owners = {column: title(name) for name in features for column in _as_numbers(features[[name]])}
    shares = variance_shares(_scaled(sample, features, "euclidean", scaling))
    return shares.groupby(owners, sort=False).sum()


def usable(sample: Sample, measures: Iterable[str], features: pd.DataFrame | None = None) -> list[str]:
    """Those of `measures` by which `recluster` can work on the sample."""
    features = sample.features if features is None else features
    suitable = {*suitable_measures(features), *suitable_measures(_as_numbers(features))}
    return [name for name in measures if name in suitable]


def own_measure(sample: Sample) -> str:
    """How the study measures likeness, and what becomes of its text features under a measure that needs numbers."""
    words = f"The study's own measure is {heading(as_measure(sample.settings.plan.measure).name)}."
    texts = [sample.settings.wording.phrase(name) for name, column in sample.features.items() if _is_text(column)]
    if texts:
        words += f" Where a measure needs numbers, each category of {listed(texts)} becomes a yes-or-no column."
    return words


def yes_or_no(sample: Sample) -> pd.DataFrame:
    """The features as matching coefficients need them: a number with many values becomes "above its median"."""
    features = sample.features
    many = [name for name in features if column_kind(features[name]) == "numeric"]
    return features.assign(**{name: (features[name] > features[name].median()).astype(int) for name in many})


def _scaled(sample: Sample, features: pd.DataFrame, measure: Any, scaling: str) -> pd.DataFrame:
    if as_measure(measure).name not in suitable_measures(features):
        features = _as_numbers(features)
    periods = sample.scaling_periods
    return prepare(features, measure, scaling, periods).apply(features, periods)


def _as_numbers(features: pd.DataFrame) -> pd.DataFrame:
    texts = [name for name, column in features.items() if _is_text(column)]
    return pd.get_dummies(features, columns=texts, prefix_sep=": ", dtype=int)


def _is_text(column: pd.Series) -> bool:
    return not holds_numbers(column)


def _agreement(sample: Sample, labels: pd.Series) -> str:
    agreement = number(adjusted_rand(labels, sample.labels), 2)
    return f"The adjusted Rand index of these clusters with the study's own is {agreement}."


def _gaps(sample: Sample, labels: pd.Series) -> list[str]:
    unit, words = sample.settings.headline.unit, sample.settings.predictors
    return [
        f"{name.title()} model. {compare(sample.fit(name, unit), labels, predictors=words(name)).finding}"
        for name in MODELS
    ]
