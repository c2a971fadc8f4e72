"""The sentences about gaps, and the words that fill them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from toolkit.boards.dataset import DIRECTOR
from toolkit.core.display import capitalised, counted, p_clause, phrase
from toolkit.core.errors import listed
from toolkit.core.findings import Claim, Finding
from toolkit.regression.gaps.joint import Source
from toolkit.regression.gaps.statistic import LEAST_FIRMS, LEVEL, Tests
from toolkit.regression.model import CountFit

GAP = Claim(
    found="In {clusters:list cluster}, actual differs from predicted by {gap:signed} (adjusted {p:p}).",
    not_found="In {clusters:list cluster}, there is no gap larger than {bound:g}: it lies between {low:signed} and "
    "{high:signed}.",
    not_testable="The gap is not testable in {clusters:list cluster}: {reason}.",
)
HEADLINE = Claim(
    found="{Subjects} in {cluster} {verb} {side} {outcome} than {predictors} predict: {actual:.2f} against "
    "{predicted:.2f} ({test}).{rest}",
    not_found="No gap is found: in {tested}, {subjects} {verb} within {bound:g} {outcome} of what {predictors} "
    "predict (joint {joint_p:p}).",
    not_testable="Whether {subjects} in any cluster {verb} more or fewer {outcome} than {predictors} predict is not "
    "testable: {reason}.",
)
SEVERAL_SOURCES = replace(
    HEADLINE,
    found="No single cluster accounts for the gaps (joint {joint_p:p}). Compared with the other clusters, and allowing "
    "for {predictors}, {subjects} {verb} {shared}.{rest}",
)
EITHER_SOURCE = replace(
    HEADLINE,
    found="In at least {least}, {subjects} {verb} more or fewer {outcome} than {predictors} predict (joint "
    "{joint_p:p}), but the data cannot tell which. The gaps would follow from {accounts}.{rest}",
)
_MOST_ACCOUNTS = 5


@dataclass(frozen=True)
class Words:
    """What a fit's sentences call things."""

    outcome: str
    rows: str
    firms: str
    subjects: str
    verb: str
    predictors: str
    names: dict[Any, str]

    @classmethod
    def of(
        cls, fit: CountFit, firm: str | None, names: Mapping[Any, str] | None = None, predictors: str | None = None
    ) -> "Words":
        observations = fit.observations
        person = observations.roles.person or (DIRECTOR if DIRECTOR in observations.groups else None)
        return cls(
            phrase(fit.outcome, fit.labels),
            observations.plural(None),
            observations.plural(firm),
            observations.plural(person),
            "hold" if person else "have",
            predictors or "the model's terms",
            {} if names is None else dict(names),
        )

    def cluster(self, cluster: Any) -> str:
        """For a sentence: "cluster 2 (large, old)", or "the cluster “banks”"."""
        plain = f"the cluster “{cluster}”" if isinstance(cluster, str) else f"cluster {cluster}"
        return f"{plain} ({self.names[cluster]})" if cluster in self.names else plain

    def title(self, cluster: Any) -> str:
        """For a table or a figure: "2: large, old", "Cluster 2" or "banks"."""
        if cluster in self.names:
            return f"{cluster}: {self.names[cluster]}"
        return cluster if isinstance(cluster, str) else f"Cluster {cluster}"


def bound(low: float, high: float) -> float:
    """The largest gap that an interval leaves possible, rounded up to two decimals or to one digit."""
    reach = max(abs(low), abs(high))
    steps = 10 ** max(2, -int(np.floor(np.log10(reach))))
    return float(np.ceil(reach * steps) / steps)


def cluster_finding(cluster: Any, row: pd.Series, reason: str) -> Finding:
    figures = {"clusters": [cluster], **{name: float(row[name]) for name in ("actual", "predicted", "gap")}}
    if not row["testable"]:
        return Finding(GAP, "not testable", figures | {"reason": reason})
    figures |= {"low": float(row["low"]), "high": float(row["high"]), "p": float(row["p_adjusted"])}
    figures["bound"] = bound(row["low"], row["high"])
    return Finding(GAP, "found" if row["p_adjusted"] < LEVEL else "not found", figures)


def verdict(finding: Finding, named: list[bool]) -> str:
    """A cluster's outcome in the few words that fit a table. `named` says whether each account of the gaps needs it."""
    if finding.outcome == "not found":
        return f"no gap larger than {finding.figures['bound']:g}"
    if not finding.found:
        return "not testable"
    return "a gap" if all(named) else "a gap, or offsets another" if any(named) else "offsets another gap"


def why_untestable(tests: Tests, column: int, firms: str, effect: str | None = None) -> str:
    """`effect` names an absorbed effect whose levels each lie wholly inside the cluster or outside it."""
    if tests.absorbed[column] and len(tests.total) == 1:
        return "one cluster has no other to differ from"
    if tests.absorbed[column] and effect:
        return f"the effects of {effect} absorb any gap, since no level of it is both in the cluster and out of it"
    if tests.absorbed[column]:
        return "the model's own terms mark out the same rows, so the fit absorbs any gap"
    if tests.firms[column] < LEAST_FIRMS:
        return f"a test needs at least {LEAST_FIRMS} {firms}"
    return f"what the model leaves of it rests on too few {firms}"


