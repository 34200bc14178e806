from itertools import islice

import numpy as np
import pytest

from retrieval import layout
from retrieval.duplicates import duplicate_groups
from retrieval.fit import fit
from retrieval.review import worth_labelling
from retrieval.types import Sound
from tests.retrieval.signals import KINDS, PRESET, RATE, analyse, analysed, example, key, kind_of, library, noise


@pytest.fixture(scope="module")
def model():
    return library()[0]


def test_review_starts_with_one_of_each_kind_and_ends_with_everything(model):
    queue = list(worth_labelling(model, labelled=()))
    assert sorted(map(kind_of, queue[:6])) == sorted(KINDS)
    assert sorted(queue) == sorted(model.keys)


def test_review_passes_over_what_was_labelled_since_the_fit(model):
    labelled = np.array([key(kind, 0) for kind in KINDS[:4]])
    assert {kind_of(each) for each in islice(worth_labelling(model, labelled=labelled), 2)} == set(KINDS[4:])
    assert not set(labelled) & set(worth_labelling(model, labelled=labelled))


@pytest.mark.parametrize("landmarks", [2000, 48])
def test_neighbours_on_the_map_are_of_one_kind(model, monkeypatch, landmarks):
    monkeypatch.setattr(layout, "MOST_LANDMARKS", landmarks)
    places = layout.lay_out(model)
    distances = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(len(places))
    kinds = model.keys // 100
    assert 0 <= places.min() < places.max() <= 1
    assert np.mean(kinds[distances.argmin(axis=1)] == kinds) > 0.95


@pytest.mark.parametrize("count", [1, 2, 6])
def test_tiny_libraries_have_a_map_a_queue_and_no_duplicates(count):
    model, _ = fit(PRESET, [Sound(number, analysed(KINDS[number], 0)) for number in range(count)])
    assert len(np.unique(layout.lay_out(model), axis=0)) == count
    assert len(list(worth_labelling(model, labelled=()))) == count
    assert duplicate_groups(model) == []


def test_copies_are_grouped_and_excerpts_are_not():
    short, long = example("hiss", 40, 4), np.concatenate([example(kind, 40, 7) for kind in ("knocks", "hiss")])
    other_ending = np.concatenate([long[: 9 * RATE], example("hiss", 41, 5)])

    def copy(signal):
        return np.append(np.zeros(1105), signal / 4 + 0.001 * noise(len(signal) / RATE, seed=7))

    signals = [short, copy(short), short[RATE:], long, copy(long), long, other_ending]
    model, _ = library(
        *(Sound(900 + number, analyse(signal)) for number, signal in enumerate(signals)),
        kinds=["hiss", "knocks", "rumble"],
    )
    assert duplicate_groups(model) == [[900, 901], [903, 904, 905]]
