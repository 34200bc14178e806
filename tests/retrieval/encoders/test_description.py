"""Search by description, on a toy CLAP in which text and audio really correspond."""

import numpy as np
import pytest

from retrieval.analysis import prepare, text_embedder
from retrieval.errors import EncoderError, QueryError
from retrieval.fit import amend, fit
from retrieval.model import LibraryModel
from retrieval.preset import Preset
from retrieval.search import search, search_text
from retrieval.types import Label, Sound
from tests.retrieval import signals
from tests.retrieval.encoders.exports import WORDS, analyser, pinned, toy_clap
from tests.retrieval.signals import example, key, kind_of, recording

EACH = 10


class Toy:
    def __init__(self, folder):
        self.preset = pinned(folder, toy_clap(folder / "clap"))
        self.analyse, self.embed = analyser(self.preset, folder), text_embedder(self.preset, folder)
        self.windows = {key(kind, n): self.analyse(example(kind, n)) for n in range(EACH) for kind in WORDS}

    def model(self, label=lambda number: None, *extra):
        sounds = [Sound(n, windows, [Label(label(n))] if label(n) else []) for n, windows in self.windows.items()]
        return fit(self.preset, [*sounds, *extra])[0]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return Toy(tmp_path_factory.mktemp("toy"))


@pytest.mark.parametrize("word", WORDS)
def test_a_description_ranks_its_sounds_first(toy, word, tmp_path):
    toy.model().save(tmp_path / "model")
    hits = search_text(LibraryModel.load(tmp_path / "model"), toy.embed(f"a distant {word}"), limit=100).hits
    assert len(hits) == 3 * EACH
    assert [kind_of(hit.key) for hit in hits[:EACH]] == [word] * EACH
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert hits[0].score == pytest.approx(sum(hits[0].channels.values()), abs=1e-5)
    assert {name for name, part in hits[0].channels.items() if part} == {"description", "diffusion", "cosine"}


def test_labels_take_part_under_names_that_the_text_model_does_not_know(toy):
    names = {"siren": "alarm", "hiss": "steam", "rumble": "lorry"}
    ranking = search_text(toy.model(lambda n: n % 100 < 6 and names[kind_of(n)]), toy.embed("siren"), limit=100)
    assert ranking.labels[0][0] == "alarm"
    agreement = [hit.channels["labels"] for hit in ranking.hits]
    assert min(agreement[:EACH]) > 5 * max(agreement[EACH:])


def test_labels_do_not_outvote_the_words(toy):
    """Most sirens share a label with the hisses, and the rest with the rumbles."""
    model = toy.model(lambda n: "one" if kind_of(n) == "hiss" or (kind_of(n) == "siren" and n % 100 > 1) else "two")
    assert {kind_of(hit.key) for hit in search_text(model, toy.embed("siren"), limit=EACH).hits} == {"siren"}


def test_a_description_goes_by_the_sounds_that_an_amended_library_has_now(toy):
    sounds = [Sound(n, windows, [Label(kind_of(n))]) for n, windows in toy.windows.items()]
    model, siren = fit(toy.preset, sounds)[0], toy.embed("siren")
    sirens = np.flatnonzero([kind_of(n) == "siren" for n in model.keys])
    lost = search_text(amend(toy.preset, model, [], retired=sirens)[0], siren, limit=1)
    assert lost.labels[0][0] != "siren"
    assert lost.hits[0].score < 0.1

    new = [Sound(999, toy.analyse(example("siren", 70)))]
    regained = search_text(amend(toy.preset, model, new, retired=sirens)[0], siren, limit=1)
    assert (regained.labels[0][0], regained.hits[0].key) == ("siren", 999)


def test_a_description_that_fits_nothing_scores_low(toy):
    assert search_text(toy.model(), toy.embed("church bells"), limit=1).hits[0].score < 0.1


def test_a_description_finds_its_place_in_a_recording(toy):
    long = Sound(9000, toy.analyse(recording(30, {21: example("hiss", 50)})))
    hits = search_text(toy.model(lambda n: None, long), toy.embed("hiss"), limit=100).hits
    (hit,) = [hit for hit in hits if hit.key == 9000]
    assert hit.start < 23 and hit.end > 21 and hit.end - hit.start <= 5


def test_the_channel_has_no_say_in_a_search_by_example(toy):
    without = Preset(toy.preset.name, toy.preset.features)
    models = toy.model(), fit(without, [Sound(*sound) for sound in toy.windows.items()])[0]
    ours, theirs = (search(model, toy.analyse(example("siren", 77)), limit=20).hits for model in models)
    assert [(hit.key, hit.score) for hit in ours] == [(hit.key, hit.score) for hit in theirs]


def test_text_stays_text(toy):
    np.testing.assert_allclose(toy.embed("siren"), [0, 1, 0, 0], atol=1e-6)
    np.testing.assert_allclose(toy.embed(" siren\n<pad> \udcff"), [0, 1, 0, 0], atol=0.05)


@pytest.mark.parametrize(("text", "message"), [(" \n", "empty"), ("hiss " * 600, "too long")], ids=["blank", "long"])
def test_an_unusable_description_is_refused(toy, text, message):
    with pytest.raises(QueryError, match=message):
        toy.embed(text)


def test_a_library_without_clap_names_the_option(toy, tmp_path):
    with pytest.raises(QueryError, match="--encoder clap"):
        text_embedder(signals.PRESET, tmp_path)
    with pytest.raises(QueryError, match="--encoder clap"):
        search_text(signals.library(each=1)[0], toy.embed("hiss"), limit=1)


@pytest.mark.parametrize("name", ["onnx/audio_model.onnx", "onnx/text_model.onnx", "tokenizer.json"])
def test_a_changed_or_broken_file_is_refused(tmp_path, name):
    folder = toy_clap(tmp_path / "clap")
    preset = pinned(tmp_path, folder)
    (folder / name).write_bytes(b"half a download")
    for use in (prepare, analyser, text_embedder):
        with pytest.raises(EncoderError, match="has changed"):
            use(preset, tmp_path)
    with pytest.raises(EncoderError, match=name):
        pinned(tmp_path, folder)


def test_an_incomplete_or_fused_export_is_named(tmp_path):
    folder = toy_clap(tmp_path / "clap")
    (folder / "preprocessor_config.json").write_text('{"truncation": "fusion"}')
    with pytest.raises(EncoderError, match=r"truncation.*rand_trunc"):
        pinned(tmp_path, folder)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(EncoderError, match=r"holds no tokenizer\.json"):
        pinned(tmp_path, folder)
