"""The seconds that each control in the notebooks takes to draw a panel, on a small and on a large synthetic market.

    python benchmarks/controls.py [NOTEBOOK...]

The study has run first, as it has for a reader, and each panel is drawn once, as the widget draws it. The notebook on
several years gets a panel of eight, which its own cells compute.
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
    cells, seen = 0.0, []
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type != "code":
            continue
        source = cell.source.replace('"../data/example/study.toml"', repr(str(study_file)))
        with chdir(notebook.parent), redirect_stdout(io.StringIO()):
            shown, seconds = timed(partial(_last_value, source, names))
        cells += seconds
        plt.close("all")
        for switch in [shown, *names.values()]:
            if isinstance(switch, Switch) and switch not in seen:
                seen.append(switch)
                choices = islice(product(*(range(len(control.values)) for control in switch.controls)), _MOST_PANELS)
                panels = [timed(partial(switch.panel, choice))[1] for choice in choices]
                name = f"{notebook.stem[:2]} {switch.draw.__name__}({switch.controls[0].name})"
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
            market, panel = (Path(scratch, f"{name}-{firms}", "study.toml") for name in ("market", "panel"))
            tk.write_example(market.parent, 23, firms=firms)
            tk.write_example_panel(panel.parent, 23, firms=firms)
            tk.run_study(market)
            rows = [row for each in notebooks for row in controls(each, panel if "years" in each.name else market)]
            seconds[firms] = pd.Series(dict(rows))
    print(growth_table(seconds))


if __name__ == "__main__":
    main()
