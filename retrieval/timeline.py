"""A timeline of labelled stretches, from the library's own labeller.

``events.pieces`` divides the recording where things start and stop. Each piece is analysed as if it were a clip, so a
short sound is judged alone and placed exactly, while a long one is judged window by window.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from retrieval.analysis import Analyser
from retrieval.labellers.base import Sample
from retrieval.linalg import batches
from retrieval.model import LibraryModel
from retrieval.table import Table
from retrieval.types import Array, Hertz, Seconds, Stretch, Window

TOUCHING: Seconds = 0.05


def analyse_pieces(
    analyser: Analyser, blocks: Iterable[Array], pieces: Sequence[tuple[Seconds, Seconds]], *, offset: Seconds = 0
) -> Iterator[Window]:
    """Analyse each of ``pieces``, which are in order and do not overlap, as the stream goes by."""
    for piece, parts in groupby(_divide(blocks, pieces, analyser.rate), key=itemgetter(0)):
        yield from analyser.analyse(map(itemgetter(1), parts), offset=offset + pieces[piece][0])


def label_windows(
    model: LibraryModel, windows: Sequence[Window], *, classes: Collection[str], threshold: float
) -> list[Stretch]:
    """Give each window its likeliest class, if that is one of ``classes`` and reaches ``threshold``.

    Overlapping windows divide their overlap. Neighbours of one class become one stretch, with the best of their scores.
    """
    spans = np.array([(window.start, window.end) for window in windows]).reshape(-1, 2)
    overlapping = np.flatnonzero(spans[1:, 0] < spans[:-1, 1])
    spans[overlapping, 1] = spans[overlapping + 1, 0] = (spans[overlapping, 1] + spans[overlapping + 1, 0]) / 2
    stretches: list[Stretch] = []
    for (start, end), probabilities in zip(spans.tolist(), _probabilities(model, windows), strict=False):
        name, score = model.classes[probabilities.argmax()], min(1.0, float(probabilities.max()))
        if name in classes and score >= threshold:
            if stretches and stretches[-1].label == name and start - stretches[-1].end < TOUCHING:
                earlier = stretches.pop()
                start, score = earlier.start, max(score, earlier.score)
            stretches.append(Stretch(start, end, name, score))
    return stretches


def _probabilities(model: LibraryModel, windows: Sequence[Window]) -> Iterator[Array]:
    """Yield a row for each window, or nothing if the library has no labels."""
    if model.labeller:
        for rows in batches(len(windows)):
            table = Table.of([windows[rows]])
            vectors, _ = model.space.project(table.features[:])
            features = partial(table.features.take, np.arange(len(table)))
            yield from model.labeller.predict(Sample(vectors, table.categories, model.graph.place(vectors), features))


def _divide(
    blocks: Iterable[Array], pieces: Sequence[tuple[Seconds, Seconds]], rate: Hertz
) -> Iterator[tuple[int, Array]]:
    """Yield the parts of each block that lie in a piece, each with that piece's number."""
    edges, done = np.round(np.reshape(pieces, (-1, 2)) * rate).astype(int), 0
    for block in blocks:
        for piece in np.flatnonzero((edges[:, 0] < done + len(block)) & (edges[:, 1] > done)).tolist():
            yield piece, block[max(0, edges[piece, 0] - done) : edges[piece, 1] - done]
        done += len(block)
