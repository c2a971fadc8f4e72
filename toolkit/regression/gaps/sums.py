"""The loops over rows that every test of a gap, and so every placebo draw, comes down to."""

import numpy as np

from toolkit.core.kernels import kernel


@kernel()
def group_sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """(rows, c) to (count, c)."""
    sums = np.zeros((count, values.shape[1]))
    for i in range(len(groups)):
        group = np.uint64(groups[i])  # unsigned, so that no index is checked for being negative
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
    linked: np.ndarray,
    apart: float,
    shared: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Five figures for each of c totals, and the (linked, c) influences of some rows with the total taken out.

    `unexplained` and `influence` are (c, rows). The figures are the total; the information, sum(precision a^2); the
    variance by firm; and the sum, and the sum of squares, of what each firm would add to that variance if all firms'
    residuals were as spread and as correlated.
    """
    width, rows = influence.shape
    moments, centred = np.zeros((5, width)), np.zeros((len(linked), width))
    for j in range(width):
        sums = np.zeros((len(leverage), 3))
        total = information = own = expected = squares = 0.0
        for i in range(rows):
            firm, load = np.uint32(firms[i]), unexplained[j, i] * scale[i]
            sums[firm, 0] += influence[j, i]
            sums[firm, 1] += load * load
            sums[firm, 2] += load
            total += influence[j, i]
            information += load * load
        slope = total / information
        for f in range(len(leverage)):
            # A fit leans towards each firm and shrinks its residuals, by its leverage (Bell and McCaffrey 2002).
            own += (sums[f, 0] - slope * sums[f, 1]) ** 2 / max(1 - leverage[f] - sums[f, 1] / information, 0.1)
            part = apart * sums[f, 1] + shared * sums[f, 2] ** 2
            expected += part
            squares += part * part
        for at in range(len(linked)):
            row = np.uint64(linked[at])
            centred[at, j] = influence[j, row] - slope * (unexplained[j, row] * scale[row]) ** 2
        moments[0, j], moments[1, j], moments[2, j] = total, information, own
        moments[3, j], moments[4, j] = expected, squares
    return moments, centred
