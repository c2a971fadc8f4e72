"""Any table as a study's data: the columns to cluster on, and the rows that have them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.boards.dataset import Dataset, Roles
from toolkit.boards.features import Columns, choose_columns, why_unusable
from toolkit.boards.variables.codes import refuse_missing_codes
from toolkit.boards.variables.read import only_yeses, refuse_unknown_order, tidy_categories
from toolkit.cluster.checks.units import unit_codes
from toolkit.core.display import counted
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import CATEGORY_KINDS, column_kind
from toolkit.io.cells import as_text
from toolkit.io.folders import file_hash
from toolkit.io.read import open_table
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting
from toolkit.io.table import Table
from toolkit.study.settings import MOST_FEATURES

_SERIAL_DATES = 30_000, 50_000  # 1982 to 2036


@dataclass(frozen=True, eq=False)
class AnyTable:
    name: str
    cells: pd.DataFrame  # as the file holds them
    columns: Columns
    dataset: Dataset  # the rows that have every column used
    measure: str
    hashes: dict[str, str]
    sample_columns: tuple[str, ...] = ()

    @property
    def samples(self) -> dict[str, np.ndarray]:
        return {"all": np.ones(len(self.dataset.frame), dtype=bool)}

    def preparation(self) -> list[str]:
        """What was done to the table before clustering."""
        rows = self.dataset.frame
        kinds = {"numeric": "as numbers", "binary": "as 0/1", "ordinal": "as ranks", "nominal": "as categories"}
        used = {how: [name for name, kind in self.columns.kinds.items() if kind == each] for each, how in kinds.items()}
        sentences = [f"Used {how}: {listed(names, 30)}." for how, names in used.items() if names]
        if self.columns.left_out:
            sentences.append(
                f"Left out: {listed((f'{name} ({why})' for name, why in self.columns.left_out.items()), 30)}."
            )
        sentences.append(f"The measure is {self.measure}.")
        if len(lacking := self.cells.index.difference(rows.index)):
            sentences.append(
                f"No cluster for {counted(len(lacking), 'row')} with a missing value: row {listed(lacking)}."
            )
        for name in used["as numbers"]:
            if rows[name].between(*_SERIAL_DATES).all() and (rows[name] % 1 == 0).all():
                sentences.append(f"{name} may be dates, as a spreadsheet numbers them. If so, --drop it.")
        repeats = 1 - (unit_codes(rows[self.columns.used]).max() + 1) / len(rows)
        if self.dataset.roles.firm is None and repeats > 0.25:
            sentences.append(
                f"{repeats:.0%} of the rows repeat another. If they are one firm or person seen again, name the column "
                "that says so with --groups."
            )
        return sentences

    def summary(self) -> str:
        return " ".join(self.preparation())

    def labelled(self, labels: pd.Series, confidence: pd.Series) -> pd.DataFrame:
        """The file's rows with their clusters. A column of the file that is called the same keeps its values."""
        added = {"cluster": labels.astype("Int64"), "confidence": confidence}
        # Workbooks, and columns with a gap, hold 7 as 7.0.
        cells = self.cells.apply(lambda column: column.map(as_text) if column.dtype in (object, float) else column)
        for name in added:
            earlier = name
            while earlier in cells:
                earlier = f"earlier_{earlier}"
            cells = cells.rename(columns={name: earlier})
        return cells.assign(**added).reset_index(drop=True)


def load_any_table(
    path: Path, reading: ReadSettings, use: Sequence[str], drop: Sequence[str], groups: str | None, measure: str | None
) -> AnyTable:
    table = open_table(path, reading)
    table.require_settings()
    group_column = None if groups is None else table.require(groups, "--groups")
    aside = {table.require(name, "--drop"): "as asked" for name in drop} | (
        {group_column: "groups"} if group_column else {}
    )
    values, columns = _chosen(table, [table.require(name, "--use") for name in use], aside)
    if group_column:
        values[group_column] = table.text(group_column)
    needed = values[[*columns.used, *filter(None, [group_column])]]
    complete = needed.notna().all(axis=1)
    if complete.sum() < max(3, len(values) / 2):
        gaps = needed.isna().sum().sort_values(ascending=False)
        remedy = f"Fill in or --drop {listed(map(repr, gaps.index[gaps > 0]))}." if gaps.any() else "Add rows."
        table.refuse(f"only {complete.sum():,} of its {len(values):,} rows can be clustered. {remedy}")
    if len(columns.used) > MOST_FEATURES:
        table.refuse(
            f"it has {len(columns.used):,} columns to cluster on; the limit is {MOST_FEATURES}. Choose some with --use."
        )
    if measure == "precomputed":
        table.refuse("a matrix of distances can be clustered only from Python. Choose another --measure.")
    measure = measure or ("gower" if set(CATEGORY_KINDS) & set(columns.kinds.values()) else "euclidean")
    dataset = Dataset(values[complete], Roles(firm=group_column))
    hashes = {path.name: file_hash(path)}
    return AnyTable(table.name, table.cells, columns, dataset, measure, hashes)


def _chosen(table: Table, use: list[str], aside: dict[str, str]) -> tuple[pd.DataFrame, Columns]:
    names = [name for name in dict.fromkeys(use or table.cells.columns) if name not in aside]
    if not names:
        table.refuse("no column is left to cluster on. Name others with --use, or fewer with --drop.")
    values = pd.DataFrame({name: table.column(name) for name in names})
    declared = [name for name in names if table.listed_in(table.settings.text, name)]
    try:
        judged = values.astype(dict.fromkeys(declared, "category"))
        columns = _as_asked(judged) if use else choose_columns(judged)
        for name, kind in columns.kinds.items():
            if kind in CATEGORY_KINDS:
                values[name] = tidy_categories(values[name], table.settings)
            elif (infinite := np.isinf(values[name])).any():
                rows = listed(values.index[infinite])
                raise InputError(f"Column {name!r} is infinite in row {rows}. Correct or empty those cells.")
    except InputError as error:
        table.refuse(str(error))
    for name in columns.kinds:
        refuse_unknown_order(table, name)
    for name in (name for name, kind in columns.kinds.items() if kind == "numeric"):
        refuse_missing_codes(table, values[name])
    return values, Columns(columns.kinds, columns.left_out | aside)


def _as_asked(values: pd.DataFrame) -> Columns:
    """The user knows better than the guess, except where there is nothing to measure."""
    hopeless = {}
    for name in values:
        column = values[name]
        why = why_unusable(column)
        if why in ("constant", "date") or only_yeses(column):
            hopeless[name] = str(why)
        elif why and column_kind(column) == "nominal" and column.nunique() > max(column.count() / 2, 10):
            raise InputError(
                f"Column {name!r} is read as names, and nearly every row has its own. Take it out of --use or, if it "
                f"holds amounts, add {setting('numbers', [name])}."
            )
    if len(hopeless) == values.shape[1]:
        reasons = listed(f"{name} ({why})" for name, why in hopeless.items())
        raise InputError(f"No column can be clustered: {reasons}. Choose others with --use.")
    return Columns({name: column_kind(values[name]) for name in values if name not in hopeless}, hopeless)
