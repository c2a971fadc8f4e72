"""How a message spells a setting: as a study file and Python do, or as the option of a command."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import tomlkit

_as_options = ContextVar("as_options", default=False)


@contextmanager
def spelled_as_options(on: bool = True) -> Iterator[None]:
    token = _as_options.set(on)
    try:
        yield
    finally:
        _as_options.reset(token)


def setting(name: str, value: Any = None) -> str:
    """`header_row = 3` or `--header-row 3`; without a value, the name alone."""
    if not _as_options.get():
        return name if value is None else tomlkit.dumps({name: value}).strip()
    option = "--" + name.replace("_", "-")
    if value is None:
        return option
    values = (value or [""]) if isinstance(value, list) else [value]
    return " ".join(f"{option} {shell_word(each)}" for each in values)


def shell_word(value: Any) -> str:
    """A value or path as it must be typed in a terminal."""
    text = str(value).replace("\t", r"\t")
    if os.name != "nt":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w.:/\\-]+", text) else f'"{text}"'
