"""Stage I (thesis, section 5.4.1): fit a library's space, graph, labeller and channels to its analysed sounds."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from retrieval.anchors import choose_anchors
from retrieval.channels.base import Library
from retrieval.fingerprint import Fingerprints
from retrieval.graph import Graph, Links
from retrieval.labeller import Labeller
from retrieval.linalg import batches, largest
from retrieval.model import LibraryModel
from retrieval.predictions import predict_sounds
from retrieval.preset import Preset
from retrieval.registry import lookup
from retrieval.space import Space
from retrieval.table import Table
from retrieval.teaching import BACKGROUND, teach
from retrieval.types import Array, Label, Prediction, Sound, Window

LIKELY_CLASSES = 8


def fit(preset: Preset, sounds: Iterable[Sound]) -> tuple[LibraryModel, dict[int, Prediction]]:
    """Return the model of at least one sound, and what it takes each for. The sounds' order breaks ties."""
    keys: list[int] = []
    labels: list[Sequence[Label]] = []

    def windows() -> Iterator[Sequence[Window]]:
        for sound in sounds:
            keys.append(sound.key)
            labels.append(sound.labels)
            yield sound.windows

    table = Table.of(windows())
    passages = table.passages()
    anchors = choose_anchors(table, teach(table, labels))
    space = Space.fit(table.features[anchors], blocks=table.blocks, passages=passages[anchors])
    vectors, captured = space.project(table.features)
    graph = Graph.fit(vectors[anchors], passages[anchors])
    placed = graph.place(vectors[anchors], passages[anchors])

    lessons = teach(table, labels, vectors)
    given = lessons.targets(anchors)
    labeller, probabilities = None, given
    if given.any():
        labeller, probabilities = Labeller.fit(
            preset,
            vectors[anchors],
            given,
            categories=table.categories[anchors],
            passages=passages[anchors],
            anchors=placed,
        )
    real = np.array([name != BACKGROUND for name in lessons.classes], bool)

    links = Links(
        *(np.zeros((len(table), part.shape[1]), part.dtype) for part in (placed.links.anchors, placed.links.weights))
    )
    length = np.ones(len(table), np.float32)
    shape = (len(table), min(LIKELY_CLASSES, len(real)))
    guessed, guesses, likely, likelihoods = (
        np.zeros(shape, np.int16),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.int16),
        np.zeros(shape, np.float32),
    )

    def record(rows: Array, probabilities: Array) -> None:
        if labeller:
            targets = lessons.targets(rows)
            guessed[rows], guesses[rows] = largest(probabilities * real, LIKELY_CLASSES)
            likely[rows], likelihoods[rows] = largest(
                np.where(targets.any(axis=1, keepdims=True), targets > 0, probabilities) * real, LIKELY_CLASSES
            )

    record(anchors, probabilities)
    links.anchors[anchors, 0], links.weights[anchors, 0] = np.arange(len(anchors)), 1
    others = np.setdiff1d(np.arange(len(table)), anchors)
    for batch in batches(len(others)):
        rows = others[batch]
        placed = graph.place(vectors[rows], passages[rows])
        links.anchors[rows], links.weights[rows], length[rows] = (
            placed.links.anchors,
            placed.links.weights,
            placed.length,
        )
        if labeller:
            record(rows, labeller.predict(vectors[rows], categories=table.categories[rows], placement=placed))

    library = Library(table, links, length, likely, likelihoods)
    model = LibraryModel(
        keys=np.array(keys),
        bounds=table.bounds(),
        sound=table.sound,
        spans=table.spans,
        vectors=vectors,
        captured=captured,
        space=space,
        graph=graph,
        classes=lessons.classes,
        labeller=labeller,
        fingerprints=Fingerprints.fit(table.peaks),
        channels=tuple(
            (part.name, part.options["weight"], lookup("channels", part.name).fit(library)) for part in preset.channels
        ),
    )
    return model, dict(zip(keys, predict_sounds(table, labels, lessons.classes, guessed, guesses), strict=True))
