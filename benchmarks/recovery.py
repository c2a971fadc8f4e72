"""Whether the study finds what the synthetic market has planted: its types, its effects and the source of its gaps.

    python benchmarks/recovery.py [--first-seed 1000] [--markets 10] [--types 5] [--quick]

Each market is clustered at the study's default settings, or with --quick at 20 starts and k up to 10. With --types 1
nothing is planted, and the clusters are k-means' five.
"""

import click
import pandas as pd

import toolkit as tk
from toolkit.boards.example.market import FEATURES, Market
from toolkit.cluster.ensemble import ensemble
from toolkit.cluster.plan import Plan
from toolkit.terms.term import term_frame

BOTH = ["director_id", "firm_id"]
CONTROLS = ("country", "debt_to_assets", "return_volatility", "industry_market_to_book", "industry_return_on_assets")


def recovered(market: Market, plan: Plan) -> dict[str, float]:
    seats = market.joined()
    planted, features = seats["firm_id"].map(market.types), term_frame(FEATURES, seats)
    own = market.effects.index.drop("Intercept").tolist()
    estimates = tk.count_model(("directorships", own), seats, cluster=BOTH, weights=1 / seats["directorships"]).table
    row = {"effects in their interval": market.effects.between(estimates["low"], estimates["high"]).mean()}
    if market.busy_type is None:
        labels = tk.kmeans((features - features.mean()) / features.std(), k=5, restarts=10).labels[5]
    else:
        found = ensemble(features, plan, groups=seats["firm_id"])
        labels, bic_k = found.labels, found.chosen["mixture:bic"]
        row |= {"BIC k": bic_k, "mixture ARI": tk.adjusted_rand(found.sweeps["mixture"].labels_at(bic_k), planted)}
        row |= {"consensus k": found.consensus.k, "consensus ARI": tk.adjusted_rand(labels, planted)}
    busy = tuple(labels[planted == market.busy_type].mode()[:1])
    for model, terms in {"partial": own, "full": [*own, *FEATURES, *CONTROLS]}.items():
        sources = tk.compare(tk.count_model(("directorships", terms), seats, cluster=BOTH), labels).sources
        row |= {f"{model}: a source": bool(sources), f"{model}: sets named": len(sources)}
        if busy:
            row |= {f"{model}: planted first": sources[:1] == [busy], f"{model}: planted named": busy in sources}
    return row


@click.command(help=__doc__)
@click.option("--first-seed", default=1000)
@click.option("--markets", default=10)
@click.option("--types", default=5, type=click.IntRange(1, 5))
@click.option("--quick", is_flag=True)
def main(first_seed: int, markets: int, types: int, quick: bool) -> None:
    plan = Plan().lighter(20) if quick else Plan()
    seeds = pd.RangeIndex(first_seed, first_seed + markets, name="seed")
    table = pd.DataFrame([recovered(tk.example_market(seed, types=types), plan) for seed in seeds], seeds)
    print(table.astype(float).agg(["mean", "min", "max"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
