"""Showing prose, tables and figures from a notebook's code, as they will look in its page."""

import re
from typing import Any

import pandas as pd
from markupsafe import Markup

from toolkit.core.results import Result
from toolkit.report.page.blocks import for_notebook, to_blocks, to_html
from toolkit.report.page.live import html_output, outputs, reader_is_present, styles_output

_MOST_ROWS, _FIRST_ROWS, _MOST_COLUMNS = 60, 10, 40


def say(text: str) -> None:
    """Show prose that quotes computed figures.

    Parameters
    ----------
    text : str
        Plain text, never Markdown, maths or HTML, so names from the data are safe in it. A blank line starts a
        paragraph.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.say(f"Ward chooses {2 + 3} clusters.")
    Ward chooses 5 clusters.
    """
    show(re.split(r"\n\s*\n", str(text).strip()))


def show(*content: Any) -> None:
    """Show figures or their axes, whole tables, results and text, from anywhere in a cell.

    Parameters
    ----------
    *content
        What to show, in order. Outside a notebook, its text is printed.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.show("Two paragraphs.", "Here is the second.")
    Two paragraphs. Here is the second.
    """
    from IPython.core.getipython import get_ipython
    from IPython.display import display

    blocks = to_blocks(content)
    html = to_html(blocks)
    if get_ipython() is None:
        print(html.striptags())
    elif reader_is_present():
        display(styles_output(), *outputs(blocks), raw=True)
    else:
        display({"text/html": for_notebook(html), "text/plain": html.striptags()}, raw=True)


def house_style() -> None:
    """From now on, this notebook shows tables and figures as its exported page will, and no ``<Axes: ...>``.

    Outside a notebook it does nothing.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.house_style()
    """
    from IPython.core.getipython import get_ipython
    from IPython.display import display

    if (shell := get_ipython()) is None:
        return
    formats: Any = shell.display_formatter
    html, takes_over = formats.formatters["text/html"], formats.ipython_display_formatter
    html.for_type(Result, lambda result: _as_output(to_html(result)))
    for kind in (pd.DataFrame, pd.Series):
        html.for_type(kind, lambda table: _as_output(_abridged(table)))
    # By name, so that matplotlib is loaded only when something is drawn.
    takes_over.for_type_by_name("matplotlib.figure", "Figure", show)
    takes_over.for_type_by_name("matplotlib.artist", "Artist", lambda _: None)
    if reader_is_present():
        display(styles_output(), raw=True)


def _as_output(html: Markup) -> str:
    return html_output(html)["text/html"] if reader_is_present() else for_notebook(html)


def _abridged(table: pd.DataFrame | pd.Series) -> Markup:
    cuts = []
    if len(table) > _MOST_ROWS:
        cuts.append(f"{_FIRST_ROWS} of {len(table):,} rows")
        table = table.head(_FIRST_ROWS)
    if isinstance(table, pd.DataFrame) and table.shape[1] > _MOST_COLUMNS:
        cuts.append(f"{_MOST_COLUMNS} of {table.shape[1]:,} columns")
        table = table.iloc[:, :_MOST_COLUMNS]
    return to_html([table, Markup('<p class="caption">The first {}.</p>').format(" and ".join(cuts)) if cuts else None])
