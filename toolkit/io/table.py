"""A table as its file holds it, whose columns are turned into numbers or text when they are asked for."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.io import cells
from toolkit.io.names import find_column, names_identifier
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting

_DASHES = ("-", "–", "—")
# A number with a point that could not be a code, such as the industry 62.01 or the day 31.12.
_SURELY_DECIMAL = r"^[-−(]|^0?\.|[,%$€£eE]|\.[0-9]{4}|[0-9]{3}\."


@dataclass(frozen=True, eq=False)
class Distinct:
    """A column by its distinct values, so that each is parsed once however many rows hold it."""

    column: pd.Series
    codes: np.ndarray  # (rows,) positions in `text`
    text: pd.Series  # stripped; "" for an empty cell
    stored: pd.Series  # the number, where the file holds one rather than its spelling

    @classmethod
    def of(cls, column: pd.Series) -> "Distinct":
        try:
            codes, values = pd.factorize(column, use_na_sentinel=False)
        except TypeError:  # cells that hold lists
            codes, values = pd.factorize(column.map(cells.as_text))
        if isinstance(column.dtype, pd.StringDtype):
            text, stored = pd.Series(values, dtype="str").fillna(""), pd.Series(np.nan, range(len(values)))
        else:
            text = pd.Series([cells.as_text(value) for value in values], dtype="str")
            stored = pd.Series([value if isinstance(value, Real | Decimal) else None for value in values], dtype=float)
        text = text.str.strip()
        accented = text.str.contains(cells.NOT_ASCII)
        if accented.any():
            text[accented] = text[accented].str.normalize("NFC").str.strip("\u200b\ufeff")
        return cls(column, codes, text, stored)

    def spread(self, values: pd.Series) -> pd.Series:
        """One value for each distinct cell, over the rows."""
        return pd.Series(values.array.take(self.codes), index=self.column.index, name=self.column.name)

    def share(self, which: pd.Series, among: pd.Series) -> float:
        """The share of rows, among those with one kind of cell, that have another."""
        rows = np.bincount(self.codes, minlength=len(self.text))
        return float(rows[which & among].sum() / max(rows[among].sum(), 1))

    def cite(self, which: pd.Series) -> str:
        """Some cells and where they are: "'ten' in row 4"."""
        rows = self.column.index[which.to_numpy()[self.codes]]
        return f"{listed(map(repr, self.text[which].unique()), 3)} in row {listed(rows)}"


@dataclass(frozen=True)
class Labels:
    """The value labels of a column in a Stata or SPSS file."""

    by_code: dict[Any, str]
    doubt: str | None = None  # why the column cannot be read until a setting says more
    order_unknown: bool = False  # whether the codes may or may not rank the labels


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # as messages call it
    cells: pd.DataFrame  # indexed by the row numbers that the user sees
    settings: ReadSettings = field(default_factory=ReadSettings)
    usual_decimal: str | None = None  # the mark to assume in "1.234" when no cell of the file settles it
    typed: bool = False  # whether the file gives each column a type, so that its text is text
    labelled: Mapping[str, Labels] = field(default_factory=dict)

    def refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self.name}: {problem}")

    def find(self, name: str) -> str | None:
        return find_column(name, self.cells.columns)

    def require(self, name: str, named_by: str) -> str:
        if (column := self.find(name)) is None:
            self.refuse(f"there is no column {name!r}, which {named_by} names. {suggestion(name, self.cells.columns)}")
        return column

    def require_settings(self) -> None:
        """Refuse a reading setting that names no column."""
        for option in ("text", "numbers", "ordered"):
            for name in getattr(self.settings, option):
                self.require(name, setting(option))

    def listed_in(self, names: tuple[str, ...], column: str) -> bool:
        return any(self.find(name) == column for name in names)

    def labels(self, name: str) -> Labels:
        return self.labelled.get(find_column(name, self.labelled) or "", Labels({}))

    def codes(self, name: str) -> pd.Series:
        """A column's cells, with the codes in place of any value labels."""
        column, by_code = self.cells[name], self.labels(name).by_code
        if by_code and isinstance(column.dtype, pd.CategoricalDtype):
            return column.astype(object).map({label: code for code, label in by_code.items()})
        return column

    def text(self, name: str) -> pd.Series:
        """A column as text, whatever it looks like."""
        return self._text(Distinct.of(self.cells[name]))

    def column(self, name: str, *, numeric: bool = False) -> pd.Series:
        """A column as numbers if all its cells are numbers or all are yes or no, and otherwise as text.

        Dates and categories keep their type. Codes such as 007, whole numbers under a name such as firm_id, and the
        text of a typed file stay text unless `numeric` is set.
        """
        column = self.cells[name]
        numeric = numeric or self.listed_in(self.settings.numbers, name)
        if self.listed_in(self.settings.text, name):
            return self.text(name)
        if doubt := self.labels(name).doubt:
            self.refuse(doubt)
        if isinstance(column.dtype, pd.CategoricalDtype) and not numeric:
            return self._categories(column)
        if self.listed_in(self.settings.ordered, name) and not numeric:
            self.refuse(
                f"column {name!r} has no label for each value to give it an order. Take it out of "
                f"{setting('ordered')}, and write its ranks as numbers."
            )
        if is_datetime64_any_dtype(column):
            return column
        if is_numeric_dtype(column) or is_bool_dtype(column):
            values = pd.Series(column.to_numpy(float, na_value=np.nan), index=column.index, name=name)
            too_long = column.dtype.kind in "iu" and values.abs().max() >= 2**53
            if not numeric and (too_long or _are_codes(name, values)):
                return self.text(name)
            return _compact(values.mask(values.isin(self._missing_numbers)))
        distinct = Distinct.of(column)
        present = ~self._marked(distinct, cells.MISSING_NUMBERS)
        if column.dtype == object and present.any():
            rows = present.to_numpy()[distinct.codes]
            if all(isinstance(cell, datetime.date) for cell in column[rows]):
                return column.where(rows, None).astype("datetime64[us]")  # which reach the year 9999
        spelled = distinct.stored.isna()
        if not numeric:
            as_typed = self.typed and cells.answers(distinct.text[present & spelled]).isna().any()
            if as_typed or cells.is_code(distinct.text[spelled | (distinct.stored.abs() >= 2**53)]).any():
                return self._text(distinct)
        zeros = self._zeros(distinct)
        values = self._numbers(distinct, present & ~zeros)
        if values is None or (not numeric and _are_codes(name, values)):
            return self._text(distinct)
        if self.settings.zero:
            values = values.mask(zeros, 0)
        elif zeros.any():
            self._refuse_accounting_dashes(distinct, values, zeros)
        return _compact(distinct.spread(values.mask(values.isin(self._missing_numbers))))

    def _text(self, distinct: Distinct) -> pd.Series:
        return distinct.spread(distinct.text.mask(self._marked(distinct, cells.MISSING_SIGNS)))

    def _categories(self, column: pd.Series) -> pd.Series:
        marks = cells.spelled_marks(self.settings.missing) | {""}
        kept = [each for each in column.cat.categories if cells.as_text(each).strip().lower() not in marks]
        ordered = column.cat.ordered or self.listed_in(self.settings.ordered, str(column.name))
        return column.cat.set_categories(kept, ordered=ordered)

    def _marked(self, distinct: Distinct, marks: set[str]) -> pd.Series:
        return distinct.text.str.lower().isin(marks | cells.spelled_marks(self.settings.missing))

    @cached_property
    def _missing_numbers(self) -> list[float]:
        return cells.marked_numbers(self.settings.missing)

    def _zeros(self, distinct: Distinct) -> pd.Series:
        """The cells that `zero` names, or else the dashes, with or without a currency."""
        marks = cells.spelled_marks(self.settings.zero) or set(_DASHES)
        text = distinct.text[distinct.text.str.len() <= max(map(len, marks)) + 8]
        text = text[~text.str.contains("[0-9]")]
        if text.empty:
            return pd.Series(False, distinct.text.index)
        return cells.without_unit(text).str.lower().isin(marks).reindex(distinct.text.index, fill_value=False)

    def _refuse_accounting_dashes(self, distinct: Distinct, values: pd.Series, dashes: pd.Series) -> None:
        """A dash is a missing value, unless it is padded as Excel's accounting format writes 0."""
        if values.notna().any() and not (values == 0).any():
            dash = str(cells.without_unit(distinct.text[dashes]).iloc[0])
            padded = ~distinct.column[dashes.to_numpy()[distinct.codes]].isin(_DASHES)
            if padded.any() and dash not in cells.spelled_marks(self.settings.missing):
                self.refuse(
                    f"column {distinct.column.name!r} has {distinct.cite(dashes)}, which is how accounts write 0. Set "
                    f"{setting('zero', [dash])} if it is 0, or "
                    f"{setting('missing', [*(self.settings.missing or ()), dash])} if it is missing."
                )

    def _numbers(self, distinct: Distinct, present: pd.Series) -> pd.Series | None:
        """The number in each distinct cell, or None if some cell holds none."""
        spelled = distinct.text[present & distinct.stored.isna()]
        answers = cells.answers(spelled)
        if answers.empty or (answers.notna().all() and distinct.stored[present].dropna().isin([0, 1]).all()):
            return distinct.stored.fillna(answers).where(present)
        readings = _readings(spelled, self.settings.decimal or ".,")
        if not readings:
            return None
        name = distinct.column.name
        if len(readings) == 2 and not readings["."].equals(readings[","]):
            doubtful = (readings["."] != readings[","]).reindex(present.index, fill_value=False)
            # A comma-separated file vouches for the point in "1.234", but not for the comma in "1,234".
            usual = None if spelled.str.contains(",").any() else self.usual_decimal
            mark = self._decimal or usual
            # No program writes 850 beside 1.200 and means decimals, whatever the other columns hold.
            if mark and mark != usual and _padded_beside_whole(spelled, mark):
                mark = None
            if mark is None or self.usual_decimal not in (None, mark):
                self.refuse(
                    f"column {name!r} has {distinct.cite(doubtful)}, where the mark could set off decimals or "
                    f"thousands. Name the decimal mark, with {setting('decimal', '.')} for a point or "
                    f"{setting('decimal', ',')} for a comma."
                )
            readings = {mark: readings[mark]}
        values = distinct.stored.fillna(next(iter(readings.values()))).where(present)
        units = cells.units(distinct.text[present & (values != 0)])
        # "15%" beside 0.2 may be 15 or 0.15, whereas "$15" beside 20 is plain enough.
        if (kinds := set(units.unique())) > {"%"} or len(kinds - {""}) > 1:
            rarest = (units == units.value_counts().index[-1]).reindex(present.index, fill_value=False)
            self.refuse(
                f"column {name!r} mixes units: it has {distinct.cite(rarest)}, unlike the other rows. "
                f"Write all of them in one unit, or keep the column as text with {setting('text', [name])}."
            )
        return values

    @cached_property
    def _decimal(self) -> str | None:
        """The decimal mark of the columns that can be read in only one way and are not codes, if they agree."""
        marks = set()
        for _, column in self.cells.select_dtypes(["object", "string"]).items():
            distinct = Distinct.of(column)
            spelled = distinct.text[~self._marked(distinct, cells.MISSING_NUMBERS) & distinct.stored.isna()]
            fitting = list(_readings(spelled, ".,"))
            if fitting == [","] or (fitting == ["."] and spelled.str.contains(_SURELY_DECIMAL).any()):
                marks.add(fitting[0])
        return marks.pop() if len(marks) == 1 else None


