"""Tables as data: CSV that keeps every digit, opens properly in Excel and holds no formula; Stata; and Parquet."""

import re
import unicodedata
import warnings
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.grid import has_row_labels, levels
from toolkit.report.paper.layout import FIXED_DATE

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
    # Excel needs a byte-order mark to read anything but ASCII. R takes the mark for part of the first heading.
    texts = (column for _, column in table.items() if column.dtype.kind == "O")
    plain = all(str(cell).isascii() for cells in (names, *map(pd.unique, texts)) for cell in cells)
    table.to_csv(path, index=False, lineterminator="\r\n", encoding="ascii" if plain else "utf-8-sig", compression=None)


def write_for_merging(frame: pd.DataFrame, stem: Path) -> None:
    """Write STEM.csv, STEM.parquet and STEM.dta. In the last, a name that Stata forbids is kept as the label."""
    write_csv(frame, stem.with_suffix(".csv"))
    frame.to_parquet(stem.with_suffix(".parquet"), index=False)
    names: dict[str, str] = {}
    for column in frame.columns:
        name = root = re.sub(r"^(?=\d)|[^\w]+", "_", unicodedata.normalize("NFKC", column)).rstrip("_")[:29] or "v"
        for copy in count(2):
            if name not in names:
                break
            name = f"{root}_{copy}"
        names[name] = column
    table = pd.DataFrame({name: _for_stata(frame[column]) for name, column in names.items()})
    labels = {name: column[:80] for name, column in names.items() if name != column}
    with warnings.catch_warnings(action="ignore", category=pd.errors.InvalidColumnName):  # such as "long", now "_long"
        table.to_stata(
            stem.with_suffix(".dta"), write_index=False, version=118, time_stamp=FIXED_DATE, variable_labels=labels
        )


def _for_stata(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.replace([np.inf, -np.inf], np.nan) if column.dtype.kind == "f" else column
    return column.astype(object).map(str, na_action="ignore").where(column.notna(), "").astype(object)


def _inert_column(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufcmM":
        return column
    risky = any(_inert(cell) is not cell for cell in column.unique())
    return pd.Series(list(map(_inert, column)), dtype=object) if risky else column


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
