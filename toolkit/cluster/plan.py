"""The choices that lead from features to a consensus. The defaults are the thesis's."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from toolkit.cluster.consensus import METHODS, ConsensusMethod, KRule
from toolkit.core.display import heading
from toolkit.core.errors import InputError, check_choice, check_count, checked_k
from toolkit.measures.catalogue import PRECOMPUTED
from toolkit.measures.choice import as_measure

LINKAGES = ("single", "complete", "average")
ALGORITHMS = ("ward", "kmeans", "mixture", "kmedoids", *LINKAGES)

# Each input to the consensus is an algorithm and the index that picks its k.
THESIS_INPUTS = ("ward:silhouette", "ward:c_index", "kmeans:silhouette", "kmeans:c_index", "mixture:bic")
INPUTS = tuple(
    f"{algorithm}:{index}"
    for algorithm in ALGORITHMS
    for index in (("bic", "icl") if algorithm == "mixture" else ("silhouette", "c_index", "c_index_minimum"))
)
_INDEX_NAMES = {"silhouette": "silhouette", "c_index": "C-index knee", "c_index_minimum": "C-index minimum"}


@dataclass(frozen=True)
class Plan:
    k: tuple[int, ...] = tuple(range(2, 36))
    restarts: int = 500
    permutations: int = 500
    scaling: str = "zscore"
    measure: Any = "euclidean"  # a name, or the result of tk.measure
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
        check_choice("consensus method", self.consensus_method, METHODS)
        check_choice("rule for k", self.consensus_rule, get_args(KRule))
        if not self.inputs:
            raise InputError(f"The consensus needs at least one input, such as {THESIS_INPUTS[0]!r}.")
        for name in self.inputs:
            check_choice("input to the consensus", name, INPUTS)

    @property
    def medoid_restarts(self) -> int:
        """A start of k-medoids costs some forty of k-means, and seldom ends in a poor optimum."""
        return min(self.restarts, 20)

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


def algorithm_of(name: str) -> str:
    """The "ward" of the input "ward:c_index"."""
    return name.partition(":")[0]


def index_of(name: str) -> str:
    return name.partition(":")[2]


def index_name(index: str) -> str:
    return _INDEX_NAMES.get(index) or heading(index)


def input_name(name: str) -> str:
    """Write "ward:c_index" as a reader would: "Ward, C-index knee"."""
    return f"{heading(algorithm_of(name))}, {index_name(index_of(name))}"
