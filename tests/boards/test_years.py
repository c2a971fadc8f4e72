import random
import tomllib
from datetime import date

import numpy as np
import pandas as pd
import pytest
from markets import VENDOR_YEARS, write_vendor_pair
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import toolkit as tk
from toolkit.boards.dataset import PANEL_ROLES
from toolkit.boards.load import load_boards
from toolkit.boards.seats.dates import OPEN, UNKNOWN, parse_date
from toolkit.boards.settings import DataSettings

APPOINTMENTS = """director_id,firm_id,chair,start,end
a,1,0,2008-03-01,2011-06-30
a,1,1,2010-01-01,2012-12-31
a,2,0,2011-12-31,
b,1,0,2009,2010-06
b,1,0,2012-02,9999-12-31
b,3,0,2005-05-05,current
c,2,1,2000-01-01,2009-01-01
"""
FIRMS = "firm_id,year,size\n1,2009,5\n1,2010,10\n1,2011,11\n1,2012,12\n2,2010,20\n2,2012,22\n"
PANEL = {"start_column": "start", "end_column": "end", "years": [2010, 2012]}


@pytest.fixture
def load(tmp_path):
    def loader(seats=APPOINTMENTS, firms=FIRMS, data=PANEL, **study):
        (tmp_path / "seats.csv").write_text(seats, encoding="utf-8")
        (tmp_path / "firms.csv").write_text(firms, encoding="utf-8")
        source = DataSettings(seats="seats.csv", firms="firms.csv", **data)
        return load_boards(source, tmp_path, **({"features": ["size"], "regressors": ["chair"]} | study))

    return loader


def rows(frame, *columns):
    return [tuple(row) for row in frame[["director_id", "firm_id", "year", *columns]].to_numpy().tolist()]


def test_appointments_become_seat_years(load):
    boards = load()
    assert boards.dataset.roles == PANEL_ROLES
    assert rows(boards.seats, "directorships", "chair", "size") == [
        ("a", "1", 2010, 1, 1, 10),
        ("a", "1", 2011, 2, 1, 11),
        ("a", "1", 2012, 2, 1, 12),
        ("b", "1", 2012, 2, 0, 12),
        ("a", "2", 2012, 2, 0, 22),
    ]
    # The chair's tenure runs from their first role, and the returner's from the return.
    assert_allclose(boards.seats["tenure"], [2.83, 3.83, 4.83, 0.91, 1.0], atol=0.01)
    assert len(boards.all_seats) == 9 and ("a", "2", 2011, 2) in rows(boards.all_seats, "directorships")
    assert "leaves out 4 seat-years at firms with no row" in boards.summary()
    assert boards.cautions[0].startswith("44% of the seat-years")


def test_yearly_rows_and_one_year_agree_with_appointments(load):
    panel = load()
    yearly = panel.all_seats.drop(columns="directorships")
    yearly["chair"] = ((yearly["director_id"] == "a") & (yearly["firm_id"] == "1")).astype(int)
    from_rows = load(yearly[::-1].to_csv(index=False), data={"years": [2010, 2012]})
    assert_frame_equal(from_rows.seats, panel.seats[from_rows.seats.columns])
    assert_frame_equal(from_rows.construction, panel.construction)
    single, cross_section = (
        load(data=PANEL | when) for when in ({"years": [2012, 2012]}, {"years": None, "year": 2012})
    )
    assert_frame_equal(single.seats, cross_section.seats, check_like=True)
    assert cross_section.dataset.roles.period is None


def test_roles_with_the_same_dates_give_one_result_in_any_order(load):
    header, tied = "director_id,firm_id,chair,start,end\n", ["a,1,0,2008,\n", "a,1,1,2008,\n"]
    assert_frame_equal(load(header + "".join(tied)).seats, load(header + "".join(tied[::-1])).seats)


def test_a_lag_follows_the_calendar_and_reaches_before_the_study(load):
    columns = {
        "last": "lag(size)",
        "before": "lag(last)",
        "was_chair": "lag(chair)",
        "seats_then": "lag(board_count())",
    }
    seats = load(columns=columns).seats
    assert_allclose(seats["last"], [5, 10, 11, 11, np.nan])
    assert_allclose(seats["before"], [np.nan, 5, 10, 10, 20])
    assert_allclose(seats["was_chair"], [0, 1, 1, np.nan, 0])
    assert_allclose(seats["seats_then"], [2, 1, 1, 1, 1])
    # Firm 2 had no seats in 2010, and has accounts for it.
    assert load(data=PANEL | {"years": None, "year": 2012}, features=["lag(size, 2)"]).seats[
        "lag(size, 2)"
    ].tolist() == [10, 10, 20]


