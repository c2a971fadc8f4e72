from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

import toolkit as tk
from toolkit.cluster.consensus import METHODS
from toolkit.cluster.consensus.votes import votes_of

# Strehl and Ghosh (2002), table 1.
PUBLISHED = pd.DataFrame(
    {
        "a": [1, 1, 1, 2, 2, 3, 3],
        "b": [2, 2, 2, 3, 3, 1, 1],
        "c": [1, 1, 2, 2, 3, 3, 3],
        "d": [1, 2, None, 1, 2, None, None],
    }
)


def noisy_copies(seed, rows=120, k=4, inputs=5, noise=0.2, missing=0.0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(k, size=rows)
    copies = np.where(rng.random((inputs, rows)) < noise, rng.integers(k, size=(inputs, rows)), truth).astype(float)
    copies[1:][rng.random((inputs - 1, rows)) < missing] = np.nan
    return pd.DataFrame(copies.T), truth


def peer_anmi(inputs, labels):
    seen = [inputs[name].notna().to_numpy() for name in inputs]
    scores = [
        normalized_mutual_info_score(inputs[name][rows], np.asarray(labels)[rows], average_method="geometric")
        for name, rows in zip(inputs, seen, strict=True)
    ]
    return np.average(scores, weights=[rows.sum() for rows in seen])


@pytest.mark.parametrize("method", METHODS)
def test_published_example(method):
    agreed = tk.consensus(PUBLISHED, k=3, method=method)
    assert agreed.labels.tolist() == [1, 1, 1, 2, 2, 3, 3]
    assert agreed.anmi == pytest.approx(0.7178, abs=5e-5)


def test_published_confidences():
    assert tk.consensus(PUBLISHED, k=3).confidence.tolist() == pytest.approx([3 / 4, 1, 2 / 3, 1, 6 / 13, 1, 1])


def test_published_partition_is_the_best_of_all_301():
    partitions = [p for p in product(range(3), repeat=7) if list(dict.fromkeys(p)) == [0, 1, 2]]
    assert len(partitions) == 301
    assert max(partitions, key=lambda p: tk.anmi(PUBLISHED, np.array(p))) == (0, 0, 0, 1, 1, 2, 2)


@pytest.mark.parametrize("method", METHODS)
def test_anmi_agrees_with_scikit_learn(method):
    inputs, _ = noisy_copies(1, missing=0.2)
    agreed = tk.consensus(inputs, k=4, method=method)
    assert agreed.anmi == pytest.approx(peer_anmi(inputs, agreed.labels))
    assert tk.anmi(inputs, agreed.labels) == pytest.approx(agreed.anmi)


def test_unequal_clusters_survive():
    labels = np.repeat([1, 2, 3, 4], [80, 10, 5, 5])
    assert tk.consensus([labels] * 3, k=4).labels.tolist() == labels.tolist()


@pytest.mark.parametrize("k", [7, 8, 9, 10])
@pytest.mark.parametrize("method", ["mcla", "cspa"])
def test_quality_holds_above_eight_parts(method, k):
    inputs, truth = noisy_copies(k, rows=400, k=k, noise=0.1)
    assert tk.adjusted_rand(tk.consensus(inputs, k=k, method=method).labels, truth) > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_inputs_that_share_no_rows(method):
    inputs = pd.DataFrame({"a": [1, 1, 2, 2, None, None, None, None], "b": [None, None, None, None, 1, 1, 2, 2]})
    agreed = tk.consensus(inputs, k=range(2, 6), method=method)
    assert agreed.labels.notna().all()
    assert agreed.anmi == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
@given(seed=st.integers(0, 10_000))
def test_order_and_names_of_inputs_do_not_matter(method, seed):
    inputs, _ = noisy_copies(seed, rows=30, k=3, inputs=4, noise=0.5, missing=0.1)
    rng = np.random.default_rng(seed)
    renamed = pd.DataFrame(
        {
            f"x{i}": inputs[name].map(dict(enumerate(rng.permutation(list("pqr")))))
            for i, name in enumerate(rng.permutation(4))
        }
    )
    first, second = (tk.consensus(frame, k=3, method=method, restarts=2) for frame in (inputs, renamed))
    assert first.labels.equals(second.labels)
    assert first.confidence.equals(second.confidence)


@given(seed=st.integers(0, 10_000))
def test_best_is_never_below_an_input_or_a_single_move(seed):
    inputs, _ = noisy_copies(seed, rows=25, k=3, inputs=3, noise=0.5)
    agreed = tk.consensus(inputs, k=3, method="best", restarts=2)
    assert agreed.anmi >= max(tk.anmi(inputs, inputs[name]) for name in inputs if inputs[name].nunique() == 3) - 1e-12
    votes, partition = votes_of(inputs), agreed.partitions[3].to_numpy()
    for vertex, cluster in product(range(len(partition)), set(partition)):
        moved = np.where(np.arange(len(partition)) == vertex, cluster, partition)
        assert len(set(moved)) < agreed.k or votes.anmi(moved) <= agreed.anmi + 1e-9


def test_influence_is_the_effect_of_one_more_row():
    inputs, truth = noisy_copies(3, rows=4000, inputs=3, missing=0.1)
    labels = inputs[0].to_numpy(dtype=int)
    votes = votes_of(inputs)
    partition = np.empty(len(votes.weights), dtype=int)
    partition[votes.inverse] = labels
    for row in np.flatnonzero(labels != truth)[:5]:
        rows = np.r_[np.arange(len(inputs)), row]
        change = peer_anmi(inputs.iloc[rows], labels[rows]) - peer_anmi(inputs, labels)
        assert votes.influence(partition)[votes.inverse[row]] == pytest.approx(change, rel=0.03)


def test_k_is_left_open_when_the_inputs_split_evenly():
    fine = np.repeat(np.arange(4), [30, 30, 30, 6])
    coarse = np.minimum(fine, 2)
    inputs = [fine, fine, coarse]
    firms = np.arange(len(fine)) // 6
    assert tk.consensus(inputs, k=[3, 4], groups=firms).k == 4
    assert tk.consensus(inputs, k=[3, 4], rule="simplest", groups=firms).k == 4  # as most inputs have
    even = [*inputs, np.where(fine == 3, 1, fine)]
    assert tk.consensus(even, k=[3, 4], groups=firms).k == 4
    simplest = tk.consensus(even, k=[3, 4], rule="simplest", groups=firms)
    assert simplest.k == 3
    assert "does not decide k" in simplest.summary()
    assert simplest.k_finding.outcome == "not found"


def test_the_simplest_rule_joins_no_clusters_that_most_inputs_keep_apart():
    fine = np.repeat(np.arange(9), [100] * 7 + [12, 12])
    agreed = tk.consensus([fine, fine, fine, fine // 3, fine // 3], rule="simplest")
    assert agreed.scores.loc[8, "within_noise"]
    assert tk.adjusted_rand(agreed.labels, fine) == 1
    assert "the number that a majority of the inputs have is taken" in agreed.summary()
    assert "more than" not in agreed.summary()
    assert "Most inputs have more than 5 clusters" in tk.consensus(agreed.inputs, range(2, 6)).summary()


def test_a_different_partition_that_is_as_good_is_mentioned():
    mentioned = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.random(120)
        agreed = tk.consensus([np.searchsorted(np.sort(rng.random(3)), x) for _ in range(4)], range(2, 9), seed=seed)
        equals = agreed.scores.query(f"within_noise and k_reached == {agreed.k}").index
        least = min(tk.nmi(agreed.labels, agreed.labels_at(k)) for k in equals)
        mentioned.append(f"its NMI with this one is only {least:.2f}" in agreed.summary())
        assert mentioned[-1] == (least < 0.9)
    assert 0 < sum(mentioned) < len(mentioned)


def test_partitioners_print_nothing_on_lopsided_inputs(capfd):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        inputs = [rng.choice(size, 200, p=rng.dirichlet(np.full(size, 0.3))) for size in rng.integers(2, 7, 3)]
        for method in ("mcla", "cspa", "hgpa"):
            assert tk.consensus(inputs, method=method, restarts=1).k <= 10
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (pd.DataFrame({"a": [1, None], "b": [2, None]}), {}, "No input labels row 1"),
        (pd.DataFrame({"a": [1, 2], "b": [None, None]}), {}, "'b' labels no row"),
        (PUBLISHED, {"method": "mlca"}, "Did you mean 'mcla'"),
        (PUBLISHED, {"k": 0}, "k must be a whole number"),
        ([[1, 2, 3], [1, 2]], {}, "same length"),
    ],
)
def test_bad_input(inputs, options, message):
    with pytest.raises(tk.InputError, match=message):
        tk.consensus(inputs, **options)


def test_rows_are_placed_when_an_input_labels_no_row_of_some_cluster():
    inputs = pd.DataFrame({"a": [1, 1, 1, 2, 2, 3], "b": [1, 1, 1, 2, 2, None]})
    agreed = tk.consensus(inputs, k=3)
    assert agreed.place(inputs).equals(agreed.labels)
    assert agreed.place(pd.DataFrame({"b": [None, 2], "a": [1, None]})).tolist() == [1, 2]


def nearly_agreeing(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=600)
    close = [np.where(rng.random(600) < 0.01, rng.integers(3, size=600), truth) for _ in range(4)]
    return [*close, np.where(rng.random(600) < 0.4, rng.integers(3, size=600), truth)]


def test_confidence_does_not_fall_when_too_many_clusters_are_asked():
    reached_three = 0
    for seed, k in product(range(4), range(3, 9)):
        inputs = nearly_agreeing(seed)
        agreed = tk.consensus(inputs, k=k)
        assert (agreed.confidence[np.ptp(inputs, axis=0) == 0] == 1).all()
        if agreed.k == 3 < k:
            reached_three += 1
            assert agreed.confidence.mean() == pytest.approx(tk.consensus(inputs, k=3).confidence.mean(), abs=0.005)
    assert reached_three


@pytest.mark.parametrize("method", METHODS)
@given(seed=st.integers(0, 10_000), k=st.integers(1, 9))
def test_confidence_is_a_share(method, seed, k):
    confidence = tk.consensus(noisy_copies(seed, rows=20, missing=0.2)[0], k, method=method, restarts=1).confidence
    assert ((confidence > 0) & (confidence <= 1)).all()


def test_a_fixed_k_that_is_not_reached_is_a_finding():
    inputs = [np.repeat([1, 2, 3], 5)] * 5
    short = tk.consensus(inputs, k=8)
    assert (short.k, short.shortfall.outcome) == (3, "found")
    assert str(short.shortfall) == "The consensus was asked for 8 clusters, and only 3 won any rows."
    assert tk.consensus(inputs, k=3).shortfall.outcome == "not found"
    assert tk.consensus(inputs).shortfall.outcome == "not testable"


def test_whether_the_data_decides_k_is_a_finding():
    labels = np.repeat([1, 2, 3], 50)
    assert tk.consensus([labels] * 3).k_finding.outcome == "found"
    assert tk.consensus([labels] * 3, k=3).k_finding.outcome == "not testable"
