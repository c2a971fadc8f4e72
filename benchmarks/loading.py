"""Time to read, join and audit two million synthetic seats: python benchmarks/loading.py"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.boards.load import load_boards
from toolkit.boards.settings import DataSettings

FIRMS, SEATS_EACH, DIRECTORS = 250_000, 8, 1_500_000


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_market(Path(scratch))
        print(load(Path(scratch)))
