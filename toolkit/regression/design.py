"""From a model's terms and a table to its regressors, offsets and absorbed effects."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from math import prod
from typing import Self

import numpy as np
import pandas as pd

from toolkit.core.display import heading
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import is_constant
from toolkit.regression.covariance import crossed
from toolkit.regression.estimation.effects import Effects
from toolkit.regression.estimation.problem import CountProblem
from toolkit.regression.formula import Piece, expand, expand_effect
from toolkit.regression.variables import Variable, compact_numbers, read_identifier, read_numbers, read_regressor
from toolkit.regression.variables import compact as compact
from toolkit.terms.term import parse_term

INTERCEPT = "Intercept"
_MOST_COLUMNS = 2_000
_MOST_CELLS = 250_000_000  # 2 GB for each copy of the matrix
_BLOCK = 8192  # rows that stay in cache while their columns are filled


@dataclass(frozen=True)
class Regressor:
    """A product of variables. Each factor is a variable's key, with the position of one category if it has any."""

    name: str
    factors: tuple[tuple[str, int | None], ...]

    @property
    def variables(self) -> list[str]:
        return [key for key, _ in self.factors]

    def values(self, variables: Mapping[str, Variable], rows: slice = slice(None)) -> np.ndarray:
        factors = ((variables[key].values[rows], category) for key, category in self.factors)
        return reduce(np.multiply, (np.asarray(x if at is None else x == at, dtype=float) for x, at in factors))


@dataclass(frozen=True, eq=False)
class Design:
    """A model's variables, and how they combine. The matrix, several times larger, is built when it is needed."""

    rows: int
    variables: dict[str, Variable]
    regressors: tuple[Regressor, ...]  # the intercept first
    terms: dict[str, list[str]]  # for each term as it was typed, the names of its regressors
    effects: dict[str, tuple[str, ...]]  # the variables that each absorbed effect crosses
    offsets: tuple[str, ...]
    sources: dict[str, np.ndarray]  # the numeric columns that several variables share, as age and square(age) do
    centres: np.ndarray  # (columns,)
    scales: np.ndarray  # (columns,); infinite for a constant
    rounding: np.ndarray  # (columns,) bounds the variance that single precision has added to each scaled column

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(regressor.name for regressor in self.regressors)

    def matrix(self) -> np.ndarray:
        """(rows, columns), centred and scaled so that no unit of measurement can upset the fit."""
        matrix = np.empty((self.rows, len(self.regressors)))
        block = np.ones((matrix.shape[1], min(self.rows, _BLOCK)))
        for start in range(0, self.rows, _BLOCK):
            rows, size = slice(start, start + _BLOCK), min(_BLOCK, self.rows - start)
            for j, regressor in enumerate(self.regressors[1:], start=1):
                np.subtract(regressor.values(self.variables, rows), self.centres[j], out=block[j, :size])
            block[1:] /= self.scales[1:, None]
            matrix[rows] = block[:, :size].T
        return matrix

    def offset(self) -> np.ndarray | None:
        if not self.offsets:
            return None
        return np.sum([self.variables[key].values for key in self.offsets], axis=0, dtype=float)

    def levels(self) -> list[np.ndarray]:
        """For each absorbed effect, (rows,) codes."""
        return [reduce(crossed, (self.variables[key].values for key in keys)) for keys in self.effects.values()]

    def problem(self, counts: np.ndarray, weights: np.ndarray, truncated: bool, dispersed: bool) -> CountProblem:
        effects = Effects(self.levels()) if self.effects else None
        return CountProblem(self.matrix(), counts, weights, truncated, dispersed, self.rounding, self.offset(), effects)

    def to_raw_units(self) -> np.ndarray:
        """(columns, columns): turns coefficients of `matrix` into coefficients of the data's own columns."""
        change = np.diag(1 / self.scales)
        change[0, 1:] = -self.centres[1:] / self.scales[1:]
        return change

    def by_term(self) -> dict[str, list[str]]:
        """The regressors that a term stands for, as it was typed and by its variables' names: "country", "a:b"."""
        found: dict[str, list[str]] = {}
        for regressor in self.regressors[1:]:
            name = ":".join(self.variables[key].name for key in regressor.variables)
            found.setdefault(name, []).append(regressor.name)
        return self.terms | found

    def title(self, name: str, labels: Mapping[str, str]) -> str:
        """A regressor or an effect in words."""
        factors = {regressor.name: regressor.factors for regressor in self.regressors[1:]}.get(name)
        if factors is None and name in self.effects:
            factors = tuple((key, None) for key in self.effects[name])
        if factors is None or name in labels:
            return heading(name, labels)
        return " × ".join(heading(_factor_name(self.variables[key], at), labels) for key, at in factors)

    def firm_variables(self, firms: np.ndarray, periods: np.ndarray | None) -> list[str]:
        cells = firms if periods is None else crossed(firms, periods)
        return [
            key
            for key, variable in self.variables.items()
            if constant_within(variable.values, cells)
            and (periods is None or not constant_within(variable.values, periods))
        ]

    def subset(self, names: Collection[str]) -> Self:
        """The design with only the intercept and the named regressors."""
        kept = [j for j, name in enumerate(self.names) if j == 0 or name in names]
        arrays = {field: getattr(self, field)[kept] for field in ("centres", "scales", "rounding")}
        return replace(self, regressors=tuple(self.regressors[j] for j in kept), **arrays)

    def with_values(self, values: Mapping[str, np.ndarray]) -> Self:
        """The design in which some variables have other values."""
        changed = {key: replace(self.variables[key], values=new) for key, new in values.items()}
        return replace(self, variables=self.variables | changed)

    def among(self, rows: np.ndarray) -> Self:
        """The design of the flagged rows, with the same regressors."""
        values = {key: variable.values[rows] for key, variable in self.variables.items()}
        return replace(self.with_values(values), rows=int(rows.sum()), sources={})

    def moved(self, variables: Collection[str], donors: np.ndarray) -> Self:
        """The design in which each row takes `variables` from its donor."""
        return self.with_values({key: self.variables[key].values.take(donors) for key in variables})


