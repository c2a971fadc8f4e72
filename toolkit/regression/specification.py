"""What a regression is asked to fit, apart from any data."""

from collections.abc import Iterable
from dataclasses import dataclass

from toolkit.core.errors import InputError, check_choice, check_count
from toolkit.regression.families import FAMILIES, Family
from toolkit.regression.formula import plain_pieces as plain_pieces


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
