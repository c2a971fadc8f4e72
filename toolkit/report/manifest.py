"""The record of what made an output folder, and of the files in it."""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from typing import Any

from toolkit.core.errors import InputError, listed
from toolkit.core.versions import library_versions
from toolkit.io.folders import file_hash, staged_folder
from toolkit.study.settings import StudySettings

FORMAT_VERSION = 1
ASSIGNMENTS, LABELS = "assignments.csv", "labels.csv"  # the main table of a study, and of any table's clusters
_NAME, _OWN_HASH = "manifest.json", "manifest_hash"


@contextmanager
def output_folder(
    out: Path,
    settings: StudySettings,
    quick: bool,
    hashes: Mapping[str, str],
    inputs: Iterable[Path],
    table: str = ASSIGNMENTS,
) -> Iterator[Path]:
    """A staged folder that gets a manifest, and takes the place of an earlier run's files. Edits are kept aside."""
    inputs = list(inputs)
    with staged_folder(out, written=partial(_earlier_files, out), inputs=inputs) as folder:
        if (earlier := _earlier_files(out)) and table not in earlier:
            raise InputError(
                f"{out} holds the output of another command, which this would replace. Choose another folder."
            )
        _refuse_to_replace(out, [table, "report.html", _NAME], inputs)
        yield folder
        names = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file()]
        _refuse_to_replace(out, names, inputs)
        recorded = settings.model_dump(mode="json")
        # A path may name the user or their machine, and the folder is made to be passed on.
        recorded["data"] |= {
            role: PureWindowsPath(path).name for role in ("seats", "firms") if (path := recorded["data"][role])
        }
        manifest = {
            "format_version": FORMAT_VERSION,
            "seed": settings.seed,
            "quick": quick,
            "settings": recorded,
            "inputs": dict(hashes),
            "versions": {"python": platform.python_version(), **library_versions()},
            "files": {name: file_hash(folder / name) for name in names},
        }
        write_text(folder / _NAME, _text(manifest | {_OWN_HASH: _hash(manifest)}))


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def _text(manifest: Mapping[str, Any]) -> str:
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def _hash(manifest: Mapping[str, Any]) -> str:
    return sha256(_text(manifest).encode()).hexdigest()


def _refuse_to_replace(out: Path, names: list[str], inputs: list[Path]) -> None:
    ours = _earlier_files(out)
    if foreign := [name for name in names if name not in ours and (out / name).exists()]:
        given = {path.resolve() for path in inputs}
        whose = "input" if any((out / name).resolve() in given for name in foreign) else "own"
        raise InputError(
            f"The output would replace your {whose} {listed(foreign)} in {out}. Choose another folder, or move it away."
        )


def _earlier_files(out: Path) -> dict[str, str]:
    """The hash of each file that an earlier run wrote here."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        manifest = json.loads((out / _NAME).read_text(encoding="utf-8"))
        recorded = manifest.pop(_OWN_HASH, None)
        unedited = recorded in (None, _hash(manifest))
        written = manifest["files"] | {_NAME: file_hash(out / _NAME) if unedited else ""}
        return {
            name: digest for name, digest in written.items() if (out / name).resolve().is_relative_to(out.resolve())
        }
    return {}
