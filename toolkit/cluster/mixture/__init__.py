"""Mixtures of Gaussian and categorical columns, fitted by EM from many starts."""

from toolkit.cluster.mixture.fit import check_size, mixture
from toolkit.cluster.mixture.result import Mixture

__all__ = ["Mixture", "check_size", "mixture"]
