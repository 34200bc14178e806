from dataclasses import replace
from functools import partial

import pytest

from app.errors import ConflictError
from app.indexing import analysis, indexer, presets, upkeep
from app.indexing.fitting import refit
from app.searching import Options
from app.store import catalogue, libraries
from retrieval import preset
from tests.app.product import clips, counts, given, listing, run_index, searcher, write

pytestmark = pytest.mark.usefixtures("tasks")


@pytest.fixture
def ranking(store, folder):
    run_index(store, folder, folder / "labels.csv")
    return searcher(store).by_sound("default", 1, Options())


@pytest.fixture
def lean(monkeypatch):
    """A second preset that needs no download."""
    offline = preset.load_preset("offline")
    known = {"offline": offline, "lean": replace(offline, name="lean", features=offline.features[:-1])}
    monkeypatch.setattr(presets, "load_preset", lambda name, encoders=(): known[name])
    return "lean"


def models(store):
    return list(store.settings.data_dir.glob("libraries/*/*.safetensors*"))


def crash_before_fitting(store, folder, monkeypatch, **options):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(indexer, "refit", lambda *_: 1 / 0)
        run_index(store, folder, **options)


@pytest.mark.parametrize("harm", ["deleted", "cut short", "outdated"])
def test_a_lost_model_is_rebuilt_the_same(store, ranking, monkeypatch, harm):
    [before] = models(store)
    if harm == "deleted":
        before.unlink()
    elif harm == "cut short":
        before.write_bytes(before.read_bytes()[:-100])
    else:
        monkeypatch.setattr(preset, "MODEL_VERSION", preset.MODEL_VERSION + 1)
    assert searcher(store, partial(refit, store)).by_sound("default", 1, Options()) == ranking
    [after] = models(store)
    assert after != before


def test_the_old_model_answers_until_the_next_run_fits(store, folder, ranking, monkeypatch):
    gone = ranking["results"][1]["path"]
    (folder / gone).unlink()
    crash_before_fitting(store, write(folder, clips(1, first_seed=5)), monkeypatch)
    requests = []
    search = searcher(store, lambda name, wait: requests.append(wait))
    paths = [result["path"] for result in search.by_sound("default", 1, Options(limit=4))["results"]]
    assert paths == [result["path"] for result in ranking["results"] if result["path"] != gone][:4]
    assert requests == [False]

    assert counts(run_index(store, folder)) == (0, 8, 0, 1)
    assert len(search.by_sound("default", 1, Options())["results"]) == 8


def test_another_preset_analyses_every_folder_again_and_keeps_ids_and_labels(store, folder, ranking, lean, tmp_path):
    other = write(tmp_path / "other", clips(1, first_seed=5))
    run_index(store, other)
    before = {path: sound["id"] for path, sound in listing(store).items()}, given(store)
    assert counts(run_index(store, other, preset=lean)) == (9, 0, 0, 0)
    assert ({path: sound["id"] for path, sound in listing(store).items()}, given(store)) == before
    assert counts(run_index(store, folder, preset=None)) == (0, 6, 0, 0)
    with store.read() as db:
        assert catalogue.summary(db, libraries.get(db, "default"))["preset"] == lean
    assert searcher(store).by_file("default", folder / "hiss1.wav", Options())["results"][0]["path"] == "hiss1.wav"


def test_a_folder_that_was_away_for_a_change_of_preset_catches_up(store, folder, ranking, lean, tmp_path):
    away = folder.rename(tmp_path / "away")
    assert counts(run_index(store, write(tmp_path / "other", clips(1, first_seed=5)), preset=lean)) == (3, 0, 0, 6)
    run_index(store, away.rename(folder), preset=None)
    assert len(searcher(store).by_sound("default", 1, Options())["results"]) == 9
    assert len(given(store)) == 3


def test_queries_use_the_old_preset_while_the_old_model_answers(store, folder, ranking, lean, monkeypatch):
    before = searcher(store).by_file("default", folder / "tone1.wav", Options())
    crash_before_fitting(store, folder, monkeypatch, preset=lean)
    assert searcher(store, lambda name, wait: None).by_file("default", folder / "tone1.wav", Options()) == before


def test_analyses_of_another_release_are_never_searched(store, folder, ranking, monkeypatch):
    monkeypatch.setattr(preset, "ANALYSIS_VERSION", preset.ANALYSIS_VERSION + 1)
    with pytest.raises(ConflictError, match="index its folder again"):
        searcher(store, partial(refit, store)).by_sound("default", 1, Options())
    assert counts(run_index(store, folder, preset=None)) == (6, 0, 0, 0)
    assert searcher(store).by_sound("default", 1, Options()) == ranking


def test_naming_the_preset_analyses_another_releases_uploads_again(store, monkeypatch):
    def deliver(into, report):
        write(into, files := clips(1))
        return {name: name for name in files}

    indexer.index(store, indexer.Order("default", deliver=deliver, preset="offline"))
    before = searcher(store).by_sound("default", 1, Options())
    monkeypatch.setattr(preset, "ANALYSIS_VERSION", preset.ANALYSIS_VERSION + 1)
    assert counts(indexer.index(store, indexer.Order("default", preset="offline"))) == (3, 0, 0, 0)
    assert searcher(store).by_sound("default", 1, Options()) == before


def test_deleting_a_library_does_not_rob_a_run_that_counts_on_its_analyses(store, folder, ranking, monkeypatch):
    examine = analysis.Examiner.examine

    def examine_then_delete(*args):
        monkeypatch.setattr(analysis.Examiner, "examine", examine)
        outcome = examine(*args)
        upkeep.delete_library(store, "default")
        return outcome

    monkeypatch.setattr(analysis.Examiner, "examine", examine_then_delete)
    run_index(store, folder, folder / "labels.csv", library="second")
    assert searcher(store).by_sound("second", 7, Options())["query"] == ranking["query"]


def test_an_interrupted_run_keeps_its_analyses_through_a_prune(store, folder, ranking, tasks, tmp_path):
    def interrupt(stage, done, total):
        if done == 4:
            raise KeyboardInterrupt

    other = write(tmp_path / "other", clips(2, first_seed=5))
    with pytest.raises(KeyboardInterrupt):
        indexer.index(store, indexer.Order("default", folder=other), interrupt)
    upkeep.prune(store, "default")
    tasks.clear()
    assert counts(run_index(store, other)) == (6, 0, 0, 0)
    assert [function for function, _ in tasks].count("analyse_file") == 2
