"""A student's day in a real JupyterLab: working a control, restarting, reopening and handing in."""

import nbformat
import pytest

from toolkit.teaching.export.solutions import read_notebook

pytestmark = pytest.mark.xdist_group("jupyterlab")

CELLS = (
    "# Measures\n\nAre two firms alike?",
    """>>> import matplotlib.pyplot as plt
import pandas as pd
import toolkit as tk

tk.house_style()
traits = pd.DataFrame([[1, 0, 0, 1, 1, 0, 1, 0], [0, 1, 0, 1, 0, 1, 1, 1]], ["Acme", "Brill"])
tk.say(f"There are {len(traits)} *firms*, <i>at $5 or x$.")
traits""",
    """>>> def draw(measure):
    ax = plt.figure(measure, figsize=(3, 1)).add_subplot(title=measure)
    return [f"Similarity {tk.similarity(traits, measure).iloc[0, 1]:.3f}", ax]

tk.switch(draw, measure=["matching", "jaccard"])""",
    "## Exercise\nAdd.\n### Solution\nSecret words.\n## The end",
    ">>> traits = pd.DataFrame([[1, 1], [1, 1]])\nprint('finished', len(traits))",
)
NOTE = "Measure: Jaccard. Run the notebook to use the controls."


@pytest.fixture(scope="module")
def lesson(lab, write_notebook):
    """A notebook that has run, with its control moved to Jaccard."""
    path = write_notebook(lab.root / "lesson.ipynb", *CELLS)
    nbformat.write(read_notebook(path), path)
    page = lab.run(path)
    page.get_by_text("finished 2").wait_for()
    shown(page, "Similarity 0.375").wait_for()
    page.locator(".widget-dropdown select").select_option(label="Jaccard")
    page.get_by_text(NOTE).wait_for(state="attached")
    return page


def shown(page, text):
    return page.get_by_text(text).locator("visible=true")


def export(page, entry):
    for label in ("File", "Save and Export Notebook As", entry):
        page.locator(".lm-MenuBar, .lm-Menu").get_by_text(label, exact=True).click()


def assert_rests_on_the_last_panel(page):
    shown(page, NOTE).wait_for()
    text = page.inner_text(".jp-Notebook")
    assert text.count("Similarity 0.286") == 1
    assert "model not found" not in text
    assert page.locator(".jp-OutputArea select:visible").count() == 0
    assert page.locator(".jp-OutputArea img:visible").count() == 1


def test_a_control_changes_its_panel_and_ignores_a_name_that_was_reused(lesson):
    text = lesson.inner_text(".jp-Notebook")
    assert text.count("Similarity 0.286") == 1
    assert lesson.locator(".jp-OutputArea img:visible").count() == 1
    assert "There are 2 *firms*, <i>at $5 or x$." in text
    assert not any(words in text for words in ("Similarity 0.375", "Secret", "Run the notebook"))


def test_the_menu_exports_a_page_whose_controls_work(lesson, open_page, tmp_path):
    with lesson.expect_download() as download:
        export(lesson, "Boardlens")
    assert download.value.suggested_filename == "lesson.html"
    download.value.save_as(tmp_path / "lesson.html")
    page = open_page(tmp_path / "lesson.html")
    assert page.title() == "Measures"
    page.get_by_role("radio", name="Jaccard").check()
    assert page.get_by_text("Similarity 0.286").is_visible()


@pytest.mark.parametrize("sanitised", [True, False])
def test_the_stock_export_has_its_figures_and_tables_and_no_raw_styles(lesson, lab, browser, sanitised):
    lesson.evaluate("jupyterapp.commands.execute('docmanager:save')")
    html = lesson.request.get(lab.address("nbconvert/html/lesson.ipynb", sanitize_html=sanitised)).text()
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(html)
        text = page.inner_text("body")
        assert "Similarity 0.286" in text
        assert not any(raw in text for raw in (".boardlens", "data:image"))
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 1
        assert page.locator("tr", has_text="Brill").inner_text().split() == ["Brill", *"01010111"]


def test_a_restarted_kernel_leaves_the_last_panel_and_says_to_run(lesson):
    lesson.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    assert_rests_on_the_last_panel(lesson)


def test_so_does_a_notebook_reopened_with_another_kernel(lesson, lab):
    lesson.evaluate("jupyterapp.commands.execute('docmanager:save')")
    lesson.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    lesson.reload()
    lesson.get_by_text("model not found").wait_for(state="attached")
    assert_rests_on_the_last_panel(lesson)
