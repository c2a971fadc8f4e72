"""What a regression is asked to fit, apart from any data."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from toolkit.core.errors import InputError, check_choice, check_count
from toolkit.regression.families import FAMILIES, Family

Formula: TypeAlias = str | tuple[str, Sequence[str]]


@dataclass(frozen=True)
class Specification:
    """A count model. A study's partial and full models are two of these.

    Attributes
    ----------
    outcome : str
        The counts.
    terms : tuple of str
        The regressors, as a formula writes them. The intercept is implied.
    family : {"poisson", "negbin", "truncated_poisson", "truncated_negbin"}
        The distribution of the counts.
    shift : int
        What is taken off the outcome before it is modelled.
    weights : str or None
        A column of positive weights.
    error_groups : tuple of str
        Up to two columns by which errors are clustered. With none, errors are model-based.
    absorb : tuple of str
        Effects that are fitted but not reported, such as ``"firm_id"`` or ``"industry:year"``.
    """

    outcome: str
    terms: tuple[str, ...] = ()
    family: Family = "poisson"
    shift: int = 0
    weights: str | None = None
    error_groups: tuple[str, ...] = ()
    absorb: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("family", self.family, FAMILIES)
        check_count("shift", self.shift, least=0)
        if len(self.error_groups) > 2 or not all(isinstance(name, str) for name in self.error_groups):
            raise InputError('cluster must name one or two columns, such as ["director_id", "firm_id"].')

    @property
    def truncated(self) -> bool:
        return self.family.startswith("truncated")

    @property
    def dispersed(self) -> bool:
        return self.family.endswith("negbin")

    def pieces(self, columns: Iterable[str]) -> list[str]:
        """Everything that the model reads from a table with these columns, each a text that `parse_term` takes."""
        variables = plain_pieces([*self.terms, *self.absorb], columns)
        return list(dict.fromkeys(filter(None, [self.outcome, *variables, self.weights, *self.error_groups])))


def plain_pieces(terms: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The variables that a list of terms or effects uses, each once and each a text that `parse_term` takes."""
    return list(dict.fromkeys(terms))


def split_formula(formula: Formula) -> tuple[str, tuple[str, ...]]:
    """The outcome and the terms, as text."""
    if not isinstance(formula, str):
        if not isinstance(formula, Sequence) or len(formula) != 2 or isinstance(formula[1], str):
            raise InputError('The formula must be text such as "seats ~ age + log(size)", or (outcome, [terms]).')
        return formula[0], tuple(formula[1])
    sides = _split(formula, "~")
    terms = _split(sides[-1], "+")
    if len(sides) != 2 or not all([sides[0], *terms]):
        raise InputError(
            f'{formula!r} is not a formula. Write an outcome, "~" and terms joined by "+", such as '
            '"seats ~ age + log(size)". Put backticks around a name that holds either sign.'
        )
    return sides[0], tuple(term for term in terms if term != "1")


def _split(text: str, sign: str) -> list[str]:
    """Split at each `sign` that is not between backticks."""
    return [part.strip() for part in re.split(rf"{re.escape(sign)}(?=(?:[^`]*`[^`]*`)*[^`]*$)", text)]
