"""What a study asks of its tables, worked out from its settings before any value is read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM, YEAR
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.made import Recipes
from toolkit.boards.variables.read import Use
from toolkit.boards.variables.samples import SampleRule
from toolkit.core.errors import InputError, listed
from toolkit.io.names import find_column, folded
from toolkit.io.table import Table
from toolkit.terms.syntax import parse_expression
from toolkit.terms.term import CATEGORY, Term, parse_term, simple_term
from toolkit.terms.tree import Node

# The table of firms that a study writes has these. Each is computed from who sits where.
NETWORK_MEASURES = ("betweenness", "closeness", "eigenvector", "busy share", "busy board", "mean gap")


@dataclass(frozen=True, eq=False)
class Wanted:
    """Every term is a column or a transform of one: a longer expression has become a made column, named as typed."""

    features: list[Term]
    terms: list[Term]  # the features, then the regressors
    rules: dict[str, SampleRule]  # in the columns' own spelling
    uses: dict[str, Use]  # of each column that a seat must have
    recipes: Recipes

    @property
    def sample_columns(self) -> tuple[str, ...]:
        return tuple(sorted({column for rule in self.rules.values() for column in _columns_of(rule)}))

    @property
    def uses_of_files(self) -> dict[str, Use]:
        uses = {name: use for name, use in self.uses.items() if name not in self.recipes.trees}
        return uses | {name: replace(uses.get(name, Use()), computed=True) for name in self.recipes.inputs}


def respelled(table: Table, terms: Sequence[str], samples: Mapping[str, SampleRule], made: Sequence[str]) -> Table:
    """The table with its columns spelled as the study spells them, so that headers do not show in results."""
    spellings = {column: name for name in made if (column := table.find(name))}
    for text in [*terms, *(column for rule in samples.values() for column in _columns_of(rule))]:
        with suppress(InputError):  # the column may be in the other table
            term = parse_term(text, table.cells.columns)
            typed = (text[text.index("(") + 1 : text.rindex(")")] if term.transform else text).strip().strip("`")
            if term.expression is None and find_column(typed, [term.column]):
                spellings.setdefault(term.column, typed)
    return replace(table, cells=table.cells.rename(columns=spellings))


def read_wishes(
    source: DataSettings,
    tables: list[Table],
    given: Sequence[str],
    *,
    features: Sequence[str],
    regressors: Sequence[str],
    categories: Sequence[str],
    samples: Mapping[str, SampleRule],
    columns: Mapping[str, str],
    text_features: bool,
) -> Wanted:
    """`given` names the columns that follow from the dates."""
    reader = _Reader(source, tables, given)
    for name, text in columns.items():
        reader.make(name, text)
    feature_terms = [reader.term(text, "feature") for text in features]
    terms = [*feature_terms, *(reader.term(text, "regressor") for text in regressors)]
    if not text_features and (named := [term.name for term in feature_terms if term.transform == CATEGORY]):
        raise InputError(
            f'The feature {listed(named)} is not a number. Set measure = "gower" under [clustering], or use a 0/1 '
            "column for each category."
        )
    effects = [reader.term(text, "absorbed effect").column for text in categories]
    rules = {name: reader.rule(name, rule) for name, rule in samples.items()}
    numeric = set() if text_features else {term.column for term in feature_terms}
    picking = [column for rule in rules.values() for column in _columns_of(rule)]
    uses = {
        column: Use(
            terms=tuple(term for term in terms if term.column == column),
            numeric=column in numeric,
            feature=Term(column) in feature_terms,
            absorbed=column in effects,
            regressor=Term(column) in terms[len(feature_terms) :],
        )
        for column in [*(term.column for term in terms), *effects, *picking]
    }
    if reader.recipes.earlier and source.span is None:
        name = next(name for name, lag in reader.recipes.lags.items() if lag)
        raise InputError(f"{name!r} takes a lag, but the study has no years. Set year or years under [data].")
    return Wanted(feature_terms, terms, rules, uses, reader.recipes)


class _Reader:
    def __init__(self, source: DataSettings, tables: list[Table], given: Sequence[str]) -> None:
        self.source, self.recipes = source, Recipes()
        self.files = " or ".join(table.name for table in tables)
        self.columns = [
            *(name for table in tables for name in table.cells.columns),
            DIRECTOR,
            FIRM,
            DIRECTORSHIPS,
            *given,
        ]

    def make(self, name: str, text: str) -> None:
        source = self.source
        taken = [DIRECTOR, FIRM, DIRECTORSHIPS, source.director_id, source.firm_id, source.directorships]
        if not name.strip() or folded(name) in map(folded, filter(None, [*taken, source.span and YEAR])):
            raise InputError(f"[columns] cannot make {name!r}: the study needs that name for itself. Choose another.")
        self.recipes.add(name, self._parsed(text, f"The column {name!r} under [columns] cannot be made from"))

    def term(self, text: str, role: str) -> Term:
        tree = self._parsed(text, f"The {role} {text!r} cannot be read from")
        if (term := simple_term(tree)) is None:
            term = Term(text.strip())
            self.recipes.add(term.column, tree)
        outcome = {DIRECTORSHIPS, folded(self.source.directorships or DIRECTORSHIPS), *NETWORK_MEASURES}
        if leaks := [name for name in self.recipes.behind([term.column]) if folded(name) in outcome]:
            how = "is" if leaks == [term.column] and folded(leaks[0]) not in NETWORK_MEASURES else "is made from"
            raise InputError(
                f"The {role} {text!r} {how} the number of directorships, which the study explains. Take it out."
            )
        return term

    def rule(self, sample: str, rule: SampleRule) -> SampleRule:
        if isinstance(rule, str):
            return self._sample_column(sample, rule, "condition")
        return {self._sample_column(sample, column, "column"): wanted for column, wanted in rule.items()}

    def _sample_column(self, sample: str, text: str, part: str) -> str:
        term = self.term(text, f"{part} of sample {sample!r},")
        if term.transform:
            raise InputError(f"Sample {sample!r} must name a column or a condition, not {text!r}. Use {term.column!r}.")
        return term.column

    def _parsed(self, text: str, failure: str) -> Node:
        try:
            return parse_expression(text, dict.fromkeys([*self.columns, *self.recipes.trees]))
        except InputError as error:
            raise InputError(f"{failure} {self.files}. {error}") from None


def _columns_of(rule: SampleRule) -> list[str]:
    return [rule] if isinstance(rule, str) else list(rule)
