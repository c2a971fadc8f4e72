"""Each column's own distribution in a one-cloud null, and how its values follow from latent variables."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

_SPIKE_SHARE, _SPIKE_ROWS = 0.05, 3  # a value held by this many is a fact of the column, as 0 often is
_COARSE = 20  # a column of repeats with fewer values than this has no shape to smooth
_FEWEST_SMOOTHED = 4
_MODES_TRIED = 41
_MOST_CATEGORIES = 15  # with a latent variable each; the rarer ones share one more


@dataclass(frozen=True, eq=False)
class OrderedMargin:
    """Numbers, or the codes of ordered categories. Rows take them in the order of one latent variable."""

    kept: np.ndarray  # the values that every draw has
    smoothed: np.ndarray  # the others, sorted
    knots: np.ndarray  # the positions among those between which a draw is uniform

    width = 1

    def draw(self, latent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(tables, rows) values from (tables, rows, width) latent variables."""
        values = np.empty(latent.shape[:2])
        ordered = np.sort(np.concatenate([self.kept, self._unimodal(rng)]))
        np.put_along_axis(values, latent[..., 0].argsort(axis=1), ordered, axis=1)
        return values

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The (tables, rows, width) numbers whose correlations are to be kept."""
        return values[..., None]

    def rebalanced(self, _: np.ndarray) -> Self:
        return self

    def _unimodal(self, rng: np.random.Generator) -> np.ndarray:
        own = self.smoothed
        if not len(own):
            return own
        arrivals = rng.exponential(size=len(own)).cumsum()
        drawn = np.interp(arrivals, arrivals[self.knots], own[self.knots])
        drawn = own.mean() + (drawn - drawn.mean()) * own.std() / drawn.std()
        distinct = own[np.diff(own, prepend=-np.inf) > 0]
        if len(distinct) <= len(own) / 2:  # rounded values stay rounded
            drawn = distinct[np.searchsorted((distinct[:-1] + distinct[1:]) / 2, drawn)]
        return np.asarray(drawn)


@dataclass(frozen=True, eq=False)
class NominalMargin:
    """The codes of unordered categories. A row takes the one whose latent variable is highest."""

    variable: np.ndarray  # (categories,) the latent variable of each
    codes: np.ndarray  # the column's own
    offsets: np.ndarray  # (variables,) which give each its share of the rows

    @property
    def width(self) -> int:
        return len(self.offsets)

    def draw(self, latent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        winners = (latent + self.offsets).argmax(axis=-1)
        drawn = np.argsort(self.variable, kind="stable")[winners]
        if (rare := winners == _MOST_CATEGORIES).any():
            drawn[rare] = rng.choice(self.codes[self.variable[self.codes] == _MOST_CATEGORIES], rare.sum())
        return np.asarray(drawn)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.variable[values.astype(np.intp)][..., None] == np.arange(self.width))

    def rebalanced(self, latent: np.ndarray) -> Self:
        """With offsets nearer to those that give the column's shares under these latent variables."""
        wanted, offsets = np.bincount(self.variable[self.codes]) / len(self.codes), self.offsets
        for _ in range(4):
            won = np.bincount((latent + offsets).argmax(axis=-1).ravel(), minlength=self.width) + 0.5
            offsets = offsets + (ndtri(wanted) - ndtri(won / won.sum())) / 2
        return replace(self, offsets=offsets)


def nominal_margin(values: np.ndarray) -> NominalMargin:
    codes = values.astype(np.intp)
    variable = np.minimum(np.argsort(np.argsort(-np.bincount(codes), kind="stable")), _MOST_CATEGORIES)
    return NominalMargin(variable, codes, np.zeros(variable[codes].max() + 1))


def ordered_margin(values: np.ndarray, smooth: bool) -> OrderedMargin:
    """A coarse column keeps its values, and any other its spikes. With `smooth`, the rest are given one mode."""
    distinct, counts = np.unique(values, return_counts=True)
    spikes = counts >= max(_SPIKE_ROWS, _SPIKE_SHARE * len(values))
    others = np.count_nonzero(~spikes)
    if not smooth or others < _FEWEST_SMOOTHED or others < min(_COARSE, counts[~spikes].sum() / 2):
        return OrderedMargin(values, np.empty(0), np.empty(0, np.intp))
    smoothed = np.repeat(distinct[~spikes], counts[~spikes])
    return OrderedMargin(np.repeat(distinct[spikes], counts[spikes]), smoothed, unimodal_knots(smoothed))


def unimodal_knots(ordered: np.ndarray) -> np.ndarray:
    """The corners of the closest distribution with one mode (Grenander 1956), as positions among the sorted values.

    One mode means that the gaps between neighbours shrink up to it and grow after it. Unlike smoothing with a kernel,
    this fills only the valleys, and leaves skew and long tails as they are.
    """
    from scipy.optimize import isotonic_regression

    gaps, positions = np.diff(ordered), np.arange(len(ordered))

    def knots(mode: int) -> np.ndarray:
        rising, falling = isotonic_regression(gaps[:mode], increasing=False), isotonic_regression(gaps[mode:])
        return np.concatenate([rising.blocks, mode + falling.blocks[1:]])

    def misfit(corners: np.ndarray) -> float:
        return float(np.square(np.interp(ordered, ordered[corners], corners) - positions).sum())

    return min(map(knots, np.unique(np.linspace(1, len(gaps) - 1, _MODES_TRIED).astype(int))), key=misfit)
