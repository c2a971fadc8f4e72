"""A few features, director traits and controls, chosen from the usable columns so that few seats are lost."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from toolkit.boards.audit.remarks import FEW_SEATS, RARE_SHARE, uneven
from toolkit.boards.draft.columns import Survey, Usable
from toolkit.boards.draft.values import computed, follows, tamed
from toolkit.core.display import heading
from toolkit.core.errors import listed
from toolkit.core.kinds import NUMBER_KINDS, holds_numbers
from toolkit.terms.term import CATEGORY, Term, simple_term
from toolkit.terms.tree import Call, Column, Node, columns_in, functions_in, written

MOST_FEATURES, MOST_TRAITS, MOST_CONTROLS = 8, 12, 4
LEAST_FEATURES = 3
# The share of seats that missing values may cost; and may cost for the sake of the first few features.
MOST_LOST, MOST_LOST_IN_NEED = 0.05, 0.3
_SEATS_A_CATEGORY, _FIRMS_A_CATEGORY = 20, 10  # on average
_REPEATS = 0.9  # the correlation of a column that says the same as another
_GIANTS = 4  # the skewness at which a director's trait is tamed; it is only a regressor
_INDUSTRY = re.compile("industr|sector|sic|naics", re.IGNORECASE)


@dataclass
class Terms:
    """The terms as a study file spells them."""

    features: list[str] = field(default_factory=list)
    director: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # those to make
    labels: dict[str, str] = field(default_factory=dict)
    graded: list[str] = field(default_factory=list)  # the columns of features that run from low to high
    left_out: dict[str, str] = field(default_factory=dict)


def choose_terms(survey: Survey) -> Terms:
    chooser = _Chooser(survey)
    terms, frame = chooser.terms, survey.seats.frame
    judged = {name: survey.judged(name) for name in survey.names}
    terms.left_out = {name: reason for name, reason in judged.items() if isinstance(reason, str)}
    usable = [each for each in judged.values() if isinstance(each, Usable)]
    # In the file's order, but that columns with gaps come last, and so are the ones to go.
    usable.sort(key=lambda each: round(frame[each.name].isna().mean() / MOST_LOST * 2))
    for each in usable:
        if each.of_firm and each.kind in NUMBER_KINDS:
            chooser.take_firm_number(each)
    if not terms.features:
        # The remedies are left off: they are for a study file, and none is written.
        causes = {name: re.split(r"\. (?=[A-Z][a-z])", reason)[0] for name, reason in terms.left_out.items()}
        reasons = listed((f"{name} ({cause})" for name, cause in causes.items()), 10)
        survey.seats.tables[-1].refuse(
            "no column of numbers describes the firms, so there is nothing to cluster. Add columns such as size and "
            f"age, with one value for each firm, or give a table of firms too."
            f"{f' Left out: {reasons}.' if reasons else ''}"
        )
    flags = [each.name for each in usable if not each.of_firm and chooser.take_trait(each) and each.kind == "binary"]
    chooser.take_category([each.name for each in usable if each.of_firm and each.kind not in NUMBER_KINDS])
    if not terms.graded:
        chooser.describe_boards(flags)
    return terms


class _Chooser:
    def __init__(self, survey: Survey) -> None:
        self.terms, self.frame, self.boards = Terms(), survey.seats.frame, survey.boards
        self.firms = len(pd.unique(survey.seats.firms))
        self.complete = np.ones(len(self.frame), dtype=bool)
        self.firm_values: dict[str, pd.Series] = {}  # by term, for each board
        self.categories: list[str] = []  # of directors
        self.size: str | None = None  # the first amount that needed a logarithm

    def take_firm_number(self, column: Usable) -> bool:
        name, terms = column.name, self.terms
        form = Column(name) if column.kind == "binary" else tamed(self._scaled(name), self.boards)
        if form is None:
            return self._leave(name, "nearly all firms have one value, and a few lie far from it")
        values = computed(form, self.boards)
        if twin := next((term for term, each in self.firm_values.items() if follows(values, each, _REPEATS)), None):
            return self._leave(name, f"it says much the same as {twin}")
        # Z-scores would make a cluster of the few firms with a rare 0/1 value.
        rare = column.kind == "binary" and not RARE_SHARE <= values.mean() <= 1 - RARE_SHARE
        chosen = terms.controls if rare or len(terms.features) == MOST_FEATURES else terms.features
        if chosen is terms.controls and len(chosen) == MOST_CONTROLS - 1:
            return self._leave(name, "there are enough features and controls")
        if not self._affordable(name, in_need=chosen is terms.features and len(chosen) < LEAST_FEATURES):
            return False
        term = self._add(chosen, form)
        self.firm_values[term.name] = values
        if chosen is terms.features and column.kind == "numeric":
            terms.graded.append(term.column)
        if self.size is None and "log" in functions_in(form):
            self.size = name
        return True

    def take_trait(self, column: Usable) -> bool:
        name, values = column.name, self.frame[column.name]
        counts = values.value_counts()
        if len(self.terms.director) == MOST_TRAITS:
            return self._leave(name, "there are enough director terms")
        if column.kind == "numeric":
            form = (tamed(Column(name), self.frame[[name]]) if abs(values.skew()) > _GIANTS else None) or Column(name)
        elif len(counts) > 2 and (holds_numbers(values) or len(counts) > len(values) / _SEATS_A_CATEGORY):
            return self._leave(name, self._too_fine(name))
        elif counts.sum() - counts.max() < FEW_SEATS:
            return self._leave(name, "nearly all seats have one value")
        else:
            form = Column(name) if column.kind == "binary" else Call(CATEGORY, (Column(name),))
        for other in self.categories:
            if not uneven(values, pd.factorize(self.frame[other], use_na_sentinel=False)[0]).any():
                return self._leave(name, f"it follows from {other}")
        if not self._affordable(name, in_need=not self.terms.director):
            return False
        if column.kind not in NUMBER_KINDS:
            self.categories.append(name)
        self._add(self.terms.director, form)
        return True

    def take_category(self, names: list[str]) -> None:
        """One category of firm becomes a control: an industry, or else what best accounts for the features."""
        features, taken = pd.DataFrame(self.firm_values), None

        def unexplained(name: str) -> float:
            within = features - features.groupby(self.boards[name], observed=True).transform("mean")
            return float((within.var() / features.var()).mean() / max(self.firms - self.boards[name].nunique(), 0.5))

        for name in sorted(names, key=lambda name: (not _INDUSTRY.search(name), unexplained(name))):
            if self.boards[name].nunique() > max(self.firms / _FIRMS_A_CATEGORY, 2):
                self._leave(name, self._too_fine(name))
            elif taken:
                self._leave(name, f"a category of firm, and {taken} is the one control of that kind")
            elif self._affordable(name, in_need=False):
                taken = self._add(self.terms.controls, Call(CATEGORY, (Column(name),))).name

    def describe_boards(self, flags: list[str]) -> None:
        """0/1 features alone would give only their cross-tab, so the boards' own make-up joins them."""
        made = {"board_size": "board_count()"}
        made |= {f"{name}_share": written(Call("board_mean", (Column(name),))) for name in flags[:2]}
        for wanted, expression in made.items():
            name = self._free(wanted)
            self.terms.columns[name], self.terms.labels[name] = expression, heading(wanted)
            self.terms.features.append(name)
            self.terms.graded.append(name)

    def _scaled(self, name: str) -> Node:
        """An amount that grows in step with the firm's size becomes a ratio to it, or size would count many times."""
        if self.size is None:
            return Column(name)
        amount = np.log(self.boards[name].abs().where(lambda values: values > 0))
        ratio = amount - np.log(self.boards[self.size])
        in_step = ratio.var() < amount.var() / 2
        nearly_fixed = ratio.quantile(0.75) - ratio.quantile(0.25) < 0.1  # then it is the size itself, in other units
        return Call("/", (Column(name), Column(self.size))) if in_step and not nearly_fixed else Column(name)

    def _affordable(self, name: str, in_need: bool) -> bool:
        known = self.frame[name].notna().to_numpy()
        kept = self.complete & known
        if kept.sum() < self.complete.sum() and kept.mean() < 1 - (MOST_LOST_IN_NEED if in_need else MOST_LOST):
            return self._leave(name, f"missing for {1 - known.mean():.1%} of seats, on top of those already lost")
        self.complete = kept
        return True

    def _add(self, chosen: list[str], form: Node) -> Term:
        """A form that is more than a transform of one column becomes a made column."""
        read = columns_in(form)
        label = " / ".join(map(heading, read))
        if (term := simple_term(form)) is None:
            used = [
                word
                for name, word in (("log", "log"), ("winsor", "capped"), ("rank", "rank"))
                if name in functions_in(form)
            ]
            term = Term(self._free("_to_".join(read) if len(read) > 1 else "_".join([*read, *used])))
            self.terms.columns[term.column] = written(form)
            label += f" ({', '.join(used)})" if used else ""
        chosen.append(term.name)
        self.terms.labels[term.column] = label
        return term

    def _free(self, name: str) -> str:
        while name in self.frame or name in self.terms.columns:
            name += "_made"
        return name

    def _too_fine(self, name: str) -> str:
        if holds_numbers(self.frame[name]):
            return "its numbers look like codes; if they are amounts, draft again with it under --numbers"
        return f"{self.frame[name].nunique()} categories are too many for these seats"

    def _leave(self, name: str, reason: str) -> bool:
        self.terms.left_out[name] = reason
        return False
