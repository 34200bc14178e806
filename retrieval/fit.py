"""Stage I (thesis, section 5.4.1): fit a library's space, graph, labeller and channels to its analysed sounds."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from retrieval.anchors import choose_anchors
from retrieval.channels.base import Library
from retrieval.fingerprint import Fingerprints
from retrieval.graph import Graph
from retrieval.labeller import Labeller, examples_per_class
from retrieval.model import LibraryModel
from retrieval.predictions import predict_sounds
from retrieval.preset import Preset
from retrieval.registry import lookup
from retrieval.space import Space
from retrieval.survey import survey
from retrieval.table import Table
from retrieval.teaching import teach
from retrieval.types import Label, Prediction, Sound, Window


def fit(preset: Preset, sounds: Iterable[Sound]) -> tuple[LibraryModel, dict[int, Prediction]]:
    """Return the model of at least one sound, and what it takes each for. The sounds' order breaks ties."""
    keys, labels, table = _unpack(sounds)
    anchors = choose_anchors(table, teach(table, labels))
    passages = table.passages()[anchors]
    space = Space.fit(table.features.take(anchors), blocks=table.blocks, passages=passages)
    vectors, captured = space.project(table.features)
    graph = Graph.fit(vectors[anchors], passages)

    lessons = teach(table, labels, vectors)
    given = lessons.targets(anchors)
    labeller, probabilities, examples = None, given, 0.0
    if given.any():
        labeller, probabilities = Labeller.fit(preset, graph, given, categories=table.categories[anchors])
        examples = float(np.median(examples_per_class(given, passages)))

    found = survey(table, vectors, graph, labeller, lessons, anchors=anchors, anchor_probabilities=probabilities)
    library = Library(table, found.links, *found.beliefs, examples)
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
            (part.name, part.weight, lookup("channels", part.name).fit(library)) for part in preset.channels
        ),
    )
    return model, dict(zip(keys, predict_sounds(table, labels, lessons.classes, *found.guesses), strict=True))


def _unpack(sounds: Iterable[Sound]) -> tuple[list[int], list[Sequence[Label]], Table]:
    """Read the sounds once, without holding on to their packed windows."""
    keys: list[int] = []
    labels: list[Sequence[Label]] = []

    def windows() -> Iterator[Iterable[Window]]:
        for sound in sounds:
            keys.append(sound.key)
            labels.append(sound.labels)
            yield sound.windows

    return keys, labels, Table.of(windows())
