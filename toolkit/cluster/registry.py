"""The one table of clustering algorithms, and of the criteria that pick their k.

An algorithm is a function ``fit(data, k, *, measure, seed, **options)`` that returns a `Sweep`. One that finds k itself
takes none. With an entry here it is an input to the consensus, and part of the checks, limits and methods text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from toolkit.core.errors import check_choice

if TYPE_CHECKING:
    from toolkit.cluster.plan import Plan

DEFAULT_K = range(2, 36)
RESTARTS = 500
PERMUTATIONS = 500
MEDOID_RESTARTS = 20  # one costs some forty starts of k-means, and seldom ends in a poor optimum
MATRIX_UP_TO = 15_000  # distinct rows, for the algorithms that hold all their distances: 1.8 GB


@dataclass(frozen=True)
class Criterion:
    """A rule that picks k from one column of a sweep's scores."""

    name: str
    title: str
    phrase: str  # in a sweep's summary
    score: str
    rule: Literal["highest", "lowest", "steepest fall"]


CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("silhouette", "silhouette", "the silhouette", "silhouette", "highest"),
        Criterion("c_index", "C-index knee", "the C-index's steepest fall", "c_index", "steepest fall"),
        Criterion("c_index_minimum", "C-index minimum", "its minimum", "c_index", "lowest"),
        Criterion("bic", "BIC", "BIC", "bic", "lowest"),
        Criterion("icl", "ICL", "ICL", "icl", "lowest"),
        Criterion("own", "own choice", "the algorithm", "silhouette", "highest"),
    )
}
_BY_DISTANCE = ("silhouette", "c_index", "c_index_minimum")
_OWN_K = ("own",)


@dataclass(frozen=True)
class Algorithm:
    """What the rest of the toolkit knows of an algorithm. Functions are named as "module:function", to load late."""

    name: str
    title: str
    fit: str
    criteria: tuple[str, ...]
    description: str  # for a methods section: a format string over the options, and `fit`, the sweep
    options: Callable[["Plan"], dict[str, Any]] = lambda _: {}
    takes_groups: bool = False
    holds_matrix: bool = False  # of all distances, so that it takes at most MATRIX_UP_TO distinct rows
    check: str | None = None  # refuses scaled features on which the fit would run out of memory
    search: str | None = None  # its partitions alone, for the gap statistic, which otherwise takes those of k-means

    @property
    def takes_k(self) -> bool:
        """False if it finds the number of clusters itself. Its sweep then has that k alone."""
        return self.criteria != _OWN_K


def _linkage(name: str) -> Algorithm:
    return Algorithm(
        name,
        f"{name.capitalize()} linkage",
        "hierarchical.hierarchy:linkage",
        _BY_DISTANCE,
        "{method} linkage",
        lambda plan: {"method": name, "permutations": plan.permutations},
        holds_matrix=True,
        search="validation.gap:tree_search",
    )


_ALGORITHMS = (
    Algorithm(
        "ward",
        "Ward",
        "hierarchical.hierarchy:ward",
        _BY_DISTANCE,
        "Ward's method (the best of up to {permutations} row orders)",
        lambda plan: {"permutations": plan.permutations},
        search="validation.gap:tree_search",
    ),
    Algorithm(
        "kmeans",
        "k-means",
        "centroid.kmeans:kmeans",
        _BY_DISTANCE,
        "k-means ({fit.search_words})",
        lambda plan: {"restarts": plan.restarts},
        search="validation.gap:mean_search",
    ),
    Algorithm(
        "mixture",
        "Mixture",
        "mixture:mixture",
        ("bic", "icl"),
        "{fit.model_words} ({fit.search_words})",
        lambda plan: {"restarts": plan.restarts, "covariance": plan.covariance},
        takes_groups=True,
        check="mixture:check_size",
    ),
    Algorithm(
        "kmedoids",
        "k-medoids",
        "centroid.kmedoids:kmedoids",
        _BY_DISTANCE,
        "k-medoids ({restarts} starts, the leaders run to the end)",
        lambda plan: {"restarts": min(plan.restarts, MEDOID_RESTARTS)},
        holds_matrix=True,
        search="validation.gap:medoid_search",
    ),
    *map(_linkage, ("single", "complete", "average")),
    Algorithm("hdbscan", "HDBSCAN", "density:hdbscan", _OWN_K, "HDBSCAN (least size {fit.min_cluster_size:,})"),
)
ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALGORITHMS}


def algorithm_named(name: str) -> Algorithm:
    check_choice("algorithm", name, ALGORITHMS)
    return ALGORITHMS[name]


def loaded(path: str) -> Callable[..., Any]:
    """The function that an entry names."""
    function: Callable[..., Any] = resolve_name(f"toolkit.cluster.{path}")
    return function
