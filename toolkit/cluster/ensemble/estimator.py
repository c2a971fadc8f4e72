"""The path from features to a consensus, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from toolkit.cluster.consensus import ConsensusMethod
from toolkit.cluster.ensemble import ensemble
from toolkit.cluster.plan import Plan


class ConsensusClustering(ClusterMixin, BaseEstimator):
    """Scale numeric features, cluster them in several ways and combine the solutions, as a scikit-learn estimator.

    Parameters
    ----------
    n_clusters : int, optional
        The k of every algorithm and of the consensus. Without it each criterion picks its own, and the consensus picks
        from 2 to 10.
    max_k : int, default 35
        The largest k that a criterion may pick.
    restarts : int, default 500
        Random starts, and row orders of a tree.
    scaling, measure, inputs
        As in `tk.Plan`.
    method : {"mcla", "cspa", "hgpa", "best"}
        How the solutions are combined.
    random_state : int, RandomState or None, default 0
        The seed.

    Attributes
    ----------
    labels_ : array
        The clusters, numbered from 0 as scikit-learn expects.
    confidence_ : array
        How firmly each row belongs.
    n_clusters_ : int
        The number of clusters.
    ensemble_ : Ensemble
        The toolkit's own result, with its plots.

    Examples
    --------
    >>> import toolkit as tk
    >>> model = tk.ConsensusClustering(2, restarts=5, inputs=("ward:silhouette", "kmeans:silhouette"))
    >>> model.fit_predict([[0], [1], [2], [10], [11]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_k: int = Plan.k[-1],
        restarts: int = Plan.restarts,
        scaling: str = Plan.scaling,
        measure: Any = Plan.measure,
        inputs: tuple[str, ...] = Plan.inputs,
        method: ConsensusMethod = Plan.consensus_method,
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
            consensus_k=Plan.consensus_k if self.n_clusters is None else k,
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
