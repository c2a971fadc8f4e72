"""Reading a notebook, and finding its solutions.

A solution starts at a heading such as "Solution" or "Solution to exercise 2", and runs to the next heading of that
level or above. Those are the cells that JupyterLab folds under the heading.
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

_SOLUTION = re.compile(r"solutions?(( to)?( exercise)? \d[\w.]*)?[.:]?", re.IGNORECASE)


def read_notebook(path: Path, *, solutions: bool = True) -> NotebookNode:
    """The notebook with no outputs, and with its solutions folded or else removed."""
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a Jupyter notebook. Give a file that Jupyter saved, ending .ipynb.") from error
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    fold_solutions(notebook)
    if not solutions:
        notebook.cells = [cell for hidden, cells in runs(notebook) if not hidden for cell in cells]
    return notebook


def fold_solutions(notebook: NotebookNode) -> None:
    """Mark each solution's heading as folded. A cell that a solution starts or ends in is split there."""
    cells, level = [], None
    for cell in notebook.cells:
        cuts, lines = {0}, cell.source.split("\n")
        for heading in _headings(cell):
            if level is not None and heading.level <= level:
                cuts, level = cuts | {heading.start}, None
            if level is None and _SOLUTION.fullmatch(heading.text):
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
            level = first.level if first and _SOLUTION.fullmatch(first.text) else None
            found.append((level is not None, [cell]))
    return found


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
