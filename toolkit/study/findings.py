"""What a study found, in plain words. Every sentence is built from the results."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from toolkit.core.display import counted, number, p_clause
from toolkit.core.errors import listed
from toolkit.regression.gaps.statistic import LEVEL
from toolkit.study.clustered import Clustered
from toolkit.study.models import MODELS, ModelName, Unit
from toolkit.study.robustness import Robustness
from toolkit.study.sample import Sample


@dataclass(frozen=True)
class Answer:
    """What a study found, as its report opens.

    Attributes
    ----------
    headline : str
        The answer in one sentence.
    points : tuple of str
        What it rests on.
    cautions : tuple of str
        What a reader must know before believing it.
    trust : tuple of str
        The outcome of each check.
    """

    headline: str
    points: tuple[str, ...]
    cautions: tuple[str, ...]
    trust: tuple[str, ...]

    @property
    def sentences(self) -> list[str]:
        return [self.headline, *self.points, *self.cautions]


def answer_of(main: Sample, robustness: Robustness | None = None) -> Answer:
    if main.dataset.roles.outcome is None:
        names = listed((f"“{name}”" for name in main.profiles.names), 10)
        found = f"The {len(main.labels):,} rows fall into {counted(main.consensus().k, 'cluster')}: {names}."
        return Answer(found, (), (noise_sentence(main, "rows"),), (main.stability.verdict(),))
    points = (*gap_sentences(main), other_model_sentence(main))
    return Answer(verdict(main), points, tuple(cautions(main)), tuple(_grounds_for_trust(main, robustness)))


def _grounds_for_trust(main: Sample, robustness: Robustness | None) -> Iterator[str]:
    headline, checks = main.settings.headline, main.settings.checks
    if checks.placebo_draws and (rates := main.placebo(headline.model, headline.unit).rates["gap_test"]).notna().all():
        excess = " That is too often, so read its p-values with care." if rates.max() > 0.1 else ""
        yield (
            f"In this data shuffled to hold no gap, the 5% test raised a false alarm {rates['A']:.1%} of the time "
            f"with directors shuffled, and {rates['B']:.1%} with firms shuffled.{excess}"
        )
    if robustness:
        yield robustness.verdict()
    if checks.resamples:
        yield main.stability.verdict()
    if (decided := main.consensus().k_finding).outcome == "not found":
        yield str(decided)
    yield "A gap is an association. It does not show that a kind of firm makes its directors busy, or seeks busy ones."


def findings(sample: Sample, model: ModelName, unit: Unit) -> pd.DataFrame:
    """The rows of a comparison whose gap is significant after adjustment, highest first."""
    table = sample.comparison(model, unit).table
    return table[table["p_adjusted"] < LEVEL].sort_values("gap", ascending=False)


def verdict(sample: Sample) -> str:
    model, unit = sample.settings.headline.model, sample.settings.headline.unit
    table, found = sample.comparison(model, unit).table, findings(sample, model, unit)
    if not table["testable"].any():
        return f"No finding: under the {model} model, none of the {len(table)} clusters of firms can be tested."
    tested = table["testable"].sum()
    clusters = f"{counted(tested, 'cluster')} of firms{' that can be tested' if tested < len(table) else ''}"
    if found.empty:
        return (
            f"No finding: in none of the {clusters} do directors hold clearly more or fewer "
            f"seats than {MODELS[model].predictors} predict."
        )
    directions = listed(dict.fromkeys("more" if gap > 0 else "fewer" for gap in found["gap"])).replace(" and ", " or ")
    how_many = "each" if len(found) == tested > 1 else len(found)
    return (
        f"In {how_many} of the {clusters}, directors hold {directions} seats than {MODELS[model].predictors} predict."
    )


def gap_sentences(sample: Sample) -> list[str]:
    """A sentence for each gap in the headline table or, if there is none, for the nearest to one."""
    model, unit = sample.settings.headline.model, sample.settings.headline.unit
    table, found = sample.comparison(model, unit).table, findings(sample, model, unit)
    if found.empty and table["testable"].any():
        nearest = table["p"].idxmin()
        return [f"The nearest to a gap is {cluster_name(sample, nearest)}: {_gap(table.loc[nearest])}."]
    return [
        f"{'More' if row['gap'] > 0 else 'Fewer'} in {cluster_name(sample, cluster)}: {_gap(row)}."
        for cluster, row in found.iterrows()
    ]


def cautions(sample: Sample) -> list[str]:
    """Paragraphs on how to read those gaps, and on whether the clusters beat noise."""
    model, unit = sample.settings.headline.model, sample.settings.headline.unit
    found, sentences = findings(sample, model, unit), []
    if found["gap"].gt(0).any() and found["gap"].lt(0).any():
        sentences.append("Gaps offset each other, so one real gap shows with the opposite sign in other clusters.")
    product = findings(sample, "partial", unit)["gap"] * findings(sample, "full", unit)["gap"]
    if len(turned := product.index[product < 0]):
        sentences.append(
            f"In cluster{'s' * (len(turned) > 1)} {listed(turned, 10)} the gap changes sign between the partial and "
            "the full model, so its direction depends on what is held equal."
        )
    sentences += map(str, sample.comparison(model, unit).untestable_findings())
    noise = noise_sentence(sample) if sample.settings.checks.shuffles else ""
    return list(filter(None, [" ".join(sentences), noise]))


def other_model_sentence(sample: Sample) -> str:
    """The same sample under the model that the headline does not use, which answers a different question."""
    unit = sample.settings.headline.unit
    model: ModelName = "partial" if sample.settings.headline.model == "full" else "full"
    sides = gap_sides(findings(sample, model, unit)["gap"].sort_index(), "seats", most=10)
    held = f"directors hold {', and '.join(sides)}" if sides else "no cluster has a clear gap"
    return f"Against a prediction from {MODELS[model].predictors} (the {model} model), {held}."


def gap_sides(gaps: pd.Series, seats: str, most: int) -> list[str]:
    """A phrase for the gaps above zero, and one for those below: "more seats in cluster 2 (+0.15)"."""
    return [
        f"{side} {seats} in cluster{'s' * (len(found) > 1)} "
        + listed((f"{cluster} ({'+' * (gap > 0)}{number(gap, 2)})" for cluster, gap in found.items()), most)
        for side, found in (("more", gaps[gaps > 0]), ("fewer", gaps[gaps < 0]))
        if len(found)
    ]


def noise_sentence(clustered: Clustered, things: str = "firms") -> str:
    noise = clustered.noise
    advice = (
        ""
        if noise.beats_noise or noise.obstacle()
        else f" Read the clusters as a way to divide the {things}, not as natural types."
    )
    return noise.verdict() + advice


def cluster_name(sample: Sample, cluster: int) -> str:
    return f"cluster {cluster} ({sample.profiles.names[cluster]})"


def _gap(row: pd.Series) -> str:
    seats = f"{row['actual']:.2f} seats on average against {row['predicted']:.2f} predicted"
    return f"{seats} (adjusted {p_clause(row['p_adjusted'])})"
