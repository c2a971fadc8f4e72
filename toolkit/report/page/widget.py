"""A switch in a live notebook. It draws a panel when the reader first asks for it, and keeps it.

A widget dies with its kernel. So a copy of the last panel follows it as ordinary outputs, which are saved with the
notebook, and which the widget hides for as long as it lives.
"""

from dataclasses import replace
from functools import cache
from traceback import format_exception_only
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle, display
from markupsafe import Markup

from toolkit.report.page.blocks import box, to_html
from toolkit.report.page.live import Bundle, html_output, outputs, styles_output
from toolkit.report.page.pinned import pinned
from toolkit.report.page.view import Choice, View

_NOTE = Markup('<p class="caption boardlens-note">{}. Run the notebook to use the controls.</p>')
_WHILE_ALIVE = """<style>
.jp-OutputArea-child:has(.NAME:not(.jupyter-widgets-disconnected)) ~ :has(~ * .NAME-end),
:root:has(.NAME:not(.jupyter-widgets-disconnected)) .NAME-saved { display: none; }
</style>"""


class SwitchWidget:
    def __init__(self, switch: View) -> None:
        draw, values = pinned((switch.draw, [control.values for control in switch.controls]))
        controls = tuple(replace(c, values=own) for c, own in zip(switch.controls, values, strict=True))
        self.switch = replace(switch, draw=draw, controls=controls)
        self.drawn = cache(self.switch.panel)
        self.menus = [
            ipywidgets.Dropdown(
                options=control.labels,
                index=control.start,
                description=control.title,
                style={"description_width": "16em" if switch.paired else "initial"},
                layout={"width": "auto", "margin": "2px 16px 2px 0"},
            )
            for control in switch.controls
        ]
        self.status, self.panel = ipywidgets.HTML(layout={"height": "1.8em"}), ipywidgets.HTML()
        paired = {"display": "grid", "grid_template_columns": "max-content max-content"}
        menus = ipywidgets.Box(self.menus, layout=paired if switch.paired else {"flex_flow": "row wrap"})
        self.view = ipywidgets.VBox([menus, self.status, self.panel])
        self.name = f"w{self.view.model_id}"
        self.view.add_class("boardlens-widget").add_class(self.name)
        self.saved: list[DisplayHandle] = []
        self._put(switch.start, self.drawn(switch.start))
        for menu in self.menus:
            menu.observe(self._show, "index")

    def displayed(self) -> Bundle:
        """Display the widget and its saved copy, and return the output that must close them."""
        # ipywidgets 7 and 8 have different methods for this, and both would print the widget's whole source as text.
        view = {"version_major": 2, "version_minor": 0, "model_id": self.view.model_id}
        display({"application/vnd.jupyter.widget-view+json": view, "text/plain": ""}, raw=True)
        copy = self._copy(self.switch.start, self.drawn(self.switch.start))
        self.saved = [display(output, raw=True, display_id=True) for output in copy]
        return styles_output(f"{self.name}-end")

    def _show(self, _change: Any) -> None:
        choice: Choice = tuple(menu.index for menu in self.menus)
        self.status.value = '<span role="status">Drawing…</span>'
        try:
            self._put(choice, self.drawn(choice))
        except (Exception, KeyboardInterrupt) as error:
            # Jupyter sends an error in a callback to its log, and would leave the old panel under the new choice.
            self._put(choice, [box("trap", *format_exception_only(error), title="This panel failed")])
            raise
        finally:
            self.status.value = ""

    def _put(self, choice: Choice, blocks: list[Markup]) -> None:
        self.panel.value = _WHILE_ALIVE.replace("NAME", self.name) + html_output(to_html(blocks))["text/html"]
        if not self.saved:
            return
        # A cell that has finished can change its outputs, but not add to them.
        copy = self._copy(choice, blocks)
        if len(copy) > len(self.saved):
            copy = [html_output(to_html([self._note(choice), *blocks]), f"{self.name}-saved")]
        copy += [html_output(Markup())] * (len(self.saved) - len(copy))
        for handle, output in zip(self.saved, copy, strict=True):
            handle.update(output, raw=True)

    def _copy(self, choice: Choice, blocks: list[Markup]) -> list[Bundle]:
        return outputs([self._note(choice), *blocks], f"{self.name}-saved")

    def _note(self, choice: Choice) -> Markup:
        return _NOTE.format(self.switch.describe(choice))
