"""What the same procedure finds when each column is shuffled, so that there is nothing to find."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.checks.units import at_most_units, shuffled_columns, unit_codes
from toolkit.cluster.ensemble import ensemble
from toolkit.cluster.plan import Plan, checked_plan, index_name
from toolkit.core.display import counted, heading
from toolkit.core.errors import InputError, check_choice, check_count
from toolkit.core.findings import Claim, Finding, Outcome
from toolkit.core.parallel import run_tasks
from toolkit.core.results import Result
from toolkit.core.rows import Data, as_frame
from toolkit.core.streams import stream
from toolkit.measures.choice import prepare

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INDICES = ("silhouette", "c_index", "bic")
_LOWER_IS_BETTER = ("c_index", "bic")


@dataclass(frozen=True, eq=False, repr=False)
class NoiseBands(Result):
    curves: pd.DataFrame  # trial (0 is the real data), algorithm, index, k, value
    effort: Plan
    shuffles: int
    units: int  # how many independent units every trial used
    whole: bool  # False if those were a random part of the data
    columns: int

    @property
    def beats_noise(self) -> bool:
        """Whether the real data's best silhouette, at any k, is above those of 95% of the shuffles."""
        return not self.obstacle() and self._stands_out(self._separation().max(axis=1))

    @property
    def leaves_band(self) -> bool:
        """The weaker claim that at some k it lies above the shuffles at that k, allowing for the search over k.

        The two differ where a rare 0/1 column gives noise a high silhouette at k = 2, by splitting off its few rows.
        """
        return not self.obstacle() and self._stands_out(self._standardised().max(axis=1))

    def band(self, algorithm: str, index: str) -> pd.DataFrame:
        """By k: the real data's value at the same effort, and the lowest and highest over the shuffles."""
        check_choice("curve", (algorithm, index), list(self.curves.groupby(["algorithm", "index"]).groups))
        curve = self.curves[(self.curves["algorithm"] == algorithm) & (self.curves["index"] == index)]
        values = curve.pivot(index="k", columns="trial", values="value").reindex(columns=range(self.shuffles + 1))
        shuffled = values.drop(columns=0)
        return pd.DataFrame({"real": values[0], "low": shuffled.min(axis=1), "high": shuffled.max(axis=1)})

    def band_for(self, algorithm: str, index: str) -> pd.DataFrame | None:
        """The band to draw behind a curve of the whole data, if there is one. BIC grows with the number of rows."""
        drawn = ((self.curves["algorithm"] == algorithm) & (self.curves["index"] == index)).any()
        return self.band(algorithm, index) if drawn and (self.whole or index != "bic") else None

    @cached_property
    def finding(self) -> Finding:
        outcome: Outcome = "not testable" if self.obstacle() else "found" if self.beats_noise else "not found"
        return Finding(Claim("clusters", "{verdict}", "{verdict}", "{verdict}"), outcome, {"verdict": self.verdict()})

    def methods(self) -> str:
        """The check's sentence in a methods section."""
        return f"The clusters were compared with those of {self.shuffles} copies of the data with each column shuffled."

    def verdict(self) -> str:
        if obstacle := self.obstacle():
            return f"The clusters cannot be checked against noise: {obstacle}."
        separation, name = self._separation(), index_name(self._judge())

        def against(values: pd.Series) -> str:
            values, style = (-values, ",.0f") if name == "BIC" else (values, ".2f")
            shown = [format(value, style) for value in (values[0], *values.drop(0).agg(["min", "max"]))]
            return f"{shown[0]}, against {' to '.join(dict.fromkeys(shown[1:]))}"

        best = f"best {name} {against(separation.max(axis=1))} in {counted(self.shuffles, 'shuffle')}"
        if self.beats_noise:
            luck = f" With so few, noise passes once in {self.shuffles + 1} tries." * bool(self.shuffles < 19)
            return f"The clusters are better separated than those found in shuffled data ({best}).{luck}"
        verdict = f"The clusters do not beat noise: shuffled data gives clusters at least as well separated ({best})."
        if self.leaves_band:
            where = self._standardised().loc[0].idxmax()
            verdict += (
                f" At k = {where[1]} the unshuffled data does lie beyond the shuffles ({against(separation[where])}), "
                "which correlated features alone can bring about."
            )
        return verdict

    def summary(self) -> str:
        if self.obstacle():
            return self.verdict()
        part = "" if self.whole else f", on a random {self.units:,} of the firms or rows"
        most = self.curves.loc[self.curves["algorithm"] != "consensus", "k"].max()
        return (
            f"{self.verdict()} The data and its shuffles were clustered with the same effort: "
            f"{counted(self.effort.restarts, 'start')} and k up to {most}{part}. A shuffle keeps each column's own "
            "values, so clusters that lie along a single column survive it and do not count."
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """The best value of each curve over k, in the real data and in the shuffles."""
        rows = []
        for (algorithm, index), curve in self.curves.groupby(["algorithm", "index"], sort=False):
            sign = -1 if index in _LOWER_IS_BETTER else 1
            best = (sign * curve["value"]).groupby(curve["trial"]).max().reindex(range(self.shuffles + 1))
            real, shuffled = sign * best[0], sign * best.drop(0)
            beaten = int((best.drop(0) < best[0]).sum())
            rows.append((heading(algorithm), heading(index), real, shuffled.min(), shuffled.max(), beaten))
        columns = [
            "algorithm",
            "index",
            "best in the data",
            "shuffled, lowest",
            "shuffled, highest",
            "shuffles beaten",
        ]
        return pd.DataFrame(rows, columns=columns)

    def plot(self, algorithm: str | None = None, index: str | None = None, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.curves import index_curve

        algorithm = algorithm or self.curves["algorithm"].iloc[0]
        index = index or {"mixture": "bic", "consensus": "anmi"}.get(algorithm, "silhouette")
        band = self.band(algorithm, index)
        real = band["real"].rename(index)
        return index_curve(real, real.idxmin() if index in _LOWER_IS_BETTER else real.idxmax(), band, ax=ax)

    def obstacle(self) -> str | None:
        """Why there can be no verdict, if that is so."""
        if self.columns < 2:
            return "shuffling a single column changes nothing"
        scored = set(self.curves.loc[self.curves["index"] == self._judge(), "trial"])
        if 0 not in scored:
            return "no k that was tried has a score"
        if failed := self.shuffles + 1 - len(scored):
            return f"{failed} of the {counted(self.shuffles, 'shuffle')} gave rows that could not be clustered"
        return None

    def _judge(self) -> str:
        return "silhouette" if (self.curves["index"] == "silhouette").any() else "bic"

    def _separation(self) -> pd.DataFrame:
        """Trials by (algorithm, k), higher being better. One index, fixed in advance, gives the verdict."""
        curves = self.curves[self.curves["index"] == self._judge()]
        values = curves.pivot(index="trial", columns=["algorithm", "k"], values="value")
        return -values if self._judge() == "bic" else values

    def _standardised(self) -> pd.DataFrame:
        separation = self._separation()
        return ((separation - separation.mean()) / separation.std()).fillna(0)

    def _stands_out(self, by_trial: pd.Series) -> bool:
        return bool((by_trial >= by_trial[0]).mean() <= max(0.05, 1 / len(by_trial)))


def noise_bands(
    features: Data,
    plan: Plan | None = None,
    *,
    groups: Any = None,
    periods: Any = None,
    shuffles: int = 19,
    starts: int = 10,
    seed: int = 0,
) -> NoiseBands:
    """Cluster unscaled `features`, and `shuffles` copies with each column shuffled across groups, at a small effort."""
    check_count("shuffles", shuffles)
    effort = checked_plan(plan).lighter(starts)
    if effort.precomputed:
        raise InputError("A distance matrix has no columns to shuffle. Give the features that it was made from.")
    frame = as_frame(features)
    if periods is not None:
        frame = prepare(features, effort.measure, effort.scaling, periods).apply(features, periods)
    units = unit_codes(features, groups)
    kept = at_most_units(units, stream(seed, "noise units"))
    tasks = [(frame[kept], units[kept], groups is not None, effort, seed, trial) for trial in range(shuffles + 1)]
    curves = pd.concat(run_tasks(_trial, tasks, "noise bands"), ignore_index=True)
    return NoiseBands(
        curves, effort, shuffles, len(np.unique(units[kept])), bool(kept.all()), int((frame.nunique() > 1).sum())
    )


def _trial(
    features: pd.DataFrame, units: np.ndarray, grouped: bool, plan: Plan, seed: int, trial: int
) -> pd.DataFrame | None:
    if trial:
        features = shuffled_columns(features, units, stream(seed, "noise", trial))
    try:
        found = ensemble(features, plan, groups=units if grouped else None, seed=seed)
    except InputError:
        if not trial:
            raise
        return None  # a shuffle can make a row that the measure refuses, such as one of zeros for the cosine
    curves = {
        (name, index): fit.scores[index]
        for name, fit in found.sweeps.items()
        for index in _INDICES
        if index in fit.scores
    }
    curves["consensus", "anmi"] = found.consensus.scores["anmi"]
    return pd.concat(curves, names=["algorithm", "index", "k"]).dropna().reset_index(name="value").assign(trial=trial)
