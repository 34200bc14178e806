import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from retrieval.experts import forest, kernel, linear
from retrieval.linalg import unit

RANDOM = np.random.default_rng(0)
CLASSES = np.arange(90) % 3
VECTORS = unit(RANDOM.normal(size=(3, 8))[CLASSES] + RANDOM.normal(size=(90, 8))).astype(np.float32)
TARGETS = np.eye(3, dtype=np.float32)[CLASSES]
WEIGHTS = np.where(np.arange(90) < 60, RANDOM.uniform(0.5, 1, 90), 0).astype(np.float32)


@pytest.mark.parametrize(
    ("expert", "reference"),
    [
        (linear.Linear, Ridge(linear.PENALTY, fit_intercept=False)),
        (kernel.Kernel, KernelRidge(kernel.PENALTY, kernel="rbf", gamma=0.5)),
    ],
)
def test_scores_and_held_out_scores_are_scikit_learns(expert, reference):
    fitted, held_out = expert.fit(VECTORS, TARGETS, WEIGHTS)
    expected = reference.fit(VECTORS[:60], TARGETS[:60], WEIGHTS[:60]).predict(VECTORS)
    np.testing.assert_allclose(fitted.scores(VECTORS), expected, atol=1e-3)
    np.testing.assert_allclose(held_out[60:], expected[60:], atol=1e-3)
    without_first = reference.fit(VECTORS[1:60], TARGETS[1:60], WEIGHTS[1:60]).predict(VECTORS[:1])
    np.testing.assert_allclose(held_out[:1], without_first, atol=1e-3)


def test_the_forest_votes_as_scikit_learns_does():
    fitted, held_out = forest.Forest.fit(VECTORS, TARGETS, WEIGHTS)
    inputs = VECTORS @ fitted.axes
    reference = RandomForestClassifier(forest.TREES, max_leaf_nodes=forest.MOST_LEAVES, random_state=0, oob_score=True)
    reference.fit(inputs[:60], CLASSES[:60])
    np.testing.assert_allclose(fitted.scores(VECTORS), reference.predict_proba(inputs), atol=1e-6)
    np.testing.assert_allclose(held_out[:60], reference.oob_decision_function_, atol=1e-6)
