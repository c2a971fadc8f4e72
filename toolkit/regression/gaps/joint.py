"""Several gaps at once: whether all are zero, how pairs differ, and which clusters account for them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from toolkit.core.streams import stream
from toolkit.regression.gaps.statistic import LEVEL, ResidualTotals, Tests

_DRAWS = 4_000  # leave an error of about 1% of p
_BEAM = 12  # sets of one size that are tested, and then extended
_AT_ONCE = 24  # contrasts, each of which takes several arrays as long as the data


@dataclass(frozen=True)
class Source:
    """Clusters whose own shifts leave no gap in the others."""

    members: tuple[int, ...]  # positions
    shifts: tuple[float, ...]  # of the log rate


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
    if not _shows_a_gap(totals.each):
        return []
    testable = np.flatnonzero(totals.each.testable).tolist()
    beam: list[tuple[int, ...]] = [()]
    while True:
        larger = sorted({tuple(sorted([*chosen, j])) for chosen in beam for j in testable if j not in chosen})
        gains = {members: gain for members in larger if (gain := _gain(totals, members)) is not None}
        if not gains:
            return [_source(totals, beam[0])]
        best = max(gains.values())
        # Of sets that the model cannot tell apart, the one with fewer firms is the exception to the rest.
        ranks = {
            members: (-round(gain / best, 7), totals.each.firms[list(members)].sum()) for members, gain in gains.items()
        }
        beam = sorted(ranks, key=ranks.__getitem__)[:_BEAM]
        candidates = [_source(totals, members) for members in beam]
        if enough := [source for source in candidates if _accounts_for_gaps(totals, source)]:
            return enough


def _shows_a_gap(tests: Tests) -> bool:
    """Whether any test is significant after Holm's adjustment."""
    p = tests.p[tests.testable]
    return bool((p * len(p) < LEVEL).any())


def _gain(totals: ResidualTotals, members: tuple[int, ...]) -> float | None:
    """Twice the log-likelihood that the set's shifts add, or None if the model cannot tell them from each other."""
    block, own = totals.response[np.ix_(members, members)], totals.each.total[list(members)]
    spread = np.sqrt(np.diag(block))
    if np.linalg.eigvalsh(block / np.outer(spread, spread))[0] < 1e-8:
        return None
    return float(own @ np.linalg.solve(block, own))


def _source(totals: ResidualTotals, members: tuple[int, ...]) -> Source:
    shifts = np.linalg.solve(totals.response[np.ix_(members, members)], totals.each.total[list(members)])
    return Source(members, tuple(shifts.tolist()))


def _accounts_for_gaps(totals: ResidualTotals, source: Source) -> bool:
    """Whether its shifts leave no other gap. One cluster alone must also show a gap, if only before adjustment."""
    each, members = totals.each, list(source.members)
    if len(members) == 1 and each.p[members[0]] >= LEVEL:
        return False
    others = np.setdiff1d(np.flatnonzero(each.testable), members)
    weights, shifts = np.eye(len(each.total))[:, others], np.zeros(len(each.total))
    response = totals.response[members]
    weights[members] = -np.linalg.solve(response[:, members], response[:, others])
    shifts[members] = source.shifts
    return not _shows_a_gap(totals.combined(weights, each.firms[others], shifts))
