"""A notebook's function, cut loose from the notebook's names.

A control draws a panel when the reader asks for it, perhaps after an exercise has given a name another value.
"""

from collections.abc import Iterator
from functools import partial, update_wrapper
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import pandas as pd


def pinned(value: Any) -> Any:
    """`value` as it is now, whatever the notebook's later cells assign, or change in a table, array, list or dict."""
    return _pinned(value, {})


def _pinned(value: Any, seen: dict[int, Any]) -> Any:
    if id(value) in seen:
        return seen[id(value)]
    if isinstance(value, FunctionType) and value.__globals__.get("__name__") == "__main__":
        names = {"__name__": "__main__", "__builtins__": value.__globals__["__builtins__"]}
        copy = FunctionType(value.__code__, names, closure=value.__closure__)
        seen[id(value)] = update_wrapper(copy, value)
        copy.__defaults__, copy.__kwdefaults__ = _pinned((value.__defaults__, value.__kwdefaults__), seen)
        read = set(_names_in(value.__code__)) & value.__globals__.keys()
        names |= {name: _pinned(value.__globals__[name], seen) for name in read}
    elif isinstance(value, partial):
        return partial(_pinned(value.func, seen), *_pinned(value.args, seen), **_pinned(value.keywords, seen))
    elif isinstance(value, pd.DataFrame | pd.Series | np.ndarray | set):
        seen[id(value)] = value.copy()
    elif type(value) is dict:
        seen[id(value)] = entries = {}
        entries.update({key: _pinned(item, seen) for key, item in value.items()})
    elif type(value) is list:
        seen[id(value)] = items = []
        items.extend([_pinned(item, seen) for item in value])
    elif type(value) is tuple:
        return tuple(_pinned(item, seen) for item in value)
    return seen.get(id(value), value)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
