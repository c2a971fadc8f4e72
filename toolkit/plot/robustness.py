from toolkit.plot.checks import robustness_plot

__all__ = ["robustness_plot"]
