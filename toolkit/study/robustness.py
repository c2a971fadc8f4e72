"""The headline table again, with one choice changed at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from toolkit.cluster.consensus import METHODS, ConsensusMethod
from toolkit.core.display import heading, number
from toolkit.core.errors import InputError
from toolkit.core.findings import Claim, Finding
from toolkit.core.labels import adjusted_rand
from toolkit.core.results import Result
from toolkit.regression.families import FAMILIES
from toolkit.regression.gaps.compare import Comparison, compare
from toolkit.regression.gaps.statistic import LEVEL
from toolkit.study.sample import Sample
from toolkit.study.views import changes_for, robustness_measures
from toolkit.terms.term import Term, parse_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BUSIEST = 0.01  # the share of directors
_SKEWED = 2
_OTHER_WAYS = Claim(
    found="Run in {tested:count other way} that could be tested, the study finds a gap in {found} of them{same}."
    "{untested}",
    not_found="Run in {tested:count other way} that could be tested, the study finds a gap in none, and none leaves "
    "room for one larger than {bound:g} in a cluster that it could test.{untested}",
    not_testable="None of the {ways:count other way} to run the study could test anything.",
)


class Variant(NamedTuple):
    choice: str
    sample: Sample  # whose seats and regression are used
    labels: Callable[[], pd.Series]
    baseline: Sample  # whose partition it is compared with


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Result):
    """The headline table again, with one choice changed at a time.

    Attributes
    ----------
    choices : DataFrame
        By choice, the main study first: clusters, adjusted_rand, outcome, result (that outcome in words), bound (on any
        gap, where none is found) and same_source (whether a source of its gaps is one of the main study's).
    gaps : DataFrame
        choice, cluster, gap, se, low, high, p, p_adjusted. Clusters carry the main study's numbers.
    table : DataFrame
        Those two, joined.
    finding : Finding
        Whether any of the other ways finds a gap.
    """

    choices: pd.DataFrame
    gaps: pd.DataFrame
    sources: int  # how many the main study has
    notes: tuple[str, ...]

    @property
    def clusters(self) -> list[int]:
        return self.gaps.loc[self.gaps["choice"] == self.choices.index[0], "cluster"].tolist()

    def wide(self, column: str) -> pd.DataFrame:
        """One column of `gaps`, with a row for each choice and a column for each cluster of the main study."""
        table = self.gaps.pivot(index="choice", columns="cluster", values=column)
        return table.reindex(index=self.choices.index, columns=self.clusters)

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.choices.reset_index().merge(self.gaps, on="choice")

    @property
    def finding(self) -> Finding:
        """Whether any of the other ways finds a gap. Those that could test nothing are not counted."""
        others = self.choices.iloc[1:]
        tested, found = (
            int(flags.sum()) for flags in (others["outcome"] != "not testable", others["outcome"] == "found")
        )
        untested = f" In {len(others) - tested} more, nothing could be tested." if tested < len(others) else ""
        figures = {"ways": len(others), "tested": tested, "found": found, "untested": untested, "same": ""}
        figures["bound"] = others["bound"].max()
        if self.sources and found:
            same = int(others["same_source"].sum())
            which = "the same cluster" if self.sources == 1 else "one of the same sets of clusters"
            figures["same"] = f", and {same or 'none'} of those can be traced to {which}"
        return Finding(_OTHER_WAYS, "found" if found else "not found" if tested else "not testable", figures)

    def verdict(self) -> str:
        agreement = self.choices["adjusted_rand"].iloc[1:]
        if agreement.min() < 0.9:
            furthest = f"“{agreement.idxmin()}” (adjusted Rand {agreement.min():.2f})"
            return f"{self.finding} The clusters change most with {furthest}."
        return str(self.finding)

    def summary(self) -> str:
        return " ".join([self.verdict(), *self.notes])

    def overview(self) -> pd.DataFrame:
        gaps = self.wide("gap").map(number, decimals=2)
        gaps = gaps.mask(self.wide("p_adjusted") < LEVEL, gaps + "*")
        gaps = gaps.mask(self.wide("p").isna() & self.wide("gap").notna(), "n.t.")
        table = self.choices[["clusters", "adjusted_rand"]].set_axis(["k", "adjusted Rand"], axis=1)
        return table.join(gaps.add_prefix("gap ")).assign(result=self.choices["result"])

    def plot(self, ax: "Axes | None" = None) -> Any:
        from toolkit.plot.checks import robustness_plot

        gaps, low, high = map(self.wide, ("gap", "low", "high"))
        return robustness_plot(gaps, low, high, self.wide("p_adjusted") < LEVEL, ax=ax)


def robustness(main: Sample, others: list[Sample]) -> Robustness:
    headline = main.settings.headline
    choices, gaps, notes = {}, {}, []
    sources = main.comparison(headline.model, headline.unit).sources
    for choice, sample, find_labels, baseline in _variants(main, others):
        try:
            labels = find_labels()
            labels = labels.map(main.numbers_for(labels, sample))
            comparison = compare(sample.fit(headline.model, headline.unit), labels)
        except InputError as reason:
            notes.append(f"“{choice}” could not be run. {reason}")
            continue
        agreement = adjusted_rand(labels, baseline.labels[labels.index])
        choices[choice] = {"clusters": labels.nunique(), "adjusted_rand": agreement, **_outcome(comparison, sources)}
        gaps[choice] = comparison.table[["gap", "se", "low", "high", "p", "p_adjusted"]]
    return Robustness(
        pd.DataFrame.from_dict(choices, orient="index").rename_axis("choice"),
        pd.concat(gaps, names=["choice", "cluster"]).reset_index(),
        len(sources),
        tuple(notes),
    )


def _outcome(comparison: Comparison, main_sources: list[tuple[Any, ...]]) -> dict[str, Any]:
    finding, sources = comparison.finding, comparison.sources
    bound = finding.figures["bound"] if finding.outcome == "not found" else float("nan")
    results = {
        "found": "a gap in " + " or ".join(" + ".join(map(str, source)) for source in sources[:4]),
        "not found": f"no gap larger than {bound:g}{' where tested' if comparison.untestable else ''}",
        "not testable": "not testable",
    }
    if sources[4:]:
        results["found"] += " or others"
    same = bool({frozenset(source) for source in sources} & {frozenset(source) for source in main_sources})
    return {"outcome": finding.outcome, "result": results[finding.outcome], "bound": bound, "same_source": same}


def _variants(main: Sample, others: list[Sample]) -> Iterator[Variant]:
    settings = main.settings
    yield Variant("Main study", main, lambda: main.labels, main)

    def reclustered(choice: str, sample: Sample) -> Variant:
        return Variant(choice, sample, lambda: sample.labels, main)

    yield reclustered("Another seed", main.changed(seed=settings.seed + 1))
    if logs := _other_logs(main):
        yield reclustered(logs[0], main.rerun(features=logs[1]))
    for name in robustness_measures(main):
        choice = "Balanced scaling" if name == "balanced" else f"{heading(name)} distance"
        yield reclustered(choice, main.rerun(**changes_for(name)))

    inputs = settings.consensus.inputs
    for old, new, choice in ((":c_index", ":c_index_minimum", "minimum"), (":c_index_minimum", ":c_index", "knee")):
        if any(name.endswith(old) for name in inputs):
            swapped = [name.replace(old, new) if name.endswith(old) else name for name in inputs]
            yield Variant(
                f"C-index {choice}", main, partial(_recombined, main, inputs=tuple(dict.fromkeys(swapped))), main
            )
    for method in METHODS:
        if method != settings.consensus.method:
            choice = "Refined consensus" if method == "best" else f"{heading(method)} consensus"
            yield Variant(choice, main, partial(_by_method, main, method), main)
    agreed = main.consensus()
    reached = agreed.scores["k_reached"]
    for choice, k in (("fewer", reached[reached < agreed.k].max()), ("more", reached[reached > agreed.k].min())):
        if pd.notna(k):
            asked = agreed.scores.loc[reached == k, "anmi"].idxmax()
            yield Variant(f"Consensus with {choice} clusters", main, partial(agreed.labels_at, asked), main)

    for other in others:
        labels = main.labels_for(other)
        if len(labels):
            sample = other if len(labels) == len(other.dataset.frame) else _narrowed(other, labels.index)
            yield Variant(f"One partition: {other.name}", sample, labels.copy, other)

    current = settings.regression.family, settings.regression.shift
    for family, shift in (("poisson", 0), ("negbin", 1), ("truncated_poisson", 0), ("truncated_negbin", 0)):
        if (family, shift) != current:
            sample = main.changed(regression={"family": family, "shift": shift})
            choice = f"{heading(FAMILIES[family])}, seats − 1" if shift else heading(FAMILIES[family])
            yield Variant(choice, sample, lambda: main.labels, main)

    held = main.dataset.outcome
    most = int(held.groupby(main.dataset.people).max().quantile(1 - _BUSIEST, interpolation="higher"))
    if (held > most).any():
        yield reclustered(f"Directors with up to {most} seats", _narrowed(main.rerun(), held <= most))


def _narrowed(sample: Sample, rows: Any) -> Sample:
    return replace(sample, dataset=sample.dataset.where(rows))


def _recombined(main: Sample, **changes: Any) -> pd.Series:
    return main.recombined(**changes).labels


def _by_method(main: Sample, method: ConsensusMethod) -> pd.Series:
    return main.consensus(method).labels


def _other_logs(main: Sample) -> tuple[str, list[str]] | None:
    """The features with their logarithms undone; or, if none is logged, with the skewed ones logged."""
    terms = [parse_term(text, main.dataset.frame.columns) for text in main.features.columns]
    if logged := [term for term in terms if term.transform in ("log", "log1p")]:
        return f"{_named(main, logged)} not logged", [term.column if term in logged else term.name for term in terms]
    numeric = main.features.select_dtypes("number")
    skewed = numeric.columns[(numeric.min() > 0) & (numeric.nunique() > 2) & (numeric.skew() > _SKEWED)]
    if raw := [term for term in terms if term.transform is None and term.column in skewed]:
        return f"{_named(main, raw)} logged", [f"log({term.column})" if term in raw else term.name for term in terms]
    return None


def _named(main: Sample, terms: list[Term]) -> str:
    return main.settings.wording.title(terms[0].column) if len(terms) == 1 else f"{len(terms)} features"
