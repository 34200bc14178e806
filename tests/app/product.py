"""Small libraries, and the product's own processes, for tests that use it from outside."""

import io
import os
import signal
import socket
import subprocess
import sys
import time
import wave
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np

from app.indexing.indexer import Order, index
from app.indexing.labelling import label_file
from app.searching import Options, Searcher
from app.store import catalogue, libraries
from app.store.database import Store
from tests.app.databases import URLS

COMMAND = [sys.executable, "-P", "-c", "from app.cli import main; main()"]
TOKEN = "admin-secret"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}
KINDS = ("tone", "hiss", "ticks")
RATE = 16000


def samples(kind, seed, seconds=1.0):
    random, time_ = np.random.default_rng([seed, KINDS.index(kind)]), np.arange(int(RATE * seconds)) / RATE
    noise = random.uniform(-1, 1, time_.size)
    if kind == "tone":
        return np.sin(2 * np.pi * random.uniform(400, 500) * time_) + noise / 100
    return noise if kind == "hiss" else noise * (0.002 + np.exp(-300 * (time_ % random.uniform(0.15, 0.25))))


def wav(*stretches):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((20000 * np.concatenate(stretches)).astype("<i2").tobytes())
    return buffer.getvalue()


def clip(kind, seed=0):
    return wav(samples(kind, seed))


def clips(each, first_seed=0):
    return {f"{kind}{n}.wav": clip(kind, n) for kind in KINDS for n in range(first_seed, first_seed + each)}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def table(rows):
    return "filename,label\n" + "".join(f"{name},{label}\n" for name, label in rows.items())


def first_labels(each):
    return table({f"{kind}{n}.wav": kind for kind in KINDS for n in range(each)})


def run_index(store, folder, *label_paths, library="default", preset="offline", sources=()):
    labels = [*(label_file(path, None) for path in label_paths), *sources]
    return index(store, Order(library, folder=folder, labels=labels, preset=preset))


def counts(report):
    return report.added, report.unchanged, report.moved, report.missing


def listing(store, library="default", *, missing=False):
    """Each sound in detail, by path."""
    with store.read() as db:
        found = libraries.get(db, library)
        page = catalogue.page(db, found, limit=1000, after=0, suspect=False, missing=missing)
        return {item["path"]: catalogue.sound(db, found, item["id"]) for item in page["items"]}


def given(store, library="default", **filters):
    sounds = listing(store, library, **filters)
    return {path: [label["label"] for label in sound["labels"]] for path, sound in sounds.items() if sound["labels"]}


def searcher(store, refit=None):
    def unexpected(name, wait):
        raise AssertionError("the model is not up to date")

    return Searcher(store, run=lambda function, *args: function(*args), refit=refit or unexpected)


def everything(settings):
    """The default library's sounds, and the ranking for some of them, for comparing two stores."""
    with Store(settings) as store:
        sounds, search = listing(store), searcher(store)
        return sounds, [search.by_sound("default", id_, Options(limit=1000)) for id_ in (1, len(sounds))]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def start(data_dir, *args, cwd=None, preexec_fn=None, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SOUNDALIKE_")}
    own = {"data_dir": data_dir, "admin_token": TOKEN, "workers": 2, "query_workers": 1}
    own |= {"database_url": URLS.get(data_dir) or ""} | settings
    return subprocess.Popen(
        [*COMMAND, *map(str, args)],
        env=inherited | {f"SOUNDALIKE_{name.upper()}": str(value) for name, value in own.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        preexec_fn=preexec_fn,
    )


def run(data_dir, *args, **options):
    process = start(data_dir, *args, **options)
    output = process.communicate(timeout=300)
    return subprocess.CompletedProcess(args, process.returncode, *output)


class Server(httpx.Client):
    """A client of ``process``, which serves ``data_dir``."""

    def submit(self, library, files, labels=None, **params):
        pairs = files.items() if isinstance(files, dict) else files
        parts = [("files", pair) for pair in pairs] + ([("labels", ("labels.csv", labels))] if labels else [])
        params = {"preset": "offline"} | params
        return self.post(f"/v1/admin/libraries/{library}/ingest", files=parts or None, params=params, headers=ADMIN)

    def job(self, uid):
        return self.get(f"/v1/admin/jobs/{uid}", headers=ADMIN).json()

    def finish(self, uid):
        return eventually(lambda: (job := self.job(uid))["state"] in ("done", "failed") and job)

    def ingest(self, library, files, labels=None, **params):
        answer = self.submit(library, files, labels, **params)
        assert answer.status_code == 202, answer.text
        return self.finish(answer.json()["id"])

    def search(self, library, content, **params):
        return self.post(f"/v1/libraries/{library}/search", files={"file": ("query", content)}, params=params)

    def sounds(self, library, **params):
        items = self.get(f"/v1/libraries/{library}/sounds", params={"limit": 1000} | params).json()["items"]
        return {item["path"]: item for item in items}


@contextmanager
def serving(data_dir, *args, **options):
    """A real server on a free loopback port. Afterwards ``log`` holds what it printed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = start(data_dir, "serve", "--port", port, *args, **options)
    server = Server(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
    server.process, server.data_dir = process, Path(data_dir)

    def is_ready():
        assert process.poll() is None, process.communicate()
        with suppress(httpx.TransportError):
            return server.get("/healthz").is_success

    try:
        with server:
            eventually(is_ready)
            yield server
    finally:
        process.send_signal(signal.SIGINT)
        try:
            server.log = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert "Traceback" not in server.log, server.log


def refusal(response):
    """The status and code of an error, checking that it has the one shape."""
    assert response.json().keys() == {"error"}
    assert response.json()["error"].keys() == {"code", "message"}
    return response.status_code, response.json()["error"]["code"]
