"""Reading one variable of a model from a table: as numbers, as categories, as counts or as weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.core.kinds import holds_numbers
from toolkit.core.rows import aligned, numeric_frame
from toolkit.io import cells
from toolkit.io.table import Distinct
from toolkit.regression.formula import Piece
from toolkit.terms.term import CATEGORY, parse_term


@dataclass(frozen=True, eq=False)
class Variable:
    text: str  # reads it from another table
    name: str  # as the table of coefficients shows it
    columns: tuple[str, ...]  # those that it is made from
    values: np.ndarray  # (rows,) numbers in the smallest type that holds them exactly, or positions in `categories`
    categories: pd.Index | None = None  # the base first

    @property
    def is_dummy(self) -> bool:
        return self.values.dtype == np.uint8 and self.categories is None and self.values.max() <= 1

    def read(self, frame: pd.DataFrame) -> np.ndarray:
        """Its values in other rows."""
        term = parse_term(self.text, frame.columns)
        if not term.row_wise:
            raise InputError(
                f"{term.name} depends on the other rows of its table, so it would mean something else in new rows. "
                "Make it a column before fitting, and give the new rows that column."
            )
        values = term.values(frame)
        if self.categories is None:
            return read_numbers(values)
        codes = self.categories.get_indexer(aligned(values, frame.index, f"Column {self.name!r}").to_numpy())
        if (unseen := codes < 0).any():
            first = values[unseen].tolist()[0]
            advice = suggestion(first, self.categories) if len(self.categories) <= 1000 else ""
            raise InputError(
                f"{self.name!r} is {listed(map(repr, values[unseen].drop_duplicates().tolist()), 3)} in row "
                f"{listed(frame.index[unseen])}, which the fit never saw, so it has no estimate. {advice}".strip()
            )
        return codes


def read_regressor(piece: Piece, frame: pd.DataFrame) -> Variable:
    term = parse_term(piece.text, frame.columns)
    values = term.values(frame)
    if holds_numbers(values):
        return Variable(piece.text, term.name, term.columns, compact_numbers(read_numbers(values)))
    if piece.offset:
        raise InputError(f"The offset {term.name!r} must hold numbers, such as the logarithm of an exposure.")
    _refuse_numbers_as_text(values)
    name = term.name if term.name in frame.columns else _without_category(term.name)
    codes, categories = _factorized(values, ordered=True)
    if piece.base is not None:
        base = _position(piece.base, categories, name)
        order = np.array([base, *np.delete(np.arange(len(categories)), base)])
        codes, categories = np.argsort(order)[codes], categories[order]
    return Variable(piece.text, name, term.columns, compact(codes), categories)


def read_identifier(text: str, frame: pd.DataFrame, ordered: bool = False) -> Variable:
    """Any column as categories, in order of appearance unless `ordered`."""
    term = parse_term(text, frame.columns)
    codes, categories = _factorized(term.values(frame), ordered)
    name = term.name if term.name in frame.columns else _without_category(term.name)
    return Variable(text, name, term.columns, compact(codes), categories)


def read_numbers(values: pd.Series) -> np.ndarray:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf" and np.isfinite(values.to_numpy()).all():
        return np.array(values, dtype=float)
    return np.array(numeric_frame(values).iloc[:, 0])


def read_counts(outcome: str, frame: pd.DataFrame) -> pd.Series:
    term = parse_term(outcome, frame.columns)
    numbers = read_numbers(term.values(frame))
    if (wrong := (numbers < 0) | (numbers != numbers.round()) | (numbers > 2**53)).any():
        raise InputError(
            f"The outcome {term.name!r} must hold counts (0, 1, 2, ...), but it is "
            f"{listed(pd.unique(numbers[wrong]), 3)} in row {listed(frame.index[wrong])}. Correct or drop those rows."
        )
    return pd.Series(numbers, frame.index, name=term.name)


def read_weights(weights: Any, frame: pd.DataFrame) -> np.ndarray | None:
    if weights is None:
        return None
    values = parse_term(weights, frame.columns).values(frame) if isinstance(weights, str) else weights
    numbers = read_numbers(aligned(values, frame.index, "weights").rename("weights"))
    if (numbers <= 0).any():
        raise InputError(f"Weights must be above 0, but not so in row {listed(frame.index[numbers <= 0])}. Drop those.")
    return numbers


def compact(whole_numbers: np.ndarray) -> np.ndarray:
    return whole_numbers.astype(np.min_scalar_type(int(whole_numbers.max())))


def compact_numbers(values: np.ndarray) -> np.ndarray:
    """The same numbers, as unsigned integers or in single precision if that loses nothing."""
    for kind in (np.uint8, np.uint16, np.float32):
        with np.errstate(invalid="ignore", over="ignore"):
            if (values[:100].astype(kind) == values[:100]).all() and ((small := values.astype(kind)) == values).all():
                return small
    return values


def _factorized(values: pd.Series, ordered: bool) -> tuple[np.ndarray, pd.Index]:
    codes, categories = pd.factorize(values, sort=ordered)
    if codes.min() < 0:
        aligned(values, values.index, f"Column {values.name!r}")  # names the rows that are missing
    return codes, pd.Index(np.asarray(categories), tupleize_cols=False)


def _without_category(name: str) -> str:
    return name[len(CATEGORY) + 1 : -1].strip("`") if name.startswith(f"{CATEGORY}(") else name


def _position(base: Any, categories: pd.Index, name: str) -> int:
    for position, category in enumerate(categories):
        if category == base or str(category) == str(base):
            return position
    raise InputError(f"No row has {base!r} in {name!r}, so it cannot be the base. {suggestion(base, categories)}")


def _refuse_numbers_as_text(values: pd.Series) -> None:
    """One stray "n/a" makes a column of ages text, which would silently become fifty dummies."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return
    distinct = Distinct.of(values.dropna().drop_duplicates()).text
    is_number = cells.is_quantity(distinct) | cells.is_date(distinct) | (values.dtype.kind in "mM")
    if is_number.sum() > max(2, len(distinct) / 2):
        strays = f" (such as {listed(map(repr, distinct[~is_number]), 3)})" if not is_number.all() else ""
        raise InputError(
            f"Column {values.name!r} looks numeric but holds text or dates{strays}. Convert it to numbers, "
            f"or write category({values.name}) for a dummy for each value."
        )
