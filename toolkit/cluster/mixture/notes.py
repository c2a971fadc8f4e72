"""What a reader of a sweep of mixtures should be told."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import pandas as pd

from toolkit.cluster.mixture.columns import Column, gaussian
from toolkit.cluster.mixture.search import Outcome
from toolkit.cluster.mixture.structures import fewest_rows
from toolkit.core.display import heading
from toolkit.core.errors import listed

_NOTABLE_SPIKE = 1e-3  # a spike variance of this size arises when one pair of rows in 30 ties


def search_notes(
    winners: list[Outcome], partitions: pd.DataFrame, curve: pd.Series, columns: tuple[Column, ...], several: bool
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
            yield _remedy(winners[0].structure, columns, len(partitions))
    if short := [k for k in partitions.columns if partitions[k].max() < k]:
        yield f"For k = {_spans(short)}, some component is no row's likeliest, so the labels hold fewer clusters."
    if unsettled := [outcome.k for outcome in winners if not outcome.converged]:
        yield f"For k = {_spans(unsettled)}, the likelihood was still rising slightly when EM stopped."


def _remedy(structure: str, columns: tuple[Column, ...], distinct: int) -> str:
    continuous = gaussian(columns)
    needed = fewest_rows(structure, len(continuous))
    advice = f"A component needs {needed} of the {distinct:,} distinct rows, and variation in every Gaussian column."
    if tied := [repr(column.name) for column in continuous if column.spike_variance > _NOTABLE_SPIKE]:
        advice += f" Many rows tie on {listed(tied)}: cut such a column into categories, or leave it out."
    return f"{advice} Fewer columns, more restarts or a simpler covariance such as 'tied_diagonal' may help."


def _spans(numbers: Iterable[int]) -> str:
    """2, 5, 6, 7 as "2 and 5 to 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    return listed((run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs), most=10)
