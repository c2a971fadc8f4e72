"""Two ways to shuffle a study's data so that no cluster has a gap.

A deals the directors out across the seats again, within role. It breaks up the network of boards.
B keeps every board as it is, and deals the firms' features, with their cluster, out across the firms.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from toolkit.regression.covariance import Dependence, Grouping
from toolkit.regression.solver import Problem

Kind: TypeAlias = Literal["A", "B"]

KINDS = {"A": "directors shuffled across seats", "B": "firms' features shuffled across firms"}


@dataclass(frozen=True, eq=False)
class Seats:
    """The arrays of a gap test. A shuffle leaves each row its director, and gives it another row's firm terms."""

    problem: Problem
    clusters: Grouping
    dependence: Dependence
    directors: np.ndarray  # (rows,) codes
    roles: np.ndarray  # (rows,) codes
    firm_rows: np.ndarray  # (firms,) a row of each firm
    of_firm: np.ndarray  # (columns,) flags: the terms that never vary within a firm

    @classmethod
    def of(cls, problem: Problem, clusters: Grouping, dependence: Dependence, roles: np.ndarray) -> "Seats":
        """`dependence` is two-way, by firm and director."""
        assert dependence.crossed is not None
        firms = dependence.coarse.codes
        firm_rows = np.unique(firms, return_index=True)[1]
        of_firm = (problem.matrix == problem.matrix[firm_rows[firms]]).all(axis=0)
        return cls(problem, clusters, dependence, dependence.crossed[0].codes, roles, firm_rows, of_firm)

    @property
    def clusters_hold_whole_firms(self) -> bool:
        return bool((self.clusters.codes == self.clusters.codes[self.firm_rows[self.dependence.coarse.codes]]).all())

    def shuffled(self, kind: Kind, rng: np.random.Generator) -> "Seats":
        firms, dependence = self.dependence.coarse.codes, self.dependence
        if kind == "A":
            donors, order = np.empty(len(firms), dtype=np.intp), rng.permutation(len(firms))
            donors[np.argsort(self.roles, kind="stable")] = order[np.argsort(self.roles[order], kind="stable")]
            dependence = Dependence([firms[donors], self.directors], len(firms))
        else:
            donors = rng.permutation(self.firm_rows)[firms]
        problem = self.problem
        if self.of_firm[1:].any():
            matrix = problem.matrix.take(donors, axis=0)
            np.copyto(matrix, problem.matrix, where=~self.of_firm)
            problem = replace(problem, matrix=matrix)
        firm_rows = np.empty_like(self.firm_rows)
        firm_rows[dependence.coarse.codes] = np.arange(len(firms))
        clusters = Grouping(self.clusters.codes[donors])
        return replace(self, problem=problem, clusters=clusters, dependence=dependence, firm_rows=firm_rows)
