"""The one way in which work is spread over cores or machines."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from toolkit.core.errors import InputError, check_count

Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 10

_workers: ContextVar[int] = ContextVar("workers", default=-1)
_progress: ContextVar[str | None] = ContextVar("progress", default=None)
_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)
_blas_lock = Lock()
_blas_limits: list[Any] = []  # one for each block that is open, in any thread; the first knows the user's own limits


@contextmanager
def workers(count: int | None) -> Iterator[None]:
    """Use `count` cores inside the block; None means all of them. Results are the same for any count."""
    if count is not None:
        check_count("workers", count)
    with _holding(_workers, count or -1):
        yield


@contextmanager
def scheduler(address: str) -> Iterator[None]:
    """Send the tasks inside the block to the Dask cluster whose scheduler listens at `address`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install boardlens with its dask extra.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, and that it is running."
        ) from error
    with client, parallel_config(backend="dask", client=client, wait_for_workers_timeout=60):
        yield


@contextmanager
def progress(prefix: str = "") -> Iterator[None]:
    """Show a progress bar for each long step inside the block."""
    with _holding(_progress, prefix):
        yield


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Put `name` before the labels of any progress bars inside the block."""
    prefix = _progress.get()
    with _holding(_progress, None if prefix is None else f"{prefix}{name}: "):
        yield


def run_tasks(function: Callable[..., Outcome], tasks: Sequence[tuple[Any, ...]], label: str) -> list[Outcome]:
    """``[function(*task) for task in tasks]``, on threads or on the joblib backend that the caller has set up.

    `function` lives at module level, so that it can travel, and releases the GIL in its heavy parts. The split into
    tasks must not depend on the number of workers. Tasks that start tasks of their own run them in place.
    """
    if _inside_task.get():
        return [function(*task) for task in tasks]
    prefix = _progress.get()
    with single_threaded_blas():
        pool = Parallel(_workers.get() if len(tasks) > 1 else 1, prefer="threads", return_as="generator")
        # Packed in a tuple, arrays travel with their task. Dask would send bare ones ahead, to die with a worker.
        outcomes = pool(delayed(_run_task)(function, task) for task in tasks)
        hidden = prefix is None
        return list(tqdm(outcomes, f"{prefix}{label}", len(tasks), disable=hidden, delay=0.3, bar_format=_BAR))


@contextmanager
def alongside(function: Callable[..., None], *args: Any) -> Iterator[None]:
    """Run `function` in another process while the block runs, for work that holds the GIL; on one core, after it."""
    if _workers.get() == 1 or cpu_count() == 1:
        yield
        function(*args)
        return
    process = ProcessPoolExecutor(1)
    try:
        task = process.submit(function, *args)
        yield
        task.result()
    finally:
        process.shutdown(kill_workers=True)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS splits its sums by thread, so the last digits of a product would follow the number of cores."""
    with _changing_blas():
        _blas_limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        # The limit is the whole process's, so only the last block to close may lift it.
        with _changing_blas():
            _blas_limits.pop().restore_original_limits()


@contextmanager
def _changing_blas() -> Iterator[None]:
    with _blas_lock:
        yield
        # Once a thread has set a limit, threadpoolctl ignores all others until that thread leaves one of its blocks.
        with _blas().limit(limits=None):
            pass


_BAR = "{desc:<44} {percentage:3.0f}%|{bar:24}| {elapsed}"


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy brings its own BLAS, which must be loaded before it can be limited.

    return ThreadpoolController()


def _run_task(function: Callable[..., Outcome], task: tuple[Any, ...]) -> Outcome:
    context = copy_context()
    context.run(_inside_task.set, True)
    with single_threaded_blas():  # for a worker on another machine, which the caller's limit does not reach
        return context.run(function, *task)


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
