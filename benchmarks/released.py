"""The released code as a peer: a copy of its commit, run in a process of its own."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

COMMIT = "f2cd45a"

_SCRIPT = """
import json, sys, time
import numpy as np
import toolkit as tk

table, call = np.load("table.npy"), sys.argv[1]
eval(call, {"tk": tk, "x": table[:60].round()})  # compiles
start = time.perf_counter()
value = eval(call, {"tk": tk, "x": table})
print(json.dumps([value, time.perf_counter() - start]))
"""


def timed_in_release(table: pd.DataFrame, call: str) -> tuple[Any, float] | None:
    """The value and seconds of a call, an expression in `tk` and the table `x`; None if git lacks the commit."""
    archive = subprocess.run(["git", "archive", COMMIT, "toolkit"], cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        print(f"Skipped: this checkout does not hold commit {COMMIT}.")
        return None
    with TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        np.save(Path(folder, "table.npy"), table.to_numpy())
        environment = os.environ | {"PYTHONPATH": folder}
        printed = subprocess.check_output([sys.executable, "-c", _SCRIPT, call], cwd=folder, env=environment)
    value, seconds = json.loads(printed)
    return value, seconds
