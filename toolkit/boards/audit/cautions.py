"""What a reader must know before the answer: heavy losses, which counts were used, and how people were matched."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.boards.audit.remarks import is_firm_level
from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, YEAR
from toolkit.boards.seats.identifiers import look_like_names
from toolkit.boards.seats.join import MATCHED, Joined
from toolkit.boards.settings import DataSettings
from toolkit.core.display import counted, number
from toolkit.core.errors import listed
from toolkit.io.names import folded
from toolkit.terms.term import Term

HEAVY_LOSS = 0.1  # of the seats
LARGE_DIFFERENCE = 0.5  # standard deviations between the firms kept and those dropped
_LEAST_DROPPED = 30  # firms, at which chance gives a large difference less than once in a hundred


def attrition(seats: Joined, complete: np.ndarray, terms: list[Term]) -> pd.DataFrame:
    """The firms that are kept, against those that lose every seat to missing values. A panel compares firm-years."""
    boards = seats.boards
    kept = np.bincount(boards, complete) > 0
    described: dict[str, pd.Series] = {}
    if not kept.all():
        described["board seats"] = pd.Series(np.bincount(boards))
        described[DIRECTORSHIPS] = seats.frame[DIRECTORSHIPS].groupby(boards).mean()
        for term in dict.fromkeys(terms):
            values = term.values(seats.frame)
            if is_numeric_dtype(values) and is_firm_level(values, boards):
                described[term.name] = values.groupby(boards).mean()
    frame = pd.DataFrame(described, index=pd.RangeIndex(len(kept)), dtype=float)
    stay, go = frame[kept], frame[~kept]
    table = {"kept": stay.mean(), "dropped": go.mean(), "difference_in_sd": (go.mean() - stay.mean()) / frame.std()}
    table |= {"firms_kept": stay.count(), "firms_dropped": go.count()}
    return pd.DataFrame(table).rename_axis("variable")


def cautions(
    seats: Joined, lacking: pd.DataFrame, dropped: pd.DataFrame, source: DataSettings, label: Callable[[str], str]
) -> Iterator[str]:
    """`lacking` marks each seat's missing variables, and `dropped` is the table of attrition."""
    yield from _losses(seats, lacking, dropped, label)
    yield from _counts(seats, source)
    yield from _thin_years(seats)
    yield from seats.cautions


def limits(seats: Joined) -> Iterator[str]:
    """What bounds the trust that any answer from these seats deserves."""
    if look_like_names(seats.frame[DIRECTOR]):
        yield (
            "People appear to be matched by name. Namesakes then count as one director with too many seats, and two "
            "spellings of a name as two directors."
        )


def _losses(seats: Joined, lacking: pd.DataFrame, dropped: pd.DataFrame, label: Callable[[str], str]) -> Iterator[str]:
    row, total = seats.roles.nouns.row, len(seats.frame)
    if MATCHED in seats.steps:
        before = list(seats.steps.values())[-2][0]
        if before - total > HEAVY_LOSS * before:
            yield (
                f"{1 - total / before:.0%} of the {row}s ({before - total:,} of {before:,}) are at firms with no row "
                "in the firms table. They count towards directorships, and are then left out."
            )
    if (lost := int(lacking.any(axis=1).sum())) > HEAVY_LOSS * total:
        worst = lacking.sum().sort_values(ascending=False, kind="stable")
        names = listed(f"“{label(str(name))}” ({count:,})" for name, count in worst[worst > 0].items())
        yield (
            f"Missing values remove {min(lost / total, 0.99):.0%} of the {row}s ({lost:,} of {total:,}). "
            f"The variables at fault are {names}."
        )
        unlike = dropped[
            (dropped["difference_in_sd"].abs() > LARGE_DIFFERENCE) & (dropped["firms_dropped"] >= _LEAST_DROPPED)
        ]
        if len(unlike):
            names = listed(
                f"“{label(str(name))}” ({number(each.dropped)} against {number(each.kept)})"
                for name, each in unlike.iterrows()
            )
            yield f"The firms that this removes differ from those kept in their mean {names}."


def _thin_years(seats: Joined) -> Iterator[str]:
    """An extract's first and last years are often only partly filed."""
    if seats.roles.period is None:
        return
    held = seats.all_seats[YEAR].value_counts().sort_index()
    if len(thin := held.index[held < 0.5 * np.fmax(held.shift(1), held.shift(-1))]):
        yield (
            f"The table has under half as many seats in {listed(thin)} as in a neighbouring year. If it is incomplete "
            "there, directorships are undercounted: narrow years under [data]."
        )


def _counts(seats: Joined, source: DataSettings) -> Iterator[str]:
    frame = seats.frame
    used = frame[DIRECTORSHIPS]
    if source.directorships:
        yield f"Directorships are those of the column “{source.directorships}”, and are not counted from the seats."
        return
    for name in frame.columns.drop(DIRECTORSHIPS):
        typed = name.removesuffix(" (file)")
        if folded(typed) != DIRECTORSHIPS or not is_numeric_dtype(frame[name]):
            continue
        if unlike := int((frame[name].notna() & used.notna() & (frame[name] != used)).sum()):
            yield (
                f"Directorships are counted from the seats (mean {used.mean():.2f}). The file's own column "
                f"“{typed}” (mean {frame[name].mean():.2f}) differs for {counted(unlike, 'seat')}, and is not used. "
                f'To use it, set directorships = "{typed}" under [data].'
            )
