"""Guessing from unfamiliar tables which holds the seats, who is who, and what would give the outcome away."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.core.errors import InputError, listed
from toolkit.io.names import folded, names_identifier, words
from toolkit.io.table import Table

_DIRECTOR = "director|dir|person|individual|exec|executive|member|officer|trustee|administrateur|direktor"
_FIRM = "firm|company|comp|co|board|issuer|stock|corporation|organi[sz]ation|entity|société|entreprise|firma|empresa"
# From the surest kind of name to the least sure. A vendor's number beats a name, which namesakes share.
_DIRECTOR_NAMES = (
    rf"({_DIRECTOR})(detail)?(id|code|key|no|nr|number)|id({_DIRECTOR})",
    rf"({_DIRECTOR})(full)?name|({_DIRECTOR})|fullname",
    "name|nom|nombre",
)
_FIRM_NAMES = (
    rf"((?!board)({_FIRM})(id|code|key|no|nr|number))|id({_FIRM})|gvkey|permco",
    r"boardid|permno|cusip\d?|isin|cik|sedol|lei|stkcd|ticker|tic|symbol",
    rf"({_FIRM})(name)?|conm|coname",
)
_ABOUT_SEATS = re.compile(
    r"directorship|boards|brds|\bbd\b.*\bno\b|\b(no|nr|num|number|n|tot|total|other|outside)\b.*\b(brd|seats?)\b|seats"
    r"|(other|outside|multi\w*|over) ?board|busy|busi?yness|interlock|network|centrality|mandat|appointments"
    r"|board count|seat count|predicted"
)
LEAK_CORRELATION = 0.6  # no honest trait comes near this: one that does was computed from the seats


def find_identifiers(tables: list[Table]) -> tuple[Table, Table | None, str, str]:
    """The seats table, the firms table if there is one, and the columns that identify directors and firms."""
    choices = []
    for seats, firms in permutations(tables, 2) if len(tables) > 1 else [(tables[0], None)]:
        for director, director_rank in _candidates(seats, _DIRECTOR_NAMES):
            for firm, firm_rank in _candidates(seats, _FIRM_NAMES):
                if director == firm or (firms is not None and firms_key(seats, firm, firms) is None):
                    continue
                people, boards = seats.cells[director].nunique(), seats.cells[firm].nunique()
                if boards < len(seats.cells) and (people > boards or director_rank < len(_DIRECTOR_NAMES)):
                    renamed = firms is not None and firms.find(firm) is None
                    rank = director_rank + firm_rank, renamed, -len(seats.cells), -people, -boards
                    choices.append((rank, (seats, firms, director, firm)))
    if not choices:
        shared = " in both tables" if len(tables) > 1 else ""
        raise InputError(
            f"{listed(table.name for table in tables)}: found no column that identifies directors beside one that "
            f"identifies firms{shared}. Give a table with a row for each seat, and call those columns director_id and "
            "firm_id."
        )
    return min(choices, key=lambda choice: choice[0])[1]


def firms_key(seats: Table, firm: str, firms: Table) -> str | None:
    """The column of `firms` with the name of the seats' column `firm`, or else with nearly all of its values."""
    if (same := firms.find(firm)) is not None:
        return same
    wanted = seats.text(firm).dropna().drop_duplicates().str.lstrip("0")
    for name, _ in sorted(_candidates(firms, _FIRM_NAMES), key=lambda candidate: candidate[1]):
        if wanted.isin(firms.text(name).str.lstrip("0")).mean() > 0.9:
            return name
    return None


def leaks_outcome(column: pd.Series, directorships: pd.Series) -> bool:
    """Whether a column counts seats, or was computed from them, by its name or by how closely it follows them."""
    if _ABOUT_SEATS.search(" ".join(words(str(column.name)))):
        return True
    known = column.notna()
    values, counts = column[known], directorships[known].astype(float)
    if counts.nunique() < 2 or values.nunique() < 2:
        return False
    # In a small table a high correlation comes by chance.
    limit = max(LEAK_CORRELATION, min(4 / np.sqrt(len(values)), 0.99))
    if not is_numeric_dtype(values):
        values = counts.groupby(values, observed=True).transform("mean")
    if values.nunique() < 2:
        return False
    return bool(max(abs(values.corr(counts)), abs(values.rank().corr(counts.rank()))) > limit)


def role_samples(seats: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The rules for outside and independent directors that these columns allow."""
    samples: dict[str, dict[str, Any]] = {}
    flags = {
        "outside": {"executive|exec|ed|inside|insider|employee": 0, "ned|nonexecutive|nonexec|outside|outsider": 1},
        "independent": {"independent|independence|indep|ind": 1},
    }
    for name, column in seats.items():
        if is_numeric_dtype(column) and set(column.dropna()) == {0, 1}:
            for sample, patterns in flags.items():
                for pattern, value in patterns.items():
                    if re.fullmatch(f"(is)?({pattern})(director|dir|flag|dummy)?", "".join(words(str(name)))):
                        samples.setdefault(sample, {str(name): value})
    for name, column in seats.items():
        about_roles = re.search("role|position|type|class|status|title|independ|categor", str(name).lower())
        if about_roles and not is_numeric_dtype(column):
            roles = sorted(map(str, column.dropna().unique()))
            independent = [role for role in roles if re.search(r"(?<!non.)(?<!not.)\bindep|^i(-ned)?$", folded(role))]
            outside = [
                role
                for role in roles
                if role in independent or re.search(r"\bnon.?exec|\bned\b|outside|linked|gr[ae]y|^l$", folded(role))
            ]
            for sample, values in (("outside", outside), ("independent", independent)):
                if 0 < len(values) < len(roles):
                    samples.setdefault(sample, {str(name): values})
    if samples.get("outside") == samples.get("independent"):
        samples.pop("outside", None)
    return {name: samples[name] for name in flags if name in samples}


def _candidates(table: Table, patterns: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """The columns that could be identifiers, each with a rank: the lower, the more it is named like this kind."""
    for name, column in table.cells.items():
        joined = "".join(words(str(name)))
        rank = next((rank for rank, pattern in enumerate(patterns) if re.fullmatch(pattern, joined)), None)
        if rank is None and not names_identifier(str(name)) and name not in table.cells.columns[:2]:
            continue
        if column.nunique() > 2:
            gaps = table.text(str(name)).isna().any()
            yield str(name), (len(patterns) + 1 if rank is None else rank) + 2 * int(gaps)
