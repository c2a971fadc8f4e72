"""The live control and live outputs, with no kernel."""

from types import SimpleNamespace

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import toolkit as tk
from toolkit.report.page import widget as live
from toolkit.report.page.blocks import for_notebook, to_html
from toolkit.report.page.live import html_output, styles_output
from toolkit.report.page.marks import across_clusters


def notebook(source):
    names = {"__name__": "__main__"}
    exec(f"import functools\nimport pandas as pd\nimport toolkit as tk\n{source}", names)
    return names


@pytest.mark.parametrize(
    "later",
    [
        "three = pd.Series([0])",
        "three[0] = 100",
        "del three",
        "def total(): return 0",
        "weights['b'] = 0",
        "weights['rest'].append(5)",
    ],
)
@pytest.mark.parametrize(
    "control",
    [
        "tk.switch(lambda key: f'is {total() * weights[key]}.', key=['a', 'b'])",
        "tk.switch(functools.partial(lambda key, f: f'is {f() * weights[key]}.', f=total), key=['a', 'b'])",
        "tk.switch(lambda f: f'is {f()}.', f={'a': total, 'b': lambda: total() * weights['b']})",
    ],
)
def test_later_cells_cannot_change_what_a_control_shows(control, later):
    names = notebook(
        "three, weights = pd.Series([1, 2, 3]), {'a': 1, 'b': 10, 'rest': []}\n"
        "def total(depth=1): return total(0) if depth else sum(three[i] for i in three.index) + sum(weights['rest'])\n"
        f"control = {control}"
    )
    widget = live.SwitchWidget(names["control"])
    exec(later, names)
    widget.menus[0].index = 1
    assert "is 60." in widget.panel.value


def test_the_saved_copy_holds_the_last_panel_however_many_figures_it_has(monkeypatch):
    saved = []

    def show(output, **_):
        saved.append(output := dict(output))
        return SimpleNamespace(update=lambda new, **_: (output.clear(), output.update(new)))

    monkeypatch.setattr(live, "display", show)
    switch = tk.switch(lambda n: [*(plt.figure(figsize=(1, 1)) for _ in range(n)), f"{n} drawn"], n=[1, 0, 3])
    widget = live.SwitchWidget(switch)
    widget.displayed()
    for index, figures in enumerate([1, 0, 3]):
        widget.menus[0].index = index
        copy = "".join(output.get("text/html", "") + output.get("image/svg+xml", "") for output in saved)
        assert (copy.count("svg "), copy.count(" drawn"), f"{figures} drawn" in copy) == (figures, 1, True)


def test_a_table_is_laid_out_the_same_in_a_live_notebook_as_in_a_page(browser):
    cells = pd.DataFrame({1: ["20"], 2: ["45"]}, ["Governance score"])
    html = to_html([across_clusters(cells, {1: "young, founder-led", 2: "old"}, "Feature"), cells])
    page, boxes = browser.new_page(), []
    for output in (for_notebook(html), styles_output()["text/html"] + html_output(html)["text/html"]):
        page.set_content(output)
        boxes.append([cell.bounding_box() for cell in page.locator("tr > *").all()])
    assert boxes[0] == boxes[1]
