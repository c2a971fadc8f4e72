"""The look that all figures share. Series differ by marker and line as well as colour, so they survive greyscale."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Okabe and Ito's palette for colour-blind readers.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")
LINES = ("-", "--", "-.", ":")
INK, MUTED, BAND = "#1F2933", "#616E7C", "#D9DEE3"
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"
WIDTH = 7.0  # inches: the text width of a page

# Matplotlib's own font has no Chinese, Japanese or Korean. These come with Linux, Windows and macOS.
_EAST_ASIAN_FONTS = {
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Noto Sans CJK TC", "WenQuanYi Zen Hei"),
    *("Microsoft JhengHei", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
    *("Arial Unicode MS", "PingFang HK", "PingFang SC", "Hiragino Sans"),
}

_RC: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "font.family": ["DejaVu Sans", *sorted(_EAST_ASIAN_FONTS & {font.name for font in fontManager.ttflist})],
    "font.size": 10,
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
            return draw(*args, **kwargs)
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
