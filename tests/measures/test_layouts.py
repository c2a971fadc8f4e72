import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import smacof

import toolkit as tk
from toolkit.measures.mds import nonmetric_layout


def kruskal_stress(true, fitted):
    return np.linalg.norm(fitted - IsotonicRegression().fit_transform(true, fitted)) / np.linalg.norm(fitted)


def test_classical_scaling_agrees_with_cmdscale_on_repeated_rows(r_answers):
    layout = tk.mds(r_answers["numbers"], "manhattan", dimensions=3)
    assert_allclose(np.abs(layout.coordinates), np.abs(r_answers["classical"]), atol=1e-9)
    true, fitted = np.array(r_answers["manhattan"]), pdist(r_answers["classical"])
    assert layout.stress == pytest.approx(np.linalg.norm(true - fitted) / np.linalg.norm(true))
    assert f"{layout.stress:.1%}" in layout.summary()


def test_the_optimum_of_isomds_is_one_of_ours(r_answers):
    # Its quasi-Newton search ends in a neighbouring local optimum, so the two are compared at that point.
    distances = squareform(pdist(r_answers["numbers"][:20]))
    _, stress, settled = nonmetric_layout(distances, np.ones(20), np.array(r_answers["nonmetric"]))
    assert settled
    assert stress == pytest.approx(r_answers["nonmetric_stress"])


def test_nonmetric_scaling_does_as_well_as_scikit_learn_from_the_same_start(r_answers):
    rows = r_answers["numbers"][:20]
    true, start = pdist(rows), tk.mds(rows).coordinates.to_numpy()
    theirs = smacof(squareform(true), metric=False, init=start, n_init=1, eps=1e-10)[0]
    assert tk.mds(rows, method="nonmetric").stress <= kruskal_stress(true, pdist(theirs)) + 1e-6


def test_nonmetric_stress_is_kruskals_over_all_rows(numbers):
    layout = tk.mds(numbers, "canberra", method="nonmetric")
    assert layout.stress == pytest.approx(kruskal_stress(pdist(numbers, "canberra"), pdist(layout.coordinates)))


def test_nonmetric_scaling_undoes_a_monotone_distortion():
    true = pdist(np.random.default_rng(0).uniform(size=(30, 2)))
    distorted = squareform(true**3)
    layout = tk.mds(distorted, "precomputed", method="nonmetric")
    assert layout.stress < 0.005 < 0.2 < tk.mds(distorted, "precomputed").stress
    assert np.corrcoef(pdist(layout.coordinates), true)[0, 1] > 0.999


def test_a_collapsed_layout_is_named():
    points = np.random.default_rng(0).normal(size=(30, 6)) + np.repeat([[0], [8]], 15, axis=0)
    assert "collapsed" in tk.mds(points, method="nonmetric").summary()


@pytest.mark.parametrize("method", ["classical", "nonmetric"])
def test_points_on_a_line_fill_one_dimension(method):
    layout = tk.mds([[0, 0], [3, 4], [6, 8]], method=method)
    assert_allclose(pdist(layout.coordinates), [5, 10, 5])
    assert "only 1 of the 2" in layout.summary()
    assert len(layout.plot().texts) == 3


def test_the_least_lossy_number_of_dimensions(numbers):
    stresses = [tk.mds(numbers, "manhattan", dimensions=count).stress for count in range(1, 10)]
    assert tk.mds(numbers, "manhattan", dimensions=None).stress == pytest.approx(min(stresses))
    assert tk.mds(numbers, dimensions=None).stress < 1e-9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tk.mds(np.arange(3001), method="nonmetric"), "at most 3,000"),
        (lambda: tk.mds([[1, 2], [1, 2]]), "Every distance is 0"),
        (lambda: tk.mds([[1], [2]], dimensions=0), "dimensions must be"),
        (lambda: tk.q_factors(np.eye(3), factors=3), "only 2 factors"),
        (lambda: tk.q_factors(np.eye(3), threshold=2), "threshold must be"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(tk.InputError, match=message):
        call()


def test_q_factors_agree_with_r_on_repeated_rows(r_answers):
    expected = np.abs(r_answers["q_loadings"])
    expected = expected[:, np.argsort(-(expected**2).sum(axis=0))]
    assert_allclose(tk.q_factors(r_answers["numbers"], 3).loadings.abs(), expected, atol=1e-4)


def test_q_factors_part_opposite_types_and_name_a_blend():
    rng = np.random.default_rng(0)
    rising, peaked = np.array([-2, -1, 0, 1, 2]) / 10**0.5, np.array([-2, 1, 2, 1, -2]) / 14**0.5
    types = np.repeat([0, 1, 2], [12, 10, 8])
    profiles = np.array([rising, peaked, -rising])[types] + rng.normal(0, 0.03, (30, 5))
    table = pd.DataFrame(profiles * rng.uniform(1, 9, (30, 1)) + rng.normal(0, 9, (30, 1)))
    table.loc["blend"] = rising + peaked
    found = tk.q_factors(table)
    assert found.loadings.shape[1] == 2
    assert found.labels.iloc[:30].tolist() == list(types + 1)
    assert list(found.several.index) == ["blend"]
    assert "several factors: blend" in found.summary()
    assert found.overview()["rows"].sum() == 31


def test_plots_draw_and_describe_themselves(numbers):
    layout = tk.mds(numbers, "manhattan")
    marked = layout.plot(np.where(numbers["a"] > 1, "_high", "low $x^$"))
    assert [text.get_text() for text in marked.figure.legends[0].get_texts()] == ["_high", "low $x^$"]
    for ax in (marked, layout.plot_fit(), tk.q_factors(tk.zscore(numbers)).plot()):
        ax.figure.canvas.draw()
        assert ax.figure.get_label()
    assert "<table" in layout._repr_html_()
