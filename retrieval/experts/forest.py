"""A random forest (thesis, section 5.4.1). scikit-learn grows it; it is kept and walked as arrays."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from retrieval.experts.base import Expert
from retrieval.linalg import principal_axes, shares
from retrieval.types import Array

TREES = 40
INPUTS = 49
MOST_LEAVES = 400


@dataclass(frozen=True)
class Forest(Expert):
    """Splits on the axes along which the classes' means differ: single raw components say too little.

    The nodes of all trees lie end to end. A leaf is its own child, and votes for one class.
    """

    options: ClassVar[Mapping[str, Any]] = {"trees": int, "plain": bool}

    axes: Array
    roots: Array
    split_axis: Array
    threshold: Array
    children: Array
    vote: Array
    depth: int
    classes: int

    @classmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        """The options are ``trees``, and ``plain`` for Breiman's forest: full trees that split on the raw values."""
        from sklearn.ensemble import RandomForestClassifier

        count, plain = options.get("trees", TREES), options.get("plain", False)
        axes = np.empty(0) if plain else principal_axes(shares(targets.T * weights) @ vectors, INPUTS)[0]
        used = np.flatnonzero(weights >= weights.max() * 0.2)
        grown = RandomForestClassifier(count, max_leaf_nodes=None if plain else MOST_LEAVES, random_state=0, n_jobs=-1)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About as many classes as examples.
            grown.fit(_along(vectors[used], axes), targets[used].argmax(axis=1))
        trees = [estimator.tree_ for estimator in grown.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        children = np.where(
            children < 0, np.arange(len(children))[:, None], children + np.repeat(roots, sizes)[:, None]
        )
        forest = cls(
            axes=axes,
            roots=roots,
            split_axis=np.concatenate([tree.feature for tree in trees]).clip(0),
            threshold=np.concatenate([tree.threshold for tree in trees]),
            children=children,
            vote=grown.classes_[np.concatenate([tree.value[:, 0].argmax(axis=1) for tree in trees])],
            depth=max(int(tree.max_depth) for tree in trees),
            classes=targets.shape[1],
        )
        out_of_bag = np.ones((len(vectors), count), np.float32)
        for tree, drawn in enumerate(grown.estimators_samples_):
            out_of_bag[used[drawn], tree] = 0
        return forest, forest._tally(vectors, out_of_bag)

    def scores(self, vectors: Array) -> Array:
        return self._tally(vectors, np.ones((len(vectors), len(self.roots))))

    def _tally(self, vectors: Array, counted: Array) -> Array:
        inputs = _along(vectors, self.axes)
        rows = np.arange(len(vectors))[:, None]
        nodes = np.tile(self.roots, (len(vectors), 1))
        for _ in range(self.depth):
            right = inputs[rows, self.split_axis[nodes]] > self.threshold[nodes]
            nodes = self.children[nodes, right.view(np.int8)]
        votes = np.bincount((rows * self.classes + self.vote[nodes]).ravel(), counted.ravel(), rows.size * self.classes)
        return shares(votes.reshape(-1, self.classes).astype(np.float32))


def _along(vectors: Array, axes: Array) -> Array:
    return vectors @ axes if axes.size else vectors
