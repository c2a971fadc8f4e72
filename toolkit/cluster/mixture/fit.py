"""Fit mixtures for a range of k, and score them."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from toolkit.cluster.mixture.columns import column_notes, gaussian, read_columns
from toolkit.cluster.mixture.components import Components, components_of, parameter_count, posteriors_of
from toolkit.cluster.mixture.notes import search_notes
from toolkit.cluster.mixture.result import Mixture
from toolkit.cluster.mixture.search import Outcome, Problem, from_partition, pose, search
from toolkit.cluster.mixture.structures import structures_named
from toolkit.cluster.mixture.ties import without_fatal_ties
from toolkit.cluster.sweep import usable_k
from toolkit.core.errors import InputError, KRange, check_choice, check_count
from toolkit.core.labels import contingency, number_by_size
from toolkit.core.rows import Data, Rows, aligned_codes, as_frame, paired
from toolkit.measures.choice import as_measure
from toolkit.measures.options import Measure
from toolkit.measures.space import Space, measure_space

_THESIS_K = range(2, 36)
_BLENDED = (
    "The covariances are diagonal: these coordinates blend in categories, which put the rows on parallel planes that "
    "a full covariance collapses onto. The structure named VVV insists on full ones."
)


class _Candidate(NamedTuple):
    outcome: Outcome
    scores: dict[str, Any]


def mixture(
    data: Data,
    k: KRange = _THESIS_K,
    *,
    restarts: int = 500,
    covariance: str | Iterable[str] = "full",
    proportions: Literal["free", "equal"] = "free",
    criterion: Literal["bic", "icl"] = "bic",
    groups: Any = None,
    coarse: Literal["classes", "gaussian"] = "classes",
    start: Any = None,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> Mixture:
    """Fit a mixture for each k by EM, keeping the likeliest of `restarts` starts in which no component collapses.

    Within a component, numeric columns are jointly Gaussian; two-valued and text columns are independent categories.

    - `covariance`: one of mclust's 14 names or an alias such as "full"; several; or "all". Among several, `criterion`
      picks one for each k. It is also what `best()` uses.
    - `groups`: a label for each row, such as its firm. The rows of a group count as one observation between them.
    - `coarse`: how to fit a numeric column that is mostly ties, such as a rating scale or a count with many zeros.
    - `start`: a cluster for each row. EM then runs once, from that partition, and k is its number of clusters.
    - `measure`: anything but "euclidean" fits the coordinates that reproduce that measure.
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
    if space is not None:
        measure_notes = space.notes
        if isinstance(covariance, str) and covariance == "full" and _blends_categories(data, space):
            structures, measure_notes = structures_named("diagonal"), (*measure_notes, _BLENDED)
        data = pd.DataFrame(space.rows.values[space.rows.inverse], space.rows.index, space.rows.columns)
    rows, columns = read_columns(data, coarse=coarse, correlated=any(name[2] != "I" for name in structures))
    observations, group_notes = _observations(groups, rows.index)
    problem = pose(rows, columns, proportions == "equal")
    if start is None:
        ks, k_notes = usable_k(k, rows)
        if coarse == "classes":
            problem = without_fatal_ties(problem, rows, structures[-1])
        outcomes = search(problem, structures, ks, restarts, seed)
    else:
        outcomes, k_notes = from_partition(problem, structures, _starting_shares(start, k, rows)), ()

    outcomes.sort(key=lambda outcome: (outcome.k, structures.index(outcome.structure)))
    candidates = [_Candidate(outcome, _scores(outcome, problem, rows, observations)) for outcome in outcomes]
    winners = [
        min(candidates[first : first + len(structures)], key=lambda c: np.nan_to_num(c.scores[criterion], nan=np.inf))
        for first in range(0, len(candidates), len(structures))
    ]
    scores = pd.DataFrame([winner.scores for winner in winners]).set_index("k")
    if len(structures) == 1:
        del scores["covariance"]
    best = [winner.outcome for winner in winners]
    partitions, fits = _partitions(best, problem, rows)
    notes = search_notes(best, partitions, scores[criterion], problem, rows, len(structures) > 1)
    return Mixture(
        method="mixture",
        rows=rows,
        partitions=partitions,
        scores=scores,
        notes=(*measure_notes, *column_notes(problem.columns), *group_notes, *k_notes, *notes),
        columns=problem.columns,
        fits=fits,
        candidates=pd.DataFrame([candidate.scores for candidate in candidates]).set_index(["covariance", "k"]),
        observations=observations,
        criterion=criterion,
        fitted=space,
    )


def _blends_categories(data: Data, space: Space) -> bool:
    """Whether the table has two-valued or text columns that its coordinates no longer keep apart."""

    def has_categories(table: pd.DataFrame) -> bool:
        return any(not pd.api.types.is_numeric_dtype(column) or column.nunique() == 2 for _, column in table.items())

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
    if k is not _THESIS_K and usable_k(k, rows)[0] != [len(shares)]:
        raise InputError(f"start has {len(shares)} clusters, so k can only be {len(shares)}. Leave k out.")
    return shares


def _scores(outcome: Outcome, problem: Problem, rows: Rows, observations: float) -> dict[str, Any]:
    parameters = parameter_count(outcome.structure, outcome.k, problem.columns, problem.equal_proportions)
    units = sum(np.log(column.scale) for column in gaussian(problem.columns))
    log_likelihood = observations * (outcome.mean_log_likelihood - units)
    bic = -2 * log_likelihood + parameters * np.log(observations)
    doubt = np.nan
    if outcome.state is not None:
        surest = posteriors_of(outcome.state.coefficients[:, :-1], problem.terms).max(axis=0)
        doubt = -observations * np.average(np.log(surest), weights=rows.weights)
    return {
        "k": outcome.k,
        "covariance": outcome.structure,
        "log_likelihood": log_likelihood,
        "bic": bic,
        "icl": bic + 2 * doubt,
        "parameters": parameters,
        "collapsed": outcome.collapsed,
    }


def _partitions(winners: list[Outcome], problem: Problem, rows: Rows) -> tuple[pd.DataFrame, tuple[Components, ...]]:
    """Each distinct row's likeliest component, and the components in the order of their clusters."""
    labels, fits = {}, []
    for outcome in winners:
        if outcome.state is None:
            continue
        likeliest = posteriors_of(outcome.state.coefficients[:, :-1], problem.terms).argmax(axis=0)
        labels[outcome.k] = number_by_size(likeliest, rows.weights)
        numbers = np.full(outcome.k, outcome.k + 1)  # a component with no rows goes last
        numbers[likeliest] = labels[outcome.k]
        order = np.argsort(numbers, kind="stable")
        fits.append(components_of(outcome.state, order, outcome.structure, problem.columns, problem.equal_proportions))
    return pd.DataFrame(labels, index=pd.RangeIndex(problem.rows)).rename_axis(columns="k"), tuple(fits)
