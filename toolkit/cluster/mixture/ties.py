"""Finding the columns whose ties leave no Gaussian mixture standing.

A column's own counts cannot tell: a third of the rows at zero is harmless if the other values lie close by, and fatal
if those rows are a cluster. So a few small fits are tried.
"""

from toolkit.cluster.mixture.columns import in_classes, tied
from toolkit.cluster.mixture.search import Problem, collapse_rate, pose
from toolkit.core.rows import Rows

_TRIAL_K = 3
_TRIAL_STARTS = 12
_MOST_COLLAPSED = 0.7
_LEAST_ROWS = 50  # with fewer, it is the lack of rows that makes components collapse


def without_fatal_ties(problem: Problem, rows: Rows, structure: str) -> Problem:
    """Cut tied columns into classes, the most tied first, until small fits stand. If they never do, cut none."""
    if problem.rows < _LEAST_ROWS or not tied(problem.columns):
        return problem
    trial = problem
    while collapse_rate(trial, structure, _TRIAL_K, _TRIAL_STARTS) > _MOST_COLLAPSED:
        if not (suspects := tied(trial.columns)):
            return problem
        most = max(column.ties for column in suspects)
        columns = tuple(
            in_classes(column.name, values) if column in suspects and column.ties > most / 2 else column
            for column, values in zip(trial.columns, rows.values.T, strict=True)
        )
        trial = pose(rows, columns, problem.equal_proportions)
    return trial
