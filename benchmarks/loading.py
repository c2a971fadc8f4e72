"""Time to load and audit two million synthetic seats, and as many seat-years: python benchmarks/loading.py"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.boards.load import load_boards
from toolkit.boards.settings import DataSettings

FIRMS, SEATS_EACH, DIRECTORS = 250_000, 8, 1_500_000
PANEL_FIRMS, PLACES, YEARS = 10_000, 10, range(2000, 2020)


def write_market(folder: Path) -> None:
    rng = np.random.default_rng(0)
    count = FIRMS * SEATS_EACH
    firms = pd.DataFrame(rng.lognormal(size=(FIRMS, 7)).round(4)).add_prefix("x")
    firms.insert(0, "firm_id", [f"{firm:07}" for firm in range(FIRMS)])
    seats = pd.DataFrame(rng.integers(2, size=(count, 6))).add_prefix("flag")
    # Consecutive numbers from a random start never repeat within a board.
    directors = np.repeat(rng.integers(DIRECTORS, size=FIRMS), SEATS_EACH) + np.tile(np.arange(SEATS_EACH), FIRMS)
    seats["director_id"] = "D" + pd.Series(directors).astype("str")
    seats["firm_id"] = firms["firm_id"].repeat(SEATS_EACH).array
    seats["age"] = rng.integers(30, 85, count)
    seats["tenure"] = rng.exponential(6, count).round(2)
    firms.to_csv(folder / "firms.csv", index=False)
    seats.to_csv(folder / "seats.csv", index=False)


def load(folder: Path) -> str:
    start = time.process_time()
    boards = load_boards(
        DataSettings(seats="seats.csv", firms="firms.csv"),
        folder,
        features=[f"log(x{j})" for j in range(7)],
        regressors=["age", "tenure", *(f"flag{j}" for j in range(6))],
        samples={"all": {}, "outside": {"flag0": 0}, "independent": {"flag1": 1}},
    )
    return f"{len(boards.seats):,} seats in {time.process_time() - start:.1f} CPU seconds"


def write_panel(folder: Path) -> None:
    """Each place on a board passes through eight appointments, over about fifty years."""
    rng = np.random.default_rng(0)
    days = rng.gamma(3, 800, (PANEL_FIRMS * PLACES, 8)).astype(int) + 30
    ends = np.datetime64("1990-01-01") + days.cumsum(axis=1).ravel()
    starts, today = ends - days.ravel() + 1, np.datetime64("2020-06-30")
    people = rng.integers(len(starts) // 2, size=len(starts))
    seats = pd.DataFrame(
        {
            "director_id": people + 1,
            "firm_id": np.arange(PANEL_FIRMS).repeat(PLACES * 8) + 1,
            "gender": np.where(people % 5, "M", "F"),
            "born": 1930 + people % 40,
            "start": starts.astype(str),
            "end": np.where(ends > today, "9000-01-01", ends.astype(str)),
        }
    )
    firms = pd.MultiIndex.from_product([range(1, PANEL_FIRMS + 1), YEARS], names=["firm_id", "year"]).to_frame()
    firms = firms.assign(at=rng.lognormal(6, 2, len(firms)).round(2), ni=rng.normal(10, 50, len(firms)).round(2))
    seats[starts <= today].to_csv(folder / "seats.csv", index=False)
    firms.to_csv(folder / "firms.csv", index=False)


def load_panel(folder: Path) -> str:
    start = time.process_time()
    dates = {"start_column": "start", "end_column": "end", "years": (YEARS[1], YEARS[-1])}
    boards = load_boards(
        DataSettings(seats="seats.csv", firms="firms.csv", **dates),
        folder,
        columns={"roa": "winsor(ni / at, 0.01)", "women": "board_mean(gender == 'F')", "age": "year - born"},
        features=["log(at)", "lag(roa)", "women", "board_count()"],
        regressors=["age", "tenure", "gender"],
        samples={"all": {}, "older": "age > 60"},
    )
    return f"{len(boards.seats):,} seat-years from appointments in {time.process_time() - start:.1f} CPU seconds"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for write, timed in ((write_market, load), (write_panel, load_panel)):
            write(Path(scratch))
            print(timed(Path(scratch)))
