"""A whole study: its data, its samples and its checks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd

from toolkit.boards.load import Boards, load_boards
from toolkit.core.errors import InputError, check_choice
from toolkit.core.parallel import stage
from toolkit.core.results import Result
from toolkit.io.names import find_column
from toolkit.study.cache import Cache, cache_at
from toolkit.study.feasible import check_study
from toolkit.study.findings import COUNTING, answer
from toolkit.study.robustness import Robustness, robustness
from toolkit.study.sample import MODELS, UNITS, Sample
from toolkit.study.settings import Model, Settings, Unit, read_settings, settings_from
from toolkit.terms.term import parse_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

THESIS_SAMPLES: dict[str, dict[str, Any]] = {"all": {}, "outside": {"executive": 0}, "independent": {"independent": 1}}

Source = str | Path | Mapping[str, Any] | Settings | None


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    settings: Settings
    boards: Boards
    cache: Cache
    quick: bool
    files: tuple[Path, ...]  # what it was read from

    @cached_property
    def samples(self) -> dict[str, Sample]:
        samples: dict[str, Sample] = {}
        seats, rules = self.boards.seats, self.settings.samples or {}
        named = {parse_term(column, seats.columns).column for rule in rules.values() for column in rule}
        roles = tuple(sorted(named))
        for name, members in self.boards.samples.items():
            first = next(iter(samples.values()), None)
            samples[name] = Sample(name, seats[members], "firm_id", self.settings, self.cache, first, roles)
        return samples

    @property
    def main(self) -> Sample:
        """The sample on which the answer rests: the first, unless the study file names another."""
        return self.samples[self.settings.headline.sample or next(iter(self.samples))]

    @cached_property
    def robustness(self) -> Robustness:
        return robustness(self.main, [sample for sample in self.samples.values() if sample is not self.main])

    def has_noise(self, sample: Sample) -> bool:
        return self._checked(sample, self.settings.checks.shuffles)

    def has_stability(self, sample: Sample) -> bool:
        return self._checked(sample, self.settings.checks.resamples)

    def has_placebos(self, sample: Sample) -> bool:
        return self._checked(sample, self.settings.checks.placebo_draws)

    def tables(self) -> Iterator[tuple[Sample, Unit, Model]]:
        """The sample, unit and model of each regression."""
        return ((sample, unit, model) for sample in self.samples.values() for unit in UNITS for model in MODELS)

    def assignments(self) -> pd.DataFrame:
        """A row for each seat of each sample, with its cluster and its predicted directorships."""
        frames = [
            sample.seats[["director_id", "firm_id"]].assign(
                cluster=sample.labels,
                confidence=sample.consensus().confidence,
                directorships=sample.seats["directorships"],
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

    def summary(self) -> str:
        caveats = ["The data is synthetic."] * self.settings.synthetic + ["This is a quick run."] * self.quick
        return " ".join([*caveats, *answer(self.main)])

    def overview(self) -> pd.DataFrame:
        headline = self.settings.headline
        return self.main.gaps(headline.model, headline.unit)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.main.plot_gaps(self.settings.headline.unit, ax)

    def _checked(self, sample: Sample, draws: int) -> bool:
        """A quick run checks only the main sample."""
        return draws > 0 and (sample is self.main or not self.quick)


def open_study(
    source: Source = None,
    *,
    seats: pd.DataFrame | None = None,
    firms: pd.DataFrame | None = None,
    quick: bool = False,
    seed: int | None = None,
    cache: bool | str | Path = True,
) -> Study:
    """Read and check a study, and fit nothing yet: each step runs, or comes from the cache, when it is first used.

    `source` is a study file, or a dict of the same settings; without one, the synthetic example. `seats` and `firms`
    stand in for the files that it names. `cache` is a folder, True for the user's own, or False for none.
    """
    if source is None:
        from toolkit.boards.example.market import write_example

        if seats is not None or firms is not None:
            raise InputError(
                "Tables need settings to go with them. Pass a study file, or a dict, as the first argument."
            )
        with TemporaryDirectory() as scratch:
            write_example(Path(scratch))
            return open_study(Path(scratch, "study.toml"), quick=quick, seed=seed, cache=cache)

    if isinstance(source, str | Path):
        settings, folder, files = read_settings(Path(source)), Path(source).parent, [Path(source)]
    else:
        settings, folder, files = source if isinstance(source, Settings) else settings_from(source), Path(), []
    settings = settings if seed is None else settings.changed(seed=seed)
    files += [folder / name for name in (settings.data.seats, settings.data.firms) if name]
    settings, boards = _load(settings, folder, seats, firms)
    if settings.headline.sample is not None:
        check_choice("sample for [headline]", settings.headline.sample, boards.samples)
    return Study(settings.quick() if quick else settings, boards, cache_at(cache), quick, tuple(files))


def run_study(
    source: Source = None,
    *,
    seats: pd.DataFrame | None = None,
    firms: pd.DataFrame | None = None,
    quick: bool = False,
    seed: int | None = None,
    cache: bool | str | Path = True,
) -> Study:
    """`open_study`, with every step computed."""
    return complete(open_study(source, seats=seats, firms=firms, quick=quick, seed=seed, cache=cache))


def complete(study: Study) -> Study:
    check_study(study)
    # The regressions take a moment, so a fault in them shows before the long steps begin.
    for sample, unit, model in study.tables():
        if not sample.fit(model, unit).converged:
            raise InputError(
                f"The {model} model of the sample {sample.name!r}, {COUNTING[unit]}, did not converge. "
                "Under [regression], try fewer terms, the logarithm of a skewed one, or another family."
            )
    for sample in study.samples.values():
        with stage(sample.name):
            _ = sample.ensemble, sample.tendency
            _ = study.has_noise(sample) and sample.noise, study.has_stability(sample) and sample.stability
    for sample, unit, model in study.tables():
        with stage(f"{sample.name}, {model} by {unit}"):
            _ = study.has_placebos(sample) and sample.placebo(model, unit)
    _ = study.settings.checks.robustness and study.robustness
    return study


def _load(
    settings: Settings, folder: Path, seats: pd.DataFrame | None, firms: pd.DataFrame | None
) -> tuple[Settings, Boards]:
    """The data, and the settings with their samples spelled out: by default, the thesis's that the columns allow."""
    load = partial(
        load_boards,
        settings.data,
        folder,
        features=settings.clustering.features,
        regressors=settings.terms("full"),
        text_features=settings.clustering.measure != "euclidean",
        seats=seats,
        firms=firms,
    )
    samples = settings.samples
    if samples is None:
        columns = load(samples={"all": {}}).seats.columns
        samples = {name: rule for name, rule in THESIS_SAMPLES.items() if all(find_column(c, columns) for c in rule)}
    return settings.changed(samples=samples), load(samples=samples)
