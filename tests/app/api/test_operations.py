import json
import signal
import socket
import sqlite3
import threading
from contextlib import ExitStack, closing, contextmanager

import anyio
import httpx
from prometheus_client.parser import text_string_to_metric_families

from app.api import operations
from tests.app.product import ADMIN, TOKEN, clip, clips, eventually, refusal, run_index, serving, zipped

SEARCH = "/v1/libraries/{library}/search"
PROXIED = {"X-Forwarded-For": "192.0.2.1"}


def metrics(server):
    families = text_string_to_metric_families(server.get("/metrics").text)
    return {(s.name, *(value for _, value in sorted(s.labels.items()))): s.value for f in families for s in f.samples}


def connect(server):
    return socket.create_connection((server.base_url.host, server.base_url.port), timeout=120)


@contextmanager
def search_under_way(server):
    """A search whose last bytes are held back. Yields a function that sends them, if told to, and reads the answer."""
    request = server.build_request("POST", "/v1/libraries/default/search", files={"file": clip("tone", 1)})
    head = b"".join(b"%s: %s\r\n" % pair for pair in request.headers.raw)
    message = b"POST %s HTTP/1.1\r\n%s\r\n%s" % (request.url.raw_path, head, request.read())
    with connect(server) as connection, connection.makefile("rb") as answer:
        connection.sendall(message[:-99])

        def outcome(*, complete):
            connection.sendall(message[-99:] * complete)
            head, _, body = answer.read().partition(b"\r\n\r\n")
            return int(head.split()[1]), json.loads(body)

        yield outcome


def test_metrics_count_by_route_and_name_no_library(server):
    before = metrics(server)
    for _ in range(3):
        server.search("default", clip("tone"))
    server.search("private-name", clip("tone"))
    server.get("/private-name")
    server.request("PRIVATE", "/healthz")
    server.delete("/v1/admin/libraries/private-name")
    after = metrics(server)

    grown = {key[1:]: n - before.get(key, 0) for key, n in after.items() if key[0] == "soundalike_requests_total"}
    assert {key: n for key, n in grown.items() if n and key[1] != "/metrics"} == {
        ("POST", SEARCH, "200"): 3,
        ("POST", SEARCH, "404"): 1,
        ("GET", "other", "404"): 1,
        ("other", "/healthz", "405"): 1,
        ("DELETE", "other", "401"): 1,
    }
    timed = ("soundalike_request_duration_seconds_count", "POST", SEARCH)
    assert after[timed] - before.get(timed, 0) == 4
    assert not any(word in server.get("/metrics").text.lower() for word in ("private", "default"))


def test_from_elsewhere_probes_need_no_token_and_metrics_do(server):
    assert [server.get(path, headers=PROXIED).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert refusal(server.get("/metrics", headers=PROXIED)) == (401, "unauthorised")
    assert server.get("/metrics", headers=PROXIED | ADMIN).status_code == 200


def test_the_log_holds_no_token_and_no_control_character(tmp_path):
    with serving(tmp_path, read_token="read-secret") as server:
        server.get("/v1/libraries", params={"token": "in-query"}, headers=ADMIN | {"Cookie": "a=in-cookie"})
        server.get("/readyz")
        server.get(f"/v1/admin/{TOKEN}/read%2Dsecret", headers={"X-Forwarded-For": TOKEN})
        server.get("/a%0D%0A%1B[2J%7F%C2%9B%E2%80%AE%22")
        lines = [server.process.stdout.readline() for _ in range(3)]
    assert all(line.isascii() and line[:-1].isprintable() for line in lines)
    assert not any(word in "".join(lines) + server.log for word in ("secret", "in-query", "in-cookie"))
    assert [(entry["method"], entry["path"], entry["status"]) for entry in map(json.loads, lines)] == [
        ("GET", "/v1/libraries", 200),
        ("GET", "/v1/admin/[token]/[token]", 401),
        ("GET", '/a\r\n\x1b[2J\x7f\x9b\u202e"', 404),
    ]


def test_a_log_that_nobody_reads_holds_nothing_up(tmp_path):
    with serving(tmp_path) as server:
        # A pipe holds 64 KiB.
        assert {server.get("/" + "x" * 500).status_code for _ in range(200)} == {404}
        server.process.terminate()
        assert server.process.wait(60) == -signal.SIGTERM


def test_readiness_follows_the_database_and_liveness_does_not(tmp_path):
    with serving(tmp_path) as server, closing(sqlite3.connect(tmp_path / "soundalike.db")) as db:
        db.execute("ALTER TABLE jobs RENAME TO away")
        assert refusal(server.get("/readyz")) == (503, "busy")
        assert server.get("/healthz").status_code == 200
        assert metrics(server)["soundalike_database_up",] == 0
        db.execute("ALTER TABLE away RENAME TO jobs")
        assert server.get("/readyz").status_code == 200
        assert metrics(server)["soundalike_database_up",] == 1


def test_probes_of_a_database_that_hangs_share_one_question(store, monkeypatch):
    asked, released, read = [], threading.Event(), store.read

    def hanging():
        asked.append(True)
        released.wait()
        return read()

    async def probe():
        readiness = operations.Readiness(lambda: False)
        assert [await readiness.unfinished_jobs(store) for _ in range(3)] == [None] * 3
        assert len(asked) == 1
        released.set()
        monkeypatch.setattr(operations, "_PATIENCE_SECONDS", 60)
        assert await readiness.unfinished_jobs(store) == 0

    monkeypatch.setattr(store, "read", hanging)
    monkeypatch.setattr(operations, "_PATIENCE_SECONDS", 0.1)
    anyio.run(probe)


def test_sigterm_drains_then_finishes_searches_and_gives_up_on_the_endless(store, folder):
    run_index(store, folder)
    with serving(store.settings.data_dir, drain_seconds=2, shutdown_seconds=3) as server, ExitStack() as stack:
        finishing, endless = (stack.enter_context(search_under_way(server)) for _ in range(2))
        eventually(lambda: metrics(server)["soundalike_searches_under_way",] == 2)
        server.process.terminate()
        eventually(lambda: server.get("/readyz").status_code == 503)
        assert server.get("/healthz").status_code == server.get("/v1/libraries").status_code == 200

        def refuses_connections():
            try:
                server.get("/healthz")
            except httpx.TransportError:
                return True

        eventually(refuses_connections)
        status, answer = finishing(complete=True)
        assert (status, answer["results"][0]["path"]) == (200, "tone1.wav")
        status, answer = endless(complete=False)
        assert (status, answer["error"]["code"]) == (503, "busy")
        assert server.process.wait(60) == -signal.SIGTERM


def test_a_job_that_sigterm_interrupts_is_resumed(tmp_path):
    with socket.socket() as closed:  # While it waits for this scheduler, the job is certainly running.
        closed.bind(("127.0.0.1", 0))
        with serving(tmp_path, scheduler=f"127.0.0.1:{closed.getsockname()[1]}", scheduler_wait_seconds=600) as server:
            uid = server.submit("default", {"sounds.zip": zipped(clips(2))}).json()["id"]
            eventually(lambda: server.job(uid)["progress"]["stage"] == "analysing")
            assert metrics(server)["soundalike_jobs_unfinished",] == 1
            server.process.terminate()
            assert server.process.wait(60) == -signal.SIGTERM
    with serving(tmp_path) as server:
        job = server.finish(uid)
        assert (job["state"], job["report"]["added"]) == ("done", 6)
