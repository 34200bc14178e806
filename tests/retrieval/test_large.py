"""What large libraries do differently, with the sizes at which they do so brought down."""

from dataclasses import replace

import numpy as np
import pytest

from retrieval import anchors, cells, fingerprint, fit, identity, search, spool, threads
from retrieval.duplicates import duplicate_groups
from retrieval.layout import lay_out
from retrieval.linalg import unit
from retrieval.model import LibraryModel
from retrieval.neighbours import Neighbours
from retrieval.points import Points
from retrieval.preset import load_preset
from retrieval.review import worth_labelling
from retrieval.steering import Keywords, Steering
from retrieval.types import Sound
from tests.retrieval.signals import KINDS, PRESET, RATE, analyse, analysed, example, key, kind_of, noise, sounds

pytestmark = pytest.mark.filterwarnings("error")

EACH = 40


@pytest.fixture(scope="module", autouse=True)
def small_thresholds():
    with pytest.MonkeyPatch.context() as patch:
        for module, name, value in [
            (fit, "LARGE", 100),
            (anchors, "MOST_ANCHORS", 72),
            (fingerprint, "MOST_FOR_PAIRS", 100),
            (spool, "IN_MEMORY", 30_000),
            (search, "SHORTLIST", 30),
            (search, "PER_RESULT", 2),
            (identity, "NEAREST", 4),
            (cells, "LARGEST_CELL", 4),
        ]:
            patch.setattr(module, name, value)
        yield


@pytest.fixture(scope="module")
def model(small_thresholds, tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "fitted"
    fit.fit(PRESET, sounds(each=EACH, labelled=4), scratch=path.parent)[0].save(path)
    return LibraryModel.load(path)


def found(model, windows, limit=10, **steering):
    return [hit.key for hit in search.search(model, windows, limit=limit, steering=Steering(**steering)).hits]


def in_full(model):
    assert model.shelves[0].shortcuts
    return replace(model, shelves=tuple(replace(shelf, shortcuts=None) for shelf in model.shelves))


def test_faiss_finds_what_brute_force_does():
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(30, 1, 100)) + random.normal(size=(30, 50, 100))).reshape(-1, 100)
    index = Neighbours.fit(Points.of([vectors], shape=vectors.shape))
    recalls = [np.isin(np.argsort(-vectors @ query)[:5], index.nearest(query, 40)).mean() for query in vectors[::25]]
    assert np.mean(recalls) > 0.95


EVEN = np.array([key(kind, number) for kind in KINDS for number in range(0, EACH, 2)])
STEERINGS = {
    "none": {},
    "filter": {"allowed": EVEN},
    "filter of another kind": {"allowed": np.arange(EACH) + key("rumble", 0)},
    "keywords": {"keywords": Keywords(EVEN, np.where(EVEN % 20, 0.3, 1))},
    "feedback": {"more": [analysed("hum", 51)], "less": [analysed("siren", 51)]},
}


@pytest.mark.parametrize("steering", STEERINGS)
def test_a_shortlist_gives_the_results_of_scoring_everything(model, steering):
    queries = [analysed(kind, number) for kind in KINDS for number in (50, 52)]
    both = [[found(each, query, **STEERINGS[steering]) for each in (model, in_full(model))] for query in queries]
    assert {len(quick) for quick, _ in both} == {10}
    assert np.mean([np.isin(full, quick) for quick, full in both]) >= 0.9


def test_a_search_scores_only_a_part_of_the_library(model, monkeypatch):
    scored, cosine = [], type(model.shelves[0].projected).cosine
    spy = lambda self, rows, *query: scored.extend(rows) or cosine(self, rows, *query)  # noqa: E731
    monkeypatch.setattr(type(model.shelves[0].projected), "cosine", spy)
    found(model, analysed("hum", 50))
    assert 30 <= len(set(scored)) < 0.7 * len(model.keys)


def test_three_peaks_find_and_place_an_excerpt_in_noise(model):
    assert model.shelves[0].fingerprints.size == 3
    excerpt = example("knocks", 33)[round(0.5 * RATE) : round(1.7 * RATE)]
    [hit] = search.search(model, analyse(excerpt + 0.02 * noise(1.2, seed=5)), limit=1).hits
    assert (hit.key, hit.start) == (key("knocks", 33), pytest.approx(0.5, abs=0.03))


def test_a_long_recording_does_not_crowd_other_sounds_off_the_shortlist():
    drone = [replace(each, start=2.5 * at, end=2.5 * at + 2) for at in range(200) for each in analysed("hum", 60)]
    model, _ = fit.fit(PRESET, [*sounds(each=3), Sound(999, drone)])
    hits = found(model, analysed("hum", 60), limit=8)
    assert hits == found(in_full(model), analysed("hum", 60), limit=8)
    assert (len(hits), hits[0]) == (8, 999)


def test_the_number_of_threads_changes_nothing(model, monkeypatch, tmp_path):
    monkeypatch.setattr(threads, "cores", lambda: 5)
    fit.fit(PRESET, sounds(each=EACH, labelled=4))[0].save(tmp_path / "again")
    again = LibraryModel.load(tmp_path / "again")
    assert search.search(again, analysed("hiss", 50), limit=30) == search.search(model, analysed("hiss", 50), limit=30)


def test_a_preset_that_ranks_the_whole_library_gets_no_shortlist():
    ranked = replace(PRESET, fusion=load_preset("thesis").fusion)
    assert fit.fit(ranked, sounds(each=20))[0].shelves[0].shortcuts is None


def test_amending_adds_replaces_and_retires_sounds(model, tmp_path):
    replaced, gone, copied = key("hum", 20), key("siren", 20), key("knocks", 20)
    added = [
        Sound(999, analysed("chirps", 70)),
        Sound(replaced, analysed("hiss", 70)),
        Sound(998, analysed("knocks", 20)),
    ]
    retired = np.flatnonzero(np.isin(model.keys, [replaced, gone]))
    amended, predicted = fit.amend(PRESET, model, added, retired=retired)
    model.save(tmp_path / "fitted")
    amended.save_changes(tmp_path / "changes", fitted="fitted")
    amended = LibraryModel.load(tmp_path / "changes")

    assert (tmp_path / "changes").stat().st_size < (tmp_path / "fitted").stat().st_size / 10
    assert {id_: guess.label for id_, guess in predicted.items()} == {999: "chirps", replaced: "hiss", 998: "knocks"}
    assert found(amended, analysed("chirps", 70))[0] == 999
    assert found(amended, analysed("hiss", 70))[0] == replaced
    assert [kind_of(each) for each in found(amended, analysed("hum", 20), EACH - 1) if each != replaced] == ["hum"] * 39
    assert sorted(found(amended, analysed("siren", 20), 999)) == sorted({*model.keys, 998, 999} - {gone})

    scores = {hit.key: hit.score for hit in search.search(amended, analysed("knocks", 50), limit=99).hits}
    assert scores[998] == pytest.approx(scores[copied], abs=0.05)
    assert [copied, 998] in duplicate_groups(amended)
    assert len(lay_out(amended)) == len(amended.keys) == len(model.keys) + 1
    assert {998, 999} <= set(worth_labelling(amended, labelled=()))
    assert amended.contents != model.contents
