"""A figure in a page: a small SVG, whose text stays sharp and takes the reader's fonts for any script."""

import re
import warnings
from base64 import b64decode, b64encode
from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
from markupsafe import Markup

from toolkit.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PIXELS_PER_INCH = 112  # on a screen with room to spare
_LEAST_TYPE = 8.5  # pixels. On a screen too narrow for that, the figure scrolls.
_MOST_MARKS = 250  # an artist with more is lighter as pixels
_RASTER_DPI = 160
_SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "boardlens", "savefig.bbox": "standard"}
_HREF = "{http://www.w3.org/1999/xlink}href"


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
    import matplotlib as mpl
    import matplotlib.pyplot as plt
    from matplotlib.collections import Collection
    from matplotlib.lines import Line2D

    plt.close(figure)
    for artist in (child for ax in figure.axes for child in ax.get_children()):
        if (
            isinstance(artist, Collection)
            and max(np.size(artist.get_offsets()) / 2, len(artist.get_paths())) > _MOST_MARKS
        ) or (
            isinstance(artist, Line2D) and artist.get_marker() != "None" and np.size(artist.get_xdata()) > _MOST_MARKS
        ):
            artist.set_rasterized(True)
    file = BytesIO()
    with mpl.rc_context(_SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw the text
        render(figure, lambda: figure.savefig(file, format="svg", dpi=_RASTER_DPI))
    svg = _slimmed(file.getvalue())
    width, height = (round(inches * _PIXELS_PER_INCH) for inches in figure.get_size_inches())
    smallest = min(map(float, re.findall(r"font(?:-size)?:[^;}]*?([\d.]+)px", svg)), default=72)
    least = min(width, round(figure.get_figwidth() * 72 * _LEAST_TYPE / smallest))
    return Markup(
        '<div class="figure"><img class="plot" alt="{}" width="{}" height="{}" style="min-width:{}px" '
        'src="data:image/svg+xml,{}"></div>'
    ).format(_alt_text(figure), width, height, least, Markup(quote(svg, safe=" '()*+,/:;={}")))


def render(figure: "Figure", draw: Callable[[], Any]) -> None:
    """Call `draw` with the layout fixed. Left to itself, matplotlib lays a figure out again for each drawing."""
    from matplotlib.layout_engine import PlaceHolderLayoutEngine

    from toolkit.plot.fonts import add_fonts
    from toolkit.plot.style import styled

    def lay_out_and_draw() -> None:
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight")
        if not isinstance(engine := figure.get_layout_engine(), PlaceHolderLayoutEngine) and engine:
            add_fonts(figure)
            engine.execute(figure)
            figure.set_layout_engine("none")
        idle = figure.get_layout_engine()
        figure.set_layout_engine(None)  # with any engine, even an idle one, savefig draws twice
        draw()
        figure.set_layout_engine(idle)

    # Ticks are made as a figure is drawn, so one that was made in our style, where "$" is a dollar, is drawn in it too.
    ours = any(not ax.title.get_parse_math() for ax in figure.axes)
    (styled(lay_out_and_draw) if ours else lay_out_and_draw)()


def _slimmed(svg: bytes) -> str:
    """Matplotlib's drawing at a fifth of the size: no empty groups, each style stated once, and fewer digits."""
    styles: dict[str, str] = {}
    names: dict[str, str] = {}

    def short(name: str) -> str:
        return names.setdefault(name, f"i{len(names)}")

    def written(element: ElementTree.Element) -> str:
        tag, attributes = element.tag.rpartition("}")[2], dict(element.attrib)
        if tag == "metadata":
            return ""
        if tag in ("g", "image"):
            attributes.pop("id", None)
        if link := attributes.pop(_HREF, None):
            attributes["href"] = f"#{short(link[1:])}" if link.startswith("#") else _compressed(link)
        if style := attributes.pop("style", None):
            attributes["class"] = styles.setdefault(style, f"s{len(styles)}")
        for key, value in attributes.items():
            if key == "id":
                attributes[key] = short(value)
            elif key in ("d", "x", "y"):
                attributes[key] = re.sub(r"\s*([A-Za-z])\s*", r"\1", re.sub(r"(\.\d\d)\d+", r"\1", value))
        if attributes.get("transform", "").startswith(("rotate(-0 ", "rotate(0 ")):
            del attributes["transform"]
        inside = _escaped(element.text or "") if tag in ("text", "tspan", "style") else ""
        inside += "".join(map(written, element))
        if tag == "svg":
            attributes["xmlns"] = "http://www.w3.org/2000/svg"
            rules = "".join(f".{name}{{{style}}}" for style, name in styles.items())
            # Verdana has the widths of DejaVu Sans, by which the figure was laid out.
            rules = re.sub(r"([:;]) ", r"\1", rules).replace("'DejaVu Sans'", "'DejaVu Sans',Verdana,sans-serif")
            inside += f"<style>{_escaped(rules)}</style>"
        if tag == "g" and not (attributes and inside):
            return inside
        opening = tag + "".join(f" {key}='{Markup.escape(value)}'" for key, value in attributes.items())
        return f"<{opening}>{inside}</{tag}>" if inside else f"<{opening}/>"

    text = written(ElementTree.fromstring(re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b" ", svg)))
    return re.sub(r"url\(#(\w+)\)", lambda found: f"url(#{names.get(found[1], found[1])})", text)


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _compressed(address: str) -> str:
    """An embedded PNG as WebP, unless it is small already."""
    from PIL import Image

    if len(address) < 4000:
        return address
    file = BytesIO()
    Image.open(BytesIO(b64decode(address.partition(",")[2]))).save(file, "webp", quality=70, alpha_quality=50, method=2)
    return min(address, f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}", key=len)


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
