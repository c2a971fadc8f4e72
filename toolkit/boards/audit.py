"""What a careful reader would look into before trusting the seats. Nothing here changes the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM
from toolkit.boards.join import Joined, year_columns, years_of
from toolkit.core.display import number
from toolkit.core.errors import listed
from toolkit.io import cells
from toolkit.terms.term import Term

MANY_SEATS = 10  # more than this in one year is often two people with one name
SKEWED = 2.0
RARE_SHARE = 0.05  # of firms: a rarer 0/1 feature is over four standard deviations from the mean
FEW_SEATS = 10  # a coefficient that rests on fewer cannot be trusted
MISSING_CODES = (-9999, -999, -99, -9, 999, 9999)

Remark = tuple[str, str]  # the check, and what it found


def findings(seats: Joined, complete: np.ndarray, features: list[Term], terms: list[Term]) -> list[Remark]:
    """`terms` includes `features`. `complete` marks the seats that the study keeps."""
    terms = list(dict.fromkeys(terms))
    columns = list(dict.fromkeys(term.column for term in terms))
    return [
        *seats.notes,
        *_uneven_firms(seats, columns, {term.column for term in features}),
        *_similar_identifiers(seats),
        *_implausible_counts(seats),
        *_years(seats),
        *(finding for column in columns for finding in _odd_values(seats, column)),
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
    gaps = ~known & (np.bincount(seats.firms, known) == 1)[seats.firms]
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
        if name not in seats.tables[0].cells:
            continue
        if name not in features and not is_firm_level(seats.frame[name], seats.firms):
            continue
        if (differing := uneven(seats.frame[name], seats.firms)).any():
            rows = differing[seats.firms]
            first = seats.firms == seats.firms[rows][0]
            firms = seats.frame[FIRM][rows].unique()
            effect = " Its seats are clustered by their own values." if name in features else ""
            yield (
                "Firm values that differ between one firm's seats",
                f"{name!r} differs within firm {listed(firms)}. Firm {firms[0]} has "
                f"{listed(map(cells.as_text, seats.frame[name][first].dropna().unique()))} "
                f"({seats.place(name, first)})."
                f"{effect} Give each firm one value.",
            )


def _similar_identifiers(seats: Joined) -> Iterator[Remark]:
    for column, kind in ((DIRECTOR, "directors"), (FIRM, "firms")):
        ids = pd.Series(seats.frame[column].unique())
        keys = (
            ids.str.lower()
            .str.replace("[\\s\u00a0\u3000]+", "", regex=True)
            .str.replace(r"^0+([0-9]+)$", r"\1", regex=True)
        )
        alike = keys.duplicated(keep=False)
        if alike.any():
            groups = [" / ".join(map(repr, sorted(group))) for _, group in ids[alike].groupby(keys[alike])]
            rows = seats.frame[column].isin(ids[alike]).to_numpy()
            yield (
                "Identifiers that differ only in case, spaces or leading zeros",
                f"{listed(groups)} count as different {kind} ({seats.place(column, rows)}). "
                "If they are the same, spell them alike.",
            )
        for mark in ids[keys.isin(cells.MISSING_WORDS | {"unknown", "vacant"})]:
            rows = (seats.frame[column] == mark).to_numpy()
            yield (
                "Identifiers that may mean a missing value",
                f"{mark!r} counts as one of the {kind} ({seats.place(column, rows)}). If it is none, delete its rows.",
            )


def _implausible_counts(seats: Joined) -> Iterator[Remark]:
    frame, check = seats.frame, "Implausible numbers of seats"
    counts, counted = frame[DIRECTORSHIPS], np.bincount(seats.directors)[seats.directors]
    busiest = frame[[DIRECTOR, DIRECTORSHIPS]][(counts > MANY_SEATS).to_numpy()]
    if len(busiest):
        ranked = busiest.sort_values([DIRECTORSHIPS, DIRECTOR], ascending=[False, True]).drop_duplicates(DIRECTOR)
        yield (
            check,
            f"Directors with more than {MANY_SEATS} seats: "
            f"{listed(f'{name} ({count:.0f})' for name, count in ranked.to_numpy())}. "
            "Check that each identifier is one person, in one year.",
        )
    if counts.max() == 1:
        yield check, "Every director holds one seat. Give a person the same director_id at every firm."
    if (below := (counts < counted).to_numpy()).any():
        yield (
            check,
            f"The given count is below the director's seats in the table ({seats.place(DIRECTORSHIPS, below)}).",
        )
    if (varying := uneven(counts, seats.directors)[seats.directors]).any():
        yield check, f"The given count differs between one director's seats ({seats.place(DIRECTORSHIPS, varying)})."
    if "directorships (file)" in frame and not np.array_equal(frame["directorships (file)"], counts):
        yield (
            check,
            "The file's own column 'directorships' differs from the counts used. "
            'To use it, set directorships = "directorships" under [data].',
        )


def _years(seats: Joined) -> Iterator[Remark]:
    for name in year_columns(seats.tables[0]):
        years = years_of(seats.tables[0], name)
        if years.nunique() > 1:
            yield (
                "Several years",
                f"{name!r} runs from {years.min():.0f} to {years.max():.0f}, and seats are counted across all of them. "
                "To study one year, set year and year_column.",
            )


def _odd_values(seats: Joined, name: str) -> Iterator[Remark]:
    column = seats.frame[name]
    if not is_numeric_dtype(column):
        return
    for code in missing_codes(column):
        yield (
            "Numbers that may mean a missing value",
            f"{name!r} is {code} ({seats.place(name, (column == code).to_numpy())}), far from its other values. "
            f"If that means missing, set missing = [{code}].",
        )


def missing_codes(column: pd.Series) -> Iterator[int]:
    """The numbers such as -99 that a column holds, far from its other values."""
    for code in MISSING_CODES:
        if (rows := column == code).any():
            rest = column[~rows]
            if rest.abs().max() < abs(code) / 2 or code < 0 <= rest.min():
                yield code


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
