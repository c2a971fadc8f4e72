from pathlib import Path

import pandas as pd
import pytest

import toolkit as tk


@pytest.fixture(scope="session")
def table():
    """The synthetic input of the frozen R fits. Some pairs of director and firm occur twice."""
    return pd.read_csv(Path(__file__).parents[1] / "reference" / "counts.csv")


@pytest.fixture(scope="session")
def seats():
    market = tk.example_market(seed=1, firms=300)
    joined = market.joined()
    return joined.assign(type=joined["firm_id"].map(market.types), share=1 / joined["directorships"])
