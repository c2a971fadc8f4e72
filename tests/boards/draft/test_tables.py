"""Who is who, and which rows count in which years."""

import numpy as np
import pandas as pd
import pytest
from markets import write_vendor_pair

import toolkit as tk

KEYS = ["director_id", "firm_id", "year"]


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vendors")
    truth = write_vendor_pair(folder, seed=3, firms=100)
    return truth, *(pd.read_csv(folder / name, dtype=str) for name in ("boardex.csv", "compustat.csv"))


def assert_counts(boards, truth):
    def counts(seats, keys):
        return seats.astype(dict.fromkeys(keys, int)).set_index(keys)["directorships"].to_dict()

    assert counts(boards.all_seats, KEYS) == counts(truth, ["director", "firm", "year"])
    assert boards.construction.loc["At firms in the firms table", "seats"] == truth["has_accounts"].sum()


def test_a_vendors_pair_gives_the_true_counts(draft, vendors):
    truth, boardex, compustat = vendors
    made = draft(compustat, boardex)
    study = made.opened()
    study.check()
    assert_counts(study.boards, truth)
    assert (made.data["firm_link"], made.data["firm_id_in_firms"]) == ("CIKCode", "cik")
    assert made.features[:2] == ["log(at)", "ceq_to_at"] and list(study.samples) == ["all", "outside", "independent"]
    assert len(study.boards.seats) > 0.95 * truth["has_accounts"].sum() and "Flag" not in made.terms


def test_roles_off_the_board_and_second_versions_of_accounts_do_not_count(draft, vendors):
    truth, boardex, compustat = vendors
    managers = boardex.head(200).assign(BrdPosition="No", DirectorID=boardex["DirectorID"].tail(200).array)
    banks = compustat[compustat["gsector"] == "40"].assign(indfmt="FS", sale=None)
    assert_counts(draft(pd.concat([boardex, managers]), pd.concat([banks, compustat])).opened().boards, truth)


def test_many_unknown_dates_are_left_to_the_user(draft, vendors):
    _, boardex, compustat = vendors
    made = draft(boardex.assign(DateStartRole=boardex["DateStartRole"].mask(boardex.index % 5 == 0)), compustat)
    assert "TO SETTLE" in made.text and "unknown_dates" not in made.data


@pytest.mark.parametrize("layout", ["two files", "one file", "one workbook"])
def test_any_layout_loads_and_offers_no_leak(draft, tmp_path, market, layout):
    seats, firms = market
    files = [seats.merge(firms)]
    if layout == "two files":
        files = [firms, tmp_path / "b.dta"]
        seats.to_stata(files[1], write_index=False)
    elif layout == "one workbook":
        files = [tmp_path / "a.xlsx"]
        with pd.ExcelWriter(files[0]) as book:
            firms.to_excel(book, sheet_name="Firms", index=False)
            seats.to_excel(book, sheet_name="Seats", index=False)
    made = draft(*files)
    assert (made.data["director_id"], made.data["firm_id"]) == ("DirectorID", "CompanyID")
    assert made.features == ["log(Market Cap (USD))", "Âge"]
    assert made.regression["director"] == ["category(RoleName)", "category(Gender)", "Founder", "TimeBrd"]
    assert made.regression["controls"] == ["category(Sector)"]
    sizes = {name: rows.sum() for name, rows in made.opened().boards.samples.items()}
    assert sizes == {"all": 360, "outside": 240, "independent": 120}


def stacked(example, column, values):
    """Three years in one table, of which the last is only partly filed."""
    seats = example[0].merge(example[1])
    return pd.concat(
        part.assign(**{column: value}) for part, value in zip([seats, seats, seats[:99]], values, strict=True)
    )


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Period", ["FY2007", "FY2008", "FY2009"]),
        ("Reptdt", ["2007-12-31", "2008-12-31", "2009-12-31"]),
        ("boekjaar", [2007, 2008, 2009]),
        ("stichtag", ["31.12.2007", "31.12.2008", "31.12.2009"]),
    ],
)
def test_years_are_known_by_their_values(draft, example, column, values):
    made = draft(stacked(example, column, values))
    assert (made.data["year_column"], made.data["years"]) == (column, [2007, 2008])
    held = example[0]["director_id"].value_counts()
    assert made.opened().boards.seats["directorships"].mean() == pytest.approx((held**2).sum() / held.sum())


