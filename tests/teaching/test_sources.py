"""The notebooks as they are committed, and on a study that is nothing like the example."""

import ast
import re
from collections import Counter
from itertools import product, takewhile

import matplotlib.pyplot as plt
import nbformat
import pytest

import toolkit as tk
from toolkit.report.page.switch import Switch
from toolkit.teaching.classroom import NOTEBOOKS
from toolkit.teaching.export.solutions import FOLDED

PATHS = sorted(NOTEBOOKS.glob("*.ipynb"))
STUDY_LINE = 'STUDY = "../data/example/study.toml"'
BARE_STUDY = """
[data]
seats = "seats.csv"
firms = "firms.csv"
[samples]
everyone = {}
[clustering]
features = ["debt_to_assets", "firm_age", "log(market_value)"]
max_k = 3
restarts = 3
[consensus]
max_k = 3
[checks]
shuffles = 0
placebo_draws = 0
resamples = 0
robustness = false
"""

each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


def cells_of(path, kind=None):
    return [cell for cell in nbformat.read(path, as_version=4).cells if kind in (None, cell.cell_type)]


def test_there_are_twelve_in_order():
    assert [int(path.name[:2]) for path in PATHS] == list(range(1, 13))


@each_notebook
def test_is_stored_without_outputs_and_picks_its_study_once(path):
    code = cells_of(path, "code")
    assert all(cell.outputs == [] and cell.execution_count is None for cell in code)
    assert STUDY_LINE in code[0].source.splitlines()
    assert sum(cell.source.count("data/example") for cell in cells_of(path)) == 1


@each_notebook
def test_has_a_trap_and_folded_solutions(path):
    prose = cells_of(path, "markdown")
    exercises = [cell for cell in prose if cell.source.startswith("### Exercise")]
    solutions = [cell for cell in prose if cell.source == "#### Solution" and cell.metadata.get(FOLDED)]
    assert 2 <= len(exercises) == len(solutions) <= 3
    assert any("> **The trap" in cell.source for cell in prose)


@each_notebook
def test_no_cell_reuses_a_name_that_a_control_may_read_later(path):
    def bound(cell):
        statements = ast.parse(cell.source).body
        targets = [target for statement in statements for target in getattr(statement, "targets", [])]
        names = (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
        functions = {statement.name for statement in statements if isinstance(statement, ast.FunctionDef)}
        return functions | {name.id for name in names if isinstance(name.ctx, ast.Store)} - {"_"}

    counts = Counter(name for cell in cells_of(path, "code") for name in bound(cell))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.fixture(scope="module")
def bare_study(tmp_path_factory):
    """One sample, no 0/1 feature, no director trait, no labels and no checks."""
    folder = tmp_path_factory.mktemp("bare")
    tk.write_example(folder, firms=150)
    (folder / "study.toml").write_text(BARE_STUDY, encoding="utf-8")
    return folder / "study.toml"


@pytest.mark.xdist_group("bare study")
@each_notebook
def test_runs_on_a_bare_study(path, bare_study, monkeypatch):
    """Up to the traps, which use data of their own. Panels are made, but not turned into images."""
    shown, names = [], {}
    monkeypatch.setattr(tk, "say", shown.append)
    monkeypatch.setattr(tk, "show", lambda *content: shown.extend(content))
    for cell in takewhile(lambda cell: not re.match(r"## (The trap|Traps)", cell.source), cells_of(path)):
        if cell.cell_type == "code":
            *statements, last = ast.parse(cell.source.replace(STUDY_LINE, f"STUDY = {str(bare_study)!r}")).body
            exec(ast.unparse([*statements, last] if not isinstance(last, ast.Expr) else statements), names)
            value = eval(ast.unparse(last), names) if isinstance(last, ast.Expr) else None
            if isinstance(value, Switch):
                for values in product(*(control.values for control in value.controls)):
                    value.draw(**{control.name: v for control, v in zip(value.controls, values, strict=True)})
                    plt.close("all")
    assert list(names["study"].samples) == ["everyone"]
    assert "150 firms" in shown[0]
    assert "synthetic" not in shown[0]
