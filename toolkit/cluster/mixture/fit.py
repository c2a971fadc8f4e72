"""Fit mixtures for a range of k, and score them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from toolkit.cluster.mixture.columns import column_notes, gaussian, read_columns, tied
from toolkit.cluster.mixture.result import Components, Mixture, components_of, parameter_count, posteriors_of
from toolkit.cluster.mixture.runs import TermTables, check_memory, term_tables
from toolkit.cluster.mixture.search import Solution, from_partition, screening_tables, search, without_fatal_ties
from toolkit.cluster.mixture.structures import fewest_rows, structures_named
from toolkit.cluster.registry import DEFAULT_K, RESTARTS
from toolkit.cluster.sweep import usable_k
from toolkit.core.display import counted, heading
from toolkit.core.errors import InputError, KRange, check_choice, check_count, listed
from toolkit.core.kinds import holds_numbers
from toolkit.core.labels import contingency, number_by_size
from toolkit.core.rows import Data, Rows, aligned_codes, as_frame, paired
from toolkit.measures.choice import as_measure, refuse_distances
from toolkit.measures.options import Measure
from toolkit.measures.space import Space, measure_space

_BLENDED = (
    "The covariances are diagonal: these coordinates blend in categories, which put the rows on parallel planes that "
    "a full covariance collapses onto. The structure named VVV insists on full ones."
)
_OUTLYING = 8.0  # standard deviations


class _Candidate(NamedTuple):
    solution: Solution
    scores: dict[str, Any]


def mixture(
    data: Data,
    k: KRange = DEFAULT_K,
    *,
    restarts: int = RESTARTS,
    covariance: str | Iterable[str] = "full",
    proportions: Literal["free", "equal"] = "free",
    criterion: Literal["bic", "icl"] = "bic",
    groups: Any = None,
    coarse: Literal["classes", "gaussian"] = "classes",
    start: Any = None,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> Mixture:
    """Fit a mixture for each k by EM, keeping the likeliest of many starts in which no component collapses.

    Within a component, numeric columns are jointly Gaussian; two-valued and text columns are independent categories.

    Parameters
    ----------
    data : DataFrame or array of shape (rows, columns)
        The rows to cluster. Columns may hold numbers, text or categories.
    k : int or iterable of int
        The numbers of components to fit.
    restarts : int
        The random starts for each k and covariance structure.
    covariance : str or iterable of str
        One of mclust's 14 names or an alias such as "full"; several; or "all".
    proportions : {"free", "equal"}
        Whether the components may differ in size.
    criterion : {"bic", "icl"}
        What picks a structure for each k, and what `best()` uses.
    groups : array or Series, optional
        A label for each row, such as its firm. The rows of a group count as one observation between them.
    coarse : {"classes", "gaussian"}
        How to fit a numeric column that is mostly ties, such as a rating scale or a count with many zeros.
    start : array or Series, optional
        A cluster for each row. EM then runs once, from that partition, and k is its number of clusters.
    measure : str or Measure
        Anything but "euclidean" fits the coordinates that reproduce that measure.
    seed : int
        The same seed gives the same result on any number of cores.

    Returns
    -------
    Mixture
        Labels, scores, posteriors and components for each k.

    Examples
    --------
    >>> import toolkit as tk
    >>> import numpy as np
    >>> synthetic = np.random.default_rng(0).normal(np.repeat([0, 8], [60, 40]))
    >>> tk.mixture(synthetic, k=[1, 2, 3], restarts=5).best()
    2
    """
    structures = structures_named(covariance)
    check_count("restarts", restarts)
    check_count("seed", seed, least=0)
    check_choice("proportions", proportions, ("free", "equal"))
    check_choice("criterion", criterion, ("bic", "icl"))
    check_choice("treatment of coarse columns", coarse, ("classes", "gaussian"))
    groups, start = paired(groups, data), paired(start, data)
    space = None if as_measure(measure) == Measure("euclidean") else measure_space(data, measure).embedded()
    measure_notes: tuple[str, ...] = ()
    if space is None:
        refuse_distances(as_frame(data))
    else:
        measure_notes = space.notes
        if isinstance(covariance, str) and covariance == "full" and _blends_categories(data, space):
            structures, measure_notes = structures_named("diagonal"), (*measure_notes, _BLENDED)
        data = pd.DataFrame(space.rows.values[space.rows.inverse], space.rows.index, space.rows.columns)
    rows, columns = read_columns(data, coarse=coarse, correlated=any(name[2] != "I" for name in structures))
    observations, group_notes = _observations(groups, rows.index)
    tables = term_tables(rows, columns, proportions == "equal")
    screen = tables
    if start is None:
        ks, k_notes = usable_k(k, rows)
        if coarse == "classes":
            tables = without_fatal_ties(tables, rows, structures[-1])
        screen = screening_tables(tables, ks[-1], seed)
        solutions = search(tables, screen, structures, ks, restarts, observations, seed)
    else:
        solutions, k_notes = from_partition(tables, structures, _starting_shares(start, k, rows)), ()

    solutions.sort(key=lambda solution: (solution.k, structures.index(solution.structure)))
    candidates = [_Candidate(solution, _scores(solution, tables, rows, observations)) for solution in solutions]
    winners = [
        min(candidates[first : first + len(structures)], key=lambda c: np.nan_to_num(c.scores[criterion], nan=np.inf))
        for first in range(0, len(candidates), len(structures))
    ]
    scores = pd.DataFrame([winner.scores for winner in winners]).set_index("k")
    if len(structures) == 1:
        del scores["covariance"]
    best = [winner.solution for winner in winners]
    partitions, fits = _partitions(best, tables, rows)
    notes = _search_notes(best, partitions, scores[criterion], tables, rows, len(structures) > 1)
    return Mixture(
        method="mixture",
        rows=rows,
        partitions=partitions,
        scores=scores,
        notes=(*measure_notes, *column_notes(tables.columns), *group_notes, *k_notes, *notes),
        columns=tables.columns,
        fits=fits,
        candidates=pd.DataFrame([candidate.scores for candidate in candidates]).set_index(["covariance", "k"]),
        observations=observations,
        criterion=criterion,
        fitted=space,
        search_words=_search_words(best, screen.rows if screen.rows < tables.rows else None),
    )


def check_size(data: Data) -> None:
    """Raise the error that `mixture` would for a table that is too large for memory."""
    check_memory(*read_columns(data, coarse="classes", correlated=False))


def _blends_categories(data: Data, space: Space) -> bool:
    """Whether the table has two-valued or text columns that its coordinates no longer keep apart."""

    def has_categories(table: pd.DataFrame) -> bool:
        return any(not holds_numbers(column) or column.nunique() == 2 for _, column in table.items())

    return has_categories(as_frame(data).infer_objects()) and not has_categories(pd.DataFrame(space.rows.values))


def _observations(groups: Any, index: pd.Index) -> tuple[float, tuple[str, ...]]:
    """The number of rows or, with groups, Kish's effective number of them."""
    if groups is None:
        return float(len(index)), ()
    sizes = np.bincount(aligned_codes(groups, index, "groups")).astype(float)
    if len(sizes) == 1:
        raise InputError("groups puts every row in one group, which makes one observation. Leave it out.")
    effective = float(sizes.sum() ** 2 / np.square(sizes).sum())
    return effective, (f"The rows fall in {len(sizes):,} groups, which count as {effective:,.0f} observations.",)


