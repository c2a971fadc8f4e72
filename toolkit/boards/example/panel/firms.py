"""The firms of the synthetic panel: their births, moves between planted types, and accounts. All is invented."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.boards.example.firms import spread_over

MOVING, CLOSING = 0.05, 0.04  # shares of the firms, each year
BUSY_SEATS = 3  # a director with this many is busy
BUSY_EFFECT = -0.04  # on the return on assets, of a board that is all busy against one with nobody busy
_PERSISTENCE = 0.9  # from year to year, of a firm's distance from its type's mean
_BUSY_TYPE_RETURN = 0.03  # hides the effect from a regression that leaves out the types


@dataclass(frozen=True)
class PanelType:
    name: str
    board: float  # relative size of its boards
    assets: float  # the median in the first year, in millions
    governance: float  # means, from here on
    leverage: float
    research: float
    family_firm: float
    spread: float = 1.0  # relative to _SPREADS


# A market with fewer types takes the first of these. Most moves are to the next in the list.
PANEL_TYPES = (
    PanelType("young research firms", 0.85, 60, 34, 0.14, 0.14, 0.01),
    PanelType("well-governed mid caps", 1.0, 500, 68, 0.18, 0.08, 0.01),
    PanelType("large mature firms", 1.35, 6000, 56, 0.40, 0.035, 0.01),
    PanelType("family firms", 0.95, 700, 32, 0.22, 0.035, 0.99),
    PanelType("small indebted firms", 0.85, 90, 36, 0.62, 0.035, 0.01),
)
ONLY_TYPE = PanelType("ordinary firms", 1.0, 400, 50, 0.45, 0.1, 0.3, spread=2.5)
_SPREADS = np.array([0.5, 5, 0.045, 0.011])  # of log(assets), governance, leverage and research, within a type


@dataclass(frozen=True, eq=False)
class Histories:
    """Arrays of (years, places). A firm that closes leaves its place in the market to a new one."""

    firm: np.ndarray
    kind: np.ndarray
    deviations: np.ndarray  # (years, places, 5) standard normal


def draw_histories(places: int, years: int, shares: np.ndarray, rng: np.random.Generator) -> Histories:
    firm, kind = [np.arange(places)], [spread_over(shares, places, rng)]
    deviations, count = [rng.normal(size=(places, 5))], len(shares)
    for _ in range(years - 1):
        step = np.where(rng.random(places) < 0.6, 1, rng.integers(1, max(count, 2), places))
        moved = (kind[-1] + step * (rng.random(places) < MOVING)) % count
        shocks, new = rng.normal(size=(places, 5)), rng.random(places) < CLOSING
        drifted = _PERSISTENCE * deviations[-1] + np.sqrt(1 - _PERSISTENCE**2) * shocks
        firm.append(np.where(new, firm[-1].max() + np.cumsum(new), firm[-1]))
        kind.append(np.where(new, rng.choice(count, places, p=shares / shares.sum()), moved))
        deviations.append(np.where(new[:, None], shocks, drifted))
    return Histories(np.array(firm), np.array(kind), np.array(deviations))


def draw_accounts(
    histories: Histories,
    planted: tuple[PanelType, ...],
    busy: int | None,
    busy_share: np.ndarray,
    inflation: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each year and place, in that order. `busy_share` is (years, places)."""
    types = pd.DataFrame(planted).iloc[histories.kind.ravel()].reset_index(drop=True)
    years, places = histories.firm.shape
    own = histories.deviations.reshape(-1, 5)
    size, governance, leverage, research = (own[:, :4] * _SPREADS * types[["spread"]].to_numpy()).T
    assets = types["assets"] * np.exp(size) * np.repeat((1 + inflation) ** np.arange(years), places)
    returns = 0.05 + BUSY_EFFECT * busy_share.ravel() + np.where(histories.kind.ravel() == busy, _BUSY_TYPE_RETURN, 0)
    returns += np.repeat(rng.normal(0, 0.01, years), places) + 0.015 * own[:, 4] + rng.normal(0, 0.02, len(own))
    accounts = {
        "assets": assets,
        "debt": assets * np.maximum(types["leverage"] + leverage, 0),
        "research": assets * np.maximum(types["research"] + research, 0),
        "net_income": assets * returns,
        "governance": (types["governance"] + governance).clip(0, 100).round(1),
        # One draw for each firm, so that its ownership changes only with its type.
        "family_firm": rng.random(histories.firm.max() + 1)[histories.firm.ravel()] < types["family_firm"],
    }
    return pd.DataFrame(accounts).round(3).astype({"family_firm": np.int64})
