"""The path from features to a consensus, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from toolkit.cluster.consensus import ConsensusMethod
from toolkit.cluster.ensemble import ensemble
from toolkit.cluster.plan import THESIS_INPUTS, Plan


class ConsensusClustering(ClusterMixin, BaseEstimator):
    """Scale numeric features, cluster them with Ward, k-means and a mixture, and combine the chosen solutions.

    With `n_clusters`, every algorithm and the consensus use that k. Without it, each index picks its k up to `max_k`,
    and the consensus picks from 2 to 10.

    After `fit`, ``labels_`` holds the clusters, numbered from 0 as scikit-learn expects; ``confidence_`` how firmly
    each row belongs; ``n_clusters_`` their number; and ``ensemble_`` the toolkit's own result, with its plots.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_k: int = 35,
        restarts: int = 500,
        scaling: str = "zscore",
        measure: Any = "euclidean",
        inputs: tuple[str, ...] = THESIS_INPUTS,
        method: ConsensusMethod = "mcla",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_k = max_k
        self.restarts = restarts
        self.scaling = scaling
        self.measure = measure
        self.inputs = inputs
        self.method = method
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` names rows that are one observation, such as the seats of a firm. `y` is ignored."""
        features = validate_data(self, X, ensure_min_samples=3, dtype=np.float64)
        k = tuple(range(2, self.max_k + 1)) if self.n_clusters is None else (self.n_clusters,)
        plan = Plan(
            k=k,
            restarts=self.restarts,
            permutations=self.restarts,
            scaling=self.scaling,
            measure=self.measure,
            inputs=tuple(self.inputs),
            consensus_method=self.method,
            consensus_k=Plan().consensus_k if self.n_clusters is None else k,
        )
        state = self.random_state
        seed = int(state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31 - 1))
        self.ensemble_ = ensemble(features, plan, groups=None if groups is None else np.asarray(groups), seed=seed)
        self.labels_ = self.ensemble_.labels.to_numpy(dtype=np.intp) - 1
        self.confidence_ = self.ensemble_.consensus.confidence.to_numpy(copy=True)
        self.n_clusters_ = self.ensemble_.consensus.k
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.ensemble_.place(validate_data(self, X, reset=False, dtype=np.float64)).to_numpy(dtype=np.intp) - 1
