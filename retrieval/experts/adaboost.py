"""AdaBoost (SAMME) over small trees, for thesis section 4.4.3. scikit-learn grows it; it is kept as arrays."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from retrieval.experts.learner import Learner
from retrieval.linalg import shares
from retrieval.types import Array

ROUNDS, DEPTH = 50, 4


@dataclass(frozen=True)
class Adaboost(Learner):
    """Scores are shares of the weighted vote. Each tree is a row, with the children of node ``n`` at ``2n + 1, 2``."""

    columns: Array
    thresholds: Array
    votes: Array
    """``(trees, leaves)``."""
    says: Array
    width: int

    @classmethod
    def learn(cls, vectors: Array, targets: Array, **options: Any) -> Self:
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.tree import DecisionTreeClassifier

        weak = DecisionTreeClassifier(max_depth=DEPTH, max_features="sqrt")
        boosted = AdaBoostClassifier(weak, n_estimators=ROUNDS, random_state=0)
        lesson = vectors, targets.argmax(axis=1), targets.sum(axis=1)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About as many classes as examples.
            try:
                trees = boosted.fit(*lesson).estimators_
                says = boosted.estimator_weights_[: len(trees)]
            except ValueError:  # Even the first tree is no better than chance: nothing tells the classes apart.
                trees, says = [weak.set_params(random_state=0).fit(*lesson)], np.ones(1)
        columns, thresholds, votes = map(np.array, zip(*map(_complete, trees), strict=True))
        return cls(columns, thresholds, votes, says, targets.shape[1])

    def scores(self, vectors: Array) -> Array:
        rows, trees = np.arange(len(vectors))[:, None], np.arange(len(self.says))
        nodes = np.zeros((len(vectors), len(trees)), int)
        for _ in range(DEPTH):
            nodes = 2 * nodes + 1 + (vectors[rows, self.columns[trees, nodes]] > self.thresholds[trees, nodes])
        tally = np.zeros((len(vectors), self.width), np.float32)
        np.add.at(tally, (rows, self.votes[trees, nodes - (2**DEPTH - 1)]), self.says)
        return shares(tally)


def _complete(grown: Any) -> tuple[Array, Array, Array]:
    """Lay a tree out in full, where a leaf that comes early is both of its own children."""
    tree = grown.tree_
    nodes = [0]
    for at in range(2**DEPTH - 1):
        node = nodes[at]
        nodes += [child if child >= 0 else node for child in (tree.children_left[node], tree.children_right[node])]
    inner, leaves = nodes[: 2**DEPTH - 1], nodes[2**DEPTH - 1 :]
    return tree.feature[inner].clip(0), tree.threshold[inner], grown.classes_[tree.value[leaves, 0].argmax(axis=1)]
