"""Identifiers of directors and firms: one spelling for each, and none that stands for nobody."""

import numpy as np
import pandas as pd

from toolkit.boards.settings import DataSettings
from toolkit.core.display import counted
from toolkit.core.errors import listed
from toolkit.io import cells
from toolkit.io.spelling import setting
from toolkit.io.table import Distinct, Table

LEAST_MATCHED = 0.2  # of the firms in the table that has fewer; below it the identifiers are of different kinds

_NOBODY = cells.MISSING_WORDS | {"none", "missing", "unknown", "vacant", "vacancy", "tba", "tbc", "tbd", "undisclosed"}
_NOBODY |= {"not available", "not disclosed", "not known", "to be appointed", "缺額", "空缺", "不詳", "不详"}
_CODE = r"0+|-1|-(9+|8+|7+)(\.9+)?|9{3,}"


def identifiers(table: Table, column: str, blank_allowed: bool = False) -> pd.Series:
    """A column of identifiers as text, none of them missing or rounded."""
    distinct = Distinct.of(table.codes(column))
    if (blank := distinct.text.str.lower().isin(cells.MISSING_SIGNS)).any() and not blank_allowed:
        table.refuse(
            f"column {column!r} has no identifier in row "
            f"{listed(distinct.column.index[blank.to_numpy()[distinct.codes]])}. "
            "Fill it in, even where it repeats the row above, or delete the row."
        )
    if (rounded := distinct.text.str.fullmatch(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+")).any():
        table.refuse(
            f"column {column!r} has {distinct.cite(rounded)}: long identifiers were rounded as numbers. "
            "Export them again as text."
        )
    ids = distinct.text.mask(blank, "")
    if ids.str.endswith(".0").any():
        ids = ids.str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
    return distinct.spread(ids)


def director_ids(table: Table, column: str, source: DataSettings) -> tuple[pd.Series, np.ndarray]:
    """Each row's director, and whether that is somebody unknown. Each unknown one gets an identifier of their own."""
    marks = {cells.as_text(mark).strip().lower() for mark in source.unknown_directors or ()}
    ids = identifiers(table, column, blank_allowed=bool(marks & cells.MISSING_SIGNS))
    unknown = (ids.str.lower().isin(marks) | (ids == "")).to_numpy() if marks else np.zeros(len(ids), dtype=bool)
    if unknown.any():
        ids = ids.mask(unknown, np.char.add("unknown director ", np.cumsum(unknown).astype(str)))
    return _one_spelling(table, ids, "directors", source), unknown


def firm_ids(table: Table, column: str, source: DataSettings) -> pd.Series:
    """Each row's firm, where no table of firms is matched by this column."""
    return _one_spelling(table, identifiers(table, column), "firms", source)


def matched_ids(seats: Table, column: str, firms: Table, key: str, source: DataSettings) -> tuple[pd.Series, pd.Series]:
    """The firm of each row of seats and of each row of firms, spelled alike. A link may be "", which matches none."""
    _refuse_other_coding(seats, column, firms, key)
    ids, listed_ids = (identifiers(*each, bool(source.firm_link)) for each in ((seats, column), (firms, key)))
    if source.firm_link:
        ids, listed_ids = (each.mask(each.str.lower().isin(cells.MISSING_WORDS), "") for each in (ids, listed_ids))
    known = pd.Series(listed_ids[listed_ids != ""].unique())
    ids = _one_spelling(seats, ids, "firms", source, told_apart=known)
    wanted = pd.Series(ids[ids != ""].unique())
    absent, spare = wanted[_absent(wanted, known)], known[_absent(known, wanted)]
    pairs = pd.merge(*(pd.DataFrame({"id": each, "key": _loose(each)}) for each in (absent, spare)), on="key")
    pairs = pairs.drop_duplicates("key", keep=False)
    # A spreadsheet turns 007 into 7. They are one firm, unless either table tells them apart.
    by_zeros = _without_zeros(pairs["id_x"]) == _without_zeros(pairs["id_y"])
    if source.similar_ids == "refuse" and not by_zeros.all():
        mine, theirs = pairs.loc[~by_zeros, ["id_x", "id_y"]].iloc[0]
        seats.refuse(
            f"firm {mine!r} in row {listed(ids.index[ids == mine])} of column {column!r} is not in {firms.name}, which "
            f"has {theirs!r}. {_same_or_different('firms')}"
        )
    pairs = pairs[by_zeros | (source.similar_ids == "same")]
    longer = pairs["id_x"].str.len() > pairs["id_y"].str.len()
    ids = _renamed(ids, pairs.loc[~longer, "id_x"], pairs.loc[~longer, "id_y"])
    listed_ids = _renamed(listed_ids, pairs.loc[longer, "id_y"], pairs.loc[longer, "id_x"])
    if (matched := len(wanted) - len(absent) + len(pairs)) < LEAST_MATCHED * min(len(wanted), len(known)):
        seats.refuse(
            f"only {matched:,} of the {len(wanted):,} firms in column {column!r} are in column {key!r} of "
            f"{firms.name}: the one has {listed(map(repr, absent.iloc[:3]))}, and the other "
            f"{listed(map(repr, spare.iloc[:3]))}. Name two columns that hold the same kind of identifier, as firm_id "
            f"(or firm_link) and firm_id_in_firms.{_by_labels((seats, column), (firms, key))}"
        )
    return ids, listed_ids


def _refuse_other_coding(seats: Table, column: str, firms: Table, key: str) -> None:
    """Stata's `encode` numbers the firms of each file afresh, so that equal codes need not be one firm."""
    mine, theirs = seats.labels(column).by_code, firms.labels(key).by_code
    names = set(theirs.values())
    for code, label in mine.items():
        if theirs.get(code) != label and label in names:
            seats.refuse(
                f"firm {label!r} is number {cells.as_text(code)} in column {column!r}, but has another number in "
                f"{firms.name}.{_by_labels((seats, column), (firms, key))}"
            )


def _by_labels(*columns: tuple[Table, str]) -> str:
    labelled = list(dict.fromkeys(name for table, name in columns if table.labels(name).by_code))
    return f" To match by value labels and not by their codes, set {setting('text', labelled)}." if labelled else ""


def refuse_placeholders(table: Table, ids: pd.Series, codes: np.ndarray, most_seats: np.ndarray) -> None:
    """Refuse a mark such as 0 or TBA that would count as one busy person.

    `ids` and `codes` give each row's director. `most_seats` is by code: the most that they hold at one time.
    """
    several = ids[most_seats[codes] > 1].drop_duplicates()
    coded = several.str.fullmatch(_CODE).to_numpy(bool)
    for mark, is_code in several.to_frame().assign(code=coded)[coded | is_nobody(several)].to_numpy():
        rows = (ids == mark).to_numpy()
        seats = int(most_seats[codes[rows][0]])
        if is_code and _in_the_numbering(mark, ids):
            # Then only an unusual number of seats gives it away: 0 is a likelier placeholder than 999.
            rivals = (most_seats >= seats).sum() - 1
            if seats < 4 or rivals > (0.01 * len(most_seats) if float(mark) == 0 else 0):
                continue
        table.refuse(
            f"director {mark!r} holds {counted(seats, 'seat')} (row {listed(ids.index[rows])}), but looks like a mark "
            f"for somebody unknown. If so, set {setting('unknown_directors', [mark])} under [data], which leaves those "
            f"seats out. If it is one person, set {setting('unknown_directors', [])}."
        )


def is_nobody(ids: pd.Series) -> np.ndarray:
    """Which identifiers are words such as "vacant"."""
    return np.asarray(ids.str.lower().isin(_NOBODY))


def look_like_names(ids: pd.Series) -> bool:
    """Whether most identifiers are several words, or in a script without spaces, and have no digit."""
    some = ids.iloc[:2_000].astype(object)
    return bool(some.str.fullmatch(r"\D*(?:[^\W\d][ ,.]+[^\W\d]|[\u3040-\ud7af]{2})\D*").astype(bool).mean() > 0.7)


def others(count: int, things: str) -> str:
    return f" (other repeated {things}: {count:,})" if count else ""


def _one_spelling(
    table: Table, ids: pd.Series, kind: str, source: DataSettings, told_apart: pd.Series | None = None
) -> pd.Series:
    """Settle identifiers that differ only in case, spaces or leading zeros, unless another table lists them all."""
    if source.similar_ids == "different":
        return ids
    spellings = pd.DataFrame({"id": ids.unique()})
    spellings["key"] = _loose(spellings["id"])
    alike = spellings[spellings["key"].duplicated(keep=False)]
    if told_apart is not None and len(alike):
        alike = alike[~_absent(alike["key"], alike.loc[_absent(alike["id"], told_apart), "key"].drop_duplicates())]
    if alike.empty:
        return ids
    alike = alike.assign(size=alike["id"].str.len()).sort_values(["key", "size", "id"], ascending=[True, False, True])
    if source.similar_ids == "same":
        return _renamed(ids, alike["id"], alike.groupby("key")["id"].transform("first"))
    first = alike.loc[alike["key"] == alike["key"].iloc[0], "id"]
    more = alike["key"].nunique() - 1
    table.refuse(
        f"column {ids.name!r} has {listed(map(repr, first))} (row {listed(ids.index[ids.isin(first)])}), which differ "
        f"only in case, spaces or leading zeros{f', and {more:,} more such sets' if more else ''}. "
        f"{_same_or_different(kind)}"
    )


def _same_or_different(kind: str) -> str:
    return (
        f"Under [data], set {setting('similar_ids', 'same')} if such {kind} are one, or "
        f"{setting('similar_ids', 'different')} if they are not."
    )


def _absent(ids: pd.Series, among: pd.Series) -> np.ndarray:
    """`among` has no repeats. On a long list of text this is several times faster than isin."""
    return np.asarray(pd.Index(among).get_indexer(ids) < 0)


def _renamed(ids: pd.Series, old: pd.Series, new: pd.Series) -> pd.Series:
    if old.empty:
        return ids
    positions = pd.Index(old).get_indexer(ids)
    return ids.where(positions < 0, new.to_numpy()[positions])


def _in_the_numbering(mark: str, ids: pd.Series) -> bool:
    """Whether directors are numbered in a run that this number continues."""
    near = {str(int(float(mark)) + step) for step in (-3, -2, -1, 1, 2, 3)} - {"0"}
    return mark != "-1" and bool(_without_zeros(ids).isin(near).any())


def _loose(ids: pd.Series) -> pd.Series:
    return _without_zeros(ids.str.lower().str.replace("[\\s\u00a0\u3000]+", "", regex=True))


def _without_zeros(ids: pd.Series) -> pd.Series:
    return ids.str.lstrip("0").where(ids.str.isdigit(), ids)