def test_periods_that_may_be_years_are_asked_about(draft, example):
    table = stacked(example, "wave", [1, 2, 3])
    made = draft(table)
    assert "'wave', draft again with --year" in made.text.replace("\n#", "") and "repeated_seats" not in made.data
    with pytest.raises(tk.InputError, match="is repeated"):
        made.opened()
    assert draft(table, year="wave").data["years"] == [1, 2]


def test_a_year_or_a_span_can_be_chosen(draft, example):
    table = stacked(example, "年度", [2007, 2008, 2009])
    assert draft(table, year="2007").data["year"] == 2007
    assert draft(table, year="2008-2009").data["years"] == [2008, 2009]
    for year, message in {"1999": "no row is of 1999", "2009-2007": "first and then", "when": "no column"}.items():
        with pytest.raises(tk.InputError, match=message):
            draft(table, year=year)
    with pytest.raises(tk.InputError, match="found no years"):
        draft(*example, year="2008")


def test_repeats_are_never_merged_unasked(draft, example):
    made = draft(pd.concat([example[0], example[0].head(3)]), example[1])
    assert "TO SETTLE" in made.text and "repeated_seats" not in made.data


def test_appointments_are_known_by_their_values(draft):
    market = tk.example_panel(2, firms=80, years=5)
    names = {"start": "d1", "end": "d2", "year": "t"}
    made = draft(market.appointments.rename(columns=names), market.accounts.rename(columns=names))
    assert [made.data[key] for key in ("start_column", "end_column", "years")] == ["d1", "d2", [2016, 2020]]
    assert len(made.opened().boards.all_seats) == len(market.seats)
    assert {"debt_to_assets", "research_to_assets"} <= set(made.features)


@pytest.mark.parametrize("together", [True, False])
def test_row_numbers_and_strange_names_hide_nobody(draft, tmp_path, example, together):
    names, files = {"director_id": "pers", "firm_id": "yritys"}, []
    for at, table in enumerate([example[0].merge(example[1])] if together else example):
        files.append(tmp_path / f"r{at}.csv")
        table.rename(columns=names).set_axis(np.arange(len(table)) + 1).to_csv(files[-1])
    made = draft(*files)
    assert (made.data["director_id"], made.data["firm_id"], made.features[0]) == ("pers", "yritys", "gti")
    assert "firm_id_in_firms" not in made.data


def test_two_readings_are_asked_about_and_the_options_settle_them(draft, example):
    seats = example[0].merge(example[1]).rename(columns={"director_id": "a", "firm_id": "b"})
    seats["c"] = np.random.default_rng(0).permutation(seats["a"])
    with pytest.raises(tk.InputError, match="not clear who is who"):
        draft(seats)
    assert draft(seats, director_id="A", firm_id="b").data["director_id"] == "a"
    with pytest.raises(tk.InputError, match="no column 'person'"):
        draft(seats, director_id="person")


def test_norway_and_taiwan_draft_into_studies_that_pass_the_check(draft, reference_data):
    norway = draft(*(reference_data / "norway" / name for name in ("firms.csv", "appointments.csv")))
    assert (norway.data["years"], norway.features) == ([2002, 2010], ["oslo", "board_size", "female_share"])
    norway.opened().check()
    taiwan = draft(*(reference_data / "taiwan-2023" / name for name in ("seats.csv", "firms.csv")))
    assert "category(industry_code)" in taiwan.regression["controls"] and "board_size" in " ".join(taiwan.features)
    taiwan.opened().check()
