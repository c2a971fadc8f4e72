"""Notebooks as pages that need no kernel and no network."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup
from nbformat import NotebookNode

from toolkit.core.errors import InputError, listed
from toolkit.core.parallel import run_tasks, workers
from toolkit.io.folders import staged_folder
from toolkit.report.page.blocks import stylesheet
from toolkit.report.page.document import Link, render_page
from toolkit.teaching.export.cells import body_html
from toolkit.teaching.export.markdown import headings, markdown_html
from toolkit.teaching.export.maths import font_css
from toolkit.teaching.export.run import run_notebook
from toolkit.teaching.export.solutions import prepared, read_notebook

_INDEX = "index.html"


def export_notebooks(
    paths: Iterable[str | Path],
    out: str | Path,
    *,
    solutions: bool = True,
    title: str = "Notebooks",
    links: Sequence[Link] = (),
) -> list[Path]:
    """Run each notebook, and write it as a page. Nothing in `out` changes unless every notebook runs.

    Parameters
    ----------
    paths : list of str or Path
        Notebooks. A folder stands for the notebooks in it.
    out : str or Path
        The folder that gets NAME.html for each, and an index.
    solutions : bool
        Whether the exercises' solutions are kept, folded.
    title : str
        Heads the index.
    links : list of Link
        Other pages, which the index lists after the notebooks.

    Returns
    -------
    list of Path
        The files written, index.html first.

    Examples
    --------
    >>> import tempfile, nbformat
    >>> import toolkit as tk
    >>> notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("# Boards")])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nbformat.write(notebook, f"{folder}/boards.ipynb")
    ...     [page.name for page in tk.export_notebooks([folder], f"{folder}/pages")]
    ['index.html', 'boards.html']
    """
    sources = _notebook_paths(paths)
    notebooks = [read_notebook(path, solutions=solutions) for path in sources]
    names = [path.stem for path in sources]
    pages = [
        Link(_take_title(notebook) or name, quote(f"{name}.html"))
        for notebook, name in zip(notebooks, names, strict=True)
    ]
    # Faults in the prose come to light here, before any notebook has spent time running.
    openings = [_opening(body_html(notebook, path, names)) for notebook, path in zip(notebooks, sources, strict=True)]
    with staged_folder(out, inputs=sources) as folder:
        with workers(1):  # in order, so that later notebooks find in the cache what earlier ones computed
            run_tasks(run_notebook, list(zip(notebooks, sources, strict=True)), "Running notebooks")
        neighbours = [None, *pages, None]
        for i, (notebook, path) in enumerate(zip(notebooks, sources, strict=True)):
            body = body_html(notebook, path, names)
            page = _page(pages[i].title, body, neighbours[i], neighbours[i + 2], Link(title, _INDEX))
            (folder / f"{path.stem}.html").write_bytes(page.encode())
        (folder / _INDEX).write_bytes(_page(title, _index(pages, openings, links), following=pages[0]).encode())
    return [Path(out, name) for name in (_INDEX, *(f"{name}.html" for name in names))]


def single_page(notebook: NotebookNode, path: Path) -> str:
    """Run a notebook that is saved at `path`, and give a page that stands alone."""
    notebook = prepared(notebook, path)
    title = _take_title(notebook) or path.stem
    body_html(notebook, path, ())  # faults in the prose come to light before the run
    run_notebook(notebook, path)
    return _page(title, body_html(notebook, path, ()))


def _notebook_paths(paths: Iterable[str | Path]) -> list[Path]:
    given = [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))
    found = [file for path in given for file in (sorted(path.glob("*.ipynb")) if path.is_dir() else [path])]
    if not found:
        raise InputError("There are no notebooks to export. Name .ipynb files, or a folder that holds some.")
    # Compared without case, as Windows and macOS compare file names.
    taken = Counter([Path(_INDEX).stem, *(path.stem.casefold() for path in found)])
    if clashing := [path for path in found if taken[path.stem.casefold()] > 1]:
        raise InputError(
            f"The page of {listed(clashing)} would replace another. Give each notebook its own name, other than index."
        )
    return found


def _take_title(notebook: NotebookNode) -> str:
    """Remove the notebook's first heading if it is a title, since the page sets its own, and return its text."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and (found := headings(cell.source)):
            if found[0].level > 1:
                break
            lines = cell.source.split("\n")
            cell.source = "\n".join(lines[: found[0].start] + lines[found[0].stop :])
            return markdown_html(f"# {found[0].text}").striptags()
    return ""


def _opening(body: Markup) -> Markup:
    paragraph = re.search(r"<p>(.*?)</p>", body, re.DOTALL)
    # A link within the notebook would lead nowhere from the index.
    return Markup(re.sub(r"</?a\b[^>]*>", "", paragraph[1]) if paragraph else "")


def _index(pages: Sequence[Link], openings: Sequence[Markup], links: Sequence[Link]) -> Markup:
    entry = Markup('<li><a href="{0.href}">{0.title}</a><p>{1}</p></li>\n')
    entries = [*map(entry.format, pages, openings), *(entry.format(link, "") for link in links)]
    return Markup('<ol class="index">\n{}</ol>').format(Markup().join(entries))


def _page(
    title: str, body: Markup, previous: Link | None = None, following: Link | None = None, home: Link | None = None
) -> str:
    css = str(stylesheet("notebook")) + font_css(body)
    return render_page(title, body, css=css, previous=previous, next=following, home=home)
