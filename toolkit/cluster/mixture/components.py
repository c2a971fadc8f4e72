"""The parameters of one fitted mixture, in the columns' own units."""

from dataclasses import dataclass

import numpy as np

from toolkit.cluster.mixture.columns import Column, categorical, gaussian
from toolkit.cluster.mixture.maximisation import State
from toolkit.cluster.mixture.structures import covariance_parameters


@dataclass(frozen=True, eq=False)
class Components:
    """Component i is cluster i + 1."""

    structure: str
    proportions: np.ndarray  # (k,)
    means: np.ndarray  # (k, Gaussian columns)
    covariances: np.ndarray  # (k, Gaussian columns, Gaussian columns)
    chances: np.ndarray  # (k, categories of all categorical columns)
    coefficients: np.ndarray  # (k, terms) of the log densities


def components_of(
    state: State, order: np.ndarray, structure: str, columns: tuple[Column, ...], equal_proportions: bool
) -> Components:
    centres = np.array([column.centre for column in gaussian(columns)])
    scales = np.array([column.scale for column in gaussian(columns)])
    with np.errstate(over="ignore"):
        covariances = state.covariances[order] * np.outer(scales, scales)
    return Components(
        structure,
        np.full(len(order), 1 / len(order)) if equal_proportions else state.sizes[order],
        centres + state.means[order] * scales,
        covariances,
        state.chances[order],
        state.coefficients[order, :-1],
    )


def posteriors_of(coefficients: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """(k, rows) from `coefficients` (k, terms) and `terms` (terms, rows)."""
    logs = np.einsum("ct,tr->cr", coefficients, terms)  # not BLAS, whose last digits follow the number of cores
    shares = np.exp(logs - logs.max(axis=0))
    return shares / shares.sum(axis=0)


def parameter_count(structure: str, k: int, columns: tuple[Column, ...], equal_proportions: bool) -> int:
    d = len(gaussian(columns))
    chances = sum(len(column.categories) - 1 for column in categorical(columns))
    return (0 if equal_proportions else k - 1) + k * (d + chances) + covariance_parameters(structure, k, d)
