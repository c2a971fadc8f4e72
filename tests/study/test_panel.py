"""Studies over several years, on a synthetic panel."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import toolkit as tk

pytestmark = pytest.mark.xdist_group("panel")


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    market = tk.write_example_panel(folder, 5, firms=120, years=4, inflation=0.5)
    settings = tomllib.loads((folder / "study.toml").read_text(encoding="utf-8"))
    settings["clustering"] |= {"max_k": 6, "restarts": 10}
    settings["checks"] = {"shuffles": 19, "placebo_draws": 10, "resamples": 2, "robustness": False}
    settings["samples"] = {"all": {}}
    settings["data"] |= {name: str(folder / settings["data"][name]) for name in ("seats", "firms")}
    return market, settings


def yearly(market, settings, **data):
    """The same study from a row for each seat in each year."""
    seats = market.seats.drop(columns=["directorships", "age"], errors="ignore")
    if "birth_year" not in seats:
        seats = seats.assign(birth_year=market.seats["year"] - market.seats["age"])
    return tk.open_study(settings | {"data": data}, seats=seats, firms=market.accounts)


def test_appointments_and_yearly_rows_give_the_same_files(panel, file_hashes, tmp_path):
    market, settings = panel
    tk.write_study(tk.open_study(settings), tmp_path / "spells")
    tk.write_study(yearly(market, settings, years=settings["data"]["years"]), tmp_path / "rows")
    spells, rows = (file_hashes(tmp_path / name) for name in ("spells", "rows"))
    about_the_input = ("tables/sample.csv", "tables/audit.csv")
    results = [name for name in spells if name.endswith(".csv") and name not in about_the_input]
    assert {"assignments.csv", "tables/transitions.csv", "tables/firms.csv"} < set(results)
    assert [name for name in results if spells[name] != rows[name]] == []


def test_one_year_of_a_panel_is_the_cross_section(panel):
    market, settings = panel
    last = settings["data"]["years"][1]
    one, plain = (yearly(market, settings, **data) for data in ({"years": [last, last]}, {"year": last}))
    pd.testing.assert_frame_equal(one.assignments().drop(columns="year", errors="ignore"), plain.assignments())
    pd.testing.assert_frame_equal(one.comparisons(), plain.comparisons())
    pd.testing.assert_frame_equal(one.coefficients(), plain.coefficients())


def test_types_and_moves_come_back_under_strong_inflation(panel):
    market, settings = panel
    study = tk.open_study(settings)
    labels = study.main.firm_labels
    assert tk.adjusted_rand(labels.to_numpy(), market.types.loc[labels.index].to_numpy()) > 0.9
    by_year = labels.unstack()
    pairs = pd.concat([by_year[[year, year + 1]].set_axis(["from", "to"], axis=1) for year in by_year.columns[:-1]])
    moves = study.transitions().set_index(["from", "to"])["firms"]
    assert moves[moves > 0].to_dict() == pairs.dropna().value_counts().to_dict()
    assert np.allclose(study.main.shares_by_year.sum(axis=1), 1)


def test_both_models_absorb_years_and_a_director_counts_once_a_year(panel):
    main = tk.open_study(panel[1]).main
    seats = main.seats
    for model in ("partial", "full"):
        assert np.allclose(
            (seats["directorships"] - main.fit(model).predicted).groupby(seats["year"]).mean(), 0, atol=1e-6
        )
    assert np.allclose(main.director_weights.groupby([seats["director_id"], seats["year"]]).sum(), 1)
