"""What the text in a cell stands for: a number, a yes or no, a date or a missing value.

Each function takes a Series of text, usually the distinct values of a column.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

# Marks that could not be a name, and marks that could: NA is also a ticker, Namibia and North America.
MISSING_SIGNS = {"", ".", "..", "...", "-", "--", "–", "—", "?", "n/a", "n.a.", "n.a", "n/m", "n.m.", "n.d.", "<na>"}
MISSING_SIGNS |= {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "\\n"}
MISSING_SIGNS |= {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"}  # Stata's
MISSING_WORDS = {"na", "nan", "null"}
MISSING_NUMBERS = MISSING_SIGNS | MISSING_WORDS | {"none", "nm", "missing", "unknown", "not available"}

ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "1": 1.0, "no": 0.0, "n": 0.0, "false": 0.0, "0": 0.0}

NOT_ASCII = r"[^\x00-\x7f]"
_CURRENCY = "[A-Z]{0,3}[$€£¥₹₩]"
_UNIT = f"%|{_CURRENCY}"
_SPACE = "[ \u00a0\u202f\u2009]"
_PLAIN_SIGNS = str.maketrans("０１２３４５６７８９．，％－−–", "0123456789.,%---")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|\d{4}-(0\d|1[012])"
    rf"|(\d\d?[- ]?)?{_MONTH}[- ]?(\d\d?,? )?\d\d(\d\d)?)([ t]\d\d?:\d\d.*)?"
)


def as_text(cell: Any) -> str:
    """A cell as a person would type it, so that the number 7.0 is "7"."""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(int(cell)) if cell.is_integer() and abs(float(cell)) < 2**53 else str(cell)
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)


def spelled_marks(marks: Iterable[Any] | None) -> set[str]:
    """The marks of a setting such as `missing`, in lower case."""
    return {as_text(mark).strip().lower() for mark in marks or ()}


def marked_numbers(marks: Iterable[Any] | None) -> list[float]:
    """The numbers among such marks, each also as single precision holds it: -99.9 is -99.900002 there."""
    if not marks:
        return []
    values = numbers(pd.Series(list(spelled_marks(marks)), dtype="str"), ".").dropna()
    with np.errstate(over="ignore"):
        return [*values, *values[values % 1 != 0].astype(np.float32).astype(float)]


def numbers(text: pd.Series, decimal: str) -> pd.Series:
    """The numbers that the text spells with this decimal mark, and NaN where it spells none."""
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    ending = rf"({point}[0-9]*)?([eE][-+]?[0-9]+)?"
    plain = text.str.fullmatch(rf"[-+]?([0-9]+{ending}|{point}[0-9]+)")
    values = _floats(text.where(plain), decimal)
    dressed = text[~plain]
    dressed = dressed[dressed.str.contains("[0-9０-９]")]
    if len(dressed):
        bare = without_unit(dressed)
        if bare.str.contains(NOT_ASCII).any():
            bare = bare.str.translate(_PLAIN_SIGNS)
        bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(r"^(.+)-$", r"-\1", regex=True)
        mark = f"({group}|{_SPACE}|['’])"
        whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({mark}[0-9]{{3}})+|[1-9][0-9]?({group}[0-9]{{2}})+{group}[0-9]{{3}})"
        bare = bare.where(bare.str.fullmatch(rf"[-+]?({whole}{ending}|{point}[0-9]+)"))
        values[dressed.index] = _floats(bare.str.replace(mark, "", regex=True), decimal)
    return values.where(np.isfinite(values))


def units(text: pd.Series) -> pd.Series:
    """The percent or currency sign in each cell, or ""."""
    marked = text[text.str.contains(f"{_UNIT}|％")].str.replace("％", "%")
    return marked.str.extract(f"({_UNIT})")[0].reindex(text.index, fill_value="")


def without_unit(text: pd.Series) -> pd.Series:
    return text.str.replace(rf"{_SPACE}*({_UNIT}|％){_SPACE}*", "", n=1, regex=True)


def answers(text: pd.Series) -> pd.Series:
    """1 for yes, 0 for no and NaN for anything else."""
    lower = text.str.lower().str.rstrip(".")
    # Alone, F is as likely to mean female.
    known = ANSWERS | {"t": 1.0, "f": 0.0} if (lower == "t").any() and (lower == "f").any() else ANSWERS
    return lower[lower.isin(known)].map(known).astype(float).reindex(text.index)


def is_number(text: pd.Series) -> pd.Series:
    return numbers(text, ".").notna() | numbers(text, ",").notna()


def is_quantity(text: pd.Series) -> pd.Series:
    """Which cells hold a number, perhaps with a unit in words: "12 years", "USD 5", "3.2m"."""
    return is_number(text) | text.str.fullmatch(r"[A-Z]{3} -?[0-9][0-9.,]*|-?[0-9][0-9.,]* ?[A-Za-z.]{1,12}|-?[Ii]nf")


def is_code(text: pd.Series) -> pd.Series:
    """Which cells hold digits that would not survive as a number: 007, 12E3, or more than a float can hold."""
    codes = text.str.fullmatch("(0[0-9]+|[0-9]{2,}[eE][0-9]+|-?[0-9]{16,})")
    if codes.any():
        digits = text.str.lstrip("-")
        codes &= ~(digits.str.fullmatch("[1-9][0-9]{15}") & (digits < str(2**53)))
    return codes


def is_date(text: pd.Series) -> pd.Series:
    return text.str.lower().str.fullmatch(_DATE)


def is_compact_date(values: np.ndarray) -> np.ndarray:
    """Which whole numbers read as a date such as 20081231."""
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    return np.asarray((year >= 1900) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31))


def years(text: pd.Series) -> pd.Series:
    """The year in "2008", "FY2008", "31/12/2008" or "20081231", and NaN where there is none."""
    found = text.str.extract(r"(?<!\d)((?:19|20)\d\d)(?:[01]\d(?:[0-3]\d)?)?(?!\d)")[0].astype(float)
    return found.fillna(numbers(text, "."))


def _floats(text: pd.Series, decimal: str) -> pd.Series:
    spelled = text if decimal == "." else text.str.replace(",", ".")
    return pd.Series(spelled.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan), index=text.index)
