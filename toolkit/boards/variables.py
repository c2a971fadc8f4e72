"""The columns that a study uses, each read for its purpose and checked in the file that holds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_scalar

from toolkit.core.errors import InputError, listed, suggestion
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
        for term in use.terms:
            values = term.values(column.to_frame()) if term.transform else column
            if not is_numeric_dtype(values) and values.nunique() > MAX_CATEGORIES:
                raise InputError(
                    f"Column {name!r} has {values.nunique():,} categories; the limit is {MAX_CATEGORIES}. "
                    "Group them, or take the column out of the study."
                )
    except InputError as error:
        table.refuse(str(error).replace("Column", "column", 1))
    return column


def only_yeses(column: pd.Series) -> bool:
    return bool(is_numeric_dtype(column) and column.hasnans and column.min() == column.max() == 1)


def in_sample(name: str, rule: Mapping[str, Any], seats: pd.DataFrame) -> np.ndarray:
    """Which seats have one of the wanted values in each column of `rule`."""
    chosen = np.ones(len(seats), dtype=bool)
    for column, wanted in rule.items():
        codes, held = pd.factorize(seats[column])
        keys = [_key(value) for value in held]
        values = list(wanted) if isinstance(wanted, list | tuple | set | frozenset | range) else [wanted]
        for value in values:
            # A number that no seat has, as in a range of ages, is harmless. A word that none has is a slip.
            if not is_scalar(value) or (_key(value) not in keys and (isinstance(_key(value), str) or len(values) == 1)):
                raise InputError(
                    f"Sample {name!r} asks for {value!r} in column {column!r}, which no seat has. "
                    f"{suggestion(value, sorted(map(cells.as_text, held)))} "
                    "A sample lists values; it is never run as code."
                )
        accepted = {_key(value) for value in values}
        chosen &= np.array([*(key in accepted for key in keys), False])[codes]
    return chosen


def _key(value: Any) -> str | float:
    """A value in the form in which samples compare it: "Yes", true, "01" and 1 are one."""
    text = folded(cells.as_text(value)).rstrip(".")
    try:
        return cells.ANSWERS[text] if text in cells.ANSWERS else float(text) if text[-1:].isdigit() else text
    except ValueError:
        return text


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
    if guessed and not names_identifier(name):
        refuse_stray_text(
            column, f"if these are categories, write the term as category({name})", decimal=table.settings.decimal
        )
        if distinct.share(cells.is_number(distinct.text), present) > 0.5:
            raise InputError(
                f"Column {name!r} has {distinct.cite(cells.is_code(distinct.text))}, which could be codes or amounts. "
                f'For codes write the term as category({name}); for amounts set numbers = ["{name}"].'
            )
    elif not declared and not use.terms and not names_identifier(name):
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
