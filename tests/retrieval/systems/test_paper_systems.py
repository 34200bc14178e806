import pickle
from pathlib import Path

import numpy as np
import pytest

from retrieval.features.base import Description
from retrieval.preset import Part
from retrieval.systems import awareness, birds, music, surveillance
from retrieval.systems.base import Recipe
from retrieval.systems.table import load_system
from retrieval.systems.training import evenly, fit_on
from tests.retrieval.signals import example

KINDS = ["knocks", "chirps", "siren"]
CLASSES = np.arange(12) % 3
GROUPS = np.arange(12) // 6


def listen(system, numbers):
    readers = [source.open(Path()) for source in system.sources]
    signals = (example(KINDS[number % 3], number, 1.2) for number in numbers)
    return [tuple(reader.read([signal]) for reader in readers) for signal in signals]


def described(**blocks):
    return [(Description(dict(zip(blocks, rows, strict=True))),) for rows in zip(*blocks.values(), strict=True)]


@pytest.mark.parametrize(
    "name",
    [
        *("psd-nn", "filterbank-nn", "rasta-rnn", "pnn"),
        *("reassigned-single", "reassigned-bank", "reassigned-patches"),
        *("bird-src", "bird-src-lbp", "bird-candidates"),
    ],
)
def test_a_system_learns_plain_classes(name):
    system = pickle.loads(pickle.dumps(load_system(name)))
    scores = system.fit(listen(system, range(12)), CLASSES, GROUPS)(listen(system, range(12, 18)))
    assert np.sum(scores.argmax(axis=1) == CLASSES[:6]) >= 5


def test_the_fusers_work_on_the_nine_real_experts():
    sounds = listen(load_system("para-boost"), range(18))
    for name in ("para-boost", "hpb", "gpb", "dcs-la"):
        scores = pickle.loads(pickle.dumps(load_system(name))).fit(sounds[:12], CLASSES, GROUPS)(sounds[12:])
        assert np.sum(scores.argmax(axis=1) == CLASSES[:6]) >= 5, name


def test_seconds_cover_a_sound_and_a_short_one_repeats():
    def seconds(count):
        return awareness.seconds(Description({}, np.arange(count)[:, None], 4))[..., 0].tolist()

    assert seconds(8) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert seconds(7) == [[0, 1, 2, 3], [3, 4, 5, 6]]
    assert seconds(3) == [[0, 1, 2, 0]]


def test_the_majority_beats_one_sure_second_which_only_breaks_a_tie():
    assert awareness.vote(np.array([[0.51, 0.49], [0.51, 0.49], [0, 1]])).argmax() == 0
    assert awareness.vote(np.array([[0.51, 0.49], [0, 1]])).argmax() == 1


def test_a_cap_takes_from_the_largest_class():
    classes = np.repeat([0, 1, 2], [50, 2, 9])
    assert np.bincount(classes[evenly(classes, most=12)]).tolist() == [5, 2, 5]


def test_part_of_a_set_may_lack_classes():
    sounds = described(values=np.eye(3)[CLASSES])
    for present in ([0, 2], [1]):
        classify = fit_on(music.PNN.recipe, np.flatnonzero(np.isin(CLASSES, present)), sounds, CLASSES, GROUPS)
        assert classify(sounds[:3])[present].argmax(axis=1).tolist() == present


@pytest.mark.parametrize("not_music", [None, 1])
def test_music_or_not_is_decided_before_the_instrument(not_music):
    """Music wins by 0.6 to 0.4, though neither instrument has as much as 0.4 to itself."""

    class Fixed(Recipe):
        def fit(self, sounds, classes, groups):
            taught.append(classes.tolist())
            return lambda others: np.array([[0.4, 0.6] if len(sounds) == 6 else [0.45, 0.55]])

    taught = []
    sounds = described(values=np.array([[0], [-5], [9], [0.1], [5], [9.1]]))
    scores = music.TwoLevels(Fixed((), Part("pnn")), not_music).fit(sounds, CLASSES[:6], GROUPS[:6])(sounds[:1])
    assert taught == [[1, 0, 1, 1, 0, 1], [0, 1, 0, 1]]
    assert np.argsort(-scores[0]).tolist() == [2, 0, 1]


def test_the_one_filter_that_tells_the_classes_apart_is_chosen():
    classes = np.arange(30) % 3

    def sounds(seed):
        first, second, third = np.random.default_rng(seed).normal(size=(3, 30, 2))
        return described(first=first, second=second + 9 * classes[:, None], third=third)

    trial = surveillance.SINGLE.trial
    classify = surveillance.BestBlock(Recipe((), trial), trial).fit(sounds(0), classes, np.arange(30) // 15)
    assert classify(sounds(1)).argmax(axis=1).tolist() == classes.tolist()


def test_a_species_must_be_a_candidate_and_win_a_syllable():
    species = np.eye(5, dtype=np.float32)
    songs = [(birds.Song(species[[each] * 3], species[[each] * 3]),) for each in [*range(5)] * 2]
    query = birds.Song(fine=species[[0, 0, 0, 1, 1, 2]], coarse=np.vstack([species[2], species[1] / 2 + species[4]]))
    (scores,) = birds.BIRD_SRC.fit(songs, np.arange(10) % 5, np.arange(10) // 5)([(query,)])
    assert np.flatnonzero(np.isfinite(scores)).tolist() == [1, 2]
    assert scores[1] > scores[2]
