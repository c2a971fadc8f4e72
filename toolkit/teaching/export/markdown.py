"""Markdown as JupyterLab reads it, with maths drawn, boxes for traps, and links that lead somewhere."""

import mimetypes
import re
from base64 import b64encode
from collections.abc import Collection, Mapping
from functools import cache
from html import escape, unescape
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from toolkit.core.errors import InputError
from toolkit.teaching.export.maths import mathml

_TEX_COMMAND = re.compile(r"(?<![\w:.\\])\\[a-zA-Z]{2,}")
_CODE_OR_DISPLAY = re.compile(r"(`+|~~~+).*?\1|\\.|\$\$(?P<tex>(?:(?!\n\s*\n).)+?)\$\$", re.DOTALL)
_CODE_OR_MATHS = re.compile(r"(`+).*?\1|\\.|(?P<maths>\$\$.+?\$\$|(?<!\d)\$(?!\s)[^$\n]+(?<!\s)\$(?!\d))")
_BAR = "\ue000"  # stands for a "|" in a formula, at which a table would start a new cell
_BOX = re.compile(r"\*\*(?:the )?(trap|note|answer)\b", re.IGNORECASE)
_LINK = re.compile(r'<a href="([^"]*)"([^>]*)>(.*?)</a>', re.DOTALL)
_IMAGE = re.compile(r"""<img\b[^>]*?\bsrc=["']([^"']*)["'][^>]*>""")


class Heading(NamedTuple):
    level: int
    text: str
    start: int  # its lines are start to stop - 1
    stop: int


def headings(source: str) -> list[Heading]:
    tokens = MarkdownIt().use(dollarmath_plugin).parse(source)
    return [
        Heading(int(token.tag[1]), tokens[i + 1].content, token.map[0], token.map[1])
        for i, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def markdown_html(source: str) -> Markup:
    source = _CODE_OR_DISPLAY.sub(_on_one_line, source)
    source = _CODE_OR_MATHS.sub(lambda found: found[0].replace("|", _BAR) if found["maths"] else found[0], source)
    tokens = _parser().parse(source)
    for i, token in enumerate(tokens):
        if token.type == "inline":
            _refuse_raw_tex(token)
        elif token.type == "heading_open":
            # The anchor that JupyterLab gives, so that a link to a section works in both.
            token.attrSet("id", Markup(_parser().renderInline(tokens[i + 1].content)).striptags().replace(" ", "-"))
        elif token.type == "blockquote_open" and i + 2 < len(tokens) and (kind := _BOX.match(tokens[i + 2].content)):
            token.attrSet("class", f"box {kind[1].lower()}")
    return Markup(_parser().renderer.render(tokens, _parser().options, {}).replace(_BAR, "|"))


def self_contained(html: Markup, folder: Path, attachments: Mapping[str, Any], pages: Collection[str]) -> Markup:
    """Embed images, and turn links to the notebooks named in `pages` into links to their pages.

    A link to any other file beside the notebook would lead nowhere, so only its words are kept.
    """

    def link(found: re.Match[str]) -> str:
        address = urlsplit(unescape(found[1]))
        target = PurePosixPath(address.path)
        if address.scheme or address.netloc or not address.path or target.suffix == ".html":
            return found[0]
        if target.suffix != ".ipynb" or unquote(target.stem) not in pages:
            return found[3]
        href = f"{target.stem}.html" + (f"#{address.fragment}" if address.fragment else "")
        return f'<a href="{escape(href)}"{found[2]}>{found[3]}</a>'

    def image(found: re.Match[str]) -> str:
        source = unescape(found[1])
        address, described = urlsplit(source), re.search(r"""\balt=(["'])(.+?)\1""", found[0].replace('alt=""', ""))
        name = unquote(address.path)
        alt = described[2] if described else "A picture" if address.scheme == "data" else escape(Path(name).stem)
        if address.netloc:
            return f'<span class="caption">[{alt}]</span>'
        if address.scheme == "attachment" and name in attachments:
            source = "data:{};base64,{}".format(*next(iter(attachments[name].items())))
        elif address.scheme != "data":
            source = _embedded(folder / name)
        tag = found[0].replace(found[1], escape(source)).replace(' alt=""', "")
        return tag if described else f'<img alt="{alt}"{tag[4:]}'

    return Markup(_LINK.sub(link, _IMAGE.sub(image, str(html))))


def _on_one_line(found: re.Match[str]) -> str:
    """Markdown would read a formula's line that starts with "+" as a list, and one of "=" as a heading."""
    if found["tex"] is None:
        return found[0]
    quoted = found.string[: found.start()].rpartition("\n")[2].lstrip().startswith(">")
    tex = re.sub(r"(?<!\\)%.*", "", found["tex"])
    return "$${}$$".format(re.sub(r"\n[ >]*" if quoted else r"\n", " ", tex).strip())


def _embedded(path: Path) -> str:
    kind = mimetypes.guess_type(path)[0] or ""
    if not kind.startswith("image/") or not path.is_file():
        raise InputError(f"There is no image {path}. Correct the link or remove it.")
    return f"data:{kind};base64,{b64encode(path.read_bytes()).decode()}"


def _refuse_raw_tex(inline: Token) -> None:
    for child in inline.children or []:
        if child.type == "text" and (command := _TEX_COMMAND.search(child.content)):
            raise InputError(
                f"{command[0]} would show as raw TeX. Put maths between dollar signs, with no space just inside them "
                "and no digit just outside, or put code between backticks."
            )


@cache
def _parser() -> MarkdownIt:
    # A dollar sign beside a space or a digit is money: "$5 or $10" is not a formula.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin).disable("math_block")

    def add_rule(kind: str, render: Any) -> None:
        parser.add_render_rule(kind, lambda _renderer, tokens, i, *_: render(tokens[i].content.replace(_BAR, "|")))

    add_rule("math_inline", lambda tex: mathml(tex, display=False))
    for kind in ("math_inline_double", "amsmath"):
        add_rule(kind, lambda tex: mathml(tex, display=True))
    add_rule("table_open", lambda _: '<div class="table words" role="group" aria-label="Table" tabindex="0"><table>')
    add_rule("table_close", lambda _: "</table></div>\n")
    return parser
