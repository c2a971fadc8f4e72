"""On first use, compiling the slowest kernels in a second process while the first gets on with other work."""

from concurrent.futures import Future, wait
from typing import Any

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from toolkit.cluster.consensus import consensus
from toolkit.cluster.mixture import mixture
from toolkit.cluster.plan import Plan
from toolkit.core.kernels import awaits_compiling
from toolkit.core.parallel import worker_count
from toolkit.measures.mds import mds

_ROWS = np.random.default_rng(0).normal(size=(60, 3))


class WarmUp:
    """Compiles the mixture's kernels elsewhere. If that fails, they are compiled when they are needed."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._compiling: Future[Any] | None = None

    def start(self) -> None:
        if worker_count() > 1 and "mixture" in self._plan.algorithms and awaits_compiling("toolkit.cluster.mixture.em"):
            process = ProcessPoolExecutor(1)
            self._compiling = process.submit(mixture, _ROWS, 2, restarts=1, covariance=self._plan.covariance)
            process.shutdown(wait=False)

    def wait_for(self, algorithm: str) -> None:
        if algorithm == "mixture" and self._compiling:
            # The wait is some seconds, which is time enough to compile and load what the later steps need.
            consensus(list(_ROWS.T > 0), 2, method="best")
            mds(_ROWS, "gower")
            wait([self._compiling])
            self._compiling = None
