"""The functions that an expression may use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np

MAX_LAG = 20
CATEGORY = "category"  # treats a column of codes, such as industry numbers, as names


@dataclass(frozen=True)
class Function:
    """`reach` is what a row's value depends on: that row, the whole column, or the row's board and its history."""

    usage: str = "(x)"
    least: int = 1
    most: int = 1
    reach: Literal["row", "column", "board"] = "row"
    compute: Callable[..., Any] | None = None  # on arrays of numbers, for those that need nothing else
    domain: str = "that are not too large"
    option: Callable[[float], bool] | None = None  # tests a second argument that must be a plain number

    def takes(self, arguments: int) -> bool:
        return self.least <= arguments <= self.most


FUNCTIONS = {
    "log": Function(compute=np.log, domain="above 0"),
    "log1p": Function(compute=np.log1p, domain="above -1"),
    "sqrt": Function(compute=np.sqrt, domain="of at least 0"),
    "square": Function(compute=np.square),
    "asinh": Function(compute=np.arcsinh),
    "exp": Function(compute=np.exp),
    "abs": Function(compute=np.abs),
    "floor": Function(compute=np.floor),
    "min": Function("(x, y, ...)", 2, 100, compute=lambda *values: reduce(np.minimum, values)),
    "max": Function("(x, y, ...)", 2, 100, compute=lambda *values: reduce(np.maximum, values)),
    CATEGORY: Function(),
    "I": Function(),
    "missing": Function(),
    "contains": Function("(x, 'some text', ...)", 2, 100),
    "fill": Function("(x, value if x is missing, ...)", 2, 100),
    "where": Function("(condition, value if so, value if not)", 2, 3),
    "winsor": Function(
        "(x, 0.01), with a share in each tail of under 0.5", 1, 2, "column", option=lambda share: 0 <= share < 0.5
    ),
    "rank": Function(reach="column"),
    "mean": Function(reach="column"),
    "median": Function(reach="column"),
    "lag": Function(
        f"(x) or lag(x, 2), with 1 to {MAX_LAG} years", 1, 2, "board", option=lambda n: n in range(1, MAX_LAG + 1)
    ),
    "board_count": Function("() or board_count(condition)", 0, 1, "board"),
    "board_mean": Function(reach="board"),
    "board_sum": Function(reach="board"),
}
# As R, Stata and pandas spell them.
ALIASES = {"c": CATEGORY, "factor": CATEGORY, "i": "I", "ln": "log", "ifelse": "where", "fillna": "fill"}
# Those whose result on one column is that column in other units.
TRANSFORMS = ("log", "log1p", "sqrt", "square", "asinh")
