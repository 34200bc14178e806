import numpy as np
from sklearn.decomposition import PCA

from retrieval.graph import Graph
from retrieval.linalg import largest, principal_axes, unit, whitener

RANDOM = np.random.default_rng(0)
DATA = (RANDOM.normal(size=(200, 60)) * 0.8 ** np.arange(60)).astype(np.float32)
DATA -= DATA.mean(axis=0)


def test_principal_axes_are_scikit_learns():
    axes, singular = principal_axes(DATA, 5)
    reference = PCA(5).fit(DATA)
    np.testing.assert_allclose(singular, reference.singular_values_, rtol=1e-3)
    np.testing.assert_allclose(np.abs(reference.components_ @ axes), np.eye(5), atol=1e-2)


def test_whitening_gives_the_identity():
    covariance = np.cov(DATA[:, :6].T)
    np.testing.assert_allclose(np.cov((DATA[:, :6] @ whitener(covariance, shrinkage=0)).T), np.eye(6), atol=1e-4)


def test_largest_comes_in_order():
    columns, values = largest(np.array([[1, 5, 3, 4]]), 3)
    assert (columns.tolist(), values.tolist()) == ([[1, 3, 2]], [[5, 4, 3]])


def test_diffusion_follows_an_arc_rather_than_jump_to_a_nearer_one():
    angles = np.linspace(0, 0.9, 200)
    arcs = [np.column_stack([np.cos(angles), np.sin(angles), np.full(200, height)]) for height in (0, 0.1)]
    vectors = unit(np.vstack(arcs)).astype(np.float32)
    placed = Graph.fit(vectors, np.arange(400)).place(vectors[:1])
    along, across = 30, 200
    assert placed.cosine[0, along] < placed.cosine[0, across]
    assert placed.diffused[0, along] > 10 * placed.diffused[0, across]
