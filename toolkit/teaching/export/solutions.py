"""Reading a notebook, and finding its solutions.

A solution starts at a heading such as "Solution" or "Solution to exercise 2", and runs to the next heading of that
level or above. Those are the cells that JupyterLab folds under the heading.

A student may write under such a heading too. So in a class copy, only the cells tagged "solution" are solutions.
"""

import re
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from toolkit.core.errors import InputError
from toolkit.teaching.export.markdown import Heading, headings

FOLDED = "jp-MarkdownHeadingCollapsed"
TAG = "solution"

_SOLUTION = re.compile(r"solutions?(( to)?( exercise)? \d[\w.]*)?[.:]?", re.IGNORECASE)


def read_notebook(path: Path, *, solutions: bool = True) -> NotebookNode:
    """The notebook with no outputs, and with its solutions folded or else removed."""
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook. Give a file that Jupyter saved, ending .ipynb.") from error
    return prepared(notebook, path, solutions=solutions)


def prepared(notebook: NotebookNode, path: Path, *, solutions: bool = True) -> NotebookNode:
    """What `read_notebook` does, to a notebook that has been read."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    fold_solutions(notebook)
    if not solutions:
        _refuse_in_doubt(notebook, path)
        notebook.cells = [
            cell for hidden, cells in runs(notebook) for cell in cells if not (hidden and _is_ours(notebook, cell))
        ]
    return notebook


def mark_as_class_copy(notebook: NotebookNode) -> None:
    """Tag the solutions that it holds now, so that nothing written later is taken for one."""
    for cell in (cell for hidden, cells in runs(notebook) if hidden for cell in cells):
        cell.metadata.tags = [*cell.metadata.get("tags", []), TAG]
    notebook.metadata.boardlens = {"class_copy": True}


def fold_solutions(notebook: NotebookNode) -> None:
    """Mark each solution's heading as folded. A cell that a solution starts or ends in is split there."""
    cells, level = [], None
    for cell in notebook.cells:
        cuts, lines = {0}, cell.source.split("\n")
        for heading in _headings(cell):
            if level is not None and heading.level <= level:
                cuts, level = cuts | {heading.start}, None
            if level is None and _SOLUTION.fullmatch(heading.text) and _is_ours(notebook, cell):
                cuts, level = cuts | {heading.start, heading.stop}, heading.level
        sources = ["\n".join(lines[start:stop]).strip("\n") for start, stop in pairwise([*sorted(cuts), len(lines)])]
        sources = [source for source in sources if source.strip()]
        cells += [_piece(cell, source, i) for i, source in enumerate(sources)] if len(sources) > 1 else [cell]
    notebook.cells = cells
    for hidden, run in runs(notebook):
        if hidden:
            run[0].metadata[FOLDED] = True


def runs(notebook: NotebookNode) -> list[tuple[bool, list[NotebookNode]]]:
    """The cells of a folded notebook in order: (True, a solution from its heading on), or (False, one other cell)."""
    found: list[tuple[bool, list[NotebookNode]]] = []
    level = None
    for cell in notebook.cells:
        first = next(iter(_headings(cell)), None)
        if level is not None and (first is None or first.level > level):
            found[-1][1].append(cell)
        else:
            level = first.level if first and _SOLUTION.fullmatch(first.text) and _is_ours(notebook, cell) else None
            found.append((level is not None, [cell]))
    return found


def _is_ours(notebook: NotebookNode, cell: NotebookNode) -> bool:
    """Whether a cell under a solution's heading is the teacher's."""
    return _tagged(cell) or not notebook.metadata.get("boardlens", {}).get("class_copy")


def _tagged(cell: NotebookNode) -> bool:
    return TAG in cell.metadata.get("tags", [])


def _refuse_in_doubt(notebook: NotebookNode, path: Path) -> None:
    """A teacher may add a solution to a copy that has some. To keep it would give it away."""
    added = (heading for cell in notebook.cells if not _is_ours(notebook, cell) for heading in _headings(cell))
    if any(map(_tagged, notebook.cells)) and any(_SOLUTION.fullmatch(heading.text) for heading in added):
        raise InputError(
            f'{path.name} has a "Solution" heading that was added after the copy was made. To keep what is under it, '
            f'call it "My solution". To leave it out, give it and its cells the tag "{TAG}".'
        )


def _headings(cell: NotebookNode) -> list[Heading]:
    return headings(cell.source) if cell.cell_type == "markdown" else []


def _piece(cell: NotebookNode, source: str, position: int) -> NotebookNode:
    piece = deepcopy(cell)
    piece.source = source
    piece.metadata.pop(FOLDED, None)
    if position and "id" in piece:
        piece.id = f"{cell.id[:56]}-{position}"
    if "attachments" in piece:
        piece.attachments = {name: data for name, data in cell.attachments.items() if name in source}
    return piece
