import tomllib

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.boards.draft.study_file import draft_study
from toolkit.boards.features import choose_columns
from toolkit.boards.load import load_boards
from toolkit.boards.settings import DataSettings


@pytest.fixture
def market():
    """Synthetic seats and firms, under the kind of names that vendors use."""
    rng = np.random.default_rng(0)
    firms = pd.DataFrame({"CompanyID": np.arange(100, 160), "Market Cap (USD)": rng.lognormal(5, 1.5, 60)})
    firms = firms.assign(Âge=rng.integers(1, 90, 60), Sector=rng.choice(["Bank", "Mine", "Shop"], 60))
    seats = pd.DataFrame({"DirectorID": np.concatenate([rng.choice(250, 6, replace=False) for _ in range(60)])})
    held = seats.groupby("DirectorID")["DirectorID"].transform("size")
    seats = seats.assign(
        DirectorName="Person " + seats["DirectorID"].astype(str),
        CompanyID=firms["CompanyID"].repeat(6).array,
        RoleName=["CEO", "Independent Director", "Non-Independent NED"] * 120,
        Gender=rng.choice(["M", "F"], 360),
        Founder=rng.choice(["Yes", "", ""], 360),
        TimeBrd=rng.uniform(0, 20, 360).round(1),
        TotCurrNoLstdBrds=rng.integers(1, 5, 360),
        Workload=held * 10 + rng.normal(0, 2, 360),
    )
    return seats, firms


def run_draft(files, folder):
    study = tomllib.loads(draft_study(files, folder))
    regressors = [term for terms in study["regression"].values() for term in terms]
    features, samples = study["clustering"]["features"], study["samples"]
    folder.mkdir()
    return study, load_boards(
        DataSettings(**study["data"]), folder, features=features, regressors=regressors, samples=samples
    )


@pytest.mark.parametrize("layout", ["two files", "one file", "one workbook", "years and repeats"])
def test_the_draft_loads_and_offers_no_leak(tmp_path, market, layout):
    seats, firms = market
    files, joined = [tmp_path / "a.csv"], seats.merge(firms)
    if layout == "two files":
        files.append(tmp_path / "b.dta")
        firms.to_csv(files[0], index=False)
        seats.to_stata(files[1], write_index=False)
    elif layout == "one workbook":
        files = [tmp_path / "a.xlsx"]
        with pd.ExcelWriter(files[0]) as book:
            firms.to_excel(book, sheet_name="Firms", index=False)
            seats.to_excel(book, sheet_name="Seats", index=False)
    elif layout == "one file":
        joined.to_csv(files[0], index=False)
    else:
        parts = [("2007", joined), ("2008", joined), ("2008", joined.head(3)), ("2009", joined.head(30))]
        pd.concat(part.assign(AnnualReportDate=f"{year}-12-01") for year, part in parts).to_csv(files[0], index=False)
    study, boards = run_draft(files, tmp_path / "study")
    assert (study["data"]["director_id"], study["data"]["firm_id"]) == ("DirectorID", "CompanyID")
    assert study["clustering"]["features"] == ["log(Market Cap (USD))", "Âge"]
    assert study["regression"]["director"] == ["category(RoleName)", "category(Gender)", "Founder", "TimeBrd"]
    assert study["regression"]["controls"] == ["category(Sector)"]
    assert {name: rows.sum() for name, rows in boards.samples.items()} == {
        "all": 360,
        "outside": 240,
        "independent": 120,
    }


def test_a_draft_needs_something_to_cluster(tmp_path, market):
    market[0].to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(tk.InputError, match="nothing to cluster"):
        draft_study([tmp_path / "a.csv"], tmp_path)


def test_each_column_is_used_or_explained():
    rows = np.arange(30)
    used = {"size": rows**2, "family": rows % 2, "sector": ["a", "b", "c"] * 10}
    unused = {
        "identifier": [f"F{row}" for row in rows],
        "free text": [f"met the board on day {row}" for row in rows],
        "date": [f"2008-01-{row + 1:02}" for row in rows],
        "constant": 1,
        "mostly missing": np.where(rows < 5, rows, np.nan),
    }
    columns = choose_columns(pd.DataFrame(used | {f"{reason}s": cells for reason, cells in unused.items()}))
    assert columns.kinds == {"size": "numeric", "family": "binary", "sector": "nominal"}
    assert list(columns.left_out.values()) == list(unused)


def test_a_stray_word_is_refused():
    with pytest.raises(tk.InputError, match="'n/k' in row 2"):
        choose_columns(pd.DataFrame({"size": ["1", "2", "n/k", "4"], "age": [3, 1, 4, 1]}))
