"""Rows that an extract holds beside those that a study wants: roles off the board, and second versions of accounts."""

import re
from typing import Any

from toolkit.io import cells
from toolkit.io.names import words
from toolkit.io.table import Table

_ON_BOARD = re.compile(r"(is|on)?(brd|board)(position|member)(flag)?|onboard|isdirector|execdir")


def board_rows(seats: Table) -> dict[str, Any] | None:
    """The rule that keeps the roles on a board, if a column says of some that they are not."""
    for name in seats.cells:
        if _ON_BOARD.fullmatch("".join(words(name))):
            held = seats.text(name).dropna().drop_duplicates().sort_values()
            refused = (cells.answers(held) == 0) | (cells.numbers(held, ".") == 0)
            if refused.any() and not refused.all():
                return {name: held[~refused].tolist()}
    return None


def one_version(firms: Table, keys: list[str]) -> dict[str, Any] | None:
    """The rule that keeps one row for each of `keys`, if a word in some column does that and loses hardly any."""
    unit = firms.cells.dropna(subset=keys).groupby(keys, sort=False).ngroup()
    if unit.is_unique:
        return None
    for name in firms.cells.columns.difference(keys, sort=False):
        if 1 < firms.cells[name].nunique() <= 4:
            column = firms.text(name).loc[unit.index]
            commonest = column.mode()
            kept = unit[column.isin(commonest[:1]).to_numpy()]
            if kept.is_unique and len(kept) >= 0.99 * unit.nunique() > 0 and not cells.is_number(commonest).any():
                # If every firm has both versions, nothing says which is the main one.
                return {name: commonest[0]} if len(commonest) == 1 else None
    return None
