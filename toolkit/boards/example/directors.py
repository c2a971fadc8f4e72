"""The directors of the synthetic markets: their traits, and the planted effects of those on their seats."""

import numpy as np
import pandas as pd

from toolkit.boards.dataset import DIRECTOR
from toolkit.boards.example.firms import identifiers, spread_over
from toolkit.core.streams import stream

# A director's expected number of seats is exp(traits x effects), which is never below 1 at the ages drawn.
_SEED_0_EFFECTS = {
    "Intercept": -0.04,
    "age": 0.004,
    "tenure": 0.0,
    "founder": 0.0,
    "civil_servant": 0.25,
    "ceo_or_chair": 0.1,
    "cfo_or_coo": 0.0,
    "partner": 0.3,
    "academic": 0.15,
    "female": -0.08,
    "degree": 0.05,
}
YOUNGEST, OLDEST = 31, 82
# Of every 608 directors with several seats, how many hold 2, 3, ..., 12.
SEVERAL = np.array([322, 125, 69, 41, 22, 12, 7, 4, 3, 2, 1])
_ATTRACTION = 0.75  # a seat's odds of being at the busy type grow as its holder's seats, to this power

EXECUTIVE, INDEPENDENT, OTHER = range(3)
# main occupation: share of directors, and the chances that their first seat is executive, and else independent
_OCCUPATIONS = {
    "ceo_or_chair": (0.25, 0.85, 0.4),
    "cfo_or_coo": (0.09, 0.85, 0.4),
    "civil_servant": (0.05, 0.02, 0.85),
    "partner": (0.09, 0.02, 0.9),
    "academic": (0.035, 0.02, 0.9),
    "other": (0.485, 0.3, 0.62),
}


def draw_directors(count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Each director's traits, and the role of their first seat."""
    shares, executive, independent = np.array(list(_OCCUPATIONS.values())).T
    occupation = spread_over(shares, count, rng)
    works_as = {name: occupation == j for j, name in enumerate(_OCCUPATIONS)}
    learned = works_as["partner"] | works_as["academic"] | works_as["civil_servant"]
    traits = works_as | {
        "age": np.clip(rng.normal(53 + 6 * works_as["civil_servant"], 9.5), YOUNGEST, OLDEST).round(),
        "founder": rng.random(count) < np.where(works_as["ceo_or_chair"], 0.36, 0.03 * ~learned),
        "female": spread_over(np.array([0.929, 0.071]), count, rng),
        "degree": rng.random(count) < np.where(learned, 0.97, 0.7),
    }
    directors = pd.DataFrame({name: traits[name] for name in _SEED_0_EFFECTS if name in traits}).astype(np.int64)
    directors.insert(0, DIRECTOR, identifiers("D", count))
    outside_role = np.where(rng.random(count) < independent[occupation], INDEPENDENT, OTHER)
    return directors, np.where(rng.random(count) < executive[occupation], EXECUTIVE, outside_role)


def planted_effects(directors: pd.DataFrame, seed: int) -> pd.Series:
    """Other seeds than 0 draw effects of their own, which give these directors as many seats in all."""
    usual = pd.Series(_SEED_0_EFFECTS, name="effect").rename_axis("term")
    if seed == 0:
        return usual
    rng, effects = stream(seed, "example", "effects"), usual.copy()
    callings = ["founder", *(name for name in _OCCUPATIONS if name != "other")]
    while True:
        effects[callings] = rng.permutation([0, 0, *rng.integers(8, 33, len(callings) - 2) / 100])
        effects[["age", "female", "degree"]] = rng.integers([0, -10, 0], [5, -3, 9]) / [1000, 100, 100]
        excess = _expected_seats(directors, effects).mean() / _expected_seats(directors, usual).mean()
        effects["Intercept"] = round(effects["Intercept"] - np.log(excess), 3)
        if effects["Intercept"] + YOUNGEST * effects["age"] + effects["female"] >= 0:
            return effects


def chance_of_several(directors: pd.DataFrame, effects: pd.Series) -> np.ndarray:
    """The chance of holding several seats that makes the expected count exactly exp(traits x effects)."""
    return (_expected_seats(directors, effects) - 1) / np.average(np.arange(1, len(SEVERAL) + 1), weights=SEVERAL)


def further_roles(count: int, rng: np.random.Generator) -> np.ndarray:
    """The roles of seats after a director's first."""
    return np.where(rng.random(count) < 0.8, INDEPENDENT, OTHER)


def fill_places(
    held: np.ndarray, at_busy_type: np.ndarray, leaning: np.ndarray, appeal: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each seat's place. Busy directors go to the busy type; apart from that, `leaning` is matched to `appeal`."""
    drawn_there = np.zeros(len(held), dtype=bool)
    drawn_there[np.argsort(-_ATTRACTION * np.log(held) - rng.logistic(size=len(held)))[: at_busy_type.sum()]] = True
    leaning, appeal = leaning + rng.normal(0, 0.5, len(held)), appeal + rng.normal(0, 0.5, len(held))
    place = np.empty(len(held), dtype=np.intp)
    place[np.lexsort([leaning, drawn_there])] = np.lexsort([appeal, at_busy_type])
    return place


def _expected_seats(directors: pd.DataFrame, effects: pd.Series) -> np.ndarray:
    return np.exp(
        effects["Intercept"] + sum(effects[name] * directors[name].to_numpy() for name in directors.columns[1:])
    )
