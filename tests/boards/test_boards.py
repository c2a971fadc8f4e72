import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import toolkit as tk
from toolkit.boards.load import load_boards
from toolkit.boards.result import check_report
from toolkit.boards.settings import DataSettings

SEATS = """director_id,firm_id,role,age
a,007,Chair,60
b,007,Member,
a,NA,Member,60
c,NA,Chair,45
b,12,Chair,50
d,12,member,70
"""
FIRMS = "firm_id,size\n007,10\nNA,20\n12,40\n"
STUDY = {
    "features": ["log(size)"],
    "regressors": ["age", "role"],
    "samples": {"all": {}, "chairs": {"role": ["chair"]}},
}


@pytest.fixture
def load(tmp_path):
    def loader(seats=SEATS, firms=FIRMS, data=None, **study):
        (tmp_path / "seats.csv").write_text(seats, encoding="utf-8")
        (tmp_path / "firms.csv").write_text(firms or "", encoding="utf-8")
        source = DataSettings(seats="seats.csv", firms=firms and "firms.csv", **(data or {}))
        return load_boards(source, tmp_path, **(STUDY | study))

    return loader


def test_seats_are_counted_before_any_is_left_out(load):
    boards = load()
    assert boards.seats[["director_id", "firm_id", "directorships", "role", "size"]].to_numpy().tolist() == [
        ["a", "007", 2, "Chair", 10],
        ["b", "12", 2, "Chair", 40],
        ["d", "12", 1, "Member", 40],
        ["a", "NA", 2, "Member", 20],
        ["c", "NA", 1, "Chair", 20],
    ]
    assert boards.samples["chairs"].tolist() == [True, True, False, False, True]
    assert boards.construction.to_numpy().tolist() == [[6, 4, 3], [5, 4, 3], [5, 4, 3], [3, 3, 3]]
    assert boards.missing.to_dict() == {"size": 0, "age": 1, "role": 0}
    assert "lack 'age': 1 (seats.csv, row 3)" in check_report(boards)


def test_row_order_headers_and_lost_zeros_change_nothing(load):
    _, *rows = SEATS.replace("007", "7").splitlines()
    assert_frame_equal(load("\n".join(["Director ID,FIRM_ID, Role ,AGE", *rows[::-1]])).seats, load().seats)


def test_dataframes_give_the_result_of_files(load, tmp_path):
    expected = load().seats
    seats = tk.read_table(tmp_path / "seats.csv").set_axis([0] * 6)
    firms = tk.read_table(tmp_path / "firms.csv").set_index("firm_id")
    first, second = (load_boards(DataSettings(), tmp_path, **STUDY, seats=seats, firms=f) for f in (firms, firms * 2))
    assert_frame_equal(first.seats, expected)
    assert [first.hashes[name] == second.hashes[name] for name in ("seats", "firms")] == [True, False]


def test_one_year_is_counted_alone(load):
    seats = "director_id,firm_id,FY,size\na,1,FY2007,5\na,2,FY2007,6\na,1,FY2008,7\nb,2,FY2008,8\n"
    study = {"regressors": [], "samples": {"all": {}}}
    with pytest.raises(tk.InputError, match=r'row 2 and 4.*year_column = "FY"'):
        load(seats, None, **study)
    boards = load(seats, None, {"year": 2008, "year_column": "FY"}, **study)
    assert boards.seats[["directorships", "size"]].to_numpy().tolist() == [[1, 7], [1, 8]]


def test_repeats_merge_only_when_they_agree(load):
    merge = {"repeated_seats": "merge"}
    assert_frame_equal(load(SEATS + "a,007,Chair,60\n", data=merge).seats, load().seats)
    with pytest.raises(tk.InputError, match=r"row 2 and 8.*differ in 'age'"):
        load(SEATS + "a,007,Chair,61\n", data=merge)


