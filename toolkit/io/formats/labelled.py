"""Stata and SPSS files, with their dates and value labels."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.core.errors import listed
from toolkit.io import cells
from toolkit.io.formats.encodings import codec_name, wrong_encoding
from toolkit.io.limits import check_size
from toolkit.io.names import find_column, names_identifier, words
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting
from toolkit.io.table import Labels

# By how a display format begins: the day that is counted from, the unit, and the units in one step.
_CLOCKS = {
    r"%-?t?d": ("1960-01-01", "D", 1),
    r"%-?t[cC]": ("1960-01-01", "ms", 1),
    r"%-?tm": ("1960-01", "M", 1),
    r"%-?tq": ("1960-01", "M", 3),
    r"%-?th": ("1960-01", "M", 6),
    r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR": ("1582-10-14", "ms", 1000),
}
_DEGREES = "low lower lowest medium mid middle moderate high higher highest small large big poor fair average good"
_DEGREES += " excellent bad weak strong agree disagree neutral never rarely sometimes often always none some few many"
_SCALE_WORDS = {*_DEGREES.split(), "低", "中", "高", "小", "大"}


def read_labelled(path: Path, settings: ReadSettings) -> tuple[pd.DataFrame, dict[str, Labels]]:
    """The table, and the labels of each column that has some."""
    table, about = _read(path, settings)
    table.index = pd.RangeIndex(1, len(table) + 1)
    for name, shown_as in about.original_variable_types.items():
        for start, clock in _CLOCKS.items():
            if re.match(start, shown_as or "") and is_numeric_dtype(table[name]):
                table[name] = _dates(table[name], *clock)
    labelled = {}
    for name, labels in about.variable_value_labels.items():
        if table[name].dtype.kind != "M" and not _named(settings.numbers, name):
            by_code = {code: label.strip() or cells.as_text(code) for code, label in labels.items()}
            table[name], labelled[name] = _labelled(table[name], by_code, about.variable_measure.get(name), settings)
    return table, labelled


def _read(path: Path, settings: ReadSettings) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    encoding: str | None = codec_name(settings.encoding).replace("_", "-")  # as iconv spells it
    with path.open("rb") as file:
        # Stata 14, whose format is number 118, was the first to fix an encoding. SPSS names its own.
        if re.search(rb"<release>(11[89]|1[2-9])", file.read(40)) or (
            read is pyreadstat.read_sav and not settings.encoding
        ):
            encoding = None
    try:
        _, about = read(path, metadataonly=True, encoding=encoding)
        check_size(path.name, about.number_rows or 0, about.number_columns or 0)
        return read(path, encoding=encoding, disable_datetime_conversion=True)
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error):
            raise wrong_encoding(path.name, settings.encoding, error, "Unicode") from None
        raise


def _dates(counts: pd.Series, origin: str, unit: str, step: int) -> pd.Series:
    """In microseconds, which reach the year 9999."""
    known = counts.notna().to_numpy()
    steps = np.floor(counts.to_numpy(float)[known] * step).astype(np.int64).astype(f"timedelta64[{unit}]")
    dates = np.full(len(counts), "NaT", dtype="datetime64[us]")
    dates[known] = np.datetime64(origin) + steps
    return pd.Series(dates, counts.index)


def _labelled(
    codes: pd.Series, by_code: dict[Any, str], measure: str | None, settings: ReadSettings
) -> tuple[pd.Series, Labels]:
    """A column as its labels if they name all its codes, and otherwise as the codes."""
    name = str(codes.name)
    marks = cells.MISSING_SIGNS | cells.spelled_marks(settings.missing)
    absent = [code for code, label in by_code.items() if {label.lower(), cells.as_text(code).lower()} & marks]
    codes = codes.mask(codes.isin([*absent, *cells.marked_numbers(settings.missing)]))
    held = sorted(codes.dropna().unique())
    labels = {code: by_code[code] for code in held if code in by_code}
    if _named(settings.text, name):
        return codes.map({code: labels.get(code, cells.as_text(code)) for code in held}), Labels({})
    if not labels or names_identifier(name) or set(held) <= {0, 1}:
        return codes, Labels(labels)
    if any(label == cells.as_text(code) for code, label in labels.items()):
        labels = {code: label for code, label in labels.items() if not _spells(label, code)}
    if len(labels) < len(held):
        doubt = _doubt(codes, labels, "numbers", settings) if labels and is_numeric_dtype(codes) else None
        return codes, Labels(labels, doubt)
    text = pd.Series(labels)
    if not text.is_unique:
        return codes, Labels(labels)
    for values in (cells.answers(text), cells.numbers(text, ".").mask(cells.is_code(text))):
        if values.notna().all():  # such as years that were encoded as 1, 2, 3
            return codes.map(values), Labels({})
    ordered = True if _named(settings.ordered, name) else _is_ordered(list(text), measure)
    if ordered:  # a step that no row has still lies between its neighbours
        between = [code for code in by_code if type(code) is not str and held[0] < code < held[-1]]
        text = pd.Series({code: by_code[code] for code in between if code not in absent} | labels).sort_index()
    column = codes.map(text).astype(pd.CategoricalDtype(text.unique(), bool(ordered)))
    odd = {code: label for code, label in labels.items() if _may_be_missing(code, label, held, bool(ordered))}
    doubt = _doubt(codes, odd, "text", settings) if odd and settings.missing is None else None
    return column, Labels(labels, doubt, order_unknown=ordered is None)


def _spells(label: str, code: Any) -> bool:
    """Whether a label only says its number, as "2", "3 or more" and "None" do."""
    number = cells.as_text(code)
    return label.lower() in (number, f"{number}+", f"{number} or more", *(("none", "zero", "no") if code == 0 else ()))


def _is_ordered(labels: list[str], measure: str | None) -> bool | None:
    """Whether the codes rank their labels, or None if nothing tells. SPSS can say so, and Stata cannot."""
    if measure in ("ordinal", "nominal"):
        return measure == "ordinal"
    scale = all(_SCALE_WORDS.intersection(words(label)) for label in labels)
    if labels in (sorted(labels), sorted(labels, key=str.lower)):  # as `encode` numbers them
        return None if scale and len(labels) > 2 else False
    return True if scale else None if len(labels) > 2 else False


def _may_be_missing(code: Any, label: str, held: list[Any], ordered: bool) -> bool:
    """A label such as NA or, on a scale, a code that stands apart at one end, as 9 does after 1 to 5."""
    if label.lower() in cells.MISSING_WORDS:
        return True
    if not ordered or isinstance(code, str):
        return False
    apart = code - 1 not in held and re.fullmatch(r"-[0-9]+|9*[6-9]|88+|77+", cells.as_text(code)) is not None
    return (apart and code + 1 not in held) or label.lower() in cells.MISSING_NUMBERS - {"none"}


def _doubt(codes: pd.Series, labels: dict[Any, str], otherwise: str, settings: ReadSettings) -> str:
    name = str(codes.name)
    marks = [int(code) if isinstance(code, float) and code.is_integer() else code for code in pd.Index(labels).tolist()]
    return (
        f"column {name!r} has {listed(f'{cells.as_text(code)} ({label!r})' for code, label in labels.items())} in row "
        f"{listed(codes.index[codes.isin(list(labels))])}, labelled unlike its other values. If that means missing, "
        f"set {setting('missing', [*(settings.missing or ()), *marks[:10]])}. To keep every value, set "
        f"{setting(otherwise, [*getattr(settings, otherwise), name])}."
    )


def _named(names: tuple[str, ...], column: str) -> bool:
    return any(find_column(name, [column]) for name in names)
