"""From text to an expression. Python's parser gives the structure, and sees none of the user's names or values."""

import ast
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NoReturn

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.io.names import find_column
from toolkit.terms.functions import ALIASES, FUNCTIONS
from toolkit.terms.tree import NAME, Call, Column, Comparison, Constant, Node

MAX_LENGTH = 2_000
MAX_DEPTH = 60

_QUOTED = r"""`[^`]*`|'[^']*'|"[^"]*\""""
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.])"
_TOKEN = re.compile(
    rf"(?P<value>{_QUOTED}|{_NUMBER}|{NAME})|(?P<space>\s+)"
    r"|(?P<sign>(?ai:and|or|not|in)\b|[<>=!]=|[-+*/%<>()\[\],])|(?P<other>[\w.]+|.)",
    re.DOTALL,
)
_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}
_OPERATORS |= {ast.Mod: "%", ast.Pow: "**", ast.And: "and", ast.Or: "or", ast.In: "in", ast.NotIn: "not in"}
_OPERATORS |= {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_ADVICE = {
    "=": "Write == to compare, and give a function's arguments without names.",
    "^": "Write ** for a power.",
    "&": "Write and in place of &.",
    "|": "Write or in place of |.",
    **dict.fromkeys("!~", "Write not to negate, and != for differs."),
    **dict.fromkeys("'\"`", "This quote is never closed."),
    **dict.fromkeys("“”‘’", "Put text in straight quotes."),
}
_NEVER_RUN = "An expression is never run as code."


def parse_expression(text: str, columns: Iterable[str]) -> Node:
    """Parse `text`, with each name resolved against `columns`, whatever its letter case and spacing."""
    names = list(columns)
    if (column := find_column(text, names)) is not None:
        return Column(column)
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"{text[:40]!r}… has {len(text):,} characters; the limit is {MAX_LENGTH:,}. Make it in several steps "
            "under [columns]."
        )
    # A lone argument needs no backticks either: log(Sales (USD)).
    if (call := re.fullmatch(r"(\w+)\s*\((.+)\)", text.strip(), re.DOTALL)) and (column := find_column(call[2], names)):
        function = _function_named(call[1])
        if function is not None and FUNCTIONS[function].takes(1):
            return Call(function, (Column(column),))
    return _Parser(text.strip(), names).parse()


def split_outside(text: str, signs: str) -> list[str]:
    """Split at each of `signs` that stands outside brackets and quotes. A power's ** is not two signs."""
    pieces, start, depth = [], 0, 0
    for token in re.finditer(rf"{_QUOTED}|(?<![\w.]){_NUMBER}|\*\*|.", text, re.DOTALL):
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        if depth == 0 and len(token[0]) == 1 and token[0] in signs:
            pieces.append(text[start : token.start()].strip())
            start = token.end()
    return [*pieces, text[start:].strip()]


def _function_named(name: str) -> str | None:
    name = ALIASES.get(name.lower(), name.lower())
    return name if name in FUNCTIONS else None


