"""The seats of the synthetic market of one year: how many each director holds, and where."""

import numpy as np
import pandas as pd

from toolkit.boards.dataset import FIRM
from toolkit.boards.example.directors import (
    EXECUTIVE,
    INDEPENDENT,
    SEVERAL,
    chance_of_several,
    draw_directors,
    fill_places,
    further_roles,
    planted_effects,
)
from toolkit.boards.example.firms import FIRM_TYPES, FIRMS, spread_over
from toolkit.core.streams import stream

DIRECTORS = 3_816

_LEAST_ON_A_BOARD = (1, 2, 0)


def draw_seats(firms: pd.DataFrame, kind: np.ndarray, busy: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """The seats table, and the effects planted in it."""
    rng = stream(seed, "example", "seats")
    directors, first_role = draw_directors(round(DIRECTORS * len(firms) / FIRMS), rng)
    effects = planted_effects(directors, seed)
    held = _draw_seat_counts(directors, effects, rng)
    holder = np.repeat(np.arange(len(directors)), held)
    role = further_roles(len(holder), rng)
    role[np.cumsum(held) - held] = first_role

    seats = directors.iloc[holder].reset_index(drop=True)
    tenure = np.minimum(rng.gamma(2, 2.8, len(seats)), np.minimum(seats["age"] - 25, 30)).round(1).to_numpy()
    firm = np.empty(len(seats), dtype=np.intp)
    for each, least in enumerate(_LEAST_ON_A_BOARD):
        rows = role == each
        firm[rows] = _fill_boards(seats[rows], held[holder[rows]], least, firms, kind, busy, rng)
    firm_age = firms["firm_age"].to_numpy()
    _swap_until_possible(firm, holder, role, tenure, firm_age, rng)

    seats.insert(1, FIRM, firms[FIRM].array[firm])
    seats.insert(2, "executive", (role == EXECUTIVE).astype(np.int64))
    seats.insert(3, "independent", (role == INDEPENDENT).astype(np.int64))
    seats.insert(5, "tenure", np.minimum(tenure, firm_age[firm]))
    return seats.iloc[np.lexsort([holder, firm])].reset_index(drop=True), effects


def _draw_seat_counts(directors: pd.DataFrame, effects: pd.Series, rng: np.random.Generator) -> np.ndarray:
    chance = chance_of_several(directors, effects)
    # Systematic sampling gives each director that chance, and every market nearly the same total for each sex.
    order = np.argsort(directors["female"].to_numpy(), kind="stable")
    several = order[np.diff(np.floor(np.cumsum(np.append(rng.random(), chance[order])))) > 0]
    held = np.ones(len(directors), dtype=np.intp)
    held[several] = 2 + spread_over(SEVERAL, len(several), rng)
    return held


def _fill_boards(
    seats: pd.DataFrame,
    held: np.ndarray,
    least: int,
    firms: pd.DataFrame,
    kind: np.ndarray,
    busy: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The firm of each seat of one role."""
    sizes = np.array([each.board for each in FIRM_TYPES])[kind]
    places = np.repeat(
        np.arange(len(firms)), least + rng.multinomial(len(seats) - least * len(firms), sizes / sizes.sum())
    )
    # Civil servants lean to state-linked firms, and founders to founder-managed ones.
    leaning = (seats["civil_servant"] - seats["founder"]).to_numpy()
    appeal = (firms["state_linked"] - firms["founder_managed"]).to_numpy()[places]
    if (kind == busy).all():  # leanings act within a role, so they leave small gaps, which one type must not have
        appeal = np.zeros(len(places))
    return places[fill_places(held, kind[places] == busy, leaning, appeal, rng)]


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
        for lag in range(1, len(SEVERAL) + 1):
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
