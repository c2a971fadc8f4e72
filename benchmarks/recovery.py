"""Whether the study finds what the synthetic market has planted: its types, its effects and its gap.

    python benchmarks/recovery.py [--first-seed 1000] [--markets 10] [--types 5] [--quick]

Each market is clustered at the study's default settings, or with --quick at 20 starts and k up to 10.
"""

import click
import pandas as pd

import toolkit as tk
from toolkit.boards.example.market import FEATURES, Market
from toolkit.cluster.ensemble import ensemble
from toolkit.cluster.plan import Plan
from toolkit.terms.term import term_frame

BOTH = ["director_id", "firm_id"]


def recovered(market: Market, plan: Plan) -> dict[str, float]:
    seats = market.joined()
    planted = seats["firm_id"].map(market.types)
    found = ensemble(term_frame(FEATURES, seats), plan, groups=seats["firm_id"])
    bic_k = found.chosen["mixture:bic"]
    partial = "directorships", market.effects.index.drop("Intercept").tolist()
    estimates = tk.count_model(partial, seats, cluster=BOTH, weights=1 / seats["directorships"]).table
    busy_cluster = found.labels[planted == market.busy_type].mode()[0]
    gap = tk.compare(tk.count_model(partial, seats, cluster=BOTH), found.labels).loc[busy_cluster]
    return {
        "BIC k": bic_k,
        "mixture ARI": tk.adjusted_rand(found.sweeps["mixture"].labels_at(bic_k), planted),
        "consensus k": found.consensus.k,
        "consensus ARI": tk.adjusted_rand(found.labels, planted),
        "effects in their interval": market.effects.between(estimates["low"], estimates["high"]).mean(),
        "gap": gap["gap"],
        "adjusted p": gap["p_adjusted"],
    }


@click.command(help=__doc__)
@click.option("--first-seed", default=1000)
@click.option("--markets", default=10)
@click.option("--types", default=5, type=click.IntRange(2, 5))
@click.option("--quick", is_flag=True)
def main(first_seed: int, markets: int, types: int, quick: bool) -> None:
    plan = Plan().lighter(20) if quick else Plan()
    seeds = pd.RangeIndex(first_seed, first_seed + markets, name="seed")
    table = pd.DataFrame([recovered(tk.example_market(seed, types=types), plan) for seed in seeds], seeds)
    print(table.round(3).to_string())
    print(f"\nThe 95% intervals hold {table['effects in their interval'].mean():.1%} of the planted effects.")


if __name__ == "__main__":
    main()
