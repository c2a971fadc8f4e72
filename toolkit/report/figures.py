"""Which figures a study gets, for its paper and for its page."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from toolkit.cluster.hierarchical.hierarchy import Hierarchy
from toolkit.cluster.plan import algorithm_of, index_name, index_of, input_name
from toolkit.cluster.registry import ALGORITHMS, CRITERIA
from toolkit.cluster.validation.evidence import KEvidence, k_evidence
from toolkit.core.display import capitalised
from toolkit.core.errors import listed
from toolkit.measures.mds import mds
from toolkit.study.sample import Sample
from toolkit.study.study import Study

_MOST_FOR_EVIDENCE = 5000  # distinct rows; the gap statistic refits the whole sweep twenty times


class Drawn(NamedTuple):
    name: str
    plot: Any  # a figure or its axes
    for_paper: bool  # if it is of the main sample
    on_page: bool


def sample_figures(study: Study, sample: Sample) -> Iterator[Drawn]:
    """A quick run draws only the main sample, which is the only one that it checks."""
    if study.quick and sample is not study.main:
        return
    banded = study.has_noise(sample)
    yield Drawn("u-matrix", sample.tendency.plot(), True, True)
    if banded and sample.noise.finding.testable:
        yield Drawn("one-cloud", sample.noise.plot(), True, True)
    for algorithm in dict.fromkeys(map(algorithm_of, sample.ensemble.chosen)):
        if ALGORITHMS[algorithm].takes_k:
            yield Drawn(algorithm, _sweep(sample, algorithm, banded), True, True)
    band = sample.noise.band_for("consensus", "anmi") if banded else None
    yield Drawn("consensus", sample.consensus().plot(noise=band), True, True)
    if not (study.quick and study.has_regression):
        yield Drawn("map", mds(sample.scaled, sample.settings.plan.measure).plot(sample.labels), False, True)
    if not study.has_regression:
        yield from _ward_figures(sample)
        return
    if study.is_panel:
        from toolkit.plot.panel import shares_plot

        yield Drawn("shares", shares_plot(sample.shares_by_year, sample.profiles.titles.to_dict()), True, True)
    if sample is study.main:
        yield from (Drawn(name, plot, True, False) for name, plot in _results(study, sample))


def closing_figures(study: Study) -> Iterator[Drawn]:
    """Those that wait for the end of the study."""
    if study.has_robustness:
        yield Drawn("robustness", study.robustness.plot(), True, False)


def ward_evidence(sample: Sample) -> KEvidence | None:
    ward = sample.ensemble.sweeps.get("ward")
    if not isinstance(ward, Hierarchy) or len(ward.rows.values) > _MOST_FOR_EVIDENCE or len(ward.scores) < 2:
        return None
    return sample.cache(k_evidence, ward, references=20, seed=sample.settings.seed)


def _results(study: Study, main: Sample) -> Iterator[tuple[str, Any]]:
    """The page has each of these as a table."""
    headline, titles = study.settings.headline, main.profiles.titles.to_dict()
    yield "profiles", main.profiles.plot()
    yield "gaps", main.plot_gaps(headline.unit)
    yield "decomposition", main.decomposition(headline.unit).plot()
    if study.mixing().finding.testable:
        yield "interlocks", study.mixing().plot(names=titles)
    if study.is_panel:
        from toolkit.plot.panel import moves_plot

        yield "gaps-by-year", main.gaps_by_year(headline.model, headline.unit).plot()
        if main.transitions.to_numpy().any():
            yield "moves", moves_plot(main.transitions, titles)


def _ward_figures(sample: Sample) -> Iterator[Drawn]:
    if isinstance(ward := sample.ensemble.sweeps.get("ward"), Hierarchy):
        yield Drawn("dendrogram", ward.plot_dendrogram(), False, True)
        yield Drawn("flow", ward.plot_flow(), False, True)
    if evidence := ward_evidence(sample):
        yield Drawn("evidence", evidence.plot(), False, True)


def _sweep(sample: Sample, algorithm: str, banded: bool) -> Any:
    """The curves by which one algorithm's k is chosen, side by side."""
    from toolkit.plot.style import new_figure, styled, wrapped

    fit = sample.ensemble.sweeps[algorithm]
    indices = [index_of(name) for name in sample.ensemble.chosen if algorithm_of(name) == algorithm]
    picks = listed(f"{index_name(index)} picks k = {fit.best(index)}" for index in indices)
    alt = f"{ALGORITHMS[algorithm].title} against the number of clusters: {picks}"
    across = min(len(indices), 2)
    down = -(-len(indices) // across)

    @styled
    def draw() -> Any:
        figure = new_figure(alt, height=0.6 + 2.4 * down)
        for position, index in enumerate(indices, start=1):
            band = sample.noise.band_for(algorithm, CRITERIA[index].score) if banded else None
            ax = fit.plot(index, ax=figure.add_subplot(down, across, position), noise=band)
            title = capitalised(input_name(f"{algorithm}:{index}"))
            ax.set_title(wrapped(f"{title}: {fit.best(index)}", 50 // across), size=9)
        return figure

    return draw()
