"""Writing a synthetic study to a folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from toolkit.core.errors import InputError, listed


def write_files(folder: Path, contents: Mapping[str, str | pd.DataFrame]) -> None:
    """Write each text or table under its name, unless a file of one of those names holds anything else."""
    files = {
        folder / name: (each if isinstance(each, str) else each.to_csv(index=False, lineterminator="\n")).encode()
        for name, each in contents.items()
    }
    try:
        if taken := [path.name for path, content in files.items() if path.exists() and path.read_bytes() != content]:
            raise InputError(f"{folder} already holds a different {listed(taken)}. Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write the example to {folder}: {error.strerror}. Choose another folder.") from error