@pytest.mark.parametrize(
    ("rule", "sizes"),
    [({}, [1, 3, 4]), ({"as_of": "04-30"}, [1, 2, 4]), ({"fiscal_year": "compustat"}, [2, 4])],
)
def test_accounts_count_in_a_year_by_the_stated_rule(load, rule, sizes):
    firms = "firm_id,datadate,size\n1,20100331,1\n1,20110331,2\n1,20111231,3\n1,20120331,4\n"
    seats = load(firms=firms, data=PANEL | {"year_column_in_firms": "datadate"} | rule).seats
    assert seats.loc[seats["director_id"] == "a", "size"].tolist() == sizes


@pytest.mark.parametrize(
    ("row", "extended"),
    [("d,1,0,1900-01-01,2011-12-31", 2), ("d,1,0,,", 3), ("d,1,0,2011,N", 2), ("d,1,0,2012-05-01,2010-05-01", 0)],
)
def test_a_date_in_doubt_needs_a_setting(load, row, extended):
    with pytest.raises(tk.InputError, match=r"row 9.*unknown_dates"):
        load(APPOINTMENTS + row)
    dropped, kept = (load(APPOINTMENTS + row, data=PANEL | {"unknown_dates": how}) for how in ("drop", "extend"))
    assert rows(dropped.seats) == rows(load().seats) and dropped.findings["detail"].str.contains("row 9").any()
    assert kept.seats["director_id"].eq("d").sum() == extended


def test_a_doubt_that_changes_no_count_passes(load):
    more = "d,1,0,1900-01-01,2003-01-01\ne,1,0,2011-03-01,2011-02-28\n"
    assert rows(load(APPOINTMENTS + more).seats) == rows(load().seats)


@pytest.mark.parametrize("names", ["start,end", "DateStartRole,DateEndRole", "就任日期,卸任日期", "d1,d2"])
def test_appointments_are_never_one_cross_section_unasked(load, names):
    seats = f"director_id,firm_id,chair,{names}\na,1,0,2001-01-01,2003-01-01\nb,1,1,2005-01-01,\na,2,1,2006-01-01,\n"
    with pytest.raises(tk.InputError, match=f'start_column = "{names.split(",")[0]}"'):
        load(seats, data={"year": 2012})
    assert len(load(seats, data={"year": 2012, "all_current": True}).seats) == 3


def test_appointments_in_excel_day_counts_are_not_one_cross_section(load):
    seats = "director_id,firm_id,chair,start,end\na,1,0,36892,37622\nb,1,1,38353,\na,2,1,38718,\n"
    with pytest.raises(tk.InputError, match='start_column = "start"'):
        load(seats, data={"year": 2012})
    with pytest.raises(tk.InputError, match="count days"):
        load(seats)


@pytest.mark.parametrize("form", ["31-Dec-{}", "31/12/{}", "Dec {}"])
def test_a_year_column_may_hold_dates_with_two_digit_years(load, form):
    firms = "firm_id,year,size\n" + "".join(f"{n},{form.format(year)},{n}{year}\n" for n in (1, 2) for year in (11, 12))
    seats = load("director_id,firm_id,chair\na,1,0\nb,2,1\n", firms, data={"year": 2012}).seats
    assert seats["size"].tolist() == [112, 212]


@pytest.mark.parametrize(
    "table",
    [
        "born,appointed\na,1,0,1940-01-01,1975-01-01\nb,1,1,1980-01-01,\na,2,1,1940-01-01,2006-01-01",
        "term_start,term_end\na,1,0,2010-06-01,2013-05-31\nb,1,1,2012-06-01,2015-05-31\na,2,1,2011-06-01,2014-05-31",
    ],
)
def test_other_pairs_of_dates_raise_no_question(load, table):
    assert len(load(f"director_id,firm_id,chair,{table}", data={"year": 2012}).seats) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": PANEL | {"years": None}}, "no year is chosen"),
        ({"data": PANEL | {"years": [1980, 1985]}, "firms": "firm_id,size\n1,1\n"}, "no appointment is held"),
        ({"data": {"years": [2010, 2012]}}, "needs the year of each seat"),
        ({"seats": APPOINTMENTS + "d,1,0,2010-02-30,"}, "'2010-02-30' in row 9"),
        ({"seats": APPOINTMENTS + "d,1,0,40179,"}, "count days"),
        ({"seats": APPOINTMENTS + "d,1,0,01/05/2010,"}, "date_order"),
        ({"seats": APPOINTMENTS + "d,1,0,13/05/2010,05/13/2011"}, "one way"),
        ({"firms": FIRMS + "1,2011,3\n"}, "row 4 and 8.*in each year"),
        ({"firms": FIRMS.replace("\n1,", "\nX,").replace("\n2,", "\nY,")}, "only 0 of the 3 firms"),
    ],
)
def test_bad_dates_and_years_are_named(load, change, message):
    with pytest.raises(tk.InputError, match=message):
        load(**change)


