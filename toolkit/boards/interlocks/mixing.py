"""Whether directors keep to one kind of firm.

Take every pair of seats that one person holds in a year. The statistic is the share of pairs that lie in one cluster.
Its null keeps the network, and shuffles the clusters among firms with similar numbers of partners and of pairs.

In a panel, those shuffles give the expected share but not its spread, since a firm keeps its cluster and its partners
for years. So a firm takes another's whole history, from among those with the same first and last year. Each such
draw is then shifted by the data's expected share less its own. With one year, that is the plain shuffle.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from toolkit.boards.interlocks.graph import check_pairs
from toolkit.core.errors import InputError, check_count
from toolkit.core.findings import Claim, Finding
from toolkit.core.results import Result
from toolkit.core.streams import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DRAWS, LEAST_DRAWS, LEVEL = 999, 19, 0.05
LEAST_FIRMS = 10
_LEAST_GROUP = 5  # firms that trade clusters; larger groups mix unlike firms, and raise false alarms
_MOST_CELLS = 20_000_000  # draws x pairs of clusters

_SHARES = "Of the {pairs:count pair} of seats held by one person, {same:.1%} lie in one cluster"
MIXING = Claim(
    found="Directors keep to one kind of firm more than chance would have it. "
    + _SHARES
    + ", against {expected:.1%} when clusters are shuffled among firms ({p:p}).",
    not_found="Directors are not found to keep to one kind of firm. "
    + _SHARES
    + "; shuffling clusters among firms gives {low:.1%} to {high:.1%} ({p:p}).",
    not_testable="Whether directors keep to one kind of firm is not testable: {reason}.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Mixing(Result):
    """How often a director's seats lie in one cluster, beside how often they would by chance.

    Attributes
    ----------
    table : DataFrame
        By pair of clusters (`first` <= `second`): observed and expected pairs of seats, their ratio, and p_adjusted,
        which is two-sided and allows for the number of pairs of clusters. It is empty if nothing can be tested.
    finding : Finding
        The verdict, at 5%.
    pairs : int
        Pairs of labelled seats that one person holds in one year.
    same : float
        The share of them that lie in one cluster.
    expected, sd : float
        That share's mean and standard deviation over the shuffles.
    p : float
        One-sided: the share of shuffles, the data included, that reach `same`.
    ratios : DataFrame
        Observed over expected, cluster by cluster.
    """

    table: pd.DataFrame
    finding: Finding
    pairs: int = 0
    same: float = np.nan
    expected: float = np.nan
    sd: float = np.nan
    p: float = np.nan

    @property
    def ratios(self) -> pd.DataFrame:
        return self.square("ratio")

    def square(self, column: str) -> pd.DataFrame:
        """One column of the table as a symmetric matrix of clusters."""
        names = self.table.index.unique("first").rename("cluster")
        matrix = np.empty((len(names), len(names)), self.table[column].dtype)
        first, second = np.triu_indices(len(names))
        matrix[first, second] = matrix[second, first] = self.table[column]
        return pd.DataFrame(matrix, names, names)

    def summary(self) -> str:
        return str(self.finding)

    def plot(self, ax: "Axes | None" = None, names: Any = None) -> "Axes":
        """Observed over expected for each pair of clusters. `names` maps clusters to their titles."""
        from toolkit.plot.interlocks import mixing_heatmap

        if not self.finding.testable:
            raise InputError(f"There is nothing to draw. {self.finding}")
        return mixing_heatmap(
            self.ratios, self.square("p_adjusted").to_numpy() <= LEVEL, {} if names is None else names, ax
        )


def mixing_test(seats: pd.DataFrame, names: pd.Index, draws: int, seed: int) -> Mixing:
    """`seats` holds distinct rows of codes: holder (a director in a year), firm, year, and cluster in `names`."""
    check_count("draws", draws, least=LEAST_DRAWS)
    if draws * len(names) ** 2 // 2 > _MOST_CELLS:
        raise InputError(f"{len(names):,} clusters are too many for {draws:,} draws. Merge some, or lower draws.")
    if len(names) < 2:
        return _untestable("it takes at least two clusters")
    board = seats.groupby(["year", "firm"]).ngroup().to_numpy()
    boards = seats.iloc[np.unique(board, return_index=True)[1]]
    firm, year = (pd.factorize(boards[name], sort=True)[0] for name in ("firm", "year"))
    cluster = boards["cluster"].to_numpy()
    if (cluster[board] != seats["cluster"].to_numpy()).any():
        return _untestable("seats on one board lie in different clusters, so these are not clusters of firms")
    shared = _shared_seats(board, seats["holder"].to_numpy())
    if len(np.unique(firm[np.r_[shared.row, shared.col]])) < LEAST_FIRMS:
        return _untestable(f"fewer than {LEAST_FIRMS} firms share a director")
    return _concluded(_shuffled(shared, firm, year, cluster, len(names), draws, seed), names)


def _shuffled(
    shared: sparse.coo_array, firm: np.ndarray, year: np.ndarray, cluster: np.ndarray, k: int, draws: int, seed: int
) -> np.ndarray:
    """The data's cells in the first row, and each shuffle's below. The three arrays have an entry for each board."""
    history = np.full((firm.max() + 1, year.max() + 1), -1)
    history[firm, year] = cluster
    present = history >= 0
    span = present.argmax(axis=1) * present.shape[1] + present[:, ::-1].argmax(axis=1)
    # A donor that misses a year inside its span lends its cluster of the year before.
    history = np.take_along_axis(history, np.maximum.accumulate(present * np.arange(present.shape[1]), axis=1), axis=1)
    ends = np.r_[shared.row, shared.col]
    partners, pairs = (np.bincount(ends, weights, len(firm)) for weights in (None, np.tile(shared.data, 2)))
    strata, one_year = _similar(_similar(year, partners, LEAST_FIRMS), pairs), present.shape[1] == 1
    groups = strata if one_year else _similar(span, np.bincount(firm, pairs))
    tally = _Tally(shared, strata, k)
    rng, in_order, donor = stream(seed, "mixing"), np.argsort(groups, kind="stable"), np.empty(len(groups), np.intp)
    counts, expected = [tally.observed(cluster)], tally.expected(cluster)
    for _ in range(draws):
        donor[in_order] = np.argsort(groups + rng.random(len(groups)) / 2)
        drawn = history[donor[firm], year]
        counts.append(tally.observed(drawn) + (0 if one_year else expected - tally.expected(drawn)))
    return np.array(counts).round(6)


class _Tally:
    """Pairs of seats for each pair of clusters, in the order of the upper triangle."""

    def __init__(self, shared: sparse.coo_array, strata: np.ndarray, k: int) -> None:
        self.shared, self.strata, self.k, self.sizes = shared, strata, k, np.bincount(strata)
        first, second = strata[shared.row], strata[shared.col]
        ways = self.sizes[first] * (self.sizes[second] - (first == second))  # to draw a pair's two firms
        self.weights = sparse.csr_array((shared.data / ways, (first, second)), shape=(len(self.sizes),) * 2)
        self.within = self.weights.diagonal()

    def observed(self, cluster: np.ndarray) -> np.ndarray:
        cells = (cluster * self.k)[self.shared.row] + cluster[self.shared.col]
        return self._folded(np.bincount(cells, self.shared.data, self.k**2).reshape(self.k, self.k))

    def expected(self, cluster: np.ndarray) -> np.ndarray:
        """The exact mean over all shuffles within the strata."""
        firms = np.bincount(self.strata * self.k + cluster, minlength=len(self.sizes) * self.k).reshape(-1, self.k)
        pairs = np.einsum("si,sj->ij", firms, self.weights @ firms)
        return self._folded(pairs - np.diag(np.einsum("s,si->i", self.within, firms)))

    def _folded(self, counts: np.ndarray) -> np.ndarray:
        return (counts + np.tril(counts, -1).T)[np.tri(self.k, dtype=bool).T]


def _shared_seats(board: np.ndarray, holder: np.ndarray) -> sparse.coo_array:
    """For each pair of boards, once, the people who sit on both."""
    check_pairs(np.bincount(holder))
    incidence = sparse.csr_array((np.ones(len(board)), (board, holder)))
    return sparse.coo_array(sparse.triu(incidence @ incidence.T, 1))


def _similar(kind: np.ndarray, interlocks: np.ndarray, least: int = _LEAST_GROUP) -> np.ndarray:
    """Each firm's group. Those of one kind are cut by their interlocks, into groups of `least` or more."""
    kind = np.where(interlocks == 0, -1 - kind, kind)  # firms with none stay apart
    groups, made = np.empty(len(kind), np.intp), 0
    for _, members in sorted(pd.Series(kind).groupby(kind).indices.items()):
        _, level, sizes = np.unique(interlocks[members], return_inverse=True, return_counts=True)
        group_of_level, held, left = np.empty(len(sizes), np.intp), 0, len(members)
        # From the top, where firms are few and unlike, so that the remainder joins the many alike at the bottom.
        for position in reversed(range(len(sizes))):
            if held >= least and left >= least:
                made, held = made + 1, 0
            group_of_level[position] = made
            held, left = held + sizes[position], left - sizes[position]
        groups[members], made = group_of_level[level], made + 1
    return groups


