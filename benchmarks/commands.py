"""The seconds that each command takes on small and on large synthetic input, start-up included, once compiled."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from timing import FIRMS, growth_table, timed

import toolkit as tk

_NOTEBOOK = Path(__file__).resolve().parents[1] / "notebooks" / "11-actual-against-predicted.ipynb"
_QUICK = "--quick --no-cache --out out"
COMMANDS = {
    "--help": "--help",
    "init --from, one year": "init draft --from market/seats.csv market/firms.csv",
    "init --from, appointments": "init years --from panel/appointments.csv panel/accounts.csv",
    "check, one year": "check market/study.toml",
    "check, appointments": "check panel/study.toml",
    "run --quick, one year": f"run market/study.toml {_QUICK}",
    "run --quick, appointments": f"run panel/study.toml {_QUICK}",
    "run, one year": "run market/study.toml --out out",
    "run, from the cache": "run market/study.toml --out out",
    "export, notebook 11": f"export market/{_NOTEBOOK.name} --out pages",
    "cluster --quick": f"cluster market/firms.csv {_QUICK}-table",
    "cluster --quick, gower": f"cluster market/firms.csv --measure gower {_QUICK}-table",
    "cluster --quick, hdbscan": f"cluster market/firms.csv --input hdbscan {_QUICK}-table",
    "cluster": "cluster market/firms.csv --out out-table",
}


def commands(firms: int) -> pd.Series:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tk.write_example(folder / "market", 23, firms=firms)
        tk.write_example_panel(folder / "panel", 23, firms=firms)
        notebook = _NOTEBOOK.read_text(encoding="utf-8").replace("../data/example/", "")
        (folder / "market" / _NOTEBOOK.name).write_text(notebook, encoding="utf-8")
        environment = os.environ | {"BOARDLENS_CACHE": str(folder / "cache")}
        run = partial(subprocess.run, cwd=folder, env=environment, capture_output=True, text=True)
        seconds = {}
        for name, words in COMMANDS.items():
            done, seconds[name] = timed(partial(run, [sys.executable, "-m", "toolkit", *words.split()]))
            if done.returncode:
                sys.exit(f"{name} failed:\n{done.stderr[-2000:]}")
    return pd.Series(seconds)


if __name__ == "__main__":
    print(growth_table({firms: commands(firms) for firms in FIRMS}))