def _starting_shares(start: Any, k: KRange, rows: Rows) -> np.ndarray:
    shares = contingency(aligned_codes(start, rows.index, "start"), rows.inverse) / rows.weights
    if k is not DEFAULT_K and usable_k(k, rows)[0] != [len(shares)]:
        raise InputError(f"start has {len(shares)} clusters, so k can only be {len(shares)}. Leave k out.")
    return shares


def _scores(solution: Solution, tables: TermTables, rows: Rows, observations: float) -> dict[str, Any]:
    parameters = parameter_count(solution.structure, solution.k, tables.columns, tables.equal_proportions)
    units = sum(np.log(column.scale) for column in gaussian(tables.columns))
    log_likelihood = observations * (solution.mean_log_likelihood - units)
    bic = -2 * log_likelihood + parameters * np.log(observations)
    entropy = np.nan
    if solution.state is not None:
        surest = posteriors_of(solution.state.coefficients[:, :-1], tables.terms).max(axis=0)
        entropy = -observations * np.average(np.log(surest), weights=rows.weights)
    return {
        "k": solution.k,
        "covariance": solution.structure,
        "log_likelihood": log_likelihood,
        "bic": bic,
        "icl": bic + 2 * entropy,
        "parameters": parameters,
        "starts": solution.starts,
        "collapsed": solution.collapsed,
    }


