"""The seconds that each control in the notebooks takes to draw a panel, on a small and on a large synthetic market.

    python benchmarks/controls.py [NOTEBOOK...]

The study has run first, as it has for a reader, and each panel is drawn once, as the widget draws it.
"""

import ast
import io
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from functools import partial
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
from timing import FIRMS, growth_table, timed

import toolkit as tk
from toolkit.report.page.switch import Switch

_NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
_MOST_PANELS = 24


def controls(notebook: Path, study_file: Path) -> Iterator[tuple[str, float]]:
    """Each control's median and slowest panel, and the time that the notebook's cells take without them."""
    names: dict[str, Any] = {}
    cells = 0.0
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type != "code":
            continue
        source = cell.source.replace('"../data/example/study.toml"', repr(str(study_file)))
        with chdir(notebook.parent), redirect_stdout(io.StringIO()):
            shown, seconds = timed(partial(_last_value, source, names))
        cells += seconds
        plt.close("all")
        if isinstance(shown, Switch):
            choices = islice(product(*(range(len(control.values)) for control in shown.controls)), _MOST_PANELS)
            panels = [timed(partial(shown.panel, choice))[1] for choice in choices]
            name = f"{notebook.stem[:2]} {shown.draw.__name__}({shown.controls[0].name})"
            yield from ((f"{name}, median", float(np.median(panels))), (f"{name}, slowest", max(panels)))
    yield f"{notebook.stem[:2]} all its cells", cells


def _last_value(source: str, names: dict[str, Any]) -> Any:
    *statements, last = ast.parse(source).body
    if not isinstance(last, ast.Expr):
        return exec(source, names)
    exec(ast.unparse(ast.Module(statements, [])), names)
    return eval(ast.unparse(last), names)


def main() -> None:
    notebooks, seconds = [Path(name).resolve() for name in sys.argv[1:]] or sorted(_NOTEBOOKS.glob("*.ipynb")), {}
    with TemporaryDirectory() as scratch:
        os.environ.setdefault("BOARDLENS_CACHE", str(Path(scratch, "cache")))
        for firms in FIRMS:
            study_file = Path(scratch, str(firms), "study.toml")
            tk.write_example(study_file.parent, 23, firms=firms)
            tk.run_study(study_file)
            seconds[firms] = pd.Series(dict(row for each in notebooks for row in controls(each, study_file)))
    print(growth_table(seconds))


if __name__ == "__main__":
    main()
