"""The loops over rows that every test of a gap, and so every placebo draw, comes down to."""

import numpy as np

from toolkit.core.kernels import kernel


@kernel()
def group_sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """(rows, c) to (count, c)."""
    sums = np.zeros((count, values.shape[1]))
    for i in range(len(groups)):
        group = groups[i]
        for j in range(values.shape[1]):
            sums[group, j] += values[i, j]
    return sums


@kernel(error_model="numpy")
def firm_moments(
    unexplained: np.ndarray,
    influence: np.ndarray,
    scale: np.ndarray,
    firms: np.ndarray,
    leverage: np.ndarray,
    apart: float,
    shared: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Five figures for each column, and the (rows, c) influences with their total taken out.

    The figures are the total; the information, sum(precision a^2); the variance by firm; and the sum, and the sum of
    squares, of what each firm would add to it if all firms' residuals were as spread and as correlated.
    """
    rows, width = influence.shape
    sums, moments, centred = np.zeros((len(leverage), 3, width)), np.zeros((5, width)), np.zeros((rows, width))
    for i in range(rows):
        firm = firms[i]
        for j in range(width):
            load = unexplained[i, j] * scale[i]
            sums[firm, 0, j] += influence[i, j]
            sums[firm, 1, j] += load * load
            sums[firm, 2, j] += load
    for j in range(width):
        total = information = own = expected = squares = 0.0
        for firm in range(len(leverage)):
            total += sums[firm, 0, j]
            information += sums[firm, 1, j]
        for firm in range(len(leverage)):
            share = sums[firm, 1, j] / information
            # A fit leans towards each firm and shrinks its residuals, by its leverage (Bell and McCaffrey 2002).
            own += (sums[firm, 0, j] - share * total) ** 2 / max(1 - leverage[firm] - share, 0.1)
            part = apart * sums[firm, 1, j] + shared * sums[firm, 2, j] ** 2
            expected += part
            squares += part * part
        moments[0, j], moments[1, j], moments[2, j] = total, information, own
        moments[3, j], moments[4, j] = expected, squares
        slope = total / information
        for i in range(rows):
            centred[i, j] = influence[i, j] - slope * (unexplained[i, j] * scale[i]) ** 2
    return moments, centred
