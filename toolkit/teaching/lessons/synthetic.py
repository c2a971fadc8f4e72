"""Small synthetic data sets whose truth is known. None depends on the study, so what a lesson says of them holds."""

import tomllib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from toolkit.boards.example.market import example_market
from toolkit.boards.example.panel.market import example_panel
from toolkit.boards.example.panel.text import study_file
from toolkit.core.streams import stream
from toolkit.study.opening import open_study
from toolkit.study.study import Study


def blobs(sizes: Sequence[int] = (100, 100, 100), apart: float = 6, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Round groups of unit spread on a circle, each `apart` from the next: the points (x, y), and each one's group."""
    angles = 2 * np.pi * np.arange(len(sizes)) / len(sizes)
    radius = apart / (2 * np.sin(np.pi / max(len(sizes), 2)))
    groups = np.repeat(np.arange(len(sizes)), sizes)
    centres = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return _points(centres[groups] + stream(seed, "blobs").normal(size=(len(groups), 2)), groups)


def stripes(size: int = 150, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Two long, thin groups that lie side by side: the points (x, y), and each one's group."""
    groups = np.repeat([0, 1], size)
    rng = stream(seed, "stripes")
    along, across = rng.uniform(-3, 3, 2 * size), rng.normal(2 * groups - 1, 0.2)
    return _points(np.column_stack([along - across, along + across]), groups)


def noise(rows: int = 500, numeric: int = 3, yes_no: int = 4, seed: int = 0) -> pd.DataFrame:
    """Independent columns: standard normal ones, then 0/1 ones that are 1 in about a fifth of the rows."""
    numbers = {f"number {j}": stream(seed, "numbers", j).normal(size=rows) for j in range(1, numeric + 1)}
    coins = {f"coin {j}": stream(seed, "coins", j).binomial(1, 0.2, rows) for j in range(1, yes_no + 1)}
    return pd.DataFrame(numbers | coins)


def random_boards(directors: int = 3000, firms: int = 600, seed: int = 0) -> pd.DataFrame:
    """Seats dealt out at random, so that no kind of firm has busier directors.

    The columns are director_id, firm_id, directorships, and the firm's features x and y.
    """
    rng = stream(seed, "random boards")
    held = np.minimum(rng.geometric(0.6, directors), firms)
    firm = np.concatenate([rng.choice(firms, count, replace=False) for count in held])
    director, (x, y) = np.repeat(np.arange(directors), held), rng.normal(size=(2, firms))
    return pd.DataFrame(
        {"director_id": director, "firm_id": firm, "directorships": held[director], "x": x[firm], "y": y[firm]}
    )


def two_kinds_of_firm(size: int = 5000, seed: int = 0) -> pd.DataFrame:
    """Directors whose seats depend on their age alone, and are older at old firms: kind, age and directorships."""
    rng = stream(seed, "two kinds")
    old = np.repeat([True, False], size)
    age = np.clip(rng.normal(np.where(old, 60, 50), 8), 30, 85).round()
    held = 1 + rng.poisson(np.exp(0.02 * (age - 30)) - 1)
    return pd.DataFrame({"kind": np.where(old, "Old firms", "Young firms"), "age": age, "directorships": held})


def example_seats() -> pd.DataFrame:
    """The seats of the synthetic example market, with their firms' columns and the firm's planted `type`."""
    market = example_market()
    return market.joined().assign(type=lambda seats: seats["firm_id"].map(market.types))


def panel_study() -> Study:
    """A study of the synthetic market over eight years, at less than the usual effort."""
    market = example_panel()
    settings = tomllib.loads(study_file(market.years))
    settings["clustering"] |= {"max_k": 8, "restarts": 20}
    return open_study(settings, seats=market.appointments, firms=market.accounts)


def _points(values: np.ndarray, groups: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
    return pd.DataFrame(values, columns=["x", "y"]), pd.Series(groups + 1, name="group")
