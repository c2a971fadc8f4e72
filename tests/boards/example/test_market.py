import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toolkit as tk
from toolkit.boards.example.market import FEATURES
from toolkit.cluster.ensemble import ensemble
from toolkit.cluster.plan import Plan
from toolkit.terms.term import term_frame

COMMITTED = Path(__file__).parents[3] / "data" / "example"
BOTH = ["director_id", "firm_id"]


def test_the_committed_example_is_what_the_generator_writes(tmp_path):
    tk.write_example(tmp_path)
    for path in tmp_path.iterdir():
        assert (COMMITTED / path.name).read_text(encoding="utf-8") == path.read_text(encoding="utf-8"), path.name


def test_the_study_file_uses_all_22_variables_and_says_that_it_is_synthetic():
    study = tomllib.loads((COMMITTED / "study.toml").read_text(encoding="utf-8"))
    terms = [term for group in study["regression"].values() for term in group]
    assert term_frame(terms, tk.example_market().joined()).shape[1] == len(study["labels"]) == 22
    assert study["synthetic"] is True


def test_other_files_are_never_overwritten(tmp_path):
    tk.write_example(tmp_path, firms=50)
    tk.write_example(tmp_path, firms=50)
    (tmp_path / "seats.csv").write_text("mine")
    with pytest.raises(tk.InputError, match="already holds a different seats"):
        tk.write_example(tmp_path, firms=50)
    assert (tmp_path / "seats.csv").read_text() == "mine"


@pytest.mark.parametrize("seed", [0, 101, 102])
def test_the_market_matches_the_published_facts(seed):
    market = tk.example_market(seed)
    held, gti = market.seats["director_id"].value_counts(), market.firms["gti"]
    assert (len(market.firms), len(held), held.max(), market.firms["index_member"].sum()) == (700, 3816, 12, 30)
    assert 5000 < len(market.seats) < 5200
    assert (held == 1).mean() == pytest.approx(0.84, abs=0.01)
    assert held.between(2, 5).mean() == pytest.approx(0.145, abs=0.01)
    assert (held >= 6).sum() == pytest.approx(51, abs=3)
    assert market.seats["female"].mean() == pytest.approx(0.066, abs=0.005)
    assert 30 < gti.mean() < 34 and gti.between(20, 40).mean() == pytest.approx(2 / 3, abs=0.06)


@given(seed=st.integers(0, 10_000), types=st.integers(1, 5), firms=st.integers(50, 120))
def test_every_market_is_a_possible_one(seed, types, firms):
    market = tk.example_market(seed, types=types, firms=firms)
    seats = market.joined()
    boards = seats.groupby("firm_id")[["executive", "independent"]].sum()
    assert market.types.nunique() == types and len(boards) == firms
    assert not seats.duplicated(BOTH).any() and not seats.isna().any(axis=None)
    assert (boards >= [1, 2]).all(axis=None) and (seats["executive"] + seats["independent"]).max() == 1
    assert (seats["tenure"] <= seats["firm_age"]).all()


def test_the_planted_effects_are_the_true_coefficients():
    market = tk.example_market(seed=103, firms=15_000)
    seats = market.joined()
    formula = "directorships", market.effects.index[1:].tolist()
    table = tk.count_model(formula, seats, cluster=BOTH, weights=1 / seats["directorships"]).table
    assert (np.abs(table["coef"] - market.effects) < 3.3 * table["se"]).all()
    assert table.at["partner", "se"] < 0.015


@pytest.mark.parametrize(("seed", "types"), [(104, 5), (105, 5), (106, 4)])
def test_the_types_and_the_gap_are_recovered(seed, types):
    market = tk.example_market(seed, types=types)
    seats = market.joined()
    planted = seats["firm_id"].map(market.types)
    found = ensemble(term_frame(FEATURES, seats), Plan().lighter(20), groups=seats["firm_id"])
    assert found.chosen["mixture:bic"] == found.consensus.k == types
    assert tk.adjusted_rand(found.labels, planted) > 0.9
    gaps = tk.compare(tk.count_model("directorships ~ age + partner", seats, cluster=BOTH), found.labels)
    assert gaps.index[gaps["low"] > 0].tolist() == found.labels[planted == market.busy_type].mode().tolist()


@pytest.mark.parametrize("types", [1, 5])
def test_the_answer_key_lists_what_was_planted(types):
    market = tk.example_market(types=types, firms=100)
    key = tk.answer_key(market)
    assert all(name in key for name in [*market.types.unique(), "synthetic", "| `partner` | 0.3 |"])
    assert ("no gap is planted" in key) == (types == 1)
    assert len(market.plot().collections) == types


@pytest.mark.parametrize("options", [{"types": 6}, {"types": 0}, {"firms": 10}, {"firms": 10**8}, {"seed": -1}])
def test_impossible_settings_are_refused(options):
    with pytest.raises(tk.InputError, match=next(iter(options))):
        tk.example_market(**options)


def test_one_seeds_key_says_nothing_of_anothers():
    markets = [tk.example_market(seed, firms=100) for seed in range(1, 21)]
    assert len({market.busy_type for market in markets}) == 4
    assert len({market.effects.idxmax() for market in markets}) > 3
    assert len({market.types.value_counts().idxmax() for market in markets}) > 2
