"""The columns that a study uses, each read for its purpose and checked in the file that holds it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from toolkit.boards.variables.codes import refuse_missing_codes
from toolkit.core.errors import InputError, listed
from toolkit.io import cells
from toolkit.io.limits import MAX_CATEGORIES
from toolkit.io.names import folded, names_identifier
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting
from toolkit.io.table import Distinct, Table, refuse_stray_text
from toolkit.terms.term import CATEGORY, TRANSFORMS, Term

_BY_GOWER = ' To cluster on categories, set measure = "gower" under [clustering].'


@dataclass(frozen=True)
class Use:
    """What a study does with one column."""

    terms: tuple[Term, ...] = ()  # none for a column that only picks a sample
    numeric: bool = False  # whether only numbers will do
    feature: bool = False  # whether it is clustered on as it is
    absorbed: bool = False  # whether its values are the levels of an absorbed effect
    regressor: bool = False  # whether it enters a regression as it is
    computed: bool = False  # whether an expression reads it

    @property
    def measured(self) -> bool:
        return self.computed or any(term.transform != CATEGORY for term in self.terms)


def read_columns(table: Table, uses: dict[str, Use], ids: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Every column. A doubt about one that the study does not use is no reason to stop: it stays text."""
    columns = {}
    for name in table.cells.columns:
        if name in ids:
            if name in uses and uses[name].numeric:
                table.refuse(f"column {name!r} holds identifiers, so it cannot be a feature. Take it out.")
            columns[name] = ids[name]
        elif name in uses:
            columns[name] = read_variable(table, name, uses[name])
        else:
            try:
                columns[name] = table.column(name)
            except InputError:
                columns[name] = table.text(name)
    return columns


def read_variable(table: Table, name: str, use: Use) -> pd.Series:
    """The column as numbers or as categories. A cell that fits neither is refused, by its row."""
    numeric = use.numeric or any(term.transform in TRANSFORMS for term in use.terms)
    column = table.column(name, numeric=numeric)
    if column.isna().all():
        table.refuse(f"column {name!r} has no values. Fill it in, or take it out of the study.")
    try:
        if is_numeric_dtype(column):
            if (infinite := np.isinf(column)).any():
                raise InputError(
                    f"Column {name!r} is infinite in row {listed(column.index[infinite])}. "
                    "Correct or empty those cells."
                )
            if (use.terms or not use.numeric) and only_yeses(column):
                raise InputError(
                    f"Column {name!r} is either yes or empty, which could mean no or unknown. "
                    f'If it means no, set blank_is_no = ["{name}"]; otherwise take the column out of the study.'
                )
        else:
            column = _categories(table, column, use, numeric)
    except InputError as error:
        table.refuse(str(error).replace("Column", "column", 1))
    if use.feature:
        refuse_unknown_order(table, name)
    if use.measured:
        refuse_missing_codes(table, column)
    try:
        check_terms(column, use)
    except InputError as error:
        table.refuse(str(error).replace("Column", "column", 1))
    return column


def check_terms(column: pd.Series, use: Use) -> None:
    """Refuse a column on which one of its terms is undefined, or has too many categories."""
    if use.numeric and not is_numeric_dtype(column):
        raise InputError(f"Column {column.name!r} must hold numbers, but holds categories.{_BY_GOWER}")
    for term in use.terms:
        values = term.values(column.to_frame())
        if not is_numeric_dtype(values) and values.nunique() > MAX_CATEGORIES:
            raise InputError(
                f"Column {column.name!r} has {values.nunique():,} categories; the limit is {MAX_CATEGORIES}. Group "
                "them, list the column as absorb under [regression], or take it out of the study."
            )


def refuse_unknown_order(table: Table, name: str) -> None:
    """Refuse to cluster on value labels that may be ranks or mere names: the distances would differ."""
    if (labels := table.labels(name)).order_unknown:
        table.refuse(
            f"column {name!r} has the labels {listed(map(repr, labels.by_code.values()))}, and the file does not say "
            f"whether they are ranks. Set {setting('ordered', [*table.settings.ordered, name])} if they are, in that "
            f"order, or {setting('text', [*table.settings.text, name])} if they are not."
        )


def only_yeses(column: pd.Series) -> bool:
    return bool(is_numeric_dtype(column) and column.hasnans and column.min() == column.max() == 1)


def _categories(table: Table, column: pd.Series, use: Use, numeric: bool) -> pd.Series:
    name = str(column.name)
    declared = isinstance(column.dtype, pd.CategoricalDtype) or table.listed_in(table.settings.text, name)
    distinct = Distinct.of(column)
    present = distinct.text != ""
    guessed = not declared and any(term.transform != CATEGORY for term in use.terms)
    if (guessed or numeric) and (
        is_datetime64_any_dtype(column) or distinct.share(cells.is_date(distinct.text), present) > 0.5
    ):
        raise InputError(
            f"Column {name!r} holds dates. Add a column of numbers, such as an age in years, and use that."
        )
    if numeric:
        plain = all(term.transform is None for term in use.terms)
        refuse_stray_text(
            column, "a mark for a missing value can be named under missing", decimal=table.settings.decimal
        )
        by_gower = _BY_GOWER if use.terms and plain else ""
        raise InputError(
            f"Column {name!r} must hold numbers, but has {distinct.cite(present & ~cells.is_number(distinct.text))}. "
            f"Recode it as numbers or as 0 and 1, or take it out of the study.{by_gower}"
        )
    as_codes = use.regressor and names_identifier(name) and not declared and present.sum() > 2
    if as_codes and distinct.share(cells.is_number(distinct.text), present) > 0.5:
        raise InputError(
            f"Column {name!r} is named like an identifier, so its numbers are read as codes. For a dummy for each, "
            f"write the term as category({name}); if they are amounts, set {setting('numbers', [name])}."
        )
    if guessed and not names_identifier(name):
        refuse_stray_text(
            column, f"if these are categories, write the term as category({name})", decimal=table.settings.decimal
        )
        if distinct.share(cells.is_number(distinct.text), present) > 0.5:
            codes = present if table.typed else cells.is_code(distinct.text)
            raise InputError(
                f"Column {name!r} has {distinct.cite(codes)} as text, which could be codes or amounts. "
                f'For codes write the term as category({name}); for amounts set numbers = ["{name}"].'
            )
    elif not declared and not use.terms and not use.absorbed and not names_identifier(name):
        refuse_stray_text(column, f'if these are categories, set text = ["{name}"]')
    return tidy_categories(column, table.settings)


def tidy_categories(column: pd.Series, settings: ReadSettings) -> pd.Series:
    """A column of categories, each in one spelling. One that may mean a missing value is refused."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    distinct = Distinct.of(column)
    marks = distinct.text.str.lower().isin(cells.MISSING_WORDS)
    if marks.any() and settings.missing is None:
        raise InputError(
            f"Column {column.name!r} has {distinct.cite(marks)}, which could be a category or a missing value. Set "
            f"{setting('missing', [distinct.text[marks].iloc[0]])} if it is missing, or {setting('missing', [])} if it "
            "is a category."
        )
    return distinct.spread(_commonest_spelling(distinct).where(distinct.text != ""))


def _commonest_spelling(distinct: Distinct) -> pd.Series:
    """Each cell in the spelling that most rows give it, so that "Male" and "male" are one category."""
    spellings = pd.DataFrame({"text": distinct.text, "rows": np.bincount(distinct.codes)})
    spellings["key"] = distinct.text.map(folded).str.rstrip(".")
    ranked = spellings.sort_values(["rows", "text"], ascending=[False, True])
    return ranked.groupby("key")["text"].transform("first").sort_index()
