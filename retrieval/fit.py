"""Stage I (thesis, section 5.4.1): fit a library's space, graph, labeller and channels to its analysed sounds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from retrieval.anchors import choose_anchors
from retrieval.channels.base import Library
from retrieval.fingerprint import Fingerprints
from retrieval.graph import Graph
from retrieval.labellers.base import Training, examples_per_class
from retrieval.model import LibraryModel
from retrieval.predictions import predict_sounds
from retrieval.preset import Preset
from retrieval.registry import lookup
from retrieval.space import Space
from retrieval.survey import survey
from retrieval.table import Table
from retrieval.teaching import teach
from retrieval.types import Prediction, Sound, Window


def fit(preset: Preset, sounds: Iterable[Sound]) -> tuple[LibraryModel, dict[int, Prediction]]:
    """Return the model of at least one sound, and what it takes each for. The sounds' order breaks ties."""
    sounds, table = _unpack(sounds)
    keys, labels = [sound.key for sound in sounds], [sound.labels for sound in sounds]
    rejected = {position: sound.rejected for position, sound in enumerate(sounds) if sound.rejected}
    anchors = choose_anchors(table, teach(table, labels))
    passages = table.passages()[anchors]
    space = Space.fit(table.features.take(anchors), blocks=table.blocks, passages=passages)
    vectors, captured = space.project(table.features)
    graph = Graph.fit(vectors[anchors], passages)

    lessons = teach(table, labels, vectors)
    given = lessons.targets(anchors)
    labeller, probabilities, examples = None, given, 0.0
    if given.any():
        training = Training(preset, table, anchors, graph, given)
        labeller, probabilities = lookup("labellers", preset.labeller.name).fit(training, **preset.labeller.options)
        examples = float(np.median(examples_per_class(given, passages)))

    found = survey(
        table, vectors, graph, labeller, lessons, anchors=anchors, anchor_probabilities=probabilities, rejected=rejected
    )
    library = Library(preset, table, found.links, *found.beliefs, examples)
    model = LibraryModel(
        keys=np.array(keys),
        bounds=table.bounds(),
        sound=table.sound,
        spans=table.spans,
        vectors=vectors,
        captured=captured,
        anchors=anchors,
        doubt=1 - found.beliefs[1][anchors].max(axis=1, initial=0),
        space=space,
        graph=graph,
        classes=lessons.classes,
        labeller=labeller,
        fingerprints=Fingerprints.fit(table.peaks),
        channels=tuple(
            (part.title, part.weight, lookup("channels", part.name).fit(library, **part.options))
            for part in preset.channels
        ),
        fusion=lookup("fusions", preset.fusion.name)(**preset.fusion.options),
    )
    return model, dict(zip(keys, predict_sounds(table, labels, lessons.classes, *found.guesses), strict=True))


def _unpack(sounds: Iterable[Sound]) -> tuple[list[Sound], Table]:
    """Read the sounds once, without holding on to their packed windows."""
    seen: list[Sound] = []

    def windows() -> Iterator[Iterable[Window]]:
        for sound in sounds:
            seen.append(replace(sound, windows=()))
            yield sound.windows

    return seen, Table.of(windows())
