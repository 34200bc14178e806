import time
from email.utils import formatdate

import pytest

from app.client import Client, is_local
from app.errors import InvalidInputError, ServiceError
from tests.stand_in import failure, stand_in

FOUND = 200, {"query": {"category": "other", "labels": []}, "results": []}, {}


@pytest.fixture
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def test_a_search_sends_the_clip_but_not_its_name(tmp_path):
    (tmp_path / "dog.wav").write_bytes(b"woof")
    with stand_in(lambda _: FOUND) as (url, received), Client(f"{url}/behind/", token="secret\n") as client:
        assert client.search("../a b?", tmp_path / "dog.wav", limit=3, start=0).query.category == "other"
    (request,) = received
    assert request.path == "/behind/v1/libraries/%2E%2E%2Fa%20b%3F/search"
    assert (request.query, request.parts) == ({"limit": "3", "start": "0"}, {"file": ("query", b"woof")})
    assert request.headers["Authorization"] == "Bearer secret"


def test_a_busy_service_gets_the_whole_upload_again(tmp_path, pauses):
    (tmp_path / "a.wav").write_bytes(b"woof")
    later = formatdate(time.time() + 100, usegmt=True)
    answers = [failure(429, "busy", {"Retry-After": "2"}), failure(503, "busy", {"Retry-After": later}), FOUND]
    with stand_in(lambda _: answers.pop(0)) as (url, received), Client(url) as client:
        client.search("a", tmp_path / "a.wav")
    assert pauses == [2, pytest.approx(100, abs=30)]
    assert [request.parts["file"][1] for request in received] == [b"woof"] * 3


def test_patience_runs_out(pauses):
    busy = failure(503, "the queue is full", {"Retry-After": "4"})
    with stand_in(lambda _: busy) as (url, _), Client(url, patience=10) as client:
        with pytest.raises(ServiceError, match="the queue is full"):
            client.check_health()
        assert pauses == [4, 4]


@pytest.mark.parametrize(
    ("answer", "status", "code", "message"),
    [
        (failure(404, "no such job"), 404, "code_404", "^no such job$"),
        ((503, "<html>", {"Retry-After": "soon"}), 503, "bad_answer", "answered 503"),
        ((200, [], {}), 502, "bad_answer", "does not answer like Soundalike"),
        ((200, {"state": "failed", **failure(507, "the disk is full")[1]}, {}), 502, "code_507", "the disk is full"),
    ],
)
def test_failures_name_their_cause(answer, status, code, message):
    with stand_in(lambda _: answer) as (url, _), Client(url) as client:
        with pytest.raises(ServiceError, match=message) as caught:
            client.wait(1)
        assert (caught.value.status, caught.value.code) == (status, code)


def test_a_service_that_has_stopped():
    with stand_in(lambda _: FOUND) as (url, _):
        client = Client(url)
    with client, pytest.raises(ServiceError, match=f"no answer from {url}"):
        client.check_health()


def test_the_listing_follows_the_cursor():
    def page(request):
        at = int(request.query.get("cursor", 0))
        unknown = dict.fromkeys(["category", "label", "label_source", "confidence"])
        return 200, {"items": [{"id": at, "path": "a", "duration": 1, **unknown}], "next": ["1", "2", None][at]}, {}

    with stand_in(page) as (url, _), Client(url) as client:
        assert [sound.id for sound in client.sounds("a")] == [0, 1, 2]


def test_loopback_traffic_avoids_the_proxy(monkeypatch):
    with stand_in(lambda _: FOUND) as (proxy, proxied), stand_in(lambda _: FOUND) as (url, received):
        for name in ("NO_PROXY", "no_proxy", "http_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTP_PROXY", proxy)
        with Client(url) as client:
            client.check_health()
    assert (len(proxied), len(received)) == (0, 1)


def test_which_addresses_are_local():
    assert all(map(is_local, ["localhost:8000", "http://127.0.0.2", "http://[::1]:80", "HTTP://LOCALHOST"]))
    assert not any(map(is_local, ["http://localhost.example", "http://127.0.0.1@sounds.example", "192.0.2.1"]))


@pytest.mark.parametrize("url", ["", "ftp://localhost", "http://localhost:port", "http://localhost:99999"])
def test_a_malformed_address(url):
    with pytest.raises(InvalidInputError, match="not the address"):
        Client(url)
