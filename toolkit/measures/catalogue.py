"""The one table of measures, from which the functions, the widgets and the manual all read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.core.rows import Rows
from toolkit.measures import coordinates, formulas, matching
from toolkit.measures.coordinates import Coordinates
from toolkit.measures.options import ColumnOptions, Measure

NUMBERS, BINARY, EITHER, MIXED = "numbers", "0/1 or nominal", "numbers, or all 0/1 or nominal", "any, with gaps"


@dataclass(frozen=True)
class Definition:
    name: str
    formula: str
    suits: str
    caution: str
    compare: Callable[[np.ndarray, np.ndarray, ColumnOptions], np.ndarray]
    similarity: bool = False  # `compare` gives a similarity s, and the distance is 1 - s
    squared: bool = False  # the distance is a squared Euclidean one, so its root has exact coordinates
    scaled: bool = False  # columns should be put on one scale first
    scales_itself: bool = False  # the columns' units do not matter to it
    options: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    coordinates: Callable[[Rows, Measure, ColumnOptions], Coordinates | None] | None = None
    check: Callable[[pd.DataFrame, ColumnOptions], None] | None = None  # refuses rows on which it is undefined
    of_counts: Callable[[matching.Counts], np.ndarray] | None = None

    @property
    def is_euclidean(self) -> bool:
        """Whether it is the Euclidean distance between its coordinates."""
        return self.compare is formulas.euclidean


def _coefficient(
    of_counts: Callable[[matching.Counts], np.ndarray], formula: str, caution: str, *aliases: str
) -> Definition:
    def compare(first: np.ndarray, second: np.ndarray, _: ColumnOptions) -> np.ndarray:
        return of_counts(matching.count_matches(first, second))

    return Definition(
        of_counts.__name__, formula, BINARY, caution, compare, similarity=True, aliases=aliases, of_counts=of_counts
    )


_WEIGHTS = ("weights",)
_DEFINITIONS = (
    Definition(
        "euclidean",
        "√Σ w (x − y)²",
        NUMBERS,
        "Large units and outliers dominate, and correlated columns count twice.",
        formulas.euclidean,
        scaled=True,
        options=_WEIGHTS,
        coordinates=coordinates.weighted,
    ),
    Definition(
        "squared_euclidean",
        "Σ w (x − y)²",
        NUMBERS,
        "Outliers dominate even more, and the triangle inequality fails.",
        formulas.squared_euclidean,
        squared=True,
        scaled=True,
        options=_WEIGHTS,
        coordinates=coordinates.weighted,
    ),
    Definition(
        "manhattan",
        "Σ w abs(x − y)",
        NUMBERS,
        "Milder on outliers, but large units still dominate.",
        formulas.manhattan,
        scaled=True,
        options=_WEIGHTS,
        aliases=("cityblock",),
    ),
    Definition(
        "chebyshev",
        "max w abs(x − y)",
        NUMBERS,
        "One column decides each distance; with 0/1 columns many distances tie.",
        formulas.chebyshev,
        scaled=True,
        options=_WEIGHTS,
    ),
    Definition(
        "minkowski",
        "(Σ w abs(x − y)^p)^(1/p)",
        NUMBERS,
        "The higher p is (3 by default), the more the largest difference decides.",
        formulas.minkowski,
        scaled=True,
        options=("weights", "p"),
    ),
    Definition(
        "canberra",
        "Σ w abs(x − y) / (abs(x) + abs(y))",
        NUMBERS,
        "Meant for amounts with a true zero: any change of sign counts in full, so do not centre the columns.",
        formulas.canberra,
        options=_WEIGHTS,
    ),
    Definition(
        "mahalanobis",
        "√((x − y)′ S⁻¹ (x − y))",
        NUMBERS,
        "The covariance S includes the gaps between clusters, so the direction that separates them shrinks.",
        formulas.euclidean,
        scales_itself=True,
        coordinates=coordinates.whitened,
    ),
    Definition(
        "pca",
        "Euclidean, on the principal components of the z-scores",
        NUMBERS,
        "Clusters may lie along a component that was left out.",
        formulas.euclidean,
        options=("components", "component_weights"),
        scales_itself=True,
        coordinates=coordinates.principal,
    ),
    Definition(
        "cosine",
        "Σ w x y / √(Σ w x² Σ w y²)",
        NUMBERS,
        "Ignores size: a row and its double are the same.",
        formulas.cosine,
        similarity=True,
        squared=True,
        scaled=True,
        options=_WEIGHTS,
        check=formulas.check_directions,
    ),
    Definition(
        "correlation",
        "Pearson's r between two rows",
        NUMBERS,
        "Sees only the shape of a profile, not its level or spread; erratic with few columns.",
        formulas.correlation,
        similarity=True,
        squared=True,
        scaled=True,
        options=_WEIGHTS,
        check=formulas.check_profiles,
    ),
    Definition(
        "cattell",
        "(E − D) / (E + D)",
        EITHER,
        "0 means as alike as chance only if the columns are independent and normal.",
        formulas.cattell,
        similarity=True,
        scales_itself=True,
        coordinates=coordinates.z_unless_binary,
    ),
    Definition(
        "gower",
        "Weighted mean of abs(x − y) / range, or of mismatches",
        MIXED,
        "A mismatch counts as much as a whole range, so categories tend to outweigh numbers.",
        formulas.gower,
        options=("weights", "asymmetric"),
        scales_itself=True,
        coordinates=coordinates.ranged,
        check=formulas.check_overlap,
    ),
    _coefficient(
        matching.matching,
        "(a + d) / p",
        "Joint absence counts, so rare traits and many categories make all rows look alike.",
        "simple_matching",
        "fractional_match",
    ),
    _coefficient(matching.jaccard, "a / (a + b + c)", "Ignores joint absence, so 1 must mean presence.", "tanimoto"),
    _coefficient(matching.russell_rao, "a / p", "A row with few 1s is not even similar to itself."),
    _coefficient(matching.hamann, "(a + d − b − c) / p", "Only matching, stretched to run from −1 to 1."),
    _coefficient(matching.dice, "2a / (2a + b + c)", "Orders pairs as jaccard does; the triangle inequality fails."),
    _coefficient(matching.anti_dice, "a / (a + 2(b + c))", "Orders pairs as jaccard does; mismatches count double."),
    _coefficient(matching.sneath, "2(a + d) / (2(a + d) + b + c)", "Orders pairs as matching does; runs high."),
    _coefficient(matching.rogers, "(a + d) / (a + d + 2(b + c))", "Orders pairs as matching does; runs low."),
    _coefficient(matching.ochiai, "a / √((a + b)(a + c))", "The cosine of 0/1 rows; ignores joint absence."),
    _coefficient(
        matching.kulczynski,
        "(a / (a + b) + a / (a + c)) / 2",
        "At least 0.5 whenever one row's 1s are all among the other's.",
    ),
    _coefficient(matching.yule, "(ad − bc) / (ad + bc)", "One empty cell gives 1 or −1, so unequal rows can score 1."),
    _coefficient(matching.phi, "(ad − bc) / R", "The correlation of 0/1 rows; erratic with few columns."),
    _coefficient(
        matching.anderberg,
        "(a / (a + b) + a / (a + c) + d / (c + d) + d / (b + d)) / 4",
        "A row of all 0s or all 1s scores 0 with every different row.",
    ),
    _coefficient(matching.gower2, "ad / R", "0 unless the rows share both a presence and an absence."),
)
MEASURES = {definition.name: definition for definition in _DEFINITIONS}
ALIASES = {alias: definition.name for definition in _DEFINITIONS for alias in definition.aliases}
PRECOMPUTED = "precomputed"


def measure_table() -> pd.DataFrame:
    """List every measure.

    Returns
    -------
    DataFrame
        By name: what its formula gives, the data that it suits, its options and a caution.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.measure_table().loc["jaccard", "formula"]
    'a / (a + b + c)'
    """
    rows = {
        definition.name: {
            "gives": "similarity" if definition.similarity else "distance",
            "formula": definition.formula,
            "suits": definition.suits,
            "options": ", ".join(definition.options),
            "caution": definition.caution,
        }
        for definition in _DEFINITIONS
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("measure")
