"""The signs of a formula: ~ and |, sums, interactions and offsets. What lies between them goes to `parse_term`."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

from toolkit.core.errors import InputError
from toolkit.io.names import find_column
from toolkit.terms.syntax import split_outside

Formula: TypeAlias = str | tuple[str, Sequence[str]]

_MOST_PRODUCTS, _DEEPEST = 2_000, 20
_CALL = re.compile(r"(\w*)\s*\((.*)\)", re.DOTALL)
_BASE = re.compile(r"(?:(?:base|ref)\s*=)?\s*(.*)", re.DOTALL)
_OUTSIDE_BACKTICKS = r"(?=(?:[^`]*`[^`]*`)*[^`]*$)"


@dataclass(frozen=True)
class Piece:
    text: str  # for parse_term
    base: Any = None  # the category against which the others are measured, if one was chosen
    offset: bool = False


def split_formula(formula: Formula, columns: Sequence[str]) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The outcome, the terms and the absorbed effects, as text."""
    if not isinstance(formula, str):
        if not isinstance(formula, Sequence) or len(formula) != 2 or isinstance(formula[1], str):
            raise InputError('The formula must be text such as "seats ~ age + log(size)", or (outcome, [terms]).')
        return formula[0], tuple(formula[1]), ()
    outcome, *right = (side.strip() for side in re.split(f"~{_OUTSIDE_BACKTICKS}", formula))
    parts = [split_outside(part, "+") for part in split_outside(_with_backticks("".join(right), columns), "|")]
    if len(right) != 1 or len(parts) > 2 or not outcome or not all(text for part in parts for text in part):
        raise InputError(
            f'{formula!r} is not a formula. Write an outcome, "~", terms joined by "+", and any absorbed effects after '
            '"|", such as "seats ~ age + log(size) | year". Put backticks around a name that holds one of these signs.'
        )
    terms, *effects = ([_without_backticks(text, columns) for text in part] for part in parts)
    return outcome, tuple(term for term in terms if term != "1"), tuple(effects[0] if effects else ())


def expand(text: str, columns: Sequence[str], depth: int = 0) -> list[tuple[Piece, ...]]:
    """The products that a term stands for: "a * b" gives a, b and a:b, and "(a + b):c" gives a:c and b:c."""
    if not isinstance(text, str):
        raise InputError(f"A term must be text, such as a column's name, not {text!r}.")
    if find_column(text, columns) is not None:
        return [(Piece(text),)]
    if depth > _DEEPEST:
        raise InputError(f"A term has more than {_DEEPEST} levels of brackets and signs. Write it more simply.")
    for sign in "+*:":
        if len(parts := split_outside(text, sign)) > 1:
            if not all(parts):
                raise InputError(f"{text!r} needs a term on each side of {sign!r}.")
            products = expand(parts[0], columns, depth + 1)
            for part in parts[1:]:
                products = _joined(products, sign, expand(part, columns, depth + 1), text)
            return products
    function, inside = _call(text)
    if function == "":
        return expand(inside, columns, depth + 1)
    return [(_piece(text.strip(), function, inside),)]


def expand_effect(text: str, columns: Sequence[str]) -> tuple[Piece, ...]:
    """The variables that an absorbed effect crosses. fixest's "a^b" is "a:b"."""
    crossed = text if find_column(text, columns) is not None else ":".join(split_outside(text, "^"))
    products = expand(crossed, columns)
    if len(products) > 1 or any(piece.offset for piece in products[0]):
        raise InputError(f'{text!r} cannot be absorbed. An effect is a column, or columns crossed as "industry:year".')
    return products[0]


def plain_pieces(terms: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The variables that a list of terms or effects uses, each once and each a text that `parse_term` takes."""
    names = list(columns)
    products = (each for term in terms for each in expand(_crossed_by_colon(term, names), names))
    return list(dict.fromkeys(piece.text for pieces in products for piece in pieces))


def _crossed_by_colon(text: str, columns: Sequence[str]) -> str:
    parts = split_outside(text, "^")
    return ":".join(parts) if all(find_column(part, columns) for part in parts) else text


def _joined(
    left: list[tuple[Piece, ...]], sign: str, right: list[tuple[Piece, ...]], text: str
) -> list[tuple[Piece, ...]]:
    if sign == "+":
        return left + right
    if any(piece.offset for pieces in left + right for piece in pieces):
        raise InputError(f"{text!r} puts an offset in an interaction. Join the offset to the other terms with +.")
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise InputError(f"{text!r} makes more than {_MOST_PRODUCTS:,} interactions. Name those that you need.")
    crossed = [first + second for first, second in product(left, right)]
    return crossed if sign == ":" else left + right + crossed


def _call(text: str) -> tuple[str | None, str]:
    """The function's name in lower case ("" for bare brackets) and what they hold, if that is all of the text."""
    call = _CALL.fullmatch(text.strip())
    # In "(a) - (b)" the first bracket closes early, which splitting at closing brackets shows.
    if call and len(split_outside(text, ")")) == 2:
        return call[1].lower(), call[2]
    return None, text


def _piece(text: str, function: str | None, inside: str) -> Piece:
    if function == "offset":
        return Piece(inside.strip(), offset=True)
    if function in ("category", "c", "factor") and len(arguments := split_outside(inside, ",")) == 2:
        base = _BASE.fullmatch(arguments[1])[1]  # type: ignore[index]
        return Piece(f"category({arguments[0]})", _literal(base))
    if len(split_outside(text, "<>=")) > 1:  # a condition
        return Piece(text)
    if text in ("0", "-1") or re.search(r"\s-\s*1$", text):
        raise InputError(f"{text!r} is not a term: a model always has an intercept, unless it absorbs an effect.")
    # R reads these signs as operations on terms, and a reader as arithmetic. Neither may be guessed.
    if len(split_outside(text.replace("**", "^"), "-/^")) > 1:
        raise InputError(
            f"{text!r} is neither a column nor a term. For arithmetic write I({text}); "
            "for an interaction write a:b or a * b."
        )
    return Piece(text)


def _literal(text: str) -> Any:
    """A quoted text or a number; anything else is a category's name, as typed."""
    if re.fullmatch(r"""'[^'\\\n]*'|"[^"\\\n]*"|-?(0|[1-9]\d{0,17})(\.\d+)?""", text):
        return ast.literal_eval(text)
    return text


def _with_backticks(text: str, columns: Sequence[str]) -> str:
    """A term that is exactly a column's name is that column, whatever signs it holds."""

    def quoted(part: str, signs: str) -> str:
        if (column := find_column(part.strip(), columns)) is not None and "`" not in column:
            return part if column.isidentifier() else f"`{column}`"
        if not signs:
            return part
        parts = re.split(re.escape(signs[0]) + _OUTSIDE_BACKTICKS, part)
        return signs[0].join(quoted(each, signs[1:]) for each in parts)

    return quoted(text, "+|")


def _without_backticks(text: str, columns: Sequence[str]) -> str:
    return find_column(text, columns) or text
