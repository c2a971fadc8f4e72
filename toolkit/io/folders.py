"""Writing an output folder all at once or not at all.

New files are made in a hidden folder. A journal then lists the swap, so that the next run can finish one that a kill or
a power cut broke off. A replaced file is moved aside before it is judged, so an edit made at any time is kept.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from toolkit.core.errors import InputError

_WORK = ".unfinished"


class Journal(NamedTuple):
    """The hash that each file has if nobody has edited it, by name. None means that edits do not matter."""

    replaced: dict[str, str | None]
    removed: dict[str, str]


@contextmanager
def staged_folder(
    out: str | Path, *, written: Callable[[], Mapping[str, str]] | None = None, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield an empty folder whose files move into `out` only if the block succeeds.

    `written` gives the hash of each file that an earlier run left in `out`. Those files go, and other files stay. One
    that has been edited is kept, under a name with "-edited-" if a new file takes its own. No file in `inputs` is
    replaced.
    """
    out = Path(out)
    with _workplace(out) as work:
        _finish(work, out)
        (work / "new").mkdir()
        try:
            yield work / "new"
            journal = _journal(work / "new", out, written, {path.resolve() for path in inputs})
            (work / "draft").write_text(json.dumps(journal), encoding="utf-8")
            (work / "draft").replace(work / "journal")
            _swap_or_undo(journal, work, out)
        except BaseException:
            if not (work / "journal").exists():
                _clear(work)
            raise
        _finish(work, out)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@contextmanager
def _workplace(out: Path) -> Iterator[Path]:
    """The hidden folder, locked. The system lifts the lock of a run that dies."""
    work, existed = out / _WORK, out.exists()
    lock = FileLock(work / "lock", timeout=0)
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {out}. Wait for it to end, or choose another folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to the folder {out}: {error.strerror}. Choose another folder.") from error
    try:
        yield work
    finally:
        lock.release()
        with suppress(OSError):  # each folder goes only if it is empty
            (work / "lock").unlink(missing_ok=True)
            work.rmdir()
            if not existed:
                out.rmdir()


def _journal(new: Path, out: Path, written: Callable[[], Mapping[str, str]] | None, inputs: set[Path]) -> Journal:
    names = [path.relative_to(new).as_posix() for path in sorted(new.rglob("*")) if path.is_file()]
    for name in names:
        if (out / name).resolve() in inputs:
            raise InputError(f"The output would replace your input file {out / name}. Choose another output folder.")
    if written is None:
        return Journal(dict.fromkeys(names), {})
    earlier = {name: digest for name, digest in written().items() if (out / name).resolve() not in inputs}
    return Journal({name: earlier.pop(name, "") for name in names}, earlier)


def _swap_or_undo(journal: Journal, work: Path, out: Path) -> None:
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in _moves(journal, work, out):
            done.append((source, target))
            _move(source, target)
    except BaseException as error:
        for source, target in reversed(done):
            if not source.exists():
                target.replace(source)
        (work / "journal").unlink()
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot update {out}: {error}. If a file is open in another program, close it and run again."
            ) from error
        raise


def _moves(journal: Journal, work: Path, out: Path) -> Iterator[tuple[Path, Path]]:
    """The renames that are still to do, from any point of a swap."""
    for name in journal.replaced:
        if (new := work / "new" / name).is_file():
            old = work / "old" / name
            if (out / name).is_file():
                # After a break, the user may have saved the file again in the place that the swap left empty.
                yield out / name, _edited(out / name, out / name) if old.exists() else old
            yield new, out / name
    for name, digest in journal.removed.items():
        if (out / name).is_file() and file_hash(out / name) == digest:
            yield out / name, work / "old" / name


def _finish(work: Path, out: Path) -> None:
    """Complete the swap in the journal, if there is one, keep what was edited, and clear up."""
    if (work / "journal").is_file():
        journal = Journal(*json.loads((work / "journal").read_text(encoding="utf-8")))
        if any(not (out / name).resolve().is_relative_to(out.resolve()) for names in journal for name in names):
            raise InputError(f"{work} names files outside {out}, so no run wrote it. Delete it, and run again.")
        for source, target in _moves(journal, work, out):
            _move(source, target)
        for name, digest in (journal.replaced | journal.removed).items():
            if digest is not None and (old := work / "old" / name).is_file() and file_hash(old) != digest:
                _move(old, _edited(old, out / name))
        (work / "journal").unlink()
    _clear(work)


def _edited(content: Path, place: Path) -> Path:
    return place.with_stem(f"{place.stem}-edited-{file_hash(content)[:6]}")


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _clear(work: Path) -> None:
    for name in ("new", "old"):
        shutil.rmtree(work / name, ignore_errors=True)
    (work / "draft").unlink(missing_ok=True)
