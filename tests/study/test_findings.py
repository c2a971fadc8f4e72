import numpy as np
import pytest
from markets import write_structureless

import toolkit as tk
from toolkit.boards.example.market import FEATURES
from toolkit.study.robustness import Robustness

CHECKS = {"shuffles": 19, "placebo_draws": 20, "resamples": 4, "robustness": False}


def study_of(market, **more):
    settings = {
        "clustering": {"features": list(FEATURES), "max_k": 6, "restarts": 10},
        "consensus": {"max_k": 6},
        "regression": {"director": market.effects.index.drop("Intercept").tolist()},
        "checks": CHECKS,
    }
    return tk.open_study(settings | more, seats=market.seats, firms=market.firms)


def test_the_planted_type_is_the_one_finding_and_every_check_names_its_sample():
    market = tk.example_market(31)
    study = study_of(market, headline={"model": "partial"}, limits=["Namesakes are merged."])
    main, answer = study.main, study.answer
    busy = main.labels[main.groups.map(market.types) == market.busy_type].mode()[0]
    assert answer.headline.startswith(f"Directors in cluster {busy} (")
    assert str(main.noise.finding) in answer.cautions and main.noise.beats_noise
    assert list(answer.clusters) == sorted(main.labels.unique())
    *checks, limit, _ = answer.trust
    assert len(checks) >= 2 and all(check.startswith("Sample “all”") for check in checks)
    assert limit == "Namesakes are merged."


def test_a_market_of_pure_noise_gives_a_bound_and_no_clusters():
    numeric = {"features": ["gti", "firm_age", "log(market_value)"], "max_k": 6, "restarts": 10}
    study = study_of(tk.example_market(31, types=1, firms=300), clustering=numeric)
    finding = study.main.comparison().finding
    assert finding.outcome == "not found"
    assert finding.figures["bound"] >= study.table[["low", "high"]].abs().max().max()
    assert f"within {finding.figures['bound']:g}" in study.answer.headline
    assert "do not beat noise" in study.answer.cautions[-1]


def test_clusters_that_copy_rare_columns_are_named_and_balanced_scaling_gives_a_tested_answer(tmp_path):
    study = tk.open_study(write_structureless(tmp_path, seed=1), quick=True)
    assert not study.table["testable"].any() and "not testable" in study.answer.headline
    assert "cross-tab" in study.answer.points[0]
    assert study.balanced.comparison().finding.testable
    assert str(study.balanced.comparison().finding) in study.answer.points[1]
    assert study.views()["Balanced scaling"].sample is study.balanced


def test_reruns_that_tested_nothing_are_not_counted():
    study = study_of(tk.example_market(31, firms=200))
    choices = study.robustness.choices.iloc[:6].assign(adjusted_rand=1.0, bound=[0.1, 0.2, 0.3, *[np.nan] * 3])

    def verdict(*outcomes):
        return Robustness(choices.assign(outcome=outcomes), study.robustness.gaps, 0, ()).verdict()

    some = verdict(*["not found"] * 3, *["not testable"] * 3)
    assert all(words in some for words in ("2 other ways", "in none", "larger than 0.3", "In 3 more, nothing"))
    assert verdict(*["not testable"] * 6) == "None of the 5 other ways to run the study could test anything."


def test_a_fixed_k_that_is_not_reached_is_in_the_opening():
    study = study_of(tk.example_market(31, types=2, firms=200), consensus={"min_k": 30, "max_k": 30})
    assert any(f"only {study.main.labels.nunique()} won" in caution for caution in study.answer.cautions)


def test_the_decomposition_and_the_table_of_firms_follow_from_the_seats():
    market = tk.example_market(31, firms=200)
    study, seats = study_of(market, report={"busy": 2}), market.joined()
    parts = study.decompositions().query("sample == 'all' and unit == 'seat'").set_index("cluster")
    held = study.main.seats["directorships"]
    assert np.allclose(parts["difference"], held.groupby(study.main.labels).mean() - held.mean())
    assert np.allclose(parts[["directors", "firms", "gap"]].sum(axis=1), parts["difference"])
    firms, boards = study.firms().set_index("firm_id"), seats.groupby("firm_id")["directorships"]
    assert firms["board_size"].to_dict() == boards.size().to_dict()
    assert np.allclose(firms["busy_share"], boards.apply(lambda counts: (counts >= 2).mean()))
    assert firms["mean_gap"] @ firms["board_size"] == pytest.approx(0, abs=1e-5)


def test_mixing_counts_the_pairs_of_the_samples_own_seats():
    study = study_of(tk.example_market(31, firms=200))
    for sample in study.samples.values():
        held = sample.seats["director_id"].value_counts()
        assert study.mixing(sample).pairs == (held * (held - 1) // 2).sum()


def test_a_study_takes_interactions_effects_and_a_ladder():
    market = tk.example_market(31, firms=200)
    regression = {"director": ["age * female"], "firm": ["gti"], "absorb": ["country:family_firm"]}
    ladder = {"Age": {"terms": ["age"]}, "Within firms": {"terms": ["age", "partner"], "absorb": ["firm_id"]}}
    main, errors = study_of(market, regression=regression, ladder=ladder).main, ["director_id", "firm_id"]
    for fit, formula in (
        (main.fit("partial"), "age * female"),
        (main.fit("full"), "age * female + gti | country:family_firm"),
        (main.ladder()["Within firms"], "age + partner | firm_id"),
    ):
        direct = tk.count_model(f"directorships ~ {formula}", market.joined(), cluster=errors).table
        assert np.allclose(fit.table.loc[direct.index, ["coef", "se"]], direct[["coef", "se"]], rtol=1e-5)


def test_the_headline_can_rest_on_another_table():
    study = study_of(tk.example_market(31, firms=200), headline={"sample": "independent", "unit": "director"})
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


def test_a_model_without_terms_claims_to_allow_for_none():
    main = study_of(tk.example_market(31, firms=200), regression={}).main
    assert "own" not in str(main.comparison("partial").finding).replace("-owned", "")
    assert "their firms' traits" in main.settings.predictors("full") and "own" not in main.settings.predictors("full")


def test_check_refuses_a_sample_too_small_for_any_k():
    market = tk.example_market(31, firms=200)
    few = {"few": {"firm_id": market.firms["firm_id"][:4].tolist()}}
    study = study_of(market, samples=few, clustering={"features": ["gti", "firm_age"], "min_k": 5})
    with pytest.raises(tk.InputError, match="sample 'few': No k"):
        study.check()
