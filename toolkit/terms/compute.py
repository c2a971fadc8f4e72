"""The value of an expression on each row. A condition is 1 or 0, and whatever rests on a missing value is missing."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.core.kinds import column_kind, holds_numbers
from toolkit.io import cells
from toolkit.io.names import folded
from toolkit.terms.functions import CATEGORY, FUNCTIONS
from toolkit.terms.tree import Call, Column, Comparison, Constant, Node, written

_ARITHMETIC: dict[str, Callable[..., np.ndarray]] = {"+": np.add, "-": np.subtract, "*": np.multiply, "**": np.power}
_ARITHMETIC |= {"negative": np.negative, "/": np.divide, "//": np.floor_divide, "%": np.mod}
_SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
_SIGNS[">="] = operator.ge

_Side = tuple[Node, pd.Series]  # of a comparison, with its values


def comparable(value: Any) -> str | float:
    """A value in the form in which it is tested for equality: "Yes", true, "01" and 1 are one."""
    text = folded(cells.as_text(value)).rstrip(".")
    try:
        return cells.ANSWERS[text] if text in cells.ANSWERS else float(text) if text[-1:].isdigit() else text
    except ValueError:
        return text


class Calculator:
    """Computes expressions on a table whose rows stand alone. A subclass knows their boards and years."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    def values(self, node: Node) -> pd.Series:
        with np.errstate(all="ignore"):
            found = self._values(node)
        return found if isinstance(found, pd.Series) else pd.Series(found, self.frame.index)

    def numbers(self, node: Node, user: Node, values: pd.Series | None = None) -> np.ndarray:
        """The `values` of `node` as floats, which the expression `user` needs."""
        values = self.values(node) if values is None else values
        if holds_numbers(values):
            return values.to_numpy(float, na_value=np.nan)
        # Codes such as an industry's are read as text, and yet have an order.
        codes, held = pd.factorize(values)
        text = pd.Series([cells.as_text(value) for value in held], dtype=object)
        if (words := ~text.str.fullmatch("[0-9]{1,15}").astype(bool)).any():
            raise InputError(
                f"{written(user)} needs numbers, but {_called(node)} holds text, such as {text[words].iloc[0]!r}."
            )
        return np.append(text.to_numpy(float), np.nan)[codes]

    def condition(self, node: Node, user: Node) -> np.ndarray:
        values = self.numbers(node, user)
        if (other := (values != 0) & (values != 1) & ~np.isnan(values)).any():
            raise InputError(
                f"{written(user)} needs a condition, but {_called(node)} is {cells.as_text(values[other][0])} in "
                f"{self.place(node, other)}. Compare it with a value, as in {written(node)} > 0."
            )
        return values

    def place(self, node: Node, rows: np.ndarray) -> str:
        return f"row {listed(self.frame.index[rows])}"

    def over_column(self, function: str, values: np.ndarray, *options: float) -> np.ndarray:
        return against(values, function, values, *options)

    def over_boards(self, call: Call) -> pd.Series | np.ndarray:
        raise InputError(f"{written(call)} needs a study's boards and years. Make the column under [columns].")

    def note_absent(self, node: Node, word: str, held: Sequence[Any]) -> None:
        """Text that no row has is no mistake in part of a table."""

    def _values(self, node: Node) -> pd.Series | np.ndarray:
        match node:
            case Column(name):
                return self.frame[name]
            case Constant(value):
                return np.full(len(self.frame), value, dtype=object if isinstance(value, str) else float)
            case Comparison(signs, operands):
                sides = [(operand, self.values(operand)) for operand in operands]
                return _all([self._compare(sign, sides[at], sides[at + 1], node) for at, sign in enumerate(signs)])
            case Call("in" | "not in" as sign, (operand, *members)):
                wanted = [member.value for member in members if isinstance(member, Constant)]
                found = self._among(operand, self.values(operand), wanted)
                return found if sign == "in" else 1 - found
            case Call("and", operands):
                return _all([self.condition(operand, node) for operand in operands])
            case Call("or", operands):
                return 1 - _all([1 - self.condition(operand, node) for operand in operands])
            case Call("not", (operand,)):
                return 1 - self.condition(operand, node)
            case Call("I", (operand,)):
                return self.values(operand)
            case Call(function, (operand,)) if function == CATEGORY:
                values = self.values(operand)
                if not isinstance(operand, Column) and values.dtype == float and all_whole(values.dropna()):
                    values = values.astype("Int64")  # so that a category is called 60, not 60.0
                return values.astype("category")
            case Call("missing", (operand,)):
                return self.values(operand).isna().to_numpy(float)
            case Call("contains", (operand, *parts)):
                codes, held = pd.factorize(self.values(operand))
                texts = [folded(cells.as_text(value)) for value in held]
                sought = [folded(cells.as_text(part.value)) for part in parts if isinstance(part, Constant)]
                return np.array([*(any(part in text for part in sought) for text in texts), np.nan], dtype=float)[codes]
            case Call("fill", operands):
                choices = self._alike(operands, node)
                return reduce(lambda first, second: np.where(pd.isna(first), second, first), choices)
            case Call("where", (test, *operands)):
                holds, (if_so, if_not, *_) = self.condition(test, node), [*self._alike(operands, node), np.nan]
                return np.where(np.isnan(holds), np.nan, np.where(holds == 1, if_so, if_not))
        assert isinstance(node, Call)
        if node.function in _ARITHMETIC or FUNCTIONS[node.function].reach == "row":
            return self._arithmetic(node)
        if FUNCTIONS[node.function].reach == "board":
            return self.over_boards(node)
        options = [float(option.value) for option in node.arguments[1:] if isinstance(option, Constant)]
        return self.over_column(node.function, self.numbers(node.arguments[0], node), *options)

    def _arithmetic(self, call: Call) -> np.ndarray:
        operands = [self.numbers(argument, call) for argument in call.arguments]
        function = FUNCTIONS.get(call.function)
        compute = function.compute if function and function.compute else _ARITHMETIC[call.function]
        unknown = reduce(np.logical_or, map(np.isnan, operands))
        if call.function in ("/", "//", "%"):
            unknown |= operands[1] == 0
        result = np.where(unknown, np.nan, compute(*operands))
        if (undefined := ~unknown & ~np.isfinite(result)).any():
            first = call.arguments[0]
            need = f"needs values {function.domain}, but" if function else "has no finite value where"
            raise InputError(
                f"{written(call)} {need} {_called(first)} is "
                f"{listed(map(cells.as_text, pd.unique(operands[0][undefined])), 3)} in {self.place(call, undefined)}. "
                "Correct or blank those values, or use another transform, such as asinh."
            )
        return result

    def _alike(self, nodes: Sequence[Node], user: Node) -> list[np.ndarray]:
        """Values to choose between: all numbers, or else all text."""
        found = [self.values(node) for node in nodes]
        if any(holds_numbers(values) and values.notna().any() for values in found):
            return [self.numbers(node, user, values) for node, values in zip(nodes, found, strict=True)]
        return [values.astype(object).where(values.notna(), np.nan).to_numpy() for values in found]

    def _compare(self, sign: str, left: _Side, right: _Side, whole: Node) -> np.ndarray:
        first, second = left[1], right[1]
        if sign in ("==", "!=") and not (holds_numbers(first) and holds_numbers(second)):
            if isinstance(right[0], Constant):
                equal = self._among(*left, [right[0].value])
            elif isinstance(left[0], Constant):
                equal = self._among(*right, [left[0].value])
            else:
                equal = np.where(first.isna() | second.isna(), np.nan, _keys(first) == _keys(second))
            return equal if sign == "==" else 1 - equal
        orders = [each.cat.categories for each in (first, second) if column_kind(each) == "ordinal"]
        if orders and not holds_numbers(orders[0].to_series()):
            a, b = _positions(first, orders[0]), _positions(second, orders[0])
        else:
            a, b = (self.numbers(node, whole, values) for node, values in (left, right))
        return np.where(np.isnan(a) | np.isnan(b), np.nan, _SIGNS[sign](a, b))

    def _among(self, node: Node, values: pd.Series, wanted: Sequence[float | str]) -> np.ndarray:
        keys = [comparable(value) for value in wanted]
        if is_numeric_dtype(values):
            if words := [key for key in keys if isinstance(key, str)]:
                raise InputError(f"{_called(node)} holds numbers, so it is never {words[0]!r}. Compare it with one.")
            numbers = values.to_numpy(float, na_value=np.nan)
            return np.where(np.isnan(numbers), np.nan, np.isin(numbers, keys))
        codes, held = pd.factorize(values)
        held_keys = [comparable(value) for value in held]
        for value, key in zip(wanted, keys, strict=True):
            if isinstance(key, str) and key not in held_keys:
                self.note_absent(node, str(value), held)
        return np.array([*(key in keys for key in held_keys), np.nan], dtype=float)[codes]


