"""Which coefficients exist: collinear columns, and rows that some combination of columns predicts perfectly.

A row is separated if the likelihood drives its rate to zero (Santos Silva and Tenreyro 2010). That happens where some
combination of regressors and effects is zero wherever the count is above its lowest possible value, is negative on
that row, and is positive nowhere.
"""

import numpy as np

from toolkit.core.rows import unique_rows
from toolkit.core.streams import stream
from toolkit.regression.estimation.problem import CountProblem, Within

_UNEXPLAINED = 1e-11  # a column is collinear if the earlier ones leave less than this share of it
_PROBES = 12


def independent_columns(within: Within, rounding: np.ndarray) -> np.ndarray:
    """(columns,) flags. Of a collinear set, the last is left out."""
    left, total = within.products.copy(), within.raw[0, 0]
    # Columns are standardised, so the intercept's entry is the yardstick for one that is all but zero on these rows.
    least = _UNEXPLAINED * np.maximum(np.diag(within.raw), 1e-6 * total)
    # Row j holds the combination of columns that is left of column j, and so says whose rounding errors are in it.
    combinations = np.eye(len(left))[:, rounding > 0]
    kept = np.zeros(len(left), dtype=bool)
    for j in range(len(left)):
        if left[j, j] > least[j] + total * (combinations[j] ** 2 @ rounding[rounding > 0]):
            kept[j] = True
            shares = left[j + 1 :, j, None] / left[j, j]
            left[j + 1 :, j + 1 :] -= shares * left[j, j + 1 :]
            combinations[j + 1 :] -= shares * combinations[j]
    return kept


def null_space(products: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """(columns, left out): the combinations of columns that are zero on the rows behind a Gram matrix."""
    basis = np.eye(len(kept))[:, ~kept]
    basis[kept] = -np.linalg.solve(products[np.ix_(kept, kept)], products[np.ix_(kept, ~kept)])
    return basis


def blind_directions(
    problem: CountProblem, rows: np.ndarray, hint: tuple[np.ndarray, np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Changes to the coefficients (columns, d) and effects (levels, d) that move none of the flagged rows.

    Those that involve a regressor are all found. Those of the effects alone are too many to list, so random ones stand
    for them, with the one nearest to `hint`. The third array (d,) is how far rounding alone could make each move a row.
    """
    within = Within(problem, rows.astype(float))
    columns = null_space(within.products, independent_columns(within, problem.rounding))
    levels = -within.projection @ columns
    noise = 1e-7 + 4 * np.sqrt(problem.rounding @ columns**2)
    if problem.effects is None:
        return columns, levels, noise
    probes = stream(0, "probes").normal(size=(problem.effects.count, _PROBES))
    if hint is not None:
        probes[:, 0] = hint[1] + within.projection @ hint[0]
    probes -= within.solve_levels(problem.effects.spread(probes) * rows[:, None], 1e-24)[1]
    columns = np.pad(columns, ((0, 0), (0, _PROBES)))
    return columns, np.hstack([levels, probes]), 1e-5 + np.pad(noise, (0, _PROBES))


def separated_rows(problem: CountProblem) -> tuple[np.ndarray, np.ndarray, Within]:
    """Flags for the separated rows and for the columns that have an estimate on the rest, with their products.

    Without effects these are all the separated rows. With effects they are those that the effects plainly separate,
    and the solver finds any others.
    """
    at_floor = problem.counts == problem.truncated
    if problem.effects is not None:
        separated = problem.effects.separated(~at_floor)
    else:
        within = Within(problem, 1.0 - at_floor)
        used = independent_columns(within, problem.rounding)
        if used.all() or not at_floor.any():
            return np.zeros(len(at_floor), dtype=bool), used, within
        separated = separated_among(problem, at_floor, ~at_floor)
    within = Within(problem, 1.0 - separated)
    return separated, independent_columns(within, problem.rounding), within


def separated_among(
    problem: CountProblem, suspects: np.ndarray, others: np.ndarray, hint: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """(rows,) flags for the suspects that can be pushed down, with none pushed up and none of the others moved."""
    columns, levels, noise = blind_directions(problem, others, hint)
    moves = problem.linear(columns, levels)[suspects]
    moves[np.abs(moves) < noise] = 0
    separated = np.zeros(len(suspects), dtype=bool)
    if not moves.any():
        return separated

    from scipy import sparse
    from scipy.optimize import linprog

    # The probes repeat each other but for the error of their solution, which must not pass for a direction.
    reach = None if problem.effects is None else 1e4
    first, inverse = unique_rows(moves)
    rows, free = len(first), moves.shape[1]
    # Maximise the sum of t, with 0 <= t <= 1 and move + t <= 0: t reaches 1 on every row that can be pushed down.
    solution = linprog(
        np.concatenate([np.zeros(free), -np.ones(rows)]),
        A_ub=sparse.hstack([sparse.csr_array(moves[first]), sparse.eye_array(rows)]),
        b_ub=np.zeros(rows),
        bounds=[(reach and -reach, reach)] * free + [(0, 1)] * rows,
    )
    if solution.success:  # otherwise the fit runs off and is reported as not converged
        separated[suspects] = (solution.x[free:] > 0.5)[inverse]
    return separated
