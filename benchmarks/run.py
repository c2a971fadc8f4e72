"""The time and memory of whole runs, and speed beside the peers. Run it alone on the machine.

    python benchmarks/run.py [study] [peers] [scale] [features]

Without a name, it runs the first two. Each measurement has a process of its own, which gives its peak memory.
"""

from __future__ import annotations

import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from timing import Comparison

_MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024  # the unit of ru_maxrss


def peers() -> None:
    import mixture
    import partitions
    from timing import Comparison

    groups = [
        mixture.on_seats,
        partitions.on_seats,
        mixture.on_distinct_rows,
        partitions.on_distinct_rows,
        partitions.on_ties,
    ]
    found: list[Comparison] = []
    for group in groups:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            comparisons, peak = process.submit(_with_peak, group).result()
        for comparison in comparisons:
            _show(comparison)
        print(f"    peak memory of those, peers included: {peak:,.0f} MB", flush=True)
        found += comparisons
    seats = [each for each in found if "seats" in each.data]
    # Our sweeps already hold their validation. The peer's silhouettes are needed twice, for Ward and for k-means.
    ours = sum(each.ours_seconds for each in seats if "silhouette" not in each.step)
    theirs = sum(each.peer_seconds * (2 if "silhouette" in each.step else 1) for each in seats)
    _show(Comparison("three sweeps, validated", "seats", ours, theirs, 200, "as above", "the sum of the rows above"))


def study() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _command("import toolkit", folder, "-c", "import toolkit")
        _command("boardlens --help", folder, "-m", "toolkit", "--help")
        _run("example, --quick, first run (compiles)", folder, "--quick", "--no-cache")
        _run("example, --quick", folder, "--quick", "--no-cache")
        _run("example, default", folder)
        _run("example, default, from the cache", folder)
        _market(folder / "plain", seed=0, firms=700)
        with (folder / "plain" / "study.toml").open("a", encoding="utf-8") as file:
            file.write("\n[checks]\nshuffles = 0\nplacebo_draws = 0\nresamples = 0\nrobustness = false\n")
        _run("example, default, without the checks", folder, "plain/study.toml", "--no-cache")


def scale() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _run("700 firms, --quick (compiles)", folder, "--quick", "--no-cache")
        for firms, options in ((700, ["--quick"]), (7000, ["--quick"]), (70_000, ["--quick"]), (7000, [])):
            seats = _market(folder / str(firms), seed=7, firms=firms)
            _run(
                f"{seats:,} seats at {firms:,} firms {' '.join(options)}",
                folder,
                f"{firms}/study.toml",
                "--no-cache",
                *options,
            )


def features() -> None:
    subprocess.run([sys.executable, Path(__file__).with_name("features.py")], check=True)


def _market(folder: Path, seed: int, firms: int) -> int:
    """Write a synthetic market and count its seats, in a child: its memory would otherwise count in later peaks."""
    script = f"import sys, toolkit; print(len(toolkit.write_example(sys.argv[1], {seed}, firms={firms}).seats))"
    return int(subprocess.check_output([sys.executable, "-c", script, folder]))


def _with_peak(group: Callable[[], list[Comparison]]) -> tuple[list[Comparison], float]:
    return group(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MEGABYTE


def _show(each: Comparison) -> None:
    ratio = each.peer_seconds / each.ours_seconds
    verdict = "" if each.target is None else f" (target {each.target}x: {'met' if ratio >= each.target else 'MISSED'})"
    times = f"{each.ours_seconds:.3g} s against {each.peer_seconds:,.1f} s"
    print(f"{each.step}, {each.data}: {times}, {ratio:,.1f}x{verdict}")
    print(f"    {each.quality}\n    peer: {each.peer_effort}", flush=True)


def _run(label: str, folder: Path, *arguments: str) -> None:
    _command(label, folder, "-m", "toolkit", "run", "--out", "out", *arguments)


def _command(label: str, folder: Path, *arguments: str) -> None:
    caches = {"BOARDLENS_CACHE": str(folder / "cache"), "NUMBA_CACHE_DIR": str(folder / "numba")}
    with (folder / "log").open("w") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=os.environ | caches, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed:\n{(folder / 'log').read_text()[-2000:]}")
    print(f"{label}: {time.perf_counter() - start:,.2f} s, {usage.ru_maxrss / _MEGABYTE:,.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {"study": study, "peers": peers, "scale": scale, "features": features}
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in sys.argv[1:] or ["study", "peers"]:
        parts[name]()
