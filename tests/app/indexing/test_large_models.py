"""A large library takes new sounds without a full fit."""

from functools import partial

import pytest

from app.indexing import fitting, modelling
from app.searching import Options
from app.store import curation, libraries
from retrieval import fit
from tests.app.product import clips, listing, run_index, searcher, write

pytestmark = pytest.mark.usefixtures("tasks")


@pytest.fixture
def fits(store, folder, monkeypatch):
    """Index a library that counts as large, and list the full fits that follow."""
    monkeypatch.setattr(fit, "LARGE", 20)
    run_index(store, write(folder, clips(8, first_seed=10)), folder / "labels.csv")
    made = []
    monkeypatch.setattr(modelling, "fit", lambda *args, **options: made.append(args) or fit.fit(*args, **options))
    return made


def first(store, clip):
    found = searcher(store, partial(fitting.refit, store)).by_file("default", clip, Options(limit=99))["results"]
    assert sorted(result["path"] for result in found) == sorted(listing(store))
    return found[0]["path"], found[0]["score"] > 0.9


def models(store):
    return sorted(store.settings.data_dir.glob("libraries/*/model-*"), key=lambda path: len(path.name))


def test_new_changed_and_missing_files_need_no_fit(store, folder, fits):
    before, (new, other) = listing(store), [dict([each]) for each in clips(1, first_seed=50).items()][:2]
    run_index(store, write(folder, new))
    [changed, gone] = sorted(before.keys() - {name for name in before if before[name]["label_source"] == "given"})[:2]
    (folder / gone).unlink()
    run_index(store, write(folder, {changed: next(iter(other.values()))}))

    assert not fits
    assert len(models(store)) == 2
    for name in (*new, changed):
        assert first(store, folder / name) == (name, True)
    after = listing(store)
    assert all(after[name] == sound for name, sound in before.items() if name not in (changed, gone))
    assert all(after[name]["label_source"] == "predicted" for name in new)


def test_many_new_sounds_bring_a_fit(store, folder, fits):
    run_index(store, write(folder, clips(3, first_seed=50)))
    assert (len(fits), len(models(store))) == (1, 1)


def test_new_sounds_are_found_while_new_labels_are_being_learnt(store, folder, fits, monkeypatch):
    [name, *_] = new = clips(1, first_seed=50)
    (folder / "more.csv").write_text(f"filename,label\n{name},novel\n")
    meanwhile, whole = [], modelling.fit

    def search_then_fit(*args, **options):
        meanwhile.append(searcher(store, lambda *_, wait: None).by_file("default", folder / name, Options()))
        return whole(*args, **options)

    monkeypatch.setattr(modelling, "fit", search_then_fit)
    run_index(store, write(folder, new), folder / "more.csv")
    assert [answer["results"][0]["path"] for answer in meanwhile] == [name]
    assert "novel" in searcher(store).loaded("default").model.classes
    assert len(models(store)) == 1


def test_predictions_come_apart_again_when_a_merger_is_undone_before_any_fit(store, fits):
    before = listing(store)
    with store.write() as db:
        curation.rename(db, libraries.get(db, "default"), "hiss", "tone")
        curation.undo(db, libraries.get(db, "default"))
    assert listing(store) != before
    fitting.refit(store, "default")
    assert listing(store) == before


@pytest.mark.parametrize("lost", [0, 1], ids=["the fit", "its amendment"])
def test_either_file_can_be_lost(store, folder, fits, lost):
    [name, *_] = new = clips(1, first_seed=50)
    run_index(store, write(folder, new))
    models(store)[lost].unlink()
    assert first(store, folder / name) == (name, True)
    assert len(fits) == 1
