"""CSV that keeps every digit, opens properly in Excel, and holds no formula."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from toolkit.core.grid import has_row_labels, levels

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠].", re.DOTALL)
_NUMBER = re.compile(r" *[+-]?[.,]?\d[\d., ]*([eE][+-]?\d+)?%?\s*")  # with any decimal mark


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write one row of headings, and the index unless it is unnamed row numbers.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left as they are.
    """
    names = [
        " / ".join(str(part) for part in levels(name, frame.columns) if part != "") for name in frame.columns.tolist()
    ]
    columns = [column.reset_index(drop=True) for _, column in frame.items()]
    if has_row_labels(frame):
        names[:0] = ["" if name is None else str(name) for name in frame.index.names]
        columns[:0] = [pd.Series(frame.index.get_level_values(i)) for i in range(frame.index.nlevels)]
    table = pd.DataFrame(dict(enumerate(map(_inert_column, columns)))).set_axis(list(map(_inert, names)), axis=1)
    text = table.to_csv(index=False, lineterminator="\r\n")
    # Excel needs a byte-order mark to read anything but ASCII. R takes the mark for part of the first heading.
    Path(path).write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _inert_column(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufcmM":
        return column
    return pd.Series([_inert(cell) for cell in column.tolist()], dtype=object)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
