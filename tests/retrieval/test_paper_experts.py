from dataclasses import astuple

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import Lasso
from sklearn.neighbors import KernelDensity
from sklearn.tree import DecisionTreeClassifier

from retrieval import storage
from retrieval.elman import Elman
from retrieval.experts import adaboost, pnn, rnn, src
from retrieval.linalg import shares, softmax, unit
from retrieval.registry import lookup

RANDOM = np.random.default_rng(0)
CLASSES = np.repeat([0, 1, 2], [40, 30, 20])
TARGETS = np.eye(3, dtype=np.float32)[CLASSES]
ONES = np.ones(90, np.float32)
MUDDLED = unit(RANDOM.normal(size=(3, 10))[CLASSES] + 2 * RANDOM.normal(size=(90, 10))).astype(np.float32)
CLEAR = unit(np.eye(3, 10)[CLASSES] + 0.1 * RANDOM.normal(size=(90, 10))).astype(np.float32)
NAMES = ["pnn", "rnn", "src", "adaboost"]


@pytest.mark.parametrize("name", NAMES)
def test_an_expert_ignores_rows_without_weight_and_survives_storage(name, tmp_path):
    taught = np.arange(90) % 3 > 0
    misleading = np.where(taught[:, None], TARGETS, TARGETS[:, [1, 2, 0]])
    expert, held_out = lookup("experts", name).fit(CLEAR, misleading, taught.astype(np.float32))
    assert np.mean(held_out.argmax(axis=1) == CLASSES) > 0.95
    storage.write(expert, tmp_path / "expert")
    np.testing.assert_allclose(storage.read(tmp_path / "expert").scores(CLEAR), expert.scores(CLEAR), atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_held_out_scores_know_nothing_of_their_own_group(name):
    twins = np.tile(unit(np.random.default_rng(1).normal(size=(45, 40))), (2, 1)).astype(np.float32)
    classes = np.tile(np.arange(45) % 3, 2)
    groups = np.tile(np.arange(45) % 2, 2)
    _, held_out = lookup("experts", name).fit(twins, np.eye(3, dtype=np.float32)[classes], ONES, groups=groups)
    assert np.mean(held_out.argmax(axis=1) == classes) < 0.55


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("rows", [[0], [0, 1], [0, 89]])
def test_one_or_two_examples_are_enough_even_if_they_are_the_same(name, rows):
    expert, held_out = lookup("experts", name).fit(CLEAR[[0] * len(rows)], TARGETS[rows], ONES[rows])
    assert np.isfinite(held_out).all()
    assert set(expert.scores(CLEAR[:1]).argmax(axis=1)) <= set(CLASSES[rows])


def test_the_pnn_compares_parzen_densities():
    expert, _ = pnn.Pnn.fit(MUDDLED, TARGETS, ONES, smoothings=[0.4])
    estimates = (KernelDensity(bandwidth=expert.deviation).fit(MUDDLED[np.equal(CLASSES, each)]) for each in range(3))
    expected = softmax(np.column_stack([estimate.score_samples(CLEAR) for estimate in estimates]))
    np.testing.assert_allclose(expert.scores(CLEAR), expected, atol=1e-4)


def test_adaboost_votes_as_scikit_learns_does():
    weak = DecisionTreeClassifier(max_depth=adaboost.DEPTH, max_features="sqrt")
    reference = AdaBoostClassifier(weak, n_estimators=adaboost.ROUNDS, random_state=0)
    reference.fit(MUDDLED, CLASSES, ONES)
    votes = [np.eye(3)[tree.predict(CLEAR)] for tree in reference.estimators_]
    expected = shares(np.tensordot(reference.estimator_weights_[: len(votes)], votes, 1))
    np.testing.assert_allclose(adaboost.Adaboost.learn(MUDDLED, TARGETS).scores(CLEAR), expected, atol=1e-5)


def test_the_nets_gradients_match_finite_differences():
    random = np.random.default_rng(2)
    net = Elman(*(random.normal(size=shape) / 2 for shape in ((2, 4), (4, 4), (4,), (4, 3), (3,))))
    sequences, targets = random.normal(size=(5, 6, 2)), random.uniform(size=(5, 3))
    for at, gradient in enumerate(net.gradients(sequences, targets)):
        direction = random.normal(size=gradient.shape)
        losses = []
        for step in (1e-6, -1e-6):
            moved = Elman(*(each + step * direction if n == at else each for n, each in enumerate(astuple(net))))
            losses.append(-(targets * np.log(moved.probabilities(sequences))).sum() / 5)
        assert (gradient * direction).sum() == pytest.approx((losses[0] - losses[1]) / 2e-6, rel=1e-4)


def test_the_net_learns_what_only_the_order_of_frames_shows():
    classes = np.arange(200) % 2
    ramps = np.sort(np.random.default_rng(3).normal(size=(200, 8)))
    ramps[classes == 1] = ramps[classes == 1, ::-1]
    expert = rnn.Rnn.learn(ramps[:150], np.eye(2)[classes[:150]], steps=8, units=16)
    assert np.mean(expert.scores(ramps[150:]).argmax(axis=1) == classes[150:]) > 0.95


def test_sparse_coding_recovers_planted_atoms_and_agrees_with_coordinate_descent():
    atoms = unit(np.random.default_rng(4).normal(size=(60, 40)))
    mixture = 0.8 * atoms[7] - 0.5 * atoms[31]
    (code,) = src.sparse_codes(atoms @ atoms.T, mixture[None] @ atoms.T)
    assert np.flatnonzero(code).tolist() == [7, 31]
    reference = Lasso(src.PENALTY / 40, fit_intercept=False, tol=1e-9).fit(atoms.T, mixture)
    np.testing.assert_allclose(code, reference.coef_, atol=1e-5)


def test_the_class_that_spans_a_vector_beats_the_one_with_the_nearest_atom():
    atoms = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 1, 1, 2.0]])
    expert = src.Src.learn(atoms, np.eye(2)[[0, 0, 0, 1]])
    vector = np.array([[1.1, 1, 0.9, 0]])
    assert (unit(atoms) @ vector[0]).argmax() == 3
    np.testing.assert_allclose(expert.residuals(vector), [[0, 1]], atol=0.03)
    np.testing.assert_allclose(expert.among([1]).residuals(vector), [[np.inf, (1 - 9 / 7 / 3.02) ** 0.5]], atol=1e-3)


def test_the_dictionary_takes_one_example_from_each_cluster():
    assert sorted(CLASSES[src.typical(CLEAR, 3)]) == [0, 1, 2]
