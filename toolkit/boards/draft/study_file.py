"""A first study file, drafted from the columns of a user's own tables."""

import os
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit
from tomlkit.items import Array, Item

from toolkit.boards.audit.remarks import evening_transform, is_firm_level, left_to_first_row, uneven
from toolkit.boards.dataset import DIRECTORSHIPS
from toolkit.boards.draft.guess import find_identifiers, firms_key, leaks_outcome, role_samples
from toolkit.boards.features import why_unusable
from toolkit.boards.seats.calendar import year_columns, years_of
from toolkit.boards.seats.join import Joined, join_tables
from toolkit.boards.seats.listing import FIXED
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.read import Use, only_yeses, read_variable
from toolkit.core.display import heading
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import NUMBER_KINDS, column_kind, holds_numbers
from toolkit.io.read import open_tables
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import spelled_as_options
from toolkit.io.table import Table
from toolkit.terms.term import CATEGORY, Term

MOST_FEATURES = 8
MOST_LOST = 0.3  # the share of seats that the drafted variables may cost by their missing values
SEATS_FOR_A_CATEGORY = 20  # on average
_LEAK = "it counts seats or follows their number, which is what the study explains"


@dataclass
class _Terms:
    features: list[Term] = field(default_factory=list)
    director: list[Term] = field(default_factory=list)
    controls: list[Term] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def draft_study(files: Sequence[Path], folder: Path, settings: ReadSettings | None = None) -> str:
    """The text of a study file, to be saved in `folder`, for a table of seats and perhaps one of firms."""
    if not 1 <= len(files) <= 2:
        raise InputError(f"Give a table of seats and, if it is separate, one of firms; not {len(files)} files.")
    settings = settings or ReadSettings()
    places = {
        table: (Path(file), sheet if len(sheets) > 1 else None)
        for file in dict.fromkeys(files)
        for sheets in [open_tables(Path(file), settings)]
        for sheet, table in sheets.items()
    }
    data, tables = _data_table(places, Path(folder), settings)
    source = DataSettings.model_validate(data | {"repeated_seats": "merge"})
    seats = join_tables(source, tables, {})
    if flags := [
        name for table in tables for name in table.cells if name in seats.frame and only_yeses(seats.frame[name])
    ]:
        data["blank_is_no"] = flags
        source = source.model_copy(update={"blank_is_no": tuple(flags)})
        seats = join_tables(source, tables, {})
    if len(seats.frame) < len(seats.tables[0].cells):
        data["repeated_seats"] = "merge"
    terms, usable = _choose_terms(seats, source)
    samples = {"all": {}, **role_samples(usable)}
    return _text(data, samples, terms, seats.frame)


def _data_table(
    places: dict[Table, tuple[Path, str | None]], folder: Path, settings: ReadSettings
) -> tuple[dict[str, Any], list[Table]]:
    """The [data] table, and the seats and firms tables that it names."""
    try:
        seats, firms, director_id, firm_id = find_identifiers(list(places))
    except InputError:
        if len({file for file, _ in places.values()}) > 1:
            raise
        # The workbook's other sheets may be notes.
        seats, firms, director_id, firm_id = find_identifiers([max(places, key=lambda table: table.cells.size)])
    data: dict[str, Any] = {"seats": _relative(places[seats][0], folder)}
    if firms is not None:
        data["firms"] = _relative(places[firms][0], folder)
    data |= {"director_id": director_id, "firm_id": firm_id}
    if firms is not None and firms.find(firm_id) is None:
        data["firm_id_in_firms"] = firms_key(seats, firm_id, firms)
    data |= settings.model_dump(exclude_defaults=True)
    if sheet := places[seats][1]:
        data["sheet"] = sheet
    if firms is not None and (places[firms][1] or "sheet" in data):
        data["firms_reading"] = {"sheet": places[firms][1] or settings.sheet}
    data |= _year(seats, firm_id, firms, data.get("firm_id_in_firms", firm_id))
    return data, [seats] if firms is None else [seats, firms]


