"""Regression of counts: Poisson and negative binomial, whole or zero-truncated, with weights and two-way errors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from toolkit.boards.dataset import Dataset, Roles
from toolkit.core.errors import InputError, listed
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.rows import as_frame
from toolkit.regression.design import Design, read_design
from toolkit.regression.estimation.point import MOST_ALPHA, Point
from toolkit.regression.estimation.solver import maximise
from toolkit.regression.families import FAMILIES, Family, check_range, log_factorials
from toolkit.regression.formula import Formula, split_formula
from toolkit.regression.inference.coefficients import REASONS, coefficient_table, missing_terms
from toolkit.regression.observations import Observations
from toolkit.regression.result import CountFit as CountFit
from toolkit.regression.specification import Specification
from toolkit.regression.variables import compact, read_counts, read_identifier, read_weights
from toolkit.terms.term import parse_term

_WEIGHTS = "(weights)"  # the column for weights that are given as values
# Outside Poisson, an effect is absorbed only if it has few levels, or many rows in each.
_FEW_LEVELS, _ROWS_IN_A_LEVEL = 30, 20


def count_model(
    formula: Formula,
    data: pd.DataFrame | Dataset,
    *,
    family: Family = "poisson",
    cluster: str | Sequence[str] | None = None,
    firm: str | None = None,
    weights: Any = None,
    shift: int = 0,
    labels: Mapping[str, str] | None = None,
) -> CountFit:
    """Fit a count regression with a log link, and an intercept or absorbed effects.

    Parameters
    ----------
    formula : str or tuple
        ``"seats ~ age * female + log(size) + offset(log(years)) | firm_id + industry:year"``, or
        ``(outcome, [terms])``. It is parsed, never run. Effects after ``|`` are absorbed. Text columns become dummies
        against their first category, or another: ``category(country, base="UK")``.
    data : DataFrame or Dataset
        The rows, with no missing value in the columns that are used.
    family : {"poisson", "negbin", "truncated_poisson", "truncated_negbin"}
        The distribution of the counts.
    cluster : str or list of str, optional
        One or two columns by which to cluster the errors. By default the firm and a Dataset's person; if neither
        is named, or with ``cluster=[]``, errors are model-based.
    firm : str, optional
        The column of `cluster` that `compare` and `placebo` take as the firm. By default a Dataset's firm, or else
        the one within which their clusters are constant.
    weights : str or array, optional
        A column's name, or a positive number for each row. Model-based errors read them as frequencies.
    shift : int
        Model ``outcome - shift``; 1 suits counts that start at one. Predictions stay on the outcome's scale.
    labels : dict, optional
        Words for columns, which the fit shows in place of their names.

    Returns
    -------
    CountFit

    Examples
    --------
    >>> import pandas as pd
    >>> import toolkit as tk
    >>> directors = pd.DataFrame({"seats": [1, 1, 2, 4, 3, 5], "chair": [0, 0, 0, 0, 1, 1]})
    >>> tk.count_model("seats ~ chair", directors).table["rate_ratio"].round(2).tolist()
    [2.0, 2.0]
    """
    roles = data.roles if isinstance(data, Dataset) else Roles()
    frame = as_frame(data.frame if isinstance(data, Dataset) else data).rename(columns=str)
    if firm is not None:
        roles = replace(roles, firm=parse_term(firm, frame.columns).name)
    if cluster is None:
        cluster = [column for column in (roles.person, roles.firm) if column]
    if weights is not None and not isinstance(weights, str):
        frame, weights = frame.assign(**{_WEIGHTS: read_weights(weights, frame)}), _WEIGHTS
    outcome, terms, absorb = split_formula(formula, list(frame.columns))
    groups = (cluster,) if isinstance(cluster, str) else tuple(cluster)
    specification = Specification(outcome, terms, family, shift, weights, groups, absorb)
    if firm is not None and roles.firm not in _error_groups(specification, frame):
        raise InputError(f"firm={firm!r} must be one of the columns in cluster. Add it there, or leave cluster out.")
    return fit_model(specification, Dataset(frame, roles), labels)


def fit_model(specification: Specification, dataset: Dataset, labels: Mapping[str, str] | None = None) -> CountFit:
    """Fit a model to a dataset, whose roles say which column is the person, the firm and the period."""
    frame, family, shift = dataset.frame, specification.family, int(specification.shift)
    counts = read_counts(specification.outcome, frame)
    check_range(counts, family, shift)
    observations = _observe(specification, dataset, counts)
    with single_threaded_blas():
        problem = observations.problem(family, shift)
        if problem.effects is not None and family != "poisson":
            _check_levels(problem.effects.count, specification, len(frame))
        point = maximise(problem)
        live = point.weights > 0
        singletons = np.zeros(len(live), dtype=bool) if problem.effects is None else problem.effects.singletons(live)
        informative = live & ~singletons
        dropped = missing_terms(point, observations.design)
        table, covariance, error_notes = coefficient_table(point, observations, dropped, informative)
        log_likelihood = float((point.weights * informative) @ (point.rows.value - log_factorials(problem.counts)))
    estimate = point.estimate
    return CountFit(
        table=table,
        covariance=covariance,
        predicted=pd.Series(point.mean + shift if estimate.converged else np.nan, frame.index, name="predicted"),
        log_likelihood=log_likelihood if estimate.converged else np.nan,
        alpha=estimate.alpha if estimate.converged and estimate.alpha < MOST_ALPHA else np.nan,
        dropped=dropped,
        singletons=pd.Series(singletons, frame.index, name="singleton"),
        notes=(*_notes(point, observations, dropped, int(singletons.sum())), *error_notes),
        specification=replace(specification, outcome=str(counts.name), shift=shift),
        labels=dict(labels or {}),
        observations=observations,
        estimate=estimate,
    )


def _error_groups(specification: Specification, frame: pd.DataFrame) -> tuple[str, ...]:
    return tuple(dict.fromkeys(parse_term(name, frame.columns).name for name in specification.error_groups))


def _observe(specification: Specification, dataset: Dataset, counts: pd.Series) -> Observations:
    frame, roles = dataset.frame, dataset.roles
    design = read_design(specification.terms, specification.absorb, frame)
    if any(variable.name == counts.name for variable in design.variables.values()):
        raise InputError(f"{counts.name!r} is both the outcome and a term. Take it out of the terms.")
    groups = _error_groups(specification, frame)
    codes = {name: _codes(name, design, dataset) for name in dict.fromkeys([*groups, *roles.keys])}
    for column in groups:
        if codes[column].max() == 0:
            raise InputError(f"Errors cannot be clustered by {column!r}, which has one value. Leave it out of cluster.")
    weights = read_weights(specification.weights, frame)
    return Observations(design, compact(counts.to_numpy()), weights, codes, groups, roles)


def _codes(column: str, design: Design, dataset: Dataset) -> np.ndarray:
    if column == dataset.roles.period:
        return read_identifier(column, dataset.frame, ordered=True).values
    return (design.variables.get(f"| {column}") or read_identifier(column, dataset.frame)).values


def _check_levels(levels: int, specification: Specification, rows: int) -> None:
    """Only in Poisson does the noise in each level's own estimate leave the slopes alone (Neyman and Scott 1948)."""
    if levels > max(_FEW_LEVELS, rows / _ROWS_IN_A_LEVEL):
        raise InputError(
            f"The effects of {listed(specification.absorb)} have {levels:,} levels for {rows:,} rows. With fewer than "
            f"{_ROWS_IN_A_LEVEL} rows to a level, a {FAMILIES[specification.family]} fit is biased. Use the Poisson "
            "family with clustered errors, which holds under any dispersion (with a shift of 1 if counts start at 1), "
            "or absorb coarser effects."
        )


def _notes(point: Point, observations: Observations, dropped: dict[str, str], singletons: int) -> tuple[str, ...]:
    notes, rows = [], observations.plural(None)
    for reason, wording in REASONS.items():
        if names := [name for name, why in dropped.items() if why == reason]:
            notes.append(f"No estimate for {listed(names, most=20)}: {wording}.")
    if separated := len(point.estimate.separated):
        notes.append(f"Left out as separated (predicted perfectly at the lowest count): {separated:,} of the {rows}.")
    if singletons:
        notes.append(f"Left out as singletons (alone in a level of an effect): {singletons:,} of the {rows}.")
    if not point.estimate.converged:
        notes.append("The fit did not converge, so nothing is estimated. Try fewer terms, or the Poisson family.")
    elif point.problem.dispersed and point.estimate.alpha == 0:
        notes.append("The counts vary no more than Poisson counts do, so alpha is 0 and this is the Poisson fit.")
    if observations.weights is not None and not observations.groups:
        notes.append("The errors read each weight as a number of identical rows; for other weights, set cluster.")
    return tuple(notes)
