"""Samples: the seats with some values in some columns, or for which a condition holds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from toolkit.core.errors import InputError, suggestion
from toolkit.core.kinds import column_kind
from toolkit.io import cells
from toolkit.io.table import Table
from toolkit.terms.compute import comparable
from toolkit.terms.term import parse_term

SampleRule: TypeAlias = str | Mapping[str, Any]

THESIS_SAMPLES: dict[str, dict[str, Any]] = {"all": {}, "outside": {"executive": 0}, "independent": {"independent": 1}}


def default_samples(tables: list[Table], made: Mapping[str, str]) -> dict[str, SampleRule]:
    """Those of the thesis's samples that the columns allow."""

    def exists(column: str) -> bool:
        return column in made or any(table.find(column) for table in tables)

    return {name: rule for name, rule in THESIS_SAMPLES.items() if all(map(exists, rule))}


def chosen_rows(table: Table, rule: SampleRule, name: str) -> Table:
    """The rows of one table that fit a rule, which the setting `name` gives."""
    try:
        terms = [parse_term(text, table.cells.columns) for text in ([rule] if isinstance(rule, str) else rule)]
    except InputError as error:
        table.refuse(f"{name} cannot be read. {error}")
    read = pd.DataFrame({column: table.column(column) for term in terms for column in term.columns}, table.cells.index)
    try:
        values = pd.DataFrame({term.name: term.values(read) for term in terms}, read.index)
        spelled = terms[0].name if isinstance(rule, str) else dict(zip(values, rule.values(), strict=False))
        chosen = in_sample(name, spelled, values)
    except InputError as error:
        table.refuse(str(error))
    if not chosen.any():
        table.refuse(f"no row fits {name}. Change it under [data].")
    return replace(table, cells=table.cells[chosen])


def in_sample(name: str, rule: SampleRule, seats: pd.DataFrame) -> np.ndarray:
    """Which seats have 1 in the column `rule`, or one of the wanted values in each of its columns."""
    if isinstance(rule, str):
        if column_kind(seats[rule]) != "binary":
            raise InputError(
                f'sample {name!r} must be a condition, such as "age > 60", but {rule} is not just true or false.'
            )
        return np.asarray(seats[rule] == 1)
    chosen = np.ones(len(seats), dtype=bool)
    for column, wanted in rule.items():
        codes, held = pd.factorize(seats[column])
        keys = [comparable(value) for value in held]
        values = list(wanted) if isinstance(wanted, list | tuple | set | frozenset | range) else [wanted]
        for value in values:
            # A number that no seat has, as in a range of ages, is harmless. A word that none has is a slip.
            key = comparable(value)
            if not is_scalar(value) or (key not in keys and (isinstance(key, str) or len(values) == 1)):
                raise InputError(
                    f"Sample {name!r} asks for {value!r} in column {column!r}, which no seat has. "
                    f"{suggestion(value, sorted(map(cells.as_text, held)))} A listed value is never run as code. "
                    f'For a condition, write the sample as text: {name} = "age > 60".'
                )
        accepted = {comparable(value) for value in values}
        chosen &= np.array([*(key in accepted for key in keys), False])[codes]
    return chosen
