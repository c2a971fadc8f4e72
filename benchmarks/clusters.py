"""How often the verdict, and Hopkins' statistic, say "clusters": of one cloud, and of true clusters.

    python benchmarks/clusters.py [TABLES] [SHAPE...]

Each of TABLES synthetic tables of each shape (4 by default) has 300 firms. Hopkins' statistic is taken of every fourth.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd

import toolkit as tk

FIRMS = 300


def bell(rng: np.random.Generator, columns: int = 5, correlation: float = 0.4) -> np.ndarray:
    shared = np.sqrt(correlation) * rng.normal(size=(FIRMS, 1))
    return shared + np.sqrt(1 - correlation) * rng.normal(size=(FIRMS, columns))


def heavy(rng: np.random.Generator, df: int) -> np.ndarray:
    return bell(rng) / np.sqrt(rng.chisquare(df, (FIRMS, 1)) / df)


def zero_inflated(rng: np.random.Generator) -> np.ndarray:
    z = bell(rng, 7)
    return np.column_stack([z[:, :2], np.maximum(z[:, 2], 0), np.exp(0.6 * z[:, 3:5]) * (z[:, 5:] > [-0.3, 0.4])])


def with_dummies(rng: np.random.Generator) -> np.ndarray:
    z = bell(rng, 7)
    return np.column_stack([z[:, :2], np.exp(z[:, 2]), z[:, 3:] > [0, 0.5, 1.3, 1.8]])


def mixed(rng: np.random.Generator) -> pd.DataFrame:
    z = bell(rng, 7)
    return pd.DataFrame(z[:, :3]).assign(
        family=z[:, 3] > 0.3,
        state=z[:, 4] > 1.4,
        region=np.array(list("cadb"))[np.digitize(z[:, 5], [-0.8, 0, 0.9])],
        sector=np.array(list("xyz"))[(z[:, :3] + rng.gumbel(size=(FIRMS, 3))).argmax(axis=1)],
        grade=pd.Categorical(np.digitize(z[:, 6], [-1, 0, 1]), ordered=True),
    )


def survey(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(np.array(list("bca"))[np.digitize(bell(rng, 6), [-0.4, 0.6])])


def ratios(rng: np.random.Generator) -> np.ndarray:
    """Accounts over a common, skewed denominator."""
    z = bell(rng, 5, 0.3)
    return np.column_stack([z[:, 0], (1 + z[:, 1:]) / np.exp(0.7 * z[:, :1]), rng.random((FIRMS, 2)) < [0.09, 0.04]])


def funnel(rng: np.random.Generator) -> np.ndarray:
    """Small firms vary more than large ones."""
    z = bell(rng, 4, 0.2)
    return np.column_stack([z[:, 0], z[:, 1:] * np.exp(-0.4 * z[:, :1])])


def curved(rng: np.random.Generator) -> np.ndarray:
    z = bell(rng, 4, 0.2)
    return np.column_stack([z[:, :3], z[:, 3] + 0.5 * z[:, 0] ** 2])


def seats(rng: np.random.Generator) -> pd.DataFrame:
    firms = with_dummies(rng)
    firm = np.repeat(np.arange(FIRMS), 3 + rng.poisson(np.exp(1 + 0.4 * firms[:, 0])))
    return pd.DataFrame(firms[firm]).assign(firm=firm)


def panel(rng: np.random.Generator) -> pd.DataFrame:
    """Eight years of firms that hardly move, with inflation."""
    firm, year = np.tile(np.arange(FIRMS), 8), np.repeat(np.arange(8), FIRMS)
    values = bell(rng)[firm] + rng.normal(0, 0.1, (len(firm), 5))
    values[:, 0] += year
    return pd.DataFrame(values).assign(state=(rng.random(FIRMS) < 0.1)[firm], firm=firm, year=year)


def types(rng: np.random.Generator, count: int, apart: float, idle: int, rare: float = 0) -> np.ndarray:
    """Equally distant types in count - 1 columns, turned at random."""
    corners = np.linalg.svd(np.eye(count) - 1 / count)[0][:, :-1] * apart / np.sqrt(2)
    centres = corners @ np.linalg.qr(rng.normal(size=(count - 1, count - 1)))[0]
    columns = [centres[rng.integers(count, size=FIRMS)] + rng.normal(size=(FIRMS, count - 1))]
    columns += [rng.normal(size=(FIRMS, idle)), *([rng.permutation(FIRMS)[:, None] < rare * FIRMS] if rare else [])]
    return np.hstack(columns)


def unequal_types(rng: np.random.Generator) -> np.ndarray:
    kind = rng.choice(3, FIRMS, p=[0.75, 0.18, 0.07])
    centres = np.array([[0, 0, 0, 0], [4, 4, 0, 0], [0, 4, 4, 4]])
    return centres[kind] + rng.normal(size=(FIRMS, 4)) * np.array([0.8, 1, 1.3])[kind, None]


def classes(rng: np.random.Generator) -> pd.DataFrame:
    """Three kinds of respondent, each of which gives its own answer to a question four times in five."""
    own = rng.random((FIRMS, 6)) < 0.7
    return pd.DataFrame(
        np.array(list("abc"))[np.where(own, rng.integers(3, size=(FIRMS, 1)), rng.integers(3, size=own.shape))]
    )


def mixed_types(rng: np.random.Generator) -> pd.DataFrame:
    numbers = types(rng, 4, 4.5, 0)
    return pd.DataFrame(numbers).assign(sector=np.array(list("xyz"))[(numbers + rng.gumbel(size=(FIRMS, 3))).argmax(1)])


SHAPES: dict[str, tuple[Callable[[np.random.Generator], object], str]] = {
    "normal": (bell, "euclidean"),
    "two columns": (lambda rng: bell(rng, 2), "euclidean"),
    "uniform": (lambda rng: rng.random((FIRMS, 3)), "euclidean"),
    "skewed": (lambda rng: np.exp(0.8 * bell(rng)), "euclidean"),
    "t6": (lambda rng: heavy(rng, 6), "euclidean"),
    "t3": (lambda rng: heavy(rng, 3), "euclidean"),
    "zero-inflated": (zero_inflated, "euclidean"),
    "ratings": (lambda rng: np.clip(np.round(1.2 * bell(rng)), -2, 2), "euclidean"),
    "dummies": (with_dummies, "euclidean"),
    "ratios": (ratios, "euclidean"),
    "shares": (lambda rng: rng.dirichlet([2, 3, 1, 4], FIRMS), "euclidean"),
    "funnel": (funnel, "euclidean"),
    "curved": (curved, "euclidean"),
    "seats": (seats, "euclidean"),
    "panel": (panel, "euclidean"),
    "recoded": (lambda rng: tk.recode(mixed(rng).drop(columns="grade")).astype(float), "euclidean"),
    "mixed": (mixed, "gower"),
    "survey": (survey, "matching"),
    "four types": (lambda rng: types(rng, 4, 4.5, 0, 0.02), "euclidean"),
    "two types": (lambda rng: types(rng, 2, 6, 3), "euclidean"),
    "three types": (lambda rng: types(rng, 3, 3.5, 2, 0.03), "euclidean"),
    "unequal types": (unequal_types, "euclidean"),
    "mixed types": (mixed_types, "gower"),
    "classes": (classes, "matching"),
}


def verdicts(shape: str, seed: int) -> dict[str, bool | None]:
    make, measure = SHAPES[shape]
    table = pd.DataFrame(make(np.random.default_rng([seed, *shape.encode()])))
    firm, year = (table.pop(name) if name in table else None for name in ("firm", "year"))
    bands = tk.noise_bands(table, tk.Plan(measure=measure), groups=firm, periods=year, bands=False, seed=seed)
    if seed % 4:
        return {"verdict": bands.beats_noise}
    scaled = tk.scale(table, periods=year) if measure == "euclidean" else table
    first_look = tk.tendency(scaled, groups=firm, measure=measure, seed=seed)
    return {"verdict": bands.beats_noise, "Hopkins": first_look.beats_noise}


if __name__ == "__main__":
    tables = int(sys.argv[1]) if sys.argv[1:] else 4
    for shape in sys.argv[2:] or SHAPES:
        with tk.workers(1):
            found = pd.DataFrame([verdicts(shape, seed) for seed in range(tables)])
        print(f"{shape:14}", *(f"{name} {found[name].sum()} of {found[name].count()}" for name in found), flush=True)
