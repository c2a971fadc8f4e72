import numpy as np
import pytest
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.boards.load import load_boards
from toolkit.boards.settings import DataSettings

MARKET = tk.example_market(firms=120)


def load(seats=MARKET.seats, firms=MARKET.firms, data=None, **study):
    study = {"features": ["gti"], "regressors": ["age"]} | study
    return load_boards(DataSettings(**(data or {})), ".", seats=seats, firms=firms, **study)


def test_made_columns_agree_with_pandas():
    columns = {
        "ratio": "winsor(market_value / firm_age, 0.05)",
        "place": "rank(ratio)",
        "old": "rank(age)",
        "board": "board_count()",
        "women": "board_mean(female == 1)",
        "outsiders": "board_count(not executive)",
        "years": "board_sum(tenure)",
        "gti": "gti / 10",
    }
    seats, firms = load(columns=columns).seats, MARKET.firms.set_index("firm_id")
    ratio = firms["market_value"] / firms["firm_age"]
    ratio, boards = ratio.clip(*ratio.quantile([0.05, 0.95])), MARKET.seats.groupby("firm_id")
    of_firms = {
        "ratio": ratio,
        "place": ratio.rank(pct=True),
        "board": boards.size(),
        "women": boards["female"].mean(),
        "outsiders": boards.size() - boards["executive"].sum(),
        "years": boards["tenure"].sum(),
        "gti": firms["gti"] / 10,
    }
    for name, expected in of_firms.items():
        assert_allclose(seats[name], seats["firm_id"].map(expected), err_msg=name)
    assert_allclose(seats["old"], seats["age"].rank(pct=True))


def test_a_board_is_counted_before_seats_are_left_out_and_a_fill_saves_them():
    seats = MARKET.seats.assign(age=MARKET.seats["age"].mask(MARKET.seats.index % 20 == 0))
    short = load(seats, features=["board_count()"]).seats
    assert len(short) < len(seats)
    assert_allclose(short["board_count()"], short["firm_id"].map(seats["firm_id"].value_counts()))
    assert len(load(seats, regressors=["fill(age, median(age))"]).seats) == len(seats)


def test_a_sample_may_be_a_condition():
    boards = load(samples={"all": {}, "some": "age > 55 and country != 'china'", "flag": "independent"})
    seats = boards.seats
    assert np.array_equal(boards.samples["some"], (seats["age"] > 55) & (seats["country"] != "China"))
    assert boards.samples["flag"].sum() == MARKET.seats["independent"].sum()
    assert seats[list(boards.sample_columns)].isin([0, 1]).all(axis=None)


def test_absorbed_effects_may_have_any_number_of_levels():
    seats = MARKET.seats.assign(town=[f"town {row % 700}" for row in range(len(MARKET.seats))])
    assert load(seats, categories=["town", "firm_id"]).seats["town"].nunique() == 700
    with pytest.raises(tk.InputError, match="700 categories"):
        load(seats, regressors=["town"])


@pytest.mark.parametrize(
    "study",
    [
        {"regressors": ["age + 0 * Directorships"]},
        {"regressors": ["busy"], "columns": {"busy": "directorships >= 3"}},
        {"features": ["log(c)"], "columns": {"a": "directorships", "b": "board_mean(a)", "c": "fill(gti, b)"}},
        {"regressors": ["age"], "columns": {"age": "directorships"}},
        {"categories": ["busy"], "columns": {"busy": "directorships >= 3"}},
        {"samples": {"busy": "directorships > 1"}},
        {"regressors": ["x"], "columns": {"x": "age + 1"}, "data": {"directorships": "age"}},
        {"features": ["betweenness"], "firms": MARKET.firms.assign(betweenness=0.5)},
    ],
)
def test_nothing_made_from_the_outcome_explains_it(study):
    with pytest.raises(tk.InputError, match="which the study explains"):
        load(**study)


@pytest.mark.parametrize("level", ["seat", "mean", "sum"])
@pytest.mark.parametrize("made", [lambda counts: counts - 1, lambda counts: (counts >= 3) * 1])
def test_nor_does_a_column_that_was_made_from_it_elsewhere(level, made):
    values = made(MARKET.joined()["directorships"])
    values = values if level == "seat" else values.groupby(MARKET.seats["firm_id"]).transform(level).round(3)
    with pytest.raises(tk.InputError, match=r"'innocent'.*which the study explains"):
        load(MARKET.seats.assign(innocent=values), regressors=["sqrt(innocent + 1)"])


def test_a_column_made_from_the_outcome_may_describe():
    seats = load(columns={"busy": "board_mean(directorships >= 3)"}).seats
    assert_allclose(seats["busy"], (seats["directorships"] >= 3).groupby(seats["firm_id"]).transform("mean"))


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"columns": {"a": "b + 1", "b": "age"}}, r"'a' under \[columns\].*no column 'b'"),
        ({"columns": {"a": "log(state_linked)"}}, "above 0.*The firms table, row 0"),
        ({"columns": {"a": "gti - 30"}, "features": ["log(a)"]}, r"firms table: log\(a\) needs values above 0"),
        ({"columns": {"a": "country == 'Chine'"}}, "Did you mean 'China'"),
        ({"columns": {"a": "country"}, "features": ["a"]}, "must hold numbers"),
        ({"columns": {"Directorships": "1"}}, "cannot make"),
        ({"columns": {"a": "lag(gti)"}}, "has no years"),
        ({"samples": {"x": "age + 1"}}, "must be a condition"),
        ({"samples": {"x": "age > 200"}}, "is empty"),
    ],
)
def test_a_mistake_in_a_made_column_is_named(study, message):
    with pytest.raises(tk.InputError, match=message):
        load(**study)


def test_interactions_are_split_once_the_columns_are_known():
    def pieces(texts, columns):
        return [piece for text in texts for piece in ([text] if text in columns else text.split(":"))]

    boards = load(
        regressors=["age:female", "a:b"], categories=["country:firm_id"], columns={"a:b": "tenure"}, pieces=pieces
    )
    of_samples = ["executive", "independent"]
    assert list(boards.missing.index) == ["gti", "age", "female", "a:b", "country", "firm_id", *of_samples]


def test_a_feature_may_be_any_expression_though_it_also_serves_as_a_regressor():
    features = ["market_value / firm_age", "board_count()"]
    study = tk.open_study({"clustering": {"features": features}}, seats=MARKET.seats, firms=MARKET.firms, cache=False)
    assert list(study.main.fit().table.index) == ["Intercept", *features]


def test_a_count_that_is_named_like_an_identifier_is_refused_for_that_reason():
    seats = MARKET.seats.assign(DirectorNumber=MARKET.seats["age"])
    with pytest.raises(tk.InputError, match=r'named like an identifier.*numbers = \["DirectorNumber"\]'):
        load(seats, regressors=["DirectorNumber"])
    found = load(seats, data={"numbers": ["DirectorNumber"]}, regressors=["DirectorNumber"]).seats
    assert_allclose(found["DirectorNumber"], found["age"])
