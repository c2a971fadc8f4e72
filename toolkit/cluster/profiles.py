"""What is typical of each cluster, in the data's own units, and a name that says so."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.core.display import capitalised, heading, in_words, short_number
from toolkit.core.errors import InputError, listed
from toolkit.core.results import Result
from toolkit.core.rows import Data, aligned, as_frame, paired

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKED = 0.5  # a mean z-score that earns a word in the name
_MOST, _COMMON, _FEW = 0.75, 0.4, 0.1  # shares of a 0/1 trait
_CATEGORIES_SHOWN = 6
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
    names: pd.Series  # by cluster
    sizes: pd.Series  # rows in each cluster
    typical: pd.DataFrame  # (clusters, features) medians in raw units; shares for 0/1 columns
    z: pd.DataFrame  # (clusters, features) mean z-scores
    shares: tuple[str, ...]  # the columns of `typical` that are shares

    @property
    def titles(self) -> pd.Series:
        """Number and name together: "2: large, state-linked"."""
        return self.names.index.astype(str) + ": " + self.names

    def summary(self) -> str:
        return (
            f"The clusters are {listed((f'“{name}”' for name in self.names), 10)}. "
            "The table gives medians, and shares for yes-or-no features."
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.concat([self.names.rename("name"), self.sizes.rename("rows"), self.typical], axis=1)

    def overview(self) -> pd.DataFrame:
        return pd.concat([self.names.rename("name"), self.sizes.rename("rows"), self._shown()], axis=1)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.heatmaps import profile_heatmap

        return profile_heatmap(self.z.set_axis(self.titles), self._shown(), ax=ax)

    def _shown(self) -> pd.DataFrame:
        return self.typical.apply(
            lambda values: values.map("{:.0%}".format if values.name in self.shares else short_number)
        )


def profiles(
    features: Data, labels: Any, *, raw: pd.DataFrame | None = None, wording: Wording | None = None
) -> Profiles:
    """Describe and name the clusters in `labels`.

    If some features are transforms, such as logarithms, `raw` holds the columns behind them, in the same order.
    """
    frame, wording = as_frame(features).infer_objects(), wording or Wording()
    if (frame.nunique() < 2).all():
        raise InputError("No column varies, so nothing sets the clusters apart. Give rows that differ in something.")
    clusters = pd.Index(aligned(paired(labels, features), frame.index, "labels"), name="cluster")
    raw = frame if raw is None else _lined_up(paired(raw, features), frame)
    typical, z, shares, words = {}, {}, [], []
    for (_, feature), (column, values) in zip(frame.items(), raw.items(), strict=True):
        for phrase, scored, shown in _described(feature, values, wording.phrase(column)):
            title = capitalised(phrase)
            while title in z:  # two columns can have the same words
                title += "′"
            z[title] = ((scored - scored.mean()) / scored.std()).groupby(clusters).mean().fillna(0)
            if shown.dropna().isin([0, 1]).all():
                typical[title] = shown.groupby(clusters).mean()
                shares.append(title)
                word, telling = _share_words(phrase, typical[title], shown.mean(), z[title])
                # Of a nominal column, the category that a cluster has says it all.
                if not pd.api.types.is_numeric_dtype(feature):
                    telling &= z[title] > 0
            else:
                typical[title] = shown.groupby(clusters).median()
                low, high = wording.extremes(column, list(raw.columns))
                word, telling = np.where(z[title] > 0, high, low), z[title].abs() >= _MARKED
            # What a cluster is says more than what it is not.
            strength = z[title].abs() / np.where((title in shares) & (z[title] < 0), 2, 1)
            words.append(pd.DataFrame({"word": word, "telling": telling, "strength": strength}))
    sizes = frame.groupby(clusters).size().rename("count")
    return Profiles(_names(pd.concat(words)), sizes, pd.DataFrame(typical), pd.DataFrame(z), tuple(shares))


def _lined_up(raw: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    if raw.shape[1] != frame.shape[1]:
        raise InputError(f"raw must have a column for each of the {frame.shape[1]} features, not {raw.shape[1]}.")
    return raw.iloc[aligned(pd.Series(np.arange(len(raw)), raw.index), frame.index, "raw").to_numpy()]


def _described(feature: pd.Series, raw: pd.Series, phrase: str) -> list[tuple[str, pd.Series, pd.Series]]:
    """A numeric feature as it is; a nominal one as a 0/1 column for each of its commonest categories."""
    if pd.api.types.is_numeric_dtype(feature):
        return [(phrase, feature.astype(float), raw.astype(float))] if feature.nunique() > 1 else []
    counts = feature.value_counts()
    common = counts.index[counts > 0][:_CATEGORIES_SHOWN]
    dummies = {category: (feature == category).astype(float).where(feature.notna()) for category in common}
    return [(f"{phrase} {category}", dummy, dummy) for category, dummy in dummies.items()]


def _share_words(phrase: str, share: pd.Series, overall: float, z: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """How to say each cluster's share of a 0/1 trait, and whether it sets the cluster apart."""
    negated = re.sub(r"^(.*\bis) |^", lambda found: f"{found[0]}not ", phrase, count=1)
    above = share > overall
    cases = [above & (share >= _MOST), above, share <= _FEW]
    word = np.select(cases, [phrase, f"often {phrase}", negated], f"less often {phrase}")
    most, few = (share >= _MOST) & (overall < _MOST), (share <= _FEW) & (overall >= _COMMON)
    return word, most | few | ((share >= _COMMON) & (z >= 2 * _MARKED))


def _names(words: pd.DataFrame) -> pd.Series:
    """Up to three telling words for each cluster, strongest first, and more where two names would be the same."""
    ranked = dict(list(words.sort_values(["telling", "strength"], ascending=False, kind="stable").groupby(level=0)))
    length = pd.Series({cluster: min(3, traits["telling"].sum()) for cluster, traits in ranked.items()})
    while True:
        names = pd.Series({c: ", ".join(ranked[c]["word"].iloc[: length[c]]) or "near the average" for c in ranked})
        clash = names.duplicated(keep=False) & (length < len(words) // len(ranked))
        if not clash.any():
            return names.rename_axis("cluster")
        length[clash] += 1
