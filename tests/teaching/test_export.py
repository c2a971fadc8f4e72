import os
import sys

import pytest

import toolkit as tk
from toolkit.teaching.export.solutions import FOLDED, read_notebook

MEASURES = """>>> import matplotlib.pyplot as plt
import pandas as pd
import toolkit as tk

tk.house_style()
traits = pd.DataFrame([[1, 0, 0, 1, 1, 0, 1, 0], [0, 1, 0, 1, 0, 1, 1, 1]])

def draw(measure):
    ax = plt.figure(measure, figsize=(3, 1)).add_subplot()
    return [f"Similarity {tk.similarity(traits, measure).iloc[0, 1]:.3f}", ax]

tk.switch(draw, measure=["matching", "jaccard"])"""
LESSON = (
    "# Measures\n\nAre two firms alike? See [the tree](second.ipynb#The-tree).\n\n## Maths\n$$\\sqrt{\\sum_i x_i^2}$$",
    MEASURES,
    ">>> tk.say(f'There are {len(traits)} *firms*, <i>at $5 or x$.')",
    ">>> plt.plot([1, 2])",
    ">>> pd.DataFrame({'firm_age': range(100)})",
    "## Exercise\nAdd.\n### Solution\nSecret words.",
    ">>> print('secret', 6 * 7)",
    "More secret words.\n## The end\nGoodbye.",
)
ODD_OUTPUTS = (
    "# Ward\n## The tree",
    """>>> import os, sys
print(os.path.basename(os.getcwd()), sys.executable, 'traits' in dir())
app = get_ipython().kernel.parent
print('transport', app.transport, oct(os.stat(os.path.dirname(app.ip) or '.').st_mode & 0o777))""",
    ">>> from tqdm import tqdm\nlist(tqdm(range(3)))\nprint('Acme|45%|9801')",
    "RAW Raw <b>words</b>",
    ">>> display({'application/json': {'firms': 3}}, {'application/pdf': 'AAAA'}, raw=True)",
    ">>> display({'text/html': '<div></div><script>draw()</script>'}, raw=True)",
    ">>> ['Text(' + 'a)']",
    ">>> import ipywidgets\nout = ipywidgets.Output()\nwith out:\n    print('inside')\nout",
    ">>> _ = ipywidgets.interact(lambda k: print(k), k=[1, 2])",
)

pytestmark = pytest.mark.xdist_group("export")


@pytest.fixture(scope="module")
def site(tmp_path_factory, write_notebook):
    folder = tmp_path_factory.mktemp("lessons")
    write_notebook(folder / "first.ipynb", *LESSON)
    write_notebook(folder / "second.ipynb", *ODD_OUTPUTS)
    written = tk.export_notebooks([folder], folder / "site")
    assert written == [folder / "site" / f"{name}.html" for name in ("index", "first", "second")]
    return folder / "site"


def test_a_page_works_with_no_network(site, open_page):
    page = open_page(site / "first.html")
    assert page.get_by_text("Similarity 0.375").is_visible()
    page.get_by_role("radio", name="Jaccard").check()
    assert page.get_by_text("Similarity 0.286").is_visible()
    assert not page.get_by_text("Similarity 0.375").is_visible()
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    text = page.inner_text("main")
    assert all(words in text for words in ["There are 2 *firms*, <i>at $5 or x$.", "Firm age", "first 10 of 100 rows"])
    assert not any(words in text.lower() for words in ["tk.say", "line2d", "secret"])
    assert page.locator("img:visible").count() == 2
    page.get_by_text("Solution", exact=True).press("Enter")
    assert "secret 42" in page.inner_text("main")


def test_pages_lead_to_each_other(site, open_page):
    page = open_page(site / "index.html")
    assert "Are two firms alike?" in page.inner_text("main")
    for link, title in [("Measures", "Measures"), ("the tree", "Ward"), ("Previous", "Measures"), ("Next", "Ward")]:
        page.get_by_role("link", name=link).first.click()
        assert page.title() == title


def test_each_notebook_has_a_fresh_kernel_of_this_python_in_its_own_folder(site):
    assert f"{site.parent.name} {sys.executable} False" in (site / "second.html").read_text(encoding="utf-8")