def _year(seats: Table, firm_id: str, firms: Table | None, key: str) -> dict[str, Any]:
    """The settings that choose a year, if a table has several."""
    found: dict[str, Any] = {}
    if firms is not None and firms.cells[firms.require(key, "the study")].duplicated().any():
        for name in year_columns(firms)[:1]:
            if len(counts := years_of(firms, name).value_counts()):
                found = {"year_column_in_firms": name, "year": _last_full_year(counts)}
    for name in year_columns(seats):
        counts = seats.cells[firm_id].groupby(years_of(seats, name)).nunique()
        shared = firms is not None and firms.find(name) is not None
        if len(counts) > 1 or (len(counts) and (shared or found)):
            return {"year_column": name} | ({} if shared else found) | {"year": _last_full_year(counts)}
    return found


def _last_full_year(firms_by_year: pd.Series) -> int:
    """The last year of an extract is often only partly filed."""
    return int(firms_by_year.index[firms_by_year >= 0.8 * firms_by_year.max()].max())


def _choose_terms(seats: Joined, source: DataSettings) -> tuple[_Terms, pd.DataFrame]:
    """The terms, and the columns from which samples may be picked."""
    frame, terms, usable = seats.frame, _Terms(), {}
    settled = {
        *FIXED[:2],
        *(table.find(name) for table in seats.tables for name in (source.director_id, source.firm_id)),
        seats.tables[-1].find(source.firms_key),
    }
    complete = pd.Series(True, index=frame.index)
    names = [name for table in seats.tables for name in table.cells.columns if name not in settled]
    # Columns with many gaps come last, so that they are the ones to go if too many seats would be lost.
    for name in sorted(dict.fromkeys(names), key=lambda name: frame[name].isna().mean() > 0.05):
        column = frame[name]
        if reason := _why_not(name, seats, source):
            terms.left_out[name] = reason
            continue
        if (complete & column.notna()).mean() < 1 - MOST_LOST:
            terms.left_out[name] = f"missing for {column.isna().mean():.0%} of seats"
            continue
        complete &= column.notna()
        usable[name], kind = column, column_kind(column)
        of_firm = name not in seats.tables[0].cells or is_firm_level(column, seats.firms)
        if kind not in NUMBER_KINDS:
            term = Term(name, CATEGORY)
            if column.nunique() > len(frame) / SEATS_FOR_A_CATEGORY:
                terms.left_out[name] = f"{column.nunique()} categories are too many for these seats"
                continue
        else:
            term = Term(name, evening_transform(column) if kind == "numeric" and of_firm else None)
        if not of_firm:
            terms.director.append(term)
        elif kind not in NUMBER_KINDS or len(terms.features) == MOST_FEATURES:
            terms.controls.append(term)
        else:
            terms.features.append(term)
    if not terms.features:
        # The remedies are left off: they are for a study file, and none is written.
        causes = {name: re.split(r"\. (?=[A-Z][a-z])", reason)[0] for name, reason in terms.left_out.items()}
        reasons = listed((f"{name} ({cause})" for name, cause in causes.items()), 10)
        seats.tables[-1].refuse(
            "no column of numbers describes the firms, so there is nothing to cluster. Add columns such as size and "
            f"age, with one value for each firm, or give a table of firms too."
            f"{f' Left out: {reasons}.' if reasons else ''}"
        )
    return terms, pd.DataFrame(usable)


def _why_not(name: str, seats: Joined, source: DataSettings) -> str | None:
    frame = seats.frame
    table = next(table for table in seats.tables if name in table.cells)
    if name == DIRECTORSHIPS:
        return _LEAK
    if f"{name} (firm)" in frame:
        return "both tables have it, with different values; rename one"
    if left_to_first_row(seats, name).any():
        return "given for only one seat of each firm; fill it in for every seat"
    term = Term(name, None if holds_numbers(frame[name]) else CATEGORY)
    try:
        with spelled_as_options(False):  # the reason goes into the study file
            declared = table.listed_in(table.settings.text, name)
            if reason := why_unusable(frame[name].astype("category") if declared else frame[name]):
                return reason
            column = read_variable(table, name, Use((term,)))
    except InputError as error:
        return str(error).removeprefix(f"{table.name}: ")
    if leaks_outcome(frame[name], frame[DIRECTORSHIPS]):
        return _LEAK
    if table is seats.tables[0] and len(table.cells) > len(frame):
        ids = [table.cells[table.require(column, "the study")] for column in (source.director_id, source.firm_id)]
        if uneven(pd.Series(pd.factorize(column)[0]), column.groupby(ids).ngroup().to_numpy()).any():
            return "it differs between the rows of one seat"
    return None