def _concluded(counts: np.ndarray, names: pd.Index) -> Mixing:
    first, second = np.triu_indices(len(names))
    pairs = int(counts[0].sum())
    shares = counts[:, first == second].sum(axis=1) / pairs
    if np.sum(shares == shares.max()) > max(LEVEL * len(shares), 4):  # a few draws may tie by chance
        return _untestable("too few interlocked firms lie outside the largest cluster for any result to stand out")
    # A cell is judged against the most extreme cell of each shuffle (Westfall and Young 1993). Roots even out the skew.
    roots = np.sqrt(np.maximum(counts, 0) + 3 / 8)
    varies = np.ptp(counts, axis=0) > 0
    extreme = np.abs(roots - roots.mean(axis=0)) / np.where(varies, roots.std(axis=0), np.inf)
    beyond = len(counts) - np.searchsorted(np.sort(extreme.max(axis=1)), extreme[0])
    expected = np.maximum(counts[1:].mean(axis=0), 0)
    columns = {
        "observed": counts[0].astype(np.int64),
        "expected": expected,
        "ratio": counts[0] / np.where(expected > 0, expected, np.nan),
        "p_adjusted": np.where(varies, beyond / len(counts), np.nan),
    }
    table = pd.DataFrame(columns, pd.MultiIndex.from_arrays([names[first], names[second]], names=["first", "second"]))
    same, chance, p = float(shares[0]), float(shares[1:].mean()), float(np.mean(shares >= shares[0]))
    low, high = np.quantile(shares[1:], [LEVEL, 1 - LEVEL]).tolist()
    figures = {"pairs": pairs, "same": same, "expected": chance, "low": low, "high": high, "p": p}
    finding = Finding(MIXING, "found" if p <= LEVEL else "not found", figures)
    return Mixing(table, finding, pairs, same, chance, float(shares[1:].std(ddof=1)), p)


def _untestable(reason: str) -> Mixing:
    index = pd.MultiIndex.from_arrays([[], []], names=["first", "second"])
    table = pd.DataFrame(index=index, columns=["observed", "expected", "ratio", "p_adjusted"], dtype=float)
    return Mixing(table, Finding(MIXING, "not testable", {"reason": reason}))
