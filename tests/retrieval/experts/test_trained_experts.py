"""The experts that the published systems use: SVM, nearest neighbours and the feed-forward network."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from retrieval import storage
from retrieval.experts.svm import Machines, centred_distances
from retrieval.experts.validation import splits
from retrieval.preset import Part
from retrieval.registry import lookup
from retrieval.systems.base import fit_expert

NAMES = ["svm", "knn", "mlp"]


def blobs(kinds, *, spread, count=60, seed=0):
    classes = np.arange(count) % kinds
    noise = np.random.default_rng(seed).standard_normal((count, 40))
    return (np.eye(kinds).repeat(40 // kinds, axis=1)[classes] + spread * noise).astype(np.float32), classes


@pytest.mark.parametrize("kinds", [2, 4])
def test_margins_are_those_of_scikit_learn(kinds):
    (vectors, classes), (others, _) = blobs(kinds, spread=1), blobs(kinds, spread=1, seed=1)
    machines = Machines.fit(np.exp(-0.02 * centred_distances(vectors, vectors)), classes, np.ones(60), 10)
    margins = machines.margins(np.exp(-0.02 * centred_distances(others, vectors[machines.support])))
    expected = SVC(C=10, gamma=0.02, decision_function_shape="ovo").fit(vectors, classes).decision_function(others)
    expected = -expected[:, None] if kinds == 2 else expected
    np.testing.assert_allclose(margins[:, *np.triu_indices(kinds, 1)], expected, atol=2e-3)


def test_the_grid_search_finds_the_kernel_that_a_chessboard_needs():
    vectors = np.random.default_rng(0).uniform(0, 3, (400, 2)).astype(np.float32)
    classes = vectors.astype(int).sum(axis=1) % 2
    expert, _ = fit_expert(Part("svm", {"gammas": [0.001, 4, 5000]}), vectors[:300], classes[:300])
    assert np.mean(expert.scores(vectors[300:]).argmax(axis=1) == classes[300:]) > 0.85


def test_neighbours_vote_as_in_scikit_learn():
    (vectors, classes), (others, _) = blobs(4, spread=2), blobs(4, spread=2, seed=1)
    expert, _ = fit_expert(Part("knn", {"neighbours": 5}), vectors, classes)
    expected = KNeighborsClassifier(5).fit(vectors, classes).predict_proba(others)
    np.testing.assert_allclose(expert.scores(others), expected, atol=1e-3)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kinds", [2, 4])
def test_an_expert_learns_and_survives_storage(name, kinds, tmp_path):
    (vectors, classes), (others, _) = blobs(kinds, spread=0.3), blobs(kinds, spread=0.3, seed=1)
    expert, held_out = fit_expert(Part(name), vectors, classes)
    storage.write(expert, tmp_path / "expert")
    assert held_out.argmax(axis=1).tolist() == classes.tolist()
    assert storage.read(tmp_path / "expert").scores(others).argmax(axis=1).tolist() == classes.tolist()


@pytest.mark.parametrize("name", NAMES)
def test_held_out_scores_gain_nothing_from_a_twin_in_the_same_group(name):
    vectors, classes = blobs(4, spread=100, count=40)
    _, held_out = fit_expert(Part(name), vectors.repeat(2, axis=0), classes.repeat(2), np.arange(80) // 16)
    assert np.mean(held_out.argmax(axis=1) == classes.repeat(2)) < 0.5


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("weights", [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]])
def test_very_few_examples_and_unused_classes_are_no_trouble(name, weights):
    vectors, targets = blobs(4, spread=0.1, count=4)[0], np.eye(5, dtype=np.float32)[1:]
    expert, held_out = lookup("experts", name).fit(vectors, targets, np.array(weights, np.float32))
    assert np.isfinite(held_out).all()
    assert expert.scores(vectors)[0].argmax() == 1
    assert not expert.scores(vectors)[:, [0, 4]].any()


def test_splits_deal_each_class_evenly_when_there_is_one_group():
    classes = np.repeat([1, 0], [10, 5])
    assert [np.bincount(classes[test]).tolist() for _, test in splits(classes, np.zeros(15))] == [[1, 2]] * 5
