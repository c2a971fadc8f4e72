"""What is typical of each cluster, in the data's own units, and a name that says so."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.core.display import capitalised, heading, in_words, short_number
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import column_kind, holds_numbers
from toolkit.core.labels import contingency
from toolkit.core.results import Result
from toolkit.core.rows import Data, aligned, as_frame, paired

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKED = 0.5  # the z-score that earns a word in the name
_WORDS = 3  # in a name, unless it takes more to tell two clusters apart
_MOST, _COMMON, _FEW = 0.75, 0.4, 0.1  # shares of a 0/1 trait
_MOST_CATEGORIES = 12  # of a column with more, only these commonest and those that mark a cluster are shown
_MARKING = 0.25  # a share of a cluster
_COMMON_TRAITS = {
    r"((firm|company) )?(size|market (value|cap\w*)|(total )?assets|(paid in|share) capital)( \w{1,3})*": (
        "small",
        "large",
    ),
    r"((firm|company) )?age": ("young", "old"),
}


@dataclass(frozen=True)
class Wording:
    """The user's words for columns: a label for each, and for a numeric one its words for low and high."""

    labels: Mapping[str, str] = field(default_factory=dict)
    traits: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def phrase(self, column: Any) -> str:
        return self.labels.get(column) or (f"column {column}" if isinstance(column, Integral) else in_words(column))

    def extremes(self, column: Any, among: Sequence[Any]) -> Sequence[str]:
        """The words for a low and a high value. "Small" or "young" must not be able to mean two columns."""
        if column in self.traits:
            return self.traits[column]
        for pattern, words in _COMMON_TRAITS.items():
            if [name for name in among if re.fullmatch(pattern, in_words(name).lower())] == [column]:
                return words
        return f"low {self.phrase(column)}", f"high {self.phrase(column)}"

    def title(self, term: Any) -> str:
        return heading(term, self.labels)


@dataclass(frozen=True, eq=False, repr=False)
class Profiles(Result):
    """What is typical of each cluster.

    Attributes
    ----------
    names, titles, sizes : Series
        By cluster: its name, its number and name, and its rows.
    typical : DataFrame
        Clusters by features: medians in the data's own units, and shares for 0/1 columns and categories.
    shown : DataFrame
        The same as text.
    z : DataFrame
        How far each of those lies from that of all rows, in standard deviations of the feature.
    shares : tuple of str
        The columns of `typical` that are shares.
    table : DataFrame
        Names, sizes and `typical` together.
    """

    names: pd.Series
    sizes: pd.Series
    typical: pd.DataFrame
    z: pd.DataFrame
    shares: tuple[str, ...]

    @property
    def titles(self) -> pd.Series:
        return self.names.index.astype(str) + ": " + self.names

    @property
    def shown(self) -> pd.DataFrame:
        return self.typical.apply(lambda values: values.map(_percent if values.name in self.shares else short_number))

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.concat([self.names.rename("name"), self.sizes.rename("rows"), self.typical], axis=1)

    def summary(self) -> str:
        return (
            f"The clusters are {listed((f'“{name}”' for name in self.names), 10)}. "
            "The table gives medians, and shares for yes-or-no features."
        )

    def overview(self) -> pd.DataFrame:
        return pd.concat([self.names.rename("name"), self.sizes.rename("rows"), self.shown], axis=1)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.heatmaps import profile_heatmap

        return profile_heatmap(self.z.set_axis(self.titles), self.shown, ax=ax)


@dataclass(frozen=True, eq=False)
class _Trait:
    """A numeric column, a 0/1 column or a category. Each array has an entry for each cluster."""

    phrase: str
    is_share: bool
    typical: np.ndarray
    z: np.ndarray
    words: np.ndarray
    telling: np.ndarray  # whether the word sets the cluster apart

    @property
    def strength(self) -> np.ndarray:
        """What a cluster is says more than what it is not."""
        return np.asarray(np.abs(self.z) / np.where(self.is_share & (self.z < 0), 2, 1))

    def stressed(self, word: str) -> str:
        return f"{word} (more so)" if self.is_share else f"very {word}"

    def compared(self, higher: bool) -> str:
        lower_word, higher_word = ("less often", "more often") if self.is_share else ("lower", "higher")
        return f"{higher_word if higher else lower_word} {self.phrase}"


def profiles(
    features: Data, labels: Any, *, raw: pd.DataFrame | None = None, wording: Wording | None = None
) -> Profiles:
    """Describe and name clusters.

    Parameters
    ----------
    features : DataFrame or array
        What was clustered, before scaling.
    labels : Series or array
        Each row's cluster.
    raw : DataFrame, optional
        If some features are transforms, such as logarithms, the columns behind them, in the same order.
    wording : Wording, optional
        A study's own words for the columns.

    Returns
    -------
    Profiles

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.profiles({"age": [2, 4, 20, 22, 50, 60]}, [1, 1, 2, 2, 3, 3]).names.tolist()
    ['young', 'near the average', 'old']
    """
    frame, wording = as_frame(features).infer_objects(), wording or Wording()
    codes, clusters = pd.factorize(aligned(paired(labels, features), frame.index, "labels"), sort=True)
    raw = frame if raw is None else _lined_up(paired(raw, features), frame)
    traits: dict[str, _Trait] = {}
    for (_, feature), (column, values) in zip(frame.items(), raw.items(), strict=True):
        for trait in _traits(feature, values, codes, wording.phrase(column), wording.extremes(column, list(raw))):
            title = capitalised(trait.phrase)
            while title in traits:  # two columns can have the same words
                title += "′"
            traits[title] = trait
    if not traits:
        raise InputError("No column varies, so nothing sets the clusters apart. Give rows that differ in something.")
    index = pd.Index(np.asarray(clusters), name="cluster")
    return Profiles(
        names=pd.Series(_names(list(traits.values()), index), index),
        sizes=pd.Series(np.bincount(codes), index, name="count"),
        typical=pd.DataFrame({title: trait.typical for title, trait in traits.items()}, index),
        z=pd.DataFrame({title: trait.z for title, trait in traits.items()}, index),
        shares=tuple(title for title, trait in traits.items() if trait.is_share),
    )