def by_reason(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for all the clusters that lack a test for the same reason."""
    clusters: dict[str, list[Any]] = {}
    for finding in findings:
        if not finding.testable:
            clusters.setdefault(finding.figures["reason"], []).extend(finding.figures["clusters"])
    return [Finding(GAP, "not testable", {"clusters": names, "reason": why}) for why, names in clusters.items()]


def headline(findings: dict[Any, Finding], found: list[Source], joint_p: float, words: Words) -> Finding:
    """The answer of a whole comparison."""
    names = list(findings)
    sources = [{names[j]: shift for j, shift in zip(each.members, each.shifts, strict=True)} for each in found]
    figures: dict[str, Any] = {
        "Subjects": capitalised(words.subjects),
        **{name: getattr(words, name) for name in ("subjects", "verb", "outcome", "predictors")},
        "joint_p": joint_p,
        "sources": [tuple(source) for source in sources],
    }
    tested = [finding for finding in findings.values() if finding.testable]
    if not tested:
        reasons = [finding.figures["reason"] for finding in by_reason(findings.values())]
        return Finding(HEADLINE, "not testable", figures | {"reason": "; or ".join(reasons)})
    if not sources:
        return Finding(HEADLINE, "not found", figures | _no_gap(tested, len(findings)))
    best, remaining = sources[0], [names[j] for j in found[0].remaining]
    flagged = [name for name in names if findings[name].found]
    shared = {name: shift for name, shift in best.items() if all(each.get(name, 0) * shift > 0 for each in sources)}
    others = [{name: shift for name, shift in each.items() if name not in shared} for each in sources]
    rest = "" if flagged else " The evidence is slight: no cluster's own gap is clear after Holm's adjustment."
    if not shared:
        least = "one cluster" if len(best) == 1 else f"{len(best)} clusters"
        figures |= {"least": least, "accounts": _accounts(others, words), "rest": rest}
        return Finding(EITHER_SOURCE, "found", figures)
    if others[0]:
        rest += f" The data cannot tell whether what remains comes from {_accounts(others, words)}."
    else:
        rest += _aftermath([name for name in flagged if name not in [*best, *remaining]], remaining)
    if len(best) > 1:
        figures |= {"shared": _account(shared, words, f" {words.outcome}"), "rest": rest}
        return Finding(SEVERAL_SOURCES, "found", figures)
    ((name, shift),) = best.items()
    own = findings[name]
    test = f"adjusted {p_clause(own.figures['p'])}" if own.found else f"joint {p_clause(joint_p)}"
    figures |= {"cluster": words.cluster(name), "side": "more" if shift > 0 else "fewer", "test": test, "rest": rest}
    return Finding(HEADLINE, "found", own.figures | figures)


def _no_gap(tested: list[Finding], clusters: int) -> dict[str, Any]:
    which = "the one cluster" if len(tested) == 1 else f"each of the {len(tested)} clusters"
    return {
        "tested": which if len(tested) == clusters else f"{which} that can be tested",
        "bound": max(finding.figures["bound"] for finding in tested),
    }


def _accounts(sources: list[dict[Any, float]], words: Words) -> str:
    accounts = [_account(source, words) for source in sources[:_MOST_ACCOUNTS]]
    if others := sources[_MOST_ACCOUNTS:]:
        accounts.append(counted(len(others), "other set"))
    return ", or from ".join(accounts)


def _account(source: dict[Any, float], words: Words, noun: str = "") -> str:
    """Such as "more in cluster 1 and cluster 4 and fewer in cluster 2"."""
    sides: dict[str, list[str]] = {}
    for name, shift in sorted(source.items(), key=lambda pair: pair[1] < 0):
        sides.setdefault("more" if shift > 0 else "fewer", []).append(words.cluster(name))
    phrases = [f"{side}{'' if j else noun} in {listed(names, 10)}" for j, (side, names) in enumerate(sides.items())]
    return " and ".join(phrases)


def _aftermath(offsets: list[Any], remaining: list[Any]) -> str:
    """What is left of the other clusters' gaps once the source has its shift."""
    clauses = []
    if offsets:
        clauses.append(f"no clear gap is left in {_clusters(offsets)}")
    if remaining:
        clauses.append(f"a much smaller gap remains in {_clusters(remaining)}")
    return f" Once that is allowed for, {', and '.join(clauses)}." if clauses else ""


def _clusters(names: list[Any]) -> str:
    quoted = listed((f"“{name}”" if isinstance(name, str) else name for name in names), 10)
    return f"cluster {quoted}" if len(names) == 1 else f"clusters {quoted}"
