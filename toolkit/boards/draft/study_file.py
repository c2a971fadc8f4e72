"""A first study file, drafted from the columns of a user's own tables."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from toolkit.boards.draft.columns import Survey
from toolkit.boards.draft.identifiers import Identifiers, find_identifiers
from toolkit.boards.draft.rows import board_rows, one_version
from toolkit.boards.draft.samples import role_samples
from toolkit.boards.draft.terms import MOST_LOST, choose_terms
from toolkit.boards.draft.text import study_text
from toolkit.boards.draft.years import Timing, find_timing
from toolkit.boards.seats.join import join_tables
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.read import Use, only_yeses, read_variable
from toolkit.core.errors import InputError
from toolkit.io.cells import as_text
from toolkit.io.read import open_tables
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import spelled_as_options
from toolkit.io.table import Table

# Each of these changes who counts as holding how many seats, so the draft reads with it and never writes it.
_FOR_READING_ONLY = {"repeated_seats": "merge", "similar_ids": "same", "unknown_directors": (), "all_current": True}

Places = dict[Table, tuple[Path, str | None]]  # each table's file, and its sheet if there are several


def draft_study(
    files: Sequence[Path],
    folder: Path,
    settings: ReadSettings | None = None,
    *,
    director_id: str | None = None,
    firm_id: str | None = None,
    year: str | None = None,
) -> str:
    """The text of a study file, to be saved in `folder`, for a table of seats and perhaps one of firms.

    `director_id` and `firm_id` name columns of the seats. `year` is a year, a span such as "2012-2019", or a column.
    """
    if not 1 <= len(files) <= 2:
        raise InputError(f"Give a table of seats and, if it is separate, one of firms; not {len(files)} files.")
    settings = settings or ReadSettings()
    places = {
        table: (Path(file), sheet if len(sheets) > 1 else None)
        for file in dict.fromkeys(files)
        for sheets in [open_tables(Path(file), settings)]
        for sheet, table in sheets.items()
    }
    try:
        ids = find_identifiers(list(places), director_id, firm_id)
    except InputError:
        if len({file for file, _ in places.values()}) > 1:
            raise
        # The workbook's other sheets may be notes.
        ids = find_identifiers([max(places, key=lambda table: table.cells.size)], director_id, firm_id)
    tables = [ids.seats] if ids.firms is None else [ids.seats, ids.firms]
    data, timing = _data_table(ids, places, Path(folder), settings), find_timing(ids, year)
    data |= timing.settings
    if rule := board_rows(ids.seats):
        data["seat_rows"] = rule
    if ids.firms is not None and (rule := one_version(ids.firms, [str(ids.key), *timing.firms_year])):
        data["firm_rows"] = rule
    if flags := [name for table in tables for name in table.cells if _is_yes_or_empty(table, name)]:
        data["blank_is_no"] = list(dict.fromkeys(flags))
    survey, question = _surveyed(data, tables, timing)
    with spelled_as_options(False):  # the reasons go into the study file
        try:
            terms = choose_terms(survey)
        except InputError as error:
            raise InputError(f"{error} {timing.doubt}".strip()) from None
    return study_text(data, {"all": {}} | _samples(survey), terms, question)


def _data_table(ids: Identifiers, places: Places, folder: Path, settings: ReadSettings) -> dict[str, Any]:
    data: dict[str, Any] = {"seats": _relative(places[ids.seats][0], folder)}
    if ids.firms is not None:
        data["firms"] = _relative(places[ids.firms][0], folder)
    data |= {"director_id": ids.director, "firm_id": ids.firm}
    if ids.link not in (None, ids.firm):
        data["firm_link"] = ids.link
    if ids.firms is not None and ids.firms.find(str(ids.link)) != ids.key:
        data["firm_id_in_firms"] = ids.key
    data |= settings.model_dump(exclude_defaults=True)
    if sheet := places[ids.seats][1]:
        data["sheet"] = sheet
    if ids.firms is not None and (places[ids.firms][1] or "sheet" in data):
        data["firms_reading"] = {"sheet": places[ids.firms][1] or settings.sheet}
    return data


def _surveyed(data: dict[str, Any], tables: list[Table], timing: Timing) -> tuple[Survey, str]:
    """The joined seats, and what the user must settle before a study can join them, if anything."""
    source = DataSettings.model_validate(data)
    try:
        with spelled_as_options(False):
            return Survey(join_tables(source, tables, {}), source), ""
    except InputError as error:
        question = f"{error} {timing.doubt}".strip()
    source = source.model_copy(update=_FOR_READING_ONLY | timing.assumed)
    return Survey(join_tables(source, tables, {}), source), question


def _samples(survey: Survey) -> dict[str, Any]:
    """From the seats' own columns that are nearly complete, that vary within boards, and that can be read."""
    table, frame = survey.seats.tables[0], survey.seats.frame
    own = frame[[name for name in survey.names if name in table.cells and name in frame]]
    samples = {}
    for sample, rule in role_samples(own.loc[:, own.isna().mean() <= MOST_LOST]).items():
        (column,) = rule
        with suppress(InputError):
            read_variable(table, column, Use())
            if not survey.is_of_firm(column):
                samples[sample] = rule
    return samples


def _is_yes_or_empty(table: Table, name: str) -> bool:
    filled = table.cells[name].dropna().unique()
    if len(filled) > 5 or len(set(map(as_text, filled)) & {"0", "1"}) == 2:
        return False
    with suppress(InputError):
        return only_yeses(table.column(name))
    return False


def _relative(file: Path, folder: Path) -> str:
    file, folder = file.expanduser().resolve(), folder.resolve()
    return (Path(os.path.relpath(file, folder)) if file.anchor == folder.anchor else file).as_posix()
