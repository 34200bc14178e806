"""Stage I (thesis, section 5.4.1): fit a library's space, graph, labeller and channels to its analysed sounds."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from retrieval.anchors import choose_anchors
from retrieval.cells import Cells
from retrieval.channels.base import Library
from retrieval.fingerprint import Fingerprints
from retrieval.fusions.base import Channels
from retrieval.graph import Graph
from retrieval.labellers.base import Training, examples_per_class
from retrieval.model import LibraryModel
from retrieval.neighbours import Neighbours
from retrieval.predictions import predict_sounds
from retrieval.preset import Preset
from retrieval.registry import lookup
from retrieval.shelf import Shelf, Shortcuts
from retrieval.space import Projected, Space
from retrieval.survey import Surveyor
from retrieval.table import Table
from retrieval.teaching import Lessons, teach
from retrieval.threads import together
from retrieval.types import Array, Label, Prediction, Sound, Window

LARGE = 20_000
"""Among more windows than this, a shortlist is quicker than scoring them all."""


def fit(
    preset: Preset, sounds: Iterable[Sound], *, scratch: Path | None = None
) -> tuple[LibraryModel, dict[int, Prediction]]:
    """Return the model of at least one sound, and what it takes each for.

    The sounds' order breaks ties. What outgrows memory meanwhile goes to the folder ``scratch``.
    """
    stock = _Stock.of(sounds, scratch)
    table = stock.table
    anchors = choose_anchors(table, teach(table, stock.labels))
    passages = table.passages()
    space = Space.fit(table.features.take(anchors), blocks=table.blocks, passages=passages[anchors])
    projected = Projected.of(space, table.features)
    graph = Graph.fit(projected.points[anchors], passages[anchors])

    lessons = teach(table, stock.labels, projected.points)
    given = lessons.targets(anchors)
    labeller, probabilities, examples = None, given, 0.0
    if given.any():
        training = Training(preset, table, anchors, graph, given)
        labeller, probabilities = lookup("labellers", preset.labeller.name).fit(training, **preset.labeller.options)
        examples = float(np.median(examples_per_class(given, passages[anchors])))

    surveyor = Surveyor(table, projected.points, graph, labeller, lessons, stock.rejected)
    found = surveyor.survey(passages, anchors=anchors, anchor_probabilities=probabilities)
    library = Library(preset, table, projected, found.links, *found.beliefs, examples, scratch)
    channels = [
        (part.title, part.weight, lookup("channels", part.name).fit(library, **part.options))
        for part in preset.channels
    ]
    fusion = lookup("fusions", preset.fusion.name)(**preset.fusion.options)
    scalable = fusion.scalable and all(channel.scalable for _, _, channel in channels)
    model = LibraryModel(
        space=space,
        graph=graph,
        anchor_keys=stock.keys[table.sound[anchors]],
        doubt=1 - found.beliefs[1][anchors].max(axis=1, initial=0),
        classes=lessons.classes,
        labeller=labeller,
        examples=examples,
        fusion=fusion,
        shelves=(_shelve(stock, library, channels, large=scalable and len(table) > LARGE),),
    )
    return model, stock.predictions(lessons.classes, found.guesses)


def amend(
    preset: Preset, model: LibraryModel, sounds: Iterable[Sound], *, retired: Array, scratch: Path | None = None
) -> tuple[LibraryModel, dict[int, Prediction]]:
    """Return a large library's model with other sounds, and what it takes the new ones for. Nothing is learnt anew.

    ``sounds`` are all that its first shelf lacks, and ``retired`` the positions of those that should not be there. The
    new sounds are placed as queries are, so their labels count only from the next ``fit``.
    """
    sounds = iter(sounds)
    if (first := next(sounds, None)) is None:
        return model.amended(retired, ()), {}
    stock = _Stock.of(chain([first], sounds), scratch)
    table, projected = stock.table, Projected.of(model.space, stock.table.features)
    lessons = Lessons(model.classes, np.empty(0, int), np.empty(0, int))
    surveyor = Surveyor(table, projected.points, model.graph, model.labeller, lessons, stock.rejected)
    found = surveyor.survey(np.full(len(table), -1), anchors=np.empty(0, int), anchor_probabilities=None)
    library = Library(preset, table, projected, found.links, *found.beliefs, model.examples, scratch)
    channels = [(name, weight, channel.over(library)) for name, weight, channel in model.shelves[0].channels]
    shelf = _shelve(stock, library, channels, large=len(table) > LARGE)
    return model.amended(retired, (shelf,)), stock.predictions(model.classes, found.guesses)


@dataclass(frozen=True)
class _Stock:
    """Some sounds, read once. Labels and rejections are by position, for the sounds that have any."""

    keys: Array
    stamps: Array
    labels: dict[int, Sequence[Label]]
    rejected: dict[int, Collection[str]]
    table: Table

    @classmethod
    def of(cls, sounds: Iterable[Sound], scratch: Path | None) -> "_Stock":
        keys, stamps, labels, rejected = array("q"), array("q"), {}, {}

        def windows() -> Iterator[Iterable[Window]]:
            for position, sound in enumerate(sounds):
                keys.append(sound.key)
                stamps.append(sound.stamp)
                if sound.labels:
                    labels[position] = sound.labels
                if sound.rejected:
                    rejected[position] = sound.rejected
                yield sound.windows

        table = Table.of(windows(), scratch=scratch)
        return cls(np.array(keys), np.array(stamps), labels, rejected, table)

    def predictions(self, classes: Sequence[str], guesses: tuple[Array, Array]) -> dict[int, Prediction]:
        return dict(zip(self.keys.tolist(), predict_sounds(self.table, self.labels, classes, *guesses), strict=True))


def _shelve(stock: _Stock, library: Library, channels: Channels, *, large: bool) -> Shelf:
    def shorten() -> Shortcuts | None:
        if not large:
            return None
        cells = Cells.fit(library.links, library.likely_classes, library.likelihoods)
        return Shortcuts(Neighbours.fit(library.projected.points), cells)

    table = stock.table
    shortcuts, fingerprints = together(shorten, lambda: Fingerprints.fit(table.peaks, scratch=library.scratch))
    return Shelf(
        keys=stock.keys,
        stamps=stock.stamps,
        bounds=table.bounds(),
        sound=table.sound,
        spans=table.spans,
        projected=library.projected,
        fingerprints=fingerprints,
        channels=tuple(channels),
        shortcuts=shortcuts,
        retired=np.empty(0, int),
    )
