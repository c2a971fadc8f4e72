"""A sample clustered again under each of the measures that a reader can switch between."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from toolkit.core.display import counted, heading
from toolkit.core.errors import InputError
from toolkit.core.labels import adjusted_rand
from toolkit.measures.choice import suitable_measures
from toolkit.study.sample import Sample

STARTS = 10  # of a view that no other part of the study needs


@dataclass(frozen=True, eq=False)
class MeasureView:
    """One sample under one measure.

    Attributes
    ----------
    sample : Sample
        Its clusters, numbered to match the study's own, with their profiles and gaps.
    moves : DataFrame
        Firms by the study's own cluster (rows) and this one's (columns).
    effort : str
        How hard the clusters were searched for, and how far they agree with the study's own.
    """

    sample: Sample
    moves: pd.DataFrame
    effort: str


def measure_views(own: Sample, thorough: bool) -> tuple[dict[str, MeasureView], list[str]]:
    """The views by title, the study's own first, and why any could not be made.

    If `thorough`, a view that is also a row of the robustness table is that very row, so the two cannot disagree.
    """
    clustering, asked = own.settings.clustering, own.settings.report.measures
    views, notes = {f"{heading(clustering.measure)} (the study's own)": _view(own, own)}, []
    for name in usual_views(own) if asked is None else asked:
        if name in (clustering.measure, clustering.scaling):
            continue
        title = "Balanced scaling" if name == "balanced" else heading(name)
        changes = changes_for(name)
        try:
            shared = thorough and name in robustness_measures(own)
            views[title] = _view(own, own.rerun(**changes) if shared else own.rerun(STARTS, most_k=10, **changes))
        except InputError as reason:
            notes.append(f"{title} could not be used. {reason}")
    return views, notes


def usual_views(sample: Sample) -> list[str]:
    suitable = suitable_measures(sample.features)
    others: list[str] = [name for name in ("manhattan", "mahalanobis", "gower", "matching") if name in suitable]
    return ["balanced", *others] if sample.can_be_balanced else others


def robustness_measures(sample: Sample) -> list[str]:
    other = "manhattan" if sample.settings.clustering.measure == "euclidean" else "euclidean"
    measures = [other] if other in suitable_measures(sample.features) else []
    return [*measures, "balanced"] if sample.can_be_balanced else measures


def changes_for(name: str) -> dict[str, Any]:
    """The clustering settings that a view's name stands for."""
    return {"scaling": name} if name == "balanced" else {"measure": name, "measure_options": {}}


def _view(own: Sample, other: Sample) -> MeasureView:
    plan = other.settings.plan
    reached = max(int(fit.scores.index.max()) for fit in other.ensemble.sweeps.values())
    effort = f"Clustered from {counted(plan.restarts, 'start')}, with k up to {reached}."
    if other is not own:
        agreement = adjusted_rand(other.labels, own.labels)
        effort += f" The adjusted Rand index with the study's own clusters is {agreement:.2f}."
    moves = pd.crosstab(own.firm_labels.rename("from"), other.firm_labels.rename("to"))
    return MeasureView(other, moves, effort)
