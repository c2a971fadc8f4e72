"""From features to a consensus, as a function and as a scikit-learn estimator."""

from toolkit.cluster.ensemble.steps import (
    Ensemble,
    check_feasible,
    chosen_labels,
    combined,
    ensemble,
    supported_k,
    sweep,
)

__all__ = ["Ensemble", "check_feasible", "chosen_labels", "combined", "ensemble", "supported_k", "sweep"]
