"""Rows that sum up the other rows of a table. They show in their values: there is also a firm called Total.

A row is a summary if most of its numbers equal one statistic of the other rows, to the digits shown, and it is either
named for that statistic or would hardly agree so well by chance.
"""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from toolkit.io import cells
from toolkit.io.spelling import setting
from toolkit.io.table import Distinct

LAST_ROWS = 10  # how many rows at the end may be summaries
BY_CHANCE = 1e-5  # how unlikely its agreement must be, for a row without such a name

_MOST_COLUMNS = 20
_FIRST_GROUP = 2000  # how far down the first subtotal is looked for
_NAMES = {
    "sum": "(grand |sub-?)?totals?|sum|summe|gesamt|totale?|totalt|[合總总小][計计]",
    "mean": "average|mean|avg|mittelwert|moyenne|平均[值數数]?",
    "median": "median|中位[數数]",
    "min": "min|minimum",
    "max": "max|maximum",
    "sd": r"sd|st(d|andard)\.? ?(dev|deviation)?",
    "count": "n|count|obs|observations",
}
_NAME = re.compile(
    f"({'|'.join(f'(?P<{statistic}>{names})' for statistic, names in _NAMES.items())})" + r"\.?:?( ?[(（].*[)）])?:?",
    re.IGNORECASE,
)
# A row of totals often gives the mean of a ratio.
_UNNAMED = (("sum", "mean"), ("median",), ("min",), ("max",), ("sd",))


def is_summary_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def without_summaries(table: pd.DataFrame, *, check_first: bool = True) -> tuple[pd.DataFrame, str | None]:
    """The table above the summaries that end it. With it, the problem if a row is in doubt or lies among the data."""
    count = len(table)
    columns = _number_columns(table) if count > 2 else []
    if not columns:
        return table, None
    for row in sorted({*range(max(2, count - LAST_ROWS), count), *_first_subtotal(columns)}):
        if statistic := _statistic(table, columns, row, slice(row, None)):
            names = [_name(table, below) for below in range(row, min(count, row + LAST_ROWS))]
            if statistic != "large" and all(names) and row + len(names) == count:
                return table.iloc[:row], None
            ends = f"If the data end above it, set {setting('last_row', int(table.index[row - 1]))}"
            remedy = ends if row >= count - LAST_ROWS else "Delete the subtotals"
            return table.iloc[:row], (
                f"row {table.index[row]} {_looks(statistic)} the rows above it. {remedy}; if every row is data, set "
                f"{setting('last_row', int(table.index[-1]))}."
            )
    if check_first and (statistic := _statistic(table, columns, 0, slice(0, 1))) not in (None, "large"):
        return table, (
            f"row {table.index[0]} {_looks(statistic)} the rows below it. Set "
            f"{setting('first_row', int(table.index[1]))} to leave it out, or "
            f"{setting('first_row', int(table.index[0]))} if it is data."
        )
    return table, None


