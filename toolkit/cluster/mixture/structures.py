"""The 14 covariance structures: their names, what each takes, and the likeliest covariances that obey one.

A covariance is volume x orientation x shape x orientation' (Celeux and Govaert 1995). The three letters of a name say
whether volume, shape and orientation are Equal across components, Vary, or are the Identity.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from toolkit.cluster.lanes import inner
from toolkit.core.errors import InputError, check_choice

STRUCTURES = ("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV")
ALIASES = {
    "full": "VVV",
    "tied": "EEE",
    "proportional": "VEE",
    "diagonal": "VVI",
    "diag": "VVI",
    "tied_diagonal": "EEI",
    "spherical": "VII",
    "tied_spherical": "EII",
}
_IDENTITY, _EQUAL, _VARYING = range(3)
_MOST_ROUNDS = 100
_SETTLED = 1e-12


def structures_named(covariance: str | Iterable[str]) -> list[str]:
    """The three-letter names behind one name, several, or "all", simplest first."""
    names = list(covariance) if isinstance(covariance, Iterable) and not isinstance(covariance, str) else [covariance]
    if not names:
        raise InputError("covariance is empty. Name at least one structure, such as 'full'.")
    for name in names:
        check_choice("covariance", name, [*ALIASES, "all", *STRUCTURES])
    asked = {ALIASES.get(str(name), name) for name in names}
    return [structure for structure in STRUCTURES if structure in asked or "all" in asked]


def covariance_parameters(structure: str, k: int, columns: int) -> int:
    copies = {"I": 0, "E": 1, "V": k}
    sizes = 1, columns - 1, columns * (columns - 1) // 2
    return sum(copies[letter] * size for letter, size in zip(structure, sizes, strict=True)) if columns else 0


def fewest_rows(structure: str, columns: int) -> int:
    """The distinct rows that a component needs to estimate what it does not share with the others."""
    if columns == 0 or "V" not in structure:
        return 1
    return columns + 1 if structure[2] == "V" else 2


class Constraint(NamedTuple):
    volume: int
    shape: int
    orientation: int
    scales: np.ndarray  # (columns,) EM runs on standardised columns, but a structure holds in the columns' own units


def constraint_for(structure: str, scales: np.ndarray) -> Constraint | None:
    """None where components share nothing, so that numba does not compile `constrain` for a default study."""
    if structure in ("VVV", "VVI") or len(scales) == 0:
        return None
    volume, shape, orientation = ("IEV".index(letter) for letter in structure)
    return Constraint(volume, shape, orientation, scales / scales.max())


@inner
def constrain(covariances: np.ndarray, sizes: np.ndarray, axes: np.ndarray, constraint: Constraint) -> None:
    """Replace each component's own covariance (k, d, d) by the constrained one. `sizes` (k,) sum to 1.

    Orientation, shape and volume are improved in turn.

    `axes` (k, d, d) holds each component's axes as rows. It carries over from one M step to the next, which saves
    rounds and keeps the likelihood rising where a common orientation has several local optima.
    """
    k, d, _ = covariances.shape
    scales = constraint.scales
    own = np.zeros((k, d, d))  # the unconstrained covariances, along the axes
    half = np.empty(d)
    for c in range(k):
        for p in range(d):
            for j in range(d):
                half[j] = 0.0
                for i in range(d):
                    half[j] += axes[c, p, i] * scales[i] * covariances[c, i, j] * scales[j]
            for q in range(d):
                for j in range(d):
                    own[c, p, q] += half[j] * axes[c, q, j]

    volumes, shapes = np.ones(k), np.ones((k, d))
    previous = np.inf
    for _ in range(_MOST_ROUNDS):
        _fit_shapes(own, sizes, volumes, shapes, constraint.shape)
        cost = _fit_volumes(own, sizes, volumes, shapes, constraint.volume)
        if not previous - cost > _SETTLED:
            break
        previous = cost
        if constraint.orientation != _IDENTITY:
            together = k if constraint.orientation == _EQUAL else 1
            for first in range(0, k, together):
                _turn(own, sizes, volumes, shapes, axes, first, first + together)

    for c in range(k):
        for i in range(d):
            for j in range(d):
                entry = 0.0
                for p in range(d):
                    entry += axes[c, p, i] * shapes[c, p] * axes[c, p, j]
                covariances[c, i, j] = volumes[c] * entry / (scales[i] * scales[j])


@inner
def _fit_shapes(own: np.ndarray, sizes: np.ndarray, volumes: np.ndarray, shapes: np.ndarray, rule: int) -> None:
    """The relative variances along the axes, with a product of 1."""
    if rule == _IDENTITY:
        return
    k, d = shapes.shape
    together = k if rule == _EQUAL else 1
    for first in range(0, k, together):
        log_size = 0.0
        for p in range(d):
            shapes[first, p] = 0.0
            for c in range(first, first + together):
                shapes[first, p] += sizes[c] * own[c, p, p] / volumes[c]
            log_size += np.log(shapes[first, p]) / d
        size = np.exp(log_size)
        for p in range(d):
            relative = shapes[first, p] / size
            for c in range(first, first + together):
                shapes[c, p] = relative


@inner
def _fit_volumes(own: np.ndarray, sizes: np.ndarray, volumes: np.ndarray, shapes: np.ndarray, rule: int) -> float:
    """Set the volumes and return their mean logarithm, which is then all that varies in minus the log-likelihood."""
    k, d = shapes.shape
    pooled = cost = 0.0
    for c in range(k):
        volumes[c] = 0.0
        for p in range(d):
            volumes[c] += own[c, p, p] / shapes[c, p] / d
        pooled += sizes[c] * volumes[c]
    for c in range(k):
        if rule == _EQUAL:
            volumes[c] = pooled
        cost += sizes[c] * np.log(volumes[c])
    return cost


@inner
def _turn(
    own: np.ndarray, sizes: np.ndarray, volumes: np.ndarray, shapes: np.ndarray, axes: np.ndarray, first: int, stop: int
) -> None:
    """One Jacobi sweep: turn each pair of the axes that components `first` to `stop` share by the likeliest angle."""
    d = shapes.shape[1]
    for p in range(d):
        for q in range(p):
            along = across = 0.0
            for c in range(first, stop):
                # Where two axes are equally long any angle will do; the nudge picks the one that lets them differ.
                contrast = sizes[c] / volumes[c] * ((1 + _SETTLED) / shapes[c, q] - 1 / shapes[c, p])
                along += contrast * (own[c, p, p] - own[c, q, q])
                across += contrast * 2 * own[c, p, q]
            angle = np.arctan2(across, along) / 2
            if not np.isfinite(angle):
                return
            cos, sin = np.cos(angle), np.sin(angle)
            for c in range(first, stop):
                for j in range(d):
                    a, b = axes[c, p, j], axes[c, q, j]
                    axes[c, p, j], axes[c, q, j] = cos * a + sin * b, cos * b - sin * a
                    a, b = own[c, p, j], own[c, q, j]
                    own[c, p, j], own[c, q, j] = cos * a + sin * b, cos * b - sin * a
                for j in range(d):
                    a, b = own[c, j, p], own[c, j, q]
                    own[c, j, p], own[c, j, q] = cos * a + sin * b, cos * b - sin * a
