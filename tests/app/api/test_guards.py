import asyncio
import socket

import httpx
import pytest
from starlette.responses import Response

from app.api.guards import Guard
from app.settings import Settings
from app.store.database import Store
from tests.app.product import ADMIN, TOKEN, clip, clips, eventually, refusal, samples, serving, wav

READER = {"Authorization": "Bearer reader"}
READ, WRITE = ("GET", "/v1/libraries"), ("DELETE", "/v1/admin/libraries/x")
SEARCH = ("POST", "/v1/libraries/x/search")


@pytest.mark.parametrize(
    ("listening", "options", "call", "headers", "status"),
    [
        ("127.0.0.1", {}, READ, {}, 200),
        ("::1", {}, READ, {"Host": "[::1]:8000"}, 200),
        ("127.0.0.1", {}, READ, {"Host": "rebound.test"}, 403),
        ("127.0.0.1", {}, READ, {"Host": "localhost.rebound.test"} | ADMIN, 403),
        ("127.0.0.1", {}, READ, {"Host": "rebound.test@localhost"}, 403),
        ("127.0.0.1", {}, WRITE, {}, 401),
        ("127.0.0.1", {}, WRITE, {"Authorization": "Bearer wrong"}, 401),
        ("127.0.0.1", {}, WRITE, {"Authorization": "Bearer caf\xe9".encode("latin-1")}, 401),
        ("127.0.0.1", {}, WRITE, {"Authorization": TOKEN}, 401),
        ("127.0.0.1", {}, WRITE, READER, 403),
        ("127.0.0.1", {}, WRITE, ADMIN, 200),
        ("127.0.0.1", {}, WRITE, ADMIN | {"Origin": "http://localhost:8000"}, 200),
        ("127.0.0.1", {}, WRITE, ADMIN | {"Origin": "http://localhost:9000"}, 403),
        ("127.0.0.1", {}, SEARCH, {"Origin": "https://other.test"}, 403),
        ("127.0.0.1", {}, SEARCH, {"Origin": "null"}, 403),
        ("127.0.0.1", {}, SEARCH, {"Sec-Fetch-Site": "cross-site"}, 403),
        ("127.0.0.1", {"allowed_hosts": ["proxy.test"]}, READ, {"Host": "proxy.test"}, 401),
        ("127.0.0.1", {"allowed_hosts": ["proxy.test"]}, READ, {"Host": "proxy.test"} | READER, 200),
        ("127.0.0.1", {}, READ, {"X-Forwarded-For": "192.0.2.1"}, 401),
        ("0.0.0.0", {}, READ, {}, 401),
        ("0.0.0.0", {}, SEARCH, {}, 401),
        ("0.0.0.0", {}, ("GET", "/healthz"), {}, 200),
        ("0.0.0.0", {}, READ, READER | {"Host": "any.test"}, 200),
        ("0.0.0.0", {}, READ, ADMIN, 200),
        ("0.0.0.0", {"public_read": True}, SEARCH, {}, 200),
        ("0.0.0.0", {"public_read": True}, WRITE, {}, 401),
    ],
)
def test_who_may_ask(tmp_path, listening, options, call, headers, status):
    """The guard is called in this process: no socket is opened."""
    settings = Settings(data_dir=tmp_path, admin_token=TOKEN, read_token="reader", **options)
    transport = httpx.ASGITransport(Guard(Response(), settings=settings, host=listening))
    client = httpx.AsyncClient(transport=transport, base_url="http://localhost:8000")
    assert asyncio.run(client.request(*call, headers=headers)).status_code == status


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_query_bytes": 200_000, "max_upload_bytes": 500_000, "max_upload_files": 5}
    lengths = {"max_query_seconds": 2, "max_sound_seconds": 4}
    with serving(
        tmp_path_factory.mktemp("data"), max_queued_searches=1, max_queued_jobs=1, **limits, **lengths
    ) as server:
        server.report = server.ingest("default", {f"{n}.wav": wav(samples("tone", n, n)) for n in (1, 3, 5)})["report"]
        yield server


def begin(server, path, length, headers):
    """Send a request's head to the test's own server, and none of its body."""
    connection = socket.create_connection((server.base_url.host, server.base_url.port), timeout=30)
    fields = {
        "Host": "localhost",
        "Content-Length": length,
        "Content-Type": "multipart/form-data; boundary=b",
    } | headers
    connection.sendall(
        (f"POST {path} HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in fields.items()) + "\r\n").encode()
    )
    return connection


@pytest.mark.parametrize(
    ("path", "length", "headers", "status"),
    [
        ("/v1/admin/libraries/x/ingest", 1000, {}, b"401"),
        ("/v1/admin/libraries/x/ingest", 500_001, ADMIN, b"413"),
        ("/v1/libraries/default/search", 200_001, {}, b"413"),
    ],
)
def test_token_and_size_are_checked_before_the_body(strict, path, length, headers, status):
    with begin(strict, path, length, headers) as connection:
        assert connection.recv(100).split()[1] == status


def test_a_body_of_undeclared_length_is_cut_off(strict):
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    answer = strict.post("/v1/libraries/default/search", content=iter([head, bytes(300_000)]), headers=headers)
    assert refusal(answer) == (413, "too_large")
    label = strict.put("/v1/admin/libraries/default/sounds/1/label", content=iter([bytes(100_000)]), headers=ADMIN)
    assert refusal(label) == (413, "too_large")


def test_decoded_length_and_number_of_files(strict):
    assert [problem["path"] for problem in strict.report["skipped"]] == ["5.wav"]
    long, similar = (
        wav(samples("tone", 0, 3)),
        f"/v1/libraries/default/sounds/{strict.sounds('default')['3.wav']['id']}/similar",
    )
    assert refusal(strict.search("default", long)) == refusal(strict.get(similar)) == (413, "too_large")
    assert strict.search("default", long, start=1.5).is_success
    assert strict.get(similar, params={"start": 1.5}).is_success
    assert refusal(strict.submit("default", clips(2))) == (413, "too_large")


def test_a_full_queue_of_searches_says_when_to_come_back(strict):
    similar = "/v1/libraries/default/sounds/1/similar"
    with begin(strict, "/v1/libraries/default/search", 1000, {"Expect": "100-continue"}) as connection:
        assert connection.recv(100).split()[1] == b"100"
        answer = strict.get(similar)
        assert (refusal(answer), answer.headers["retry-after"]) == ((503, "busy"), "1")
    eventually(lambda: strict.get(similar).is_success)


def test_a_full_queue_of_jobs_says_when_to_come_back(strict):
    with Store(Settings(data_dir=strict.data_dir)) as store, store.lock("index", "held"):
        uid = strict.submit("held", {"a.wav": clip("tone")}).json()["id"]
        answer = strict.submit("other", {"a.wav": clip("tone")})
        assert (refusal(answer), answer.headers["retry-after"]) == ((503, "busy"), "1")
    assert strict.finish(uid)["state"] == "done"
