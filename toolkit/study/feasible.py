"""What would stop a run, found before its first long step."""

from toolkit.cluster.mixture.columns import read_columns
from toolkit.cluster.mixture.search import pose
from toolkit.cluster.plan import LINKAGES
from toolkit.cluster.validation.tiles import MATRIX_UP_TO
from toolkit.core.errors import InputError, listed
from toolkit.io.limits import MAX_DISTINCT
from toolkit.study.sample import Sample


def check_sample(sample: Sample, place: str) -> None:
    """`place` is what a message calls the sample."""
    try:
        if sample.dataset.roles.outcome:
            _check_seats(sample)
            _check_clustering(sample, "firms", "Study fewer years or markets at a time, or narrow it under [samples].")
        else:
            _check_clustering(sample, "rows", "Save a random sample of them as a file of its own.")
    except InputError as reason:
        raise InputError(f"{place}: {reason}") from None


def _check_clustering(clustered: Sample, things: str, fewer: str) -> None:
    """`things` is what the rows are, and `fewer` says how to have fewer of them."""
    plan, distinct = clustered.settings.plan, ~clustered.features.duplicated()
    count = int(distinct.sum())
    held = f"It has {count:,} {things} with distinct values"
    if count > MAX_DISTINCT:
        raise InputError(f"{held}; the limit is {MAX_DISTINCT:,}, as Ward's time grows with the square. {fewer}")
    if count == 1:
        raise InputError(
            f"All its {things} have the same {listed(map(repr, clustered.features.columns))}, so there is nothing to "
            "cluster. Use columns that vary."
        )
    pairwise = [name for name in plan.algorithms if name in (*LINKAGES, "kmedoids")]
    if pairwise and count > MATRIX_UP_TO:
        raise InputError(
            f"{held}; the limit for {listed(pairwise)} is {MATRIX_UP_TO:,}, to hold every pair's distance in memory. "
            "Use ward, kmeans or mixture among the inputs under [consensus]."
        )
    scaled = clustered.scaled  # refuses a measure that does not suit
    if "mixture" in plan.algorithms and clustered.settings.clustering.measure == "euclidean":
        # Refuses a mixture that would not fit in memory. Other measures give it a few coordinates only.
        pose(*read_columns(scaled[distinct.to_numpy()], coarse="classes", correlated=False), False)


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
