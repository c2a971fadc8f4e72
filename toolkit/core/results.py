"""What every result has in common."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd

from toolkit.core.display import formatted
from toolkit.core.grid import table_html


class Result(ABC):
    """A frozen dataclass that shows as a few sentences above its main table.

    Declare subclasses with ``@dataclass(frozen=True, eq=False, repr=False)``. Their fields hold only numbers, text,
    arrays, pandas objects, tuples, lists, dicts and other toolkit dataclasses, which is what the cache can store.
    Each has a `plot` that takes ``ax=`` and returns the axes.

    Attributes
    ----------
    table : DataFrame
        The main figures, unrounded. A subclass gives it as a field or a cached property.
    """

    table: pd.DataFrame

    @abstractmethod
    def summary(self) -> str:
        """What was found, in plain words, with any caveats."""

    def overview(self) -> pd.DataFrame:
        """The table as it is shown under the summary."""
        return self.table

    def __repr__(self) -> str:
        return f"{self.summary()}\n\n{formatted(self.overview()).to_string()}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.summary())}</p>\n{table_html(self.overview())}"
