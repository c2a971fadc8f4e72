"""Two ways to shuffle a study's data so that no cluster has a gap.

A deals the directors out across the seats again, within role. It breaks up the network of boards.
B keeps every board as it is, and deals the firms' features, with their cluster, out across the firms.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from toolkit.regression.covariance import Dependence, Grouping
from toolkit.regression.design import constant_within
from toolkit.regression.solution import Solution

PlaceboKind: TypeAlias = Literal["A", "B"]

KINDS: tuple[PlaceboKind, ...] = ("A", "B")
_TOLERANCE = 1e-8  # leaves an error of about 0.01 in a z-value at worst, and saves a Newton step


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Who sits where. A shuffle leaves each row its person, and gives it the firm's variables of another row."""

    solution: Solution  # of the real data
    start: Solution  # without the firm's variables: no shuffle alters it, and every draw's fit is close to it
    firm_variables: list[str]
    roles: np.ndarray  # (rows,) codes
    clusters: Grouping
    dependence: Dependence  # two-way
    donors: np.ndarray  # (rows,) the row of the real data whose firm's variables each row has
    counts: np.ndarray  # (rows,)

    @classmethod
    def of(cls, solution: Solution, clusters: Grouping, dependence: Dependence, roles: np.ndarray) -> "Arrangement":
        variables = solution.firm_variables(dependence.firms.codes)
        start = solution.without(variables)
        start = start if start.converged else solution
        return cls(solution, start, variables, roles, clusters, dependence, np.arange(len(roles)), solution.counts)

    @property
    def clusters_hold_whole_firms(self) -> bool:
        return constant_within(self.clusters.codes, self.dependence.firms.codes)

    def shuffled(self, kind: PlaceboKind, rng: np.random.Generator) -> "Arrangement":
        dependence, firms = self.dependence, self.dependence.firms.codes
        assert dependence.people is not None
        if kind == "A":
            donors, order = np.empty(len(firms), dtype=np.intp), rng.permutation(len(firms))
            donors[np.argsort(self.roles, kind="stable")] = order[np.argsort(self.roles[order], kind="stable")]
            dependence = Dependence([firms[donors], dependence.people.codes], len(firms))
        else:
            row_of_firm = np.empty(dependence.firms.count, dtype=np.intp)
            row_of_firm[firms] = np.arange(len(firms))
            donors = rng.permutation(row_of_firm)[firms]
        clusters = Grouping(self.clusters.codes[donors])
        return replace(self, clusters=clusters, dependence=dependence, donors=self.donors[donors])

    def fitted(self) -> Solution:
        return self.solution.refit(
            counts=self.counts, moved=self.firm_variables, donors=self.donors, start=self.start, tolerance=_TOLERANCE
        )
