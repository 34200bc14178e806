"""The parts of the thesis preset, each on a case worked out by hand, and then together."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace as Given

import numpy as np
import pytest

from retrieval import anchors
from retrieval.analysis import Analyser
from retrieval.channels.mapped_energy import MappedEnergy
from retrieval.channels.top_labels import TopLabels
from retrieval.errors import PresetError
from retrieval.fit import fit
from retrieval.fusions.ranks import Ranks
from retrieval.identity import Identity
from retrieval.labellers.by_category import ByCategory, Classifier
from retrieval.model import LibraryModel
from retrieval.preset import Part, Preset
from retrieval.ragged import Ragged
from retrieval.search import search
from retrieval.table import Table
from retrieval.types import Label, Sound
from tests.retrieval.signals import KINDS, example, key, kind_of

pytestmark = pytest.mark.filterwarnings("error")

ALL = slice(None)
PRESET = Preset(
    "small",
    features=(Part("mfcc"), Part("pitch")),
    segmentations=(Part("mfcc"),),
    labeller=Part("by-category", {"time_localised": ["pitch"]}),
    experts=(Part("forest", {"plain": True, "trees": 20}),),
    channels=(Part("top-labels", {"count": 1}), Part("mapped-energy", {"feature": "mfcc"}), Part("euclidean")),
    fusion=Part("ranks"),
)


@cache
def heard(kind, number):
    return list(Analyser(PRESET, Path()).analyse([example(kind, number, 1.0)]))


def fitted(*, each=6, labelled=3):
    sounds = ((kind, number) for number in range(each) for kind in KINDS)
    return fit(
        PRESET, [Sound(key(*sound), heard(*sound), [Label(sound[0])] * (sound[1] < labelled)) for sound in sounds]
    )


def test_mapped_energy_multiplies_the_shares_of_segments_that_are_near_enough():
    library = Ragged.of([np.array(rows) for rows in ([[0.5, 0.1], [0.3, -0.2], [0.2, 5]], [[0.4, 9.5], [0.6, 0]])])
    channel = MappedEnergy("f", 1.0, np.zeros(1), np.ones(1), library)
    table = Given(segmentations={"f": Ragged.of([np.array([[0.75, 0], [0.25, 10]])])})
    scores = channel.scores(Given(table=table, weights=np.ones(1)), ALL)
    np.testing.assert_allclose(scores, [0.75 * (0.5 + 0.3), 0.75 * 0.6 + 0.25 * 0.4], atol=1e-6)


@pytest.mark.parametrize(("count", "expected"), [(1, [0, 0, 1, 0]), (2, [1, 0, 1, 1])])
def test_top_labels_meet(count, expected):
    classes = np.array([[0, 2, 1], [0, 2, 1], [0, 2, 1], [1, 0, 2]])
    likelihoods = np.array([[0.5, 0.3, 0.2], [1, 0, 0], [1, 1, 0], [1, 0, 0]])
    channel = TopLabels.fit(Given(likely_classes=classes, likelihoods=likelihoods), count=count)
    assert channel.scores(Given(probabilities=np.array([0.1, 0.3, 0.6])), ALL).tolist() == expected


def test_ranks_count_places_and_gates_come_first():
    def channel(name, scores, gate=False):
        return name, 1, Given(gate=gate, relevance=lambda _: 1, scores=lambda *_: np.array(scores))

    channels = [channel("gate", [1, 1, 1, 0], True), channel("a", [0.9, 0.02, 0.01, 1]), channel("b", [1, 3, 3, 4])]
    parts = Ranks().fuse(channels, None, Identity.none(np.arange(4)))
    np.testing.assert_allclose(sum(parts.values()), 0.45 * np.array([1 + 6 / 16, 1 + 7 / 16, 1 + 5 / 16, 14 / 16]))


def test_confident_guesses_teach_the_next_round():
    points = np.array([0, 10, 1, 2, 3, 4, 5.5, 6, 9.5], np.float32)[:, None]
    given = np.eye(len(points), 2, dtype=np.float32)
    weights = []

    class Spy:
        @staticmethod
        def fit(vectors, targets, counted):
            weights.append(int(counted.sum()))
            near = np.abs(points - points[counted > 0].T) <= 1.5
            return None, near @ targets[counted > 0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("retrieval.labellers.by_category.lookup", lambda *_: Spy)
        preset = replace(PRESET, experts=(Part("spy"),), self_training_rounds=20)
        _, probabilities = Classifier.fit(preset, points, given, columns=np.array([0]), confidence=0.9)
    assert weights == [2, 4, 5, 6, 7, 8, 9]
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 0, 0, 0, 0, 0, 0, 1]


def test_a_category_knows_only_its_own_classes_and_features():
    table = Table.of([heard(kind, number) for kind in ("hum", "hiss") for number in range(4)])
    table = replace(table, categories=np.array([0, 0, 0, 0, 1, 1, 1, 1]))
    training = Given(preset=PRESET, table=table, anchors=np.arange(8), given=np.eye(2, dtype="f4")[table.categories])
    labeller, _ = ByCategory.fit(training, time_localised=["pitch"])
    assert labeller.classifiers[0].columns.tolist() == list(range(4 * 24, table.features[:].shape[1]))
    hums = Given(categories=np.arange(3), features=lambda: table.features[:3])
    assert labeller.predict(hums).argmax(axis=1).tolist() == [0, 1, 0]


@pytest.mark.parametrize(("labelled", "most"), [(0, 99), (3, 99), (3, 24)])
def test_the_published_pipeline_finds_each_kind(labelled, most, monkeypatch, tmp_path):
    monkeypatch.setattr(anchors, "MOST_ANCHORS", most)
    fitted(labelled=labelled)[0].save(tmp_path / "model")
    model = LibraryModel.load(tmp_path / "model")
    right = []
    for kind in KINDS:
        hits = search(model, heard(kind, 50), limit=99).hits
        scores = [hit.score for hit in hits]
        assert len(hits) == 36
        assert [1, *scores, 0] == sorted([1, *scores, 0], reverse=True)
        assert [sum(hit.channels.values()) for hit in hits] == pytest.approx(scores, abs=1e-5)
        right += [kind_of(hit.key) == kind for hit in hits[:6]]
    assert np.mean(right) > 0.85
    assert search(model, heard("hum", 5), limit=1).hits[0].key == key("hum", 5)


def test_a_library_of_one_sound():
    model, _ = fit(PRESET, [Sound(7, heard("hum", 0), [Label("hum")])])
    assert [hit.key for hit in search(model, heard("hiss", 0), limit=5).hits] == [7]


def test_a_feature_without_frames_cannot_be_segmented():
    analyser = Analyser(replace(PRESET, segmentations=(Part("pitch"),)), Path())
    with pytest.raises(PresetError, match="'pitch' has no frames"):
        list(analyser.analyse([example("hum", 0)]))