class _Parser:
    def __init__(self, text: str, columns: list[str]) -> None:
        self.text, self.columns = text, columns
        self.values: set[tuple[int, int]] = set()  # where each name, number and quoted text starts and ends

    def parse(self) -> Node:
        if not self.text:
            raise InputError("An expression is empty. Write a column's name, or remove it.")
        masked = "".join(map(self._masked, _TOKEN.finditer(self.text)))
        try:
            tree = ast.parse(masked, mode="eval")
        except SyntaxError as error:
            if "nested" in error.msg:
                self._too_deep()
            at = min(error.offset or len(masked), len(masked)) - 1
            unpaired = re.search("never closed|unmatched|does not match", error.msg)
            problem = "This bracket has no partner." if unpaired else "A value or a sign is missing or out of place."
            self._refuse(problem, at, at + 1)
        except (RecursionError, MemoryError):
            self._too_deep()
        return self._node(tree.body, 0)

    def _masked(self, token: re.Match[str]) -> str:
        """Every value becomes a plain name of its own length, so that positions carry over."""
        if token.lastgroup == "other":
            advice = f"{token[0]!r} has no meaning here. Put backticks around a column's name that holds it."
            self._refuse(_ADVICE.get(token[0], f"{advice} {_NEVER_RUN}"), *token.span())
        if token.lastgroup == "value":
            self.values.add(token.span())
        return {"value": "x" * len(token[0]), "space": " " * len(token[0])}.get(str(token.lastgroup), token[0].lower())

    def _node(self, node: ast.expr, depth: int) -> Node:
        if depth > MAX_DEPTH:
            self._too_deep()

        def below(*nodes: ast.expr) -> tuple[Node, ...]:
            return tuple(self._node(each, depth + 1) for each in nodes)

        match node:
            case ast.Name() if _span(node) in self.values:
                return self._value(node)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return Call(_OPERATORS[type(sign)], below(left, right))
            case ast.BoolOp(word, operands):
                return Call(_OPERATORS[type(word)], below(*operands))
            case ast.UnaryOp(ast.Not(), operand):
                return Call("not", below(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return below(operand)[0]
            case ast.UnaryOp(ast.USub(), operand):
                (value,) = below(operand)
                if isinstance(value, Constant) and not isinstance(value.value, str):
                    return Constant(-value.value)
                return Call("negative", (value,))
            case ast.Compare(left, [ast.In() | ast.NotIn() as sign], [ast.List(members) | ast.Tuple(members)]):
                value, *constants = below(left, *members)
                if constants and all(isinstance(each, Constant) for each in constants):
                    return Call(_OPERATORS[type(sign)], (value, *constants))
            case ast.Compare(left, signs, others) if not any(isinstance(sign, ast.In | ast.NotIn) for sign in signs):
                return Comparison(tuple(_OPERATORS[type(sign)] for sign in signs), below(left, *others))
            case ast.Call(ast.Name() as name, arguments, []):
                function = self._function(name)
                return self._checked(Call(function, below(*arguments)), node)
        if isinstance(node, ast.Compare):
            self._refuse("After in comes a list of values, such as [1, 2] or ['Chair'].", *_span(node))
        self._refuse(f"This part cannot be computed. {_NEVER_RUN}", *_span(node))

    def _value(self, node: ast.Name) -> Node:
        typed = self.text[slice(*_span(node))]
        if typed[0] in "'\"":
            if re.search("[\ud800-\udfff]", typed):
                self._refuse("This text is damaged. Type it again.", *_span(node))
            return Constant(typed[1:-1])
        if re.fullmatch(_NUMBER, typed):
            if math.isinf(float(typed)):
                self._refuse("This number is too large.", *_span(node))
            return Constant(float(typed))
        typed = typed.strip("`")
        if (column := find_column(typed, self.columns)) is not None:
            return Column(column)
        if typed.lower() in ("true", "false"):
            return Constant(float(typed.lower() == "true"))
        problem = f"There is no column {typed!r}. {suggestion(typed, self.columns)}"
        if typed == self.text:
            raise InputError(problem)
        if re.search(r"(==|!=|\[|,)\s*$", self.text[: node.col_offset]):
            problem += " Text goes in quotes."
        self._refuse(problem, *_span(node))

    def _function(self, node: ast.Name) -> str:
        typed = self.text[slice(*_span(node))]
        if (function := _function_named(typed)) is None:
            self._refuse(
                f"{typed!r} is not a known function, and an expression is never run as code. "
                f"The functions are {listed(FUNCTIONS, len(FUNCTIONS))}.",
                *_span(node),
            )
        return function

    def _checked(self, call: Call, node: ast.expr) -> Call:
        function = FUNCTIONS[call.function]
        fits = function.takes(len(call.arguments))
        if fits and function.option is not None and len(call.arguments) == 2:
            given = call.arguments[1]
            fits = isinstance(given, Constant) and not isinstance(given.value, str) and function.option(given.value)
        if call.function == "contains":
            fits = fits and all(isinstance(part, Constant) for part in call.arguments[1:])
        if not fits:
            self._refuse(f"Write it as {call.function}{function.usage}.", *_span(node))
        return call

    def _too_deep(self) -> NoReturn:
        raise InputError(
            f"{self.text[:40]!r}… nests more than {MAX_DEPTH} operations. Make it in several steps under [columns]."
        )

    def _refuse(self, problem: str, start: int, end: int) -> NoReturn:
        """Show the expression, with marks under the part at fault."""
        line = "".join(letter if letter.isprintable() else " " for letter in self.text)
        before, part, after = line[:start], line[start:end][:60], line[start:end][60:] + line[end:]
        before = before if len(before) <= 50 else f"…{before[-50:]}"
        after = after if len(after) <= 30 else f"{after[:30]}…"
        raise InputError(f"{problem}\n    {before}{part}{after}\n    {' ' * _width(before)}{'^' * _width(part)}")


def _span(node: ast.expr) -> tuple[int, int]:
    return node.col_offset, node.end_col_offset or node.col_offset


def _width(text: str) -> int:
    """The places that text takes in a terminal."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
