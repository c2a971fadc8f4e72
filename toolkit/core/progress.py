"""One display for a whole run: a bar with the step and the time left on a terminal, and a line a step elsewhere."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_BAR = "{desc:<52.52} {percentage:3.0f}%|{bar:14}| {remaining} left"
_STEADY: dict[str, Any] = {"smoothing": 0, "miniters": 0, "bar_format": _BAR}  # time left from the whole run so far


class Step(NamedTuple):
    name: str  # steps that follow each other under one name are one main step
    cost: float  # its rough share of the run, in any unit
    run: Callable[[], Any]


_shown: ContextVar[str | None] = ContextVar("shown", default=None)  # the prefix of each name; None shows nothing
_current: ContextVar[tuple[Any, str] | None] = ContextVar("current", default=None)  # the open bar, and its step


@contextmanager
def progress(prefix: str = "") -> Iterator[None]:
    """Show how far the work inside the block has come.

    A terminal or a notebook gets one bar, with the step and the time left. A log gets a line for each main step.

    Parameters
    ----------
    prefix : str
        Put before the name of each step.

    Examples
    --------
    >>> import toolkit as tk
    >>> with tk.progress():
    ...     fit = tk.kmeans([[0.0], [1.0], [9.0], [10.0]], 2)
    """
    with holding(_shown, prefix):
        yield


def run_steps(steps: Sequence[Step]) -> None:
    """Run the steps in order, under one bar."""
    prefix, live, last = _shown.get(), _is_live(), None
    total = sum(step.cost for step in steps)
    with tqdm(total=total, disable=prefix is None or not live, leave=False, **_STEADY) as bar:
        for step in steps:
            name = f"{prefix}{step.name}"
            bar.set_description_str(name)
            if prefix is not None and not live and step.name != last:
                print(name, file=sys.stderr, flush=True)
            with holding(_current, (bar, name)):
                step.run()
            bar.update(step.cost)
            last = step.name


def tracked(outcomes: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """The outcomes of a batch of tasks, counted on the open bar, or on a passing one of their own."""
    if (prefix := _shown.get()) is None or not _is_live():
        yield from outcomes
    elif (current := _current.get()) is None:
        yield from tqdm(outcomes, f"{prefix}{label}", total, leave=False, delay=0.3, bar_format=_BAR)
    else:
        bar, name = current
        for done, outcome in enumerate(outcomes, start=1):
            bar.set_description_str(f"{name}: {label} {done}/{total}", refresh=False)
            bar.update(0)
            yield outcome


@contextmanager
def holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _is_live() -> bool:
    """Whether a line can be drawn over. A notebook's stream is no terminal, but it can."""
    return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
