"""An expression as plain data, and its one spelling as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from toolkit.io.cells import as_text


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Constant:
    value: float | str


@dataclass(frozen=True)
class Call:
    """A function or an operator. The arguments of "in" are a value and then the members of its list."""

    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Comparison:
    """A chain such as 6000 <= sic < 7000, which has one more operand than signs."""

    signs: tuple[str, ...]
    arguments: tuple["Node", ...]


Node: TypeAlias = Column | Constant | Call | Comparison

_KEYWORD = r"(?ai:and|or|not|in)(?![\w.])"
# A name may hold spaces, as long as none of its words is an operator.
NAME = rf"(?!{_KEYWORD})[^\W0-9][\w.]*(?: +(?!{_KEYWORD})\w[\w.]*)*"

_BINDING = {"or": 1, "and": 2, "not": 3, "in": 4, "not in": 4, "+": 5, "-": 5, "*": 6, "/": 6, "//": 6, "%": 6}
_BINDING |= {"negative": 7, "**": 8}


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, from left to right."""
    yield node
    if isinstance(node, Call | Comparison):
        for argument in node.arguments:
            yield from walk(argument)


def columns_in(node: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.name for each in walk(node) if isinstance(each, Column)))


def functions_in(node: Node) -> set[str]:
    return {each.function for each in walk(node) if isinstance(each, Call)}


def written(node: Node) -> str:
    """Text that parses to this expression."""
    match node:
        case Column(name):
            return name if re.fullmatch(NAME, name) else f"`{name}`"
        case Constant(str(text)):
            return f'"{text}"' if "'" in text else f"'{text}'"
        case Constant(number):
            return as_text(number)
        case Comparison(signs, (first, *others)):
            links = (f" {sign} {_operand(other, node)}" for sign, other in zip(signs, others, strict=True))
            return _operand(first, node) + "".join(links)
        case Call("in" | "not in" as sign, (value, *members)):
            return f"{_operand(value, node)} {sign} [{', '.join(map(written, members))}]"
        case Call("not", (value,)):
            return f"not {_operand(value, node)}"
        case Call("negative", (value,)):
            return f"-{_operand(value, node)}"
        case Call(sign, (first, *others)) if sign in _BINDING:
            # Arithmetic runs from the left, so its first operand needs no brackets against its equal.
            leading = _operand(first, node, tie_binds=sign not in ("**", "and", "or"))
            return f" {sign} ".join([leading, *(_operand(other, node) for other in others)])
    assert isinstance(node, Call)
    return f"{node.function}({', '.join(map(written, node.arguments))})"


def _operand(node: Node, parent: Node, tie_binds: bool = False) -> str:
    lead = _binding(node) - _binding(parent)
    return written(node) if lead > 0 or (lead == 0 and tie_binds) else f"({written(node)})"


def _binding(node: Node) -> int:
    if isinstance(node, Comparison):
        return _BINDING["in"]
    if isinstance(node, Constant) and not isinstance(node.value, str) and node.value < 0:
        return _BINDING["negative"]
    return _BINDING.get(node.function, 9) if isinstance(node, Call) else 9
