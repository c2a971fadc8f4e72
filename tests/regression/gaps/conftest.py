import pytest

import toolkit as tk


@pytest.fixture(scope="session")
def market():
    return tk.example_market(firms=300)


@pytest.fixture(scope="session")
def seats(market):
    joined = market.joined()
    return joined.assign(type=joined["firm_id"].map(market.types), share=1 / joined["directorships"])
