"""How alike the rows of a table are, pair by pair."""

from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.rows import Data, aligned, as_frame, paired
from toolkit.measures.catalogue import MEASURES, PRECOMPUTED
from toolkit.measures.choice import as_measure, suitable_measures
from toolkit.measures.matching import Counts, count_matches
from toolkit.measures.options import Measure
from toolkit.measures.space import blocks, measure_space

MOST_ROWS = 20_000  # a square of these takes 3.2 GB


def distance(data: Data, measure: str | Measure = "euclidean", **options: Any) -> pd.DataFrame:
    """The distance between every two rows; 1 - s for a similarity s.

    Parameters
    ----------
    data : DataFrame or array
        A row for each thing to compare.
    measure : str or Measure, default "euclidean"
        A name in `tk.measure_table`, or a `tk.measure`.
    **options
        Those of `tk.measure`.

    Returns
    -------
    DataFrame
        Square, with the data's index on both sides.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.distance([[0, 0], [3, 4]]).to_numpy().tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    return _square(as_frame(data), as_measure(measure, **options), as_similarity=False)


def similarity(data: Data, measure: str | Measure = "matching", **options: Any) -> pd.DataFrame:
    """The similarity of every two rows. A matching coefficient turns each category into a 0/1 column first.

    Parameters
    ----------
    data : DataFrame or array
        A row for each thing to compare.
    measure : str or Measure, default "matching"
        A name in `tk.measure_table`, or a `tk.measure`.
    **options
        Those of `tk.measure`.

    Returns
    -------
    DataFrame
        Square, with the data's index on both sides.

    Examples
    --------
    >>> import toolkit as tk
    >>> float(tk.similarity([[1, 1, 0], [1, 0, 0]], "jaccard").loc[0, 1])
    0.5
    """
    frame, chosen = as_frame(data), as_measure(measure, **options)
    offered = [name for name, definition in MEASURES.items() if definition.similarity or name == "gower"]
    if chosen.name not in offered:
        suited = [name for name in suitable_measures(frame) if name in offered]
        raise InputError(
            f"{chosen} is a distance, with no upper end to turn into a similarity. "
            f"Use tk.distance, or one of {', '.join(suited or offered)}."
        )
    return _square(frame, chosen, as_similarity=True)


def match_counts(first: Any, second: Any) -> Counts:
    """Count how two rows of 0/1 values agree.

    Parameters
    ----------
    first, second : Series or array
        The rows. Two Series are matched by their index.

    Returns
    -------
    Counts
        A named tuple: a counts 1-1, b 1-0, c 0-1 and d 0-0.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.match_counts([1, 1, 0, 0], [1, 0, 0, 0])
    Counts(a=1, b=1, c=0, d=2)
    """
    index = first.index if isinstance(first, pd.Series) else pd.RangeIndex(np.size(first))
    rows = [aligned(first, index, "the first row"), aligned(paired(second, first), index, "the second row")]
    if wrong := [repr(value) for row in rows for value in row if value not in (0, 1)]:
        raise InputError(f"The rows must hold only 0 and 1, not {listed(wrong, 3)}. For categories, use tk.recode.")
    counts: list[Any] = [int(n.item()) for n in count_matches(*(row.to_numpy(dtype=float)[None] for row in rows))]
    return Counts(*counts)


def match_coefficients(a: int, b: int, c: int, d: int) -> pd.Series:
    """All 14 matching coefficients of a pair of rows.

    Parameters
    ----------
    a, b, c, d : int
        The columns that are 1-1, 1-0, 0-1 and 0-0.

    Returns
    -------
    Series
        By the coefficient's name.

    Examples
    --------
    >>> import toolkit as tk
    >>> float(tk.match_coefficients(1, 1, 0, 2)["matching"])
    0.75
    """
    for name, count in zip("abcd", (a, b, c, d), strict=True):
        check_count(name, count, least=0)
    if a + b + c + d == 0:
        raise InputError("a, b, c and d are all 0. Count at least one column.")
    counts = Counts(*(np.array(float(count)) for count in (a, b, c, d)))
    values = {name: float(each.of_counts(counts)) for name, each in MEASURES.items() if each.of_counts}
    return pd.Series(values, name="similarity").rename_axis("measure")


def _square(frame: pd.DataFrame, measure: Measure, as_similarity: bool) -> pd.DataFrame:
    count = len(frame)
    if count > MOST_ROWS:
        raise InputError(
            f"A square table of {count:,} rows would take {8 * count**2 / 1e9:,.1f} GB; the limit is {MOST_ROWS:,} "
            "rows. Take a sample, or pass measure= to a clustering function, which needs no such table."
        )
    space = measure_space(frame, measure)
    values, inverse = space.rows.values, space.rows.inverse
    definition = None if measure.name == PRECOMPUTED else MEASURES[measure.name]
    flip = as_similarity != (definition is not None and definition.similarity)
    square = np.empty((count, count))
    for block in blocks(count, count):
        own = values[inverse[block]]
        compared = own if definition is None else definition.compare(own, values, space.options)
        square[block] = (1 - compared if flip else compared)[:, inverse]
    if not as_similarity:
        np.fill_diagonal(square, 0)
    table = pd.DataFrame(square, index=frame.index, columns=frame.index, copy=False)
    if space.coordinates is not None and space.coordinates.notes:
        table.attrs["notes"] = list(space.coordinates.notes)
    return table
