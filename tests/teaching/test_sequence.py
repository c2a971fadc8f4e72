"""The notebooks, exported once on a light copy of the example, in a real browser."""

import ast
from types import SimpleNamespace

import pytest
import tomlkit
from nbformat.v4 import new_code_cell

import toolkit as tk
from toolkit.teaching.classroom import NOTEBOOKS, init_folder
from toolkit.teaching.export import pages as export

pytestmark = pytest.mark.xdist_group("sequence")
each_notebook = pytest.mark.parametrize("name", sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb")))


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """A class's copy, whose STUDY lines point at a study of less effort."""
    folder = tmp_path_factory.mktemp("course")
    init_folder(folder)
    settings = tomlkit.parse((folder / "study.toml").read_text(encoding="utf-8"))
    settings["clustering"].update(max_k=6, restarts=10)
    del settings["samples"]["outside"]
    settings.update(consensus={"max_k": 6}, checks={"shuffles": 19, "placebo_draws": 10, "resamples": 3})
    (folder / "study.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def exported(course):
    """An export draws every option of every control, and stops at any error."""
    notebooks = {}

    def run_in_one_kernel(run, jobs, _title):
        """Starting a kernel and importing take longer than most notebooks."""
        notebooks.update({path.stem: notebook for notebook, path in jobs})
        cells = [cell for notebook in notebooks.values() for cell in [new_code_cell("%reset -f"), *notebook.cells]]
        run(SimpleNamespace(cells=cells), course / "notebooks" / "all.ipynb")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "run_tasks", run_in_one_kernel)
        tk.export_notebooks([course / "notebooks"], course / "pages")
    return SimpleNamespace(notebooks=notebooks, pages=course / "pages")


@each_notebook
def test_every_cell_shows_its_result_and_nothing_else(exported, name):
    for cell in exported.notebooks[name].cells:
        if cell.cell_type == "code":
            assert [output for output in cell.outputs if "text/html" not in output.get("data", {})] == [], cell.id
            assert cell.outputs or not isinstance(ast.parse(cell.source).body[-1], ast.Expr), cell.id
    page = (exported.pages / f"{name}.html").read_text(encoding="utf-8")
    assert "The data is synthetic" in page
    assert "Not available for this choice" not in page


@each_notebook
def test_page_works_offline_and_every_switch_changes_its_view(exported, open_page, name):
    page = open_page(exported.pages / f"{name}.html")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    switches = page.locator(".switch").all()
    assert switches
    for switch in switches:
        panels = switch.locator(":scope > .panel:visible")
        views = {tuple(panels.evaluate_all("panels => panels.map(panel => panel.className)"))}
        for option in switch.locator("fieldset").first.locator("label").all():
            option.click()
            views.add(tuple(panels.evaluate_all("panels => panels.map(panel => panel.className)")))
            if len(views) > 1:
                break
        assert len(views) > 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("04-tendency", "no more empty space than noise"),
        ("08-validation", "The clusters do not beat noise"),
        ("13-several-years", "The data has clusters"),
        ("13-several-years", "The clusters do not beat noise"),
        ("14-interlocks", "Directors are not found to keep to one kind of firm"),
    ],
)
def test_a_trap_comes_out_as_its_text_says(exported, name, words):
    page = (exported.pages / f"{name}.html").read_text(encoding="utf-8")
    assert words in page.partition('id="The-trap')[2]


def test_index_leads_to_every_page(exported, open_page):
    assert open_page(exported.pages / "index.html").locator("ol.index a").count() == 14
