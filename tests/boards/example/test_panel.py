import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from legibility import assert_legible

import toolkit as tk
from toolkit.boards.example.panel.market import example_panel, write_example_panel
from toolkit.boards.interlocks.network import interlocks

KEYS = ["director_id", "firm_id", "year"]


@pytest.fixture(scope="module")
def market():
    return example_panel(7, firms=2_000, years=6)


@settings(max_examples=8)
@given(seed=st.integers(0, 10_000), types=st.integers(1, 5), firms=st.integers(50, 90), years=st.integers(1, 12))
def test_every_panel_is_a_possible_one(seed, types, firms, years):
    market = example_panel(seed, types=types, firms=firms, years=years)
    spells, seats = market.appointments, market.seats
    assert market.accounts.groupby("year").size().tolist() == [firms] * years
    assert not seats.duplicated(KEYS).any() and not (spells["end"] < spells["start"]).any()
    assert market.joined().groupby(["firm_id", "year"]).size().ge(3).sum() == firms * years
    assert len(market.joined()) < len(seats)
    day = pd.Timestamp(market.years[0], 12, 31)
    assert ((spells["start"] <= day) & ~(spells["end"] < day)).sum() == (seats["year"] == day.year).sum()


def test_the_planted_effects_are_the_true_coefficients(market):
    seats, formula = market.seats, ("directorships", market.effects.index[1:].tolist())
    table = tk.count_model(formula, seats, cluster=KEYS[:2], weights=1 / seats["directorships"]).table
    assert (np.abs(table["coef"] - market.effects) < 3.3 * table["se"]).all()


def test_the_busy_type_the_moves_and_the_loyalty_are_there(market):
    assert market.table["directorships"].idxmax() == market.busy_type
    assert 1 - np.trace(market.moves) / market.moves.to_numpy().sum() == pytest.approx(0.05, abs=0.01)
    assert interlocks(market.seats, year="year").mixing(market.types, draws=39).finding.found


def test_the_effect_of_busy_boards_shows_only_within_types(market):
    busy = market.seats.eval("busy = directorships >= 3").groupby(KEYS[1:])["busy"].mean()
    firms = market.accounts.join(busy, on=KEYS[1:]).join(market.types, on=KEYS[1:]).eval("roa = net_income / assets")
    within, pooled = (smf.ols(f"roa ~ busy + C(year){more}", firms).fit().params["busy"] for more in (" + type", ""))
    assert within == pytest.approx(market.busy_effect, abs=0.007)
    assert pooled > market.busy_effect / 2


def test_inflation_changes_only_the_sums_of_money():
    calm, inflated = (example_panel(3, firms=60, years=5, inflation=rate) for rate in (0, 0.5))
    pd.testing.assert_frame_equal(calm.appointments, inflated.appointments)
    growth = inflated.accounts["assets"] / calm.accounts["assets"]
    np.testing.assert_allclose(growth, 1.5 ** (calm.accounts["year"] - 2016), rtol=1e-3)


@pytest.mark.parametrize("types", [1, 5])
def test_the_key_is_in_no_file(tmp_path, types):
    market = write_example_panel(tmp_path, types=types, firms=60, years=3)
    written = "".join(path.read_text(encoding="utf-8") for path in tmp_path.iterdir())
    assert all(name in tk.answer_key(market) and name not in written for name in market.types.unique())
    assert_legible(market.plot())


@pytest.mark.parametrize("options", [{"years": 0}, {"years": 51}, {"inflation": -1}, {"inflation": "3%"}, {"types": 6}])
def test_impossible_settings_are_refused(options):
    with pytest.raises(tk.InputError, match=next(iter(options))):
        example_panel(**options)
