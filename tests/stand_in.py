"""An HTTP server on loopback whose answers a test decides."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def parts(self):
        """The multipart body, as {field: (file name, bytes)}."""
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        return {
            part.get_param("name", header="content-disposition"): (part.get_filename(), part.get_payload(decode=True))
            for part in message_from_bytes(head + self.body, policy=policy.HTTP).iter_parts()
        }


def failure(status, message, headers=None):
    return status, {"error": {"code": f"code_{status}", "message": message}}, headers or {}


@contextmanager
def stand_in(answer):
    """Yield the address and the requests received. ``answer(request)`` gives a status, a JSON body and headers."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, path, dict(parse_qsl(query)), dict(self.headers), body)
            received.append(request)
            status, content, headers = answer(request)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if content is None else json.dumps(content).encode())

        do_GET = do_POST = do_DELETE = respond

        def log_message(self, *_):
            """Keep the test's output quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()
