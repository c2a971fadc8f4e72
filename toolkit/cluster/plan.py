"""The choices that lead from features to a consensus. The defaults are the thesis's."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from toolkit.cluster.consensus import METHODS, ConsensusMethod, KRule
from toolkit.cluster.registry import ALGORITHMS, CRITERIA, DEFAULT_K, PERMUTATIONS, RESTARTS
from toolkit.core.errors import InputError, check_choice, check_count, checked_k
from toolkit.measures.catalogue import PRECOMPUTED
from toolkit.measures.choice import as_measure
from toolkit.measures.standardise import SCALINGS

# Each input to the consensus is an algorithm and the criterion that picks its k.
THESIS_INPUTS = ("ward:silhouette", "ward:c_index", "kmeans:silhouette", "kmeans:c_index", "mixture:bic")
NULL_DRAWS = 99  # of data with no clusters, so that p is known to 0.01
RESAMPLES = 100


@dataclass(frozen=True)
class Plan:
    """The choices that lead from features to a consensus.

    Parameters
    ----------
    k : int or iterable of int, default 2 to 35
        The numbers of clusters that each algorithm tries.
    restarts : int, default 500
        Random starts at each k. k-medoids takes at most 20.
    permutations : int, default 500
        Row orders tried by a tree in which merges tie.
    scaling : str, default "zscore"
        A method of `tk.scale`.
    measure : str or Measure, default "euclidean"
        A name in `tk.measure_table`, a `tk.measure`, or "precomputed".
    covariance : str, default "full"
        The mixture's covariance structure.
    inputs : iterable of str
        The solutions to combine, each "algorithm:criterion", or "hdbscan", which finds k itself. By default Ward and
        k-means by the silhouette and the C-index, and the mixture by BIC.
    consensus_method : {"mcla", "cspa", "hgpa", "best"}
        How they are combined.
    consensus_k : int or iterable of int, default 2 to 10
        The numbers of clusters that the consensus tries.
    consensus_rule : {"simplest", "highest"}
        How it picks among those.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.Plan(k=range(2, 6), inputs=["ward:silhouette", "ward:c_index", "kmeans:silhouette"]).algorithms
    ['ward', 'kmeans']
    """

    k: tuple[int, ...] = tuple(DEFAULT_K)
    restarts: int = RESTARTS
    permutations: int = PERMUTATIONS
    scaling: str = "zscore"
    measure: Any = "euclidean"
    covariance: str = "full"
    inputs: tuple[str, ...] = THESIS_INPUTS
    consensus_method: ConsensusMethod = "mcla"
    consensus_k: tuple[int, ...] = tuple(range(2, 11))
    consensus_rule: KRule = "simplest"

    def __post_init__(self) -> None:
        # A fault in the last step's settings must show now, and not once the sweeps are done.
        object.__setattr__(self, "k", tuple(checked_k(self.k)))
        object.__setattr__(self, "consensus_k", tuple(checked_k(self.consensus_k)))
        object.__setattr__(self, "inputs", (self.inputs,) if isinstance(self.inputs, str) else tuple(self.inputs))
        check_count("restarts", self.restarts)
        check_count("permutations", self.permutations)
        check_choice("scaling", self.scaling, SCALINGS)
        check_choice("consensus method", self.consensus_method, METHODS)
        check_choice("rule for k", self.consensus_rule, get_args(KRule))
        if not self.inputs:
            raise InputError(f"The consensus needs at least one input, such as {THESIS_INPUTS[0]!r}.")
        for name in self.inputs:
            check_choice("input to the consensus", name, possible_inputs())

    @property
    def precomputed(self) -> bool:
        """Whether the data is a matrix of distances."""
        return as_measure(self.measure).name == PRECOMPUTED

    @property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(algorithm_of(name) for name in self.inputs))

    def lighter(self, starts: int, most_k: int = 10) -> "Plan":
        """The same choices at less effort: at most `starts` restarts or permutations, and k up to `most_k`."""
        check_count("starts", starts)
        return replace(
            self,
            k=tuple(k for k in self.k if k <= most_k) or self.k[:1],
            restarts=min(self.restarts, starts),
            permutations=min(self.permutations, starts),
        )


def checked_plan(plan: Plan | None) -> Plan:
    if not isinstance(plan, Plan | None):
        raise InputError(f"The plan must be a tk.Plan, such as tk.Plan(k=range(2, 11)), not {plan!r}.")
    return plan or Plan()


def possible_inputs() -> list[str]:
    return [
        f"{name}:{criterion}" if algorithm.takes_k else name
        for name, algorithm in ALGORITHMS.items()
        for criterion in algorithm.criteria
    ]


def algorithm_of(name: str) -> str:
    """The "ward" of the input "ward:c_index"."""
    return name.partition(":")[0]


def index_of(name: str) -> str:
    """The criterion of an input."""
    return name.partition(":")[2] or ALGORITHMS[name].criteria[0]


def index_name(index: str) -> str:
    return CRITERIA[index].title


def input_name(name: str) -> str:
    """Write "ward:c_index" as a reader would: "Ward, C-index knee"."""
    algorithm = ALGORITHMS[algorithm_of(name)]
    return f"{algorithm.title}, {index_name(index_of(name))}" if algorithm.takes_k else algorithm.title
