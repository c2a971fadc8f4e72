"""Each heavy step's result, kept on disk under a key made from its inputs and the code that computed it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from platformdirs import user_cache_path

from toolkit.core.parallel import single_threaded_blas
from toolkit.study.storage import DamagedEntryError, UnstorableError, dump, fingerprint, load

Returned = TypeVar("Returned")

MOST_BYTES = 2 * 1024**3
_COMPUTING_LAYERS = ("core", "io", "terms", "boards", "measures", "cluster", "regression")
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "statsmodels", "minisom", "pymetis", "mtkahypar")


@dataclass(frozen=True)
class Cache:
    folder: Path | None  # None keeps nothing

    def __call__(self, function: Callable[..., Returned], *args: Any, **kwargs: Any) -> Returned:
        """``function(*args, **kwargs)``, from disk if it has been computed before."""
        key = self.folder and _key(function, args, kwargs)
        if not self.folder or not key:
            with single_threaded_blas():
                return function(*args, **kwargs)
        entry = self.folder / f"{function.__name__}-{key[:40]}.npz"
        with suppress(OSError, DamagedEntryError), entry.open("rb") as file:
            stored_key, outcome = load(file)
            if stored_key == key:
                with suppress(OSError):
                    os.utime(entry)
                return outcome
        outcome = Cache(None)(function, *args, **kwargs)
        # A full or read-only disk costs time on the next run, and must not end this one.
        with suppress(OSError, UnstorableError):
            _store(entry, (key, outcome))
        return outcome


def cache_at(place: bool | str | Path) -> Cache:
    """The cache in a folder; for True, in BOARDLENS_CACHE or the user's own; for False, none."""
    if place is True:
        place = os.environ.get("BOARDLENS_CACHE") or user_cache_path("boardlens", appauthor=False)
    return Cache(None if place is False else Path(place))


def library_versions() -> dict[str, str]:
    versions = {}
    for name in ("boardlens", *_LIBRARIES):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def _key(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> str | None:
    try:
        return fingerprint([_code_version(), function.__module__, function.__qualname__, args, sorted(kwargs.items())])
    except UnstorableError:
        return None


@cache
def _code_version() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(path for layer in _COMPUTING_LAYERS for path in (package / layer).rglob("*.py"))
    return fingerprint([library_versions(), [path.read_text(encoding="utf-8") for path in sources]])


def _store(entry: Path, value: Any) -> None:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # entries hold the user's data
    unfinished = entry.with_suffix(f".{uuid4().hex}.npz")
    try:
        with unfinished.open("wb") as file:
            dump(value, file)
        unfinished.replace(entry)  # atomic, so another run sees all of an entry or none
    finally:
        unfinished.unlink(missing_ok=True)
    _evict(entry.parent)


def _evict(folder: Path) -> None:
    """Remove the entries that were used longest ago, down to MOST_BYTES."""
    entries = [(path.stat(), path) for path in folder.glob(f"*-{'[0-9a-f]' * 40}*.npz")]
    kept = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        kept += status.st_size
        if kept > MOST_BYTES:
            path.unlink(missing_ok=True)
