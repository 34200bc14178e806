import numpy as np
import pytest

from retrieval import anchors
from retrieval.errors import RetrievalError
from retrieval.fit import fit
from retrieval.model import LibraryModel
from retrieval.search import search
from retrieval.steering import Keywords, Steering
from retrieval.types import Label, Sound
from tests.retrieval.signals import (
    KINDS,
    PRESET,
    RATE,
    analyse,
    analysed,
    example,
    key,
    kind_of,
    library,
    noise,
    recording,
    sounds,
    tone,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def model():
    return library(labelled=3)[0]


def found_kinds(model, kind, limit):
    return [kind_of(hit.key) for hit in search(model, analysed(kind, 50), limit=limit).hits]


@pytest.mark.parametrize(
    "options", [{}, {"labelled": 1}, {"labelled": 3, "known": ["hum"]}, {"labelled": 6, "known": KINDS[:3]}], ids=str
)
def test_a_new_sound_finds_its_kind_whatever_is_labelled(options):
    model, _ = library(**options)
    for kind in KINDS:
        assert found_kinds(model, kind, 12) == [kind] * 12


def test_a_library_larger_than_its_anchors(monkeypatch):
    monkeypatch.setattr(anchors, "MOST_ANCHORS", 60)
    model, predictions = library(each=20, labelled=3)
    assert len(model.graph.vectors) == 60
    assert np.mean([prediction.label == kind_of(key) for key, prediction in predictions.items()]) > 0.95
    for kind in KINDS:
        assert found_kinds(model, kind, 20) == [kind] * 20


def test_scores_fall_and_are_the_sum_of_their_parts(model):
    ranking = search(model, analysed("siren", 50), limit=1000)
    scores = [hit.score for hit in ranking.hits]
    assert len({hit.key for hit in ranking.hits}) == len(scores) == 72
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] < scores[0] <= 1
    assert [sum(hit.channels.values()) for hit in ranking.hits] == pytest.approx(scores, abs=1e-5)
    assert ranking.labels[0][0] == "siren"
    assert search(model, analysed("siren", 50), limit=5).hits == ranking.hits[:5]


@pytest.mark.parametrize("labels", [[], ["a"], ["a", "a", "a"], ["a", "b"], ["a", "b", "c"]], ids=str)
@pytest.mark.parametrize("count", [1, 2, 3])
def test_tiny_libraries(count, labels):
    given = [[Label(name)] for name in labels] + [[]] * 3
    model, _ = fit(PRESET, [Sound(number, analysed(KINDS[number], 0), given[number]) for number in range(count)])
    for number in range(count):
        for version in (0, 1):
            hits = search(model, analysed(KINDS[number], version), limit=9).hits
            assert (len(hits), hits[0].key) == (count, number)
    assert search(model, analysed("siren", 0), limit=1).hits[0].channels["identity"] == 0


def test_identical_sounds_keep_their_order():
    model, _ = library(*(Sound(number, analyse(tone(440))) for number in (997, 993, 995)))
    assert [hit.key for hit in search(model, analyse(tone(440)), limit=3).hits] == [997, 993, 995]


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_comes_first_although_its_label_is_wrong(kind):
    wrong = KINDS[KINDS.index(kind) - 1]
    model, _ = library(Sound(999, analysed(kind, 40), [Label(wrong)]), labelled=6)
    copy = np.append(np.zeros(1105), np.round(example(kind, 40) * 2000) / 8000)
    assert search(model, analyse(copy), limit=1).hits[0].key == 999


def test_an_excerpt_in_noise_is_found_and_placed(model):
    excerpt = example("knocks", 7)[round(0.5 * RATE) : round(1.7 * RATE)]
    hit = search(model, analyse(excerpt + 0.02 * noise(1.2, seed=5)), limit=1).hits[0]
    assert (hit.key, hit.start, hit.end) == (
        key("knocks", 7),
        pytest.approx(0.5, abs=0.03),
        pytest.approx(1.7, abs=0.03),
    )


def test_places_in_a_long_recording():
    signal = recording(90, {21.3: example("chirps", 60), 63.0: example("chirps", 61), 40.1: example("hiss", 60)})
    model, _ = library(Sound(999, analyse(signal)), kinds=["hum", "hiss", "knocks", "rumble"])
    best = search(model, analysed("hiss", 60), limit=99).hits
    assert [hit.key for hit in best].count(999) == 1
    assert (best[0].key, best[0].start) == (999, pytest.approx(40.1, abs=0.03))
    first, second = search(model, analysed("chirps", 62), limit=2, every_hit=True).hits
    early, late = sorted([first, second], key=lambda hit: hit.start)
    assert 19 <= early.start < early.end <= 26
    assert 60 <= late.start < late.end <= 68


def test_a_long_query_finds_its_whole_before_its_part():
    whole = np.concatenate([example(kind, 70, 8) for kind in ("knocks", "hiss", "rumble")])
    model, _ = library(Sound(998, analyse(whole[: 5 * RATE])), Sound(999, analyse(whole)))
    hit = search(model, analyse(whole), limit=1).hits[0]
    assert (hit.key, hit.start, hit.end) == (999, pytest.approx(0, abs=0.1), pytest.approx(24, abs=0.1))


def test_fitting_again_and_reloading_give_the_same_ranking(model, tmp_path):
    fit(PRESET, sounds(labelled=3))[0].save(tmp_path / "model")
    query = analysed("hum", 50)
    assert search(LibraryModel.load(tmp_path / "model"), query, limit=72) == search(model, query, limit=72)


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "model").write_bytes(b"cut short")
    with pytest.raises(RetrievalError, match="damaged"):
        LibraryModel.load(tmp_path / "model")


def steered(model, kind, limit, **steering):
    return search(model, analysed(kind, 50), limit=limit, steering=Steering(**steering)).hits


def test_two_examples_find_both_kinds_and_their_own_recordings_first(model):
    hits = steered(model, "siren", 24, more=[analysed("hum", 5)])
    assert hits[0].key == key("hum", 5)
    assert sorted(kind_of(hit.key) for hit in hits) == ["hum"] * 12 + ["siren"] * 12
    assert [sum(hit.channels.values()) for hit in hits] == pytest.approx([hit.score for hit in hits], abs=1e-5)


def test_a_counterexample_takes_its_kind_away(model):
    hits = steered(model, "siren", 72, more=[analysed("hum", 50)], less=[analysed("hum", 5)])
    assert {kind_of(hit.key) for hit in hits[:12]} == {"siren"}
    assert (hits[-1].key, hits[-1].score) == (key("hum", 5), 0)


@pytest.mark.parametrize("every_hit", [False, True])
def test_a_filter_is_applied_before_the_limit(model, every_hit):
    allowed = np.array([key("hum", number) for number in range(4)])
    for limit, count in [(3, 3), (50, 4)]:
        hits = search(
            model, analysed("siren", 50), limit=limit, every_hit=every_hit, steering=Steering(allowed=allowed)
        ).hits
        assert len({hit.key for hit in hits} & set(allowed)) == len(hits) == count
    assert steered(model, "siren", 5, allowed=allowed[:0]) == []


def test_keywords_choose_among_like_sounds(model):
    last = steered(model, "siren", 12)[-1].key
    hits = steered(model, "siren", 2, keywords=Keywords(np.sort([last, key("hum", 0)]), np.ones(2)))
    assert [hit.key for hit in hits] == [last, key("hum", 0)]
