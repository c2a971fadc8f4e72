"""Reading a study file, with its slips explained."""

import re
import tomllib
from pathlib import Path

from toolkit.core.errors import InputError
from toolkit.io import formats
from toolkit.io.spelling import shell_word
from toolkit.study.settings import StudySettings, settings_from


def read_settings(path: Path) -> StudySettings:
    if path.suffix.lower() in (".csv", ".tsv", *formats.WORKBOOKS, *formats.LABELLED, *formats.PARQUET):
        raise InputError(
            f"{path} is a table, not a study file. Draft one with: boardlens init my-study --from {shell_word(path)}"
        )
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the study file, such as {path / 'study.toml'}.")
        text = path.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. A study file is TOML; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. {_toml_remedy(text, str(error))}") from error
    return settings_from(values, str(path))


def _toml_remedy(text: str, problem: str) -> str:
    place = re.search(r"at line (\d+)", problem)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    shown = f"The line is: {line.strip()[:200]}\n" if line.strip() else ""
    if "overwrite" in problem or "twice" in problem:
        return f"{shown}Give each setting and each [table] only once."
    if "\u00a0" in line:
        return f"{shown}It has a no-break space, as text copied from a web page does. Type its spaces again."
    return (
        f"{shown}Write each setting as name = value. Put text, and names with spaces or accents, in straight quotes; "
        "write paths with forward slashes, and true and false in lower case."
    )
