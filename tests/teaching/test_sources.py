"""The notebooks as they are committed."""

import nbformat
import pytest

from toolkit.teaching.classroom import NOTEBOOKS
from toolkit.teaching.export.solutions import FOLDED

PATHS = sorted(NOTEBOOKS.glob("*.ipynb"))
STUDY_LINE = 'STUDY = "../data/example/study.toml"'

each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


def cells_of(path, kind=None):
    return [cell for cell in nbformat.read(path, as_version=4).cells if kind in (None, cell.cell_type)]


def test_there_are_fourteen_in_order():
    assert [int(path.name[:2]) for path in PATHS] == list(range(1, 15))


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
