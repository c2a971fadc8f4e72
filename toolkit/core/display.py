"""Names, numbers and tables as text for a reader."""

import re
import unicodedata
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

_HEADINGS = {
    "anmi": "ANMI",
    "anti_dice": "Anti-Dice",
    "bic": "BIC",
    "c_index": "C-index",
    "c_index_se": "C-index, std. error",
    "calinski_harabasz": "Calinski-Harabasz",
    "coef": "Coefficient",
    "cspa": "CSPA",
    "davies_bouldin": "Davies-Bouldin",
    "duda_hart": "Duda-Hart",
    "gower2": "Gower 2",
    "hgpa": "HGPA",
    "icl": "ICL",
    "k": "k",
    "kmeans": "k-means",
    "kmedoids": "k-medoids",
    "log_likelihood": "Log-likelihood",
    "mcla": "MCLA",
    "nmi": "NMI",
    "p": "p",
    "p_adjusted": "Adjusted p",
    "pca": "PCA",
    "russell_rao": "Russell-Rao",
    "se": "Std. error",
    "silhouette_se": "Silhouette, std. error",
    "sse": "Sum of squares",
    "vif": "VIF",
    "z": "z",
}
_ABBREVIATIONS = {"ceo", "cfo", "coo", "gm", "gti", "id", "ipo", "mba", "roa", "roe"}
_ABBREVIATIONS |= {"aud", "cny", "eur", "gbp", "hkd", "jpy", "sgd", "twd", "usd"}
_P_VALUES = {"p", "p_adjusted", "p-value", "joint_p"}
_TRANSFORMS = ("log", "log1p", "sqrt", "square", "asinh", "category")
_NAMING = re.compile(r"(.*[\W_])?(id|code|no|number|year|fyear|gvkey|permno|cik)|.*[a-z](?-i:I[Dd])", re.IGNORECASE)
_YEARS = 1900, 2100


def heading(name: Any, labels: Mapping[str, str] | None = None) -> str:
    """A column or option name as a reader would write it: "log(firm_age)" gives "Firm age (log)".

    `labels` holds the user's own words for columns.
    """
    text = str(name)
    if text in _HEADINGS and text not in (labels or {}):
        return _HEADINGS[text]
    words = phrase(text, labels)
    return words if len(words) == 1 else capitalised(words)


def phrase(name: Any, labels: Mapping[str, str] | None = None) -> str:
    """`heading` for the middle of a sentence: "firm age (log)". A user's label stays as it was typed."""
    text, labels = str(name), labels or {}
    if text in labels:
        return labels[text]
    transform, _, inner = text.partition("(")
    if transform in _TRANSFORMS and inner.endswith(")") and ")" not in inner[:-1].partition("(")[0]:
        words = phrase(inner[:-1], labels)
        return words if transform == "category" else f"{words} ({transform})"
    column, colon, category = text.partition(": ")
    return f"{phrase(column, labels)}: {category}" if colon else in_words(text)


def in_words(name: Any) -> str:
    """A column's name for the middle of a sentence: "ceo_pay_usd" gives "CEO pay USD"."""
    words = str(name).replace("_", " ").split(" ")
    return " ".join(word.upper() if word in _ABBREVIATIONS else "%" if word == "pct" else word for word in words)


def capitalised(words: str) -> str:
    """With a capital, unless that would change a symbol or a unit: k-means, pH, mW, β and µg stay as they are."""
    first = words.partition(" ")[0]
    plain = first.islower() and unicodedata.name(first[0], "").startswith("LATIN") and first[1:2] != "-"
    return words[0].title() + words[1:] if plain else words


