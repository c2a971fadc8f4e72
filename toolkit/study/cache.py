"""Each heavy step's result, kept on disk under a key made from its inputs and the code that computed it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
from platformdirs import user_cache_path

from toolkit.core.parallel import single_threaded_blas
from toolkit.core.versions import WRITING, computing_code, library_versions, source_hash
from toolkit.study.storage import DamagedEntryError, UnstorableError, dump, fingerprint, load

Returned = TypeVar("Returned")

MOST_BYTES = 2 * 1024**3


@dataclass(frozen=True)
class Cache:
    folder: Path | None  # None keeps nothing

    def __call__(self, function: Callable[..., Returned], *args: Any, **kwargs: Any) -> Returned:
        """``function(*args, **kwargs)``, from disk if it has been computed before."""
        key = _key(function, args, kwargs) if self.folder else None
        return self._kept(function.__name__, key, single_threaded_blas()(partial(function, *args, **kwargs)))

    def whole(self, name: str, key: str | None, compute: Callable[[], Returned]) -> Returned:
        """What `compute` gives, or gave before under `key`, for a result that any part of the code may shape."""
        return self._kept(name, _whole_key(key) if self.folder and key else None, compute)

    def files(self, key: str | None, write: Callable[[Path], None], folder: Path) -> None:
        """Fill an empty folder as `write` does, or with the files that it wrote before under the same `key`."""
        if not self.folder or not key:
            write(folder)
            return
        entry = _entry(self.folder, "files", key := _whole_key(key))
        stored = _fetched(entry, key)
        if stored and all((folder / name).resolve().is_relative_to(folder.resolve()) for name in stored[0]):
            for name, content in stored[0].items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                content.tofile(folder / name)
            return
        write(folder)
        paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
        if sum(path.stat().st_size for path in paths) < MOST_BYTES / 8:
            _keep(entry, key, {path.relative_to(folder).as_posix(): np.fromfile(path, np.uint8) for path in paths})

    def _kept(self, name: str, key: str | None, compute: Callable[[], Returned]) -> Returned:
        if not self.folder or not key:
            return compute()
        entry = _entry(self.folder, name, key)
        if stored := _fetched(entry, key):
            return stored[0]
        _keep(entry, key, outcome := compute())
        return outcome


def cache_at(place: bool | str | Path) -> Cache:
    """The cache in a folder; for True, in BOARDLENS_CACHE or the user's own; for False, none."""
    if place is True:
        place = os.environ.get("BOARDLENS_CACHE") or user_cache_path("boardlens", appauthor=False)
    return Cache(None if place is False else Path(place))


def _key(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> str | None:
    try:
        return fingerprint([computing_code(), function.__module__, function.__qualname__, args, sorted(kwargs.items())])
    except UnstorableError:
        return None


def _whole_key(key: str) -> str:
    return fingerprint([computing_code(), source_hash(), library_versions(WRITING), key])


def _entry(folder: Path, name: str, key: str) -> Path:
    return folder / f"{name}-{key[:40]}.npz"


def _fetched(entry: Path, key: str) -> tuple[Any] | None:
    with suppress(OSError, DamagedEntryError), entry.open("rb") as file:
        stored_key, value = load(file)
        if stored_key == key:
            with suppress(OSError):
                os.utime(entry)
            return (value,)
    return None


def _keep(entry: Path, key: str, value: Any) -> None:
    # A full or read-only disk costs time on the next run, and must not end this one.
    with suppress(OSError, UnstorableError):
        _store(entry, (key, value))


def _store(entry: Path, value: Any) -> None:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished = entry.with_suffix(f".{uuid4().hex}.npz")
    try:
        unfinished.touch(0o600)  # entries hold the user's data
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
