import os
import pty
import re
import socket
import subprocess

from app.api import sign_in
from tests.app.product import COMMAND, TOKEN, refusal, serving


def test_a_log_gets_a_code_that_works_once_and_never_the_token(tmp_path):
    with serving(tmp_path) as server:
        printed = ""
        while not (link := re.search(r"#code=(\w+)\n", printed)):
            printed += server.process.stderr.readline()
        body = {"code": link[1]}
        assert refusal(server.post("/v1/sign-in", json={"code": "é"})) == (403, "forbidden")
        assert server.post("/v1/sign-in", json=body, headers={"X-Forwarded-For": "127.0.0.1"}).is_client_error
        assert server.post("/v1/sign-in", json=body).json() == {"token": TOKEN}
        assert refusal(server.post("/v1/sign-in", json=body)) == (403, "forbidden")
    assert TOKEN not in printed + server.log


def test_a_code_expires(monkeypatch):
    invitation = sign_in.Invitation()
    assert not invitation.redeem("")
    code, later = invitation.issue(), sign_in.time.time() + 60 * invitation.MINUTES + 1
    monkeypatch.setattr(sign_in.time, "time", lambda: later)
    assert not invitation.redeem(code)


def test_a_terminal_gets_the_token(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    screen, terminal = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SOUNDALIKE_")}
    own = {"SOUNDALIKE_DATA_DIR": str(tmp_path), "SOUNDALIKE_ADMIN_TOKEN": "a+b&c", "SOUNDALIKE_QUERY_WORKERS": "1"}
    process = subprocess.Popen([*COMMAND, "serve", "--port", str(port)], env=inherited | own, stderr=terminal)
    os.close(terminal)
    try:
        with os.fdopen(screen) as lines:
            assert next(line for line in lines if "#" in line).strip() == f"http://127.0.0.1:{port}/#token=a%2Bb%26c"
    finally:
        process.terminate()
        process.wait()
