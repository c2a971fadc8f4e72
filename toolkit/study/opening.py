"""Opening a study: from a study file, from settings and frames, or from any table."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from toolkit.boards.load import load_boards
from toolkit.core.errors import InputError, check_choice
from toolkit.io import formats
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import shell_word
from toolkit.regression.formula import plain_pieces
from toolkit.study.any_table import load_any_table
from toolkit.study.cache import cache_at
from toolkit.study.settings import StudySettings, settings_from
from toolkit.study.study import Study, complete

Source = str | Path | Mapping[str, Any] | StudySettings | None


def open_study(
    source: Source = None,
    *,
    seats: pd.DataFrame | None = None,
    firms: pd.DataFrame | None = None,
    quick: bool = False,
    seed: int | None = None,
    cache: bool | str | Path = True,
) -> Study:
    """Read and check a study, and fit nothing yet: each step runs, or comes from the cache, when it is first used.

    Parameters
    ----------
    source : path or dict, optional
        A study file, or a dict of the same settings. Without one, the synthetic example.
    seats, firms : DataFrame, optional
        Stand in for the files that the study names.
    quick : bool
        Few starts, a short range of k and few draws, for a first look.
    seed : int, optional
        Replaces the study's own.
    cache : bool or path
        A folder for finished steps; True for the user's own, and False for none.

    Returns
    -------
    Study

    Examples
    --------
    >>> import toolkit as tk
    >>> list(tk.open_study(quick=True).samples)
    ['all', 'outside', 'independent']
    """
    if source is None:
        from toolkit.boards.example.market import write_example

        if seats is not None or firms is not None:
            raise InputError(
                "Tables need settings to go with them. Pass a study file, or a dict, as the first argument."
            )
        with TemporaryDirectory() as scratch:
            write_example(Path(scratch))
            return open_study(Path(scratch, "study.toml"), quick=quick, seed=seed, cache=cache)

    if isinstance(source, str | Path):
        settings, folder, files = _read_settings(Path(source)), Path(source).parent, [Path(source)]
    else:
        settings, folder, files = source if isinstance(source, StudySettings) else settings_from(source), Path(), []
    settings = settings if seed is None else settings.changed(seed=seed)
    files += [folder / name for name in (settings.data.seats, settings.data.firms) if name]
    boards = load_boards(
        settings.data,
        folder,
        features=settings.clustering.features,
        regressors=[*settings.terms("full"), *(term for rung in settings.ladder.values() for term in rung.terms)],
        categories=[*settings.regression.absorb, *(each for rung in settings.ladder.values() for each in rung.absorb)],
        pieces=plain_pieces,
        columns=settings.columns,
        label=settings.wording.phrase,
        samples=settings.samples,
        text_features=settings.clustering.measure != "euclidean",
        seats=seats,
        firms=firms,
    )
    settings = settings.changed(samples=boards.sample_rules)
    if settings.headline.sample is not None:
        check_choice("sample for [headline]", settings.headline.sample, boards.samples)
    return Study(settings.quick() if quick else settings, boards, cache_at(cache), quick, tuple(files))


def run_study(
    source: Source = None,
    *,
    seats: pd.DataFrame | None = None,
    firms: pd.DataFrame | None = None,
    quick: bool = False,
    seed: int | None = None,
    cache: bool | str | Path = True,
) -> Study:
    """Open a study and compute every step.

    Parameters
    ----------
    source, seats, firms, quick, seed, cache
        As for `open_study`.

    Returns
    -------
    Study

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(firms=60)  # synthetic
    >>> settings = {
    ...     "samples": {"all": {}},
    ...     "clustering": {"features": ["gti", "firm_age"], "max_k": 3, "restarts": 2},
    ...     "checks": {"shuffles": 0, "placebo_draws": 0, "resamples": 0, "robustness": False},
    ... }
    >>> tk.run_study(settings, seats=market.seats, firms=market.firms, cache=False).main.name
    'all'
    """
    return complete(open_study(source, seats=seats, firms=firms, quick=quick, seed=seed, cache=cache))


def open_table_study(
    path: Path,
    reading: ReadSettings,
    *,
    use: Sequence[str] = (),
    drop: Sequence[str] = (),
    groups: str | None = None,
    measure: str | None = None,
    scaling: str | None = None,
    inputs: Sequence[str] = (),
    quick: bool = False,
    seed: int = 0,
    cache: bool | str | Path = True,
) -> Study:
    """A study of any table. Its rows have no outcome, so it ends with the clusters and their checks."""
    table = load_any_table(path, reading, use, drop, groups, measure)
    clustering = {"features": table.columns.used, "measure": table.measure} | ({"scaling": scaling} if scaling else {})
    values = {"title": f"Clusters in {path.name}", "seed": seed, "data": reading.model_dump(), "clustering": clustering}
    settings = settings_from(values | ({"consensus": {"inputs": inputs}} if inputs else {}), table.name)
    return Study(settings.quick() if quick else settings, table, cache_at(cache), quick, (path,))


def _read_settings(path: Path) -> StudySettings:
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
