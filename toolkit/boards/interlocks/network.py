"""Which firms share directors, and how central each firm and each director is."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from toolkit.boards.dataset import DIRECTOR, FIRM
from toolkit.boards.interlocks.graph import MOST_PATH_STEPS, Graph, one_mode
from toolkit.boards.interlocks.mixing import DRAWS, Mixing, mixing_test
from toolkit.core.display import counted
from toolkit.core.errors import InputError, check_choice, listed, suggestion
from toolkit.core.results import Result
from toolkit.core.rows import as_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CENTRALITIES = ("degree", "closeness", "betweenness", "eigenvector")


@dataclass(frozen=True, eq=False, repr=False)
class Interlocks(Result):
    """The network of boards. Centralities are computed when they are first used.

    Attributes
    ----------
    firms, directors : DataFrame
        By identifier, and year in a panel: degree (a count), closeness, betweenness and eigenvector.
    table : DataFrame
        One row, or one for each year: seats, directors, firms, interlocked_firms, interlocked_pairs (of firms) and
        largest_component (its firms).
    seats : DataFrame
        The identifiers that it was made from.
    director, firm : str
        Their columns.
    year : str or None
        The year's column, in a panel.
    """

    seats: pd.DataFrame
    director: str
    firm: str
    year: str | None

    @cached_property
    def firms(self) -> pd.DataFrame:
        return self.centralities("firms")

    @cached_property
    def directors(self) -> pd.DataFrame:
        return self.centralities("directors")

    def centralities(self, of: Literal["firms", "directors"], *, paths: bool = True) -> pd.DataFrame:
        """`firms` or `directors`. Without `paths` it is quick, and closeness and betweenness are missing."""
        check_choice("kind of node", of, ["firms", "directors"])
        column = self.firm if of == "firms" else self.director
        graph = self._firm_graph if of == "firms" else self._graph(self.director, self.firm)
        if paths and graph.path_steps > MOST_PATH_STEPS:
            raise InputError(
                f"Closeness and betweenness of these {len(graph.class_of):,} {of} take {graph.path_steps:.1e} steps, "
                f"and the limit is {MOST_PATH_STEPS:.0e}. centralities({of!r}, paths=False) gives the other two."
            )
        by_paths = graph.closeness_and_betweenness() if paths else (np.nan, np.nan)
        columns = dict(zip(CENTRALITIES, [graph.degree(), *by_paths, graph.eigenvector()], strict=True))
        nodes = self.seats.iloc[self._first_seats(column)].set_index([column, self.year] if self.year else column)
        table = pd.DataFrame(columns, nodes.index)
        return table.iloc[np.argsort(self._codes[column][self._first_seats(column)], kind="stable")]

    def mixing(self, labels: Any, *, draws: int = DRAWS, seed: int = 0) -> Mixing:
        """Test whether directors with several seats keep to one cluster of firms.

        Parameters
        ----------
        labels : Series or array
            The cluster of each seat. A Series is matched by its index, and may be indexed by firm (and year) instead.
            Seats with no label are left out.
        draws : int, default 999
            Shuffles of the clusters among firms with a similar number of interlocks.
        seed : int, default 0
            The same seed gives the same shuffles.

        Returns
        -------
        Mixing

        Examples
        --------
        >>> import toolkit as tk
        >>> market = tk.example_market(firms=200)
        >>> mixing = tk.interlocks(market.seats).mixing(market.types)
        >>> mixing.ratios.shape
        (5, 5)
        """
        cluster, names = pd.factorize(self._by_seat(labels), sort=True)
        codes = {"holder": self._nodes[self.director], "firm": self._codes[self.firm], "year": self._year_codes}
        seats = pd.DataFrame(codes | {"cluster": cluster})[cluster >= 0].drop_duplicates()
        return mixing_test(seats, pd.Index(names.tolist(), name="cluster", tupleize_cols=False), draws, seed)

    @cached_property
    def table(self) -> pd.DataFrame:
        graph, year = self._firm_graph, self._year_codes
        degree = pd.Series(graph.degree()).groupby(graph.year_of[graph.class_of])
        columns = {
            "seats": np.bincount(year[self._distinct]),
            "directors": np.bincount(year[self._first_seats(self.director)]),
            "firms": degree.size(),
            "interlocked_firms": degree.agg(np.count_nonzero),
            "interlocked_pairs": degree.sum() // 2,
            "largest_component": pd.Series(graph.component_size).groupby(graph.year_of).max(),
        }
        first = np.unique(year, return_index=True)[1]
        index = pd.Index(self.seats[self.year].iloc[first]) if self.year else pd.Index(["all"])
        return pd.DataFrame(columns).astype(np.int64).set_axis(index)

    def summary(self) -> str:
        last = self.table.iloc[-1]
        opening = f"In {self.table.index[-1]}, of" if self.year else "Of"
        if not last["interlocked_pairs"]:
            return f"{opening} {counted(last['firms'], 'firm')}, no two share a director."
        return (
            f"{opening} {counted(last['firms'], 'firm')}, {last['interlocked_firms']:,} share a director with "
            f"another, in {counted(last['interlocked_pairs'], 'pair')}. The largest connected group holds "
            f"{last['largest_component']:,}."
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """How many firms are interlocked with each number of others."""
        from toolkit.plot.interlocks import degree_bars

        return degree_bars(self._firm_graph.degree(), "Firm-years" if self.year else "Firms", ax)

    @cached_property
    def _codes(self) -> dict[str, np.ndarray]:
        return {column: pd.factorize(self.seats[column], sort=True)[0] for column in self.seats}

    @property
    def _year_codes(self) -> np.ndarray:
        return self._codes[self.year] if self.year else np.zeros(len(self.seats), np.intp)

    @cached_property
    def _nodes(self) -> dict[str, np.ndarray]:
        """Each seat's director and firm, numbered afresh in each year."""
        before = self._year_codes * len(self.seats)
        return {name: pd.factorize(before + self._codes[name], sort=True)[0] for name in (self.director, self.firm)}

    @cached_property
    def _distinct(self) -> np.ndarray:
        return ~pd.DataFrame(self._nodes).duplicated().to_numpy()

    @cached_property
    def _firm_graph(self) -> Graph:
        return self._graph(self.firm, self.director)

    def _first_seats(self, column: str) -> np.ndarray:
        return np.unique(self._nodes[column], return_index=True)[1]

    def _graph(self, node: str, link: str) -> Graph:
        years = self._year_codes[self._first_seats(node)]
        return one_mode(self._nodes[node][self._distinct], self._nodes[link][self._distinct], years)

    def _by_seat(self, labels: Any) -> pd.Series:
        """A label for each seat, missing where none is given."""
        index = self.seats.index
        if isinstance(labels, str):
            raise InputError(f"labels must be the values themselves, such as seats[{labels!r}], not a column's name.")
        if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
            labels = labels.iloc[:, 0]
        if isinstance(labels, pd.Series) and not labels.index.equals(index):
            names = list(labels.index.names)
            by_firm = self.firm in names and set(names) <= set(self.seats.columns)
            if by_firm:
                index = self.seats.set_index(names).index
            known = labels.index.isin(index)
            if not (labels.index.is_unique and (known.any() if by_firm else known.all() and index.is_unique)):
                raise InputError(
                    f"The index of labels does not match the seats. Index them as the seats are, or by {self.firm}, "
                    "with no repeats; or pass an array to match by position."
                )
            labels = labels.astype("category").reindex(index)  # as categories, whole numbers stay whole
        if np.ndim(labels) != 1 or len(labels) != len(index):
            raise InputError(
                f"labels must hold one value for each of the {len(index):,} seats; its shape is {np.shape(labels)}."
            )
        return pd.Series(labels)


