"""What a reader of a sweep of mixtures should be told."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from toolkit.cluster.mixture.columns import gaussian, tied
from toolkit.cluster.mixture.search import Outcome, Problem
from toolkit.cluster.mixture.structures import fewest_rows
from toolkit.core.display import heading
from toolkit.core.errors import listed
from toolkit.core.rows import Rows

_OUTLYING = 8.0  # standard deviations


def search_notes(
    winners: list[Outcome], partitions: pd.DataFrame, curve: pd.Series, problem: Problem, rows: Rows, several: bool
) -> Iterator[str]:
    """`winners` holds an outcome for each k, `curve` the criterion by k; `several` structures were tried or not."""
    unsound = [outcome.k for outcome in winners if outcome.state is None]
    chosen = None if len(unsound) == len(winners) else int(curve.idxmin())
    if several and chosen is not None:
        structure = next(outcome.structure for outcome in winners if outcome.k == chosen)
        yield f"At k = {chosen}, {heading(curve.name)} picks the covariance structure {structure}."
    if unsound:
        yield f"No sound fit for k = {_spans(unsound)}: a component collapsed in every start."
        if chosen is None or chosen + 1 in unsound:
            if chosen is not None:
                yield f"So a k above {chosen} may suit the data better."
            yield from _remedy(winners[0].structure, problem, rows)
    if short := [k for k in partitions.columns if partitions[k].max() < k]:
        yield f"For k = {_spans(short)}, some component is no row's likeliest, so the labels hold fewer clusters."
    if unsettled := [outcome.k for outcome in winners if not outcome.converged]:
        yield f"For k = {_spans(unsettled)}, the likelihood was still rising slightly when EM stopped."


def _remedy(structure: str, problem: Problem, rows: Rows) -> Iterator[str]:
    d = len(gaussian(problem.columns))
    yield f"Each component needs {fewest_rows(structure, d)} distinct rows; the data has {problem.rows:,}."
    if names := [repr(column.name) for column in tied(problem.columns)]:
        yield f"Many rows tie on {listed(names)}: try such a column as a category, or leave it out."
    if (far := (np.abs(problem.terms[1 : 1 + d]) > _OUTLYING).any(axis=0)).any():
        yield (
            f"Row {listed(rows.index[far[rows.inverse]])} lies far from the rest, and may draw a component to itself: "
            "leave it out, or take logarithms."
        )
    yield "Fewer columns, more restarts or a simpler covariance such as 'tied_diagonal' may help."


def _spans(numbers: Iterable[int]) -> str:
    """2, 5, 6, 7 as "2 and 5 to 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    return listed((run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs), most=10)
