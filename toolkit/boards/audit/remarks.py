"""The audit's remarks: things worth a look that need not stop a run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM
from toolkit.boards.seats.calendar import Remark
from toolkit.boards.seats.identifiers import is_nobody
from toolkit.boards.seats.join import Joined
from toolkit.core.display import number
from toolkit.core.errors import listed
from toolkit.io import cells
from toolkit.terms.term import Term

MANY_SEATS = 10  # more than this in one year is often two people with one name
SKEWED = 2.0
RARE_SHARE = 0.05  # of firms: a rarer 0/1 feature is over four standard deviations from the mean
FEW_SEATS = 10  # a coefficient that rests on fewer cannot be trusted


def remarks(seats: Joined, complete: np.ndarray, features: list[Term], terms: list[Term]) -> list[Remark]:
    """`terms` includes `features`. `complete` marks the seats that the study keeps."""
    terms = list(dict.fromkeys(terms))
    columns = list(dict.fromkeys(term.column for term in terms))
    return [
        *seats.notes,
        *_uneven_firms(seats, columns, {term.column for term in features}),
        *_implausible_counts(seats),
        *(finding for term in terms for finding in _distribution(seats, complete, term, term in features)),
    ]


def left_out(seats: Joined, lacking: pd.DataFrame) -> Iterator[Remark]:
    for name, rows in lacking.items():
        if rows.any():
            yield "Left out", f"Seats that lack {name!r}: {rows.sum():,} ({seats.place(str(name), rows.to_numpy())})."


def uneven(values: pd.Series, groups: np.ndarray) -> np.ndarray:
    """For each group code, whether its rows hold more than one value. Missing values do not count."""
    codes = pd.factorize(values)[0]
    known = codes >= 0
    some = np.zeros(groups.max() + 1, dtype=codes.dtype)
    some[groups[known]] = codes[known]
    return np.bincount(groups[known & (codes != some[groups])], minlength=len(some)) > 0


def left_to_first_row(seats: Joined, column: str) -> np.ndarray:
    """The seats that lack a value which one other seat of their firm has, if that is the table's habit."""
    known = seats.frame[column].notna().to_numpy()
    gaps = ~known & (np.bincount(seats.boards, known) == 1)[seats.boards]
    return np.asarray(gaps & (gaps.mean() > 0.4))


def is_firm_level(values: pd.Series, firms: np.ndarray) -> bool:
    """Whether a column is the same for all seats of nearly every firm, and not just by being nearly constant."""
    # Seats come in order of firm, so the first of them are whole boards, and enough to tell.
    values, firms = values.iloc[:100_000], firms[:100_000]
    differing = uneven(values, firms).sum()
    by_chance = uneven(values.sample(frac=1, random_state=0), firms).sum()
    return bool(differing <= 0.25 * by_chance)


def _uneven_firms(seats: Joined, columns: list[str], features: set[str]) -> Iterator[Remark]:
    for name in columns:
        if name in seats.firm_columns:
            continue
        if name not in features and not is_firm_level(seats.frame[name], seats.boards):
            continue
        if (differing := uneven(seats.frame[name], seats.boards)).any():
            rows = differing[seats.boards]
            first = seats.boards == seats.boards[rows][0]
            firms = seats.frame[FIRM][rows].unique()
            effect = " Its seats are clustered by their own values." if name in features else ""
            yield (
                "Firm values that differ between one firm's seats",
                f"{name!r} differs within firm {listed(firms)}. Firm {firms[0]} has "
                f"{listed(map(cells.as_text, seats.frame[name][first].dropna().unique()))} "
                f"({seats.place(name, first)})."
                f"{effect} Give each firm one value.",
            )


def _implausible_counts(seats: Joined) -> Iterator[Remark]:
    frame, check = seats.frame, "Implausible numbers of seats"
    counts, counted = frame[DIRECTORSHIPS], np.bincount(seats.holders)[seats.holders]
    busiest = frame[[DIRECTOR, DIRECTORSHIPS]][(counts > MANY_SEATS).to_numpy()]
    if len(busiest):
        ranked = busiest.sort_values([DIRECTORSHIPS, DIRECTOR], ascending=[False, True]).drop_duplicates(DIRECTOR)
        yield (
            check,
            f"Directors with more than {MANY_SEATS} seats: "
            f"{listed(f'{name} ({count:.0f})' for name, count in ranked.to_numpy())}. "
            "Check that each identifier is one person, in one year.",
        )
    for mark in frame[DIRECTOR][is_nobody(frame[DIRECTOR])].unique():
        yield (
            "Identifiers that may mean a missing value",
            f"{mark!r} counts as one of the directors ({seats.place(DIRECTOR, (frame[DIRECTOR] == mark).to_numpy())}). "
            "If it is none, list it as unknown_directors under [data].",
        )
    if counts.max() == 1:
        yield check, "Every director holds one seat. Give a person the same director_id at every firm."
    if (below := (counts < counted).to_numpy()).any():
        yield (
            check,
            f"The given count is below the director's seats in the table ({seats.place(DIRECTORSHIPS, below)}).",
        )
    if (varying := uneven(counts, seats.holders)[seats.holders]).any():
        yield check, f"The given count differs between one director's seats ({seats.place(DIRECTORSHIPS, varying)})."


def _distribution(seats: Joined, complete: np.ndarray, term: Term, is_feature: bool) -> Iterator[Remark]:
    values = term.values(seats.frame[[term.column]][complete])
    counts = values.value_counts()
    counts = counts[counts > 0]
    if len(counts) == 1:
        yield (
            "Constant variables",
            f"{term.name!r} is {number(counts.index[0])} for every seat, so it tells nothing apart.",
        )
    elif not is_numeric_dtype(values):
        if (counts < FEW_SEATS).any():
            rare = sorted(map(str, counts.index[counts < FEW_SEATS]))
            yield (
                "Rare dummies and categories",
                f"{term.name!r} has fewer than {FEW_SEATS} seats in {listed(map(repr, rare))}. Group small categories.",
            )
    elif len(counts) == 2:
        rarer, firms = counts.index[-1], seats.firms[complete]
        with_it, in_all = len(pd.unique(firms[values == rarer])), len(pd.unique(firms))
        if is_feature and with_it < RARE_SHARE * in_all:
            yield (
                "Rare dummies and categories",
                f"{term.name!r} is {cells.as_text(rarer)} at only {with_it:,} of {in_all:,} firms. "
                "Z-scores inflate a rare "
                "dummy, so those firms may form a cluster for that reason alone.",
            )
        elif counts.iloc[-1] < FEW_SEATS:
            yield (
                "Rare dummies and categories",
                f"Seats where {term.name!r} is {cells.as_text(rarer)}: only {counts.iloc[-1]}. "
                "Its coefficient will be unreliable.",
            )
    elif is_feature and abs(skew := values.skew()) > SKEWED:
        transform = evening_transform(values) if term.transform is None else None
        yield (
            "Skewed features",
            f"{term.name!r} has skewness {number(skew)}, so a few extreme firms will drive the clusters. "
            + (f"Try {transform}({term.column})." if transform else "Check its extreme values."),
        )


def evening_transform(values: pd.Series) -> str | None:
    """The transform that suits a column with a long right tail, if it has one and can take one."""
    if not values.skew() > SKEWED or values.min() < 0:
        return None
    return "log" if values.min() > 0 else "log1p" if values.max() > 1 else "sqrt"
