import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose

import toolkit as tk


@pytest.fixture(scope="module")
def sweep(blobs):
    return tk.ward(np.repeat(blobs[0], 2, axis=0), range(1, 6))


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_the_curve_shows_its_scores_its_choice_and_the_noise(sweep):
    noise, ax = pd.DataFrame({"real": 0.5, "low": 0.1, "high": 0.2}, index=[2, 3]), plt.subplots()[1]
    assert sweep.plot("c_index", ax, noise=noise) is ax
    assert_allclose(ax.lines[1].get_ydata(), sweep.scores["c_index"])
    legend = texts(ax.get_legend().get_texts())
    assert "Chosen: k = 3" in legend
    assert ax.collections[0].get_label() in legend


def test_the_dendrogram_counts_every_row_and_cuts_between_the_right_merges(sweep):
    ax = sweep.plot_dendrogram()
    assert sum(map(int, texts(ax.get_xticklabels()))) == 200
    assert sweep.heights[3] < ax.lines[0].get_ydata()[0] < sweep.heights[2]
    assert sorted(texts(ax.texts)) == ["1", "2", "3"]


def test_a_small_dendrogram_names_its_rows():
    ax = tk.linkage(pd.Series([0, 1, 1, 5], index=[*"abcd"]), 3).plot_dendrogram()
    assert sorted(texts(ax.get_xticklabels())) == ["a", "b (×2)", "d"]


def test_the_silhouette_profile_gives_sizes_and_the_average(sweep):
    ax = sweep.plot_silhouette(3)
    assert texts(ax.get_yticklabels()) == ["1 (100)", "2 (60)", "3 (40)"]
    assert ax.lines[-1].get_xdata()[0] == pytest.approx(sweep.scores.loc[3, "silhouette"])
    with pytest.raises(tk.InputError, match="at least 2 clusters"):
        sweep.plot_silhouette(1)


def test_the_flow_has_a_bar_for_each_cluster_and_a_band_for_each_move(sweep):
    ax = sweep.plot_flow([1, 3])
    assert_allclose([bar.get_height() for bar in ax.patches], [1, 0.5, 0.3, 0.2])
    assert len(ax.collections[0].get_paths()) == 3


def test_figures_have_alternative_text_and_can_be_drawn(sweep):
    axes = sweep.plot(), sweep.plot_dendrogram(1), sweep.plot_silhouette(), sweep.plot_flow()
    for figure in (*(ax.figure for ax in axes), tk.k_evidence(sweep, references=3).plot()):
        figure.draw_without_rendering()
        assert "clusters" in figure.get_label()
