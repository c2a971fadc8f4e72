"""One self-contained HTML page, with the same look for reports and notebooks."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from toolkit.report.page.blocks import stylesheet, to_html

_HEADING = re.compile(r'<h2(?: id="([^"]*)")?>(.*?)</h2>', re.DOTALL)


class Link(NamedTuple):
    title: str
    href: str


def render_page(
    title: str,
    body: Any,
    *,
    subtitle: str = "",
    banners: Sequence[str] = (),
    contents: bool = True,
    previous: Link | None = None,
    next: Link | None = None,
    home: Link | None = None,
    footer: str = "",
    css: str = "",
) -> str:
    """A page that runs no script and asks nothing of the network.

    `body` is anything that `to_html` takes, and its ``<h2>`` headings make the contents. `banners` are what a reader
    must know first, such as that the data is synthetic.
    """
    html, links = _anchored(to_html(body))
    return _template().render(
        title=title,
        body=html,
        subtitle=subtitle,
        banners=banners,
        contents=links if contents and len(links) > 1 else [],
        previous=previous,
        next=next,
        home=home,
        footer=footer,
        css=stylesheet("page") + stylesheet("blocks") + stylesheet("marks") + Markup(css),
    )


def _anchored(html: Markup) -> tuple[Markup, list[Link]]:
    """The body with an id on each heading, and a link to each."""
    links: list[Link] = []

    def anchor(found: re.Match[str]) -> str:
        text = Markup(found[2]).striptags()
        name = stem = Markup(found[1] or "").unescape() or re.sub(r"\W+", "-", text.lower()).strip("-") or "section"
        while any(link.href == f"#{name}" for link in links):
            name = f"{stem}-{len(links) + 1}" if name == stem else f"{name}-"
        links.append(Link(text, f"#{name}"))
        return Markup('<h2 id="{}">{}</h2>').format(name, Markup(found[2]))

    return Markup(_HEADING.sub(anchor, str(html))), links


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("toolkit.report.page"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html")
