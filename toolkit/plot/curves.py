"""Indices against the number of clusters."""

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from toolkit.core.display import heading
from toolkit.plot.style import BAND, COLOURS, INK, MUTED, axes, legend_below, new_figure, series_style, styled, wrapped


@styled
def index_curve(
    curve: pd.Series,
    chosen: int,
    noise: pd.DataFrame | None = None,
    ax: Axes | None = None,
    *,
    error: pd.Series | None = None,
) -> Axes:
    """`curve` is named after its index and runs over k. `noise` has the columns real, low and high, by k.

    `error` is the standard error of a curve that is an estimate.
    """
    name, given = heading(curve.name), ax is not None  # given axes may share a legend with others
    ax = axes(ax, f"{name} against the number of clusters; k = {chosen} is chosen", height=3.0)
    tested = noise is not None and noise["real"].equals(curve)  # the curve is the one that the test rests on
    if noise is not None:
        ax.fill_between(noise.index, noise["low"], noise["high"], color=BAND, label="One cloud, no clusters")
    if noise is not None and not tested:
        ax.plot(noise.index, noise["real"], color=COLOURS[1], linestyle="--", label="The data, as tested", zorder=3)
    ring = "Clearest" if tested else "Chosen"
    shared = given and ax.figure.get_label()
    _draw(ax, curve, chosen, error, None if noise is None else "The data", ring if shared else f"{ring}: k = {chosen}")
    ax.set(xlabel="Number of clusters, k", ylabel=name)
    legend_below(ax)
    return ax


@styled
def index_panels(curves: pd.DataFrame, picks: pd.DataFrame) -> Figure:
    """A panel for each index in `picks`, which has the columns k and rule.

    `curves` runs over k. Beside an index's own column it may hold its NAME_se and its NAME_critical.
    """
    verdicts = {name: "no k" if pd.isna(k) else f"k = {k}" for name, k in picks["k"].items()}
    said = "; ".join(f"{heading(name)} picks {verdict}" for name, verdict in verdicts.items())
    rows = -(-len(picks) // 2)
    figure = new_figure(f"Indices against the number of clusters: {said}", height=0.3 + 1.9 * rows)
    keys: dict[str, Artist] = {}
    for position, (name, verdict) in enumerate(verdicts.items()):
        ax = figure.add_subplot(rows, 2, position + 1, sharex=figure.axes[0] if position else None)
        chosen = picks.loc[name, "k"]
        _draw(ax, curves[name], None if pd.isna(chosen) else chosen, curves.get(f"{name}_se"), None, "Chosen")
        if (critical := curves.get(f"{name}_critical")) is not None:
            ax.plot(critical.index, critical, color=MUTED, linestyle="--", label="Critical value")
        keys |= dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
        ax.set_title(f"{heading(name)}: {verdict}", size=9)
        ax.set_xlabel(wrapped(f"k ({picks.loc[name, 'rule']})", 28), color=MUTED)
    legend_below(ax, list(keys.values()))
    return figure


def _draw(
    ax: Axes, curve: pd.Series, chosen: int | None, error: pd.Series | None, label: str | None, ring: str
) -> None:
    ax.plot(curve.index, curve, label=label, **series_style(0))
    if error is not None:
        ax.errorbar(curve.index, curve, error, fmt="none", color=COLOURS[0], linewidth=1, label="± 1 standard error")
    if chosen is not None:
        ax.plot(chosen, curve[chosen], "o", markersize=11, fillstyle="none", color=INK, label=ring)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.margins(y=0.12)
    ax.grid(axis="y")
