"""The largest tables that are accepted."""

from toolkit.core.errors import InputError

MAX_ROWS = 10_000_000
MAX_CELLS = 200_000_000  # about 1.6 GB as numbers, and twice that while they are read
MAX_CATEGORIES = 500  # in one term; each is a column of the regression


def check_size(name: str, rows: int, columns: int = 1) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{name} has {rows:,} rows; the limit is {MAX_ROWS:,}. Save the year or market to study as its own file."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns; the limit is {MAX_CELLS:,} cells, to fit in memory. "
            "Remove the columns that the study does not use."
        )