@dataclass(frozen=True, eq=False)
class _Numbers:
    """A column of numbers."""

    values: np.ndarray  # distinct and ascending; the last is NaN
    codes: np.ndarray  # (rows,) positions in `values`
    counts: np.ndarray

    def at(self, rows: int | slice) -> np.ndarray:
        return np.asarray(self.values[self.codes[rows]])

    def without(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """The values of the other rows, and how many have each."""
        counts = (self.counts - np.bincount(self.codes[rows], minlength=len(self.counts)))[:-1]
        return self.values[:-1][counts > 0], counts[counts > 0]


def _number_columns(table: pd.DataFrame) -> list[_Numbers]:
    some = table.iloc[[*range(min(len(table), LAST_ROWS)), *range(len(table))[-LAST_ROWS:]]]
    text = pd.Series([cells.as_text(cell).strip() for cell in some.to_numpy(object).ravel()], dtype="str")
    mostly_numbers = cells.is_number(text).to_numpy().reshape(some.shape).mean(axis=0) > 1 / 3
    # Codes such as 007 are not added up, and a long table has very many of them.
    codes_only = text.str.fullmatch("0[0-9]+").to_numpy(bool).reshape(some.shape).any(axis=0)
    found = []
    for position in np.flatnonzero(mostly_numbers & ~codes_only)[:_MOST_COLUMNS]:
        numbers = _loosely(table.iloc[:, position])
        values, places = np.unique(np.append(numbers[0], np.nan), return_inverse=True)
        codes = places.astype(np.int32)[numbers[1]]
        found.append(_Numbers(values, codes, np.bincount(codes, minlength=len(values))))
    return found


def _loosely(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The number in each distinct cell under whichever decimal mark fits better, and each row's cell."""
    if column.dtype.kind in "iuf":
        codes, held = pd.factorize(column.to_numpy(float, na_value=np.nan), use_na_sentinel=False)
        return np.where(np.isfinite(held), held, np.nan), codes
    distinct = Distinct.of(column)
    text = distinct.text[distinct.stored.isna()]
    some, mark = text.iloc[:200], "."
    if some.str.contains(r",|\.[0-9]{3}\b").any():
        # Where both fit, thousands are the safer reading: three decimals throughout add up as well either way.
        readings = {each: cells.numbers(some, each) for each in ".,"}
        mark = max(readings, key=lambda each: (readings[each].count(), readings[each].abs().sum()))
    numbers = distinct.stored.fillna(cells.numbers(text, mark)).to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan), distinct.codes


def _first_subtotal(columns: list[_Numbers]) -> list[int]:
    """The first row, if any, in which most numbers are the sum of all those above."""
    top = np.column_stack([column.at(slice(_FIRST_GROUP)) for column in columns])
    above = np.nancumsum(top, axis=0)[1:-1]
    agree = np.isclose(top[2:], above, rtol=1e-4, atol=0) & (above != 0)
    return (np.flatnonzero(agree.sum(axis=1) > np.isfinite(top[2:]).sum(axis=1) / 2)[:1] + 2).tolist()


def _name(table: pd.DataFrame, row: int) -> str | None:
    """The statistic for which a row is named, unless that word is one of its column's usual values."""
    for position, cell in enumerate(table.iloc[row].tolist()):
        if isinstance(cell, str) and cell.strip() and not cell.strip()[0].isdigit():
            found = _NAME.fullmatch(cell.strip())
            if found is None or (table.iloc[:, position] == cell).sum() > 1:
                return None
            return next(statistic for statistic in _NAMES if found[statistic])
    return None


def _statistic(table: pd.DataFrame, columns: list[_Numbers], row: int, aside: slice) -> str | None:
    """What a row is of the rows that are not set `aside`; "large" for a Total that exceeds but is not their sum."""
    named = _name(table, row)
    filled, chances, exceeds = list[_Numbers](), list[dict[str, float]](), list[bool]()
    for column in columns:
        if sum(not each for each in chances) > len(columns) / 2 and not named:
            return None
        values, counts = column.without(aside)
        if not np.isnan(value := float(column.at(row))) and counts.sum() > 1:
            filled.append(column)
            chances.append(_chances(value, values, counts, slack=5e-3 if named else 0))
            exceeds.append(value > values[-1])
    if named and sum(named in each for each in chances) > len(chances) / 2:
        return named
    first = table.iloc[: 100 + LAST_ROWS, 0].map(cells.as_text)
    unlabelled = cells.as_text(table.iat[row, 0]) == "" and (first == "").sum() <= 1
    for statistics in _UNNAMED:
        agreeing = [at for at, each in enumerate(chances) if each.keys() & statistics]
        if len(agreeing) > len(chances) / 2:
            chance = math.prod(min(chances[at].get(each, 1) for each in statistics) for at in agreeing)
            chance *= math.comb(len(chances), len(agreeing)) / (len(table) if unlabelled else 1)
            if chance < BY_CHANCE and not _has_twin([filled[at] for at in agreeing], row, aside):
                return max(statistics, key=lambda each: sum(each in found for found in chances))
    return "large" if named == "sum" and exceeds and all(exceeds) else None


def _chances(value: float, values: np.ndarray, counts: np.ndarray, slack: float) -> dict[str, float]:
    """For each statistic that `value` equals, the chance that an ordinary value of the column would do so."""
    rows, total = int(counts.sum()), float((values * counts).sum())  # a dot product would wake BLAS's threads
    middle = values[np.searchsorted(counts.cumsum(), [(rows - 1) // 2, rows // 2], side="right")]
    with np.errstate(over="ignore", invalid="ignore"):
        spread = math.sqrt((np.square(values - total / rows) * counts).sum() / (rows - 1))
    statistics = {"sum": total, "mean": total / rows, "median": middle.mean(), "min": values[0], "max": values[-1]}
    statistics |= {"sd": spread, "count": rows}
    digit = 10.0 ** min(int(Decimal(f"{value:.12g}").normalize().as_tuple().exponent), 0)
    chances = {}
    for name, expected in statistics.items():
        error, allowed = abs(value - expected), digit / 2 + max(slack, 1e-7) * abs(value)
        if name == "sum":  # each row was rounded too
            allowed += min(digit * math.sqrt(rows), 5e-3 * abs(value))
        if error <= allowed:
            near, gaps = max(error, digit / 2), np.abs(values - value)
            # The density there, from the gap to the third nearest value.
            nearest = np.argsort(gaps, kind="stable")[:3]
            reach = max(gaps[nearest[-1]], near)
            chances[name] = max(counts[gaps <= near].sum(), counts[nearest].sum() * near / reach) / rows
    return chances


def _has_twin(columns: list[_Numbers], row: int, aside: slice) -> bool:
    """Whether a row of data has the same numbers, as the seats of one firm do."""
    same = np.logical_and.reduce([column.codes == column.codes[row] for column in columns])
    same[aside] = False
    return bool(same.any())


def _looks(statistic: str) -> str:
    if statistic == "large":
        return "is called a total, and exceeds but does not add up"
    words = {"min": "minimum", "max": "maximum", "sd": "standard deviation"}
    return f"holds the {words.get(statistic, statistic)} of"
