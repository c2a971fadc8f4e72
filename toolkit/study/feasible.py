"""What would stop a run, found before its first long step."""

from toolkit.cluster.ensemble import check_feasible
from toolkit.core.errors import InputError
from toolkit.study.sample import Sample

_HANDFUL = 50


def check_sample(sample: Sample, place: str) -> None:
    """`place` is what a message calls the sample."""
    try:
        if sample.dataset.roles.outcome:
            _check_seats(sample)
            check_feasible(
                sample.features,
                sample.settings.plan,
                "firms",
                "Study fewer years or markets at a time, or narrow it under [samples].",
            )
        else:
            check_feasible(
                sample.features, sample.settings.plan, "rows", "Save a random sample of them as a file of its own."
            )
        # A handful of firms may support no k, or no fit. Clustering them is the only way to know, and takes no time.
        if len(sample.features.drop_duplicates()) <= max(_HANDFUL, min(sample.settings.plan.k)):
            _ = sample.ensemble
    except InputError as reason:
        raise InputError(f"{place}: {reason}") from None


def _check_seats(sample: Sample) -> None:
    dataset, regression = sample.dataset, sample.settings.regression
    counts = dataset.outcome
    for members, kind in ((dataset.firms, dataset.nouns.firm), (dataset.people, dataset.nouns.person)):
        if members.nunique() == 1:
            raise InputError(f"It has only one {kind}, so nothing can be compared. Widen or remove it under [samples].")
    if counts.max() == 1:
        raise InputError(
            "Every director holds one seat, so there is nothing to explain. Give a person the same director_id at "
            'every firm, or name a column of total seats under [data]: directorships = "column".'
        )
    if regression.shift and regression.family.startswith("truncated") and counts.min() == 1:
        raise InputError(
            f"{regression.family} with shift = 1 has no place for directors with one seat. Each of the two allows for "
            "nobody holding 0 seats, so set shift = 0 under [regression]."
        )