def _text(data: dict[str, Any], samples: dict[str, Any], terms: _Terms, frame: pd.DataFrame) -> str:
    remarks = {
        "director_id": "Guessed. It must be the same for a person at every firm.",
        "firm_id": "Guessed.",
        "firm_id_in_firms": "Guessed from its values.",
        "year": "Guessed: the latest year that covers most firms.",
        "blank_is_no": "Guessed: these are yes or empty.",
        "repeated_seats": "Some seats have several rows; each counts once.",
    }
    numeric = [term.column for term in terms.features if column_kind(frame[term.column]) == "numeric"]
    document = tomlkit.document()
    _explain(
        document,
        "A draft, guessed from the names and values of your columns. Read it, correct it, and audit the data with "
        "`boardlens check`.",
    )
    document.update(title=f"Directors in {Path(data['seats']).name}", seed=0)
    tables = {name: tomlkit.table() for name in ("data", "samples", "clustering", "regression", "labels", "traits")}

    for key, value in data.items():
        tables["data"][key] = _inline(value).comment(remarks[key]) if key in remarks else _inline(value)
    _explain(tables["data"], "Seats are counted in the table. To count boards outside it too, name a column of totals:")
    _explain(tables["data"], 'directorships = "column"')

    _explain(
        tables["samples"],
        'Guessed from roles. A sample gives a column one value or a list, such as: chairs = { role = ["Chair"] }',
    )
    tables["samples"].update({name: _inline(rule) for name, rule in samples.items()})

    clustering, regression = tables["clustering"], tables["regression"]
    _explain(
        clustering,
        f"Guessed: up to {MOST_FEATURES} columns of numbers that describe the firm, transformed where skewed.",
    )
    clustering["features"] = _term_list(terms.features)
    _explain(
        regression, "Guessed: the columns that vary within a board. None may be computed from a director's other seats."
    )
    regression.update(director=_term_list(terms.director), firm=_term_list(terms.features))
    _explain(regression, "The other columns that describe the firm.")
    regression["controls"] = _term_list(terms.controls)
    if terms.left_out:
        _explain(regression.add(tomlkit.nl()), "Left out:")
        for name, reason in terms.left_out.items():
            _explain(regression, f"{name}: {reason}", "  ")

    _explain(
        tables["labels"],
        'How the report names a column. For a 0/1 column give an adjective, such as "state-linked".',
    )
    tables["labels"].update({term.column: heading(term.column) for term in terms.features + terms.director})
    _explain(tables["traits"], 'The words for low and high values that name the clusters, such as ["small", "large"].')
    for name in numeric:
        _explain(tables["traits"], tomlkit.dumps({name: ["low", "high"]}))
    document.update(tables)
    return document.as_string()


def _term_list(terms: list[Term]) -> Array:
    return tomlkit.item([term.name for term in terms]).multiline(bool(terms))


def _inline(value: Any) -> Item:
    """A value on one line, even if it is a table."""
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: item for key, item in value.items() if item is not None})
    return table


def _explain(table: Any, text: str, indent: str = "") -> None:
    """Add a comment to a TOML table or document."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    for line in textwrap.wrap(printable, 108, initial_indent=indent, subsequent_indent=indent * 2):
        table.add(tomlkit.comment(line))


def _relative(file: Path, folder: Path) -> str:
    file, folder = file.expanduser().resolve(), folder.resolve()
    return (Path(os.path.relpath(file, folder)) if file.anchor == folder.anchor else file).as_posix()