def _lined_up(raw: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    if raw.shape[1] != frame.shape[1]:
        raise InputError(f"raw must have a column for each of the {frame.shape[1]} features, not {raw.shape[1]}.")
    return raw.iloc[aligned(pd.Series(np.arange(len(raw)), raw.index), frame.index, "raw").to_numpy()]


def _traits(
    feature: pd.Series, raw: pd.Series, clusters: np.ndarray, phrase: str, extremes: Sequence[str]
) -> Iterator[_Trait]:
    """Nothing of a constant feature, and a trait for each category of one that holds no numbers."""
    if not holds_numbers(feature):
        yield from _categories(feature, clusters, phrase)
        return
    scored, shown = feature.astype(float), raw.astype(float)
    if not scored.min() < scored.max():
        return
    if column_kind(shown) == "binary":
        yield _share(phrase, shown.groupby(clusters).mean().to_numpy(), shown.mean())
        return
    z = np.nan_to_num((scored.groupby(clusters).median().to_numpy() - scored.median()) / scored.std())
    words = np.where(z > 0, extremes[1], extremes[0])
    yield _Trait(phrase, False, shown.groupby(clusters).median().to_numpy(), z, words, np.abs(z) >= _MARKED)


def _categories(feature: pd.Series, clusters: np.ndarray, phrase: str) -> Iterator[_Trait]:
    codes, categories = pd.factorize(feature, sort=True)
    if len(categories) < 2:
        return
    counts = contingency(clusters, codes + 1)[:, 1:]
    with np.errstate(invalid="ignore"):  # a cluster may have no known value
        shares, overall = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    commonest = np.argsort(-overall, kind="stable")
    marking = (shares >= _MARKING).any(axis=0)
    marking[counts.argmax(axis=1)] = marking[commonest[:_MOST_CATEGORIES]] = True
    for code in range(len(categories)) if column_kind(feature) == "ordinal" else commonest:
        if marking[code]:
            trait = _share(f"{phrase} {categories[code]}", shares[:, code], overall[code])
            # The category that a cluster has says it all.
            yield replace(trait, telling=trait.telling & (trait.z > 0))


def _share(phrase: str, share: np.ndarray, overall: float) -> _Trait:
    z = np.nan_to_num((share - overall) / np.sqrt(overall * (1 - overall)))
    negated = re.sub(r"^(.*\bis) |^", lambda found: f"{found[0]}not ", phrase, count=1)
    cases = [(z > 0) & (share >= _MOST), z > 0, share <= _FEW]
    words = np.select(cases, [phrase, f"often {phrase}", negated], f"less often {phrase}")
    most, few = (share >= _MOST) & (overall < _MOST), (share <= _FEW) & (overall >= _COMMON)
    lacking = (share <= 1 - _MOST) & (overall >= _MOST)
    return _Trait(phrase, True, share, z, words, most | few | lacking | ((share >= _COMMON) & (z >= 2 * _MARKED)))


def _percent(share: float) -> str:
    """Only none and all are 0% and 100%."""
    if np.isnan(share):
        return short_number(share)
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _names(traits: list[_Trait], clusters: pd.Index) -> list[str]:
    """Each cluster's telling words, strongest first. Clusters with the same words add what differs most among them."""
    names = []
    for cluster in range(len(clusters)):
        telling = sorted((each for each in traits if each.telling[cluster]), key=lambda each: -each.strength[cluster])
        names.append([str(each.words[cluster]) for each in telling[:_WORDS]])
    while alike := next((same for name in names if len(same := _with_words(name, names)) > 1), None):
        trait = traits[int(np.argmax([np.ptp(each.z[alike]) for each in traits]))]
        low, high = alike[trait.z[alike].argmin()], alike[trait.z[alike].argmax()]
        if low == high:  # nothing differs at all
            names[low].append(f"cluster {clusters[low]}")
            continue
        for cluster, other in ((low, high), (high, low)):
            word = str(trait.words[cluster])
            if word in names[cluster]:  # of two that are both "large", one is "very large"
                if (cluster == high) == (trait.z[cluster] > 0):
                    names[cluster][names[cluster].index(word)] = trait.stressed(word)
            elif trait.telling[cluster] and not (trait.telling[other] and word == trait.words[other]):
                names[cluster].append(word)
            else:
                names[cluster].append(trait.compared(cluster == high))
    return [", ".join(name) or "near the average" for name in names]


def _with_words(name: list[str], names: list[list[str]]) -> list[int]:
    return [cluster for cluster, other in enumerate(names) if sorted(other) == sorted(name)]
