"""From a formula and a table to the arrays that a count model is fitted on."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed
from toolkit.core.rows import aligned, numeric_frame
from toolkit.io import cells
from toolkit.io.names import find_column
from toolkit.io.table import Distinct
from toolkit.terms.term import Term, parse_term

INTERCEPT = "Intercept"
_MOST_COLUMNS = 2_000
_MOST_CELLS = 250_000_000  # 2 GB for each copy of the matrix


@dataclass(frozen=True, eq=False)
class Design:
    """The regressors, each kept as its distinct values and a code for each row: about a fifth of the matrix."""

    names: tuple[str, ...]  # the intercept first
    levels: tuple[np.ndarray, ...]  # for each column, its values after centring and scaling
    codes: tuple[np.ndarray, ...]  # for each column, (rows,) positions in its levels
    centres: np.ndarray  # (columns,)
    scales: np.ndarray  # (columns,)

    def matrix(self) -> np.ndarray:
        """(rows, columns), centred and scaled so that no unit of measurement can upset the fit."""
        matrix = np.empty((len(self.codes[0]), len(self.names)))
        for start in range(0, len(matrix), 4096):  # in blocks that stay in cache while their columns are filled
            rows = slice(start, start + 4096)
            for j, (levels, codes) in enumerate(zip(self.levels, self.codes, strict=True)):
                matrix[rows, j] = levels.take(codes[rows])
        return matrix

    def to_raw_units(self) -> np.ndarray:
        """(columns, columns): turns coefficients of `matrix` into coefficients of the data's own columns."""
        change = np.diag(1 / self.scales)
        change[0, 1:] = -self.centres[1:] / self.scales[1:]
        return change

    def firm_variables(self, firms: np.ndarray, periods: np.ndarray | None) -> list[str]:
        cells = firms if periods is None else firms.astype(np.intp) * (int(periods.max()) + 1) + periods
        return [
            name
            for name, codes in zip(self.names[1:], self.codes[1:], strict=True)
            if constant_within(codes, cells) and (periods is None or not constant_within(codes, periods))
        ]

    def moved(self, variables: Collection[str], donors: np.ndarray) -> "Design":
        """The design in which each row takes `variables` from its donor."""
        pairs = zip(self.names, self.codes, strict=True)
        return replace(self, codes=tuple(codes[donors] if name in variables else codes for name, codes in pairs))


def constant_within(values: np.ndarray, groups: np.ndarray) -> bool:
    of_group = np.zeros(int(groups.max()) + 1, dtype=values.dtype)
    of_group[groups] = values
    return bool((of_group[groups] == values).all())


def read_design(terms: Sequence[str], data: pd.DataFrame) -> Design:
    """An intercept, each numeric term, and a dummy for every category but the first of each other term."""
    columns = [(INTERCEPT, np.ones(1), np.zeros(len(data), dtype=np.uint8))]
    for term in dict.fromkeys(_term(text, data.columns) for text in terms):
        values = term.values(data).infer_objects()
        if pd.api.types.is_numeric_dtype(values):
            codes, levels = pd.factorize(numeric_frame(values).to_numpy()[:, 0])
            columns.append((term.name, levels, compact(codes)))
        else:
            if term.transform is None:
                _refuse_numbers_as_text(values)
            columns += _dummies(term.column, values, len(columns))
    names, all_levels, all_codes = zip(*columns, strict=True)
    if len(set(names)) < len(names):
        repeated = {name for name in names if names.count(name) > 1}
        raise InputError(f"More than one term is called {listed(map(repr, repeated))}. Drop or rename one.")
    centres, scales = np.zeros(len(names)), np.ones(len(names))
    for j, (levels, codes) in enumerate(zip(all_levels[1:], all_codes[1:], strict=True), start=1):
        shares = np.bincount(codes, minlength=len(levels)) / len(codes)
        centres[j] = (shares * levels).sum()
        # A column that varies only by rounding error is constant, and scaling must not blow that error up.
        varies = np.ptp(levels) > 1e-13 * abs(centres[j])
        scales[j] = np.sqrt((shares * (levels - centres[j]) ** 2).sum()) if varies else np.inf
    scaled = tuple((levels - centre) / scale for levels, centre, scale in zip(all_levels, centres, scales, strict=True))
    return Design(names, scaled, all_codes, centres, scales)


