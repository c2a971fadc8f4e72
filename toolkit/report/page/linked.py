"""One control for a whole page, which stays in reach as the reader scrolls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from toolkit.report.page.blocks import to_html
from toolkit.report.page.switch import buttons
from toolkit.report.page.view import Control


@dataclass(frozen=True)
class Linked:
    """Put it first in a page's body, and call it wherever the content follows the choice."""

    control: Control

    def __call__(self, draw: Callable[[Any], Any]) -> Markup:
        parts = [to_html([draw(value)]) for value in self.control.values]
        if len(set(parts)) == 1:
            return parts[0]
        return Markup().join(Markup('<div class="only o{}">{}</div>').format(*part) for part in enumerate(parts))

    def __html__(self) -> Markup:
        options = range(len(self.control.values))
        if len(options) == 1:
            return Markup()
        chosen = ",".join(f".linked:has(.c0-{i}:checked)~* .o{i}" for i in options)
        return Markup(
            '<style>{}{{display:block}}</style><form class="controls linked" method="dialog">{}</form>'
        ).format(Markup(chosen), buttons(0, self.control))
