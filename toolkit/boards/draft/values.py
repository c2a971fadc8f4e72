"""What a column's values show: that its numbers are codes, that it gives the outcome away, or that it has giants."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.boards.audit.remarks import SKEWED, evening_transform
from toolkit.boards.variables.wanted import NETWORK_MEASURES
from toolkit.io.names import folded, words
from toolkit.terms.term import Term
from toolkit.terms.tree import Call, Column, Constant, Node, columns_in

_ABOUT_SEATS = re.compile(
    r"directorship|boards|brds|\bbd\b.*\bno\b|\b(no|nr|num|number|n|tot|total|other|outside)\b.*\b(brd|seats?)\b|seats"
    r"|(other|outside|multi\w*|over) ?board|busy|busi?yness|interlock|network|centrality|mandat|appointments"
    r"|board count|seat count|predicted"
)
# Codes that run 1, 2, 3 look just like a rating, so only a name can tell.
_CLASSIFIES = re.compile(r"\b(industry|sector|region|country|state|province|exchange|type|class|category)\d*$")
# No honest trait comes near these. A firm's size does come near the first, with its board's total of other seats.
SEAT_LEAK, BOARD_LEAK = 0.6, 0.8


def is_code(values: pd.Series) -> bool:
    """Whether numbers, one for each firm or each seat, name things and do not measure them."""
    known = values.dropna().astype(float)
    counts = known.value_counts()
    if (known % 1 != 0).any() or len(counts) <= 2:
        return False
    if _CLASSIFIES.search(" ".join(words(str(values.name)))):
        return True
    if len(counts) >= 0.95 * len(known):
        # Amounts of money or people have a long tail. Serial numbers are spread evenly, or all have one length.
        lengths = np.log10(known.abs() + 0.5) // 1
        one_length = lengths.median() >= 5 and (lengths == lengths.median()).mean() >= 0.95
        return bool(one_length or (len(known) >= 30 and known.skew() < 1))
    # Where many have the quantity 12, some have 11 or 13. Zero is a common amount in its own right.
    beside = sum(counts.reindex(counts.index + step, fill_value=0).to_numpy() for step in (-1, 1))
    on_spikes = counts[(counts > 1) & (beside <= counts / 5) & (counts.index > 1)].sum()
    return bool(on_spikes >= max(8, len(known) / 3))


def named_for_seats(name: str) -> bool:
    return bool(_ABOUT_SEATS.search(" ".join(words(name)))) or folded(name) in NETWORK_MEASURES


def follows(values: pd.Series, measure: pd.Series, limit: float) -> bool:
    """Whether two columns correlate above `limit`, as they are or in ranks, and beyond chance."""
    known = values.notna().to_numpy() & measure.notna().to_numpy()
    values, measure = values[known].reset_index(drop=True), measure[known].astype(float).reset_index(drop=True)
    if not is_numeric_dtype(values):
        values = measure.groupby(values, observed=True).transform("mean")
    if values.nunique() < 2 or measure.nunique() < 2:
        return False
    limit = max(limit, min(4 / np.sqrt(len(values)), 0.99))
    return bool(abs(values.corr(measure)) > limit or abs(values.rank().corr(measure.rank())) > limit)


def tamed(quantity: Node, table: pd.DataFrame) -> Node | None:
    """The mildest form of a quantity in which no row stands far from the rest, or None if there is none."""
    for form in _forms(quantity, computed(quantity, table)):
        known = computed(form, table).dropna()
        # A normal sample's largest z-score is about sqrt(2 ln n).
        farthest = min(5, 1 + np.sqrt(2 * np.log(max(len(known), 1))))
        even = known.nunique() > 1 and not abs(known.skew()) > SKEWED
        if even and (known - known.mean()).abs().max() <= farthest * known.std():
            return form
    return None


def computed(form: Node, table: pd.DataFrame) -> pd.Series:
    return Term(columns_in(form)[0], None, form).values(table)


def _forms(quantity: Node, values: pd.Series) -> Iterator[Node]:
    spans_magnitudes = values.max() > 100 * values.min() > 0 and values.skew() > 1
    transform = "log" if spans_magnitudes else evening_transform(values)
    # Adding 1 to a ratio, or taking its root, would mean nothing.
    suits = transform == "log" or isinstance(quantity, Column)
    evened = Call(transform, (quantity,)) if transform and suits else quantity
    yield evened
    for share in (0.01, 0.05):
        yield Call("winsor", (evened, Constant(share)))
    yield Call("rank", (quantity,))
