"""The largest tables that are accepted."""

from toolkit.core.errors import InputError

MAX_ROWS = 10_000_000
MAX_CELLS = 150_000_000
MAX_TEXT_BYTES = 2 * 10**9
MAX_DISTINCT = 250_000  # firm-years in a sample, or rows of any table, to be clustered; equal ones count once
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


def check_bytes(name: str, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(
            f"{name} is {size / 1e9:.1f} GB; the limit for a text file is {MAX_TEXT_BYTES / 1e9:.0f} GB, to fit in "
            "memory. Remove the years and columns that the study does not use."
        )
