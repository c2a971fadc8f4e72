"""Which columns become terms, and in what form."""

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.boards.draft.samples import role_samples
from toolkit.boards.draft.values import is_code

CODES = {
    "registration": lambda rng, n: rng.choice(33_000_000, n, replace=False) + 10_000_000,
    "serial": lambda rng, n: rng.choice(190_000, n, replace=False) + 1_000,
    "sich": lambda rng, n: rng.choice(rng.integers(100, 9_999, 150), n, p=rng.dirichlet(np.ones(150) / 3)),
    "gsector": lambda rng, n: rng.choice(np.arange(10, 65, 5), n),
    "exchg": lambda rng, n: rng.choice([11, 12, 14, 17, 19], n, p=[0.33, 0.05, 0.42, 0.01, 0.19]),
    "fyr": lambda rng, n: rng.choice(np.arange(1, 13), n, p=np.array([4, 1, 5, 1, 1, 7, 1, 1, 6, 2, 1, 70]) / 100),
}
QUANTITIES = {
    "employees": lambda rng, n: np.ceil(rng.lognormal(6, 1.5, n)),
    "sales": lambda rng, n: rng.lognormal(17, 1.5, n).round(-3),
    "years": lambda rng, n: rng.integers(1, 90, n),
    "founded": lambda rng, n: 2020 - rng.geometric(0.03, n),
    "score": lambda rng, n: rng.normal(50, 12, n).round(),
    "rating": lambda rng, n: rng.integers(1, 6, n),
    "patents": lambda rng, n: rng.negative_binomial(0.2, 0.05, n),
}


@pytest.mark.parametrize("firms", [60, 400, 5_000])
def test_codes_and_quantities_are_told_apart_without_their_names(firms):
    rng = np.random.default_rng(firms)
    for kinds, expected in ((CODES, 1), (QUANTITIES, 0)):
        for name, draw in kinds.items():
            taken = np.mean([is_code(pd.Series(draw(rng, firms), name="x")) for _ in range(20)])
            assert taken == pytest.approx(expected, abs=0.1), name


def test_no_code_is_a_quantity(draft, example):
    seats, firms = example
    rng = np.random.default_rng(0)
    coded = firms.assign(**{name: draw(rng, len(firms)) for name, draw in CODES.items()}, Region=firms.index % 4 + 1)
    made = draft(seats.assign(DirectorNumber=seats["director_id"].str[1:].astype(int) * 7), coded)
    assert made.features == ["gti", "firm_age", "log(market_value)"]
    assert made.regression["controls"] in (["category(gsector)"], ["category(sich)"])
    assert "DirectorNumber" not in made.terms


def test_no_giant_is_a_cluster_alone(draft, example):
    seats, firms = example
    rng = np.random.default_rng(0)
    money = {name: rng.lognormal(3, 2.5, len(firms)) * rng.choice([1, -0.3], len(firms), p=[0.8, 0.2]) for name in "pq"}
    study = draft(seats, firms.assign(profit=money["p"], equity=money["q"] * firms["market_value"])).opened()
    features = study.main.features.drop_duplicates()
    assert features.shape[1] == 5
    assert tk.kmeans(tk.zscore(features), 5, restarts=10).labels_at(5).value_counts().min() >= 8


def test_a_boards_network_measures_are_left_out_under_any_name(draft, example):
    seats, firms = example
    held = seats["director_id"].map(seats["director_id"].value_counts())
    rng, by_firm = np.random.default_rng(0), held.groupby(seats["firm_id"])
    leaks = {
        "Degree": tk.interlocks(seats).firms["degree"],
        "Reach": np.sqrt(by_firm.sum() - by_firm.size()) + rng.normal(0, 0.3, len(firms)),
        "Memberships": by_firm.sum(),
        "Load": by_firm.mean() * rng.lognormal(0, 0.1, len(firms)),
    }
    made = draft(
        seats.drop(columns="degree"), firms.join(pd.DataFrame(leaks | {"members": by_firm.size()}), on="firm_id")
    )
    assert not any(name in made.terms for name in leaks)
    assert "members" in made.terms


def test_thirty_columns_with_blanks_cost_few_seats(draft, example):
    seats, firms = example
    rng = np.random.default_rng(0)
    optional = pd.DataFrame(rng.normal(size=(len(firms), 30))).mask(rng.random((len(firms), 30)) < 0.008)
    made = draft(seats, firms.join(optional.add_prefix("x")))
    assert len(made.regression["controls"]) <= 4 and len(made.features) > 4
    assert len(made.opened().boards.seats) >= 0.95 * len(seats)


@pytest.mark.parametrize(
    ("roles", "outside"),
    [
        (["Executive", "Chief executive", "Chair", "Director"], ["Chair", "Director"]),
        (["Executive Chairman", "Non-executive", "Managing Director"], ["Non-executive"]),
        (["Chair", "Member"], None),
    ],
)
def test_an_outside_sample_follows_from_the_roles(roles, outside):
    assert role_samples(pd.DataFrame({"role": roles})).get("outside") == (outside and {"role": outside})


def test_a_column_that_a_run_would_refuse_is_explained(draft, example):
    seats, firms = example
    scores = firms.assign(
        rated=(firms["gti"] + firms.index % 40).mask(firms.index % 20 == 0, -99), Intercept=firms.index % 2
    )
    made = draft(seats, scores)
    assert "rated" not in made.terms and "missing = [-99]" in made.text.replace("\n#    ", "")
    made.opened().check()


def test_a_draft_needs_something_to_cluster(draft, market):
    with pytest.raises(tk.InputError, match="nothing to cluster"):
        draft(market[0])
