"""What a fit says of rows that it has not seen: predictions, and average marginal effects."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from toolkit.core.display import heading
from toolkit.core.errors import InputError, listed
from toolkit.core.results import Result
from toolkit.regression.covariance import crossed
from toolkit.regression.design import Design
from toolkit.regression.estimation.identify import blind_directions
from toolkit.regression.estimation.point import Point
from toolkit.regression.families import likelihood
from toolkit.regression.inference.coefficients import errors_of
from toolkit.regression.observations import Observations
from toolkit.terms.term import parse_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Values: TypeAlias = dict[str, np.ndarray]

_STEP = 1e-5  # of a variable's size, for its derivative


@dataclass(frozen=True, eq=False, repr=False)
class MarginalEffects(Result):
    """How much the expected outcome changes with each variable, on average over the rows of a fit.

    Attributes
    ----------
    table : DataFrame
        By variable: effect, se, z, p, low and high (95%). NaN where a term that holds the variable has no estimate.
    outcome : str
        What changes.
    labels : dict
        The user's words for columns.
    notes : tuple of str
        How to read it.
    """

    table: pd.DataFrame
    outcome: str
    labels: dict[str, str]
    notes: tuple[str, ...]

    def summary(self) -> str:
        opening = (
            f"The average change in expected {self.outcome} for one more unit of each variable, through every term "
            "that holds it; for a category or a 0/1 variable, against its base."
        )
        return " ".join([opening, *self.notes])

    def overview(self) -> pd.DataFrame:
        return self.table.rename(lambda name: heading(name, self.labels)) if self.labels else self.table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The effects, with their 95% intervals."""
        from toolkit.plot.counts import interval_plot

        table = self.table.rename(lambda name: heading(name, self.labels)).rename(columns={"effect": "coef"})
        return interval_plot(table, f"Change in {self.outcome}", 0, ax)


def predicted_means(point: Point, design: Design, frame: pd.DataFrame) -> np.ndarray:
    """(new rows,) means before any shift. NaN where the fit's own rows do not determine one."""
    problem, estimate = point.problem, point.estimate
    new = replace(
        design.with_values({key: each.read(frame) for key, each in design.variables.items()}), rows=len(frame)
    )
    matrix, positions = new.matrix(), _level_positions(point, design, new, frame.index)

    def linear(coefficients: np.ndarray, levels: np.ndarray) -> np.ndarray:
        return matrix @ coefficients + sum(levels[each] for each in positions)

    eta = linear(estimate.coefficients, estimate.levels) + (new.offset() if new.offsets else 0)
    with np.errstate(all="ignore"):
        mean = likelihood(np.ones(len(eta)), eta, estimate.alpha, problem.truncated).mean
    if len(estimate.separated) or len(positions) > 1 or not estimate.used[1:].all():
        columns, levels, noise = blind_directions(problem, point.weights > 0)
        moves = linear(columns, levels)
        loose = (np.abs(moves) > 10 * noise).any(axis=1)
        mean[loose] = np.nan
        if loose.any() and len(estimate.separated):
            falling = _parallel(moves[loose], problem.linear(columns, levels)[estimate.separated])
            mean[np.flatnonzero(loose)[falling]] = problem.truncated
    for j in np.flatnonzero(np.isinf(design.scales)):
        mean[~np.isclose(new.regressors[j].values(new.variables), design.centres[j], rtol=1e-6)] = np.nan
    return mean


def _level_positions(point: Point, design: Design, new: Design, index: pd.Index) -> list[np.ndarray]:
    """For each effect, (new rows,) positions among the estimated levels."""
    if (effects := point.problem.effects) is None:
        return []
    positions = []
    for own, j in enumerate(effects.order):
        name, keys = list(design.effects.items())[j]
        both = reduce(crossed, (np.append(design.variables[key].values, new.variables[key].values) for key in keys))
        known = np.full(int(both.max()) + 1, -1)
        known[both[: design.rows]] = effects.positions[:, own]
        positions.append(known[both[design.rows :]])
        if (unseen := positions[-1] < 0).any():
            raise InputError(
                f"The fit never saw the combination of {name!r} in row {listed(index[unseen])}, so it has no estimate. "
                "Leave those rows out."
            )
    return positions


