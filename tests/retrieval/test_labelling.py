import pytest

from retrieval.search import search
from retrieval.table import Table
from retrieval.teaching import BACKGROUND, teach
from retrieval.types import Label, Sound
from tests.retrieval.signals import KINDS, analyse, analysed, example, kind_of, library, noise, recording

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("labelled", [1, 4])
def test_the_rest_are_labelled(labelled):
    _, predictions = library(labelled=labelled)
    guessed = {key: prediction.label for key, prediction in predictions.items() if key % 100 >= labelled}
    assert guessed == {key: kind_of(key) for key in guessed}
    assert not any(prediction.suspect for prediction in predictions.values())


@pytest.mark.parametrize(("labelled", "known"), [(0, []), (1, ["hum"]), (4, ["hum"]), (4, KINDS[:3])], ids=str)
def test_classes_that_nobody_labelled_are_unknown(labelled, known):
    model, predictions = library(each=20, labelled=labelled, known=known)
    guessed = {key: prediction.label for key, prediction in predictions.items() if key % 100 >= labelled}
    assert guessed == {key: kind_of(key) if kind_of(key) in known else None for key in guessed}
    assert sum(probability for _, probability in search(model, analysed("siren", 50), limit=1).labels) < 0.3


def test_single_examples_never_give_high_confidence():
    _, predictions = library(labelled=1)
    assert 0.5 < max(prediction.confidence or 0 for prediction in predictions.values()) < 0.9


def test_a_contradicted_label_is_suspect():
    _, predictions = library(Sound(999, analysed("siren", 40), [Label("hum")]), labelled=6)
    assert {key: prediction.label for key, prediction in predictions.items() if prediction.suspect} == {999: "siren"}


def taught(signal, labels):
    """The start of each window that each class is taught."""
    table = Table.of([analyse(signal)])
    lessons = teach(table, {0: labels})
    starts = table.spans[lessons.rows, 0].round(1)
    return {name: sorted(starts[lessons.taught == column]) for column, name in enumerate(lessons.classes)}


def test_a_range_teaches_the_windows_that_hold_it():
    labels = [Label("call", 11, 12), Label("wind", 20, 30), Label("beyond the end", 50, 60)]
    assert taught(noise(30), labels) == {"call": [7.5, 10], "wind": [20, 22.5, 25]}


def test_a_label_on_a_long_recording_teaches_only_its_events():
    lessons = taught(recording(40, {20.2: example("chirps", 0)}), [Label("bird")])
    assert lessons["bird"] == [17.5, 20]
    assert len(lessons[BACKGROUND]) == 13


def test_a_label_on_a_steady_recording_teaches_all_of_it():
    assert taught(noise(20), [Label("rain")]) == {"rain": [0, 2.5, 5, 7.5, 10, 12.5, 15]}


def test_the_background_of_a_labelled_recording_is_not_taken_for_its_class():
    signal = recording(60, {start: example("chirps", start) for start in (10, 30, 50)})
    backgrounds = [Sound(900 + seed, analyse(noise(4, seed=seed, band=(200, 1500)))) for seed in range(4)]
    call = Sound(998, analyse(recording(4, {1: example("chirps", 77)})))
    kinds = ["hum", "knocks", "siren"]
    _, predictions = library(Sound(999, analyse(signal), [Label("bird")]), call, *backgrounds, kinds=kinds, labelled=3)
    assert [predictions[sound.key].label for sound in backgrounds] == [None] * 4
    assert predictions[998].label == "bird"


def test_a_sound_with_two_labels_teaches_both():
    table = Table.of([analysed("hum", 0)])
    assert teach(table, {0: [Label("hum"), Label("fridge")]}).targets(table.sound).tolist() == [[0.5, 0.5]]


def test_a_rejected_label_is_never_predicted():
    twins = [Sound(998, analysed("siren", 40)), Sound(999, analysed("siren", 40), rejected={"siren"})]
    _, predictions = library(*twins, labelled=4)
    assert (predictions[998].label, predictions[999].label) == ("siren", None)


def test_estimated_accuracy_tells_true_labels_from_arbitrary_ones():
    arbitrary = [Sound(900 + number, analysed("hiss", number), [Label(str(number % 4))]) for number in range(40)]
    true, false = library(labelled=4)[0], library(*arbitrary, kinds=[])[0]
    assert (true.accuracy, true.tested, false.tested) == (1, 24, 40)
    assert false.accuracy < 0.5
    assert library(labelled=1)[0].accuracy is None
