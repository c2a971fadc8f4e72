"""Which coefficients exist: collinear columns, and rows that some combination of columns predicts perfectly."""

import numpy as np

from toolkit.core.rows import unique_rows

_UNEXPLAINED = 1e-11  # a column is collinear if the earlier ones leave less than this share of it


def gram(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X' diag(weights) X, in blocks that stay in cache."""
    total = np.zeros((matrix.shape[1],) * 2)
    for start in range(0, len(matrix), 2048):
        block = matrix[start : start + 2048]
        total += (block * weights[start : start + 2048, None]).T @ block
    return total


def independent_columns(products: np.ndarray) -> np.ndarray:
    """(columns,) flags from a Gram matrix. Of a collinear set, the last is left out."""
    left = products.copy()
    # Columns are standardised, so the intercept's entry is the yardstick for one that is all but zero on these rows.
    least = _UNEXPLAINED * np.maximum(np.diag(products), 1e-6 * products[0, 0])
    kept = np.zeros(len(left), dtype=bool)
    for j in range(len(left)):
        if left[j, j] > least[j]:
            kept[j] = True
            left -= left[:, j, None] * (left[j] / left[j, j])
    return kept


def null_space(products: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """(columns, left out): the combinations of columns that are zero on the rows behind a Gram matrix."""
    basis = np.eye(len(kept))[:, ~kept]
    basis[kept] = -np.linalg.solve(products[np.ix_(kept, kept)], products[np.ix_(kept, ~kept)])
    return basis


def separated_rows(matrix: np.ndarray, at_floor: np.ndarray) -> np.ndarray:
    """(rows,) flags for the rows whose rate the likelihood drives to zero (Santos Silva and Tenreyro 2010).

    They exist if some combination of columns is zero wherever the count is above its lowest possible value, and is
    negative on these rows and never positive on the others.
    """
    separated = np.zeros(len(matrix), dtype=bool)
    if not at_floor.any():
        return separated
    products = gram(matrix, (~at_floor).astype(float))
    directions = null_space(products, independent_columns(products))
    moves = (matrix @ directions)[at_floor]
    moves[np.abs(moves) < 1e-7] = 0
    if not moves.any():
        return separated

    from scipy import sparse
    from scipy.optimize import linprog

    first, inverse = unique_rows(moves)
    rows, free = len(first), moves.shape[1]
    # Maximise the sum of t, with 0 <= t <= 1 and move + t <= 0: t reaches 1 on every row that can be pushed down.
    solution = linprog(
        np.concatenate([np.zeros(free), -np.ones(rows)]),
        A_ub=sparse.hstack([sparse.csr_array(moves[first]), sparse.eye_array(rows)]),
        b_ub=np.zeros(rows),
        bounds=[(None, None)] * free + [(0, 1)] * rows,
    )
    if solution.success:  # otherwise the fit runs off and is reported as not converged
        separated[at_floor] = (solution.x[free:] > 0.5)[inverse]
    return separated