def counted(count: int, noun: str) -> str:
    """A number with its noun: "1 firm", "1,794 firms"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_value(p: float) -> str:
    return "–" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    """A p-value inside a sentence: "p = 0.032" or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def number(value: Any, decimals: int | None = None) -> str:
    """A cell as text. Without `decimals`, a fraction keeps about three significant digits."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if not isinstance(value, Real):
        return str(value)
    if decimals is None and 0 < abs(float(value)) < 1e-5:
        return f"{value:.2e}".replace("-", "−")
    return f"{value:z,.{_decimals(abs(float(value))) if decimals is None else decimals}f}".replace("-", "−")


def short_number(value: float) -> str:
    """A number for a narrow column: 4,681,733,215 gives "4.68bn"."""
    for size, suffix in ((1e12, "tn"), (1e9, "bn"), (1e6, "m")):
        if abs(value) >= size:
            return number(value / size) + suffix
    if abs(value) >= 1e5:
        return number(value / 1e3) + "k"
    text = number(value, 0 if float(value).is_integer() else None)
    return text.replace(",", "") if abs(value) < 1e4 else text  # it may be a year


def signed(value: float, decimals: int | None = 2) -> str:
    """A difference: "+0.15", "−0.15" or "0.00"."""
    text = number(float(value), decimals)
    return f"+{text}" if value > 0 and text.strip("0.") else text


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """The table as text under readable headings. The numbers of a column share their decimal places."""
    matrix = table.index.equals(table.columns) and all(map(pd.api.types.is_float_dtype, table.dtypes))
    shared = _shared_decimals(table.to_numpy(dtype=float, na_value=np.nan)) if matrix else None
    tested = np.array([_last(label) in _P_VALUES for label in table.index], dtype=bool)
    columns = {i: _formatted_column(table.iloc[:, i], tested, shared) for i in range(table.shape[1])}
    text = pd.DataFrame(columns, index=table.index, dtype=object)
    text = text.set_axis(table.columns, axis=1).rename(columns=heading)
    for axis in ("index", "columns"):
        text = text.rename_axis([name and heading(name) for name in getattr(text, axis).names], axis=axis)
    return text


def text_width(text: str) -> int:
    """In Latin characters: a Chinese one is as wide as two."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def _formatted_column(column: pd.Series, tested: np.ndarray, decimals: int | None) -> list[str]:
    """`tested` marks the rows that hold p-values."""
    name = _last(column.name)
    numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    if numeric and _names_things(name, column.to_numpy(dtype=float, na_value=np.nan)):
        return [number(value, 0).replace(",", "") for value in column]
    if decimals is None and pd.api.types.is_float_dtype(column):
        decimals = _shared_decimals(column.to_numpy(dtype=float, na_value=np.nan)[~tested])
    return [
        p_value(value) if (is_p or name in _P_VALUES) and isinstance(value, float) else _cell(value, decimals)
        for value, is_p in zip(column, tested, strict=True)
    ]


def _names_things(name: Any, values: np.ndarray) -> bool:
    """Whether a column's numbers are years or identifiers, which take no thousands separator."""
    given = values[np.isfinite(values)]
    years = np.all((given >= _YEARS[0]) & (given <= _YEARS[1]))
    return bool((years or _NAMING.fullmatch(str(name))) and np.all(given % 1 == 0))


def _cell(value: Any, decimals: int | None) -> str:
    # Among large numbers a small one would pass for zero. Below 1e-12 it is taken for rounding error.
    vanishes = decimals in (0, 1, 2) and isinstance(value, float) and abs(value) > 1e-12 and not round(value, decimals)
    return number(value, None if vanishes else decimals)


def _shared_decimals(values: np.ndarray) -> int | None:
    sizes = np.abs(values[np.isfinite(values)])
    if np.all(sizes == np.round(sizes)):
        return 0
    middle = float(np.median(sizes[sizes > 0]))
    return _decimals(middle) if sizes.max() < 1e3 * middle else None


def _last(label: Any) -> Any:
    return label[-1] if isinstance(label, tuple) and label else label


def _decimals(size: float) -> int:
    if size == 0 or not np.isfinite(size):
        return 0
    return 3 if 0.002 <= size < 1 else int(np.clip(2 - np.floor(np.log10(size)), 0, 6))
