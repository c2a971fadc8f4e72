from toolkit.plot.checks import stability_plot

__all__ = ["stability_plot"]
