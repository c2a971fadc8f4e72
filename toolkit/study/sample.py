"""One sample of seats: its clusters, its regressions, and the comparison of the two."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from toolkit.core.display import counted
from toolkit.core.errors import InputError, check_choice
from toolkit.regression.gaps.compare import Comparison, compare
from toolkit.regression.gaps.decomposition import Decomposition, decompose
from toolkit.regression.gaps.periods import PeriodGaps, gaps_by_period
from toolkit.regression.gaps.placebo import Placebo, placebo
from toolkit.regression.gaps.slopes import Slopes, slopes_by_cluster
from toolkit.regression.model import CountFit, fit_model
from toolkit.regression.specification import Specification
from toolkit.study.clustered import Clustered
from toolkit.study.models import MODELS, UNITS, ModelName, Unit
from toolkit.terms.term import parse_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WEIGHT = "director weight"


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Clustered):
    """One sample of a study. Each step is computed, or read from the cache, when it is first used.

    Attributes
    ----------
    name : str
        As under ``[samples]``.
    dataset : Dataset
        Its rows, with the roles of their columns.
    seats, features, scaled : DataFrame
        Its rows, and their clustering features before and after scaling.
    labels : Series
        The consensus cluster of each row.
    tendency, ensemble, profiles, noise, stability
        The results of those steps.
    table : DataFrame
        The clusters' profiles.
    """

    strata: tuple[str, ...] = ()  # the columns that define the study's samples; placebo A shuffles within them

    @property
    def seats(self) -> pd.DataFrame:
        return self.dataset.frame.copy()

    @cached_property
    def director_weights(self) -> pd.Series:
        """1 over the director's seats in this sample, so that each person counts once, or once a year."""
        roles = self.dataset.roles
        people = self.dataset.frame.groupby([column for column in (roles.person, roles.period) if column], sort=False)
        return 1 / people[roles.firm].transform("size").rename(None)

    def fit(self, model: ModelName = "full", unit: Unit = "seat") -> CountFit:
        """The regression of directorships, with errors clustered by director and by firm."""
        check_choice("model", model, MODELS)
        check_choice("unit", unit, UNITS)
        return self.once(("fit", model, unit), lambda: self.fitted(self.specification(model, unit)))

    def comparison(self, model: ModelName = "full", unit: Unit = "seat") -> Comparison:
        """Actual against predicted directorships in each cluster."""

        def compared() -> Comparison:
            return compare(
                self.fit(model, unit), self.labels, names=self._names, predictors=self.settings.predictors(model)
            )

        return self.once(("comparison", model, unit), compared)

    def decomposition(self, unit: Unit = "seat") -> Decomposition:
        """Each cluster's difference from the market, split into its directors, its firms, and the gap that is left."""
        fits = (self.fit(model, unit) for model in MODELS)
        return self.once(("decomposition", unit), lambda: self.cache(decompose, *fits, self.labels, names=self._names))

    @property
    def decomposition_note(self) -> str:
        """Where the terms that are neither a director's trait nor a firm's are counted."""
        regression = self.settings.regression
        notes = {
            "Year effects count with the directors' traits.": self.is_panel,
            "Controls and absorbed effects count with the firms' traits.": regression.controls or regression.absorb,
        }
        return " ".join(note for note, holds in notes.items() if holds)

    def slopes(self, unit: Unit = "seat") -> Slopes:
        """The slopes of the directors' traits in each cluster, under the full model, and a test that they are equal."""
        arguments = self.fit("full", unit), self.labels
        return self.once(("slopes", unit), lambda: self.cache(slopes_by_cluster, *arguments, names=self._names))

    def gaps_by_year(self, model: ModelName = "full", unit: Unit = "seat") -> PeriodGaps:
        """In a panel, each cluster's gap in each year."""
        if self.dataset.roles.period is None:
            raise InputError("This study has one year. For a panel, set years = [first, last] under [data].")
        arguments = self.fit(model, unit), self.labels, self.dataset.periods
        return self.once(("years", model, unit), lambda: self.cache(gaps_by_period, *arguments, names=self._names))

    def gaps(self, model: ModelName = "full", unit: Unit = "seat") -> pd.DataFrame:
        """The main columns of that comparison, with the clusters under their names."""
        shown = self.comparison(model, unit).overview()
        columns = ["firms", "actual", "predicted", "gap", "se", "p", "p_adjusted", "verdict"]
        return shown.filter(columns).rename(self.profiles.titles)

    def placebo(self, model: ModelName = "full", unit: Unit = "seat") -> Placebo:
        """How often that comparison finds a gap in this sample once it is shuffled to hold none."""
        roles = self.dataset.frame[list(self.strata)] if self.strata else None
        options = {"roles": roles, "draws": self.settings.checks.placebo_draws, "seed": self.settings.seed}
        return self.once(
            ("placebo", model, unit), lambda: self.cache(placebo, self.fit(model, unit), self.labels, **options)
        )

    def summary(self) -> str:
        dataset, nouns = self.dataset, self.dataset.nouns
        size = counted(len(dataset.frame), nouns.row)
        if dataset.roles.person:
            size += f" of {counted(dataset.people.nunique(), nouns.person)}"
        if dataset.roles.firm:
            size += f" at {counted(dataset.firms.nunique(), nouns.firm)}"
        return f"The sample “{self.name}” holds {size}. {super().summary()}"

    def plot_gaps(self, unit: Unit = "seat", ax: "Axes | None" = None) -> "Axes":
        """The gaps between actual and predicted in each cluster, under both models."""
        from toolkit.plot.gaps import gap_plot

        titles = self.profiles.titles
        tables = {f"{model.title()} model": self.comparison(model, unit).table.rename(titles) for model in MODELS}
        return gap_plot(tables, ax=ax)

    def specification(self, model: ModelName = "full", unit: Unit = "seat") -> Specification:
        """What `fit` fits."""
        roles, regression = self.dataset.roles, self.settings.regression
        return Specification(
            str(roles.outcome),
            tuple(self.settings.terms(model)),
            regression.family,
            regression.shift,
            weights=None if unit == "seat" else _WEIGHT,
            error_groups=(str(roles.person), str(roles.firm)),
            absorb=self._with_years(self.settings.absorbed(model)),
        )

    def ladder(self, unit: Unit = "seat") -> dict[str, CountFit]:
        """The fit of each specification that the study names under ``[ladder]``."""
        base = self.specification("partial", unit)
        return {
            name: self.fitted(replace(base, terms=rung.terms, absorb=self._with_years(rung.absorb)))
            for name, rung in self.settings.ladder.items()
        }

    @cached_property
    def shares_by_year(self) -> pd.DataFrame:
        """By year, the share of the firms that is in each cluster."""
        labels = self.firm_labels
        return pd.crosstab(labels.index.get_level_values(1), labels.to_numpy(), normalize="index").rename_axis(
            index="year", columns="cluster"
        )

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """Firms by their cluster in one year (rows) and in the next (columns), over those present in both."""
        now = self.firm_labels
        firms, years = (now.index.get_level_values(level) for level in range(2))
        then = now.reindex(pd.MultiIndex.from_arrays([firms, years + 1])).to_numpy()
        stays, clusters = ~pd.isna(then), sorted(now.unique())
        counts = pd.crosstab(now.to_numpy()[stays], then[stays].astype(int))
        return counts.reindex(index=clusters, columns=clusters, fill_value=0).rename_axis(index="from", columns="to")

    def fitted(self, specification: Specification) -> CountFit:
        """Any specification on these seats. Only the columns that it uses enter the cache's key."""
        frame = self.dataset.frame
        columns = frame.columns.union([_WEIGHT])
        used = [name for piece in specification.pieces(columns) for name in parse_term(piece, columns).columns]
        frame = frame[[name for name in dict.fromkeys([*self.dataset.roles.keys, *used]) if name != _WEIGHT]]
        if specification.weights:
            frame = frame.assign(**{_WEIGHT: self.director_weights})
        return self.cache(fit_model, specification, replace(self.dataset, frame=frame), labels=self.settings.labels)

    @property
    def _names(self) -> dict[int, str]:
        return self.profiles.names.to_dict()

    def _with_years(self, effects: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([str(self.dataset.roles.period), *effects])) if self.is_panel else effects
