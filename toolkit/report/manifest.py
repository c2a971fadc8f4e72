"""The record of what made an output folder, and of the files in it."""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from toolkit.core.folders import staged_folder
from toolkit.study.cache import library_versions
from toolkit.study.settings import Settings

FORMAT_VERSION = 1
_NAME = "manifest.json"


@contextmanager
def output_folder(
    out: Path, settings: Settings, quick: bool, hashes: Mapping[str, str], inputs: Iterable[Path]
) -> Iterator[Path]:
    """A staged folder that gets a manifest, and takes the place of an earlier run's files."""
    with staged_folder(out, outdated=_untouched_files(out), inputs=inputs) as folder:
        yield folder
        recorded = settings.model_dump(mode="json")
        # A path may name the user or their machine, and the folder is made to be passed on.
        recorded["data"] |= {role: Path(path).name for role in ("seats", "firms") if (path := recorded["data"][role])}
        manifest = {
            "format_version": FORMAT_VERSION,
            "seed": settings.seed,
            "quick": quick,
            "settings": recorded,
            "inputs": dict(hashes),
            "versions": {"python": platform.python_version(), **library_versions()},
            "files": {
                path.relative_to(folder).as_posix(): file_hash(path)
                for path in sorted(folder.rglob("*"))
                if path.is_file()
            },
        }
        write_text(folder / _NAME, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def file_hash(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _untouched_files(out: Path) -> list[Path]:
    """What an earlier run wrote here and nobody has edited since. Only those files may be cleared away."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        written = json.loads((out / _NAME).read_text(encoding="utf-8"))["files"]
        paths = {out / name: digest for name, digest in written.items()}
        inside = [path for path in paths if path.resolve().is_relative_to(out.resolve()) and path.is_file()]
        return [path for path in inside if file_hash(path) == paths[path]]
    return []
