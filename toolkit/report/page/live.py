"""Blocks as the outputs of a notebook that someone is working in.

These are saved with the notebook, and Jupyter's own HTML export sanitises them: it prints any <style>, <img> or <th>
as text. So the styles and each figure are outputs of their own, and a table's headings are cells with a role.
"""

import json
import re
from html import unescape
from itertools import groupby
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup

from toolkit.report.page.blocks import stylesheet

Bundle = dict[str, Any]  # one output, by MIME type

_FIGURE = re.compile(
    r'<div class="figure"[^>]*><img [^>]*?alt="([^"]*)"[^>]*? src="data:image/svg\+xml,([^"]*)"></div>'
)
# The last two stop Jupyter from reading the text between two dollar signs as maths.
_CLASSES = "boardlens jp-RenderedHTMLCommon mathjax_ignore tex2jax_ignore"
_SELECTORS = {"th": "td:where([role])", "td": "td:where(:not([role]))"}  # each weighs what its tag did
_PLACE = ";(typeof element == 'undefined' ? document.head : element[0] ?? element)"  # the output's own, if it is known


def reader_is_present() -> bool:
    """Whether a person ran this cell. A tool that runs a notebook unattended tells the kernel to ask for no input."""
    from IPython.core.getipython import get_ipython

    shell: Any = get_ipython()
    return hasattr(shell, "kernel") and shell.get_parent().get("content", {}).get("allow_stdin", False)


def outputs(blocks: list[Markup], css_class: str = "") -> list[Bundle]:
    """An output for each figure, and one for each run of other blocks."""
    bundles = []
    for figure, run in groupby(blocks, _FIGURE.fullmatch):
        if figure:
            drawing = unquote(figure[2]).replace("<svg ", f"<svg class='{css_class}' ", 1)
            bundles.append({"image/svg+xml": drawing, "text/plain": unescape(figure[1])})
        else:
            bundles.append(html_output(Markup("\n").join(run), css_class))
    return bundles


def html_output(html: Markup, css_class: str = "") -> Bundle:
    cells = re.sub(r"(?s)<thead.*?</thead>", lambda head: _as_cells(head[0], "columnheader"), str(html))
    return {
        "text/html": f'<div class="{_CLASSES} {css_class}">{_as_cells(cells, "rowheader")}</div>',
        "text/plain": html.striptags(),
    }


def styles_output(css_class: str = "") -> Bundle:
    """The script adds the same HTML. An export prefers it, and leaves it out in silence if it sanitises."""
    rules = re.sub(r"\bt[hd]\b", lambda tag: _SELECTORS[tag[0]], str(stylesheet("blocks") + stylesheet("marks")))
    rules += str(stylesheet("live"))
    html = f'<style class="boardlens-styles {css_class}">{rules}</style>'
    script = f"{_PLACE}.insertAdjacentHTML('beforeend', {json.dumps(html)})"
    return {"text/html": html, "application/javascript": script, "text/plain": ""}


def _as_cells(html: str, role: str) -> str:
    return re.sub(r"<th\b", f'<td role="{role}"', html).replace("</th>", "</td>")
