"""Random streams named by their purpose, so that no result depends on the order in which work is done."""

from zlib import crc32

import numpy as np

from toolkit.core.errors import check_count


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """An independent generator for each purpose, such as ``stream(seed, "kmeans", k)``.

    Draw one row of numbers for each start, and start i is the same start whether 100 or 500 are run.
    """
    check_count("seed", seed, least=0)
    key = tuple(crc32(part.encode()) if isinstance(part, str) else int(part) for part in purpose)
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=key))


def child_seed(seed: int, *purpose: str | int) -> int:
    """A seed for a function or library that takes a number and not a generator."""
    return int(stream(seed, *purpose).integers(2**31 - 1))
