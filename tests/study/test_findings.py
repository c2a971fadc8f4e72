import pytest

import toolkit as tk
from toolkit.boards.example.market import FEATURES
from toolkit.study.findings import answer_of


def study_of(market, **headline):
    settings = {
        "clustering": {"features": list(FEATURES), "max_k": 6, "restarts": 10},
        "consensus": {"max_k": 6},
        "regression": {"director": market.effects.index.drop("Intercept").tolist()},
        "headline": headline,
    }
    return tk.open_study(settings, seats=market.seats, firms=market.firms)


def test_the_planted_gap_leads_the_answer():
    market = tk.example_market(31)
    main = study_of(market, model="partial").main
    busy = main.labels[main.groups.map(market.types) == market.busy_type].mode()[0]
    verdict, first, *rest = answer_of(main).sentences
    assert "No finding" not in verdict
    assert first.startswith(f"More in cluster {busy} (")
    assert "better separated than" in rest[-1]


def test_a_market_of_pure_noise_gives_no_finding_and_no_clusters():
    verdict, *rest = answer_of(study_of(tk.example_market(31, types=1, firms=300)).main).sentences
    assert verdict.startswith("No finding")
    assert "do not beat noise" in rest[-1]


def test_the_headline_can_rest_on_another_table():
    study = study_of(tk.example_market(31, firms=200), sample="independent", unit="director")
    seats = study.samples["independent"].seats
    by_director = seats.groupby("director_id")["directorships"].first().mean()
    weights = (1 / seats.groupby("director_id")["firm_id"].transform("size")).groupby(study.main.labels).sum()
    assert (study.overview()["actual"].to_numpy() @ weights) / weights.sum() == pytest.approx(by_director)


def test_editing_what_a_sample_hands_out_leaves_the_study_alone():
    main = study_of(tk.example_market(31, firms=200)).main
    for name in ("labels", "features", "scaled", "seats"):
        handed = getattr(main, name)
        before = handed.copy()
        handed.iloc[:] = handed.to_numpy()[::-1]
        assert getattr(main, name).equals(before)
