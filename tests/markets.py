"""Synthetic markets that are awkward in the ways that real ones are. Every firm and person is invented."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

import toolkit as tk

STRUCTURELESS_STUDY = """\
title = "A synthetic market with no types"
synthetic = true

[data]
seats = "seats.csv"
firms = "firms.csv"

[clustering]
features = ["log(assets)", "return_on_assets", "leverage", "sales_growth", "listed", "state_owned"]

[regression]
director = ["age", "female", "partner", "ceo_or_chair"]
firm = ["log(assets)", "return_on_assets", "leverage", "sales_growth", "listed", "state_owned"]
"""


def write_structureless(folder, seed=0, firms=900):
    """A study of one cloud of fat-tailed ratios, with two 0/1 features at 9% and 4% and no gap. Returns its path."""
    market, rng = tk.example_market(seed, types=1, firms=firms), np.random.default_rng(seed)
    normal = rng.multivariate_normal(np.zeros(4), 0.75 * np.eye(4) + 0.25, firms)
    ratios = normal[:, 1:] / np.sqrt(rng.chisquare(5, (firms, 3)) / 5)
    columns = {
        "firm_id": market.firms["firm_id"],
        "assets": np.exp(6 + 1.4 * normal[:, 0]),
        "return_on_assets": 0.04 + 0.07 * ratios[:, 0],
        "leverage": 0.5 - 0.12 * ratios[:, 1],
        "sales_growth": 0.05 + 0.15 * ratios[:, 2],
        "listed": (rng.permutation(firms) < 0.09 * firms).astype(int),
        "state_owned": (rng.permutation(firms) < 0.04 * firms).astype(int),
    }
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).round(4).to_csv(folder / "firms.csv", index=False)
    market.seats.to_csv(folder / "seats.csv", index=False)
    (folder / "study.toml").write_text(STRUCTURELESS_STUDY, encoding="utf-8")
    return folder / "study.toml"


VENDOR_YEARS = range(2012, 2020)
_EXECUTIVE_ROLES = ["CEO", "Chairman/CEO", "President/CEO", "Executive Chairman", "Executive VP/CFO"]
_OUTSIDE_ROLES = {"Independent Director": 0.8, "Director - SD": 0.12, "Lead Independent Director": 0.08}
_INDUSTRIES = [(1311, 10), (2834, 35), (3674, 45), (3714, 25), (4911, 55), (5812, 25), (6020, 40), (7372, 45)]


def write_vendor_pair(folder, seed=0, firms=150, current="9000-01-01", unknown=("1900-01-01", "9999-12-31")):
    """boardex.csv and compustat.csv, in those vendors' columns and codes.

    They share only the SEC's CIK, which one pads with zeros and the other leaves blank for private firms. Returns the
    true seats on each 31 December, of appointments whose dates are known, with `directorships` and `has_accounts`.
    """
    rng = np.random.default_rng(seed)
    companies = pd.DataFrame(
        {
            "CompanyID": rng.choice(3_000_000, firms, replace=False) + 1,
            "CompanyName": [f"INVENTED {number} INC" for number in range(firms)],
            "CIKCode": pd.array(rng.choice(1_700_000, firms, replace=False) + 1_000, "Int64"),
            "OrgType": np.where(rng.random(firms) < 0.12, "Private", "Quoted"),
        }
    )
    companies.loc[companies["OrgType"] == "Private", "CIKCode"] = pd.NA
    accounts = _compustat(companies.dropna().sample(frac=0.93, random_state=seed), rng)
    roles = _roles(companies, rng)
    undated = rng.choice(3, len(roles), p=[0.98, 0.01, 0.01] if unknown else [1, 0, 0])

    held = [
        (role.DirectorID, role.CompanyID, role.CIKCode, year)
        for role in roles[undated == 0].itertuples()
        for year in VENDOR_YEARS
        if role.start <= date(year, 12, 31) <= role.end
    ]
    truth = pd.DataFrame(held, columns=["director", "firm", "cik", "year"]).drop_duplicates(ignore_index=True)
    truth["directorships"] = truth.groupby(["director", "year"])["firm"].transform("size")
    filed = set(zip(accounts["cik"].astype(int), accounts["fyear"], strict=True))
    truth["has_accounts"] = [
        each in filed for each in zip(truth.pop("cik").astype("Int64").fillna(0), truth["year"], strict=True)
    ]

    start, end = roles.pop("start").map(str), roles.pop("end").map(str)
    still_held = end > "2020-06-30"
    roles["DateStartRole"], roles["DateEndRole"] = start, end.mask(still_held, current)
    roles["DateStartRoleFlag"] = np.select([undated == 1, start.str.endswith("-01")], [75, 20], 10)
    roles["DateEndRoleFlag"] = np.select([undated == 2, still_held], [80, 40], 10)
    if unknown:
        roles.loc[undated == 1, "DateStartRole"], roles.loc[undated == 2, "DateEndRole"] = unknown
    folder.mkdir(parents=True, exist_ok=True)
    roles.sort_values("DirectorID").to_csv(folder / "boardex.csv", index=False)
    accounts.to_csv(folder / "compustat.csv", index=False)
    return truth


def _roles(companies, rng):
    """Each place on a board passes from one person to the next. Some change roles, or hold two at once."""
    count = 22 * len(companies)
    identifiers, appeal = rng.choice(2_000_000, count, replace=False) + 1, np.cumsum(rng.lognormal(0, 1, count))
    gender, born = rng.choice(["M", "F"], count, p=[0.84, 0.16]), rng.integers(1935, 1975, count)
    qualifications = rng.poisson(2, count)
    rows = []
    for company in companies.to_dict("records"):
        for place in range(rng.integers(5, 12)):
            start = date(1998, 1, 1) + timedelta(int(rng.integers(4000)))
            while start < date(2020, 6, 1):
                end = start + timedelta(int(rng.gamma(2.5, 1200)) + 90)
                who, executive = np.searchsorted(appeal, rng.random() * appeal[-1]), place < 2
                outside = rng.choice(list(_OUTSIDE_ROLES), p=list(_OUTSIDE_ROLES.values()))
                spells = [(rng.choice(_EXECUTIVE_ROLES) if executive else outside, start, end)]
                if rng.random() < 0.2 and (change := start + (end - start) / 2) < date(2020, 6, 1):
                    first_ends = change if rng.random() < 0.6 else end
                    later = "Executive Chairman" if executive else "Independent Chairman"
                    spells = [(spells[0][0], start, first_ends), (later, change, end)]
                person = {"DirectorName": f"Invented Person {who}", "DirectorID": identifiers[who]}
                traits = {"Gender": gender[who], "YearOfBirth": born[who], "NoQuals": qualifications[who]}
                for name, begins, ends in spells:
                    role = {"RoleName": name, "BrdPosition": "Yes", "NED": "No" if executive else "Yes"}
                    rows.append(person | company | role | traits | {"start": begins, "end": ends})
                start = end.replace(day=1) if rng.random() < 0.4 else end
    return pd.DataFrame(rows).astype({"CIKCode": "Int64"})


def _compustat(companies, rng):
    rows = []
    gvkeys = np.sort(rng.choice(190_000, len(companies), replace=False)) + 1_000
    for gvkey, company in zip(gvkeys, companies.itertuples(), strict=True):
        month = rng.choice([12, 6, 9, 3, 1], p=[0.68, 0.1, 0.09, 0.08, 0.05])
        sich, gsector = _INDUSTRIES[rng.integers(len(_INDUSTRIES))]
        size, debt, margin = rng.normal(6.5, 2.1), rng.beta(1.5, 4), rng.normal(0.02, 0.06)
        first, last = rng.choice([2012, 2014, 2016], p=[0.8, 0.1, 0.1]), rng.choice([2019, 2017], p=[0.85, 0.15])
        fixed = {
            "indfmt": "INDL",
            "consol": "C",
            "popsrc": "D",
            "datafmt": "STD",
            "tic": "".join(rng.choice(list("ABCDEFGHKLMPRSTUVWXYZ"), 4)),
            "cusip": f"{rng.integers(10**5):05}{rng.choice(list('01EKP'))}10{rng.integers(10)}",
            "conm": company.CompanyName,
            "curcd": "USD",
            "fyr": month,
            "exchg": rng.choice([11, 12, 14, 19], p=[0.4, 0.08, 0.45, 0.07]),
            "cik": f"{company.CIKCode:010}",
            "costat": "A" if last == 2019 else "I",
            "sich": sich,
            "gsector": gsector,
            "naicsh": 100 * sich + 110_010,
            "state": rng.choice(["CA", "NY", "TX", "IL", "MA"]),
        }
        for fyear in range(first, last + 1):
            size += rng.normal(0.05, 0.15)
            assets = np.exp(size)
            figures = {
                "at": assets,
                "ceq": assets * (0.62 - debt + rng.normal(0, 0.08)),
                "csho": np.sqrt(assets) * rng.lognormal(0.5, 0.3),
                "dltt": assets * debt * (debt > 0.08),
                "emp": assets * rng.lognormal(-6, 0.5) if rng.random() > 0.04 else np.nan,
                "ni": assets * (margin + 0.04 * rng.standard_t(3)),
                "sale": assets * rng.lognormal(-0.4, 0.5),
                "xrd": assets * rng.lognormal(-3, 0.5) if gsector in (35, 45) else np.nan,
                "prcc_f": rng.lognormal(1.5 + 0.25 * size, 0.5),
            }
            # A year that ends by May is named for the calendar year in which it began.
            ends = pd.Timestamp(fyear + (month <= 5), month, 1) + pd.offsets.MonthEnd()
            rows.append({"gvkey": f"{gvkey:06}", "datadate": f"{ends:%Y%m%d}", "fyear": fyear} | fixed | figures)
    return pd.DataFrame(rows).round(3)
