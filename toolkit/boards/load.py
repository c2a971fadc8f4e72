"""A study's seats: read, joined to their firms, counted and checked."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.boards.audit.cautions import attrition, cautions, limits
from toolkit.boards.audit.leaks import refuse_leaks
from toolkit.boards.audit.remarks import left_out, left_to_first_row, remarks, uneven
from toolkit.boards.dataset import DIRECTORSHIPS, Dataset
from toolkit.boards.result import COMPLETE, Boards
from toolkit.boards.seats.join import Joined, given_columns, join_tables
from toolkit.boards.seats.listing import FIXED
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.read import check_terms
from toolkit.boards.variables.samples import SampleRule, default_samples, in_sample
from toolkit.boards.variables.wanted import Wanted, read_wishes, respelled
from toolkit.core.errors import InputError, listed
from toolkit.io.folders import file_hash
from toolkit.io.limits import check_size
from toolkit.io.names import find_column
from toolkit.io.read import frame_table, open_table
from toolkit.io.settings import ReadSettings
from toolkit.io.table import Table


def load_boards(
    source: DataSettings,
    folder: Path,
    *,
    features: Sequence[str],
    regressors: Sequence[str],
    categories: Sequence[str] = (),
    samples: Mapping[str, SampleRule] | None = None,
    columns: Mapping[str, str] | None = None,
    pieces: Callable[[Sequence[str], Sequence[str]], list[str]] | None = None,
    text_features: bool = False,
    label: Callable[[str], str] = str,
    seats: pd.DataFrame | None = None,
    firms: pd.DataFrame | None = None,
) -> Boards:
    """Read, count, join and audit a study's tables.

    Parameters
    ----------
    source : DataSettings
        Names the files, in `folder`, and says what their rows are.
    features, regressors : list of str
        Terms. One that is more than a column or a transform of one becomes a column, named as it is typed. A column
        that the study spells in another case or spacing than its file takes the study's spelling.
    categories : list of str
        The columns of absorbed effects, which may have any number of levels.
    samples : dict, optional
        For each, a condition, or a value or list of values by column. By default, the thesis's that the columns allow.
    columns : dict of str to str, optional
        Columns to make, each from an expression that may use those before it.
    pieces : callable, optional
        Given regressors or categories, and the names of all columns, splits interactions into plain terms.
    text_features : bool
        Whether a feature may hold categories.
    label : callable
        Gives the words for a column, for the cautions.
    seats, firms : DataFrame, optional
        Stand in for the files.

    Returns
    -------
    Boards
    """
    tables, hashes = _open(source, Path(folder), seats, firms)
    columns = columns or {}
    samples = default_samples(tables, columns) if samples is None else samples
    given = list(given_columns(source, tables).values())
    if pieces is not None:
        # A feature is a column by the time that it serves as a regressor, whatever signs it holds.
        own = [name for table in tables for name in table.cells]
        whole = [text.strip() for text in features if find_column(text, own) is None]
        names = list(dict.fromkeys([*own, *FIXED, *given, *columns, *whole]))
        regressors, categories = pieces(regressors, names), pieces(categories, names)
    tables = [respelled(table, [*features, *regressors, *categories], samples, list(columns)) for table in tables]
    wanted = read_wishes(
        source,
        tables,
        given,
        features=features,
        regressors=regressors,
        categories=categories,
        samples=samples,
        columns=columns,
        text_features=text_features,
    )
    joined = join_tables(source, tables, wanted.uses_of_files, wanted.recipes)
    _check_values(joined, wanted)

    everyone = joined.frame
    may_lack_count = source.directorships or source.unknown_directors
    lacking = everyone[[*wanted.uses, *([DIRECTORSHIPS] if may_lack_count else [])]].isna()
    missing = lacking.sum().astype(int).rename("seats").rename_axis("variable")
    complete = ~lacking.any(axis=1).to_numpy()
    if not complete.any():
        worst = missing[missing > 0].sort_values(ascending=False)
        tables[0].refuse(
            f"no seat has every variable: {listed(f'{count:,} lack {name!r}' for name, count in worst.items())}. "
            "Fill in those columns, or take them out of the study."
        )
    chosen = {name: _sample(name, rule, everyone, complete, tables[0]) for name, rule in wanted.rules.items()}
    steps = joined.steps | {COMPLETE: joined.count(complete)}
    steps |= {f"Sample: {name}": joined.count(rows) for name, rows in chosen.items()}
    construction = pd.DataFrame.from_dict(steps, "index", columns=["seats", "directors", "firms"])
    kept = everyone[complete].reset_index(drop=True).astype({DIRECTORSHIPS: np.int64})
    findings = [*left_out(joined, lacking), *remarks(joined, complete, wanted.features, wanted.terms)]
    dropped = attrition(joined, complete, wanted.terms)
    return Boards(
        dataset=Dataset(kept, joined.roles),
        all_seats=joined.all_seats,
        samples={name: rows[complete] for name, rows in chosen.items()},
        sample_rules={name: rule if isinstance(rule, str) else dict(rule) for name, rule in samples.items()},
        sample_columns=wanted.sample_columns,
        construction=construction.rename_axis("step"),
        missing=missing,
        attrition=dropped,
        findings=pd.DataFrame(findings, columns=["check", "detail"], dtype="str"),
        cautions=tuple(cautions(joined, lacking, dropped, source, label)),
        limits=tuple(limits(joined)),
        hashes=hashes,
        uneven_features=tuple(
            term.name for term in wanted.features if uneven(kept[term.column], joined.boards[complete]).any()
        ),
    )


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
            try:
                table = open_table(path, settings, fits)
            except InputError as error:
                if role == "firms" and "_row = " in str(error):
                    raise InputError(f"{error} For this file, it goes inside firms_reading = {{ }}.") from None
                raise
            digest = file_hash(path)
            hashes[path.name if hashes.get(path.name, digest) == digest else f"{path.name} ({role})"] = digest
        else:
            continue
        tables.append(table)
    return tables, hashes


def _content_hash(frame: pd.DataFrame) -> str:
    plain = frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], "str"))
    rows = pd.util.hash_pandas_object(plain, index=False).to_numpy()
    return hashlib.sha256(repr(list(frame.columns)).encode() + rows.tobytes()).hexdigest()


def _check_values(joined: Joined, wanted: Wanted) -> None:
    """What can be judged only once the tables are joined and the columns made."""
    frame, recipes = joined.frame, wanted.recipes
    for name, use in wanted.uses.items():
        if name in recipes.trees or not any(name in table.cells for table in joined.tables):
            table = joined.tables[-1 if name in joined.firm_columns else 0]
            rows = joined.firm_rows if name in joined.firm_columns else frame.index
            try:
                check_terms(frame[name].set_axis(rows), use)
            except InputError as error:
                table.refuse(str(error))
    # A sheet typed by hand often gives a firm's values once, which would cost every other seat on its board.
    for name in (term.column for term in wanted.features):
        if (gaps := left_to_first_row(joined, name)).any():
            raise InputError(
                f"Column {name!r} is given for only one seat of each firm, and is empty in {joined.place(name, gaps)}. "
                "Fill it in for every seat, or move the firms' columns to a table of their own."
            )
    modelled = [name for name, use in wanted.uses.items() if use.terms or use.absorbed]
    refuse_leaks(joined, [name for name in recipes.behind(modelled) if name not in joined.roles.keys])


def _sample(name: str, rule: SampleRule, seats: pd.DataFrame, complete: np.ndarray, table: Table) -> np.ndarray:
    try:
        chosen = in_sample(name, rule, seats)
    except InputError as error:
        table.refuse(str(error))
    if not (chosen & complete).any():
        cause = f"each of its {chosen.sum():,} seats lacks a variable" if chosen.any() else "no seat fits"
        asked = rule if isinstance(rule, str) else listed(f"{column} = {wanted!r}" for column, wanted in rule.items())
        table.refuse(f"sample {name!r} ({asked}) is empty: {cause}. Change it under [samples], or remove it.")
    return chosen & complete
