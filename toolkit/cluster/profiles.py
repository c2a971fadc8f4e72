"""What is typical of each cluster, in the data's own units, and a name that says so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.core.display import Result, capitalised, heading, number
from toolkit.core.errors import listed
from toolkit.core.rows import Data, aligned, as_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKED = 0.5  # a mean z-score that earns a word in the name
_MOST, _FEW = 0.75, 0.1  # shares at which a cluster as a whole has, or lacks, a 0/1 trait
_CATEGORIES_SHOWN = 6


@dataclass(frozen=True)
class Wording:
    """The user's words for columns: a label for each, and for a numeric one its words for low and high."""

    labels: Mapping[str, str] = field(default_factory=dict)
    traits: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def phrase(self, column: Any) -> str:
        return self.labels.get(column) or str(column).replace("_", " ")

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

    def overview(self) -> pd.DataFrame:
        return pd.concat([self.names.rename("name"), self.sizes.rename("rows"), self._shown()], axis=1)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.heatmaps import profile_heatmap

        return profile_heatmap(self.z.set_axis(self.titles), self._shown(), ax=ax)

    def _shown(self) -> pd.DataFrame:
        return self.typical.apply(lambda values: values.map("{:.0%}".format if values.name in self.shares else _short))


def profiles(
    features: Data, labels: Any, *, raw: pd.DataFrame | None = None, wording: Wording | None = None
) -> Profiles:
    """Describe and name the clusters in `labels`.

    If some features are transforms, such as logarithms, `raw` holds the columns behind them, in the same order.
    """
    frame, wording = as_frame(features), wording or Wording()
    clusters = pd.Index(aligned(labels, frame.index, "labels"), name="cluster")
    typical, z, shares = {}, {}, []
    words: list[pd.DataFrame] = []
    for (_, feature), (column, values) in zip(frame.items(), (frame if raw is None else raw).items(), strict=True):
        for phrase, scored, shown in _described(feature, values, wording.phrase(column)):
            title = capitalised(phrase)
            z[title] = ((scored - scored.mean()) / scored.std()).groupby(clusters).mean().fillna(0)
            if shown.dropna().isin([0, 1]).all():
                typical[title] = shown.groupby(clusters).mean()
                shares.append(title)
                share, overall = typical[title], shown.mean()
                word = np.where(z[title] > 0, np.where(share >= _MOST, phrase, f"often {phrase}"), f"not {phrase}")
                telling = ((share >= _MOST) & (overall < _MOST)) | ((share <= _FEW) & (overall >= 0.4))
                telling |= (share >= 0.4) & (z[title] >= 2 * _MARKED)
                word = np.where((z[title] <= 0) & (share > _FEW), f"less often {phrase}", word)
            else:
                typical[title] = shown.groupby(clusters).median()
                low, high = wording.traits.get(column) or (f"low {phrase}", f"high {phrase}")
                word, telling = np.where(z[title] > 0, high, low), z[title].abs() >= _MARKED
            words.append(pd.DataFrame({"word": word, "telling": telling, "strength": z[title].abs()}))
    sizes = clusters.value_counts().sort_index()
    return Profiles(_names(pd.concat(words)), sizes, pd.DataFrame(typical), pd.DataFrame(z), tuple(shares))


def _described(feature: pd.Series, raw: pd.Series, phrase: str) -> list[tuple[str, pd.Series, pd.Series]]:
    """A numeric feature as it is; a nominal one as a 0/1 column for each of its commonest categories."""
    if pd.api.types.is_numeric_dtype(feature):
        return [(phrase, feature.astype(float), raw.astype(float))] if feature.nunique() > 1 else []
    common = feature.value_counts().index[:_CATEGORIES_SHOWN]
    dummies = {category: (feature == category).astype(float).where(feature.notna()) for category in common}
    return [(f"{phrase} {category}", dummy, dummy) for category, dummy in dummies.items()]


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


def _short(value: float) -> str:
    for size, suffix in ((1e12, "tn"), (1e9, "bn"), (1e6, "m")):
        if abs(value) >= size:
            return number(value / size) + suffix
    return number(value, 0 if float(value).is_integer() else None)