def _parallel(moves: np.ndarray, separated: np.ndarray) -> np.ndarray:
    """Flags for the rows that move just as some separated row does, and so share its fall to the lowest count."""
    from scipy.spatial import KDTree

    ours, theirs = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (moves, separated))
    return np.isfinite(KDTree(theirs).query(ours, distance_upper_bound=1e-4)[0])


def marginal_effects(
    point: Point, observations: Observations, missing: Collection[str], informative: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """The table and its notes. Errors come from the delta method, with the rows' variables taken as given."""
    design, width = observations.design, len(point.estimate.used)
    shares = point.weights / point.problem.weights.sum()
    names, effects, loads, direct = [], {}, [], []
    for name, high, low, step in _contrasts(design):
        names.append(name)
        holding = [j for j, regressor in enumerate(design.regressors) if not set(regressor.variables).isdisjoint(high)]
        if not holding or any(design.names[j] in missing for j in holding):
            continue
        effect, load, own = 0.0, np.zeros(design.rows), np.zeros(width + 1)
        for values, weights in ((high, shares / step), (low, -shares / step)):
            variables = design.with_values(values).variables
            changed = [
                design.regressors[j].values(variables) - design.regressors[j].values(design.variables) for j in holding
            ]
            change = np.column_stack(changed) / design.scales[holding]
            eta = point.eta + change @ point.estimate.coefficients[holding]
            rows = likelihood(point.problem.counts, eta, point.estimate.alpha, point.problem.truncated)
            effect += weights @ rows.mean
            load += weights * rows.slope
            own[holding] += (weights * rows.slope) @ change
            own[-1] += 0 if rows.dispersed is None else weights @ rows.dispersed.slope
        effects[name] = effect
        loads.append(load)
        direct.append(own)
    index, found = pd.Index(names, name="variable"), pd.Index(list(effects))
    if found.empty:
        return pd.DataFrame(np.nan, index, ["effect", "se", "z", "p", "low", "high"]), []
    errors = errors_of(
        point.response(np.column_stack(loads), np.column_stack(direct)), point, observations, informative
    )
    table = errors.table(np.array(list(effects.values())), found).rename(columns={"coef": "effect"})
    return table.reindex(index), errors.notes(found)


def _contrasts(design: Design) -> Iterator[tuple[str, Values, Values, Any]]:
    """For each effect: its name, two sets of values for some variables (empty if it has none), and their distance."""
    keys = dict.fromkeys(key for regressor in design.regressors for key in regressor.variables)
    sources = pd.DataFrame({name: values.astype(float) for name, values in design.sources.items()})
    following = {}
    for key in keys:
        variable, everywhere = design.variables[key], np.ones(design.rows, dtype=int)
        if variable.categories is not None:
            for at, category in list(enumerate(variable.categories))[1:]:
                yield f"{variable.name}: {category}", {key: at * everywhere}, {key: 0 * everywhere}, 1
        elif variable.is_dummy:
            yield variable.name, {key: everywhere}, {key: 0 * everywhere}, 1
        elif set(variable.columns) <= set(sources) and (term := parse_term(variable.text, sources.columns)).row_wise:
            following[key] = term
        else:
            values = variable.values.astype(float)
            step = _STEP * (values.std() or 1)
            yield variable.name, {key: values + step}, {key: values - step}, 2 * step
    for name, column in sources.items():
        # A step in proportion to each value stays within the domain of a logarithm.
        step = _STEP * (np.minimum(column, column.std() or 1) if column.min() > 0 else column.std() or 1)
        moved = [sources.assign(**{name: values}) for values in (column + step, column - step)]
        terms = {key: term for key, term in following.items() if name in term.columns}
        try:
            high, low = ({key: term.values(each).to_numpy() for key, term in terms.items()} for each in moved)
        except InputError:  # no derivative, as for a square root at 0
            high = low = {}
        if terms:
            yield str(name), high, low, 2 * np.asarray(step)
