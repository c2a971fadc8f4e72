"""What every benchmark shares: synthetic inputs, a clock and the record of one comparison."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

Outcome = TypeVar("Outcome")

FIRMS = (500, 5000)  # of a small market and a large one


@dataclass(frozen=True)
class Comparison:
    step: str
    data: str
    ours_seconds: float
    peer_seconds: float
    target: float | None  # the speed-up aimed for
    quality: str  # our objective beside the peer's
    peer_effort: str = "measured whole"  # or how the peer's time was scaled up from a part of the work


def timed(function: Callable[[], Outcome]) -> tuple[Outcome, float]:
    start = time.perf_counter()
    outcome = function()
    return outcome, time.perf_counter() - start


def growth_table(seconds: dict[int, pd.Series]) -> str:
    """The seconds by number of firms, and how many times longer the larger market takes."""
    table = pd.DataFrame({f"{firms:,} firms": each for firms, each in seconds.items()})
    return table.assign(growth=table.iloc[:, -1] / table.iloc[:, 0]).to_string(float_format="{:.2f}".format)


def synthetic_seats(
    firms: int, seed: int, seats_each: float = 7.3, dummies: int = 4
) -> tuple[pd.DataFrame, np.ndarray]:
    """Z-scores of seven features in overlapping types, repeated for each seat of a firm, and each seat's firm."""
    rng = np.random.default_rng(seed)
    types = rng.choice(5, firms, p=[0.35, 0.25, 0.2, 0.13, 0.07])
    continuous = rng.normal(0, 1.3, (5, 7 - dummies))[types] + rng.normal(size=(firms, 7 - dummies))
    binary = rng.random((firms, dummies)) < rng.uniform(0.05, 0.7, (5, dummies))[types]
    firm = np.repeat(np.arange(firms), 1 + rng.binomial(round(2 * (seats_each - 1)), 0.5, firms))
    table = pd.DataFrame(np.hstack([continuous, binary])[firm], columns=[f"x{j}" for j in range(1, 8)])
    return (table - table.mean()) / table.std(), firm
