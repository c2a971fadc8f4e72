"""On first use, compiling the slowest kernels in a second process while the first gets on with other work."""

from concurrent.futures import Future, wait

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from toolkit.cluster.consensus import consensus
from toolkit.cluster.mixture import mixture
from toolkit.cluster.plan import Plan
from toolkit.core.kernels import awaits_compiling
from toolkit.core.parallel import worker_count


class WarmUp:
    """Compiles the mixture's kernels, then the consensus's. If that fails, they are compiled when they are needed."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._tasks: list[Future[None]] = []

    def start(self) -> None:
        if worker_count() > 1 and "mixture" in self._plan.algorithms and awaits_compiling("toolkit.cluster.mixture.em"):
            process = ProcessPoolExecutor(1)
            self._tasks.append(process.submit(_use_once, self._plan.covariance))
            process.shutdown(wait=False)

    def wait_for(self, algorithm: str) -> None:
        if algorithm == "mixture":
            wait(self._tasks)


def _use_once(covariance: str) -> None:
    rows = np.random.default_rng(0).normal(size=(60, 3))
    mixture(rows, 2, restarts=1, covariance=covariance)
    consensus(list(rows.T > 0), 2, method="best")
