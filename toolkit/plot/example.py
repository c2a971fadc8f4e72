from toolkit.plot.layouts import market_plot

__all__ = ["market_plot"]
