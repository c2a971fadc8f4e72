"""Wald tests of linear restrictions on the coefficients. A restriction is parsed, never run."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from toolkit.core.display import number, p_clause
from toolkit.core.errors import InputError, listed, suggestion
from toolkit.core.results import Result
from toolkit.regression.covariance import LEVEL
from toolkit.regression.inference.coefficients import Errors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST = 2_000


@dataclass(frozen=True, eq=False, repr=False)
class WaldTest(Result):
    """A test that some restrictions on the coefficients all hold.

    Attributes
    ----------
    table : DataFrame
        For each restriction alone, its left side less its right: estimate, se, z, p, low and high.
    statistic : float
        Wald's chi-square.
    df : int
        The number of independent restrictions.
    p : float
        NaN if the restrictions cannot be tested.
    notes : tuple of str
        How to read it.
    """

    table: pd.DataFrame
    statistic: float
    df: int
    p: float
    notes: tuple[str, ...]

    def summary(self) -> str:
        restrictions = listed(self.table.index)
        if np.isnan(self.p):
            return " ".join([f"{restrictions} cannot be tested.", *self.notes])
        verdict = "rejects" if self.p < LEVEL else "does not reject"
        figures = f"chi-square {number(self.statistic, 2)} on {self.df} df, {p_clause(self.p)}"
        return " ".join([f"A Wald test {verdict} {restrictions} at the 5% level ({figures}).", *self.notes])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each restriction's estimate, with its 95% interval."""
        from toolkit.plot.counts import interval_plot

        return interval_plot(self.table.rename(columns={"estimate": "coef"}), "Left side less right", 0, ax)


def wald_test(estimates: np.ndarray, errors: Errors, names: pd.Index) -> WaldTest:
    """With few groups behind the estimates the reference is Hotelling's, which for one restriction is Student's t."""
    table, notes = errors.table(estimates, names).rename(columns={"coef": "estimate"}), errors.notes(names)
    if table["se"].isna().any():
        return WaldTest(table, np.nan, len(names), np.nan, tuple(notes))
    scale = table["se"].to_numpy()
    z = estimates / scale
    spanned = _positive_axes(sum(errors.one_way) / np.outer(scale, scale))
    count, z = spanned.shape[1], z @ spanned
    candidates = [spanned.T @ (each / np.outer(scale, scale)) @ spanned for each in (errors.sandwich, *errors.one_way)]
    positive = [_positive_axes(each).shape[1] == count for each in candidates]
    candidates = [each + (spanned.T * errors.shortfall / scale**2) @ spanned for each in candidates]
    df = float(errors.df.min())
    if df < count or not (positive[0] or all(positive[1:])):
        notes.append(f"There are too few independent groups to test {len(names)} restrictions at once.")
        return WaldTest(table, np.nan, len(names), np.nan, tuple(notes))
    if not positive[0] and count > 1:
        notes.append("The two-way covariance is not positive, so the more cautious one-way test is given.")
    statistic = min(float(z @ np.linalg.solve(each, z)) for each in (candidates[:1] if positive[0] else candidates[1:]))
    p = chdtrc(count, statistic)
    if np.isfinite(df):
        p = fdtrc(count, df - count + 1, statistic / (1 + 1 / df) * (df - count + 1) / (df * count))
    return WaldTest(table, statistic, count, float(p), tuple(notes))


def read_restrictions(
    hypothesis: str | Sequence[str], names: Sequence[str], groups: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """A row for each restriction: the multiple of each coefficient and, in a last column, the constant.

    `groups` gives the coefficients that a name such as "country" stands for.
    """
    texts = [hypothesis] if isinstance(hypothesis, str) else list(hypothesis)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise InputError('Give a restriction such as "age = tenure", or a list of terms that are all to be zero.')
    restrictions = {}
    for text in map(str.strip, texts):
        for each in [text] if text in names else groups.get(text) or [text]:
            whole = each in names
            row = np.eye(len(names) + 1)[list(names).index(each)] if whole else _restriction(each, names)
            restrictions[f"{each} = 0" if whole or "=" not in each else each] = row
    table = pd.DataFrame(list(restrictions.values()), pd.Index(list(restrictions), name="restriction"))
    if np.linalg.matrix_rank(table) > np.linalg.matrix_rank(table.iloc[:, :-1]):
        raise InputError(f"{listed(table.index)} contradict each other, so they cannot all hold. Drop one.")
    return table


def _restriction(text: str, names: Sequence[str]) -> np.ndarray:
    unit = np.eye(len(names) + 1)
    refusal = InputError(
        f'{text!r} is not a linear restriction on the terms. Write, say, "a = b" or "a + 2 * b = 1". '
        + suggestion(text, names)
    )

    def value(node: ast.expr) -> np.ndarray:
        match node:
            case ast.Name(id=name) if name.removeprefix("_term").isdecimal() and int(name[5:]) < len(names):
                return unit[int(name[5:])]
            case ast.Name(id=name):
                raise InputError(f"The fit has no term {name!r}. {suggestion(name, names)}")
            case ast.Constant(value=int() | float() as constant):
                return unit[-1] * float(constant)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return -value(operand) if isinstance(sign, ast.USub) else value(operand)
            case ast.BinOp(left=left, op=operation, right=right):
                first, second = value(left), value(right)
                match operation:
                    case ast.Add():
                        return first + second
                    case ast.Sub():
                        return first - second
                    case ast.Mult() if not first[:-1].any():
                        return first[-1] * second
                    case ast.Mult() if not second[:-1].any():
                        return first * second[-1]
                    case ast.Div() if not second[:-1].any() and second[-1]:
                        return first / second[-1]
        raise refusal

    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    masked = re.sub(rf"(?<![\w.])`?({longest_first})`?(?!\w)", lambda found: f" _term{names.index(found[1])} ", text)
    sides = re.split("==?", masked)
    if len(sides) > 2 or len(text) > _LONGEST:
        raise refusal
    try:
        with np.errstate(all="ignore"):
            left, right = (value(ast.parse(side.strip(), mode="eval").body) for side in [*sides, "0"][:2])
            row = left - right
    except (SyntaxError, RecursionError, OverflowError, MemoryError):
        raise refusal from None
    if not row[:-1].any() or not np.isfinite(row).all():
        raise refusal
    return row


def _positive_axes(covariance: np.ndarray) -> np.ndarray:
    sizes, axes = np.linalg.eigh(covariance)
    return axes[:, sizes > 1e-10 * np.abs(sizes).max()]
