"""The drafted study file as text, with a comment on each guess."""

import textwrap
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array, Item

from toolkit.boards.draft.terms import MOST_FEATURES, Terms

_REMARKS = {
    "director_id": "It must be the same for a person at every firm.",
    "firm_link": "The seats' column that matches the firms table.",
    "firm_id_in_firms": "Guessed from its values.",
    "start_column": "Each row is an appointment, counted on 31 December; as_of sets another day.",
    "unknown_dates": 'A few appointments lack a date. "extend" would count them.',
    "years": "The first and last. For one year alone, write year in its place.",
    "year": "Unless you chose it, the latest that covers most firms.",
    "seat_rows": "Guessed: the other rows are roles off the board.",
    "firm_rows": "Guessed: the other rows are second versions of these.",
    "blank_is_no": "Guessed: these are yes or empty.",
}


def study_text(data: dict[str, Any], samples: dict[str, Any], terms: Terms, question: str) -> str:
    """`question` is what the user must settle before the study runs, if anything."""
    document = tomlkit.document()
    _explain(
        document,
        "A draft, guessed from the names and values of your columns. Read it, correct it, and audit the data with "
        "`boardlens check`.",
    )
    if question:
        _explain(document, f"TO SETTLE before it runs: {question}")
    document.update(title=f"Directors in {Path(data['seats']).name}", seed=0)
    names = ["data", *(["columns"] if terms.columns else []), "samples", "clustering", "regression", "labels", "traits"]
    tables = {name: tomlkit.table() for name in names}

    for key, value in data.items():
        tables["data"][key] = _inline(value).comment(_REMARKS[key]) if key in _REMARKS else _inline(value)
    if "start_column" not in data:
        _explain(tables["data"], "Seats are counted in the table. For boards outside it too, name a column of totals:")
        _explain(tables["data"], 'directorships = "column"')
    if terms.columns:
        _explain(tables["columns"], "Guessed. Amounts that grow with size become ratios, and giants are capped.")
        tables["columns"].update(terms.columns)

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
    _explain(regression, "A few other columns that describe the firm.")
    regression["controls"] = _term_list(terms.controls)
    if terms.left_out:
        _explain(regression.add(tomlkit.nl()), "Left out:")
        for name, reason in terms.left_out.items():
            _explain(regression, f"{name}: {reason}", "  ")

    _explain(
        tables["labels"],
        'How the report names a column. For a 0/1 column give an adjective, such as "state-linked".',
    )
    tables["labels"].update(terms.labels)
    _explain(tables["traits"], 'The words for low and high values that name the clusters, such as ["small", "large"].')
    for name in terms.graded:
        _explain(tables["traits"], tomlkit.dumps({name: ["low", "high"]}))
    document.update(tables)
    return document.as_string()


def _term_list(terms: list[str]) -> Array:
    return tomlkit.item(terms).multiline(bool(terms))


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
