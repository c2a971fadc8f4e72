"""Several gaps at once: whether all are zero, how pairs differ, and which clusters account for them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from toolkit.core.streams import stream
from toolkit.regression.gaps.statistic import LEVEL, ResidualTotals, Tests, holm

_DRAWS = 4_000  # leave an error of about 1% of p
_BEAM = 12  # sets of one size that are tested, and then extended
# A real effect is seldom the same shift for all, so a set is ruled out only by clear evidence; and with enough data
# every cluster has some gap, so a set that explains most of the likelihood's gain will also do.
_RULED_OUT, _MOST = 0.01, 0.85
_AT_ONCE = 24  # contrasts, each of which takes several arrays as long as the data


@dataclass(frozen=True)
class Source:
    """Clusters whose own shifts leave no gap in the others, or only small ones."""

    members: tuple[int, ...]  # positions
    shifts: tuple[float, ...]  # of the log rate
    remaining: tuple[int, ...]  # the other clusters that still have a gap


def joint_p(p: np.ndarray, response: np.ndarray) -> float:
    """The chance that the least of some correlated two-sided p-values is as small as it is. NaN ones are skipped.

    It is the least p times the number of tests, times the mean of 1 / (tests as extreme) over draws in which one is
    (Owen, Maximov and Chertkov 2019). So it never exceeds the least of Holm's, and is as accurate in the far tail.
    """
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    if not len(tested):
        return np.nan
    least, spread = max(p[tested[0]], 1e-300), np.sqrt(np.diag(response)[tested])
    correlation = response[np.ix_(tested, tested)] / np.outer(spread, spread)
    variances, axes = np.linalg.eigh(correlation)
    rng = stream(0, "joint p")
    z = rng.standard_normal((_DRAWS, len(tested))) @ (axes * np.sqrt(np.maximum(variances, 0)) @ axes.T)
    draw = np.arange(_DRAWS)
    forced = draw % len(tested)
    z += correlation[forced] * (-ndtri((draw + 0.5) / _DRAWS * least / 2) - z[draw, forced])[:, None]
    extreme = np.count_nonzero(np.abs(z) >= -ndtri(least / 2), axis=1)
    return float(min(least * len(tested) * np.mean(1 / np.maximum(extreme, 1)), 1))


def contrasts(totals: ResidualTotals, weight: np.ndarray, first: np.ndarray, second: np.ndarray) -> Tests:
    """The gap of each `first` cluster less that of its `second`. `weight` is each cluster's."""
    each, means = totals.each, np.diag(1 / weight)
    # A cluster with no test lends none to its contrasts. Otherwise the sign test has the firms of both.
    counts = np.where(each.testable[first] & each.testable[second], each.firms[first] + each.firms[second], 0)
    blocks = [slice(start, start + _AT_ONCE) for start in range(0, max(len(first), 1), _AT_ONCE)]
    return Tests.joined([totals.combined(means[:, first[at]] - means[:, second[at]], counts[at]) for at in blocks])


def sources(totals: ResidualTotals) -> list[Source]:
    """The smallest sets of clusters that account for the gaps, the one that raises the likelihood most first.

    Each set is given its shifts by one Newton step, and the other clusters are tested again.
    """
    each = totals.each
    if not joint_p(each.p, totals.response) < LEVEL:
        return []
    testable = np.flatnonzero(each.testable).tolist()
    whole = _gain(totals, testable)[0]
    beam: list[tuple[int, ...]] = [()]
    for size in range(1, len(testable) + 1):
        gains = {}
        for members in sorted({tuple(sorted([*chosen, j])) for chosen in beam for j in testable if j not in chosen}):
            gain, rank = _gain(totals, list(members))
            # One cluster alone must show a gap of its own, if only before adjustment.
            if rank == size and (size > 1 or each.p[members[0]] < LEVEL):
                gains[members] = gain / whole
        # Of sets that the model cannot tell apart, the one with fewer firms is the exception to the rest.
        ranks = {members: (-round(gain, 7), each.firms[list(members)].sum()) for members, gain in gains.items()}
        beam = sorted(ranks, key=ranks.__getitem__)[:_BEAM]
        tried = [_shifted(totals, list(members)) for members in beam]
        enough = [source for source in tried if not source.remaining]
        if enough := enough or [source for source in tried if gains[source.members] >= _MOST]:
            return enough
    raise AssertionError("A set of full rank explains the whole gain.")


def _gain(totals: ResidualTotals, members: list[int]) -> tuple[float, int]:
    """Twice the log-likelihood that some clusters' shifts add, and how many of them the model can tell apart."""
    spread = np.sqrt(np.diag(totals.response)[members])
    sizes, axes = np.linalg.eigh(totals.response[np.ix_(members, members)] / np.outer(spread, spread))
    kept = sizes > 1e-8
    return float(((totals.each.total[members] / spread @ axes[:, kept]) ** 2 / sizes[kept]).sum()), int(kept.sum())


def _shifted(totals: ResidualTotals, members: list[int]) -> Source:
    each, response = totals.each, totals.response[members]
    others = np.setdiff1d(np.flatnonzero(each.testable), members)
    weights, shifts = np.eye(len(each.total))[:, others], np.zeros(len(each.total))
    weights[members] = -np.linalg.solve(response[:, members], response[:, others])
    shifts[members] = np.linalg.solve(response[:, members], each.total[members])
    remaining = others[holm(totals.combined(weights, each.firms[others], shifts).p) < _RULED_OUT]
    return Source(tuple(members), tuple(shifts[members].tolist()), tuple(remaining.tolist()))