def test_given_counts_replace_counting(load):
    boards = load(data={"directorships": "age"}, regressors=[])
    assert boards.seats["directorships"].tolist() == [60, 50, 70, 60, 45]
    with pytest.raises(tk.InputError, match=r"0\.0 in row 5.*add 1"):
        load(SEATS.replace("45", "0"), data={"directorships": "age"}, regressors=[])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"regressors": ["agee"]}, "seats.csv or firms.csv.*Did you mean 'age'"),
        ({"data": {"firm_id": "firm"}}, "seats.csv: there is no column 'firm'"),
        ({"seats": SEATS.replace("45", "forty")}, "seats.csv: column 'age'.*'forty' in row 5"),
        ({"seats": SEATS.replace("0\n", "0 years\n")}, "column 'age' looks like numbers"),
        ({"seats": SEATS.replace("45", "05")}, "codes or amounts"),
        ({"seats": SEATS.replace("member", "NA")}, "'NA' in row 7.*missing = "),
        ({"seats": SEATS + "a,NA,Chair,1\n"}, "seats.csv: .*'a' at firm 'NA' is repeated, in row 4 and 8"),
        ({"seats": SEATS.replace("NA", "na")}, "firm 'na' in row 4.*not in firms.csv, which has 'NA'"),
        ({"seats": SEATS + ",12,Chair,1\n"}, "no identifier in row 8"),
        ({"seats": SEATS + "1.23E+11,12,Chair,1\n"}, "rounded"),
        ({"firms": FIRMS + "12,3\n"}, "firms.csv: firm '12' is in row 4 and 5"),
        ({"firms": FIRMS.replace("20", "0")}, r"firms.csv: log\(size\) needs values above 0.*row 3"),
        ({"firms": FIRMS.replace("size", "age"), "features": ["age"]}, "also in firms.csv"),
        ({"features": ["role"]}, "must hold numbers"),
        ({"regressors": ["log(directorships)"]}, "which the study explains"),
        ({"samples": {"x": {"role": ["Chair", "Membr"]}}}, "Did you mean 'Member'"),
        ({"samples": {"x": {"role": "Chair", "age": 70}}}, "sample 'x'.*is empty"),
    ],
)
def test_bad_input_names_its_place(load, change, message):
    with pytest.raises(tk.InputError, match=message):
        load(**change)


def test_code_in_a_study_is_never_run(load, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for study in ({"features": [code]}, {"samples": {"x": {code: 1}}}, {"samples": {"x": {"role": code}}}):
        with pytest.raises(tk.InputError, match="never run as code"):
            load(**study)
    assert not (tmp_path / "ran").exists()


def test_the_audit_finds_what_was_planted(tmp_path):
    firm = np.repeat(np.arange(40), 5)
    seats = pd.DataFrame(
        {"director_id": [f"d{i}" for i in range(200)], "firm_id": firm, "age": 40 + np.arange(200) % 9}
    )
    seats = seats.assign(size=firm + 1.0, debt=firm / 40, state=firm < 10)
    study = {"features": ["size", "state"], "regressors": ["age", "debt"], "samples": {"all": {}}}
    seats.loc[5, "director_id"] = "d0"
    assert load_boards(DataSettings(), tmp_path, **study, seats=seats).findings.empty

    seats = seats.assign(size=np.exp(firm / 3), state=firm == 0)
    seats.loc[seats.index[:60:5], "director_id"] = "d0"
    seats.loc[1, ["director_id", "size"]] = "Vacant", 2.0
    seats.loc[11, "debt"] = 0.9
    boards = load_boards(DataSettings(), tmp_path, **study, seats=seats)
    planted = ["'size' differs within firm 0", "'debt' differs within firm 2", "'Vacant' counts", "d0 (12)"]
    for phrase in [*planted, "Try log(size)", "only 1 of 40 firms"]:
        assert phrase in check_report(boards)
    assert boards.uneven_features == ("size",)


def test_firm_values_typed_once_for_each_board_are_refused(load):
    with pytest.raises(tk.InputError, match=r"only one seat of each firm.*row 3 and 5"):
        load("director_id,firm_id,size\na,1,5\nb,1,\na,2,7\nc,2,\n", None, regressors=[], samples={})


def test_a_column_of_yeses_and_blanks_costs_no_seats(load):
    seats = "director_id,firm_id,female\na,12,Yes\nb,12,\n"
    with pytest.raises(tk.InputError, match="blank_is_no"):
        load(seats, regressors=["female"], samples={})
    boards = load(seats, data={"blank_is_no": ["female"]}, regressors=["female"], samples={})
    assert boards.seats["female"].tolist() == [1, 0]


def test_the_default_samples_are_those_that_the_columns_allow(load):
    boards = load("director_id,firm_id,Executive\na,12,1\nb,12,0\n", regressors=[], samples=None)
    assert boards.sample_rules == {"all": {}, "outside": {"executive": 0}}
    assert boards.sample_columns == ("executive",)
    assert boards.dataset.people[boards.samples["outside"]].tolist() == ["b"]


@pytest.mark.parametrize("rule", [{"Role": ["chair", "member"]}, "not contains(role, 'manager')"])
def test_rows_can_be_ignored_before_counting(load, rule):
    firms = "firm_id,size,format\n007,10,INDL\nNA,20,INDL\n12,40,INDL\n12,41,FS\n"
    boards = load(SEATS + "a,12,Manager,60\n", firms, {"seat_rows": rule, "firm_rows": {"format": "INDL"}})
    assert_frame_equal(boards.seats.drop(columns="format"), load().seats)
    assert "that seat_rows leaves out before counting: 1" in check_report(boards)
