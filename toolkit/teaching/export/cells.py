"""The cells of a notebook that has run, as the body of a page."""

import ast
import json
import re
from base64 import b64encode
from collections.abc import Collection
from itertools import groupby
from pathlib import Path

from IPython.lib.lexers import IPython3Lexer
from markupsafe import Markup
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter

from toolkit.core.errors import InputError, listed
from toolkit.report.page.blocks import box, folded, from_notebook
from toolkit.teaching.export.markdown import headings, markdown_html, self_contained
from toolkit.teaching.export.run import error_text, plain_output, where
from toolkit.teaching.export.solutions import runs

# What is left of a plotting call that ends a cell: a list of lines, an array of axes, the bars of a histogram.
_PLOT_REMAINS = re.compile(r"<(Axes\w*[:>]|matplotlib\.|\w+Container object|a list of \d+ )|^\W*Text\(")
_PROGRESS_BAR = re.compile(r"\d+%\|[^|]*\|.*\[\d+:\d\d")  # as tqdm draws it: 45%|####  | 9/20 [00:01<00:02]
_NEEDS_A_BROWSER = re.compile(r"<(script|iframe)\b.*?</\1\s*>", re.DOTALL | re.IGNORECASE)
_WIDGET = "application/vnd.jupyter.widget-view+json"


def body_html(notebook: NotebookNode, path: Path, pages: Collection[str]) -> Markup:
    """`pages` names the notebooks that are exported with this one."""

    def cell_html(cell: NotebookNode) -> Markup:
        try:
            if cell.cell_type == "markdown":
                return self_contained(markdown_html(cell.source), path.parent, cell.get("attachments", {}), pages)
            return _code_html(cell) if cell.cell_type == "code" and cell.source.strip() else _printed(cell.source)
        except InputError as error:
            raise InputError(f"{where(path, cell)}: {error}") from error

    parts = []
    for is_solution, cells in runs(notebook):
        if is_solution:
            solution = Markup('<details class="solution"><summary>{}</summary>\n{}</details>')
            parts.append(
                solution.format(headings(cells[0].source)[0].text, Markup("\n").join(map(cell_html, cells[1:])))
            )
        else:
            parts += map(cell_html, cells)
    return Markup("\n").join(parts)


def _code_html(cell: NotebookNode) -> Markup:
    outputs: list[Markup] = []
    for stream, group in groupby(cell.outputs, lambda output: output.get("name")):
        run = [output for output in group if not _is_left_from_plotting(output, cell)]
        outputs += [_stream_html("".join(output.text for output in run))] if stream else map(_output_html, run)
    code = Markup('<pre class="code" tabindex="0"><code>{}</code></pre>').format(
        Markup(highlight(cell.source, IPython3Lexer(), HtmlFormatter(nowrap=True)).rstrip())
    )
    if _only_says(cell.source):
        code = Markup()
    elif cell.metadata.get("jupyter", {}).get("source_hidden"):
        code = folded("Code", code)
    return Markup("\n").join([code, *outputs])


def _only_says(source: str) -> bool:
    """A cell of nothing but tk.say is prose, so a page leaves out its code."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # IPython's own syntax
        return False
    return bool(statements) and all(
        isinstance(statement, ast.Expr)
        and isinstance(statement.value, ast.Call)
        and ast.unparse(statement.value.func) in ("tk.say", "toolkit.say")
        for statement in statements
    )


def _is_left_from_plotting(output: NotebookNode, cell: NotebookNode) -> bool:
    if output.output_type != "execute_result" or set(output.data) != {"text/plain"}:
        return False
    drew = any(other.output_type == "display_data" for other in cell.outputs)
    return drew and bool(_PLOT_REMAINS.search(output.data["text/plain"]))


def _stream_html(text: str) -> Markup:
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return _printed("\n".join(line for line in lines if not _PROGRESS_BAR.search(line)))


def _output_html(output: NotebookNode) -> Markup:
    if output.output_type == "error":
        return _printed(error_text(output))
    data = output.data
    if _WIDGET in data:
        return box("note", "This control needs a running notebook. One made with tk.switch works in a page too.")
    if "text/html" in data:
        html, cuts = _NEEDS_A_BROWSER.subn("", data["text/html"])
        return from_notebook(html) + (_left_out("a script or another page") if cuts else "")
    for kind in ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"):
        if kind in data:
            encoded = b64encode(data[kind].encode()).decode() if kind == "image/svg+xml" else data[kind].strip()
            alt = output.metadata.get(kind, {}).get("alt") or "A picture made by the code above"
            return Markup('<img class="plot" alt="{}" src="data:{};base64,{}">').format(alt, kind, encoded)
    for kind in ("text/markdown", "text/latex"):
        if kind in data:
            return markdown_html(data[kind])
    if "application/json" in data:
        return _printed(json.dumps(data["application/json"], indent=2, ensure_ascii=False))
    others = sorted(set(data) - {"text/plain"})
    return _printed(data.get("text/plain", "")) + (_left_out(listed(others)) if others else "")


def _left_out(kind: str) -> Markup:
    return box("note", f"This output holds {kind}, which a page cannot show. See it in the notebook.")


def _printed(text: str) -> Markup:
    text = plain_output(text).strip("\n")
    return Markup('<pre class="printed" tabindex="0">{}</pre>').format(text) if text.strip() else Markup()
