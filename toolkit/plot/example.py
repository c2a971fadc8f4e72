"""The planted types of the synthetic market."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from toolkit.plot.style import axes, series_style, styled


@styled
def market_plot(firms: pd.DataFrame, types: np.ndarray, ax: Axes | None = None) -> Axes:
    """`firms` has the columns market_value and firm_age; `types` names the type of each."""
    ax = axes(ax, "Synthetic firms by market value and age, marked by their planted type", height=3.8)
    for position, (name, members) in enumerate(firms.groupby(types)):
        points = members["market_value"], members["firm_age"]
        ax.scatter(*points, s=14, alpha=0.75, linewidths=0, label=name, **series_style(position))
    ax.set(xscale="log", xlabel="Market value (S$ million)", ylabel="Firm age (years)", title="Synthetic firms")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(title="Planted type", alignment="left", loc="upper left", bbox_to_anchor=(1, 1), markerscale=1.5)
    return ax
