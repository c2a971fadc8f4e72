"""The firms of the synthetic market, drawn from planted types. Every figure here is invented."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toolkit.boards.dataset import FIRM
from toolkit.core.errors import InputError, check_count
from toolkit.core.streams import stream

FIRMS, INDEX_MEMBERS = 700, 30
_LEAST_FIRMS, _MOST_FIRMS = 50, 500_000


@dataclass(frozen=True)
class FirmType:
    name: str
    share: float  # relative to the other types outside the index
    board: float  # relative size of its boards
    gti: tuple[float, float]  # mean and standard deviation
    firm_age: tuple[float, float]
    market_value: tuple[float, float]  # median, and standard deviation of the logarithm
    family_firm: float  # probabilities, from here on
    founder_managed: float
    state_linked: float
    abroad: float


# A market with fewer types takes the first of these.
FIRM_TYPES = (
    FirmType("widely held mid caps", 0.20, 1.1, (44, 5.5), (22, 5), (330, 0.55), 0.01, 0.01, 0.0, 0.25),
    FirmType("state-linked blue chips", 0.0, 2.4, (60, 7), (34, 8), (4200, 0.55), 0.0, 0.0, 0.95, 0.1),
    FirmType("young founder-led firms", 0.29, 0.85, (20, 5), (9, 2.5), (70, 0.55), 0.01, 0.99, 0.0, 0.6),
    FirmType("old family firms", 0.23, 1.0, (29, 5.5), (46, 6), (170, 0.6), 0.99, 0.01, 0.0, 0.15),
    FirmType("small founder-led family firms", 0.24, 0.9, (33, 5), (26, 4.5), (22, 0.55), 0.99, 0.99, 0.0, 0.2),
)
_INDEX_TYPE = 1  # its firms are the index's members, which fixes its share
# A market of one type has nothing to find: its features are independent, and about as spread as the whole market's.
_ONLY_TYPE = FirmType("ordinary firms", 1.0, 1.0, (32, 10), (26, 8), (110, 1.3), 0.45, 0.5, 0.05, 0.3)

_ABROAD = {"China": 0.6, "Hong Kong": 0.13, "Malaysia": 0.12, "Indonesia": 0.08, "Other": 0.07}
# industry: share of firms, market-to-book, return on assets
_INDUSTRIES = {
    "commerce": (0.14, 0.85, 0.052),
    "construction": (0.06, 0.78, 0.044),
    "finance": (0.05, 0.96, 0.018),
    "hotels": (0.03, 0.71, 0.036),
    "manufacturing": (0.38, 0.67, 0.047),
    "property": (0.08, 0.54, 0.029),
    "services": (0.19, 1.21, 0.063),
    "transport": (0.07, 1.04, 0.071),
}


def check_size(types: int, firms: int, most_types: int) -> None:
    check_count("types", types)
    check_count("firms", firms, least=_LEAST_FIRMS)
    if types > most_types:
        raise InputError(f"types must be at most {most_types}, not {types}.")
    if firms > _MOST_FIRMS:
        raise InputError(f"firms must be at most {_MOST_FIRMS:,}, which already takes about 2 GB of memory.")


def planted_types(count: int, seed: int) -> tuple[tuple[FirmType, ...], int]:
    """The types, and the position of the one that attracts directors who hold many seats."""
    if count == 1:
        return (_ONLY_TYPE,), 0
    if seed == 0:
        return FIRM_TYPES[:count], 0
    rng = stream(seed, "example", "types")
    planted = tuple(replace(each, share=each.share * rng.uniform(0.7, 1.4)) for each in FIRM_TYPES[:count])
    # The full model marks out the index's members, so a gap there could not be tested.
    return planted, int(rng.choice([each for each in range(count) if each != _INDEX_TYPE]))


def draw_firms(count: int, planted: tuple[FirmType, ...], seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The firms table, and each firm's position in `planted`."""
    rng = stream(seed, "example", "firms")
    in_index = spread_over(np.array([FIRMS - INDEX_MEMBERS, INDEX_MEMBERS]), count, rng)
    kind = np.full(count, min(_INDEX_TYPE, len(planted) - 1))
    kind[in_index == 0] = spread_over(np.array([each.share for each in planted]), count - in_index.sum(), rng)

    def of_type(field: str) -> np.ndarray:
        return np.array([getattr(each, field) for each in planted])[kind].T

    median, spread = of_type("market_value")
    market_value = np.maximum(rng.lognormal(np.log(median), spread), 1).round(1)
    industry = rng.choice(len(_INDUSTRIES), count, p=[share for share, _, _ in _INDUSTRIES.values()])
    _, market_to_book, return_on_assets = np.array(list(_INDUSTRIES.values()))[industry].T
    abroad = rng.choice(list(_ABROAD), count, p=list(_ABROAD.values()))
    firms = {
        FIRM: identifiers("F", count),
        "gti": np.maximum(rng.normal(*of_type("gti")), 1).round().astype(np.int64),
        "firm_age": np.maximum(rng.normal(*of_type("firm_age")), 2).round(1),
        **{
            flag: (rng.random(count) < of_type(flag)).astype(np.int64)
            for flag in ("family_firm", "state_linked", "founder_managed")
        },
        "index_member": in_index,
        "market_value": market_value,
        "country": np.where(rng.random(count) < of_type("abroad"), abroad, "Singapore"),
        "debt_to_assets": rng.beta(1.6, 6, count).round(3),
        "return_volatility": rng.lognormal(np.log(0.55) - 0.08 * np.log(market_value / 100), 0.3).round(3),
        "industry_market_to_book": market_to_book,
        "industry_return_on_assets": return_on_assets,
    }
    return pd.DataFrame(firms), kind


def spread_over(shares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` positions in `shares`, in random order, each as near to its share as whole numbers allow."""
    return rng.permutation(np.searchsorted(np.cumsum(shares) / shares.sum(), (np.arange(count) + 0.5) / count))


def identifiers(prefix: str, count: int) -> pd.Index:
    return prefix + pd.RangeIndex(1, count + 1).astype(str).str.zfill(len(str(count)))
