"""The steps from tendency to consensus on any table, with no directors and no regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from toolkit.cluster.shuffle import unit_codes
from toolkit.core.display import counted
from toolkit.core.errors import InputError, listed
from toolkit.data.columns import Columns, choose_columns, kind_of
from toolkit.data.read import open_table
from toolkit.data.source import ReadSettings
from toolkit.data.table import Table
from toolkit.study.cache import cache_at
from toolkit.study.clustered import Clustered
from toolkit.study.findings import noise_sentence
from toolkit.study.settings import settings_from


@dataclass(frozen=True, eq=False)
class TableStudy:
    path: Path
    cells: pd.DataFrame  # as the file holds them
    columns: Columns
    clustered: Clustered  # of the rows that have every column used
    quick: bool

    def preparation(self) -> list[str]:
        """What was done to the table before clustering."""
        rows, settings = self.clustered.table, self.clustered.settings.clustering
        kinds = {"numeric": "as numbers", "binary": "as 0/1", "nominal": "as categories"}
        used = {how: [name for name, kind in self.columns.kinds.items() if kind == each] for each, how in kinds.items()}
        sentences = [f"Used {how}: {listed(names, 30)}." for how, names in used.items() if names]
        if self.columns.left_out:
            sentences.append(
                f"Left out: {listed((f'{name} ({why})' for name, why in self.columns.left_out.items()), 30)}."
            )
        sentences.append(f"The measure is {settings.measure}.")
        if len(lacking := self.cells.index.difference(rows.index)):
            sentences.append(
                f"No cluster for {counted(len(lacking), 'row')} with a missing value: row {listed(lacking)}."
            )
        repeats = 1 - (unit_codes(rows[self.columns.used]).max() + 1) / len(rows)
        if self.clustered.group_column is None and repeats > 0.25:
            sentences.append(
                f"{repeats:.0%} of the rows repeat another. If they are one firm or person seen again, name the column "
                "that says so with --groups."
            )
        return sentences

    def answer(self) -> list[str]:
        clustered = self.clustered
        names = listed((f"“{name}”" for name in clustered.profiles.names), 10)
        found = f"The {len(clustered.table):,} rows fall into {counted(clustered.consensus().k, 'cluster')}: {names}."
        return [found, noise_sentence(clustered, "rows")]

    def labelled(self) -> pd.DataFrame:
        """The file's rows with their clusters. A column of the file that is called the same keeps its values."""
        added = {"cluster": self.clustered.labels.astype("Int64"), "confidence": self.clustered.consensus().confidence}
        cells = self.cells
        for name in added:
            earlier = name
            while earlier in cells:
                earlier = f"earlier_{earlier}"
            cells = cells.rename(columns={name: earlier})
        return cells.assign(**added).reset_index(drop=True)


def open_table_study(
    path: Path,
    reading: ReadSettings,
    *,
    use: Sequence[str] = (),
    drop: Sequence[str] = (),
    groups: str | None = None,
    measure: str | None = None,
    scaling: str = "zscore",
    quick: bool = False,
    seed: int = 0,
    cache: bool | str | Path = True,
) -> TableStudy:
    table = open_table(path, reading)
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
    measure = measure or ("gower" if "nominal" in columns.kinds.values() else "euclidean")
    clustering = {"features": columns.used, "measure": measure, "scaling": scaling}
    settings = settings_from({"title": f"Clusters in {path.name}", "seed": seed, "clustering": clustering}, table.name)
    clustered = Clustered(
        path.name, values[complete], group_column, settings.quick() if quick else settings, cache_at(cache)
    )
    return TableStudy(path, table.cells, columns, clustered, quick)


def _chosen(table: Table, use: list[str], aside: dict[str, str]) -> tuple[pd.DataFrame, Columns]:
    names = [name for name in dict.fromkeys(use or table.cells.columns) if name not in aside]
    if not names:
        table.refuse("no column is left to cluster on. Drop fewer.")
    values = pd.DataFrame({name: table.column(name) for name in names})
    try:
        columns = choose_columns(values)
    except InputError as error:
        table.refuse(str(error))
    if use:  # the user knows better than the guess, except where there is nothing to measure
        hopeless = {name: why for name, why in columns.left_out.items() if why in ("constant", "date")}
        columns = Columns({name: kind_of(values[name]) for name in names if name not in hopeless}, hopeless)
    return values, Columns(columns.kinds, columns.left_out | aside)
