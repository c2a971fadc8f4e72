"""Names, numbers and tables as text for a reader."""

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
_P_VALUES = {"p", "p_adjusted"}


def heading(name: Any, labels: Mapping[str, str] | None = None) -> str:
    """A column or option name as a reader would write it: "log(firm_age)" gives "Firm age (log)".

    `labels` holds the user's own words for columns.
    """
    text, labels = str(name), labels or {}
    if text in labels:
        return capitalised(labels[text])
    if text in _HEADINGS:
        return _HEADINGS[text]
    transform, _, inner = text.partition("(")
    if transform in ("log", "log1p", "sqrt", "square") and inner.endswith(")"):
        return f"{heading(inner[:-1], labels)} ({transform})"
    if transform == "category" and inner.endswith(")"):
        return heading(inner[:-1], labels)
    column, colon, category = text.partition(": ")
    if colon:
        return f"{heading(column, labels)}: {category}"
    return capitalised(in_words(text))


def in_words(name: Any) -> str:
    """A column's name for the middle of a sentence: "ceo_pay_usd" gives "CEO pay USD"."""
    words = str(name).replace("_", " ").split(" ")
    return " ".join(word.upper() if word in _ABBREVIATIONS else "%" if word == "pct" else word for word in words)


def capitalised(words: str) -> str:
    return words if words.startswith(("k-", "z-", "t-")) else words[:1].upper() + words[1:]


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
    return number(value, 0 if float(value).is_integer() else None)


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """The table as text under readable headings. The numbers of a column share their decimal places."""
    text = pd.DataFrame({i: _formatted_column(table.iloc[:, i]) for i in range(table.shape[1])}, index=table.index)
    text = text.set_axis(table.columns, axis=1).rename(columns=heading)
    for axis in ("index", "columns"):
        text = text.rename_axis([name and heading(name) for name in getattr(text, axis).names], axis=axis)
    return text


def table_html(table: pd.DataFrame) -> str:
    from toolkit.core import grid

    return str(grid.table_html(table))


def text_width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def _formatted_column(column: pd.Series) -> list[str]:
    if (column.name[-1] if isinstance(column.name, tuple) else column.name) in _P_VALUES:
        return [value if isinstance(value, str) else p_value(value) for value in column]
    decimals = None
    if pd.api.types.is_float_dtype(column):
        sizes = np.abs(column.to_numpy(dtype=float, na_value=np.nan))
        sizes = sizes[np.isfinite(sizes)]
        if np.all(sizes == np.round(sizes)):
            decimals = 0
        elif sizes.max() < 1e3 * np.median(sizes):
            decimals = _decimals(float(np.median(sizes)))
    return [number(value, decimals) for value in column]


def _decimals(size: float) -> int:
    if size == 0 or not np.isfinite(size):
        return 0
    return 3 if 0.002 <= size < 1 else int(np.clip(2 - np.floor(np.log10(size)), 0, 6))
