"""What a fit keeps of its data, so that tests and placebos need nothing else."""

from dataclasses import dataclass

import numpy as np

from toolkit.regression.covariance import Dependence
from toolkit.regression.design import Design
from toolkit.regression.solver import Problem


@dataclass(frozen=True, eq=False)
class Sample:
    design: Design
    outcome: np.ndarray  # (rows,) whole numbers, before any shift
    weights: np.ndarray | None  # (rows,)
    groups: dict[str, np.ndarray]  # (rows,) codes for each column by which errors are clustered

    def row_weights(self) -> np.ndarray:
        return np.ones(len(self.outcome)) if self.weights is None else self.weights

    def problem(self, family: str, shift: int) -> Problem:
        counts = self.outcome.astype(float) - shift
        truncated, dispersed = family.startswith("truncated"), family.endswith("negbin")
        return Problem(self.design.matrix(), counts, self.row_weights(), truncated, dispersed)

    def dependence(self) -> Dependence:
        return Dependence(list(self.groups.values()), len(self.outcome))
