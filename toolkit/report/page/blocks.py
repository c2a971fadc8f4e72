"""The pieces of a page. Whatever is not already Markup is escaped, so a user's text stays text."""

from functools import cache
from importlib.resources import files
from typing import Any, Literal

import pandas as pd
from markupsafe import Markup

from toolkit.core.grid import table_html
from toolkit.core.results import Result
from toolkit.report.page.figures import figure_html, figure_of


def to_html(content: Any) -> Markup:
    """A figure or its axes, a table, a result, text, Markup or a switch, or a list of these, as HTML.

    A figure is closed once it is drawn. None in a list is left out.
    """
    return Markup("\n").join(to_blocks(content))


def to_blocks(content: Any) -> list[Markup]:
    """What `to_html` joins: one piece of HTML for each figure, table and paragraph."""
    if isinstance(content, list | tuple):
        return [block for part in content if part is not None for block in to_blocks(part)]
    if isinstance(content, pd.DataFrame | pd.Series):
        return [table_html(content)]
    if isinstance(content, Result):
        return to_blocks([content.summary(), content.overview()])
    if hasattr(content, "__html__"):
        return [Markup(content)]
    if isinstance(content, str):
        return [Markup("<p>{}</p>").format(content)]
    return [figure_html(figure_of(content))]


def section(title: str, *content: Any) -> Markup:
    """A headed part of a page, which the page's contents list."""
    return Markup("<section>\n<h2>{}</h2>\n{}\n</section>").format(title, to_html(content))


def box(kind: Literal["answer", "trap", "note"], *content: Any, title: str = "") -> Markup:
    label = Markup('<p class="box-title">{}</p>').format(title) if title else ""
    return Markup('<div class="box {}">{}{}</div>').format(kind, label, to_html(content))


def folded(summary: str, *content: Any) -> Markup:
    return Markup("<details><summary>{}</summary>\n{}\n</details>").format(summary, to_html(content))


def captioned(content: Any, caption: str) -> Markup:
    return Markup("<figure>{}<figcaption>{}</figcaption></figure>").format(to_html(content), caption)


def for_notebook(html: Markup) -> str:
    """HTML with the styles that its blocks need in Jupyter."""
    return f"{_notebook_opening(_has_marks(html))}{html}</div>"


def from_notebook(output: str) -> Markup:
    """A notebook's HTML output for a page, which has our styles already."""
    if output.startswith(opening := _notebook_opening(_has_marks(output))):
        return Markup(output.removeprefix(opening).removesuffix("</div>"))
    return Markup('<div class="foreign" tabindex="0">{}</div>').format(Markup(output))


@cache
def stylesheet(name: str) -> Markup:
    return Markup(files("toolkit.report.page").joinpath("templates", f"{name}.css").read_text(encoding="utf-8"))


def _has_marks(html: str) -> bool:
    return 'class="table marks' in html


def _notebook_opening(marks: bool) -> str:
    # The last two classes stop Jupyter from reading the text between two dollar signs as maths.
    classes = "boardlens jp-RenderedHTMLCommon mathjax_ignore tex2jax_ignore"
    return f'<div class="{classes}"><style>{stylesheet("blocks")}{stylesheet("marks") if marks else ""}</style>'
