"""The year to which each row of a table belongs, and the rows of a study's years."""

from dataclasses import replace

import numpy as np
import pandas as pd

from toolkit.boards.dataset import YEAR
from toolkit.boards.seats.dates import date_of, parse_date, read_dates
from toolkit.boards.settings import YEAR_END, DataSettings
from toolkit.core.errors import listed
from toolkit.io import cells
from toolkit.io.names import words
from toolkit.io.table import Distinct, Table

Remark = tuple[str, str]  # a check of the audit, and what it found

_YEAR_NAMES = {"year", "yr", "fyear", "fy", "fiscalyear", "financialyear", "reportyear", "datayear", "yearend", "jahr"}
_YEAR_NAMES |= {"année", "annee", "año", "annualreportdate", "reportdate", "datadate", "meetingdate"}
_YEAR_NAMES |= {"period", "reptdt", "accper", "年度", "年份", "年"}


def year_columns(table: Table) -> list[str]:
    """The columns that are named as if they gave the year of each row."""
    return [name for name in table.cells.columns if "".join(words(name)) in _YEAR_NAMES]


def years_of(table: Table, column: str) -> pd.Series:
    """The calendar year in each cell."""
    distinct = Distinct.of(table.cells[column])
    years = cells.years(distinct.text)
    for at, cell in distinct.text[years.isna() & cells.is_date(distinct.text)].items():  # such as 31-Dec-21
        if (days := parse_date(cell) or parse_date(cell, "mdy")) and np.isfinite(days[1]):
            years[at] = date_of(days[1]).year
    return distinct.spread(years)


def dating_columns(source: DataSettings, tables: list[Table]) -> list[str | None]:
    """The column of years in each table. A table without one holds for every year."""
    if source.span is None and not source.year_column and not source.year_column_in_firms:
        return [None] * len(tables)
    seats, name = tables[0], source.year_column or YEAR
    if source.year_column_in_firms:
        tables[-1].require(source.year_column_in_firms, "year_column_in_firms")
    of_firms = [table.find(source.year_column_in_firms or name) for table in tables[1:]]
    if source.start_column:
        return [None, *of_firms]
    # Only the firms table may have years, unless the seats would then be counted across several.
    if source.year_column or source.years or year_columns(seats) or not any(of_firms):
        if source.years and not source.year_column and seats.find(name) is None:
            seats.refuse(
                "a panel needs the year of each seat. Name its column under [data] as year_column or, if the rows are "
                "appointments, name start_column and end_column."
            )
        return [seats.require(name, "year_column"), *of_firms]
    return [None, *of_firms]


def rows_of_years(
    table: Table, column: str, source: DataSettings, earlier: int, notes: list[Remark]
) -> tuple[Table, np.ndarray]:
    """The rows of the study's years and of some `earlier` ones, and the year of each."""
    years = _study_years(table, column, source, notes)
    first, last = source.span or (None, None)
    if first is None or last is None or not years.between(first, last).any():
        held = listed((f"{year:.0f}" for year in sorted(years.dropna().unique(), reverse=True)), 12)
        problem = "no year is chosen" if first is None else f"no row is of {span_words(source)}"
        table.refuse(
            f"{problem}; column {column!r} has {held or 'no years'}. Set year to one that it has, or years to the "
            "first and last of a panel."
        )
    if (undated := years.isna()).any():
        notes.append(("Left out", f"{table.name}: {column!r} gives no year in row {listed(years.index[undated])}."))
    wanted = years.between(first - earlier, last).to_numpy()
    return replace(table, cells=table.cells[wanted]), years.to_numpy()[wanted].astype(np.int64)


def closing_days(table: Table, column: str, source: DataSettings) -> np.ndarray | None:
    """The day on which each row's accounts close, if the column holds dates and not just years."""
    some = Distinct.of(table.cells[column].dropna().iloc[:1000]).text
    spans = [parse_date(cell) or parse_date(cell, "mdy") for cell in some[some != ""]]
    if sum(span is not None and span[1] - span[0] <= 31 for span in spans) <= len(spans) / 2:
        return None
    (dates,) = read_dates(table, [column], source.date_order)
    return np.where(np.isfinite(dates.last), dates.last, np.nan)


def span_words(source: DataSettings) -> str:
    first, last = source.span or ("", "")
    return f"{first}" if first == last else f"{first} to {last}"


def _study_years(table: Table, column: str, source: DataSettings, notes: list[Remark]) -> pd.Series:
    """A date counts in the year whose counting day is the first on or after it, unless Compustat's rule is chosen."""
    compustat = source.fiscal_year == "compustat"
    if (source.as_of == YEAR_END and not compustat) or (days := closing_days(table, column, source)) is None:
        return years_of(table, column)
    codes, distinct = pd.factorize(days)
    dates = list(map(date_of, distinct))
    if compustat:
        years = [date.year - (date.month <= 5) for date in dates]
    else:
        years = [date.year + (f"{date:%m-%d}" > source.as_of) for date in dates]
        rule = f"each year takes the accounts that closed in the twelve months up to its counting day, {source.as_of}"
        notes.append(("Dates", f"{table.name}: by {column!r}, {rule}."))
    return pd.Series(np.array([*years, np.nan])[codes], table.cells.index)
