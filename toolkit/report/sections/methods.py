"""A methods section, written from the settings that were used."""

from toolkit.cluster.mixture.columns import categorical
from toolkit.cluster.mixture.result import Mixture
from toolkit.cluster.plan import input_name
from toolkit.core.display import counted, heading
from toolkit.core.errors import listed
from toolkit.regression.families import FAMILIES
from toolkit.study.clustered import Clustered
from toolkit.study.models import COUNTING
from toolkit.study.study import Study

_SCALINGS = {
    "zscore": "converted to z-scores",
    "range": "scaled to their range",
    "robust": "scaled by their median and interquartile range",
    "none": "not scaled beforehand",
}


def methods_text(study: Study) -> str:
    """Paragraphs, with a blank line between them."""
    settings, main = study.settings, study.main
    if not study.has_regression:
        return clustering_text(main, "Rows")
    samples = listed((f"{name} ({counted(len(s.seats), 'seat')})" for name, s in study.samples.items()), 20)
    counts = "taken from the data" if settings.data.directorships else "counted before any seat was left out"
    data = (
        f"{'The data is synthetic. ' * settings.synthetic}The unit of observation is a board seat. "
        f"{data_summary(study)} Directorships were {counts}. The analysis was run on "
        f"{counted(len(study.samples), 'sample')}: {samples}."
    )
    regression, title = settings.regression, settings.wording.title
    added = [term for term in settings.terms("full") if term not in regression.director]
    fitted = (
        f"Directorships{' less one' * regression.shift} were modelled by {FAMILIES[regression.family]} regression. "
        f"The partial model holds {_names(map(title, regression.director)) or 'only an intercept'}; the full model "
        f"adds {_names(map(title, added)) or 'nothing'}. Each was fitted counting seats, and counting directors by "
        "weighting a seat by one over its holder's seats in the sample. Standard errors are clustered by director and "
        "by firm. In each cluster, mean actual was compared with mean predicted directorships by a test that allows "
        "for the fitted parameters and for the number of firms behind the cluster, and p-values were adjusted across "
        "clusters by Holm's method. The conclusion rests on one table set in advance: the sample "
        f"“{main.name}”, {COUNTING[settings.headline.unit]}, under the {settings.headline.model} model."
    )
    if draws := settings.checks.placebo_draws:
        fitted += (
            f" The test's size was checked on {draws} draws of each of two placebos, which shuffle directors across "
            "seats within roles, and firms' features across firms."
        )
    return "\n\n".join([data, clustering_text(main, "Seats"), fitted])


def data_summary(study: Study) -> str:
    return f"The study holds {study.boards.summary(study.settings.wording.phrase)}"


def clustering_text(clustered: Clustered, rows: str) -> str:
    settings, found = clustered.settings, clustered.ensemble
    plan, checks = found.plan, settings.checks
    effort = {
        "ward": f"Ward's method (the best of up to {plan.permutations} row orders)",
        "kmeans": f"k-means ({plan.restarts} starts)",
        "kmedoids": f"k-medoids ({plan.medoid_restarts} starts)",
    }
    if isinstance(mixture := found.sweeps.get("mixture"), Mixture):
        effort["mixture"] = f"{_mixture_words(mixture)} ({plan.restarts} starts)"
    reached = max(int(fit.scores.index.max()) for fit in found.sweeps.values())
    rule = {
        "highest": "the highest",
        "simplest": "the fewest clusters within 1%, or two standard errors, of the highest",
    }
    text = (
        f"{rows} were clustered on {_names(map(settings.wording.title, clustered.scaled.columns))}, "
        f"{_SCALINGS[found.scaling.method]}, with the {heading(settings.clustering.measure)} measure, for k from "
        f"{min(plan.k)} to {reached}, by {listed((effort.get(name, f'{name} linkage') for name in found.sweeps), 9)}. "
        f"The chosen solutions ({'; '.join(map(input_name, found.chosen))}) were combined by "
        f"{heading(plan.consensus_method)} (Strehl and Ghosh 2002) for k from {min(plan.consensus_k)} to "
        f"{max(plan.consensus_k)}, taking {rule[plan.consensus_rule]} average normalised mutual information."
    )
    if checks.shuffles:
        text += (
            f" The clusters were compared with those of {checks.shuffles} copies of the data with each column shuffled."
        )
    if checks.resamples:
        text += f" Their stability is the mean Jaccard overlap in {checks.resamples} bootstrap resamples (Hennig 2007)."
    return f"{text} The random seed was {settings.seed}."


def _mixture_words(mixture: Mixture) -> str:
    """What was fitted, which the data can make different from what was asked."""
    structures = list(mixture.candidates.index.unique("covariance"))
    plain = {"VVV": "full", "VVI": "diagonal"}
    covariances = plain.get(structures[0], structures[0]) if len(structures) == 1 else "the best of several"
    discrete = (
        ", in which two-valued and other discrete features are categorical" if categorical(mixture.columns) else ""
    )
    return f"a Gaussian mixture with {covariances} covariances{discrete}"


def _names(titles: "map[str]") -> str:
    """Titles in the middle of a sentence: lower case, unless they open with an abbreviation."""
    return listed((title if title[1:2].isupper() else title[:1].lower() + title[1:] for title in titles), 200)
