"""One sample of seats: its clusters, its regressions, and the comparison of the two."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, get_args

import pandas as pd

from toolkit.core.display import counted
from toolkit.core.errors import check_choice
from toolkit.regression.gaps.compare import Comparison, compare
from toolkit.regression.gaps.placebo import Placebo, placebo
from toolkit.regression.model import CountFit, count_model
from toolkit.study.clustered import Clustered
from toolkit.study.settings import Model, Unit
from toolkit.terms.term import parse_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNITS: tuple[Unit, ...] = get_args(Unit)
MODELS: tuple[Model, ...] = get_args(Model)
_IDS = ["director_id", "firm_id"]


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Clustered):
    roles: tuple[str, ...] = ()  # the columns that define the study's samples

    @property
    def seats(self) -> pd.DataFrame:
        return self.table.copy(deep=False)

    @cached_property
    def director_weights(self) -> pd.Series:
        """1 over the director's seats in this sample, so that each person counts once."""
        return 1 / self.seats.groupby("director_id")["firm_id"].transform("size")

    def fit(self, model: Model = "full", unit: Unit = "seat") -> CountFit:
        """The regression of directorships, with errors clustered by director and by firm."""
        check_choice("model", model, MODELS)
        check_choice("unit", unit, UNITS)
        return self._once(("fit", model, unit), lambda: self._fit(model, unit))

    def comparison(self, model: Model = "full", unit: Unit = "seat") -> Comparison:
        """Actual against predicted directorships in each cluster."""
        return self._once(("comparison", model, unit), lambda: compare(self.fit(model, unit), self.labels))

    def gaps(self, model: Model = "full", unit: Unit = "seat") -> pd.DataFrame:
        """The main columns of that comparison, with the clusters under their names."""
        shown = self.comparison(model, unit).overview()
        return shown[["firms", "actual", "predicted", "gap", "se", "p", "p_adjusted"]].rename(self.profiles.titles)

    def placebo(self, model: Model = "full", unit: Unit = "seat") -> Placebo:
        """How often that comparison finds a gap in this sample once it is shuffled to hold none."""
        roles = self.seats[list(self.roles)] if self.roles else None
        options = {"roles": roles, "draws": self.settings.checks.placebo_draws, "seed": self.settings.seed}
        return self._once(
            ("placebo", model, unit), lambda: self.cache(placebo, self.fit(model, unit), self.labels, **options)
        )

    def summary(self) -> str:
        directors, firms = self.seats[_IDS].nunique()
        return (
            f"The sample “{self.name}” holds {counted(len(self.seats), 'seat')} of {counted(directors, 'director')} "
            f"at {counted(firms, 'firm')}. {super().summary()}"
        )

    def plot_gaps(self, unit: Unit = "seat", ax: "Axes | None" = None) -> "Axes":
        """The gaps between actual and predicted in each cluster, under both models."""
        from toolkit.plot.gaps import gap_plot

        titles = self.profiles.titles
        tables = {f"{model.title()} model": self.comparison(model, unit).table.rename(titles) for model in MODELS}
        return gap_plot(tables, ax=ax)

    def _fit(self, model: Model, unit: Unit) -> CountFit:
        regression, terms = self.settings.regression, self.settings.terms(model)
        columns = [parse_term(term, self.seats.columns).column for term in terms]
        return self.cache(
            count_model,
            ("directorships", terms),
            self.seats[list(dict.fromkeys([*_IDS, "directorships", *columns]))],
            family=regression.family,
            shift=regression.shift,
            cluster=_IDS,
            weights=None if unit == "seat" else self.director_weights,
        )
