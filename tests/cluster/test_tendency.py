import numpy as np
import pandas as pd
import pytest
from minisom import MiniSom
from numpy.testing import assert_allclose, assert_array_equal

import toolkit as tk
from toolkit.cluster.tendency import som
from toolkit.cluster.tendency.hopkins import hopkins
from toolkit.core.rows import distinct_rows


@pytest.fixture(scope="module")
def blobs():
    rng = np.random.default_rng(0)
    firms = rng.normal(0, 4, (3, 4))[np.arange(60) % 3] + rng.normal(0, 0.5, (60, 4))
    firm = np.repeat(np.arange(60), rng.integers(1, 5, 60))
    return pd.DataFrame(firms[firm], columns=["log(size)", "firm_age", "c", "d"]), firm


@pytest.fixture(scope="module")
def mapped(blobs):
    return tk.tendency(blobs[0], groups=blobs[1])


@pytest.mark.parametrize("shape", [(4, 4), (4, 5), (5, 4), (2, 2)])
def test_a_map_of_its_own_coordinates_has_a_flat_u_matrix(shape):
    positions = som.unit_positions(som.new_minisom(shape, 2))
    cells, places = som.u_matrix(positions, positions)
    assert_allclose(cells, np.ones((2 * shape[0] - 1, 2 * shape[1] - 1)))
    assert_allclose(np.diff(places[..., 0], axis=1), 0.5)


def test_a_units_cell_is_the_median_of_its_neighbours(mapped):
    codebook, positions = mapped.som.codebook, mapped.som.positions
    for unit in np.ndindex(positions.shape[:2]):
        near = np.isclose(np.linalg.norm(positions - positions[unit], axis=-1), 1)
        expected = np.median(np.linalg.norm(codebook[near] - codebook[unit], axis=-1))
        assert mapped.u_matrix[2 * unit[0], 2 * unit[1]] == pytest.approx(expected)


def test_a_weighted_epoch_is_minisoms_on_the_repeated_rows(blobs):
    ours = som.new_minisom((6, 5), 4)
    theirs = MiniSom(5, 6, 4, sigma=1.5, learning_rate=1, topology="hexagonal", random_seed=0)
    for _ in range(3):
        som.train_epoch(ours, distinct_rows(blobs[0]), 1.5)
        theirs.train_batch_offline(blobs[0].to_numpy(), 1)
    assert_allclose(ours.get_weights(), theirs.get_weights(), atol=1e-10)


def test_hits_and_errors_are_minisoms(blobs, mapped):
    theirs, values = som.new_minisom(mapped.hits.shape, 4), blobs[0].to_numpy()
    theirs.get_weights()[:] = mapped.som.codebook.swapaxes(0, 1)
    assert_array_equal(mapped.hits, theirs.activation_response(values).T)
    assert mapped.quantisation_error == pytest.approx(theirs.quantization_error(values))
    assert mapped.topographic_error == pytest.approx(theirs.topographic_error(values))


def test_the_grid_follows_the_size_and_shape_of_the_data():
    rows, columns = som.map_shape(10_000, np.array([4.0, 1.0]))
    assert rows * columns == pytest.approx(500, rel=0.02)
    assert rows * 0.75**0.5 / columns == pytest.approx(2, rel=0.06)


def test_hopkins_is_a_half_on_uniform_points():
    assert hopkins(np.random.default_rng(0).uniform(size=(2000, 2)), 0) == pytest.approx(0.5, abs=0.03)


def test_clusters_beat_noise_and_lie_in_the_light_areas(mapped):
    assert mapped.beats_noise
    assert mapped.twin.hits.shape == mapped.hits.shape
    assert mapped.twin.hits.sum() == mapped.hits.sum()
    heights = mapped.u_matrix[::2, ::2]
    assert heights[mapped.hits == 0].mean() > 2 * np.average(heights, weights=mapped.hits)


def test_0_1_columns_fool_hopkins_but_not_the_comparison():
    found = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        noise = np.column_stack([rng.normal(size=(150, 2)), rng.random((150, 4)) < 0.3])
        found.append(tk.tendency(tk.zscore(noise), seed=seed))
    assert min(each.hopkins for each in found) > 0.7
    assert sum(each.finding.outcome == "not found" for each in found) >= 6


def test_row_order_changes_nothing(blobs, mapped):
    again = tk.tendency(blobs[0].iloc[::-1], groups=blobs[1][::-1])
    assert_array_equal(again.u_matrix, mapped.u_matrix)
    assert_array_equal(again.twin.u_matrix, mapped.twin.u_matrix)
    assert (again.hopkins, again.null_hopkins) == (mapped.hopkins, mapped.null_hopkins)


def test_other_measures(blobs):
    table = blobs[0].assign(kind=np.array(["a", "b", "c"])[blobs[1] % 3])
    found = tk.tendency(table, measure="gower")
    assert found.beats_noise
    assert "gower" in found.summary()
    given = tk.tendency(tk.distance(blobs[0]), measure="precomputed")
    assert given.beats_noise is None
    assert "no twin" in given.summary()


@pytest.mark.parametrize("rows", [[0, 1, 5, 11], [[0, 0], [1, 1]], [[0, 7, 1], [1, 7, 2], [5, 7, 6]]])
def test_tiny_and_flat_tables(rows):
    found = tk.tendency(rows)
    assert np.isfinite(found.u_matrix).all()
    assert found.hits.sum() == len(rows)


def test_a_constant_column_is_left_out_and_named(blobs, mapped):
    found = tk.tendency(blobs[0].assign(flat=0.1), twin=False)
    assert "'flat' is constant" in found.summary()
    assert_array_equal(found.som.codebook, mapped.som.codebook)


def test_identical_rows_are_refused():
    with pytest.raises(tk.InputError, match="All rows are the same"):
        tk.tendency(np.ones((5, 2)))


def test_plots(mapped):
    real, twin, _ = mapped.plot().axes
    assert real.collections[0].get_clim() == twin.collections[0].get_clim()
    assert_array_equal(twin.collections[0].get_array(), mapped.twin.u_matrix.ravel())
    assert "Firm age" in [ax.get_title("center") for ax in mapped.plot_planes().axes]
    assert "empty" in mapped.plot_hits().figure.get_label()
