"""Build seats.csv and firms.csv for Taiwan's listed boards from five public filings. README.md gives the rules."""

import argparse
import html
import sys
from pathlib import Path

import pandas as pd
import pooch

ADDRESS = "https://raw.githubusercontent.com/polaryang/Long_Dragon/9667b5a773acdfb380aa937b5df95957e5eda09a/"
FILINGS = {
    "t187ap11_L.csv": "429e48b8331e11fbf6abc06921c59ffa5b9e5a106bacbe18492e8c0d05b4dc5c",
    "t187ap11_O.csv": "3043fcbdcf5f83dcd4e80d7b3b5cd6f562b3399f2c24e74a0e0dc898eb248b1e",
    "t187ap03_L.csv": "34e9bffb8f6cd030cc45be474be90a1f288651cce4ca3de4fee744537856f40d",
    "t187ap03_O.csv": "677356a049744f53c4b783a48ef7604dc4d76a229a57a6b5a572af3234a22131",
    "TDCC_OD_1-5.csv": "50ee56edffccc08576c66ed4a49f51a48daf223c26ddba2f7083a4f8e067aada",
}
AS_OF = pd.Timestamp("2023-07-31")
STATE = "財政部|經濟部|交通部|行政院|國家發展基金|國軍退除役|[市縣]政府"  # ministries, state funds, local governments
# Company, limited, fund, bank, investment, foundation, and the Japanese and English forms.
LEGAL_PERSON = rf"{STATE}|公司|有限|基金|銀行|投資|法人|會社|(?i:\b(?:LTD|LIMITED|INC|LLC|CORP|CORPORATION)\b)"
BIG_FOUR = "勤業眾信|資誠|安侯建業|安永"  # Deloitte, PwC, KPMG, EY
ROLES = ["independent", "chair", "vice_chair", "corporate_rep", "executive", "general_manager"]


def download(folder: Path, address: str = ADDRESS, hashes: dict[str, str] = FILINGS) -> None:
    for name, digest in hashes.items():
        pooch.retrieve(address + name, f"sha256:{digest}", fname=name, path=folder)


def build(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The seats and the firms."""
    insiders = pd.concat([read(folder / f"t187ap11_{market}.csv") for market in "LO"], ignore_index=True)
    profiles = pd.concat(
        read(folder / f"t187ap03_{market}.csv").assign(main_board=market == "L") for market in "LO"
    ).set_index("公司代號")
    shares = profiles["已發行普通股數或TDR原股發行股數"].astype("int64")
    rows = insider_rows(insiders, shares)
    seats = seat_table(rows)
    return seats, firm_table(seats, rows, profiles, shares, read(folder / "TDCC_OD_1-5.csv"))


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    return table.apply(lambda column: column.str.strip())


def insider_rows(insiders: pd.DataFrame, shares: pd.Series) -> pd.DataFrame:
    """A row for each title that an insider holds."""
    firm, title = insiders["公司代號"], insiders["職稱"]
    name = insiders["姓名"].map(html.unescape).str.normalize("NFKC").str.strip()
    represents = title.str.contains("法人代表人")
    # A legal person's representative is filed in the next row, and people's names rarely exceed three characters.
    represented = represents.groupby(firm).shift(-1, fill_value=False) & ~represents & (name.str.len() > 3)
    return pd.DataFrame(
        {
            "firm_id": firm,
            "name": name,
            "on_board": title.str.contains("董事") & (name != ""),
            "legal_person": name.str.contains(LEGAL_PERSON) | represented,
            "independent": title.str.contains("獨立"),
            "chair": title.str.startswith("董事長"),
            "vice_chair": title.str.startswith("副董事長"),
            "corporate_rep": represents & title.str.contains("董事"),
            "executive": title.str.contains("經理|協理|副理|主管"),
            "general_manager": title == "總經理本人",
            "own_pct": 100 * pd.to_numeric(insiders["目前持股"]) / firm.map(shares),
            "related_pct": 100 * pd.to_numeric(insiders["內部人關係人目前持股合計"]) / firm.map(shares),
            "has_pledged": pd.to_numeric(insiders["設質股數"]) > 0,
        }
    )


def seat_table(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each firm and person on its board, with a number in place of the name."""
    people, keys = rows[~rows["legal_person"]], ["firm_id", "name"]
    holdings = people[people["on_board"]].groupby(keys)[["own_pct", "related_pct", "has_pledged"]].max()
    seats = people.groupby(keys)[ROLES].max().join(holdings, how="right").reset_index()
    numbers = pd.factorize(seats.pop("name"))[0] + 1
    seats.insert(0, "director_id", [f"D{number:05}" for number in numbers])
    return seats


def firm_table(
    seats: pd.DataFrame, rows: pd.DataFrame, profiles: pd.DataFrame, shares: pd.Series, depository: pd.DataFrame
) -> pd.DataFrame:
    def years_since(column: str) -> pd.Series:
        return (AS_OF - pd.to_datetime(profiles[column], format="%Y%m%d")).dt.days / 365.25

    def tier(number: int, column: str) -> pd.Series:
        return pd.to_numeric(depository[depository["持股分級"] == str(number)].set_index("證券代號")[column])

    boards = seats.groupby("firm_id")
    # A representative's own shares are not the board's: the legal person is the member.
    members = rows[rows["on_board"] & ~rows["corporate_rep"]].drop_duplicates(["firm_id", "name"])
    columns = {
        "main_board": profiles["main_board"],
        "industry_code": profiles["產業別"],
        "foreign_registered": profiles["外國企業註冊地國"].str.match("[A-Z]"),
        "firm_age": years_since("成立日期"),
        "years_listed": years_since("上市日期"),
        "paid_in_capital_twd": profiles["實收資本額"].astype("int64"),
        "shares_issued": shares,
        "big4_auditor": profiles["簽證會計師事務所"].str.contains(BIG_FOUR),
        "board_size": boards.size(),
        "independent_share": boards["independent"].mean(),
        "chair_is_gm": (seats["chair"] & seats["general_manager"]).groupby(seats["firm_id"]).any(),
        "state_director": members["name"].str.contains(STATE).groupby(members["firm_id"]).any(),
        "board_own_pct": members.groupby("firm_id")["own_pct"].sum(),
        "large_holder_pct": tier(15, "占集保庫存數比例%"),
        "n_shareholders": tier(17, "人數"),
    }
    firms = boards.size().index
    return pd.DataFrame({name: column.reindex(firms) for name, column in columns.items()}).reset_index()


def write(table: pd.DataFrame, path: Path) -> None:
    flags = dict.fromkeys(table.select_dtypes(bool).columns, int)
    table.astype(flags).round(4).to_csv(path, index=False, encoding="utf-8", lineterminator="\n")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="folder", type=Path, help="read the filings here instead of downloading them")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent, help="where to write the two tables")
    options = parser.parse_args(arguments)
    folder = options.folder or options.out / "filings"
    try:
        if options.folder is None:
            download(folder)
        seats, firms = build(folder)
    except (OSError, ValueError, KeyError) as error:
        print(f"The filings could not be read: {error}", file=sys.stderr)
        print(f"Save {', '.join(FILINGS)} from {ADDRESS} in a folder, and name it with --from.", file=sys.stderr)
        return 2
    options.out.mkdir(parents=True, exist_ok=True)
    write(seats, options.out / "seats.csv")
    write(firms, options.out / "firms.csv")
    print(
        f"{len(seats):,} seats of {seats['director_id'].nunique():,} directors at {len(firms):,} firms: {options.out}"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
