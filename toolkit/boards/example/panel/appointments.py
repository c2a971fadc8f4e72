"""The directors of the synthetic panel, who join boards and leave them year by year.

In every year a director's expected number of seats is exactly exp(traits x effects), as in the market of one year. The
draws that decide it last for some years, so that careers do too.
"""

import numpy as np
import pandas as pd

from toolkit.boards.example.directors import (
    OLDEST,
    SEVERAL,
    YOUNGEST,
    chance_of_several,
    draw_directors,
    fill_places,
    further_roles,
    planted_effects,
)
from toolkit.boards.example.panel.firms import BUSY_SEATS, Histories
from toolkit.core.streams import stream

_DIRECTORS_A_FIRM = 7.1  # which makes boards of about 9.5
_RETIRING, _REDRAWN, _RESIGNING = 0.08, 0.08, 0.02  # shares each year: of directors, of their draws, and of seats
_YOUNGER_AT_ENTRY = 8
_MOST_VACANCIES = 30  # on one board in one year


class Careers:
    """Every appointment of a panel, made one year after another. Years are counted from 0.

    Attributes
    ----------
    directors : DataFrame
        Their traits, with their age in the year 0.
    effects : Series
        Those planted.
    spells : DataFrame
        director, firm, role, first (the first year's end at which it is held) and last.
    busy_share : array of (years, places)
        The share of each board that is busy.
    """

    def __init__(self, histories: Histories, boards: np.ndarray, busy: int | None, seed: int) -> None:
        self._histories, self._boards, self._busy = histories, boards, busy
        self._rng = rng = stream(seed, "example", "careers")
        years, places = histories.firm.shape
        serving = round(_DIRECTORS_A_FIRM * places)
        retiring = round(_RETIRING * serving)
        self.directors, self._first_role = draw_directors(serving + retiring * (years - 1), rng)
        self.effects = planted_effects(self.directors, seed)
        entry = np.repeat(np.arange(years), [serving, *[retiring] * (years - 1)])
        self.directors["age"] = np.maximum(self.directors["age"] - _YOUNGER_AT_ENTRY * (entry > 0), YOUNGEST) - entry
        self._home = rng.choice(histories.kind.ravel(), len(entry))

        people, draws = np.arange(serving), rng.random((serving, 2))
        seats = pd.DataFrame(columns=["director", "firm", "place", "role", "first"], dtype=np.intp)
        ended, busy_share = [], []
        for year in range(years):
            if year:
                overdue = self.directors["age"].to_numpy()[people] + year > OLDEST
                leaving = np.argsort(rng.random(serving) - overdue)[:retiring]
                people[leaving] = np.flatnonzero(entry == year)
                fresh = rng.random(serving) < _REDRAWN
                fresh[leaving] = True
                draws[fresh] = rng.random((fresh.sum(), 2))
            held = self._seats_held(people, draws, year)
            stays = self._staying(seats, held, year)
            ended.append(seats[~stays].assign(last=year - 1))
            seats = pd.concat([seats[stays], self._appointed(seats[stays], held, year)], ignore_index=True)
            busy_seats = np.bincount(seats["place"], held[seats["director"]] >= BUSY_SEATS, places)
            busy_share.append(busy_seats / np.bincount(seats["place"], minlength=places))
        self.spells = pd.concat([*ended, seats.assign(last=years - 1)], ignore_index=True).drop(columns="place")
        self.busy_share = np.array(busy_share)

    def _seats_held(self, people: np.ndarray, draws: np.ndarray, year: int) -> np.ndarray:
        """For every director, serving or not."""
        traits = self.directors.iloc[people]
        several = draws[:, 0] < chance_of_several(traits.assign(age=traits["age"] + year), self.effects)
        held = np.zeros(len(self.directors), np.intp)
        held[people] = np.where(several, 2 + np.searchsorted(np.cumsum(SEVERAL) / SEVERAL.sum(), draws[:, 1]), 1)
        return held

    def _staying(self, seats: pd.DataFrame, held: np.ndarray, year: int) -> np.ndarray:
        """A director who is to hold fewer seats gives up the newest."""
        stays = self._histories.firm[year, seats["place"]] == seats["firm"].to_numpy()
        stays &= self._rng.random(len(seats)) >= _RESIGNING
        return stays & (pd.Series(stays).groupby(seats["director"]).cumsum().to_numpy() <= held[seats["director"]])

    def _appointed(self, seats: pd.DataFrame, held: np.ndarray, year: int) -> pd.DataFrame:
        rng, kind = self._rng, self._histories.kind[year]
        kept = np.bincount(seats["director"], minlength=len(held))
        director = np.repeat(np.arange(len(held)), held - kept)
        first_seat = (kept[director] == 0) & (np.diff(director, prepend=-1) > 0)
        role = np.where(first_seat, self._first_role[director], further_roles(len(director), rng))

        # The vacancies are on the boards that are emptiest for their size.
        size = self._boards[year] * np.exp(0.15 * self._histories.deviations[year, :, 0])
        filled = np.bincount(seats["place"], minlength=len(kind))[:, None] + np.arange(_MOST_VACANCIES)
        vacancies = np.argsort((filled / size[:, None]).ravel(), kind="stable")[: len(director)] // _MOST_VACANCIES
        offered = kind[vacancies]  # each director leans to one type
        place = vacancies[fill_places(held[director], offered == self._busy, self._home[director], offered, rng)]
        taken = seats["director"].to_numpy() * len(kind) + seats["place"].to_numpy()
        while (twice := pd.Index(np.r_[taken, director * len(kind) + place]).duplicated()[len(taken) :]).any():
            place[twice] = rng.integers(len(kind), size=twice.sum())
        firm = self._histories.firm[year, place]
        return pd.DataFrame({"director": director, "firm": firm, "place": place, "role": role, "first": year})
