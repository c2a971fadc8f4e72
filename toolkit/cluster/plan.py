"""The choices that lead from features to a consensus. The defaults are the thesis's."""

from dataclasses import dataclass, replace

# Each input to the consensus is an algorithm and the index that picks its k.
THESIS_INPUTS = ("ward:silhouette", "ward:c_index", "kmeans:silhouette", "kmeans:c_index", "mixture:bic")


@dataclass(frozen=True)
class Plan:
    k: tuple[int, ...] = tuple(range(2, 36))
    restarts: int = 500
    permutations: int = 500
    measure: str = "euclidean"
    covariance: str = "full"
    inputs: tuple[str, ...] = THESIS_INPUTS
    consensus_method: str = "mcla"
    consensus_k: tuple[int, ...] = tuple(range(2, 11))

    def lighter(self, starts: int, most_k: int = 10) -> "Plan":
        """The same choices at less effort: at most `starts` restarts or permutations, and k up to `most_k`."""
        return replace(
            self,
            k=tuple(k for k in self.k if k <= most_k) or self.k[:1],
            restarts=min(self.restarts, starts),
            permutations=min(self.permutations, starts),
        )
