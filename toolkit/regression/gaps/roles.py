"""Which of a fit's groupings the gap test and the placebos take as the firm, and which absorb a cluster."""

import numpy as np

from toolkit.core.labels import contingency
from toolkit.regression.covariance import Grouping
from toolkit.regression.design import constant_within
from toolkit.regression.observations import Observations
from toolkit.regression.solution import Solution


def firm_column(observations: Observations, clusters: np.ndarray) -> str | None:
    """The error group that is the firm: the only one, the one so named, or the one within which clusters are constant.

    Where the clusters settle nothing, a grouping within which the outcome never varies is the person's, and one that
    holds the other whole is the firm's. Last, the firm is the one whose rows most often share a cluster.
    """
    groups, roles = observations.groups, observations.roles
    if roles.firm in groups:
        return roles.firm
    candidates = [column for column in groups if column != roles.person] or list(groups)
    if len(candidates) < 2:
        return next(iter(candidates), None)

    def evidence(column: str) -> tuple[bool, bool, bool, float]:
        (other,) = (codes for name, codes in groups.items() if name != column)
        own = groups[column]
        return (
            constant_within(clusters, own) and _has_pairs(own),
            not constant_within(observations.outcome, own),
            constant_within(own, other),
            _agreement(own, clusters),
        )

    return max(sorted(candidates), key=evidence)


def absorbing_effects(solution: Solution, clusters: Grouping, absorbed: np.ndarray) -> dict[int, str]:
    """For the clusters that are made of whole levels of an absorbed effect, that effect."""
    return {
        int(cluster): effect
        for effect, levels in reversed(solution.effects.items())
        for cluster in np.flatnonzero(absorbed)
        if constant_within(clusters.codes == cluster, levels)
    }


def _has_pairs(groups: np.ndarray) -> bool:
    """Anything is constant within groups of one row."""
    return int(groups.max()) + 1 < len(groups)


def _agreement(groups: np.ndarray, clusters: np.ndarray) -> float:
    """Of the pairs of rows that share a group, the share that also share a cluster."""
    cells = contingency(groups, clusters)
    sizes = cells.sum(axis=1)
    return float((cells * (cells - 1)).sum() / max((sizes * (sizes - 1)).sum(), 1))
