"""Whether there are clusters: what the same procedure finds in one cloud that is otherwise like the data.

The data and each draw of the cloud are clustered by k-means at each k. A curve of silhouettes scores its greatest
height above the other draws' mean, in their standard deviations at that k, and p is the share of curves that score as
high as the data's. The band is that mean plus and minus the score that 5% exceed, so the data's curve rises above the
band exactly when p is 0.05 or less (a global envelope; Myllymäki et al. 2017).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.centroid.kmeans import best_means
from toolkit.cluster.checks.cloud import Cloud, fit_cloud
from toolkit.cluster.checks.units import FEWEST_UNITS, most_units, one_row_each, unit_codes
from toolkit.cluster.ensemble import ensemble, supported_k
from toolkit.cluster.plan import NULL_DRAWS, Plan, checked_plan
from toolkit.cluster.registry import ALGORITHMS, CRITERIA
from toolkit.cluster.validation.scores import mean_silhouettes
from toolkit.core.display import counted, p_clause
from toolkit.core.errors import InputError, check_choice, check_count, listed
from toolkit.core.findings import Claim, Finding
from toolkit.core.parallel import run_tasks
from toolkit.core.results import Result
from toolkit.core.rows import Data, paired
from toolkit.core.streams import stream
from toolkit.measures.choice import prepare
from toolkit.measures.space import measure_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWEST_DRAWS = 19  # with which p can reach 0.05

_JUDGE = ("kmeans", "silhouette")
_BAND_DRAWS = 14  # on which the whole plan is run, for the bands of the other curves
# No null fits real data exactly, and with many rows any misfit would be significant. So the data's height is measured
# in standard deviations of at least this, which asks for some 0.02 more silhouette than the cloud has.
_LEAST_SPREAD = 0.008
_FEWEST_FOR_BAND = 5  # draws with a fit at a k
_TOTALS = ("bic", "icl")  # the indices that grow with the number of rows
_PLAIN_REACH = 2.0  # standard deviations, where the draws cannot give the band its width
_ROUNDING = 1e-9  # coarse data can give every draw the same silhouette
_LOWER_IS_BETTER = {each.score for each in CRITERIA.values() if each.rule == "lowest"}
_CLOUD = "one cloud with the same column shapes and correlations"

_CLUSTERS = Claim(
    found=f"The data has clusters: it parts more cleanly than {_CLOUD} "
    "({p:p}; at k = {k} the silhouette is {real:.2f}, against {expected:.2f}).",
    not_found=f"The clusters do not beat noise: {_CLOUD} parts about as cleanly "
    "({p:p}), so they may be no more than slices of one cloud.",
    not_testable="The clusters cannot be checked against noise: {reason}.",
)


@dataclass(frozen=True, eq=False, repr=False)
class NoiseBands(Result):
    """The data's indices beside those of one cloud, and the verdict on whether it has clusters.

    Attributes
    ----------
    p : float
        How often one cloud parts as cleanly as the data; NaN if that could not be tested.
    beats_noise : bool
        Whether p is 0.05 or less.
    finding : Finding
        The verdict. Its figure `above` lists the values of k at which the data rises above the band.
    table : DataFrame
        By k: the data's silhouette under k-means, and the ends of the cloud's band.
    curves : DataFrame
        Every value, by algorithm, index, k and trial. Trial 0 is the data.
    """

    curves: pd.DataFrame
    effort: Plan
    shuffles: int
    units: int  # how many independent units every trial used
    whole: bool  # False if those were a random part of the data
    rows: int  # in the data

    @property
    def p(self) -> float:
        return float(self.finding.figures.get("p", np.nan))

    @property
    def beats_noise(self) -> bool:
        return self.finding.found

    @cached_property
    def finding(self) -> Finding:
        if reason := self._obstacle():
            return Finding(_CLUSTERS, "not testable", {"reason": reason})
        real, drawn = self._judged
        heights = (real - drawn.mean(axis=1)) / np.maximum(drawn.std(axis=1), _LEAST_SPREAD)
        p = (1 + int(np.sum(self._draws_scores >= heights.max()))) / (1 + drawn.shape[1])
        above = real[heights > self._reach]
        k = int((above if len(above) else real).idxmax())
        figures: dict[str, Any] = {"p": p, "k": k, "real": float(real[k]), "expected": float(drawn.loc[k].mean())}
        figures["above"] = above.index.tolist()
        return Finding(_CLUSTERS, "found" if len(above) else "not found", figures)

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._envelope(*self._judged)

    def band(self, algorithm: str, index: str) -> pd.DataFrame:
        """By k: the data's value at the same effort (`real`), and the `low` and `high` ends of the cloud's band."""
        check_choice("curve", (algorithm, index), self._drawn)
        return self.table if (algorithm, index) == _JUDGE else self._envelope(*self._trials(algorithm, index))

    def band_for(self, algorithm: str, index: str) -> pd.DataFrame | None:
        """The band to draw behind a curve of the whole data, if there is one on the same scale."""
        drawn = (algorithm, index) in self._drawn and (self.units == self.rows or index not in _TOTALS)
        return self.band(algorithm, index) if drawn else None

    def verdict(self) -> str:
        return str(self.finding)

    def caption(self, algorithm: str = _JUDGE[0], index: str = _JUDGE[1]) -> str:
        """What to read from a curve's band."""
        if (algorithm, index) != _JUDGE or not self.finding.testable:
            return f"The band, for comparison only, is what {_CLOUD} gives."
        above = self.finding.figures["above"]
        where = f"rises above it at k = {listed(above, 10)}" if above else "does not rise above it"
        return (
            f"The band is what {_CLOUD} gives: at least 19 times in 20, its whole curve stays below the upper edge. "
            f"The data {where} ({p_clause(self.p)})."
        )

    def summary(self) -> str:
        if not self.finding.testable:
            return self.verdict()
        part = f"{self.units:,}" if self.whole else f"a random {self.units:,} of the"
        return (
            f"{self.verdict()} The data and {counted(len(self._draws_scores), 'draw')} of the cloud were clustered "
            f"alike: by k-means from {counted(self.effort.restarts, 'start')}, with k up to {self.table.index[-1]}, "
            f"on {part} firms or rows, each counted once."
        )

    def methods(self) -> str:
        """The check's sentence in a methods section."""
        return (
            f"The presence of clusters was tested against {counted(self.shuffles, 'draw')} of a unimodal null with the "
            "features' marginal shapes and correlations (after Hennig and Lin 2015), on one row of each independent "
            "unit, by the largest standardised excess over k of the silhouette under k-means."
        )

    def overview(self) -> pd.DataFrame:
        return self.table.set_axis(["silhouette", "one cloud, from", "one cloud, to"], axis=1)

    def plot(self, algorithm: str | None = None, index: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """A curve over its band. By default it is the one on which the verdict rests."""
        from toolkit.plot.curves import index_curve

        algorithm = algorithm or _JUDGE[0]
        index = index or next((own for name, own in self._drawn if name == algorithm), _JUDGE[1])
        band = self.band(algorithm, index)
        real = band["real"].rename(index)
        if real.isna().all():
            raise InputError(f"The data has no {index} under {algorithm} at this effort. Plot another curve.")
        chosen = real.idxmin() if index in _LOWER_IS_BETTER else real.idxmax()
        if (algorithm, index) == _JUDGE and self.finding.found:
            chosen = self.finding.figures["k"]
        return index_curve(real, chosen, band, ax=ax)

    @cached_property
    def _drawn(self) -> list[tuple[str, str]]:
        return list(self.curves[["algorithm", "index"]].drop_duplicates().itertuples(index=False, name=None))

    def _trials(self, algorithm: str, index: str) -> tuple[pd.Series, pd.DataFrame]:
        """By k, the data's curve and a column for each draw's."""
        curve = self.curves[(self.curves["algorithm"] == algorithm) & (self.curves["index"] == index)]
        values = curve.pivot(index="k", columns="trial", values="value")
        return values.reindex(columns=[0])[0], values.drop(columns=0, errors="ignore")

    @cached_property
    def _judged(self) -> tuple[pd.Series, pd.DataFrame]:
        """The verdict's curves, at the values of k that all of them reach."""
        real, drawn = self._trials(*_JUDGE)
        reached = real.notna() & drawn.notna().all(axis=1)
        return real[reached], drawn[reached]

    @cached_property
    def _draws_scores(self) -> np.ndarray:
        """Each draw's greatest height above the other draws, from the highest down."""
        drawn = self._judged[1].to_numpy()
        count, deviations = drawn.shape[1], drawn - drawn.mean(axis=1, keepdims=True)
        apart = deviations * count / (count - 1)
        others = (np.square(deviations).sum(axis=1, keepdims=True) - deviations * apart) / (count - 2)
        # If all the draws are alike, the data must still stand clear of them.
        scores = (apart / np.sqrt(np.maximum(others, _ROUNDING**2))).max(axis=0)
        return np.sort(scores if np.abs(deviations).max() > _ROUNDING else scores + _PLAIN_REACH)[::-1]

    @property
    def _reach(self) -> float:
        """Half a band's width, in standard deviations: the score that the data must exceed."""
        if self._obstacle():
            return _PLAIN_REACH
        return float(self._draws_scores[(1 + len(self._draws_scores)) // (1 + FEWEST_DRAWS) - 1])

    def _envelope(self, real: pd.Series, drawn: pd.DataFrame) -> pd.DataFrame:
        centre, half = drawn.mean(axis=1), self._reach * drawn.std(axis=1).clip(lower=_LEAST_SPREAD)
        half = half.where(drawn.count(axis=1) >= min(_FEWEST_FOR_BAND, self.shuffles))
        return pd.DataFrame({"real": real, "low": centre - half, "high": centre + half})

    def _obstacle(self) -> str | None:
        real, drawn = self._judged
        if self.units < FEWEST_UNITS:
            return f"that takes at least {FEWEST_UNITS} independent firms or rows, not {self.units}"
        if real.empty:
            return "no k that was tried has a score"
        if self.shuffles < FEWEST_DRAWS:
            return f"that takes at least {FEWEST_DRAWS} draws, and shuffles is {self.shuffles}"
        if drawn.shape[1] < FEWEST_DRAWS:
            return f"{self.shuffles - drawn.shape[1]} of the {self.shuffles} draws gave rows that the measure refuses"
        return None


def noise_bands(
    features: Data,
    plan: Plan | None = None,
    *,
    groups: Any = None,
    periods: Any = None,
    shuffles: int = NULL_DRAWS,
    starts: int = 3,
    bands: bool = True,
    seed: int = 0,
) -> NoiseBands:
    """Test whether the data has clusters, against one cloud with the same column shapes and correlations.

    Parameters
    ----------
    features : DataFrame or array
        Not yet scaled.
    plan : Plan, optional
        Its scaling and measure are used, and its values of k up to 10.
    groups : Series or array, optional
        Each row's firm. The test takes one row of each, so that neither seats nor years pass for clusters.
    periods : Series or array, optional
        Each row's year, to scale the features within years.
    shuffles : int, default 99
        Draws of the cloud. The smallest p is 1 / (shuffles + 1).
    starts : int, default 3
        Random starts at each k, for the data and the draws alike.
    bands : bool, default True
        Whether to run the whole plan on a few draws too, for a band behind each of its curves.
    seed : int, default 0
        For the draws and the starts.

    Returns
    -------
    NoiseBands

    Examples
    --------
    >>> import toolkit as tk
    >>> two_types = [[row % 2 * 10 + row / 60, row * 7 % 11] for row in range(60)]
    >>> tk.noise_bands(two_types, tk.Plan(k=[2, 3]), bands=False).beats_noise
    True
    """
    check_count("shuffles", shuffles)
    effort = checked_plan(plan).lighter(starts)
    if effort.precomputed:
        raise InputError("A distance matrix has no columns to draw a cloud from. Give the features behind it.")
    scaled = prepare(features, effort.measure, effort.scaling, periods).apply(features, periods)
    units = unit_codes(features, paired(groups, features))
    table = one_row_each(scaled, units, most_units(effort.measure), stream(seed, "noise units"))
    effort = replace(effort, scaling="none", k=supported_k(effort, len(table)))
    values = []
    if len(table) >= FEWEST_UNITS and table.nunique().max() > 1:
        cloud = fit_cloud(table, stream(seed, "cloud"))
        whole_plan = _BAND_DRAWS if bands else -1
        tasks = [(cloud if trial else table, effort, trial <= whole_plan, seed, trial) for trial in range(shuffles + 1)]
        values = [value for trial in run_tasks(_trial, tasks, "noise bands") for value in trial]
    curves = pd.DataFrame(values, columns=["algorithm", "index", "k", "value", "trial"])
    return NoiseBands(curves, effort, shuffles, len(table), bool(len(table) > units.max()), len(units))


def _trial(
    source: pd.DataFrame | Cloud, plan: Plan, whole_plan: bool, seed: int, trial: int
) -> list[tuple[str, str, int, float, int]]:
    table = source.draw(stream(seed, "noise", trial)) if isinstance(source, Cloud) else source
    try:
        judged = _silhouettes(table, plan, seed)
    except InputError:
        if not trial:
            raise
        return []  # a draw can have a row that the measure refuses, such as one of zeros for the cosine
    curves = {_JUDGE: judged}
    if whole_plan:
        curves |= {name: curve for name, curve in _plans_curves(table, plan, seed).items() if name != _JUDGE}
    return [(*name, k, value, trial) for name, curve in curves.items() for k, value in curve.items()]


def _silhouettes(table: pd.DataFrame, plan: Plan, seed: int) -> dict[int, float]:
    space = measure_space(table, plan.measure)
    ks = [k for k in plan.k if 1 < k <= len(space.rows.values)]
    if not ks:
        return {}
    labels = best_means(space.rough_coordinates(), space.rows.weights, ks, plan.restarts, seed).labels
    return dict(zip(ks, mean_silhouettes(space, labels.T), strict=True))


def _plans_curves(table: pd.DataFrame, plan: Plan, seed: int) -> dict[tuple[str, str], dict[int, float]]:
    try:
        found = ensemble(table, plan, seed=seed)
    except InputError:  # no algorithm found a sound fit, which leaves this trial out of the bands
        return {}
    curves = {
        (name, score): fit.scores[score]
        for name, fit in found.sweeps.items()
        for score in (CRITERIA[criterion].score for criterion in ALGORITHMS[name].criteria)
    }
    curves["consensus", "anmi"] = found.consensus.scores["anmi"]
    return {name: curve.dropna().to_dict() for name, curve in curves.items()}