def test_a_second_export_gives_the_same_bytes(site, tmp_path):
    for path in tk.export_notebooks([site.parent], tmp_path):
        assert path.read_bytes() == (site / path.name).read_bytes()


def test_no_output_is_dropped_without_a_word(site, open_page):
    text = open_page(site / "second.html").locator(":is(.printed, .box)").all_inner_texts()
    assert [words.split(",")[0].split(".")[0] for words in text[1:]] == [
        "Acme|45%|9801",
        "Raw <b>words</b>",
        '{\n  "firms": 3\n}',
        "This output holds application/pdf",
        "This output holds a script or another page",
        "['Text(a)']",
        *["This control needs a running notebook"] * 2,
    ]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such sockets")
def test_the_kernel_listens_on_no_port_and_in_a_folder_that_only_its_owner_can_enter(site):
    assert "transport ipc 0o700" in (site / "second.html").read_text(encoding="utf-8")


def test_solutions_left_out_are_neither_run_nor_shown(write_notebook, tmp_path):
    cells = (
        "## Exercise\nAdd.\n### Solution 1\nSecret",
        ">>> secret",
        "#### Secret",
        "Secret\n### Solution of x\nKept",
    )
    tk.export_notebooks([write_notebook(tmp_path / "a.ipynb", *cells)], tmp_path, solutions=False)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "secret" not in page.lower()
    assert all(words in page for words in ("Add.", "Kept"))


def test_a_solution_heading_gets_a_folded_cell_of_its_own(write_notebook, tmp_path):
    path = write_notebook(tmp_path / "a.ipynb", "Ask\n### Solution\nTell\n```\n# code\n```\n## Next", ">>> # Solution")
    cells = read_notebook(path).cells
    assert [cell.source for cell in cells] == ["Ask", "### Solution", "Tell\n```\n# code\n```", "## Next", "# Solution"]
    assert [FOLDED in cell.metadata for cell in cells] == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("undefined", r"In b\.ipynb, the cell that starts 'undefined' failed with NameError"),
        ("import toolkit as tk\ntk.switch(lambda k: str(1 / k), k=[1, 0])", r"(?s)ZeroDivisionError.*panel for k: 0"),
    ],
)
def test_a_failure_is_named_and_leaves_earlier_pages_whole(write_notebook, tmp_path, code, message):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "b.html").write_text("earlier")
    with pytest.raises(tk.InputError, match=message):
        tk.export_notebooks([write_notebook(tmp_path / "b.ipynb", f">>> {code}")], tmp_path / "site")
    assert {path.name: path.read_text() for path in (tmp_path / "site").iterdir()} == {"b.html": "earlier"}


def test_bad_paths_are_refused(write_notebook, tmp_path):
    (tmp_path / "list.json").write_text("[1]")
    (tmp_path / "bare.json").write_text('{"nbformat": 4}')
    twins = [write_notebook(tmp_path / folder / "a.ipynb") for folder in "xy"]
    for paths, message in [
        ([tmp_path], "no notebooks"),
        ([tmp_path / "absent.ipynb"], "Cannot read"),
        ([tmp_path / "list.json"], "not a Jupyter notebook"),
        ([tmp_path / "bare.json"], "not a Jupyter notebook"),
        (twins, "would replace another"),
        ([write_notebook(tmp_path / "x" / "index.ipynb")], "would replace another"),
    ]:
        with pytest.raises(tk.InputError, match=message):
            tk.export_notebooks(paths, tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_an_output_widget_sends_the_kernel_nothing(write_notebook, tmp_path):
    """Such a message races with the next cell, and now and then an export then never ended."""
    cells = (
        ">>> import ipywidgets\nwith (out := ipywidgets.Output()):\n    print('inside')",
        ">>> print('got', len(out.outputs))",
    )
    tk.export_notebooks([write_notebook(tmp_path / "n.ipynb", *cells)], tmp_path / "site")
    assert "got 0" in (tmp_path / "site" / "n.html").read_text(encoding="utf-8")
