"""The look that all figures share. Series differ by marker and line as well as colour, so they survive greyscale."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from textwrap import wrap
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from toolkit.core.display import text_width
from toolkit.plot.fonts import FONT, add_fonts
from toolkit.plot.palette import BAND as BAND
from toolkit.plot.palette import COLOURS as COLOURS
from toolkit.plot.palette import INK as INK
from toolkit.plot.palette import MUTED as MUTED

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")
LINES = ("-", "--", "-.", ":")
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"
WIDTH = 5.2  # inches. On a phone a figure this wide shows type of 9 points at 9 pixels, so none may be smaller.
_KEY_WIDTH = 62  # characters
_CHARACTER = 0.07  # inches, at 9 points

_RC: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "font.family": [FONT],
    "font.size": 9,
    "grid.color": "#E9ECEF",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.markersize": 4,
    "text.color": INK,
    "text.parse_math": False,  # a "$" in a user's label is a dollar
    "xtick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.color": MUTED,
    "ytick.labelcolor": INK,
}


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Draw in the house style, and leave the user's own matplotlib settings as they were."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        # rc_context would also undo what Jupyter's backend sets as the first figure starts it, and hide later ones.
        before = {key: mpl.rcParams[key] for key in _RC}
        mpl.rcParams.update(_RC)
        try:
            drawn = draw(*args, **kwargs)
            if isinstance(drawn, Artist) and (figure := drawn.get_figure(root=True)):
                add_fonts(figure)
            return drawn
        finally:
            mpl.rcParams.update(before)

    return in_style


def new_figure(alt: str, height: float, width: float = WIDTH) -> Figure:
    """An empty figure. `alt` becomes its alternative text in a page, and travels as the figure's label."""
    figure = plt.figure(figsize=(width, height), layout="constrained")
    figure.set_label(alt)
    return figure


def axes(ax: Axes | None, alt: str, height: float = 3.4, width: float = WIDTH) -> Axes:
    """The caller's axes, or those of a new figure."""
    return new_figure(alt, height, width).add_subplot() if ax is None else ax


def series_style(position: int) -> dict[str, Any]:
    """The colour and marker of series or cluster number `position`, counted from 0."""
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def cluster_style(number: int) -> dict[str, Any]:
    """The colour and marker of the cluster with this number."""
    return series_style(number - 1)


def wrapped(text: object, width: int, lines: int = 3) -> str:
    """A label in lines of `width` Latin characters. A Chinese character counts as two, and may end a line."""
    padded = "".join(character.ljust(text_width(character), "\0") for character in str(text))
    parts = [part.replace("\0", "") for part in wrap(padded, width)]
    if len(parts) > lines:
        parts[lines - 1 :] = [shortened(" ".join(parts[lines - 1 :]), width)]
    return "\n".join(filter(None, parts))


def shortened(text: object, width: int) -> str:
    """A label on one line. A long one loses its middle, since names often differ only at their ends."""
    start = end = str(text)
    if text_width(start) <= width:
        return start
    while text_width(start) > 0.65 * width:
        start = start[:-1]
    while text_width(start + end) >= width:
        end = end[1:]
    return f"{start}…{end}"


def line_count(label: str) -> int:
    return label.count("\n") + 1


def cluster_key(ax: Axes, titles: Mapping[int, str]) -> None:
    """A legend that names each cluster beside its marker. Leave `key_height` inches for it."""
    marks = [
        Line2D([], [], linestyle="", markersize=6, label=wrapped(title, _KEY_WIDTH), **cluster_style(number))
        for number, title in titles.items()
    ]
    legend_below(ax, marks)


def key_height(titles: Iterable[str]) -> float:
    return 0.1 + sum(0.05 + 0.15 * line_count(wrapped(title, _KEY_WIDTH)) for title in titles)


def legend_below(ax: Axes, handles: Sequence[Artist] | None = None, **options: Any) -> None:
    """A legend under the plot, where it hides no data, in as many columns as fit."""
    handles = ax.get_legend_handles_labels()[0] if handles is None else handles
    if not handles:
        return
    figure = ax.get_figure(root=True)
    assert figure is not None
    ours = bool(figure.get_label())  # only a figure of our own has its whole width to spare
    inches = figure.get_figwidth() * (1 if ours else ax.get_position().width)
    widths = [max(map(text_width, str(handle.get_label()).split("\n"))) * _CHARACTER + 0.5 for handle in handles]
    columns = len(handles) if sum(widths) <= inches else max(1, int(inches / max(widths)))
    options = {"handles": handles, "ncols": columns, "handlelength": 1.6, "columnspacing": 1.2, **options}
    if ours:
        for earlier in list(figure.legends):
            earlier.remove()
        figure.legend(loc="outside lower center", handletextpad=0.5, **options)
    else:
        under_label = offset_copy(ax.transAxes, figure, y=-30, units="points")
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=under_label, **options)
