"""The seconds that each public function takes on a small and on a large synthetic market, once compiled."""

import tomllib
from collections.abc import Callable
from typing import Any

import pandas as pd
from timing import FIRMS, growth_table, timed

import toolkit as tk
from toolkit.boards.example.market import FEATURES
from toolkit.boards.example.panel.text import study_file
from toolkit.terms.term import term_frame

K = range(2, 11)


def calls(firms: int) -> dict[str, Callable[[], Any]]:
    market = tk.example_market(23, firms=firms)
    seats = market.joined()
    raw, groups = term_frame(FEATURES, seats), seats["firm_id"]
    z, by_firm = tk.zscore(raw), term_frame(FEATURES, market.firms)
    plan = tk.Plan().lighter(20)
    found = tk.ensemble(raw, plan, groups=groups)
    formula, both = ("directorships", ["age", "tenure", "female", *FEATURES]), ["director_id", "firm_id"]
    fit = tk.count_model(formula, seats, cluster=both)
    own = tk.count_model("directorships ~ age + tenure + female", seats, cluster=both)
    dispersed = tk.count_model(formula, seats, cluster=both, family="truncated_negbin")
    panel = tk.example_panel(23, firms=firms)
    years = panel.joined()
    types = years.join(panel.types.rename("planted"), on=["firm_id", "year"])["planted"]
    yearly = tk.count_model("directorships ~ age | year", years, cluster=both)
    return {
        "zscore": lambda: tk.zscore(raw),
        "scale, balanced": lambda: tk.scale(raw, "balanced"),
        "distance, gower, firms": lambda: tk.distance(by_firm, "gower"),
        "similarity, jaccard, firms": lambda: tk.similarity(by_firm.loc[:, by_firm.nunique() == 2], "jaccard"),
        "mds, manhattan": lambda: tk.mds(z, "manhattan"),
        "tendency": lambda: tk.tendency(z, groups=groups),
        "ward": lambda: tk.ward(z, K),
        "ward, gower": lambda: tk.ward(raw, K, measure="gower"),
        "linkage, average": lambda: tk.linkage(z, K, "average"),
        "kmeans": lambda: tk.kmeans(z, K),
        "kmedoids": lambda: tk.kmedoids(z, K),
        "mixture": lambda: tk.mixture(z, K, groups=groups),
        "mixture, 14 structures, 20 starts": lambda: tk.mixture(z, K, restarts=20, covariance="all", groups=groups),
        "k_evidence": lambda: tk.k_evidence(found.sweeps["kmeans"]),
        "consensus": lambda: tk.consensus(found.consensus.inputs),
        "consensus, best": lambda: tk.consensus(found.consensus.inputs, method="best"),
        "noise_bands": lambda: tk.noise_bands(raw, groups=groups),
        "stability": lambda: tk.stability(z, 5, groups=groups),
        "place": lambda: found.place(raw + 0.0),
        "profiles": lambda: tk.profiles(raw, found.labels),
        "count_model": lambda: tk.count_model(formula, seats, cluster=both),
        "count_model, truncated_negbin": lambda: tk.count_model(
            formula, seats, cluster=both, family="truncated_negbin"
        ),
        "compare": lambda: tk.compare(fit, found.labels),
        "compare, with sources and contrasts": lambda: [(c := tk.compare(fit, found.labels)).sources, c.contrasts],
        "placebo": lambda: tk.placebo(fit, found.labels),
        "count_model, absorbed": lambda: tk.count_model("directorships ~ age * female | firm_id", seats, cluster=both),
        "predict, test, marginal_effects": lambda: [fit.predict(seats), fit.test(["age"]), fit.marginal_effects()],
        "decompose": lambda: tk.decompose(own, fit, found.labels),
        "slopes_by_cluster": lambda: tk.slopes_by_cluster(fit, found.labels),
        "regression_table": lambda: tk.regression_table([own, fit]),
        "hdbscan": lambda: tk.hdbscan(z),
        "interlocks, firms": lambda: tk.interlocks(seats).firms,
        "interlocks, directors": lambda: tk.interlocks(seats).directors,
        "example_panel": lambda: tk.example_panel(23, firms=firms),
        "open_study, appointments": lambda: tk.open_study(
            tomllib.loads(study_file(panel.years)), seats=panel.appointments, firms=panel.accounts
        ),
        "gaps_by_period": lambda: tk.gaps_by_period(yearly, types, years["year"]),
        "placebo, panel": lambda: tk.placebo(yearly, types, periods=years["year"]),
        "placebo, negbin, 20 draws": lambda: tk.placebo(dispersed, found.labels, draws=20),
        "interlocks, panel": lambda: tk.interlocks(years, year="year").firms,
        "mixing": lambda: tk.interlocks(seats).mixing(found.labels),
    }


def main() -> None:
    for call in calls(100).values():  # compiles
        call()
    sizes = {firms: pd.Series({name: timed(call)[1] for name, call in calls(firms).items()}) for firms in FIRMS}
    print(growth_table(sizes))


if __name__ == "__main__":
    main()
