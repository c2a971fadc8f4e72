"""Estimates in blocks of rows, each block under its own title, so that long names leave the scale its width."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from toolkit.core.display import text_width
from toolkit.plot.style import BAND, INK, MUTED, axes, line_count, shortened, wrapped

_LINE = 0.175  # inches
_ACROSS = 68  # characters in the width of a figure


class Forest:
    """Rows are named on the left, and have room for `notes` characters on the right. `below` is inches of legend."""

    def __init__(
        self, ax: Axes | None, alt: str, titles: Sequence[str], names: Sequence[str], notes: int, below: float = 0.0
    ) -> None:
        titles, names = [wrapped(title, 58) for title in titles], [shortened(name, 28) for name in names]
        heads = np.array([line_count(title) + 0.3 for title in titles])
        edges = np.cumsum([0, *(heads + len(names) + 0.3)])
        self.ax = axes(ax, alt, height=0.55 + below + _LINE * edges[-1])
        self.rows = (edges[:-1] + heads)[:, None] + np.arange(len(names)) + 0.5  # (blocks, names)
        self._left, self._right = (max(map(text_width, names)) + 1) / _ACROSS, notes / _ACROSS
        self._across = self.ax.get_yaxis_transform()
        for title, top, rows in zip(titles, edges, self.rows, strict=False):
            self.ax.text(0, top + 0.3, title, transform=self._across, va="top", weight="bold", in_layout=False)
            for name, y in zip(names, rows, strict=True):
                if name:
                    self.ax.text(0, y, name, transform=self._across, va="center_baseline", in_layout=False)
        self.ax.hlines(edges[1:-1], 0, 1, transform=self._across, color=BAND, linewidth=0.8)
        self.ax.set(ylim=(edges[-1], 0), yticks=[])
        self.ax.spines["left"].set_visible(False)

    def scale(self, low: float, high: float, label: str) -> None:
        """Spread a range, which is widened to hold zero, between the names and the notes."""
        low, high = min(low, -0.002), max(high, 0.002)
        low, high = low - 0.05 * (high - low), high + 0.05 * (high - low)
        whole = (high - low) / (1 - self._left - self._right)
        ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high))
        self.ax.set_xticks(ticks[(ticks >= low) & (ticks <= high)])
        self.ax.set(xlim=(low - self._left * whole, high + self._right * whole), xlabel=wrapped(label, _ACROSS))
        self.ax.xaxis.set_major_formatter(FuncFormatter(_tick))
        self.ax.spines["bottom"].set_bounds(low, high)
        self.ax.vlines(np.zeros(len(self.rows)), self.rows[:, 0] - 0.5, self.rows[:, -1] + 0.5, color=INK, lw=0.8)

    def note(self, y: float, text: str, strong: bool = False) -> None:
        colour = INK if strong else MUTED
        self.ax.text(
            1, y, text, transform=self._across, ha="right", va="center_baseline", color=colour, in_layout=False
        )


def _tick(value: float, _: int) -> str:
    return f"{value:+g}".replace("-", "−") if abs(value) > 1e-12 else "0"
