"""The error that bad input raises, and the checks and phrases that its messages share."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any, TypeAlias

KRange: TypeAlias = int | Iterable[int]


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> import toolkit as tk
    >>> issubclass(tk.InputError, ValueError)
    True
    """


def listed(values: Iterable[Any], most: int = 5) -> str:
    """Join values for a sentence: "a, b and c", or "a, b and 7 more"."""
    words = [str(value) for value in values]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def suggestion(name: Any, options: Iterable[Any]) -> str:
    """A sentence that offers the option nearest to a mistyped name, or else lists the options."""
    known = {str(option).casefold(): str(option) for option in options}
    if close := get_close_matches(str(name).casefold(), known, n=1):
        return f"Did you mean {known[close[0]]!r}?"
    return f"Choose from {listed(map(repr, known.values()), most=20)}."


def check_choice(setting: str, value: Any, options: Collection[Any]) -> None:
    if getattr(value, "ndim", 0):
        raise InputError(f"The {setting} must be one value, not a table or an array. {suggestion('', options)}")
    if not any(value == option for option in options):
        raise InputError(f"{value!r} is not a known {setting}. {suggestion(value, options)}")


def check_count(setting: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{setting} must be a whole number of at least {least}, not {value!r}.")


def checked_k(k: KRange) -> list[int]:
    """One number of clusters or several, as a sorted list without repeats."""
    given: Any = k.tolist() if hasattr(k, "tolist") else k
    asked = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not asked:
        raise InputError("k is empty. Give a number of clusters, or several, such as range(2, 11).")
    for value in asked:
        check_count("k", value)
    return sorted(set(map(int, asked)))
