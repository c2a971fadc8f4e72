"""Views of a study that work whatever its columns and settings are."""

from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from toolkit.cluster.checks.noise import NoiseBands
from toolkit.cluster.mixture.result import Mixture
from toolkit.cluster.sweep import Sweep
from toolkit.core.display import counted, heading
from toolkit.core.errors import listed
from toolkit.measures.choice import as_measure
from toolkit.plot.panel import shares_plot
from toolkit.regression.model import CountFit, fit_model
from toolkit.report.sections.clusters import moves_table
from toolkit.report.sections.context import names_of
from toolkit.study.sample import Sample
from toolkit.study.study import Study

_DISTRIBUTIONS = {
    "gaussian": "a bell curve for",
    "bernoulli": "a weighted coin for",
    "nominal": "a weighted die for the categories of",
    "classes": "a weighted die for the few values of",
}


def about(study: Study) -> str:
    """Which data a notebook is running on."""
    dataset = study.dataset
    size = f"{counted(dataset.people.nunique(), 'director')} at {counted(dataset.firms.nunique(), 'firm')}"
    size = f"{counted(len(dataset.frame), dataset.nouns.row)} of {size}"
    if study.is_panel:
        size += f", from {dataset.periods.min()} to {dataset.periods.max()}"
    caveat = " The data is synthetic, so its results say nothing about real boards." if study.settings.synthetic else ""
    return f"This page runs on “{study.settings.title}”: {size}.{caveat}"


def answer(study: Study) -> str:
    """The study's headline table and what it shows, in paragraphs for `tk.say`."""
    headline, data = study.settings.headline, " of the synthetic data" if study.settings.synthetic else ""
    table = (
        f"Here that is the {headline.model} model on the sample “{study.main.name}”{data}, "
        f"counting each {headline.unit} once."
    )
    return "\n\n".join([table, *study.answer.sentences])


def titled(study: Study | Sample, table: pd.DataFrame | pd.Series) -> Any:
    """The table, with the study's own words in place of column names on either axis."""

    def title(name: Any) -> Any:
        return study.settings.wording.title(name) if isinstance(name, str) else name

    return table.rename(title) if isinstance(table, pd.Series) else table.rename(index=title, columns=title)


def firm_table(sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """Each firm's first row of a table of seats, under the study's words for the columns."""
    firms = sample.dataset.firms
    first = ~firms.duplicated()
    return titled(sample, table[first]).set_axis(pd.Index(firms[first], name="firm"))


def some_k(fit: Sweep, most: int = 5) -> list[int]:
    """The first few values of k that have a fit, and the best one."""
    fitted = [int(k) for k in fit.partitions.columns]
    return sorted({*fitted[:most], fit.best()})


def planes(sample: Sample) -> list[Any]:
    """The component planes of the sample's map, after a word on what they are if they are not its features."""
    features = set(map(sample.settings.wording.title, sample.features))
    note = None if set(sample.tendency.columns) <= features else f"{_on_coordinates(sample)} The planes show those."
    return [note, sample.tendency.plot_planes()]


def components(sample: Sample) -> str:
    """What each component of the sample's mixture is made of."""
    mixture = sample.sweep("mixture")
    assert isinstance(mixture, Mixture)
    if mixture.fitted is not None:
        return f"{_on_coordinates(sample)} Each component is a distribution over those, and not over the features."
    names: dict[str, list[str]] = {}
    for column in mixture.columns:
        names.setdefault(column.distribution, []).append(sample.settings.wording.phrase(column.name))
    parts = [f"{words} {listed(names[kind], 30)}" for kind, words in _DISTRIBUTIONS.items() if kind in names]
    return f"In this study, each component has {'; and '.join(parts)}."


def index_view(study: Study, algorithm: str, index: str) -> Axes:
    """One index against k in the main sample, over the band that one cloud gives if the study draws one."""
    main = study.main
    band = main.noise.band_for(algorithm, index.removesuffix("_minimum")) if study.has_noise(main) else None
    return main.sweep(algorithm).plot(index, noise=band)


def noise_view(noise: NoiseBands) -> list[Any]:
    """The verdict on whether there are clusters, and the curve on which it rests if there is one."""
    return [noise.summary(), *([noise.plot(), noise.caption()] if noise.finding.testable else [])]


def slopes_view(sample: Sample) -> list[Any]:
    """Whether the directors' slopes differ by cluster, and the slopes if any can be tested."""
    if not sample.settings.regression.director:
        return ["This study has no director traits, so there are no slopes to compare."]
    slopes = sample.slopes(sample.settings.headline.unit)
    return [slopes.summary(), slopes.plot() if slopes.finding.testable else None]


def years_view(sample: Sample) -> list[Any]:
    """A panel's clusters over time: their shares of the firms, and the moves between them."""
    names = names_of(sample)
    caption = "Firms by their cluster in one year (rows) and in the next (columns)."
    shares = shares_plot(sample.shares_by_year, sample.profiles.titles.to_dict())
    return [shares, moves_table(sample.transitions, names, names, "Cluster", caption)]


def mixing_view(study: Study) -> list[Any]:
    """Whether directors keep to one cluster, and the figure by pair of clusters if that can be tested."""
    mixing = study.mixing()
    return [mixing.summary(), mixing.plot(names=study.main.profiles.titles) if mixing.finding.testable else None]


def shifted_fit(sample: Sample, cluster: int | None) -> CountFit:
    """The partial model counting seats, with an intercept of its own for one cluster."""
    if cluster is None:
        return sample.fit("partial")
    partial, dataset = sample.specification("partial"), sample.dataset
    frame = dataset.frame.assign(own_intercept=(sample.labels == cluster).astype(int))
    return fit_model(replace(partial, terms=(*partial.terms, "own_intercept")), replace(dataset, frame=frame))


def coefficients(study: Study, fit: CountFit) -> list[Any]:
    """A fit's table under its labels, and its notes."""
    return [fit.table[["coef", "se", "p", "rate_ratio"]].rename(fit.title), " ".join(fit.notes) or None]


def rate_ratios(study: Study, fit: CountFit) -> Axes:
    """The plot of one of the study's fits."""
    return fit.plot()


def switched_off(setting: str) -> str:
    return f"This study skips that check. To run it, remove “{setting}” from [checks] in the study file."


def _on_coordinates(sample: Sample) -> str:
    measure = heading(as_measure(sample.settings.plan.measure).name)
    return f"This study's measure is {measure}, so the firms are first given coordinates that imitate its distances."
