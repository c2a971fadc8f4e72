"""The directors of the synthetic market, the number of seats each holds, and where they sit."""

import numpy as np
import pandas as pd

from toolkit.boards.dataset import DIRECTOR, FIRM
from toolkit.boards.example.firms import BUSY_TYPE, FIRM_TYPES, FIRMS, identifiers, spread_over
from toolkit.core.streams import stream

DIRECTORS = 3_816

# A director's expected number of seats is exp(traits x effects), which is never below 1 at the ages drawn.
EFFECTS = {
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
_YOUNGEST, _OLDEST = 31, 82
# Of every 608 directors with several seats, how many hold 2, 3, ..., 12.
_SEVERAL = np.array([322, 125, 69, 41, 22, 12, 7, 4, 3, 2, 1])
_ATTRACTION = 0.75  # a seat's odds of being at the busy type grow as its holder's seats, to this power

_EXECUTIVE, _INDEPENDENT, _OTHER = range(3)
_LEAST_ON_A_BOARD = (1, 2, 0)
# main occupation: share of directors, and the chances that their first seat is executive, and else independent
_OCCUPATIONS = {
    "ceo_or_chair": (0.25, 0.85, 0.4),
    "cfo_or_coo": (0.09, 0.85, 0.4),
    "civil_servant": (0.05, 0.02, 0.85),
    "partner": (0.09, 0.02, 0.9),
    "academic": (0.035, 0.02, 0.9),
    "other": (0.485, 0.3, 0.62),
}


def draw_seats(firms: pd.DataFrame, kind: np.ndarray, seed: int) -> pd.DataFrame:
    rng = stream(seed, "example", "seats")
    directors, first_role = _draw_directors(round(DIRECTORS * len(firms) / FIRMS), rng)
    held = _draw_seat_counts(directors, rng)
    holder = np.repeat(np.arange(len(directors)), held)
    role = np.where(rng.random(len(holder)) < 0.8, _INDEPENDENT, _OTHER)
    role[np.cumsum(held) - held] = first_role

    seats = directors.iloc[holder].reset_index(drop=True)
    tenure = np.minimum(rng.gamma(2, 2.8, len(seats)), np.minimum(seats["age"] - 25, 30)).round(1).to_numpy()
    firm = np.empty(len(seats), dtype=np.intp)
    for each, least in enumerate(_LEAST_ON_A_BOARD):
        rows = role == each
        firm[rows] = _fill_boards(seats[rows], held[holder[rows]], least, firms, kind, rng)
    firm_age = firms["firm_age"].to_numpy()
    _swap_until_possible(firm, holder, role, tenure, firm_age, rng)

    seats.insert(1, FIRM, firms[FIRM].array[firm])
    seats.insert(2, "executive", (role == _EXECUTIVE).astype(np.int64))
    seats.insert(3, "independent", (role == _INDEPENDENT).astype(np.int64))
    seats.insert(5, "tenure", np.minimum(tenure, firm_age[firm]))
    return seats.iloc[np.lexsort([holder, firm])].reset_index(drop=True)


def _draw_directors(count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Each director's traits, and the role of their first seat."""
    shares, executive, independent = np.array(list(_OCCUPATIONS.values())).T
    occupation = spread_over(shares, count, rng)
    works_as = {name: occupation == j for j, name in enumerate(_OCCUPATIONS)}
    learned = works_as["partner"] | works_as["academic"] | works_as["civil_servant"]
    traits = works_as | {
        "age": np.clip(rng.normal(53 + 6 * works_as["civil_servant"], 9.5), _YOUNGEST, _OLDEST).round(),
        "founder": rng.random(count) < np.where(works_as["ceo_or_chair"], 0.36, 0.03 * ~learned),
        "female": spread_over(np.array([0.929, 0.071]), count, rng),
        "degree": rng.random(count) < np.where(learned, 0.97, 0.7),
    }
    directors = pd.DataFrame({name: traits[name] for name in EFFECTS if name in traits}).astype(np.int64)
    directors.insert(0, DIRECTOR, identifiers("D", count))
    outside_role = np.where(rng.random(count) < independent[occupation], _INDEPENDENT, _OTHER)
    return directors, np.where(rng.random(count) < executive[occupation], _EXECUTIVE, outside_role)


def _draw_seat_counts(directors: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Traits set the chance of holding several seats, so that the expected count is exactly exp(traits x effects)."""
    eta = EFFECTS["Intercept"] + sum(EFFECTS[name] * directors[name].to_numpy() for name in directors.columns[1:])
    chance = np.expm1(eta) / np.average(np.arange(1, len(_SEVERAL) + 1), weights=_SEVERAL)
    # Systematic sampling gives each director that chance, and every market nearly the same total for each sex.
    order = np.argsort(directors["female"].to_numpy(), kind="stable")
    several = order[np.diff(np.floor(np.cumsum(np.append(rng.random(), chance[order])))) > 0]
    held = np.ones(len(directors), dtype=np.intp)
    held[several] = 2 + spread_over(_SEVERAL, len(several), rng)
    return held


def _fill_boards(
    seats: pd.DataFrame, held: np.ndarray, least: int, firms: pd.DataFrame, kind: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The firm of each seat of one role."""
    sizes = np.array([each.board for each in FIRM_TYPES])[kind]
    places = np.repeat(
        np.arange(len(firms)), least + rng.multinomial(len(seats) - least * len(firms), sizes / sizes.sum())
    )
    at_busy_type = kind[places] == BUSY_TYPE
    drawn_there = np.zeros(len(seats), dtype=bool)
    drawn_there[np.argsort(-_ATTRACTION * np.log(held) - rng.logistic(size=len(seats)))[: at_busy_type.sum()]] = True

    # Civil servants lean to state-linked firms, and founders to founder-managed ones.
    leaning = (seats["civil_servant"] - seats["founder"]).to_numpy() + rng.normal(0, 0.5, len(seats))
    appeal = (firms["state_linked"] - firms["founder_managed"]).to_numpy()[places] + rng.normal(0, 0.5, len(seats))
    firm = np.empty(len(seats), dtype=np.intp)
    firm[np.lexsort([leaning, drawn_there])] = places[np.lexsort([appeal, at_busy_type])]
    return firm


def _swap_until_possible(
    firm: np.ndarray,
    holder: np.ndarray,
    role: np.ndarray,
    tenure: np.ndarray,
    firm_age: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Swap the firms of seats of one role, until nobody sits twice on a board, or (nearly) for longer than it existed.

    Cutting tenures short instead would tie them to the type of firm, and so give tenure an effect that nobody planted.
    """
    attempts = 0
    while True:
        # A director's seats are next to each other, so a repeat lies within the largest number of seats.
        twice = np.zeros(len(firm), dtype=bool)
        for lag in range(1, len(_SEVERAL) + 1):
            twice[lag:] |= (firm[lag:] == firm[:-lag]) & (holder[lag:] == holder[:-lag])
        wrong = twice | ((tenure > firm_age[firm]) & (attempts < 60))
        if not wrong.any():
            return
        movers, others = np.flatnonzero(wrong), np.flatnonzero(~wrong)
        partners = rng.choice(others, min(len(movers), len(others)), replace=False)
        movers = movers[: len(partners)]
        fine = (role[movers] == role[partners]) & (tenure[partners] <= firm_age[firm[movers]])
        movers, partners = movers[fine], partners[fine]
        firm[movers], firm[partners] = firm[partners], firm[movers]
        attempts += 1
