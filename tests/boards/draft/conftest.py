import tomllib

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.boards.draft.study_file import draft_study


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


class Draft:
    """A drafted study file, from tables or from paths."""

    def __init__(self, folder, *tables, **options):
        files = [each if not isinstance(each, pd.DataFrame) else folder / f"{at}.csv" for at, each in enumerate(tables)]
        for table, file in zip(tables, files, strict=True):
            if table is not file:
                table.to_csv(file, index=False)
        self.text, self.path = draft_study(files, folder, **options), folder / "study.toml"
        self.path.write_text(self.text, encoding="utf-8")
        self.study = tomllib.loads(self.text)
        self.data, self.regression = self.study["data"], self.study["regression"]
        self.features = self.study["clustering"]["features"]
        self.terms = " ".join(term for terms in self.regression.values() for term in terms)

    def opened(self):
        return tk.open_study(self.path, quick=True)


@pytest.fixture
def draft(tmp_path):
    return lambda *tables, **options: Draft(tmp_path, *tables, **options)


@pytest.fixture(scope="session")
def example():
    market = tk.example_market(5, firms=400)
    return market.seats, market.firms[["firm_id", "gti", "firm_age", "market_value"]]
