"""Render a study's figures and documents on a second core while the first goes on computing."""

import gc
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from joblib.externals.loky import ProcessPoolExecutor
from markupsafe import Markup

from toolkit.core.parallel import worker_count
from toolkit.report.page.figures import figure_html
from toolkit.report.paper.files import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEEDED = (
    "toolkit.plot.style",
    *(f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg")),
    *(f"toolkit.report.paper.{name}" for name in ("latex", "word")),
)

_IDLE_SECONDS = 60  # then the process ends, even if its parent was killed; a later job starts another

Job = tuple[Callable[[], Any], Future[Any]]
Start = Callable[[Callable[[], Any]], Job]


@contextmanager
def second_core() -> Iterator[Start]:
    """Gives a function that starts a job. The jobs hold the GIL, so they go to a process, fed one at a time."""
    if worker_count() == 1:
        yield lambda work: (work, Future())
        return
    process, feeder = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS), ThreadPoolExecutor(1)
    try:
        feeder.submit(lambda: process.submit(_warm_up).result())
        yield lambda work: (work, feeder.submit(lambda: process.submit(work).result()))
    finally:
        feeder.shutdown(wait=False, cancel_futures=True)
        process.shutdown(kill_workers=True)


def finished(jobs: Mapping[str, Job]) -> dict[str, Any]:
    """Each job's outcome. Those not begun in the second process are done here, from the queue's other end."""
    return {name: work() if begun.cancel() else begun.result() for name, (work, begun) in reversed(list(jobs.items()))}


def rendered(figure: "Figure", stem: Path | None, on_page: bool) -> Markup | None:
    """Lay a figure out once: for its PDF and PNG if it has a `stem`, and for the page."""
    if stem:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # write_study says so once, with the remedy
            save_figure(figure, stem)
    return figure_html(figure) if on_page else None


def _warm_up() -> None:
    """Load the libraries while the first figure is still being computed."""
    for module in _NEEDED:
        import_module(module)
    gc.freeze()  # or every collection would walk through all that they define
