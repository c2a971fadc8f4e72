"""Compiling with numba, with the machine code kept under a key made from all of its sources.

numba's own cache looks only at the file of the function that it loads, and so goes on running the old code of a
kernel which that one calls.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from platformdirs import user_cache_path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (toolkit[\w.]*) import \(?([\w ,]*)", re.MULTILINE)


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, without the GIL, and cached unless there is nowhere to write."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # numba's word for a cache with no usable folder
            dispatcher._cache = _Cache(function)
        return dispatcher

    return compiled


def awaits_compiling(module: str) -> bool:
    """Whether a module's kernels, once imported, have a folder in the cache and nothing in it."""
    folder = _folder(_sources_key(module))
    return folder.is_dir() and not any(folder.iterdir())


def _folder(key: str) -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("boardlens", appauthor=False) / "kernels", key)


@cache
def _sources_key(module: str) -> str:
    """A hash of a module and of every toolkit module that it imports, directly or not."""
    sources, waiting = {}, [module]
    while waiting:
        name = waiting.pop()
        path = _ROOT.joinpath(*name.split(".")).with_suffix(".py")
        if name not in sources and path.is_file():
            sources[name] = path.read_text(encoding="utf-8")
            for parent, names in _IMPORT.findall(sources[name]):
                waiting += [parent, f"{parent}.__init__", *(f"{parent}.{each}" for each in re.findall(r"\w+", names))]
    return sha256(repr([numba.__version__, sorted(sources.items())]).encode()).hexdigest()[:20]


class _Locator(caching._SourceFileBackedLocatorMixin, caching._CacheLocator):
    def __init__(self, function: Any, file: str) -> None:
        self._py_file, self._lineno = file, function.__code__.co_firstlineno
        self._key = _sources_key(function.__module__)

    def get_cache_path(self) -> str:
        return str(_folder(self._key))

    def get_source_stamp(self) -> str:
        return self._key


class _CacheFormat(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _Cache(caching.FunctionCache):
    _impl_class = _CacheFormat