def refuse_stray_text(column: pd.Series, remedy: str, *, at_least: float = 0.5, decimal: str | None = None) -> None:
    """Refuse a text column that is mostly numbers, or mostly yes and no: a typo must not make it a category."""
    distinct = Distinct.of(column)
    present = ~distinct.text.str.lower().isin(cells.MISSING_NUMBERS)
    readings = [cells.numbers(distinct.text, mark).notna() for mark in decimal or ".,"]
    fitting = max([*readings, cells.answers(distinct.text).notna()], key=lambda fits: distinct.share(fits, present))
    strays = present & ~fitting
    share = max(distinct.share(fitting, present), distinct.share(cells.is_quantity(distinct.text), present))
    if strays.any() and share >= at_least:
        raise InputError(
            f"Column {column.name!r} looks like numbers, but has {distinct.cite(strays)}. Write a plain number there "
            f"or leave the cell empty; {remedy}."
        )


def _readings(text: pd.Series, marks: str) -> dict[str, pd.Series]:
    """The numbers under each decimal mark with which every cell is a number."""
    # A glance at the first cells spares parsing a long column of names.
    possible = [mark for mark in marks if cells.numbers(text.iloc[:20], mark).notna().all()]
    readings = {mark: cells.numbers(text, mark) for mark in possible}
    return {mark: values for mark, values in readings.items() if values.notna().all()}


def _padded_beside_whole(text: pd.Series, mark: str) -> bool:
    marked = text.str.contains(mark, regex=False)
    return bool(text[marked].str.endswith("0").any() and (text[~marked] != "0").any())


def _are_codes(name: str, values: pd.Series) -> bool:
    known = values.dropna()
    return names_identifier(name) and (known == known.round()).all() and (known.empty or not known.isin([0, 1]).all())


def _compact(values: pd.Series) -> pd.Series:
    """Whole numbers as integers, so that a column has one type whichever kind of file it came from."""
    return values.astype(np.int64) if ((values == values.round()) & (values.abs() < 2**53)).all() else values
