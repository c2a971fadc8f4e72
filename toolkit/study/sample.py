"""One sample of seats: its clusters, its regressions, and the comparison of the two."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from toolkit.core.display import counted
from toolkit.core.errors import check_choice
from toolkit.regression.gaps.compare import Comparison, compare
from toolkit.regression.gaps.placebo import Placebo, placebo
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
        return self.dataset.frame.copy(deep=False)

    @cached_property
    def director_weights(self) -> pd.Series:
        """1 over the director's seats in this sample, so that each person counts once."""
        return 1 / self.dataset.people.groupby(self.dataset.people).transform("size").rename(None)

    def fit(self, model: ModelName = "full", unit: Unit = "seat") -> CountFit:
        """The regression of directorships, with errors clustered by director and by firm."""
        check_choice("model", model, MODELS)
        check_choice("unit", unit, UNITS)
        return self._once(("fit", model, unit), lambda: self.fitted(self.specification(model, unit)))

    def comparison(self, model: ModelName = "full", unit: Unit = "seat") -> Comparison:
        """Actual against predicted directorships in each cluster."""
        return self._once(("comparison", model, unit), lambda: compare(self.fit(model, unit), self.labels))

    def gaps(self, model: ModelName = "full", unit: Unit = "seat") -> pd.DataFrame:
        """The main columns of that comparison, with the clusters under their names."""
        shown = self.comparison(model, unit).overview()
        return shown[["firms", "actual", "predicted", "gap", "se", "p", "p_adjusted"]].rename(self.profiles.titles)

    def placebo(self, model: ModelName = "full", unit: Unit = "seat") -> Placebo:
        """How often that comparison finds a gap in this sample once it is shuffled to hold none."""
        roles = self.seats[list(self.strata)] if self.strata else None
        options = {"roles": roles, "draws": self.settings.checks.placebo_draws, "seed": self.settings.seed}
        return self._once(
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
        )

    def fitted(self, specification: Specification) -> CountFit:
        """Any specification on these seats. Only the columns that it uses enter the cache's key."""
        frame = self.seats.assign(**{_WEIGHT: self.director_weights}) if specification.weights else self.seats
        used = [parse_term(piece, frame.columns).column for piece in specification.pieces(frame.columns)]
        dataset = replace(self.dataset, frame=frame[list(dict.fromkeys([*self.dataset.roles.keys, *used]))])
        return self.cache(fit_model, specification, dataset, labels=self.settings.labels)