def _partitions(winners: list[Solution], tables: TermTables, rows: Rows) -> tuple[pd.DataFrame, tuple[Components, ...]]:
    """Each distinct row's likeliest component, and the components in the order of their clusters."""
    labels, fits = {}, []
    for solution in winners:
        if solution.state is None:
            continue
        likeliest = posteriors_of(solution.state.coefficients[:, :-1], tables.terms).argmax(axis=0)
        labels[solution.k] = number_by_size(likeliest, rows.weights)
        numbers = np.full(solution.k, solution.k + 1)  # a component with no rows goes last
        numbers[likeliest] = labels[solution.k]
        order = np.argsort(numbers, kind="stable")
        fits.append(components_of(solution.state, order, solution.structure, tables.columns, tables.equal_proportions))
    return pd.DataFrame(labels, index=pd.RangeIndex(tables.rows)).rename_axis(columns="k"), tuple(fits)


def _search_notes(
    winners: list[Solution], partitions: pd.DataFrame, curve: pd.Series, tables: TermTables, rows: Rows, several: bool
) -> Iterator[str]:
    """`winners` holds a solution for each k, `curve` the criterion by k; `several` structures were tried or not."""
    unsound = [solution.k for solution in winners if solution.state is None]
    chosen = None if len(unsound) == len(winners) else int(curve.idxmin())
    if several and chosen is not None:
        structure = next(solution.structure for solution in winners if solution.k == chosen)
        yield f"At k = {chosen}, {heading(curve.name)} picks the covariance structure {structure}."
    if unsound:
        yield f"No sound fit for k = {_spans(unsound)}: a component collapsed in every start."
        if chosen is None or chosen + 1 in unsound:
            if chosen is not None:
                yield f"So a k above {chosen} may suit the data better."
            yield from _remedy(winners[0].structure, tables, rows)
    if short := [k for k in partitions.columns if partitions[k].max() < k]:
        yield f"For k = {_spans(short)}, some component is no row's likeliest, so the labels hold fewer clusters."
    if unsettled := [solution.k for solution in winners if not solution.converged]:
        yield f"For k = {_spans(unsettled)}, the likelihood was still rising slightly when EM stopped."


def _search_words(winners: list[Solution], sample: int | None) -> str:
    most = max(solution.starts for solution in winners)
    words = counted(most, "start")
    if stopped := [solution for solution in winners if solution.starts < most and solution.k > 1]:
        words += (
            f"; for k = {_spans(solution.k for solution in stopped)}, whose BIC was out of reach after "
            f"{stopped[0].starts}, splits of the next smaller fit took the place of the rest"
        )
    if sample:
        words += f"; starts ran on a weighted sample of {sample:,} distinct rows, and the best were finished on all"
    return words


def _remedy(structure: str, tables: TermTables, rows: Rows) -> Iterator[str]:
    d = len(gaussian(tables.columns))
    yield f"Each component needs {fewest_rows(structure, d)} distinct rows; the data has {tables.rows:,}."
    if names := [repr(column.name) for column in tied(tables.columns)]:
        yield f"Many rows tie on {listed(names)}: try such a column as a category, or leave it out."
    if (far := (np.abs(tables.terms[1 : 1 + d]) > _OUTLYING).any(axis=0)).any():
        yield (
            f"Row {listed(rows.index[far[rows.inverse]])} lies far from the rest, and may draw a component to itself: "
            "leave it out, or take logarithms."
        )
    yield "Fewer columns, more restarts or a simpler covariance such as 'tied_diagonal' may help."


def _spans(numbers: Iterable[int]) -> str:
    """2, 5, 6, 7 as "2 and 5 to 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    return listed((run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs), most=10)
