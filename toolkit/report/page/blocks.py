"""The pieces of a page. Whatever is not already Markup is escaped, so a user's text stays text."""

from base64 import b64encode
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from markupsafe import Markup

from toolkit.core.errors import InputError
from toolkit.core.grid import table_html
from toolkit.core.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CSS_PIXELS_PER_INCH = 100
_SHARPNESS = 2  # image pixels for each CSS pixel, as on a high-density screen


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


def figure_of(drawn: Any) -> "Figure":
    """The figure behind whatever a plot returned: a figure, its axes, an array of axes, or a line on them."""
    from matplotlib.artist import Artist

    artist = drawn.flat[0] if isinstance(drawn, np.ndarray) and drawn.size else drawn
    figure = artist.get_figure(root=True) if isinstance(artist, Artist) else None
    if figure is None:
        raise InputError(
            f"A page cannot show {'None' if drawn is None else f'a {type(drawn).__name__}'}. "
            "Return a figure or its axes, a table, a result or text, or a list of these."
        )
    return figure


def figure_html(figure: "Figure") -> Markup:
    """The figure as an embedded image, which closes it."""
    import matplotlib.pyplot as plt
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    plt.close(figure)
    figure.set_dpi(_CSS_PIXELS_PER_INCH * _SHARPNESS)
    canvas = FigureCanvasAgg(figure)
    render(figure, canvas.draw)
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    # 256 colours make the file smaller and quicker to write. Averaging leaves the background just off white.
    image = pixels.quantize(256, Image.Quantize.FASTOCTREE)
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or []])
    file = BytesIO()
    image.save(file, "png")
    return Markup('<img class="plot" alt="{}" width="{}" height="{}" src="data:image/png;base64,{}">').format(
        _alt_text(figure), image.width // _SHARPNESS, image.height // _SHARPNESS, b64encode(file.getvalue()).decode()
    )


def render(figure: "Figure", draw: Callable[[], Any]) -> None:
    """Call `draw` with the layout fixed. Left to itself, matplotlib lays a figure out again for each drawing."""
    from toolkit.plot.style import styled

    def lay_out_and_draw() -> None:
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight")
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine("none")
        idle = figure.get_layout_engine()
        figure.set_layout_engine(None)  # with any engine, even an idle one, savefig draws twice
        draw()
        figure.set_layout_engine(idle)

    # Ticks are made as a figure is drawn, so one that was made in our style, where "$" is a dollar, is drawn in it too.
    ours = any(not ax.title.get_parse_math() for ax in figure.axes)
    (styled(lay_out_and_draw) if ours else lay_out_and_draw)()


def for_notebook(html: Markup) -> str:
    """HTML with the styles that its blocks need in Jupyter."""
    return f"{_notebook_opening()}{html}</div>"


def from_notebook(output: str) -> Markup:
    """A notebook's HTML output for a page, which has our styles already."""
    if output.startswith(_notebook_opening()):
        return Markup(output.removeprefix(_notebook_opening()).removesuffix("</div>"))
    return Markup('<div class="foreign" tabindex="0">{}</div>').format(Markup(output))


@cache
def stylesheet(name: str) -> Markup:
    return Markup(files("toolkit.report.page").joinpath("templates", f"{name}.css").read_text(encoding="utf-8"))


def _notebook_opening() -> str:
    # The last two classes stop Jupyter from reading the text between two dollar signs as maths.
    classes = "boardlens jp-RenderedHTMLCommon mathjax_ignore tex2jax_ignore"
    return f'<div class="{classes}"><style>{stylesheet("blocks")}</style>'


def _alt_text(figure: "Figure") -> str:
    if label := figure.get_label():
        return str(label)
    words = [figure.get_suptitle()]
    for ax in figure.axes:
        words += [
            ax.get_title("left") or ax.get_title(),
            " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()])),
        ]
    return ". ".join(dict.fromkeys(filter(None, words))) or "A plot"
