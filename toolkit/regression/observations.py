"""What a fit keeps of its data, so that tests and placebos need nothing else."""

from dataclasses import dataclass

import numpy as np

from toolkit.boards.dataset import Roles
from toolkit.regression.covariance import Dependence
from toolkit.regression.design import Design
from toolkit.regression.estimation.problem import CountProblem


@dataclass(frozen=True, eq=False)
class Observations:
    design: Design
    outcome: np.ndarray  # (rows,) whole numbers, before any shift
    weights: np.ndarray | None  # (rows,)
    codes: dict[str, np.ndarray]  # (rows,) 0, 1, ... for each column that has a role or by which errors are clustered
    error_groups: tuple[str, ...]
    roles: Roles

    @property
    def groups(self) -> dict[str, np.ndarray]:
        """The codes of the columns by which errors are clustered."""
        return {column: self.codes[column] for column in self.error_groups}

    @property
    def periods(self) -> np.ndarray | None:
        """(rows,) codes in the order of time, in a panel."""
        return self.codes[self.roles.period] if self.roles.period else None

    def row_weights(self) -> np.ndarray:
        return np.ones(len(self.outcome)) if self.weights is None else self.weights

    def problem(self, family: str, shift: int) -> CountProblem:
        counts = self.outcome.astype(float) - shift
        truncated, dispersed = family.startswith("truncated"), family.endswith("negbin")
        return self.design.problem(counts, self.row_weights(), truncated, dispersed)

    def dependence(self, firm: str | None = None, counted: np.ndarray | None = None) -> Dependence:
        """Which rows may be correlated, with the grouping by `firm` first."""
        columns = sorted(self.error_groups, key=lambda column: column != firm)
        return Dependence([self.codes[column] for column in columns], len(self.outcome), counted)

    def plural(self, column: str | None) -> str:
        """What the values of a column are called, or with None the rows: "firms", "values of ward"."""
        roles, nouns = self.roles, self.roles.nouns
        if column is None:
            return f"{nouns.row}s"
        named = {roles.person: nouns.person, roles.firm: nouns.firm, roles.period: nouns.period}
        if column in named and nouns != Roles().nouns:
            return f"{named[column]}s"
        stem = column.removesuffix("_id")
        return f"{stem}s" if stem != column and not stem.endswith(("s", "x", "y", "h")) else f"values of {column}"
