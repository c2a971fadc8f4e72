import numpy as np
import pandas as pd
import pytest

import toolkit as tk


@pytest.fixture(scope="session")
def market():
    return tk.example_market(firms=300)


@pytest.fixture(scope="session")
def seats(market):
    joined = market.joined()
    return joined.assign(type=joined["firm_id"].map(market.types), share=1 / joined["directorships"])


@pytest.fixture(scope="session")
def panel():
    """Six years of 150 firms that come and go, and half of which change type once. Nothing is planted."""
    market, rng = tk.example_market(firms=150, types=1), np.random.default_rng(0)
    firms = market.firms[["firm_id"]].assign(
        **{name: rng.integers(*ends, 150) for name, ends in {"first": (1998, 2004), "last": (2004, 2010)}.items()},
        **{
            "before": rng.integers(1, 4, 150),
            "after": rng.integers(1, 4, 150),
            "switch": rng.integers(2002, 2007, 150),
        },
        base=rng.normal(size=150),
    )
    rows = market.seats.merge(firms).merge(pd.DataFrame({"year": range(2001, 2007)}), how="cross")
    start = rng.integers(1995, 2005, len(market.seats)).repeat(6)
    rows = rows[rows["year"].between(np.maximum(rows["first"], start), rows["last"])].reset_index(drop=True)
    return rows.assign(
        directorships=rows.groupby(["director_id", "year"])["firm_id"].transform("size"),
        size=rows["base"] * (1 + 0.1 * (rows["year"] - 2001)),
        type=rows["before"].where(rows["year"] < rows["switch"], rows["after"]),
    )
