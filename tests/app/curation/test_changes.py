import pytest

from app.errors import ConflictError, InvalidInputError, NotFoundError
from app.indexing import modelling
from app.roster import Memory, Roster
from app.store import catalogue, curation
from app.store.curation import reject, rename, set_label, undo
from app.store.database import Store
from tests.app.exporting import exported
from tests.app.product import clip, first_labels, given, listing, table, write


def test_a_rejection_holds_at_once_and_through_refits_scans_and_renaming(curate, store):
    assert listing(store)["tone3.wav"]["label"] == "tone"
    sound = curate(reject, "tone3.wav", " TONE ")
    assert (sound["label"], sound["rejected"]) == (None, ["tone"])
    assert not curate(catalogue.summary)["up_to_date"]
    (curate.folder / "tone3.wav").rename(curate.folder / "moved.wav")
    curate.index()
    assert listing(store)["moved.wav"]["label"] != "tone"
    curate(rename, "tone", "beep")
    moved = curate.refit()["moved.wav"]
    assert moved["label"] != "beep" and moved["rejected"] == ["beep"]
    assert curate(set_label, "moved.wav", "beep")["rejected"] == []


def test_a_fit_that_was_under_way_brings_back_nothing(curate, monkeypatch):
    real = modelling.fit

    def interrupted(*args, **options):
        fitted = real(*args, **options)
        curate(reject, "tone3.wav", "tone")
        curate(rename, "hiss", "noise")
        return fitted

    curate(set_label, "ticks0.wav", "ticks")
    monkeypatch.setattr(modelling, "fit", interrupted)
    sounds = curate.refit()
    assert [sounds[f"{kind}3.wav"]["label"] for kind in ("tone", "hiss", "ticks")] == [None, "noise", "ticks"]


@pytest.mark.parametrize("answer", [(set_label, "tone3.wav", "hiss"), (reject, "tone3.wav", "tone")])
def test_an_answered_suspicion_stays_answered_until_undone(curate, answer):
    more = {f"{kind}{n}.wav": clip(kind, n) for kind in ("tone", "hiss", "ticks") for n in range(4, 9)}
    write(curate.folder, more | {"labels.csv": first_labels(9).replace("tone3.wav,tone", "tone3.wav,hiss")})
    curate.index()
    assert curate.refit()["tone3.wav"]["suggestion"] == "tone"
    assert curate(*answer)["suggestion"] is None
    assert curate.refit()["tone3.wav"]["suggestion"] != "tone"
    curate(undo)
    assert listing(curate.store)["tone3.wav"]["suggestion"] == "tone"


def test_renaming_outlasts_the_label_file_and_reaches_its_new_rows(curate, store):
    assert curate(rename, "Tone", "beep") == 3
    assert listing(store)["tone3.wav"]["label"] == "beep"
    assert curate(rename, "hiss", "TICKS") == 3
    write(curate.folder, {"labels.csv": first_labels(4), "copy.csv": first_labels(3)})
    assert curate.index(curate.folder / "copy.csv").warnings == []
    counts = {
        row["label"]: row["given"]
        for row in curate(lambda db, library: Roster(db, library, Memory()).detail())["labels"]
    }
    assert counts == {"beep": 4, "ticks": 8}
    assert curate(undo) == {"undone": "merged 'hiss' into 'ticks'", "sound": None}
    assert curate(undo)["undone"] == "renamed 'tone' to 'beep'"
    assert given(store) == {f"{kind}{n}.wav": [kind] for kind in ("tone", "hiss", "ticks") for n in range(4)}


def test_swapped_names_survive_the_old_file_and_an_export_saved_over_it(curate, store):
    for old, new in (("tone", "x"), ("hiss", "tone"), ("x", "hiss"), ("ticks", "Ticks")):
        curate(rename, old, new)
    swapped = given(store)
    assert [swapped[f"{kind}0.wav"] for kind in ("tone", "hiss", "ticks")] == [["hiss"], ["tone"], ["Ticks"]]
    curate.index()
    assert given(store) == swapped
    write(curate.folder, {"labels.csv": curate(exported, "csv")})
    curate.index()
    assert given(store) == swapped


def test_a_row_that_is_changed_after_a_renaming_counts(curate, store):
    curate(rename, "tone", "beep")
    write(curate.folder, {"labels.csv": first_labels(3).replace("tone0.wav,tone", "tone0.wav,hum")})
    curate.index()
    assert (given(store)["tone0.wav"], given(store)["tone1.wav"]) == (["hum"], ["beep"])


def test_undo_walks_back_through_every_state_after_a_restart(curate, store):
    steps = [
        (set_label, "tone0.wav", "hum"),
        (reject, "hiss3.wav", "hiss"),
        (rename, "hiss", "tone"),
        (set_label, "ticks3.wav", "hiss"),
        (rename, "hiss", "tone"),
        (set_label, "hiss3.wav", "tone"),
        (set_label, "ticks0.wav", None),
    ]

    def state():
        return given(store), {path: sound["rejected"] for path, sound in listing(store).items()}

    states = []
    for step in steps:
        states.append(state())
        curate(*step)
    with Store(store.settings) as curate.store:
        for before in reversed(states):
            curate(undo)
            assert state() == before
        with pytest.raises(ConflictError, match="nothing to undo"):
            curate(undo)
        write(curate.folder, {"labels.csv": table({"tone0.wav": "from the file again"})})
        curate.index()
    assert given(store) == {"tone0.wav": ["from the file again"]}


def test_the_oldest_changes_are_forgotten(curate, store, monkeypatch):
    monkeypatch.setattr(curation, "MOST_UNDOS", 2)
    for name in "abc":
        curate(set_label, "tone0.wav", name)
    assert [curate(undo)["undone"] for _ in range(2)] == ["labelled tone0.wav as 'c'", "labelled tone0.wav as 'b'"]
    with pytest.raises(ConflictError):
        curate(undo)


def test_refused_changes_leave_nothing_to_undo(curate):
    for error, message, step in [
        (ConflictError, "is a given label", (reject, "tone0.wav", "tone")),
        (NotFoundError, "no label 'tonne'", (reject, "tone3.wav", "tonne")),
        (NotFoundError, "no sound 99", (reject, 99, "tone")),
        (NotFoundError, "no label 'dog'", (rename, "dog", "cat")),
        (InvalidInputError, "empty", (rename, "tone", " \u200b")),
        (InvalidInputError, "longer than 500", (rename, "tone", "x" * 501)),
        (ConflictError, "nothing to undo", (undo,)),
    ]:
        with pytest.raises(error, match=message):
            curate(*step)