def constant_within(values: np.ndarray, groups: np.ndarray) -> bool:
    of_group = np.zeros(int(groups.max()) + 1, dtype=values.dtype)
    of_group[groups] = values
    return bool((of_group.take(groups) == values).all())


def read_design(terms: Sequence[str], absorb: Sequence[str], frame: pd.DataFrame) -> Design:
    columns = list(frame.columns)
    expanded = {text: expand(text, columns) for text in terms}
    keys, variables = _read_variables([piece for term in expanded.values() for each in term for piece in each], frame)
    offsets = tuple(dict.fromkeys(key for piece, key in keys.items() if piece.offset))
    products = {
        text: [tuple(dict.fromkeys(keys[piece] for piece in each)) for each in term if not each[0].offset]
        for text, term in expanded.items()
    }
    by_product = _regressors([each for term in products.values() for each in term], variables, len(frame))
    regressors = (Regressor(INTERCEPT, ()), *(regressor for each in by_product.values() for regressor in each))
    names = pd.Index([regressor.name for regressor in regressors])
    if names.has_duplicates:
        repeated = listed(map(repr, names[names.duplicated()].unique()))
        raise InputError(f"More than one term is called {repeated}. Drop or rename one.")
    named = {
        text: list(dict.fromkeys(regressor.name for each in term for regressor in by_product[frozenset(each)]))
        for text, term in products.items()
    }
    sources = _shared_sources([variable for key, variable in variables.items() if key not in offsets], frame)
    effects = {}
    for text in absorb:
        crossing = [read_identifier(piece.text, frame) for piece in expand_effect(text, columns)]
        variables |= {f"| {variable.name}": variable for variable in crossing}
        effects[text] = tuple(dict.fromkeys(f"| {variable.name}" for variable in crossing))
    spreads = np.array([(0, 1, 0), *(_spread(regressor, variables) for regressor in regressors[1:])], dtype=float)
    return Design(len(frame), variables, regressors, named, effects, offsets, sources, *spreads.T.copy())


