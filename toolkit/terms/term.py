"""Terms: a column's name, or a named transform of one. A term is parsed, never run as code."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.io.names import find_column

# name: (function, the values on which it is defined)
TRANSFORMS: dict[str, tuple[Callable[[pd.Series], pd.Series], str]] = {
    "log": (np.log, "above 0"),
    "log1p": (np.log1p, "above -1"),
    "sqrt": (np.sqrt, "of at least 0"),
    "square": (np.square, "that are finite"),
}
CATEGORY = "category"  # treats a column of codes, such as industry numbers, as names

_CALL = re.compile(r"(\w+)\s*\((.+)\)", re.DOTALL)


@dataclass(frozen=True)
class Term:
    column: str
    transform: str | None = None

    @property
    def name(self) -> str:
        return f"{self.transform}({self.column})" if self.transform else self.column

    def values(self, table: pd.DataFrame) -> pd.Series:
        column = table[self.column]
        if self.transform is None:
            return column
        if self.transform == CATEGORY:
            return column.astype("category").rename(self.name)
        if not pd.api.types.is_numeric_dtype(column):
            raise InputError(f"{self.name} needs numbers, but column {self.column!r} holds text.")
        function, domain = TRANSFORMS[self.transform]
        with np.errstate(all="ignore"):
            transformed = function(column.astype(float))
        undefined = column.notna() & ~np.isfinite(transformed)
        if undefined.any():
            raise InputError(
                f"{self.name} needs values {domain}, but {self.column!r} is {listed(column[undefined].unique(), 3)} "
                f"in row {listed(table.index[undefined])}. Correct or blank those values, or use another transform."
            )
        return transformed.rename(self.name)


def parse_term(text: str, columns: Iterable[str]) -> Term:
    """Resolve `text` against a table's columns, ignoring letter case and stray spaces where that is unambiguous."""
    names = [str(name) for name in columns]
    if (column := find_column(text, names)) is not None:
        return Term(column)
    call = _CALL.fullmatch(text.strip())
    transform, wanted = (call[1].lower(), call[2]) if call else (None, text)
    if transform is not None and transform not in (*TRANSFORMS, CATEGORY):
        raise InputError(
            f"{text!r} is neither a column nor a known transform of one. "
            f"The transforms are {listed([*TRANSFORMS, CATEGORY])}; a term is never run as code."
        )
    if (column := find_column(wanted, names)) is None:
        raise InputError(f"There is no column {wanted.strip()!r}. {suggestion(wanted, names)}")
    return Term(column, transform)


def term_frame(terms: Iterable[str], table: pd.DataFrame) -> pd.DataFrame:
    """A column for each term, named after it."""
    parsed = [parse_term(text, table.columns) for text in terms]
    return pd.DataFrame({term.name: term.values(table) for term in parsed}, index=table.index)
