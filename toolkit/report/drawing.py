"""Render a study's figures on a second core while the first goes on computing."""

import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from joblib.externals.loky import ProcessPoolExecutor
from markupsafe import Markup

from toolkit.core.parallel import worker_count
from toolkit.report.page.figures import figure_html
from toolkit.report.paper.files import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Job(NamedTuple):
    name: str
    figure: "Figure"
    stem: Path | None  # of its PDF and PNG, if a paper needs it
    on_page: bool


class Drawings:
    """Figures that wait to be rendered. Each is laid out once, for all its formats, by whichever process is free."""

    def __init__(self, helper: Any = None) -> None:
        self._helper = helper
        self._feeder = ThreadPoolExecutor(1)
        self._waiting: deque[Job] = deque()
        self._handed: list[Future[None]] = []
        self._images: dict[str, Markup] = {}

    def add(self, job: Job) -> None:
        self._waiting.append(job)
        if self._helper:
            self._handed.append(self._feeder.submit(self._hand_over))

    def finish(self) -> dict[str, Markup]:
        """Render what still waits, and give the page's images by name."""
        while job := self._next():
            self._images |= _rendered(job)
        for handed in self._handed:
            handed.result()
        return self._images

    def close(self) -> None:
        self._waiting.clear()
        if self._helper:
            self._helper.shutdown(kill_workers=True)
        self._feeder.shutdown()

    def _hand_over(self) -> None:
        if job := self._next():
            self._images.update(self._helper.submit(_rendered, job).result())

    def _next(self) -> Job | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None


@contextmanager
def drawings() -> Iterator[Drawings]:
    """Matplotlib holds the GIL, so the helper is a process. It loads matplotlib while the first figure is computed."""
    helper = ProcessPoolExecutor(1) if worker_count() > 1 else None
    if helper:
        helper.submit(_warm_up)
    queue = Drawings(helper)
    try:
        yield queue
    finally:
        queue.close()


def _warm_up() -> None:
    for module in ("toolkit.plot.style", *(f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg"))):
        import_module(module)


def _rendered(job: Job) -> dict[str, Markup]:
    if job.stem:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # write_study says so once, with the remedy
            save_figure(job.figure, job.stem)
    return {job.name: figure_html(job.figure)} if job.on_page else {}
