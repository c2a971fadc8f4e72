"""Choosing a measure: its options, the data that it suits and the scaling that it needs."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, check_choice, listed
from toolkit.core.kinds import CATEGORY_KINDS, NUMBER_KINDS, column_kind
from toolkit.core.rows import Data, as_frame, paired
from toolkit.measures.catalogue import ALIASES, BINARY, EITHER, MEASURES, MIXED, NUMBERS, PRECOMPUTED, Definition
from toolkit.measures.columns import Form, fit_coding
from toolkit.measures.options import Measure, column_options
from toolkit.measures.standardise import SCALINGS, Scaling, fit_scaling


def measure(name: str, **options: Any) -> Measure:
    """A measure with options, to pass wherever a measure's name goes.

    Parameters
    ----------
    name : str
        A name in `tk.measure_table`, which also says what options it takes.
    weights : list or mapping, optional
        One for each column, or a mapping from some columns to theirs; the rest weigh 1.
    p : float, default 3
        Minkowski's power, at least 1.
    components : int or float, default 0.9
        How many principal components to keep or, below 1, the share of the variance.
    component_weights : "equal", "variance" or list, default "equal"
        The weight of each component.
    asymmetric : str or list, optional
        0/1 columns in which two 0s are no sign of likeness.

    Returns
    -------
    Measure

    Examples
    --------
    >>> import toolkit as tk
    >>> float(tk.distance([[0, 0], [1, 1]], tk.measure("manhattan", weights=[2, 1])).loc[0, 1])
    3.0
    """
    check_choice("measure", name, [*MEASURES, *ALIASES, PRECOMPUTED])
    name = ALIASES.get(name, name)
    offered = MEASURES[name].options if name in MEASURES else ()
    fields: dict[str, Any] = {}
    for option, value in options.items():
        if option not in offered:
            raise InputError(f"{name} has no option {option!r}. It takes {listed(map(repr, offered)) or 'none'}.")
        if value is not None:
            fields |= _checked_option(option, value)
    if isinstance(fields.get("component_weights"), tuple):
        fields.setdefault("components", float(len(fields["component_weights"])))
    return Measure(name, **fields)


def as_measure(chosen: str | Measure, **options: Any) -> Measure:
    if not isinstance(chosen, Measure):
        return measure(chosen, **options)
    if options:
        raise InputError(f"Give {listed(options)} to tk.measure, with the measure's other options.")
    return chosen


def suitable_measures(data: Data) -> list[str]:
    """Name the measures that accept a table as it is.

    Parameters
    ----------
    data : DataFrame or array
        A row for each thing to compare.

    Returns
    -------
    list of str
        In the order of `tk.measure_table`.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.suitable_measures({"age": [40, 3, 8], "sector": ["bank", "shop", "mine"]})
    ['gower']
    """
    frame = as_frame(data)
    faults = {suits: _fault(frame, suits) for suits in (NUMBERS, BINARY, EITHER, MIXED)}
    return [name for name, each in MEASURES.items() if faults[each.suits] is None and _defined(frame, each)]


def prepare(
    features: Data, measure: str | Measure = "euclidean", scaling: str = "zscore", periods: Any = None
) -> Scaling:
    """The scaling to apply before `measure`: the one asked, or none if the measure needs raw values or has its own."""
    check_choice("scaling", scaling, SCALINGS)
    name, frame, periods = as_measure(measure).name, as_frame(features), paired(periods, features)
    if name == PRECOMPUTED:
        return Scaling("none", frame.columns, pd.Series(dtype=float), pd.Series(dtype=float), (), ())
    refuse_distances(frame)
    definition = MEASURES[name]
    fitted = fit_scaling(frame, scaling if definition.scaled else "none", periods=periods)
    if definition.scales_itself and periods is not None:
        # Its own scale spans all the periods, and would leave their levels in.
        within = fit_scaling(frame, scaling, periods=periods)
        if within.by_period is not None:
            columns = within.by_period.index.unique("column")
            fitted = replace(within, centre=within.centre.loc[columns], spread=within.spread.loc[columns])
    suited_form(frame.drop(columns=list(fitted.dropped)), definition)
    return fitted


def refuse_distances(frame: pd.DataFrame) -> None:
    """A square of distances or similarities is not a table of features, though it would pass for one."""
    if len(frame) < 3 or len(frame) != frame.shape[1] or not frame.index.isin(frame.columns).all():
        return
    if not all(map(pd.api.types.is_numeric_dtype, frame.dtypes)) or not frame.index.is_unique:
        return
    square = frame[frame.index].to_numpy(dtype=float, na_value=np.nan)
    hollow = np.allclose(np.diag(square), 0) or np.allclose(np.diag(square), 1)
    if hollow and np.allclose(square, square.T) and not np.isin(square, (0, 1)).all():
        raise InputError(
            'The data is a symmetric square, as distances are. Pass measure="precomputed", with 1 minus any '
            "similarities. If its columns really are features, give them other names than the rows have."
        )


def suited_form(frame: pd.DataFrame, definition: Definition) -> Form:
    """How the measure reads this table; or its refusal, which names the measures that would do."""
    if (fault := _fault(frame, definition.suits)) is not None:
        others = suitable_measures(frame)
        remedy = f"Mend or leave out that column, or use a measure that suits: {', '.join(others)}."
        raise InputError(
            f"The measure {definition.name} does not suit this data: {fault}. "
            + (remedy if others else "Mend or leave out that column.")
        )
    if definition.suits == MIXED:
        return "mixed"
    return "numbers" if definition.suits != BINARY and not _lacking(frame, NUMBERS) else "indicators"


_KINDS = {
    NUMBERS: (NUMBER_KINDS, "does not hold numbers"),
    BINARY: (("binary", *CATEGORY_KINDS), "holds values other than 0 and 1 or categories"),
    MIXED: ((*NUMBER_KINDS, *CATEGORY_KINDS), "holds dates, or a mixture of numbers and text"),
}


def _lacking(frame: pd.DataFrame, suits: str) -> list[Any]:
    if suits != BINARY and all(pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes):
        return []
    return [name for name in frame if column_kind(frame[name]) not in _KINDS[suits][0]]


def _fault(frame: pd.DataFrame, suits: str) -> str | None:
    if suits == EITHER:
        return _fault(frame, NUMBERS if _lacking(frame, BINARY) else BINARY)
    if wrong := _lacking(frame, suits):
        return f"column {listed(map(repr, wrong))} {_KINDS[suits][1]}"
    if suits != MIXED and (gaps := frame.isna().to_numpy()).any():
        columns, rows = frame.columns[gaps.any(axis=0)], frame.index[gaps.any(axis=1)]
        return f"column {listed(map(repr, columns))} has missing values, in row {listed(rows)}"
    return None


def _defined(frame: pd.DataFrame, definition: Definition) -> bool:
    if definition.check is None:
        return True
    form = suited_form(frame, definition)
    try:
        coded = fit_coding(frame, form).apply(frame)
        definition.check(coded, column_options(Measure(definition.name), frame, form == "mixed"))
    except InputError:
        return False
    return True


def _checked_option(option: str, value: Any) -> dict[str, Any]:
    if option == "asymmetric":
        return {option: tuple(value) if pd.api.types.is_list_like(value) else (value,)}
    if option == "weights" and isinstance(value, Mapping | pd.Series):
        named = dict(value.items())
        return {option: _checked_weights(option, list(named.values())), "weighted": tuple(named)}
    if option == "component_weights" and isinstance(value, str):
        check_choice("weighting of components", value, ("equal", "variance"))
        return {option: value}
    if option in ("weights", "component_weights"):
        return {option: _checked_weights(option, value)}
    number = float(value) if isinstance(value, Real) else np.nan
    if option == "p" and not 1 <= number < np.inf:
        raise InputError(f"p must be a finite number of at least 1, not {value!r}. For infinity, use chebyshev.")
    if option == "components" and not (number > 0 and (number < 1 or number.is_integer())):
        raise InputError(f"components must be a whole number, or a share of the variance below 1, not {value!r}.")
    return {option: number}


def _checked_weights(option: str, value: Any) -> tuple[float, ...]:
    weights = list(value) if pd.api.types.is_list_like(value) else []
    if not weights or not all(isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in weights):
        raise InputError(f"{option} must be a list of finite numbers, none negative, not {value!r}.")
    return tuple(map(float, weights))
