"""Writing an output folder all at once or not at all."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from toolkit.core.errors import InputError


@contextmanager
def staged_folder(out: str | Path, *, outdated: Iterable[Path] = (), inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder whose files move into `out` only if the block succeeds.

    Other files in `out` stay, except the `outdated` ones that an earlier run wrote. No file in `inputs` is replaced.
    """
    out = Path(out)
    existed = out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
        work = Path(mkdtemp(prefix=".unfinished-", dir=out))
    except OSError as error:
        raise InputError(f"Cannot write to the folder {out}: {error.strerror}. Choose another folder.") from error
    try:
        (work / "new").mkdir()
        yield work / "new"
        _swap_in(work, out, list(outdated), {path.resolve() for path in inputs})
    finally:
        shutil.rmtree(work, ignore_errors=True)
        if not existed:
            with suppress(OSError):  # succeeds only if nothing was written
                out.rmdir()


def _swap_in(work: Path, out: Path, outdated: list[Path], inputs: set[Path]) -> None:
    new = {out / path.relative_to(work / "new"): path for path in (work / "new").rglob("*") if path.is_file()}
    for target in new:
        if target.resolve() in inputs:
            raise InputError(f"The output would replace your input file {target}. Choose another output folder.")
    old = [path for path in dict.fromkeys([*new, *outdated]) if path.is_file() and path.resolve() not in inputs]
    moves = [(path, work / f"old-{i}") for i, path in enumerate(old)] + [(path, target) for target, path in new.items()]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            done.append((source, target))
            source.replace(target)
    except BaseException as error:
        for source, target in reversed(done):
            if not source.exists():
                target.replace(source)
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot update {out}: {error}. If a file is open in another program, close it and run again."
            ) from error
        raise
