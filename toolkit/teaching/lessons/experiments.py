"""Short experiments that show a trap happening."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError
from toolkit.core.labels import adjusted_rand
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.rows import unique_rows
from toolkit.core.streams import child_seed, stream
from toolkit.regression.gaps.statistic import LEVEL
from toolkit.regression.model import count_model

_TRAITS_IN_A_FIT = 10  # of each kind; they are independent, so one fit makes many tests
_ERRORS = {
    "Plain": None,
    "Clustered by firm": "firm_id",
    "Clustered by both": ["director_id", "firm_id"],
}


def variance_shares(table: pd.DataFrame) -> pd.Series:
    """Each numeric column's percentage of the squared Euclidean distance, summed over all pairs of rows."""
    variances = table.select_dtypes(["number", "bool"]).astype(float).var()
    if variances.empty:
        raise InputError("No feature is a number, so there is nothing to scale.")
    return (100 * variances / variances.sum()).rename("share of all squared distance, %")


def chance_matches(attributes: Iterable[int], pairs: int = 2000, seed: int = 0) -> pd.DataFrame:
    """How alike two rows of coin tosses are, by the number of attributes."""
    rows = {}
    for count in attributes:
        first, second = stream(seed, "chance matches", count).integers(2, size=(2, pairs, count))
        matches = (first == second).sum(axis=1)
        low, high = np.quantile(matches / count, [0.05, 0.95])
        rows[count] = {"mean matches": matches.mean(), "matching, 5th percentile": low, "95th percentile": high}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("attributes")


def reordered(table: pd.DataFrame, cluster: Callable[[pd.DataFrame], Any], orders: int = 20) -> pd.Series:
    """How much the labels that `cluster` gives depend on the order of the rows."""
    shuffled = (table.iloc[stream(0, "row order", order).permutation(len(table))] for order in range(orders))
    found = [pd.Series(np.asarray(cluster(rows)), rows.index).loc[table.index] for rows in shuffled]
    different = len({tuple(pd.factorize(labels)[0]) for labels in found})
    least = min(adjusted_rand(first, second) for first in found for second in found)
    figures = {"Row orders": orders, "Different partitions": different, "Lowest adjusted Rand between two": least}
    return pd.Series(figures, dtype=object)


def single_starts(points: pd.DataFrame, k: int, starts: int = 100, seed: int = 0) -> pd.Series:
    """The sum of squares at which textbook k-means stops, from each of `starts` sets of k random rows."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    values = points.to_numpy(dtype=float)
    first, row = unique_rows(values)
    seeds = [child_seed(seed, "single start", start) for start in range(starts)]
    # On one thread, scikit-learn adds up its sums in one order.
    with single_threaded_blas(), threadpool_limits(1, "openmp"):
        fits = [
            KMeans(k, init="random", n_init=1, tol=0, random_state=each).fit(values[first], None, np.bincount(row))
            for each in seeds
        ]
    return pd.Series([fit.inertia_ for fit in fits], name="sum of squares")


def false_alarms(seats: pd.DataFrame, fits: int = 60, seed: int = 0) -> pd.DataFrame:
    """How often, in percent, a 5% test finds that a made-up trait predicts directorships, by kind of standard error."""
    codes = {level: pd.factorize(seats[f"{level}_id"])[0] for level in ("director", "firm")}
    alarms: dict[str, list[pd.Series]] = {name: [] for name in _ERRORS}
    for draw in range(fits):
        rng = stream(seed, "false alarms", draw)
        traits = {
            f"{level}_{j}": rng.normal(size=code.max() + 1)[code]
            for level, code in codes.items()
            for j in range(_TRAITS_IN_A_FIT)
        }
        table = seats[["director_id", "firm_id", "directorships"]].assign(**traits)
        for name, cluster in _ERRORS.items():
            p = count_model(("directorships", list(traits)), table, cluster=cluster).table["p"].drop("Intercept")
            alarms[name].append((p < LEVEL).groupby(lambda term: f"{term.partition('_')[0]} traits, %").mean())
    rates = {name: 100 * pd.concat(found, axis=1).mean(axis=1) for name, found in alarms.items()}
    return pd.DataFrame(rates).rename_axis(None).T.rename_axis("standard errors")
