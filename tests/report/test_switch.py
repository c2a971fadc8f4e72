from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pytest

import toolkit as tk
from toolkit.report.page.blocks import to_html
from toolkit.report.page.document import render_page
from toolkit.report.page.widget import SwitchWidget


def test_every_combination_is_drawn_and_equal_blocks_are_stored_once():
    drawn = []

    def draw(sample, k):
        drawn.append((sample, k))
        return ["the same", f"k is {k}"]

    html = to_html(tk.switch(draw, sample={"All": "all", "Outside": "out"}, k=range(2, 5)))
    assert drawn == list(product(["all", "out"], [2, 3, 4]))
    assert (html.count("the same"), html.count("k is 3")) == (1, 1)


def test_unsuitable_data_is_a_message_and_leaves_no_figure_open():
    def draw(measure):
        plt.figure()
        raise tk.InputError("Needs 0/1 columns.")

    assert "Needs 0/1 columns." in to_html(tk.switch(draw, measure=["jaccard"]))
    assert plt.get_fignums() == []


def test_any_other_error_is_raised_with_its_choice():
    with pytest.raises(ZeroDivisionError) as caught:
        tk.switch(lambda k: str(1 / k), k=[1, 0])._repr_mimebundle_()
    assert caught.value.__notes__ == ["While drawing the panel for k: 0."]
    with pytest.raises(tk.InputError, match="cannot show None"):
        to_html(tk.switch(lambda k: None, k=[1]))


@pytest.mark.parametrize("options", [{}, {"k": []}, {"k": 3}, {"k": "abc"}, {"k": {1, 2}}, {"k": range(2000)}])
def test_bad_options_are_refused(options):
    with pytest.raises(tk.InputError):
        tk.switch(str, **options)


def test_the_widget_draws_a_panel_once_and_only_when_asked():
    drawn = []
    widget = SwitchWidget(tk.switch(lambda k: drawn.append(k) or f"k is {k}", k=[2, 3, 4]).starting_at(k=3))
    progress = []
    widget.status.observe(lambda change: progress.append((bool(change.new), len(drawn))), "value")
    for index in (2, 1, 2):
        widget.menus[0].index = index
    assert drawn == [3, 4]
    assert "k is 4" in widget.panel.value
    assert progress[:2] == [(True, 1), (False, 2)]


def test_the_widget_never_leaves_an_old_panel_under_a_failed_choice():
    widget = SwitchWidget(tk.switch(lambda k: f"inverse {1 / k}", k=[1, 0]))
    with pytest.raises(ZeroDivisionError):
        widget.menus[0].index = 1
    assert "ZeroDivisionError" in widget.panel.value
    assert "inverse" not in widget.panel.value


def shown(box):
    return [text.strip() for text in box.locator("> .panel:visible").all_inner_texts()]


def test_equal_and_nested_switches_keep_apart_and_work_by_keyboard_and_in_print(open_page, tmp_path):
    inner = tk.switch(lambda unit, k: ["Gaps", f"{unit} {k}"], unit=["seat", "director"], k=[2, 3])
    outer = tk.switch(lambda unit: inner if unit == "nested" else "flat", unit=["flat", "nested"])
    path = tmp_path / "page.html"
    path.write_text(render_page("Switches", [inner, inner, outer]), encoding="utf-8")
    page = open_page(path)
    first, second, third, nested = page.locator(".switch").all()
    for key in ("Tab", "ArrowRight", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert (shown(first), shown(second), shown(third)) == (["Gaps", "director 3"], ["Gaps", "seat 2"], ["flat"])
    third.get_by_label("Nested").check()
    nested.get_by_label("3").check()
    assert shown(nested) == ["Gaps", "seat 3"]
    page.emulate_media(media="print")
    assert first.inner_text().split() == ["Unit", "Director", "k", "3", "Gaps", "director", "3"]


def test_the_explorer_follows_each_flip(open_page, tmp_path):
    from scipy.spatial.distance import dice, jaccard, rogerstanimoto, yule

    path = tmp_path / "explorer.html"
    path.write_text(render_page("Explorer", tk.match_explorer()), encoding="utf-8")
    page = open_page(path)
    rows = np.array([[1, 1, 1, 0, 0], [1, 1, 0, 1, 0]], dtype=bool)
    for control, flag in zip(page.locator("fieldset").all(), rows.T.ravel(), strict=True):
        control.get_by_label("Yes" if flag else "No").check()
    lines = [line.split("\t") for line in page.locator(".coefficients:visible tbody tr").all_inner_texts()]
    values = {line[0]: float(line[1].replace("−", "-")) for line in lines}
    assert len(values) == 14
    for name, distance in {"Jaccard": jaccard, "Dice": dice, "Rogers": rogerstanimoto, "Yule": yule}.items():
        assert values[name] == pytest.approx(1 - distance(*rows), abs=5e-4)
    assert "a = 2" in page.locator(".panel:visible").first.inner_text()


def test_switches_work_in_each_browser(either_page, tmp_path):
    inner = tk.switch(lambda unit, k: f"{unit} {k}", unit=["seat", "director"], k=[2, 3])
    outer = tk.switch(lambda depth: inner if depth == "nested" else "flat", depth=["flat", "nested"])
    (tmp_path / "page.html").write_text(render_page("Switches", [outer, inner]), encoding="utf-8")
    either_page.goto((tmp_path / "page.html").as_uri())
    click = """name => {
        [...document.querySelectorAll("label")].find(label => label.textContent == name).click();
        return [...document.querySelectorAll(".panel > p")].filter(p => p.checkVisibility()).map(p => p.textContent);
    }"""
    assert [either_page.evaluate(click, name) for name in ("Flat", "Nested", "Director", "3")] == [
        ["flat", "seat 2"],
        ["seat 2", "seat 2"],
        ["director 2", "seat 2"],
        ["director 3", "seat 2"],
    ]
