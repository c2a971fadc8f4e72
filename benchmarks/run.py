"""Speed beside the released code and other tools, and at scale. Run it alone on the machine.

    python benchmarks/run.py [study] [peers] [regression] [features] [commands] [controls] [growth] [scale]

Without a name, it runs the first two. Each measurement has a process of its own, which gives its peak memory. The
real study is Taiwan's, once `make taiwan` has built it, or the one that `--real STUDY.toml` names.
"""

from __future__ import annotations

import argparse
import os
import platform
import resource
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from timing import Comparison

_ROOT = Path(__file__).resolve().parents[1]
_MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024  # the unit of ru_maxrss


def study(real_study: Path | None) -> None:
    """Whole runs of this code and of the released code, each with caches of its own."""
    from released import COMMIT

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        archive = subprocess.check_output(["git", "archive", COMMIT, "toolkit"], cwd=_ROOT)
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder / "released", filter="data")

        def both(label: str, *arguments: str) -> list[float]:
            return [
                _run(f"    {name}: {label}", folder / name, *arguments, code=code)
                for name, code in (("ours", _ROOT), ("released", folder / "released"))
            ]

        example = str(_ROOT / "data" / "example" / "study.toml")
        first = both("first run", example, "--quick", "--no-cache")
        runs = zip(*(both("--quick", example, "--quick", "--no-cache") for _ in range(5)), strict=True)
        quick = [median(each) for each in runs]
        _ratio("Compiling on first use", first[0] - quick[0], first[1] - quick[1], 2)
        _ratio("The example, --quick", *quick, 2)
        real = str(real_study.resolve()) if real_study else example
        _ratio(f"{Path(real).parent.name}, default settings", *both("default", real), 2)
        _ratio("A rerun from the cache", *both("from the cache", real), 3)


def peers() -> None:
    import mixture
    import partitions

    groups = [*partitions.GROUPS, *mixture.GROUPS]
    if find_spec("igraph"):
        import network

        groups.append(network.comparisons)
    else:
        print("Skipped: centralities, as igraph is not installed.")
    for group in groups:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            comparisons, peak = process.submit(_with_peak, group).result()
        for each in comparisons:
            _ratio(f"{each.step}, {each.data}", each.ours_seconds, each.peer_seconds, each.target)
            print(f"    {each.quality}\n    peer: {each.peer_effort}")
        print(f"    peak memory of those, peers included: {peak:,.0f} MB", flush=True)


def growth() -> None:
    _panels([(100, ["--quick"]), (500, ["--quick"]), (5000, ["--quick"]), (12_500, ["--quick"])])


def scale() -> None:
    _panels([(100, ["--quick"]), (5000, [])])


def _script(name: str) -> None:
    subprocess.run([sys.executable, Path(__file__).with_name(name)], check=True)


def _panels(sizes: list[tuple[int, list[str]]]) -> None:
    """Synthetic panels of 20 years. The first run compiles."""
    with TemporaryDirectory() as scratch:
        for firms, options in sizes:
            # Made in a child, whose memory would otherwise count in later peaks.
            script = (
                f"import toolkit; print(len(toolkit.write_example_panel('{firms}', 7, firms={firms}, years=20).seats))"
            )
            seats = int(subprocess.check_output([sys.executable, "-c", script], cwd=scratch))
            label = f"{seats:,} seat-years at {firms:,} firms {' '.join(options)}"
            _run(label, Path(scratch), f"{firms}/study.toml", "--no-cache", *options)


def _with_peak(group: Callable[[], list[Comparison]]) -> tuple[list[Comparison], float]:
    return group(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MEGABYTE


def _ratio(label: str, ours: float, theirs: float, floor: float | None) -> None:
    verdict = "" if floor is None else f" (floor {floor}x: {'met' if theirs / ours >= floor else 'MISSED'})"
    print(f"{label}: {ours:.3g} s against {theirs:,.3g} s, {theirs / ours:,.1f}x{verdict}", flush=True)


def _run(label: str, folder: Path, *arguments: str, code: Path = _ROOT) -> float:
    folder.mkdir(exist_ok=True)
    places = {"BOARDLENS_CACHE": folder / "cache", "NUMBA_CACHE_DIR": folder / "numba", "PYTHONPATH": code}
    command = [sys.executable, "-m", "toolkit", "run", "--out", "out", *arguments]
    with (folder / "log").open("w") as log:
        start = time.perf_counter()
        environment = os.environ | {name: str(place) for name, place in places.items()}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{label} failed:\n{(folder / 'log').read_text()[-2000:]}")
    print(f"{label}: {seconds:,.2f} s, {usage.ru_maxrss / _MEGABYTE:,.0f} MB", flush=True)
    return seconds


if __name__ == "__main__":
    parts: dict[str, Callable[[], None]] = {"peers": peers, "growth": growth, "scale": scale}
    parts |= {name: partial(_script, f"{name}.py") for name in ("regression", "features", "commands", "controls")}
    taiwan = _ROOT / "data" / "taiwan-2023"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["study", "peers"])
    parser.add_argument("--real", type=Path, default=taiwan / "study.toml" if (taiwan / "seats.csv").exists() else None)
    options = parser.parse_args()
    parts["study"] = partial(study, options.real)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in options.parts:
        parts[name]()
