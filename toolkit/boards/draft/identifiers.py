"""Which of some unfamiliar tables holds the seats, who is who in it, and how it joins the firms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

import numpy as np
import pandas as pd

from toolkit.boards.audit.remarks import uneven
from toolkit.boards.draft.values import is_code
from toolkit.boards.seats.identifiers import LEAST_MATCHED
from toolkit.core.errors import InputError, listed
from toolkit.io import cells
from toolkit.io.names import names_identifier, words
from toolkit.io.spelling import setting
from toolkit.io.table import Table

_DIRECTOR = "director|dir|person|individual|exec|executive|member|officer|trustee|administrateur|direktor"
_FIRM = "firm|company|comp|co|board|issuer|stock|corporation|organi[sz]ation|entity|société|entreprise|firma|empresa"
# From the surest kind of name to the least sure. A vendor's number beats a name, which namesakes share.
_DIRECTOR_NAMES = (
    rf"({_DIRECTOR})(detail)?(id|code|key|no|nr|number)|id({_DIRECTOR})",
    rf"({_DIRECTOR})(full)?name|({_DIRECTOR})|fullname",
    "name|nom|nombre",
)
_FIRM_NAMES = (
    rf"((?!board)({_FIRM})(id|code|key|no|nr|number))|id({_FIRM})|gvkey|permco",
    r"boardid|permno|cusip\d?|isin|cik|sedol|lei|stkcd|ticker|tic|symbol",
    rf"({_FIRM})(name)?|conm|coname",
)
_UNNAMED, _WITH_GAPS = 4, 3  # added to a rank
_FIRST_COLUMNS = 3  # in later ones, small whole numbers are taken for quantities
_MOST_BOARDS, _MOST_MEMBERS = 5, 100  # of the average person and the average firm, over all years


@dataclass(frozen=True)
class Identifiers:
    """`link` is the column of the seats that matches `key` of the firms."""

    seats: Table
    firms: Table | None
    director: str
    firm: str
    link: str | None = None
    key: str | None = None


@dataclass(frozen=True, eq=False)
class _Column:
    """One that could be an identifier."""

    name: str
    codes: np.ndarray  # (rows,) -1 for a blank
    values: pd.Series

    @cached_property
    def bare(self) -> set[str]:
        return set(self.values.str.lstrip("0").str.lower())

    @property
    def counts_rows(self) -> bool:
        return self.values.tolist() in ([str(row + first) for row in range(len(self.codes))] for first in (0, 1))

    def rank(self, patterns: tuple[str, ...]) -> int:
        """The lower, the more it is named like this kind of identifier."""
        joined = "".join(words(self.name))
        named = next((rank for rank, pattern in enumerate(patterns) if re.fullmatch(pattern, joined)), _UNNAMED)
        return named + (_WITH_GAPS if (self.codes < 0).any() else 0)

    def pairs_with(self, other: "_Column") -> int:
        return len(pd.unique(self.codes * (len(other.values) + 1) + other.codes))


def find_identifiers(tables: list[Table], director: str | None, firm: str | None) -> Identifiers:
    """The likeliest reading of the tables. `director` and `firm` are columns that the user has named."""
    for option, name in (("director_id", director), ("firm_id", firm)):
        if name and not any(table.find(name) for table in tables):
            max(tables, key=lambda table: len(table.cells)).require(name, setting(option))
    columns = {table: list(_possible(table, [director, firm])) for table in tables}
    choices = []
    for seats, firms in permutations(tables, 2) if len(tables) > 1 else [(tables[0], None)]:
        people, boards = (
            [each for each in columns[seats] if not name or each.name == seats.find(name)] for name in (director, firm)
        )
        for person, board in product(people, boards):
            ranks = 0 if director else person.rank(_DIRECTOR_NAMES), 0 if firm else board.rank(_FIRM_NAMES)
            if person is not board and len(board.values) < len(seats.cells):
                order = sum(ranks), -len(seats.cells), -len(person.values), -len(board.values)
                choices.append((order, max(ranks) < _UNNAMED - 1, seats, firms, person, board))

    found: list[tuple[tuple[int, ...], Identifiers, _Column, _Column]] = []
    for order, named, seats, firms, person, board in sorted(choices, key=lambda choice: choice[0]):
        if found and order[:2] > found[0][0][:2]:
            break
        if not (named or _shaped_like_seats(person, board)):
            continue
        if firms is None:
            found.append((order, Identifiers(seats, None, person.name, board.name), person, board))
        elif match := _match(board, columns[seats], firms, columns[firms]):
            found.append((order, Identifiers(seats, firms, person.name, board.name, *match), person, board))
        if found and named:
            break
    options = f"Name them with {setting('director_id', 'COLUMN')} and {setting('firm_id', 'COLUMN')}."
    if not found:
        shared = ", with a column of the other table that holds the same firms" if len(tables) > 1 else ""
        raise InputError(
            f"{listed(table.name for table in tables)}: found no column that identifies directors beside one that "
            f"identifies firms{shared}. Give a table with a row for each seat. {options}"
        )
    _, best, person, board = found[0]
    rivals = [each for _, each, other, another in found if not (_nested(person, other) and _nested(board, another))]
    if rivals:
        readings = listed((f"{each.director!r} at {each.firm!r}" for each in [best, *rivals]), 4)
        best.seats.refuse(f"it is not clear who is who. Directors at firms fit each of {readings}. {options}")
    return best


def _possible(table: Table, given: list[str | None]) -> Iterator[_Column]:
    wanted = {table.find(name) for name in given if name}
    for position, name in enumerate(table.cells.columns):
        text = table.text(name)
        codes, values = pd.factorize(text)
        if name not in wanted and not _named_like_one(name):
            some = pd.Series(values[:: 1 + len(values) // 1000])
            if some.empty or cells.is_date(some).mean() > 0.5:
                continue
            if cells.is_number(some).mean() > 0.5:
                whole = some.str.fullmatch("[0-9]+").all()
                if not (whole and (position < _FIRST_COLUMNS or _are_serial_numbers(some))):
                    continue
        if len(values) > 2 or name in wanted:
            yield _Column(name, codes, pd.Series(values))


def _are_serial_numbers(distinct: pd.Series) -> bool:
    numbers = distinct.astype(float)
    return bool(cells.is_code(distinct).any() or (numbers.median() > 1000 and is_code(numbers)))


def _named_like_one(name: str) -> bool:
    return names_identifier(name) or bool(re.fullmatch("|".join(_DIRECTOR_NAMES + _FIRM_NAMES), "".join(words(name))))


def _shaped_like_seats(person: _Column, board: _Column) -> bool:
    """Some people sit at several firms, but few at many; and a firm has several people."""
    people, boards, pairs = len(person.values), len(board.values), person.pairs_with(board)
    return boards < people < pairs <= _MOST_BOARDS * people and 2 * boards <= pairs <= _MOST_MEMBERS * boards


def _nested(fine: _Column, coarse: _Column) -> bool:
    """Whether the one all but settles the other, as a number does a name, or a firm its industry."""
    return fine.pairs_with(coarse) <= 1.05 * len(fine.values)


def _match(board: _Column, of_seats: list[_Column], firms: Table, of_firms: list[_Column]) -> tuple[str, str] | None:
    """The two columns that share most firms. That of the seats is `board`, or another with one value for each firm."""
    links = [
        each
        for each in of_seats
        if each is board
        or (
            not uneven(pd.Series(each.codes).where(each.codes >= 0), board.codes + 1).any()
            and len(each.values) >= 0.9 * len(pd.unique(board.codes[each.codes >= 0]))
        )
    ]
    most = max((len(key.values) for key in of_firms if len(key.values) < len(firms.cells)), default=0)
    matches = []
    for link, key in product(links, of_firms):
        shared, same_name = len(link.bare & key.bare), firms.find(link.name) == key.name
        least = LEAST_MATCHED if same_name else 0.5
        if shared >= least * min(len(link.values), len(key.values)) and (same_name or len(key.values) >= most / 2):
            # Row numbers match any small identifiers, so a name counts first.
            named = same_name or _named_like_one(key.name)
            merit = same_name and link is board, named, not key.counts_rows, shared, link is board
            matches.append(((*merit, -key.rank(_FIRM_NAMES)), link, key))
    if matches:
        _, link, key = max(matches, key=lambda match: match[0])
        return link.name, key.name
    # The join then says how the two columns differ.
    return (board.name, same) if (same := firms.find(board.name)) else None