def read_counts(outcome: str, data: pd.DataFrame) -> pd.Series:
    values = numeric_frame(parse_term(outcome, data.columns).values(data)).iloc[:, 0]
    if (wrong := (values < 0) | (values != values.round()) | (values > 2**53)).any():
        raise InputError(
            f"The outcome {values.name!r} must hold counts (0, 1, 2, ...), but it is "
            f"{listed(values[wrong].unique(), 3)} in row {listed(values.index[wrong])}. Correct or drop those rows."
        )
    return values


def read_weights(weights: Any, data: pd.DataFrame) -> np.ndarray | None:
    if weights is None:
        return None
    values = parse_term(weights, data.columns).values(data) if isinstance(weights, str) else weights
    numbers = numeric_frame(aligned(values, data.index, "weights").rename("weights")).to_numpy()[:, 0]
    if (numbers <= 0).any():
        raise InputError(f"Weights must be above 0, but not so in row {listed(data.index[numbers <= 0])}. Drop those.")
    return numbers


def read_codes(column: str, data: pd.DataFrame, ordered: bool = False) -> np.ndarray:
    """Codes 0, 1, ... for a column of identifiers, in order of appearance unless `ordered`."""
    return compact(pd.factorize(aligned(data[column], data.index, f"Column {column!r}"), sort=ordered)[0])


def compact(whole_numbers: np.ndarray) -> np.ndarray:
    return whole_numbers.astype(np.min_scalar_type(int(whole_numbers.max())))


def _term(text: str, columns: pd.Index) -> Term:
    """Other tools' formulas hold arithmetic, for which the nearest column's name would be the wrong advice."""
    try:
        return parse_term(text, columns)
    except InputError as error:
        names = re.split(r"[*:^/|()]| - ", text)
        arithmetic = re.search(r"[*:^/|]| - ", text) or text.count("(") != text.count(")")
        if text == "0" or (arithmetic and any(find_column(name, columns) for name in names)):
            raise InputError(
                f"{text!r} is not a term. A formula has no interactions or arithmetic, and always an intercept. "
                "Add the product or the sum to the data as a column, or use log1p(x) or square(x)."
            ) from error
        raise


def _dummies(column: str, values: pd.Series, columns_so_far: int) -> list[tuple[str, np.ndarray, np.ndarray]]:
    codes, categories = pd.factorize(aligned(values, values.index, f"Column {column!r}"), sort=True)
    width = columns_so_far + len(categories)
    if width > _MOST_COLUMNS or width * len(codes) > _MOST_CELLS:
        raise InputError(
            f"Column {column!r} has {len(categories):,} categories, too many for a dummy each on {len(codes):,} rows. "
            "Merge the rare ones, or leave it out."
        )
    if len(categories) == 1:
        return [(column, np.ones(1), compact(codes))]
    return [
        (f"{column}: {category}", np.array([0.0, 1.0]), compact(codes == code))
        for code, category in enumerate(categories)
        if code > 0
    ]


def _refuse_numbers_as_text(values: pd.Series) -> None:
    """One stray "n/a" makes a column of ages text, which would silently become fifty dummies."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return
    distinct = Distinct.of(values.dropna()).text
    is_number = cells.is_quantity(distinct) | cells.is_date(distinct) | (values.dtype.kind in "mM")
    if is_number.sum() > max(2, len(distinct) / 2):
        strays = f" (such as {listed(map(repr, distinct[~is_number]), 3)})" if not is_number.all() else ""
        raise InputError(
            f"Column {values.name!r} looks numeric but holds text or dates{strays}. Convert it to numbers, "
            f"or write category({values.name}) for a dummy for each value."
        )
