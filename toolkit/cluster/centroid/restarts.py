"""What k-means and k-medoids share: the draws behind their starts, and the record of the best."""

from dataclasses import dataclass

import numpy as np

from toolkit.core.streams import stream

CANDIDATES = 4  # rows tried for each seed
SAME = 1e-9  # objectives this close, relatively, differ only by rounding


@dataclass(frozen=True, eq=False)
class BestStarts:
    labels: np.ndarray  # (ks, rows)
    objective: np.ndarray  # (ks,)
    reached: np.ndarray  # (ks,) how many starts ended at that objective; one that left the race is not counted
    restarts: int
    screened: int | None = None  # the size of the sample on which the starts ran, if it was not all rows

    def notes(self, ks: list[int]) -> tuple[str, ...]:
        lone = np.array(ks)[self.reached == 1]
        if self.restarts == 1 or not len(lone):
            return ()
        where = f"k = {lone[0]}" if len(lone) == 1 else f"{len(lone)} values of k, the smallest being {lone[0]},"
        return (f"At {where} only one of the {self.restarts:,} starts reached the best, so a better fit may exist.",)


def seed_draws(seed: int, name: str, restarts: int, k: int) -> np.ndarray:
    """(starts, k, candidates) uniform numbers. A start's are the same whatever the number of starts and of seeds."""
    return np.stack([stream(seed, name, centre).random((restarts, CANDIDATES)) for centre in range(k)], axis=1)
