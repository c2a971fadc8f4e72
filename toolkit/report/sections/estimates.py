"""The regressions: what predicts directorships, and whether that differs between clusters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from toolkit.core.display import capitalised
from toolkit.core.errors import listed
from toolkit.regression.families import FAMILIES
from toolkit.regression.result import CountFit
from toolkit.report.page.blocks import captioned, folded, section
from toolkit.report.page.marks import across_clusters
from toolkit.report.paper import PaperTable
from toolkit.report.paper.regressions import regression_table
from toolkit.report.sections.context import Report, names_of
from toolkit.report.sections.gaps import marked_matrix
from toolkit.study.models import MODELS, Unit
from toolkit.study.sample import Sample
from toolkit.study.study import Study


def regression_section(report: Report) -> Markup:
    study = report.study
    modelled = "seats beyond the first" if study.settings.regression.shift else "seats"
    ladder = study.main.ladder(study.settings.headline.unit)

    def models(sample: Sample, unit: Unit) -> PaperTable:
        return with_notes(study, {f"{model} model": sample.fit(model, unit) for model in MODELS})

    return section(
        "What predicts directorships",
        f"A {FAMILIES[study.settings.regression.family]} regression predicts the seats that each director holds. A "
        f"coefficient of 0.1 means about 10% more {modelled} for one more unit of its term. Counting seats, a person "
        "with three seats counts three times; counting directors, once.",
        report.by_sample(lambda sample: sample.slopes(sample.settings.headline.unit).summary()),
        folded("The coefficients", report.by_unit(models)),
        folded("The ladder of specifications", report.main_only(with_notes(study, ladder))) if ladder else None,
        folded("Directors' traits, cluster by cluster", report.by_sample(_slopes)),
        folded("Checks of the model", report.by_sample(_checks)),
    )


def journal_table(study: Study, fits: Mapping[Any, CountFit], **naming: Any) -> PaperTable:
    return regression_table(fits, stars=study.settings.tables.stars, beneath=study.settings.tables.beneath, **naming)


def with_notes(study: Study, fits: Mapping[Any, CountFit], **naming: Any) -> PaperTable:
    table = journal_table(study, fits, **naming)
    about: dict[str, list[str]] = {}
    for name, fit in fits.items():
        for note in fit.notes:
            about.setdefault(note, []).append(str(name))
    notes = [
        note if len(names) == len(fits) else f"[{capitalised(listed(names, 12))}] {note}"
        for note, names in about.items()
    ]
    return replace(table, note=" ".join([table.note, *notes]))


def _slopes(sample: Sample) -> Markup | str:
    slopes = sample.slopes(sample.settings.headline.unit)
    if not slopes.finding.testable:
        return slopes.summary()
    cells = marked_matrix(slopes.table.reset_index(), "term", "coef", shared="term").rename(sample.fit().title)
    caption = (
        "The coefficient of each trait within each cluster, with its 95% interval; a row has one scale. ● differs from "
        "the other clusters, at an adjusted p below 0.05; ○ no difference found; × not testable."
    )
    return captioned(across_clusters(cells, names_of(sample), "Trait"), caption)


def _checks(sample: Sample) -> list[Any]:
    headline = sample.settings.headline
    fit, by_director = sample.fit(headline.model, headline.unit), sample.fit(headline.model, "director")
    return [
        f"{by_director.dispersion().summary()} The clustered errors hold whether or not there is overdispersion.",
        captioned(by_director.frequencies().overview(), "Directors by the seats that they hold, and as fitted."),
        captioned(fit.vif().rename(fit.title), "Variance inflation factors; above 10, terms overlap badly."),
    ]
