import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import toolkit as tk
from toolkit.boards.load import load_boards
from toolkit.boards.result import check_report
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.codes import missing_codes

MARKET = tk.example_market(firms=200)
SEATS, FIRMS = MARKET.seats, MARKET.firms
FIRST_OF_NINE_BOARDS = SEATS.drop_duplicates("firm_id").index[:9]


def load(seats=SEATS, firms=FIRMS, **data):
    study = {"features": ["gti", "log(market_value)"], "regressors": ["age"]}
    return load_boards(DataSettings(**data), ".", seats=seats, firms=firms, **study)


def numbered(first):
    return SEATS.assign(director_id=(pd.factorize(SEATS["director_id"], sort=True)[0] + first).astype(str))


@pytest.mark.parametrize("code", [-99, -99.99, -88, 99999, -999999, 999, -9])
def test_a_code_among_measurements_needs_a_setting(code):
    firms = FIRMS.assign(gti=FIRMS["gti"].mask(FIRMS.index < 21, code))
    with pytest.raises(tk.InputError, match=rf"'gti' is {code} in row 0, 1.*missing = \[{code}\].*numbers"):
        load(firms=firms)
    assert load(firms=firms, missing=[code]).seats["firm_id"].nunique() == 179
    assert load(firms=firms, numbers=["gti"]).seats["firm_id"].nunique() == 200


def test_codes_are_found_beside_each_other_and_in_single_precision():
    assert missing_codes(pd.Series([-99, -88, -88, *range(20, 70), 999])) == [-99, -88, 999]
    assert len(missing_codes(pd.Series([-99.99, 0.1, -0.2, 0.4], dtype="float32"))) == 1


@pytest.mark.parametrize(
    "values",
    [[-1, -1, 0, 1], [-1, -1, 1], [0, 1, 2, 3, 9], [*range(30, 86), 88, 99, 99], [1, 50, 999, 4000], [0, 99, 99, 100]],
)
def test_ordinary_numbers_are_no_codes(values):
    assert missing_codes(pd.Series(values)) == []


def test_no_column_of_real_data_is_taken_for_a_code(reference_data):
    files = [*reference_data.glob("[tnc]*/*.csv"), *reference_data.glob("labelled/*.csv")]
    columns = [column for file in files for _, column in pd.read_csv(file).items()]
    assert len(columns) > 80 and not any(map(missing_codes, columns))


@pytest.mark.parametrize("mark", ["0", "-99", "TBA", "999999"])
@pytest.mark.parametrize("clean", [SEATS, numbered(1)], ids=["coded", "numbered"])
def test_a_placeholder_is_not_one_busy_director(clean, mark):
    seats = clean.assign(director_id=clean["director_id"].mask(clean.index.isin(FIRST_OF_NINE_BOARDS), mark))
    with pytest.raises(tk.InputError, match=f"director '{mark}' holds 9 seats.*unknown_directors"):
        load(seats)
    boards = load(seats, unknown_directors=[mark])
    assert len(boards.seats) == len(boards.all_seats) == len(seats) - 9 and boards.missing["directorships"] == 9
    assert load(seats, unknown_directors=[]).seats["director_id"].eq(mark).sum() == 9


def test_directors_may_be_numbered_from_zero():
    seats = numbered(0)
    three = seats["director_id"].value_counts().loc[lambda held: held == 3].index[0]
    assert len(load(seats.replace({"director_id": {"0": three, three: "0"}})).seats) == len(seats)


@pytest.mark.parametrize("respell", [lambda ids: ids.str.lstrip("0"), lambda ids: ids.str[:3] + " " + ids.str[3:]])
def test_two_spellings_of_a_director_need_a_setting(respell):
    clean = SEATS.assign(director_id="00" + SEATS["director_id"].str[1:])
    mixed = clean.assign(director_id=clean["director_id"].where(clean.index % 2 == 0, respell(clean["director_id"])))
    with pytest.raises(tk.InputError, match="similar_ids"):
        load(mixed)
    means = [load(mixed, similar_ids=how).seats["directorships"].mean() for how in ("same", "different")]
    assert means[0] == load(clean).seats["directorships"].mean() > means[1]


def test_seats_at_firms_with_no_row_count_and_are_left_out():
    whole, part = load(), load(firms=FIRMS.iloc[60:])
    assert_frame_equal(part.seats, whole.seats[whole.seats["firm_id"] > "F060"].reset_index(drop=True))
    assert_frame_equal(part.all_seats, whole.all_seats)
    assert "no row in The firms table" in check_report(part) and "no row in the firms table" in part.cautions[0]


def test_a_heavy_loss_is_a_caution_with_its_cause_and_its_bias():
    small = FIRMS["market_value"] < FIRMS["market_value"].quantile(0.9)
    boards = load(firms=FIRMS.assign(gti=FIRMS["gti"].mask(small)))
    lost = SEATS["firm_id"].isin(FIRMS["firm_id"][small])
    assert f"{lost.mean():.0%} of the seats" in boards.cautions[0] and f"“gti” ({lost.sum():,})" in boards.cautions[0]
    assert "log(market_value)" in boards.cautions[1]
    sizes = np.log(FIRMS["market_value"]).groupby(small).mean()
    assert boards.attrition.loc["log(market_value)", ["kept", "dropped"]].tolist() == pytest.approx(sizes.tolist())


def test_the_cautions_say_which_counts_were_used_and_how_people_were_matched():
    assert load().cautions == () and load(MARKET.joined()[[*SEATS, "directorships"]]).cautions == ()
    given = SEATS.assign(directorships=MARKET.joined()["directorships"] + 1)
    assert "counted from the seats" in load(given).cautions[0]
    assert "not counted from the seats" in load(given, directorships="directorships").cautions[0]
    for letters, family in (("abcdefghij", "Tan, "), ("明華國文志建美玉秀英", "陳")):
        names = family + SEATS["director_id"].str[1:].str.translate(str.maketrans("0123456789", letters))
        assert "matched by name" in load(SEATS.assign(director_id=names)).limits[0]


@pytest.mark.parametrize("name", ["year", "Period", "Reptdt", "年度"])
def test_several_years_are_never_merged_into_one(name):
    seats = pd.concat([SEATS.assign(**{name: year}) for year in (2007, 2008)], ignore_index=True)
    with pytest.raises(tk.InputError, match=r"different years.*years = \[2007, 2008\]"):
        load(seats, repeated_seats="merge")


def test_a_year_that_is_only_partly_filed_is_a_caution():
    seats = pd.concat([SEATS.assign(year=2007), SEATS.assign(year=2008), SEATS.iloc[:300].assign(year=2009)])
    assert load(seats, years=(2007, 2008)).cautions == ()
    assert "half as many seats in 2009" in load(seats, years=(2007, 2009)).cautions[0]
