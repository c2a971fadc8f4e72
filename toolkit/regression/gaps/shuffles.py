"""Two ways to shuffle a study's data so that no cluster has a gap.

A deals the directors out across the seats again, within role. It breaks up the network of boards.
B keeps every board as it is, and deals the firms' features, with their cluster, out across the firms.

Either gives each row a donor: the row whose firm, firm's variables and cluster it takes. In a panel a person's whole
spell at a firm (A), or a whole board (B), goes to one firm. Each row then takes that firm's nearest period to its own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from toolkit.regression.covariance import Dependence, Grouping, crossed
from toolkit.regression.design import constant_within
from toolkit.regression.solution import Solution

PlaceboKind: TypeAlias = Literal["A", "B"]

KINDS: tuple[PlaceboKind, ...] = ("A", "B")
_TOLERANCE = 1e-8  # leaves an error of about 0.01 in a z-value at worst, and saves a Newton step


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Who sits where in the real data. Every array is (rows,) codes."""

    solution: Solution
    clusters: np.ndarray
    firms: np.ndarray
    people: np.ndarray
    periods: np.ndarray  # all 0 in a cross-section
    roles: np.ndarray

    @cached_property
    def firm_variables(self) -> list[str]:
        return self.solution.firm_variables(self.firms, self.periods if self.periods.any() else None)

    @cached_property
    def start(self) -> Solution:
        """The fit without the firm's variables: no shuffle alters it, and every draw's fit is close to it."""
        start = self.solution.without(self.firm_variables)
        if start.converged and start.parts_with(self.firm_variables):  # effects or offsets: all rows take one firm's
            start = start.refit(moved=self.firm_variables, donors=np.zeros(len(self.firms), dtype=np.intp))
        return start if start.converged else self.solution

    @property
    def clusters_hold_whole_firms(self) -> bool:
        return constant_within(self.clusters, crossed(self.firms, self.periods))

    def among(self, rows: np.ndarray) -> "Arrangement":
        """The flagged rows alone. Clusters keep their codes."""
        firms, people, periods = (
            np.unique(codes[rows], return_inverse=True)[1] for codes in (self.firms, self.people, self.periods)
        )
        return Arrangement(self.solution.among(rows), self.clusters[rows], firms, people, periods, self.roles[rows])

    def donors(self, kind: PlaceboKind, rng: np.random.Generator) -> np.ndarray:
        if kind == "B":
            return self._nearest[rng.permutation(len(self._nearest))[self.firms], self.periods]
        spells, first, roles, by_role = self._spells
        places, order = np.empty(len(first), dtype=np.intp), rng.permutation(len(first))
        places[by_role] = first[order[np.argsort(roles[order], kind="stable")]]
        donors = places[spells]
        return donors if self._nearest.shape[1] == 1 else self._nearest[self.firms[donors], self.periods]

    def fitted(self, donors: np.ndarray, counts: np.ndarray | None = None) -> tuple[Solution, Dependence]:
        """The model fitted to the shuffled data, with other `counts` if they are given, and its rows' dependence."""
        moved = self.firm_variables
        solution = self.solution.refit(
            counts=counts, moved=moved, donors=donors, start=self.start, tolerance=_TOLERANCE
        )
        return solution, Dependence([self.firms[donors], self.people], len(donors))

    @cached_property
    def _spells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each row's spell; each spell's first row and role; and the spells in order of role."""
        spells = pd.factorize(crossed(self.people, self.firms))[0]
        first = np.unique(spells, return_index=True)[1]
        return spells, first, self.roles[first], np.argsort(self.roles[first], kind="stable")

    @cached_property
    def _nearest(self) -> np.ndarray:
        """(firms, periods): a row of the firm in that period, or else in the nearest in which it has one."""
        rows = np.full((Grouping(self.firms).count, Grouping(self.periods).count), -1)
        rows[self.firms, self.periods] = np.arange(len(self.firms))
        dates, far = np.arange(rows.shape[1]), 2 * rows.shape[1]
        before = np.maximum.accumulate(np.where(rows < 0, -far, dates), axis=1)
        after = np.minimum.accumulate(np.where(rows < 0, far, dates)[:, ::-1], axis=1)[:, ::-1]
        return np.take_along_axis(rows, np.where(dates - before <= after - dates, before, after), axis=1)