def interlocks(seats: pd.DataFrame, director: str = DIRECTOR, firm: str = FIRM, year: str | None = None) -> Interlocks:
    """The network in which two firms are joined when they share a director, and two directors when they share a board.

    Parameters
    ----------
    seats : DataFrame
        A row for each director at each firm. Give all seats, not a sample: one that is left out cuts its paths.
    director, firm : str, default "director_id" and "firm_id"
        The identifiers' columns.
    year : str, optional
        The year's column. Each year then has a network of its own. Without it, a repeated seat is refused.

    Returns
    -------
    Interlocks

    Examples
    --------
    >>> import pandas as pd, toolkit as tk
    >>> seats = pd.DataFrame({"director_id": ["Ann", "Ann", "Bo", "Bo"], "firm_id": ["A", "B", "B", "C"]})
    >>> tk.interlocks(seats).table["interlocked_pairs"].tolist()
    [2]
    """
    frame = as_frame(seats)
    columns = [director, firm] if year is None else [director, firm, year]
    for column in columns:
        if not isinstance(column, str) or column not in frame:
            shown = repr(column) if isinstance(column, str) else f"given as a {type(column).__name__}"
            raise InputError(f"The seats have no column {shown}. {suggestion(column, frame.columns)}")
        if (blank := frame[column].isna().to_numpy()).any():
            raise InputError(f"{column} is missing in row {listed(frame.index[blank])}. Drop or fill those rows.")
    if len(set(columns)) < len(columns):
        raise InputError("director, firm and year must be different columns.")
    if year is None and (repeated := frame.duplicated(columns).to_numpy()).any():
        raise InputError(
            f"Row {listed(frame.index[repeated])} repeats an earlier director and firm. If the table holds several "
            f"years, name their column with year=. If it holds several roles, pass seats.drop_duplicates({columns})."
        )
    return Interlocks(frame[columns].copy(), director, firm, year)
