"""What a study found: which of its findings a reader gets first, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from toolkit.cluster.checks.crosstab import cross_tab
from toolkit.core.display import counted
from toolkit.core.errors import listed
from toolkit.core.findings import Claim, Finding
from toolkit.core.labels import adjusted_rand
from toolkit.study.models import MODELS
from toolkit.study.sample import Sample

_FALSE_ALARMS = Claim(
    found="the 5% test raised a false alarm {rates:list}. That is too often, so read its p-values with care.",
    not_found="the 5% test raised a false alarm {rates:list}.",
    not_testable="no placebo draw could be tested, so how often the test raises a false alarm is not known.",
)
_SAME_CLUSTERS = 0.99  # adjusted Rand
_SHUFFLED = {"A": "directors shuffled", "B": "firms shuffled"}
_ASSOCIATION = (
    "A gap is an association. It does not show that a kind of firm makes its directors busy, or seeks busy ones."
)


@dataclass(frozen=True)
class Evidence:
    """The checks of one sample that a study runs. Those that it skips are None or False."""

    noise: bool
    stability: bool
    placebos: bool
    balanced: Sample | None = None
    mixing: Finding | None = None
    robustness: str | None = None
    cautions: tuple[str, ...] = ()  # about the data
    limits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    """What a study found in one sample, as its report opens.

    Attributes
    ----------
    headline : str
        The answer of the headline table.
    points : tuple of str
        The other results.
    cautions : tuple of str
        What a reader must know before believing them.
    trust : tuple of str
        The outcome of each check, and the limits of the data.
    clusters : dict
        For each cluster, how it differs from the market and where that comes from.
    """

    headline: str
    points: tuple[str, ...]
    cautions: tuple[str, ...]
    trust: tuple[str, ...]
    clusters: dict[int, str] = field(default_factory=dict)

    @property
    def sentences(self) -> list[str]:
        return [self.headline, *self.points, *self.cautions]


def answer_of(sample: Sample, evidence: Evidence) -> Answer:
    cautions, trust = tuple(_cautions(sample, evidence)), tuple(_grounds_for_trust(sample, evidence))
    if sample.dataset.roles.outcome is None:
        names = listed((f"“{name}”" for name in sample.profiles.names), 10)
        found = f"The {len(sample.labels):,} rows fall into {counted(sample.consensus().k, 'cluster')}."
        return Answer(found, (f"They are {names}.",), cautions, trust)
    parts = sample.decomposition(sample.settings.headline.unit)
    clusters = {cluster: parts.sentence(cluster) for cluster in parts.table.index}
    return Answer(verdict(sample), tuple(_points(sample, evidence)), cautions, trust, clusters)


def verdict(sample: Sample) -> str:
    headline = sample.settings.headline
    return str(sample.comparison(headline.model, headline.unit).finding)


def _points(sample: Sample, evidence: Evidence) -> Iterator[str]:
    headline = sample.settings.headline
    untestable = sample.comparison(headline.model, headline.unit).untestable
    copied = cross_tab(
        sample.features, sample.labels, phrase=sample.settings.wording.phrase, row=sample.dataset.nouns.row
    )
    if copied.found:
        yield str(copied)
    if (balanced := evidence.balanced) and (copied.found or untestable):
        yield _beside(sample, balanced)
    for model in MODELS:
        if model != headline.model:
            finding = str(sample.comparison(model, headline.unit).finding)
            yield f"Under the {model} model, {finding[0].lower()}{finding[1:]}"
    if evidence.mixing and evidence.mixing.testable:
        yield str(evidence.mixing)


def _beside(sample: Sample, balanced: Sample) -> str:
    opening = "Balanced scaling, which does not inflate a rare yes-or-no feature, gives"
    if (agreement := adjusted_rand(balanced.labels, sample.labels)) >= _SAME_CLUSTERS:
        return f"{opening} the same clusters (adjusted Rand {agreement:.2f})."
    return f"{opening} {counted(balanced.consensus().k, 'other cluster')}, with this answer. {verdict(balanced)}"


def _cautions(sample: Sample, evidence: Evidence) -> Iterator[str]:
    yield from evidence.cautions
    if sample.dataset.roles.outcome:
        comparison = sample.comparison(sample.settings.headline.model, sample.settings.headline.unit)
        if comparison.finding.testable:
            yield from map(str, comparison.untestable_findings())
    reached = sample.consensus().k
    if (shortfall := sample.consensus().shortfall).found:
        yield str(shortfall)
    if evidence.noise:
        finding = sample.noise.finding
        yield str(finding)
        if finding.found and reached <= max(sample.noise.effort.k) and reached not in finding.figures["above"]:
            where = listed(finding.figures["above"], 9)
            yield f"That shows at k = {where}, and not at the {reached} clusters used here."


def _grounds_for_trust(sample: Sample, evidence: Evidence) -> Iterator[str]:
    has_regression = sample.dataset.roles.outcome is not None
    checks = []
    if evidence.placebos:
        checks.append(f"With the data shuffled to hold no gap, {_false_alarms(sample)}")
    if evidence.robustness:
        checks.append(evidence.robustness)
    if evidence.stability:
        checks.append(str(sample.stability.finding))
    if (decided := sample.consensus().k_finding).outcome == "not found":
        checks.append(str(decided))
    yield from (f"Sample “{sample.name}”: {check}" if has_regression else check for check in checks)
    yield from evidence.limits
    if has_regression:
        yield _ASSOCIATION


def _false_alarms(sample: Sample) -> Finding:
    placebo = sample.placebo(sample.settings.headline.model, sample.settings.headline.unit)
    rates = placebo.rates["gap_test"].dropna()
    if rates.empty:
        return Finding(_FALSE_ALARMS, "not testable")
    words = [f"{rate:.1%} of the time with {_SHUFFLED[kind]}" for kind, rate in rates.items()]
    return Finding(_FALSE_ALARMS, "found" if rates.max() > 0.1 else "not found", {"rates": words})