@pytest.mark.parametrize(
    ("spellings", "first", "last"),
    [
        (
            "2008-03-05|20080305|20080305.0|2008/3/5|05.03.2008|5/3/08|05MAR2008|5-Mar-08|March 5, 2008|5th March 2008"
            "|2008年3月5日|2008-03-05 00:00:00|2008-03-05T23:10:00+08:00|05mar2008:00:00:00|２００８－０３－０５",
            (2008, 3, 5),
            (2008, 3, 5),
        ),
        ("2008-02|200802|Feb 2008|02/2008|2008-02-00|20080299", (2008, 2, 1), (2008, 2, 29)),
        ("2008|2008.0|2008-00-00|20089999", (2008, 1, 1), (2008, 12, 31)),
    ],
)
def test_spellings_of_a_date(spellings, first, last):
    assert set(map(parse_date, spellings.split("|"))) == {(date(*first).toordinal(), date(*last).toordinal())}


def test_placeholders():
    assert all(parse_date(text) is OPEN for text in ["", "NA", "Curr", "9999-12-31", "31/12/2999", "99999999", "9999"])
    assert all(parse_date(text) is UNKNOWN for text in ["1900-01-01", "0000-00-00", "1899-12-30", "0001-01-01", "N"])
    assert not any(map(parse_date, ["31-Dec-99", "2008-13", "112/07/31", "7305", "soon 2008"]))


def test_any_text_gives_dates_or_a_message():
    rng, read = random.Random(0), 0
    parts = [*"0129-/. ,:T年月日²٣\x00", "00", "12", "31", "99", "2008", "9999", "1900", "feb", "May", "th", "9" * 90]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 6))) for _ in range(30_000)]
    spans = {text: span for text in texts if (span := parse_date(text, rng.choice(["dmy", "mdy"])))}
    assert all(span in (OPEN, UNKNOWN) or 0 <= span[1] - span[0] <= 365 for span in spans.values())
    source, readable = DataSettings(**PANEL, unknown_dates="extend"), list(spans)
    for _ in range(40):
        cells = {
            name: rng.choices(readable, k=5) + rng.choices(rng.choice([texts, readable])) for name in ("start", "end")
        }
        seats = pd.DataFrame({"director_id": list("abcabc"), "firm_id": list("xxxyyx"), "size": 1, **cells})
        try:
            read += len(load_boards(source, ".", features=["size"], regressors=[], seats=seats).seats) > 0
        except tk.InputError:
            continue
    assert read > 5


def test_a_vendor_pair_gives_the_true_counts(tmp_path):
    truth = write_vendor_pair(tmp_path, firms=60)
    source = DataSettings(
        seats="boardex.csv",
        firms="compustat.csv",
        director_id="DirectorID",
        firm_id="CompanyID",
        firm_link="CIKCode",
        firm_id_in_firms="cik",
        year_column_in_firms="fyear",
        start_column="DateStartRole",
        end_column="DateEndRole",
        years=(VENDOR_YEARS[0], VENDOR_YEARS[-1]),
        unknown_dates="drop",
    )
    boards = load_boards(source, tmp_path, features=["board_count()"], regressors=["year - YearOfBirth"])
    truth = truth.astype({"director": str, "firm": str}).rename(columns={"director": "director_id", "firm": "firm_id"})
    assert sorted(rows(boards.all_seats, "directorships")) == sorted(rows(truth, "directorships"))
    assert sorted(rows(boards.seats)) == sorted(rows(truth[truth["has_accounts"]]))


def test_norways_figures_by_year(reference_data):
    folder = reference_data / "norway"
    study = tomllib.loads((folder / "study.toml").read_text(encoding="utf-8"))
    boards = load_boards(
        DataSettings(**study["data"]), folder, features=["women", "oslo"], regressors=[], columns=study["columns"]
    )
    found = boards.by_year.assign(women=boards.seats.groupby("year")["women"].mean())
    expected = pd.read_csv(folder / "by-year.csv", index_col="year")[found.columns]
    assert_frame_equal(found, expected, atol=1e-6)
    assert boards.cautions == ()