def against(reference: np.ndarray, function: str, values: np.ndarray, share: float = 0.01) -> np.ndarray:
    """A function of a whole column, for `values`, with its bounds, ranks or centre taken from `reference`."""
    known = np.sort(reference[~np.isnan(reference)])
    if not len(known):
        return np.full(len(values), np.nan)
    if function == "winsor":
        return np.asarray(np.clip(values, *np.quantile(known, [share, 1 - share])))
    if function == "rank":  # ties share their mean rank
        ranks = (np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right") + 1) / 2
        return np.where(np.isnan(values), np.nan, np.minimum(ranks / len(known), 1))
    return np.full(len(values), known.mean() if function == "mean" else np.median(known))


def _all(conditions: list[np.ndarray]) -> np.ndarray:
    """One false condition settles it, even if another is unknown."""
    stacked = np.array(conditions)
    return np.where((stacked == 0).any(axis=0), 0.0, stacked.min(axis=0))


def _positions(values: pd.Series, order: pd.Index) -> np.ndarray:
    ranks = {comparable(category): float(at) for at, category in enumerate(order)}
    positions = pd.Series(_keys(values)).map(ranks).to_numpy(float)
    if (outside := np.isnan(positions) & values.notna().to_numpy()).any():
        stranger = values[outside].iloc[0]
        raise InputError(f"{stranger!r} is not one of the ordered categories. {suggestion(stranger, order)}")
    return positions


def all_whole(values: pd.Series) -> bool:
    return bool(((values == values.round()) & (values.abs() < 2**53)).all())


def _keys(values: pd.Series) -> np.ndarray:
    codes, held = pd.factorize(values)
    return np.array([*map(comparable, held), None], dtype=object)[codes]


def _called(node: Node) -> str:
    return repr(node.name) if isinstance(node, Column) else written(node)
