"""A ready-made matrix of distances."""

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError
from toolkit.core.rows import Data, Rows, numeric_frame

_TOLERANCE = 1e-6  # of the largest distance: enough for a matrix made in single precision


def matrix_rows(data: Data) -> tuple[Rows, pd.Index, np.ndarray]:
    """Rows whose values are their distances to one another; the matrix's columns; the column of each distinct row."""
    frame = numeric_frame(data)
    if frame.shape[0] != frame.shape[1]:
        raise InputError(
            f"A precomputed distance matrix must be square, not {frame.shape[0]:,} by {frame.shape[1]:,}. "
            "For a table of features, name a measure."
        )
    frame = in_row_order(frame)
    matrix = _checked(frame)
    own = np.arange(len(matrix))
    twin = (matrix == 0).argmax(axis=1)
    for row in np.flatnonzero(twin != own):
        if not np.array_equal(matrix[row], matrix[twin[row]]):
            twin[row] = row
    first, inverse = np.unique(twin, return_inverse=True)
    # The total of a row's sorted distances orders the rows in a way that does not follow the matrix's own order.
    order = np.argsort([np.sort(matrix[row]).sum() for row in first], kind="stable")
    first, inverse = first[order], np.argsort(order)[inverse]
    weights = np.bincount(inverse).astype(float)
    return Rows(matrix[np.ix_(first, first)], weights, inverse, frame.index, frame.columns[first]), frame.columns, first


def in_row_order(matrix: pd.DataFrame) -> pd.DataFrame:
    """The matrix with its columns in the order of its rows, if they carry the same labels."""
    return matrix[matrix.index] if matrix.index.is_unique and matrix.index.isin(matrix.columns).all() else matrix


def _checked(frame: pd.DataFrame) -> np.ndarray:
    matrix = frame.to_numpy()
    slack = _TOLERANCE * np.abs(matrix).max()
    faults = (
        (np.diag(np.abs(np.diag(matrix)) > slack), "0 on its diagonal", "For similarities, pass 1 minus the matrix."),
        (matrix < -slack, "free of negative values", "Correct it."),
        (np.abs(matrix - matrix.T) > slack, "symmetric", "Fill in both triangles, or average it with its transpose."),
    )
    for wrong, wanted, remedy in faults:
        if wrong.any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            raise InputError(
                f"A distance matrix must be {wanted}, but row {frame.index[row]}, column {frame.columns[column]} "
                f"holds {matrix[row, column]:g}. {remedy}"
            )
    matrix = np.maximum((matrix + matrix.T) / 2, 0)
    np.fill_diagonal(matrix, 0)
    return matrix
