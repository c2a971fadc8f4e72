import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import toolkit as tk
from toolkit.measures import space as spaces
from toolkit.measures.space import measure_space


@pytest.fixture(params=tk.measure_table().index)
def case(request, numbers, dummies, mixed):
    suits = tk.measure_table().loc[request.param, "suits"]
    text = dummies.assign(kind=np.resize(["bank", "mine", "shop"], len(dummies)))
    repeated = pd.concat([mixed, mixed.head(3)], ignore_index=True)
    return {"0/1 or nominal": text, "any, with gaps": repeated}.get(suits, numbers), request.param


def test_distinct_rows_give_the_distances_of_all_rows(case):
    table, name = case
    space = measure_space(table, name)
    rows, distances = space.rows, space.distances()
    assert len(rows.values) == len(table.drop_duplicates())
    assert_array_equal(distances, distances.T)
    assert not np.diag(distances).any()
    assert (distances >= 0).all()
    apart = rows.inverse[:, None] != rows.inverse
    assert_allclose(distances[np.ix_(rows.inverse, rows.inverse)], tk.distance(table, name) * apart, atol=1e-12)
    assert_array_equal(space.distances(slice(3, 7)), distances[3:7])


def test_the_order_of_rows_changes_nothing(case):
    table, name = case
    first, second = (measure_space(rows, name).embedded().rows for rows in (table, table.iloc[::-1]))
    assert_array_equal(first.values, second.values)
    assert_array_equal(first.inverse, second.inverse[::-1])


def test_known_rows_come_back_to_their_own_place(case):
    table, name = case
    space = measure_space(table, name)
    new, own = table.iloc[:2, ::-1], space.rows.inverse[:2]
    assert_allclose(space.distances_to(new), space.distances(own), atol=1e-12)
    embedded = space.embedded()
    assert embedded.is_euclidean
    assert_allclose(embedded.encode(new), embedded.rows.values[own], atol=1e-9)


def test_rows_that_differ_only_in_a_weightless_column_are_one():
    space = measure_space([[1, 5], [1, 6], [2, 5]], tk.measure("euclidean", weights=[4, 0]))
    assert space.rows.values.tolist() == [[2], [4]]
    assert space.rows.weights.tolist() == [2, 1]
    assert space.embedded() is space


def test_ward_sees_squared_euclidean_as_the_data_itself(numbers):
    assert_array_equal(
        measure_space(numbers, "squared_euclidean").embedded().rows.values, measure_space(numbers).rows.values
    )


def test_correlation_embeds_without_loss(numbers):
    space = measure_space(numbers, "correlation")
    assert_allclose(space.embedded().distances() ** 2, space.distances(), atol=1e-9)


@pytest.mark.parametrize("landmarks", [2_000, 12])
def test_a_euclidean_matrix_is_recovered_exactly(numbers, monkeypatch, landmarks):
    monkeypatch.setattr(spaces, "MOST_LANDMARKS", landmarks)
    space = measure_space(tk.distance(numbers), "precomputed")
    embedded = space.embedded()
    assert embedded.rows.values.shape == (len(numbers.drop_duplicates()), 4)
    assert "exactly" in embedded.notes[-1]
    new = numbers.head(3) + 1
    to_old = pd.DataFrame(cdist(new, numbers), columns=numbers.index)
    assert_allclose(embedded.distances_to(to_old.iloc[:, ::-1])[:, space.rows.inverse], to_old, atol=1e-7)


def test_a_matrix_is_read_by_its_labels_in_any_order(numbers):
    square = tk.distance(numbers, "manhattan")
    jumbled = square.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    assert_array_equal(*(measure_space(each, "precomputed").distances() for each in (square, jumbled)))


def test_rows_at_distance_0_that_differ_elsewhere_stay_apart():
    assert len(measure_space([[0, 0, 1], [0, 0, 2], [1, 2, 0]], "precomputed").rows.values) == 3


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([[1, 0.2], [0.2, 1]], "For similarities"),
        ([[0, -1], [-1, 0]], "negative"),
        ([[0, 0], [2, 0]], "symmetric"),
        ([[0, np.nan], [1, 0]], "missing"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises(tk.InputError, match=message):
        measure_space(matrix, "precomputed")


def test_a_category_that_the_fit_never_saw():
    table, new = pd.DataFrame({"kind": ["a", "b"]}), pd.DataFrame({"kind": ["c"]})
    assert measure_space(table, "gower").distances_to(new).tolist() == [[1, 1]]
    with pytest.raises(tk.InputError, match="known category, but has c"):
        measure_space(table, "jaccard").encode(new)


def test_new_rows_may_have_gaps_or_new_grades(mixed):
    space = measure_space(mixed, "gower")
    new = mixed.head(1).assign(grade=None, size=None)
    assert space.distances_to(new)[0, space.rows.inverse[0]] == 0
    with pytest.raises(tk.InputError, match="known category, but has top"):
        space.encode(new.assign(grade="top"))
