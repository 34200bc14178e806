import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from retrieval.errors import PresetError
from retrieval.systems.chapter3 import discriminant_nodes
from retrieval.systems.sources import Extract
from retrieval.systems.steps import lda, most_informative, mutual_information, pca, standardise
from retrieval.systems.table import SYSTEMS, load_system

CLASSES = np.arange(400) % 4
NOISE = np.random.default_rng(0).standard_normal((400, 8)).astype(np.float32)
OURS = [name for name, (place, _) in SYSTEMS.items() if place.startswith(("chapter3.", "piczak."))]


def tone(hertz, seconds):
    return np.cos(2 * np.pi * hertz * np.arange(round(seconds * 16000)) / 16000).astype(np.float32)


def test_standardising_uses_the_training_statistics_and_drops_constants():
    transform = standardise(np.array([[1, 0.1], [5, 0.1]], np.float32), CLASSES[:2])
    assert transform(np.array([[7, 900]])).tolist() == [[2, 0]]


def test_pca_keeps_the_axes_that_hold_the_variance():
    vectors = NOISE * np.array([0.1, 10, 0.1, 0.1, 5, 0.1, 0.1, 0.1]) + 3
    projected = pca(vectors, CLASSES)(vectors)
    np.testing.assert_allclose(np.abs(np.corrcoef(projected.T, vectors[:, [1, 4]].T)[:2, 2:]), np.eye(2), atol=0.1)


def test_lda_finds_the_discriminants_of_scikit_learn():
    vectors = (NOISE + np.eye(4, 8)[CLASSES] * np.arange(8)) @ NOISE[:8]
    expected = LinearDiscriminantAnalysis().fit_transform(vectors, CLASSES)
    np.testing.assert_allclose(np.abs(lda(vectors, CLASSES, shrinkage=0)(vectors)), np.abs(expected), atol=0.05)


def test_mutual_information_is_in_bits_and_selects():
    vectors = np.column_stack([NOISE[:, 0], CLASSES // 2, np.ones(400), CLASSES + NOISE[:, 1] / 100])
    np.testing.assert_allclose(mutual_information(vectors, CLASSES), [0, 1, 0, 2], atol=0.07)
    assert most_informative(vectors, CLASSES, count=2)(np.arange(4)[None]).tolist() == [[3, 1]]


def test_discriminant_nodes_are_those_that_part_the_classes():
    vectors = NOISE / 10 + np.outer(CLASSES, [0, 0, 1, 0, 0, 1, 0, 0])
    assert discriminant_nodes(vectors, CLASSES, count=1)(np.arange(8)[None]).tolist() == [[2, 5]]


def test_a_long_sound_is_the_average_of_its_windows_without_the_silent_ones():
    read = Extract("piczak").open(Path()).read
    found = read([tone(1010, 5), np.zeros(20 * 16000, np.float32), tone(3010, 5)])
    assert found.blocks["statistics"][12] == pytest.approx(2 * 2010 / 16000, rel=0.01)
    assert read([np.zeros(100, np.float32)]) is None


def test_frames_are_kept_only_when_asked_for():
    assert Extract("cepstrum").open(Path()).read([tone(440, 10)]).frames is None
    assert len(Extract("cepstrum", frames=True, whole=True).open(Path()).read([tone(440, 10)]).frames) == 624


@pytest.mark.parametrize("name", OURS)
def test_every_system_tells_whistles_from_pulsing_noise(name):
    random = np.random.default_rng(0)
    system = pickle.loads(pickle.dumps(load_system(name)))
    readers = [source.open(Path()) for source in system.sources]
    classes = np.arange(16) % 2
    sounds = []
    for pulsing in classes:
        noise = random.standard_normal(8000, np.float32)
        samples = noise * tone(4, 0.5) ** 4 if pulsing else tone(random.uniform(900, 1000), 0.5) + noise / 100
        sounds.append(tuple(reader.read([samples]) for reader in readers))
    classify = system.fit(sounds[:12], classes[:12], np.arange(12) // 6)
    assert classify(sounds[12:]).argmax(axis=1).tolist() == classes[12:].tolist()


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pywt", None)
    monkeypatch.delitem(sys.modules, "retrieval.features.thesis.wavelet_packet", raising=False)
    with pytest.raises(PresetError, match=r"^wavelet-packet needs PyWavelets: pip install '\.\[papers\]' in "):
        Extract("wavelet-packet").prepare(Path())
