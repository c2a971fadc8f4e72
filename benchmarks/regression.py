"""A Poisson fit with two-way errors on a synthetic panel, beside fixest and pyfixest.

    python benchmarks/regression.py [--rows 1000000] [--case NAME ...] [--rscript PATH] [--limit SECONDS]

Each tool has two cores, starts from a table in memory, and is warmed up on a small one. A peer that is not installed
is skipped, and one that passes the limit is stopped. The ratio is the faster peer's time over ours, and is inf
if both were stopped.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

import toolkit as tk

TERMS = [f"x{j}" for j in range(10)]
YEARS = 10
# name: (effects, the chance that a person changes firm in a year, whether only to a neighbouring firm)
CASES = {
    "plain": ("", 0.2, False),
    "one": ("industry", 0.2, False),
    "two": ("person + firm", 0.2, False),
    "three": ("person + firm + year", 0.2, False),
    "sparse": ("person + firm + year", 0.01, False),
    "chain": ("person + firm + year", 0.2, True),
}
WARM_UP = 5_000

FIXEST = """
library(fixest); setFixest_nthreads(2); setFixest_notes(FALSE)
given <- commandArgs(TRUE); names <- strsplit(given[3], ",")[[1]]
values <- readBin(given[1], "double", file.size(given[1]) / 8)
data <- setNames(as.data.frame(matrix(values, ncol = length(names), byrow = TRUE)), names)
for (name in c("person", "firm", "year", "industry")) data[[name]] <- as.integer(data[[name]])
fit <- function(rows) {
  rule <- ssc(K.adj = grepl("|", given[2], fixed = TRUE), G.df = "conventional")
  coeftable(fepois(as.formula(given[2]), rows, cluster = ~person + firm, ssc = rule))["x0", 1:2]
}
invisible(fit(head(data, as.integer(given[4]))))
took <- system.time(found <- fit(data))
cat(sprintf("[%f, %f, %.12f, %.12f]", took[3], took[1] + took[2], found[1], found[2]))
"""
PYFIXEST = """
import sys, time, numpy, pandas, pyfixest
path, formula, names, warm_up = sys.argv[1:]
names = names.split(",")
data = pandas.DataFrame(numpy.fromfile(path).reshape(-1, len(names)), columns=names)
data = data.astype(dict.fromkeys(["y", "person", "firm", "year", "industry"], int))
rule = pyfixest.ssc(k_adj="|" in formula, G_df="conventional")
fit = lambda rows: pyfixest.fepois(formula, rows, vcov={"CRV1": "person + firm"}, ssc=rule)
fit(data.head(int(warm_up)).assign(firm=lambda rows: numpy.arange(len(rows)) % 53))
wall, cpu = time.perf_counter(), time.process_time()
found = fit(data)
print([time.perf_counter() - wall, time.process_time() - cpu, float(found.coef()["x0"]), float(found.se()["x0"])])
"""


def panel(rows: int, moving: float, nearby: bool) -> pd.DataFrame:
    """People for ten years each, and a firm for every ten of them. The terms are correlated with the effects."""
    rng = np.random.default_rng(0)
    people, firms = rows // YEARS, rows // YEARS // 10
    jumps = rng.integers(-3, 4, (people, YEARS)) if nearby else rng.integers(firms, size=(people, YEARS))
    moves = np.cumsum(jumps * (rng.random((people, YEARS)) < moving), axis=1)
    firm = ((rng.integers(firms, size=(people, 1)) + moves) % firms).ravel()
    person, year = np.divmod(np.arange(people * YEARS), YEARS)
    effects = 0.4 * rng.normal(size=people)[person] + 0.3 * rng.normal(size=firms)[firm] + 0.02 * year
    terms = rng.normal(size=(len(firm), len(TERMS))) + 0.5 * effects[:, None]
    y = rng.poisson(np.exp(terms @ np.linspace(0.15, -0.1, len(TERMS)) + effects))
    return pd.DataFrame(terms, columns=TERMS).assign(y=y, person=person, firm=firm, year=year, industry=firm % 400)


def ours(formula: str, data: pd.DataFrame) -> list[float]:
    tk.count_model(formula, data.head(WARM_UP), cluster=["person", "firm"])
    wall, cpu = time.perf_counter(), time.process_time()
    table = tk.count_model(formula, data, cluster=["person", "firm"]).table
    return [time.perf_counter() - wall, time.process_time() - cpu, *table.loc["x0", ["coef", "se"]]]


def peer(command: list[str], limit: float) -> list[float]:
    """Wall and CPU seconds, a coefficient and its error. A peer that is stopped or fails gives no figure."""
    cores = dict.fromkeys(["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"], "2")
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=limit, env=os.environ | cores)
    except subprocess.TimeoutExpired:
        return [np.inf, np.inf, np.nan, np.nan]
    if done.returncode:
        print(*done.stderr.strip().splitlines()[-1:], f"(exit code {done.returncode})", file=sys.stderr)
        return [np.nan] * 4
    return json.loads(done.stdout.splitlines()[-1])


@click.command(help=__doc__)
@click.option("--rows", default=1_000_000)
@click.option("--case", "cases", multiple=True, type=click.Choice(list(CASES)), default=["three"])
@click.option("--rscript", default=shutil.which("Rscript"), help="The Rscript that has fixest.")
@click.option("--limit", default=60.0, help="Seconds for a peer's whole process.")
def main(rows: int, cases: tuple[str, ...], rscript: str | None, limit: float) -> None:
    for case in cases:
        effects, moving, nearby = CASES[case]
        data, formula = panel(rows, moving, nearby), "y ~ " + " | ".join(filter(None, [" + ".join(TERMS), effects]))
        found = {"boardlens": ours(formula, data)}
        with TemporaryDirectory() as scratch:
            path, script = Path(scratch, "rows"), Path(scratch, "fit.R")
            np.ascontiguousarray(data.to_numpy(dtype=float)).tofile(path)
            script.write_text(FIXEST, encoding="utf-8")
            arguments = [str(path), formula, ",".join(data.columns), str(WARM_UP)]
            if rscript:
                found["fixest"] = peer([rscript, str(script), *arguments], limit)
            if find_spec("pyfixest"):
                found["pyfixest"] = peer([sys.executable, "-c", PYFIXEST, *arguments], limit)
        table = pd.DataFrame(found, ["seconds", "CPU seconds", "coefficient", "error"]).T
        ratio = table["seconds"].iloc[1:].min() / table["seconds"].iloc[0]
        print(f"{case}: {formula.partition('|')[2].strip() or 'no effects'}, {len(data):,} rows; ratio {ratio:.1f}")
        print(table.to_string(float_format="{:.7g}".format), flush=True)


if __name__ == "__main__":
    main()
