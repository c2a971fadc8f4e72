"""A term of a study or a formula: a column, a transform of one, or an expression over several."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from toolkit.core.errors import InputError
from toolkit.terms.compute import Calculator
from toolkit.terms.functions import CATEGORY, FUNCTIONS, TRANSFORMS
from toolkit.terms.syntax import parse_expression
from toolkit.terms.tree import Call, Column, Node, columns_in, functions_in, written

__all__ = ["CATEGORY", "TRANSFORMS", "Term", "parse_term", "simple_term", "term_frame"]


@dataclass(frozen=True)
class Term:
    """A parsed term.

    Attributes
    ----------
    column : str
        The first column that it reads.
    transform : str or None
        One of `TRANSFORMS`, or `CATEGORY`, if the term is that function of the column alone.
    expression : Node or None
        The whole term, if it is more than a column or a transform of one.
    """

    column: str
    transform: str | None = None
    expression: Node | None = None

    @property
    def name(self) -> str:
        if self.expression is not None:
            return written(self.expression)
        return f"{self.transform}({self.column})" if self.transform else self.column

    @property
    def columns(self) -> tuple[str, ...]:
        return columns_in(self._tree)

    @property
    def row_wise(self) -> bool:
        """Whether a row's value is the same whichever other rows the table has."""
        return all(FUNCTIONS[name].reach == "row" for name in functions_in(self._tree) if name in FUNCTIONS)

    def values(self, table: pd.DataFrame) -> pd.Series:
        return Calculator(table).values(self._tree).rename(self.name)

    @property
    def _tree(self) -> Node:
        if self.expression is not None:
            return self.expression
        return Call(self.transform, (Column(self.column),)) if self.transform else Column(self.column)


def parse_term(text: str, columns: Iterable[str]) -> Term:
    """Resolve `text` against a table's columns, ignoring letter case and stray spaces where that is unambiguous."""
    tree = parse_expression(text, map(str, columns))
    if (term := simple_term(tree)) is not None:
        return term
    if any(FUNCTIONS[name].reach == "board" for name in functions_in(tree) if name in FUNCTIONS):
        raise InputError(f"{written(tree)} needs a study's boards and years. Make the column under [columns].")
    if not (read := columns_in(tree)):
        raise InputError(f"{text!r} reads no column, so it is the same in every row. Name a column.")
    return Term(read[0], None, tree)


def simple_term(tree: Node) -> Term | None:
    """The term, if the expression is a column or a transform of one."""
    match tree:
        case Column(name):
            return Term(name)
        case Call(function, (Column(name),)) if function in (*TRANSFORMS, CATEGORY):
            return Term(name, function)
    return None


def term_frame(terms: Iterable[str], table: pd.DataFrame) -> pd.DataFrame:
    """A column for each term, named after it."""
    parsed = [parse_term(text, table.columns) for text in terms]
    return pd.DataFrame({term.name: term.values(table) for term in parsed}, index=table.index)
