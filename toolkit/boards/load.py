"""A study's seats: read, joined to their firms, counted and checked."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.boards import audit
from toolkit.boards.dataset import BOARD_ROLES, DIRECTORSHIPS, Dataset
from toolkit.boards.join import FIXED, Joined, join_tables
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables import Use, in_sample
from toolkit.core.display import counted, formatted
from toolkit.core.errors import InputError, listed
from toolkit.core.results import Result
from toolkit.io.limits import check_size
from toolkit.io.names import find_column, folded
from toolkit.io.read import frame_table, open_table
from toolkit.io.settings import ReadSettings
from toolkit.io.table import Table
from toolkit.terms.term import Term, parse_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COMPLETE = "With every variable"
THESIS_SAMPLES: dict[str, dict[str, Any]] = {"all": {}, "outside": {"executive": 0}, "independent": {"independent": 1}}


@dataclass(frozen=True, eq=False, repr=False)
class Boards(Result):
    """The seats that have every variable of a study, and an account of how they were arrived at.

    Attributes
    ----------
    dataset : Dataset
        The seats in order of firm and director, with the roles of their columns.
    samples : dict of str to ndarray
        For each sample, (seats,) booleans.
    sample_rules : dict
        The rule that picked each sample.
    sample_columns : tuple of str
        The columns that those rules read.
    construction : DataFrame
        Seats, directors and firms after each step. It is also `table`.
    missing : Series
        By variable, the seats that lack it.
    findings : DataFrame
        The audit's remarks: `check` and `detail`.
    hashes : dict of str to str
        SHA-256 by file name.
    uneven_features : tuple of str
        The features that differ between the seats of some firm.

    Examples
    --------
    >>> import toolkit as tk
    >>> boards = tk.open_study(cache=False).boards
    >>> list(boards.samples)
    ['all', 'outside', 'independent']
    >>> int(boards.table.loc["In the file", "firms"])
    700
    """

    dataset: Dataset
    samples: dict[str, np.ndarray]
    sample_rules: dict[str, Any]
    sample_columns: tuple[str, ...]
    construction: pd.DataFrame
    missing: pd.Series
    findings: pd.DataFrame
    hashes: dict[str, str]
    uneven_features: tuple[str, ...]

    @property
    def seats(self) -> pd.DataFrame:
        """The identifiers and directorships, then the tables' own columns."""
        return self.dataset.frame

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.construction

    def summary(self, label: Callable[[str], str] = str) -> str:
        """`label` gives the words for a column."""
        seats, directors, firms = self.construction.loc[COMPLETE]
        text = f"{seats:,} seats of {directors:,} directors at {firms:,} firms."
        if (lacking := self.missing[self.missing > 0]).size:
            left_out = -self.construction["seats"].diff()[COMPLETE]
            names = listed(f"“{label(name)}”" for name in lacking.index)
            text += f" That leaves out {counted(int(left_out), 'seat')} with no value for {names}."
        if self.uneven_features:
            text += (
                f" Seats of one firm differ in {listed(map(label, self.uneven_features))}, so a firm may span clusters."
            )
        return text

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The seats that are left after each step."""
        from toolkit.plot.boards import count_bars

        return count_bars(self.construction["seats"], "Seats after each step", "Seats", ax)


def load_boards(
    source: DataSettings,
    folder: Path,
    *,
    features: Sequence[str],
    regressors: Sequence[str],
    samples: Mapping[str, Mapping[str, Any]] | None = None,
    text_features: bool = False,
    seats: pd.DataFrame | None = None,
    firms: pd.DataFrame | None = None,
) -> Boards:
    """Read the tables that `source` names in `folder`, or take them as DataFrames.

    `features` and `regressors` are terms. Each sample maps columns to a value or a list of values; without any, the
    study has those of the thesis's samples that the columns allow. A column that the study spells in another case or
    spacing than its file takes the study's spelling.
    """
    tables, hashes = _open(source, Path(folder), seats, firms)
    if samples is None:
        samples = {
            name: rule
            for name, rule in THESIS_SAMPLES.items()
            if all(any(table.find(column) for table in tables) for column in rule)
        }
    tables = _respelled(tables, [*features, *regressors, *(column for rule in samples.values() for column in rule)])
    feature_terms = [_term(text, "feature", tables, source) for text in features]
    terms = [*feature_terms, *(_term(text, "regressor", tables, source) for text in regressors)]
    rules = {
        name: {_sample_column(name, column, tables, source): wanted for column, wanted in rule.items()}
        for name, rule in samples.items()
    }
    numeric = set() if text_features else {term.column for term in feature_terms}
    uses = {
        column: Use(tuple(term for term in terms if term.column == column), column in numeric)
        for column in [*(term.column for term in terms), *(column for rule in rules.values() for column in rule)]
    }
    if not text_features and (named := [term.name for term in feature_terms if term.transform == "category"]):
        raise InputError(
            f'The feature {listed(named)} is not a number. Set measure = "gower" under [clustering], or use a 0/1 '
            "column for each category."
        )

    joined = join_tables(source, tables, uses)
    everyone = joined.frame
    lacking = everyone[list(dict.fromkeys([*uses, *([DIRECTORSHIPS] if source.directorships else [])]))].isna()
    missing = lacking.sum().astype(int).rename("seats").rename_axis("variable")
    complete = ~lacking.any(axis=1).to_numpy()
    for term in feature_terms:
        _refuse_first_rows_only(joined, term.column)
    if not complete.any():
        worst = missing[missing > 0].sort_values(ascending=False)
        tables[0].refuse(
            f"no seat has every variable: {listed(f'{count:,} lack {name!r}' for name, count in worst.items())}. "
            "Fill in those columns, or take them out of the study."
        )
    chosen = {name: _sample(name, rule, everyone, complete, tables[0]) for name, rule in rules.items()}
    steps = joined.steps | {COMPLETE: joined.count(complete)}
    steps |= {f"Sample: {name}": joined.count(rows) for name, rows in chosen.items()}
    kept = everyone[complete].reset_index(drop=True).astype({DIRECTORSHIPS: np.int64})
    findings = [*audit.left_out(joined, lacking), *audit.findings(joined, complete, feature_terms, terms)]
    return Boards(
        dataset=Dataset(kept, BOARD_ROLES),
        samples={name: rows[complete] for name, rows in chosen.items()},
        sample_rules={name: dict(rule) for name, rule in samples.items()},
        sample_columns=tuple(sorted({column for rule in rules.values() for column in rule})),
        construction=pd.DataFrame.from_dict(steps, "index", columns=["seats", "directors", "firms"]).rename_axis(
            "step"
        ),
        missing=missing,
        findings=pd.DataFrame(findings, columns=["check", "detail"], dtype="str"),
        hashes=hashes,
        uneven_features=tuple(
            term.name for term in feature_terms if audit.uneven(kept[term.column], joined.firms[complete]).any()
        ),
    )


def check_report(boards: Boards) -> str:
    """The counts and the audit, as text for a terminal."""
    parts = [boards.summary(), formatted(boards.construction).rename_axis(None).to_string()]
    for check, details in boards.findings.groupby("check", sort=False)["detail"]:
        parts.append("\n".join([str(check), *(f"  - {detail}" for detail in details)]))
    if boards.findings.empty:
        parts.append("No seat is left out, and the audit found nothing to look into.")
    return "\n\n".join(parts)


def _open(
    source: DataSettings, folder: Path, seats: pd.DataFrame | None, firms: pd.DataFrame | None
) -> tuple[list[Table], dict[str, str]]:
    """The seats table, then the firms table if there is one; and their hashes."""
    if seats is None and source.seats is None:
        raise InputError('The study names no table of seats. Add seats = "your file" under [data].')

    def has(column: str, columns: list[str]) -> bool:
        return find_column(column, columns) is not None

    wanted: list[tuple[str, pd.DataFrame | None, str | None, ReadSettings, Callable[[list[str]], bool]]] = [
        (
            "seats",
            seats,
            source.seats,
            source,
            lambda names: has(source.firm_id, names) and has(source.director_id, names),
        ),
        (
            "firms",
            firms,
            source.firms,
            source.for_firms(),
            lambda names: has(source.firms_key, names) and not has(source.director_id, names),
        ),
    ]
    tables, hashes = [], dict[str, str]()
    for role, frame, file, settings, fits in wanted:
        if frame is not None:
            indexed = isinstance(frame, pd.DataFrame) and any(name and name not in frame for name in frame.index.names)
            table = frame_table(frame.reset_index() if indexed else frame, f"The {role} table", settings)
            check_size(table.name, *table.cells.shape)
            hashes[role] = _content_hash(table.cells)
        elif file is not None:
            path = folder / Path(file.replace("\\", "/")).expanduser()
            table = open_table(path, settings, fits)
            with path.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
            hashes[path.name if hashes.get(path.name, digest) == digest else file] = digest
        else:
            continue
        tables.append(table)
    return tables, hashes


def _content_hash(frame: pd.DataFrame) -> str:
    plain = frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], "str"))
    rows = pd.util.hash_pandas_object(plain, index=False).to_numpy()
    return hashlib.sha256(repr(list(frame.columns)).encode() + rows.tobytes()).hexdigest()


def _respelled(tables: list[Table], terms: list[str]) -> list[Table]:
    """The tables with their columns spelled as the study spells them, so that headers do not show in results."""
    respelled = []
    for table in tables:
        spellings: dict[str, str] = {}
        for text in terms:
            with suppress(InputError):  # the column may be in the other table
                term = parse_term(text, table.cells.columns)
                typed = text[text.index("(") + 1 : text.rindex(")")] if term.transform else text
                spellings.setdefault(term.column, typed.strip().strip("`"))
        respelled.append(replace(table, cells=table.cells.rename(columns=spellings)))
    return respelled


def _term(text: str, role: str, tables: list[Table], source: DataSettings) -> Term:
    columns = dict.fromkeys([*(name for table in tables for name in table.cells.columns), *FIXED])
    try:
        term = parse_term(text, columns)
    except InputError as error:
        raise InputError(
            f"The {role} {text!r} is not in {' or '.join(table.name for table in tables)}. {error}"
        ) from None
    if folded(term.column) in (DIRECTORSHIPS, folded(source.directorships or "")):
        raise InputError(f"The {role} {text!r} is the number of directorships, which the study explains. Take it out.")
    return term


def _refuse_first_rows_only(seats: Joined, column: str) -> None:
    """A sheet typed by hand often gives a firm's values once, which would cost every other seat on its board."""
    if (gaps := audit.left_to_first_row(seats, column)).any():
        raise InputError(
            f"Column {column!r} is given for only one seat of each firm, and is empty in {seats.place(column, gaps)}. "
            "Fill it in for every seat, or move the firms' columns to a table of their own."
        )


def _sample_column(sample: str, column: str, tables: list[Table], source: DataSettings) -> str:
    term = _term(column, f"column of sample {sample!r}", tables, source)
    if term.transform:
        raise InputError(f"Sample {sample!r} must name a column, not {column!r}. Use {term.column!r} and its values.")
    return term.column


def _sample(name: str, rule: dict[str, Any], seats: pd.DataFrame, complete: np.ndarray, table: Table) -> np.ndarray:
    try:
        chosen = in_sample(name, rule, seats)
    except InputError as error:
        table.refuse(str(error))
    if not (chosen & complete).any():
        cause = f"each of its {chosen.sum():,} seats lacks a variable" if chosen.any() else "no seat fits"
        table.refuse(
            f"sample {name!r} ({listed(f'{column} = {wanted!r}' for column, wanted in rule.items())}) is empty: "
            f"{cause}. Change its values under [samples], or remove it."
        )
    return chosen & complete
