"""Turn the class probabilities of windows into a verdict on each sound."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from retrieval.linalg import shares
from retrieval.table import Table
from retrieval.teaching import prominence
from retrieval.types import Array, Label, Prediction

SUSPECT_RIVAL, SUSPECT_ODDS = 0.5, 8
"""A given label is suspect when another class is at least this likely, and this many times as likely as its own."""


def predict_sounds(
    table: Table, labels: Mapping[int, Sequence[Label]], classes: Sequence[str], likely: Array, likelihoods: Array
) -> Iterator[Prediction]:
    """``likely`` and ``likelihoods`` hold each window's likeliest classes, judged without its own label."""
    examples = Counter(name for given in labels.values() for name in {label.name for label in given})
    columns = {name: column for column, name in enumerate(classes)}
    for sound, (first, last) in enumerate(pairwise(table.bounds().tolist())):
        given, weighted = labels.get(sound, ()), likelihoods[first:last]
        if last - first > 1:
            weighted = weighted * shares(prominence(table.levels[first:last]))[:, None]
        probabilities = np.bincount(likely[first:last].ravel(), weighted.ravel(), len(classes))
        if probabilities.sum() < 0.5:
            yield Prediction(None, None)
            continue
        best = int(probabilities.argmax())
        confidence = min(1.0, float(probabilities[best]))
        # The only example of a class has nothing to vouch for it, so it can never be contradicted either.
        suspect = bool(given) and all(
            examples[name] > 1 and name in columns and probabilities[columns[name]] * SUSPECT_ODDS <= confidence
            for name in {label.name for label in given}
        )
        yield Prediction(classes[best], round(confidence, 4), suspect and confidence >= SUSPECT_RIVAL)
