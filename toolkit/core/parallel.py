"""The one way in which work is spread over cores or machines."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from threading import Lock
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.progress import holding, tracked
from toolkit.core.versions import computing_code

Returned = TypeVar("Returned")

CONNECT_SECONDS = 10

_workers: ContextVar[int] = ContextVar("workers", default=-1)
_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)
_expected_code: ContextVar[dict[str, str] | None] = ContextVar("expected_code", default=None)
_blas_lock = Lock()
_blas_limits: list[Any] = []  # one for each block that is open, in any thread; the first knows the user's own limits


@contextmanager
def workers(count: int | None) -> Iterator[None]:
    """Limit the cores that the work inside the block uses. Results are the same for any count.

    Parameters
    ----------
    count : int or None
        How many cores; None means all of them.

    Examples
    --------
    >>> import toolkit as tk
    >>> with tk.workers(1):
    ...     fit = tk.kmeans([[0.0], [1.0], [9.0], [10.0]], 2)
    """
    if count is not None:
        check_count("workers", count)
    with holding(_workers, count or -1):
        yield


@contextmanager
def scheduler(address: str) -> Iterator[None]:
    """Send the heavy tasks inside the block to a Dask cluster.

    Parameters
    ----------
    address : str
        Where its scheduler listens, such as "tcp://127.0.0.1:8786".

    Examples
    --------
    >>> import toolkit as tk
    >>> with tk.scheduler("tcp://127.0.0.1:8786"):  # doctest: +SKIP
    ...     study = tk.run_study(quick=True)
    """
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
    with client:
        _check_workers(client, address)
        backend = parallel_config(backend="dask", client=client, wait_for_workers_timeout=60)
        with backend, holding(_expected_code, computing_code()):
            yield


def worker_count() -> int:
    return cpu_count() if _workers.get() < 0 else _workers.get()


def run_tasks(function: Callable[..., Returned], tasks: Sequence[tuple[Any, ...]], label: str) -> list[Returned]:
    """``[function(*task) for task in tasks]``, on threads, or on the Dask cluster of an open `scheduler` block.

    `function` lives at module level, so that it can travel, and releases the GIL in its heavy parts. The split into
    tasks must not depend on the number of workers. Tasks that start tasks of their own run them in place.
    """
    if _inside_task.get():
        return [function(*task) for task in tasks]
    code, threads = _expected_code.get(), min(worker_count(), len(tasks))
    run = partial(_run_task, function, code=code)
    with single_threaded_blas(), ExitStack() as stack:
        if code and len(tasks) > 1:
            # Packed in a tuple, arrays travel with their task. Dask would send bare ones ahead, to die with a worker.
            outcomes = Parallel(-1, return_as="generator")(delayed(run)(task) for task in tasks)
        elif threads > 1:
            # joblib's threads would do, but it polls them every 10 ms, and a study runs hundreds of short batches.
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            outcomes = pool.map(run, tasks)
        else:
            outcomes = map(run, tasks)
        return list(tracked(outcomes, len(tasks), label))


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


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy brings its own BLAS, which must be loaded before it can be limited.

    return ThreadpoolController()


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(f"The Dask scheduler at {address} has no worker. Start one: dask worker {address}") from None

    def their_code() -> dict[str, str]:  # local, so that it travels whole to a worker that has no such function
        try:
            from toolkit.core.versions import computing_code
        except ImportError:
            return {}
        return computing_code()

    for worker, code in client.run(their_code).items():
        _check_code(computing_code(), code, f"The Dask worker at {worker}")


def _check_code(ours: dict[str, str], theirs: dict[str, str], worker: str) -> None:
    if differences := [
        f"{name} {theirs.get(name, 'missing')} for {ours[name]}" for name in ours if ours[name] != theirs.get(name)
    ]:
        has = listed(differences) if theirs else "no boardlens, or an older one"
        raise InputError(
            f"{worker} has {has}, so it could give other numbers. Install the same versions on every machine."
        )


def _run_task(function: Callable[..., Returned], task: tuple[Any, ...], code: dict[str, str] | None) -> Returned:
    if code:  # a worker may join after the first check
        _check_code(code, computing_code(), "A Dask worker")
    context = copy_context()
    context.run(_inside_task.set, True)
    with single_threaded_blas():  # for a worker on another machine, which the caller's limit does not reach
        return context.run(function, *task)
