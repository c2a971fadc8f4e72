"""A methods section, written from the settings that were used and the steps that were run."""

from collections.abc import Iterable
from datetime import date

from markupsafe import Markup

from toolkit.cluster.plan import input_name
from toolkit.cluster.registry import ALGORITHMS
from toolkit.cluster.validation.scores import SAMPLED_ROWS
from toolkit.core.display import counted, heading, phrase
from toolkit.core.errors import listed
from toolkit.regression.families import FAMILIES
from toolkit.regression.formula import expand, expand_effect
from toolkit.report.page.blocks import folded, section
from toolkit.report.sections.data import data_summary
from toolkit.study.models import COUNTING, MODELS, ModelName
from toolkit.study.study import Study

_PLACEBOS = {"A": "directors across seats within roles", "B": "firms' features across firms"}
_RULES = {
    "highest": "taking the highest average normalised mutual information",
    "simplest": "keeping those whose average normalised mutual information is within 1%, or two standard errors, of "
    "the highest, and taking the number of clusters that a majority of the solutions have, or else the fewest",
}


def methods_section(study: Study) -> Markup:
    files = (
        "every table as CSV, Excel, LaTeX and Word, the figures as PDF and PNG, each seat's cluster, a table of firms "
        "to merge elsewhere,"
        if study.has_regression
        else "each row's cluster,"
    )
    return section(
        "Methods",
        f"The output folder holds {files} and a manifest of the settings, input hashes and package versions.",
        folded("The methods, as a paper would state them", *methods_text(study).split("\n\n")),
    )


def methods_text(study: Study) -> str:
    """Paragraphs, with a blank line between them."""
    parts = (_data, _clustering, _models, _tests) if study.has_regression else (_clustering,)
    return "\n\n".join(" ".join(filter(None, part(study))) for part in parts)


def _data(study: Study) -> Iterable[str]:
    settings, data, row = study.settings, study.settings.data, study.dataset.nouns.row
    if settings.synthetic:
        yield "The data is synthetic."
    yield f"The unit of observation is a board seat{' in a year' if study.dataset.roles.period else ''}."
    if data.start_column:
        day = date.fromisoformat(f"2001-{data.as_of}")
        yield f"An appointment counts in a year if it was held on {day.day} {day:%B}."
    yield data_summary(study)
    within = " within each year" if study.dataset.roles.period else ""
    counts = "taken from the data" if data.directorships else f"counted{within} before any seat was left out"
    yield f"Directorships were {counts}."
    if settings.columns:
        yield f"Variables were made as follows: {'; '.join(map(' = '.join, settings.columns.items()))}."
    sizes = (f"{name} ({counted(len(sample.dataset.frame), row)})" for name, sample in study.samples.items())
    yield f"The analysis was run on {counted(len(study.samples), 'sample')}: {listed(sizes, 20)}."


def _clustering(study: Study) -> Iterable[str]:
    main, settings = study.main, study.settings
    found, plan = main.ensemble, main.ensemble.plan
    features = _listed([phrase(name, settings.labels) for name in main.features.columns])
    swept = [fit for name, fit in found.sweeps.items() if ALGORITHMS[name].takes_k]
    over = f", for k from {min(plan.k)} to {max(int(fit.scores.index.max()) for fit in swept)}" if swept else ""
    yield (
        f"{heading(study.dataset.nouns.row)}s were clustered on {features}, {found.scaling.phrase}, with the "
        f"{heading(settings.clustering.measure)} measure{over}, by {found.methods()}."
    )
    if any("silhouette_se" in fit.scores for fit in swept):
        yield f"The silhouette and the C-index were estimated from the distances of {SAMPLED_ROWS:,} sampled rows."
    low, high = min(plan.consensus_k), max(plan.consensus_k)
    choice = f"from {low} to {high}, {_RULES[plan.consensus_rule]}"
    yield (
        f"The chosen solutions ({'; '.join(map(input_name, found.chosen))}) were combined by "
        f"{heading(plan.consensus_method)} (Strehl and Ghosh 2002) for k {choice if low < high else f'= {low}'}."
    )
    if study.has_noise(main) and main.noise.finding.testable:
        yield main.noise.methods()
    if study.has_stability(main):
        yield main.stability.methods()
    yield f"The random seed was {settings.seed}."


def _models(study: Study) -> Iterable[str]:
    settings = study.settings
    less = " less one" if settings.regression.shift else ""
    yield f"Directorships{less} were modelled by {FAMILIES[settings.regression.family]} regression."
    earlier: list[str] = []
    for position, model in enumerate(MODELS):
        held = list(_terms(study, model))
        added = _listed([words for words in held if words not in earlier])
        verb, none = ("adds", "nothing") if position else ("holds", "only an intercept")
        yield f"The {model} model {verb} {added or none}."
        earlier = held
    year = " in that year" if study.is_panel else ""
    yield (
        "Each was fitted counting seats, and counting directors by weighting a seat by one over its holder's seats in "
        f"the sample{year}. Standard errors are clustered by director and by firm."
    )


def _tests(study: Study) -> Iterable[str]:
    main, headline = study.main, study.settings.headline
    yield (
        "In each cluster, mean actual was compared with mean predicted directorships by a test that allows for the "
        "fitted parameters and for the number of firms behind the cluster, and p-values were adjusted across clusters "
        "by Holm's method. The sources of the gaps are the smallest sets of clusters whose own shifts in the model "
        "account for them. A cluster's difference from the market's mean was split into what its directors' traits "
        "predict, what its firms' traits add, and the gap that is left."
    )
    yield (
        f"Of {len(list(study.tables()))} such tables, the conclusion rests on the one that the study's settings name: "
        f"the sample “{main.name}”, {COUNTING[headline.unit]}, under the {headline.model} model."
    )
    if study.has_placebos(main):
        placebo = main.placebo(headline.model, headline.unit)
        shuffles = listed(_PLACEBOS[kind] for kind in placebo.rates.index)
        histories = ", moving whole histories" if study.is_panel else ""
        draws = study.settings.checks.placebo_draws
        yield f"The test's size was checked on {draws} draws of each placebo, which shuffled {shuffles}{histories}."
        yield from placebo.notes
    if main.slopes(headline.unit).finding.testable:
        yield "Directors' traits were given a slope in each cluster, and the slopes were jointly tested for equality."
    if study.mixing().finding.testable:
        yield (
            "The share of one person's pairs of seats that lie in one cluster was compared with that share when "
            "clusters are shuffled among firms with a similar number of interlocks."
        )


def _terms(study: Study, model: ModelName) -> Iterable[str]:
    columns, labels = list(study.dataset.frame.columns), study.settings.labels
    for pieces in (product for term in study.settings.terms(model) for product in expand(term, columns)):
        words = " × ".join(phrase(piece.text, labels) for piece in pieces)
        yield f"{words} as an offset" if pieces[0].offset else words
    for effect in study.main.specification(model, "seat").absorb:
        yield f"{' × '.join(phrase(piece.text, labels) for piece in expand_effect(effect, columns))} effects"


def _listed(names: list[str]) -> str:
    if len(names) > 1 and any("," in name for name in names):
        return f"{'; '.join(names[:-1])}; and {names[-1]}"
    return listed(names, len(names))
