"""A switch in a live notebook. It draws a panel when the reader first asks for it, and keeps it."""

from functools import cache
from traceback import format_exception_only
from typing import Any

import ipywidgets

from toolkit.report.page.blocks import box, for_notebook, to_html
from toolkit.report.page.view import Choice, View


class SwitchWidget:
    def __init__(self, switch: View) -> None:
        self.drawn = cache(lambda choice: to_html(switch.panel(choice)))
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
        self.status = ipywidgets.HTML(layout={"height": "1.8em"})
        self.panel = ipywidgets.HTML(for_notebook(self.drawn(switch.start)))
        paired = {"display": "grid", "grid_template_columns": "max-content max-content"}
        controls = ipywidgets.Box(self.menus, layout=paired if switch.paired else {"flex_flow": "row wrap"})
        self.view = ipywidgets.VBox([controls, self.status, self.panel])
        for menu in self.menus:
            menu.observe(self._show, "index")

    def _show(self, _change: Any) -> None:
        choice: Choice = tuple(menu.index for menu in self.menus)
        self.status.value = '<span role="status">Drawing…</span>'
        try:
            self.panel.value = for_notebook(self.drawn(choice))
        except (Exception, KeyboardInterrupt) as error:
            # Jupyter sends an error in a callback to its log, and would leave the old panel under the new choice.
            self.panel.value = for_notebook(box("trap", *format_exception_only(error), title="This panel failed"))
            raise
        finally:
            self.status.value = ""
