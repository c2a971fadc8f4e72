"""The table of firms: what a study knows of each, ready to merge with other data."""

import pandas as pd

from toolkit.boards.interlocks.network import Interlocks
from toolkit.core.errors import InputError
from toolkit.study.sample import Sample


def firm_table(all_seats: pd.DataFrame, main: Sample, network: Interlocks) -> pd.DataFrame:
    """A row for each firm, or firm-year, that has a seat.

    The measures of a board are taken over all its seats. Its features, cluster and mean gap are those of the seats in
    `main`, and are missing for a firm that has none there.
    """
    roles, settings = main.dataset.roles, main.settings
    keys = roles.firm_keys
    busy = (all_seats[roles.outcome] >= settings.report.busy).groupby([all_seats[key] for key in keys])
    by_firm = [main.dataset.frame[key] for key in keys]
    gaps = main.dataset.outcome - main.fit(settings.headline.model).predicted
    measures = pd.DataFrame({"board_size": busy.size(), "busy_share": busy.mean()})
    measures = measures.assign(
        busy_board=(measures["busy_share"] >= 0.5).astype(int), mean_gap=gaps.groupby(by_firm).mean()
    )
    measures.insert(0, "cluster", main.firm_labels.astype("Int64"))
    try:
        centralities = network.firms
    except InputError:  # too large for every shortest path; the other columns are still wanted
        centralities = network.centralities("firms", paths=False)
    measures = measures.join(centralities.rename_axis(keys))
    features = main.features.groupby(by_firm).first().reindex(measures.index)
    repeats = [
        name
        for name in features
        if name in measures and (features[name] == measures[name])[features[name].notna()].all()
    ]
    features = features.drop(columns=repeats).rename(columns={name: f"{name} (feature)" for name in [*measures, *keys]})
    return features.join(measures).reset_index()
