"""A whole study: its data, its samples and its checks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from toolkit.boards.dataset import Dataset
from toolkit.boards.interlocks.mixing import Mixing
from toolkit.boards.interlocks.network import Interlocks, interlocks
from toolkit.boards.result import Boards
from toolkit.cluster.ensemble.warm_up import WarmUp
from toolkit.core.errors import InputError
from toolkit.core.progress import Step, run_steps
from toolkit.core.results import Result
from toolkit.measures.standardise import rare_columns
from toolkit.study.any_table import AnyTable
from toolkit.study.cache import Cache
from toolkit.study.feasible import check_sample
from toolkit.study.findings import Answer, Evidence, answer_of
from toolkit.study.firms import firm_table
from toolkit.study.models import COUNTING, MODELS, UNITS, ModelName, Unit
from toolkit.study.robustness import Robustness, robustness
from toolkit.study.sample import Sample
from toolkit.study.settings import StudySettings
from toolkit.study.storage import UnstorableError, fingerprint
from toolkit.study.views import MeasureView, measure_views

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """A study whose steps are computed, or read from the cache, when they are first used.

    Attributes
    ----------
    settings : StudySettings
        The settings in force.
    boards : Boards
        The seats, with their audit.
    samples : dict of Sample
        By name. `main` is the one on which the answer rests.
    answer : Answer
        What was found, and how far to trust it.
    robustness : Robustness
        The headline table again, with one choice changed at a time.
    table : DataFrame
        The headline table; without a regression, the clusters' profiles.
    """

    settings: StudySettings
    data: Boards | AnyTable
    cache: Cache
    quick: bool
    files: tuple[Path, ...]  # what it was read from

    @property
    def boards(self) -> Boards:
        if not isinstance(self.data, Boards):
            raise InputError("This study is of a plain table, which holds no boards.")
        return self.data

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    @property
    def has_regression(self) -> bool:
        return self.dataset.roles.outcome is not None

    @cached_property
    def samples(self) -> dict[str, Sample]:
        samples: dict[str, Sample] = {}
        for name, members in self.data.samples.items():
            first = next(iter(samples.values()), None)
            rows = self.dataset.where(members)
            samples[name] = Sample(name, rows, self.settings, self.cache, first, self.data.sample_columns)
        return samples

    @property
    def main(self) -> Sample:
        """The sample on which the answer rests: the first, unless the study file names another."""
        return self.samples[self.settings.headline.sample or next(iter(self.samples))]

    @cached_property
    def robustness(self) -> Robustness:
        return robustness(self.main, [sample for sample in self.samples.values() if sample is not self.main])

    @property
    def is_panel(self) -> bool:
        return self.main.is_panel

    @cached_property
    def balanced(self) -> Sample | None:
        """The main sample under balanced scaling, if a rare 0/1 feature could take over its clusters."""
        main = self.main
        return main.rerun(scaling="balanced") if main.can_be_balanced and rare_columns(main.features) else None

    def views(self, sample: Sample | None = None) -> dict[str, MeasureView]:
        """A sample, by default the main one, under each measure of the report's control. Its own comes first."""
        return self._views(sample or self.main)[0]

    def view_notes(self, sample: Sample | None = None) -> list[str]:
        """Why any of those measures could not be used."""
        return self._views(sample or self.main)[1]

    def has_views(self, sample: Sample) -> bool:
        return self._checked(sample, self.settings.report.measures != ())

    def has_tendency(self, sample: Sample) -> bool:
        return self._checked(sample, True)

    def has_noise(self, sample: Sample) -> bool:
        return self._checked(sample, self.settings.checks.shuffles)

    def has_stability(self, sample: Sample) -> bool:
        return self._checked(sample, self.settings.checks.resamples)

    def has_placebos(self, sample: Sample) -> bool:
        return self.has_regression and self._checked(sample, self.settings.checks.placebo_draws)

    @property
    def has_robustness(self) -> bool:
        return self.has_regression and self.settings.checks.robustness

    def tables(self) -> Iterator[tuple[Sample, Unit, ModelName]]:
        """The sample, unit and model of each regression."""
        samples = self.samples.values() if self.has_regression else ()
        return ((sample, unit, model) for sample in samples for unit in UNITS for model in MODELS)

    def assignments(self) -> pd.DataFrame:
        """A row for each seat of each sample, with its cluster and its predicted directorships.

        For a plain table, the file's own rows with their clusters.
        """
        if isinstance(self.data, AnyTable):
            return self.data.labelled(self.main.labels, self.main.consensus().confidence)
        frames = [
            sample.dataset.frame[self.dataset.roles.keys].assign(
                cluster=sample.labels,
                confidence=sample.consensus().confidence,
                directorships=sample.dataset.outcome,
                **{f"predicted_{model}": sample.fit(model).predicted for model in MODELS},
            )
            for sample in self.samples.values()
        ]
        return pd.concat(frames, keys=list(self.samples), names=["sample"]).reset_index("sample").reset_index(drop=True)

    def coefficients(self) -> pd.DataFrame:
        tables = {(sample.name, unit, model): sample.fit(model, unit).table for sample, unit, model in self.tables()}
        return pd.concat(tables, names=["sample", "unit", "model", "term"]).reset_index()

    def comparisons(self) -> pd.DataFrame:
        tables = {(s.name, unit, model): s.comparison(model, unit).table for s, unit, model in self.tables()}
        return pd.concat(tables, names=["sample", "unit", "model", "cluster"]).reset_index()

    def transitions(self) -> pd.DataFrame:
        """In a panel, how many firms go from each cluster to each between two consecutive years."""
        counts = {name: sample.transitions.stack() for name, sample in self.samples.items()}
        return pd.concat(counts, names=["sample"]).reset_index(name="firms")

    def decompositions(self) -> pd.DataFrame:
        """Each cluster's difference from the market and its three parts, then their errors and intervals."""
        tables = {(s.name, unit): s.decomposition(unit).table for s in self.samples.values() for unit in UNITS}
        table = pd.concat(tables, names=["sample", "unit", "cluster"])
        parts = ["difference", "directors", "firms", "gap"]
        return table[[*parts, *table.columns.drop(parts)]].reset_index()

    def firms(self) -> pd.DataFrame:
        """A row for each firm, or firm-year: its features, cluster, board measures and centralities."""
        return self.main.once(("firms",), lambda: firm_table(self.boards.all_seats, self.main, self.network)).copy()

    @cached_property
    def network(self) -> Interlocks:
        """The interlocks among all seats, those left out of the study included."""
        roles = self.dataset.roles
        return interlocks(self.boards.all_seats, director=str(roles.person), firm=str(roles.firm), year=roles.period)

    def mixing(self, sample: Sample | None = None) -> Mixing:
        """Whether one person's seats in a sample lie in one cluster more often than chance would have it."""
        sample = sample or self.main

        def tested() -> Mixing:
            keys, everyone = self.dataset.roles.keys, self.boards.all_seats
            ours = sample.dataset.frame[keys].assign(cluster=sample.labels)
            labels = everyone[keys].merge(ours, how="left", on=keys)["cluster"].set_axis(everyone.index)
            return self.network.mixing(
                labels.dropna().astype(int), draws=199 if self.quick else 999, seed=self.settings.seed
            )

        return sample.once(("mixing",), tested)

    @cached_property
    def answer(self) -> Answer:
        return self.cache.whole("answer", self.key, lambda: self.answer_for(self.main))

    def answer_for(self, sample: Sample) -> Answer:
        """What the study found in one sample, and how far to trust it."""
        return sample.once(("answer",), lambda: answer_of(sample, self._evidence(sample)))

    @cached_property
    def table(self) -> pd.DataFrame:
        headline = self.settings.headline
        return self.main.comparison(headline.model, headline.unit).table if self.has_regression else self.main.table

    def summary(self) -> str:
        caveats = {"The data is synthetic.": self.settings.synthetic, "This is a quick run.": self.quick}
        return " ".join([*(caveat for caveat, holds in caveats.items() if holds), *self._brief_answer().sentences])

    def overview(self) -> pd.DataFrame:
        headline = self.settings.headline
        return self.main.gaps(headline.model, headline.unit) if self.has_regression else self.main.overview()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.main.plot_gaps(self.settings.headline.unit, ax) if self.has_regression else self.main.plot(ax)

    @cached_property
    def key(self) -> str | None:
        """A fingerprint of the settings and the input data; None if the data holds values that have no plain form."""
        try:
            # A file's hash says all. A DataFrame's leaves out its types, such as the order of categories.
            types = [(str(dtype), getattr(dtype, "categories", None)) for dtype in self.dataset.frame.dtypes]
            return fingerprint(
                [self.settings.model_dump_json(), self.quick, self.data.hashes, types, self.data.summary()]
            )
        except UnstorableError:
            return None

    def check(self) -> None:
        """Refuse now whatever would stop a run later. The regressions take only a moment, so they are fitted."""
        for sample in self.samples.values():
            check_sample(sample, self._place_of(sample))
        for table in self.tables():
            _converged(*table)
        if self.has_regression:
            self.main.ladder(self.settings.headline.unit)

    def steps(self, when_clustered: Callable[[Sample], None] | None = None) -> list[Step]:
        """All that a run computes. `when_clustered` hears of each sample once its clusters are found and checked."""
        effort = 1 if self.quick else 10
        warm_up, opening = WarmUp(self.settings.plan), "Checking the study"
        steps = [Step(opening, 0, warm_up.start), Step(opening, 1, self.check)]
        for name, sample in self.samples.items():
            for algorithm in self.settings.plan.algorithms:
                steps.append(Step(f"Clustering: {name}", 0, partial(warm_up.wait_for, algorithm)))
                steps.append(Step(f"Clustering: {name}", effort / 3, partial(sample.sweep, algorithm)))
            later = {"ensemble": "Clustering"}
            later |= {"tendency": "Checking the clusters"} if self.has_tendency(sample) else {}
            later |= {"noise": "Checking the clusters"} if self.has_noise(sample) else {}
            later |= {"stability": "Checking the clusters"} if self.has_stability(sample) else {}
            steps += [Step(f"{title}: {name}", 1, partial(getattr, sample, step)) for step, title in later.items()]
            if when_clustered:
                steps.append(Step(steps[-1].name, 0.1, partial(when_clustered, sample)))
        steps += [
            Step("Placebos", effort / 15, partial(sample.placebo, model, unit))
            for sample, unit, model in self.tables()
            if self.has_placebos(sample)
        ]
        steps += [
            Step("Other measures", 2, partial(self.views, sample))
            for sample in self.samples.values()
            if self.has_views(sample)
        ]
        if self.has_regression:
            unit = self.settings.headline.unit
            steps += [Step("Slopes by cluster", 0.3, partial(sample.slopes, unit)) for sample in self.samples.values()]
            steps += [Step("Interlocks", 0.3, partial(self.mixing, sample)) for sample in self.samples.values()]
            steps.append(Step("Interlocks", 0.3, self.firms))
        if self.has_robustness:
            steps.append(Step("Other ways to run it", effort * 1.5, lambda: self.robustness))
        return steps

    def _brief_answer(self) -> Answer:
        """The answer without the checks that only its list of grounds for trust needs."""
        return answer_of(self.main, self._evidence(self.main, brief=True))

    def _evidence(self, sample: Sample, brief: bool = False) -> Evidence:
        evidence = Evidence(
            noise=self.has_noise(sample),
            stability=self.has_stability(sample) and not brief,
            placebos=self.has_placebos(sample) and not brief,
            limits=self.settings.limits,
        )
        if not self.has_regression:
            return evidence
        is_main = sample is self.main
        return replace(
            evidence,
            balanced=self.balanced if is_main else None,
            mixing=self.mixing(sample).finding,
            robustness=self.robustness.verdict() if is_main and self.has_robustness and not brief else None,
            cautions=self.boards.cautions,
            limits=self.boards.limits + evidence.limits,
        )

    def _views(self, sample: Sample) -> tuple[dict[str, MeasureView], list[str]]:
        thorough = sample is self.main and (self.has_robustness or self.balanced is not None)
        return sample.once(("views",), lambda: measure_views(sample, thorough))

    def _place_of(self, sample: Sample) -> str:
        if isinstance(self.data, AnyTable):
            return self.data.name
        return f"{self.settings.data.seats or 'The seats table'}, sample {sample.name!r}"

    def _checked(self, sample: Sample, draws: int) -> bool:
        """A quick run checks only the main sample."""
        return draws > 0 and (sample is self.main or not self.quick)


def _converged(sample: Sample, unit: Unit, model: ModelName) -> None:
    if not sample.fit(model, unit).converged:
        raise InputError(
            f"The {model} model of the sample {sample.name!r}, {COUNTING[unit]}, did not converge. "
            "Under [regression], try fewer terms, the logarithm of a skewed one, or another family."
        )


def complete(study: Study) -> Study:
    run_steps(study.steps())
    return study