def _read_variables(pieces: list[Piece], frame: pd.DataFrame) -> tuple[dict[Piece, str], dict[str, Variable]]:
    """Each piece's key, and the variable under each key. A base that is chosen once holds in every term."""
    keys, chosen = dict[Piece, str](), dict[str, Piece]()
    for piece in sorted(dict.fromkeys(pieces), key=lambda piece: piece.base is None):
        term = parse_term(piece.text, frame.columns)
        same = f"category({term.name})"
        keys[piece] = key = (
            same if same in chosen and not pd.api.types.is_numeric_dtype(frame[term.column]) else term.name
        )
        if chosen.setdefault(key, piece).base != piece.base and piece.base is not None:
            raise InputError(f"{term.column!r} is given two bases. Choose one.")
    in_order = dict.fromkeys(keys[piece] for piece in pieces)
    return keys, {key: read_regressor(chosen[key], frame) for key in in_order}


def _regressors(
    products: list[tuple[str, ...]], variables: dict[str, Variable], rows: int
) -> dict[frozenset[str], list[Regressor]]:
    """As in R, plain terms come first, and a product leaves out a base category only if another term stands for it."""
    present = {frozenset(), *map(frozenset, products)}
    regressors: dict[frozenset[str], list[Regressor]] = {}
    width = 1
    for keys in sorted(products, key=len):
        if frozenset(keys) in regressors:
            continue
        choices = [_categories(variables[key], frozenset(keys) - {key} in present) for key in keys]
        width += prod(map(len, choices))
        if width > _MOST_COLUMNS or width * rows > _MOST_CELLS:
            name = ":".join(variables[key].name for key in keys)
            raise InputError(
                f"With {name!r} the model has {width:,} columns, too many on {rows:,} rows. If that term has many "
                f'categories, merge the rare ones, or absorb them: "| {name}" in a formula, or absorb in a study file.'
            )
        combinations = (tuple(zip(keys, categories, strict=True)) for categories in product(*choices))
        regressors[frozenset(keys)] = [
            Regressor(":".join(_factor_name(variables[key], at) for key, at in factors), factors)
            for factors in combinations
        ]
    return regressors


def _categories(variable: Variable, against_base: bool) -> Sequence[int | None]:
    if variable.categories is None:
        return [None]
    return range(int(against_base and len(variable.categories) > 1), len(variable.categories))


def _factor_name(variable: Variable, category: int | None) -> str:
    if category is None or variable.categories is None or len(variable.categories) == 1:
        return variable.name
    return f"{variable.name}: {variable.categories[category]}"


def _spread(regressor: Regressor, variables: dict[str, Variable]) -> tuple[float, float, float]:
    """A regressor's centre, scale and rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = regressor.values(variables)
        centre = values.mean()
        scale = np.sqrt(np.square(values - centre).mean())
    if not np.isfinite(scale):
        raise InputError(f"{regressor.name!r} has values too large to work with. Use larger units, or its logarithm.")
    # A column that varies only by rounding error is constant, and scaling must not blow that error up.
    if scale <= 3e-14 * abs(centre) or (scale < 1e-6 * abs(centre) and is_constant(values)):
        return centre, np.inf, 0
    factors = (variables[key].values for key in regressor.variables)
    rounded = sum(x.dtype == np.float32 and bool((x != x.round()).any()) for x in factors)
    return centre, scale, rounded * float(np.finfo(np.float32).eps) ** 2 * (1 + (centre / scale) ** 2)


def _shared_sources(variables: list[Variable], frame: pd.DataFrame) -> dict[str, np.ndarray]:
    continuous = [variable for variable in variables if variable.categories is None and not variable.is_dummy]
    read = [set(variable.columns) for variable in continuous]
    shared = {
        name for i, own in enumerate(read) if any(own & other for other in read[:i] + read[i + 1 :]) for name in own
    }
    usable = (name for name in frame.columns if name in shared and pd.api.types.is_numeric_dtype(frame[name]))
    return {name: compact_numbers(read_numbers(frame[name])) for name in usable if not frame[name].hasnans}
