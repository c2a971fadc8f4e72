"""The check that every figure must pass: a reader can make out all of its text, on a phone too."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from toolkit.report.page.figures import figure_of, render

PHONE, LEAST_TYPE = 374, 8.9  # pixels: a figure's width on a screen of 390, and its smallest type there
NAMES = {
    "long": "Profitability before extraordinary items and discontinued operations {}",
    "accented": "Société à responsabilité limitée Ångström {}",
    "chinese": "董事會獨立性與家族持股比例之五年平均{}",
}


def assert_legible(drawn):
    """Fail if any text overlaps another, is cut off or is too small, or a legend covers a plot. Closes the figure."""
    assert faults(drawn) == []


def faults(drawn):
    figure = figure_of(drawn)
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    render(figure, canvas.draw)
    renderer, shown = canvas.get_renderer(), []
    # Only a drawing tells which ticks are in use.
    for text in figure.findobj(Text):
        text.draw = lambda _, text=text: shown.append(text)
    render(figure, canvas.draw)
    texts = [text for text in dict.fromkeys(shown) if text.get_visible() and text.get_text().strip()]
    boxes = {text: Text.get_window_extent(text, renderer).padded(-0.75) for text in texts}
    scale = PHONE / figure.get_figwidth() / 72
    found = [f"small: {text.get_text()!r}" for text in texts if text.get_fontsize() * scale < LEAST_TYPE]
    found += [f"cut: {text.get_text()!r}" for text in texts if not _within(boxes[text], figure.bbox)]
    found += [
        f"overlap: {a.get_text()!r} and {b.get_text()!r}"
        for a, b in combinations(texts, 2)
        if boxes[a].overlaps(boxes[b])
    ]
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    found += [
        "a legend covers a plot"
        for legend in legends
        for ax in figure.axes
        if legend.get_window_extent(renderer).padded(-2).overlaps(ax.bbox)
    ]
    return found


def _within(inner, outer):
    return np.all(inner.min >= outer.min) and np.all(inner.max <= outer.max)
