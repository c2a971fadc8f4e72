import subprocess
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from legibility import NAMES, assert_legible, faults
from matplotlib.colors import to_hex

import toolkit as tk
from toolkit.plot import checks, panel
from toolkit.plot.fonts import _fonts_holding
from toolkit.plot.palette import cluster_colour
from toolkit.plot.style import axes, styled
from toolkit.report.paper import save_figure

pytestmark = pytest.mark.xdist_group("legible")

CLUSTERS = range(1, 11)
MIXED = [list(NAMES.values())[i % 3].format(i) for i in range(25)]
TITLES = {cluster: f"{cluster}: high {MIXED[cluster]}, low {MIXED[cluster + 1]}" for cluster in CLUSTERS}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 3, (10, 25))
    values = (np.repeat(centres, 12, axis=0) + rng.normal(size=(120, 25))) * np.logspace(-2, 9, 25)
    return pd.DataFrame(values, columns=MIXED, index=[MIXED[i % 25] + str(i) for i in range(120)])


@pytest.fixture(scope="module")
def tree(data):
    return tk.ward(tk.zscore(data), range(2, 13))


def gaps(rows):
    gap = pd.DataFrame(np.random.default_rng(0).normal(0, 0.2, (len(rows), 10)), rows, CLUSTERS)
    error = pd.DataFrame(0.15, gap.index, gap.columns)
    error[4] = np.nan
    return gap, gap - error, gap + error, gap.abs() > error


FIGURES = {
    "profiles": lambda data, tree: tk.profiles(data, tree.labels[10]).plot(),
    "few-profiles": lambda data, tree: tk.profiles(data.iloc[:, :5], tree.labels[3]).plot(),
    "scaling": lambda data, tree: tk.fit_scaling(data).plot(),
    "curve": lambda data, tree: tree.plot(),
    "evidence": lambda data, tree: tk.k_evidence(tree, references=3).plot(),
    "dendrogram": lambda data, tree: tree.plot_dendrogram(10),
    "named-dendrogram": lambda data, tree: tk.ward(tk.zscore(data[::5]), 10).plot_dendrogram(10),
    "flow": lambda data, tree: tree.plot_flow(),
    "silhouette": lambda data, tree: tree.plot_silhouette(10),
    "map": lambda data, tree: tk.mds(tk.zscore(data)).plot(tree.labels[10].map(TITLES)),
    "named-map": lambda data, tree: tk.mds(tk.zscore(data[::5])).plot(),
    "shepard": lambda data, tree: tk.mds(tk.zscore(data)).plot_fit(),
    "factors": lambda data, tree: tk.q_factors(tk.zscore(data[::5])).plot(),
    "u-matrix": lambda data, tree: tk.tendency(tk.zscore(data)).plot(),
    "planes": lambda data, tree: tk.tendency(tk.zscore(data.iloc[:, ::4])).plot_planes(),
    "hits": lambda data, tree: tk.tendency(tk.zscore(data)).plot_hits(),
    "coassociation": lambda data, tree: tk.consensus([tree.labels[k] for k in (9, 10, 11)], 10).plot_coassociation(),
    "stability": lambda data, tree: checks.stability_plot(gaps(range(20))[0].abs(), 0.75),
    "robustness": lambda data, tree: checks.robustness_plot(*gaps(MIXED[:15])),
    "shares": lambda data, tree: panel.shares_plot(gaps(range(2000, 2020))[0].abs() / 2, TITLES),
    "moves": lambda data, tree: panel.moves_plot(gaps(CLUSTERS)[0] ** 4, TITLES),
    "market": lambda data, tree: tk.example_market().plot(),
}


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_can_be_read_with_long_accented_and_chinese_names(name, data, tree):
    drawn = FIGURES[name](data, tree)
    assert_legible(drawn)


def test_the_check_sees_each_kind_of_fault():
    ax = styled(axes)(None, "Faults")
    ax.plot([0, 1], label="A line")
    ax.legend(loc="center")
    ax.text(0.1, 0.9, "one", size=9)
    ax.text(0.11, 0.9, "two", size=6)
    ax.text(1, 0.1, "far too long to fit", size=9, in_layout=False)
    assert faults(ax) == [
        "small: 'two'",
        "cut: 'far too long to fit'",
        "overlap: 'one' and 'two'",
        "a legend covers a plot",
    ]


def test_a_cluster_keeps_its_colour_when_others_are_absent():
    ax = tk.mds([[0, 0], [1, 0], [0, 2]]).plot([2, 5, 10])
    assert [to_hex(marks.get_facecolor()[0]).upper() for marks in ax.collections] == list(
        map(cluster_colour, [2, 5, 10])
    )
    assert len(set(map(cluster_colour, CLUSTERS))) == 10


def test_chinese_is_set_in_a_pdf_with_any_font_that_holds_it(program, tmp_path):
    if _fonts_holding(frozenset("董事會"))[1]:
        pytest.skip("no installed font holds Chinese")
    ax = styled(lambda: axes(None, "Boards").set_title("董事會").axes)()
    with warnings.catch_warnings(action="error", category=UserWarning):
        save_figure(ax, tmp_path / "boards")
    plt.close("all")
    read = subprocess.run([program("pdftotext"), tmp_path / "boards.pdf", "-"], capture_output=True, encoding="utf-8")
    assert "董事會" in read.stdout
    assert read.stderr == ""


def test_a_pdf_embeds_truetype_and_loses_no_character(program, tmp_path, caplog):
    ax = styled(lambda: axes(None, "Signs").set_title("Łódź −0.5 β é").axes)()
    save_figure(ax, tmp_path / "signs")
    text, fonts = (
        subprocess.run([program(tool), tmp_path / "signs.pdf", *rest], capture_output=True, encoding="utf-8").stdout
        for tool, *rest in (["pdftotext", "-"], ["pdffonts"])
    )
    assert "Łódź −0.5 β é" in text
    assert "TrueType" in fonts and "Type 3" not in fonts
    assert caplog.text == ""
    assert ax.title.get_fontfamily() == ["DejaVu Sans"]
