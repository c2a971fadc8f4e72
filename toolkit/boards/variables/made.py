"""Columns that a study makes from others, and what each of them rests on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, suggestion
from toolkit.io.cells import as_text
from toolkit.terms.compute import Calculator, against
from toolkit.terms.functions import MAX_LAG
from toolkit.terms.tree import Call, Column, Comparison, Constant, Node, columns_in, written

MAX_MADE = 500
YEAR_KEYS = 10_000


@dataclass(eq=False)
class Recipes:
    """Made columns in order. Each may read those before it, and may take the name of a column of the files."""

    trees: dict[str, Node] = field(default_factory=dict)
    sources: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the files' columns behind each, however far
    lags: dict[str, int] = field(default_factory=dict)  # the years that each looks back

    def add(self, name: str, tree: Node) -> None:
        if len(self.trees) == MAX_MADE:
            raise InputError(f"The study makes more than {MAX_MADE} columns, which is the limit. Remove unused ones.")
        if (lag := self._lag(tree)) > MAX_LAG:
            raise InputError(f"{name!r} looks back {lag} years; the limit is {MAX_LAG}. Use a shorter lag.")
        self.sources[name], self.lags[name], self.trees[name] = self.behind(columns_in(tree)), lag, tree

    def behind(self, columns: Iterable[str]) -> tuple[str, ...]:
        """The columns of the files that these rest on."""
        return tuple(dict.fromkeys(source for name in columns for source in self.sources.get(name, [name])))

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.behind(self.trees)

    @property
    def earlier(self) -> int:
        """How many years before the study's first are needed."""
        return max(self.lags.values(), default=0)

    def _lag(self, node: Node) -> int:
        if isinstance(node, Column):
            return self.lags.get(node.name, 0)
        if not isinstance(node, Call | Comparison):
            return 0
        own = _years_back(node) if isinstance(node, Call) and node.function == "lag" else 0
        return own + max(map(self._lag, node.arguments), default=0)


@dataclass(frozen=True, eq=False)
class Rows:
    """What columns are made on: every seat, then the firms in years that a lag reaches and that have no seats."""

    firms: np.ndarray  # codes
    years: np.ndarray
    directors: np.ndarray  # codes, or -1 where the row is no seat
    boards: np.ndarray  # a rising code for each firm in each year
    matched: np.ndarray  # whether the firms table has the row's firm in that year
    first_year: int

    @cached_property
    def is_seat(self) -> np.ndarray:
        return self.directors >= 0

    @cached_property
    def studied(self) -> np.ndarray:
        return self.is_seat & self.matched & (self.years >= self.first_year)

    @cached_property
    def leads(self) -> np.ndarray:
        """Whether a row is its board's first."""
        return np.append(True, np.diff(self.boards) > 0)


class BoardCalculator(Calculator):
    """Computes on seats. A value that all seats of each board share is the firm's, and counts once for each firm."""

    def __init__(self, frame: pd.DataFrame, rows: Rows, place: Callable[[tuple[str, ...], np.ndarray], str]) -> None:
        super().__init__(frame)
        self.rows, self._place = rows, place

    def place(self, node: Node, rows: np.ndarray) -> str:
        return self._place(columns_in(node), rows)

    def note_absent(self, node: Node, word: str, held: Sequence[Any]) -> None:
        raise InputError(f"{written(node)} is never {word!r}. {suggestion(word, sorted(map(as_text, held)))}")

    def over_column(self, function: str, values: np.ndarray, *options: float) -> np.ndarray:
        rows = self.rows
        units = rows.leads if self._of_firms(values) else rows.is_seat
        if function == "winsor":
            return against(values[units & rows.studied], function, values, *options)
        counts, result = units & (rows.studied | (rows.matched & (rows.years < rows.first_year))), values.copy()
        for year in np.unique(rows.years):
            then = rows.years == year
            result[then] = against(values[then & counts], function, values[then])
        return result

    def over_boards(self, call: Call) -> pd.Series | np.ndarray:
        if call.function == "lag":
            return self._lagged(self.values(call.arguments[0]), _years_back(call))
        boards, values = self.rows.boards, np.ones(len(self.frame))
        if call.arguments:
            values = (self.condition if call.function == "board_count" else self.numbers)(call.arguments[0], call)
        known = self.rows.is_seat & ~np.isnan(values)
        count, total = np.bincount(boards, known), np.bincount(boards, np.where(known, values, 0))
        return np.asarray(
            np.where(count > 0, total / count if call.function == "board_mean" else total, np.nan)[boards]
        )

    def _lagged(self, values: pd.Series, back: int) -> pd.Series:
        """The value of the same firm, or else of the same seat, in an earlier calendar year."""
        rows = self.rows
        if self._of_firms(values):
            owners, held = rows.firms, np.flatnonzero(rows.leads)
        else:
            owners, held = rows.firms * (rows.directors.max() + 2) + rows.directors + 1, np.arange(len(values))
        keys = in_year(owners, rows.years)
        return taken(values, np.append(held, -1)[pd.Index(keys[held]).get_indexer(keys - back)])

    def _of_firms(self, values: pd.Series | np.ndarray) -> bool:
        codes = pd.factorize(values)[0]
        return bool((codes == codes[self.rows.leads][self.rows.boards]).all())


def in_year(codes: np.ndarray, years: np.ndarray) -> np.ndarray:
    """One key for each code in each year. A year earlier is one less."""
    return np.asarray(codes.astype(np.int64) * YEAR_KEYS + years)


def taken(values: pd.Series, positions: np.ndarray) -> pd.Series:
    """The values at these positions, and a missing one at -1."""
    return values.reset_index(drop=True).reindex(positions).reset_index(drop=True)


def _years_back(lag: Call) -> int:
    given = lag.arguments[-1]
    return int(given.value) if len(lag.arguments) == 2 and isinstance(given, Constant) else 1
