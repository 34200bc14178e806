import csv
import io
import zipfile

import pytest

from app.client import Client
from app.errors import ServiceError
from app.evaluation import runner
from app.evaluation.protocol import trials
from app.evaluation.scoring import summarise
from tests.stand_in import failure, stand_in


class Oracle:
    """A service that recognises every sound by its bytes, and so ranks perfectly."""

    def __init__(self, labelled):
        self.truth = {item.path.read_bytes(): item.label for item in labelled.items}
        self.libraries, self.history, self.held = {}, {}, []
        self.max_files, self.silent, self.broken = 1000, None, False

    def __call__(self, request):
        *_, library, action = request.path.split("/")
        if request.method == "DELETE":
            return (204, None, {}) if self.libraries.pop(action, None) else failure(404, "no such library")
        if library == "jobs":
            counts = dict.fromkeys(["added", "unchanged", "moved", "missing"], 0)
            return 200, {"state": "done", "report": {**counts, "skipped": self.skipped, "warnings": []}}, {}
        return getattr(self, action)(library, request)

    def ingest(self, library, request):
        archive = zipfile.ZipFile(io.BytesIO(request.parts["files"][1]))
        if len(archive.namelist()) > self.max_files:
            return failure(413, "too many entries")
        given = dict(csv.reader(request.parts.get("labels", ("", b""))[1].decode().splitlines()))
        files = {name: (archive.read(name), given.get(name)) for name in archive.namelist()}
        self.skipped = [{"path": name, "reason": "silent"} for name in files if files[name][0] == self.silent]
        self.history[library] = self.libraries.setdefault(library, {})
        self.libraries[library].update((name, file) for name, file in files.items() if file[0] != self.silent)
        self.held.append(len(self.libraries))
        return 202, {"id": 1}, {}

    def sounds(self, library, _):
        items = [
            {"id": name, "path": name, "duration": 1, "category": "other", "label": label or self.truth[data]}
            | {"label_source": "given" if label else "predicted", "confidence": 0.95}
            for name, (data, label) in self.libraries[library].items()
        ]
        return 200, {"items": items, "next": None}, {}

    def search(self, library, request):
        clip = request.parts["file"][1]
        if self.broken or clip == self.silent:
            return failure(500 if self.broken else 422, "out of order" if self.broken else "silent")
        ranked = sorted(self.sounds(library, request)[1]["items"], key=lambda sound: sound["label"] != self.truth[clip])
        results = [sound | {"score": 1, "start": 0, "end": 1, "channels": {}} for sound in ranked]
        return (
            200,
            {"query": {"category": "other", "labels": []}, "results": results[: int(request.query["limit"])]},
            {},
        )


@pytest.fixture
def oracle(animals):
    return Oracle(animals)


def run(oracle, planned, preset=None, **options):
    warnings = set()
    with stand_in(oracle) as (url, received), Client(url) as client:
        scorers = runner.Runner(client, warn=lambda *note: warnings.add(note), preset=preset).run(planned, **options)
    return summarise(scorers), received, warnings


def test_a_perfect_service_scores_one_and_learns_nothing_hidden(animals, oracle):
    planned = trials(animals, unlabelled=[50, 100], folds=["1"])
    summaries, received, warnings = run(oracle, planned, preset="offline")
    figures = [(s.unlabelled, s.queries, s.bulls_eye, s.mean_average_precision, s.confident) for s in summaries]
    assert figures == [(50, 26, 1, 1, 26), (100, 26, 1, 1, 52)]
    assert (warnings, oracle.libraries, oracle.held) == (set(), {}, [1, 2])

    half, bare = oracle.history.values()
    assert sum(label is not None for _, label in half.values()) == 26
    assert all(label in (None, oracle.truth[data]) for data, label in half.values())
    assert not {data for data, _ in half.values()} & {query.path.read_bytes() for query in planned[0].queries}
    order = [oracle.truth[data] for data, _ in bare.values()]
    assert sum(map(str.__ne__, order, order[1:])) > 20
    first, second = (request for request in received if request.path.endswith("ingest"))
    assert first.query == {"preset": "offline"}
    assert not any(word in request.body for request in received if request is not first for word in (b"dog", b"cow"))
    assert "labels" not in second.parts


def test_batches_shrink_to_what_the_service_takes(animals, oracle, monkeypatch):
    monkeypatch.setattr(runner, "BATCH_BYTES", 200)
    oracle.max_files = 7
    (summary,), _, _ = run(oracle, trials(animals, unlabelled=[50], folds=["1"]))
    (library,) = oracle.history.values()
    assert (len(library), summary.confident, summary.bulls_eye) == (52, 26, 1)


def test_an_unusable_sound_is_left_out_under_its_own_name(animals, oracle):
    oracle.silent = b"sound 0"
    (summary,), _, warnings = run(oracle, trials(animals, unlabelled=[50], folds=["1", "2"]))
    assert (summary.queries, summary.bulls_eye, warnings) == (51, 1, {("dog/dog0.wav", "left out: silent")})


def test_libraries_are_removed_after_a_failure(animals, oracle):
    oracle.broken = True
    with pytest.raises(ServiceError, match="out of order"):
        run(oracle, trials(animals))
    assert (len(oracle.history), oracle.libraries) == (1, {})


def test_libraries_are_removed_after_ctrl_c(animals, oracle):
    def interrupt(_stage, done, _total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(oracle, trials(animals), progress=interrupt)
    assert (len(oracle.history), oracle.libraries) == (1, {})
