"""Who may ask, from where, and how much they may send: all settled before any of a body is read."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import error_response
from app.errors import ForbiddenError, SoundalikeError, TooLargeError, UnauthorisedError
from app.settings import Settings
from app.tokens import token

_PUBLIC_PATHS = frozenset({"/", "/healthz", "/readyz", "/docs", "/openapi.json"})
_SMALL_BODY = 64 * 1024


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_direct(headers: Headers) -> bool:
    """Whether a request names this machine and met no proxy. One that came through a proxy may be from anywhere."""
    proxied = "x-forwarded-for" in headers or "forwarded" in headers
    return not proxied and is_loopback(_host_name(headers.get("host", "")))


class Guard:
    """ASGI middleware. ``host`` is the address that the server listens on."""

    def __init__(self, app: ASGIApp, *, settings: Settings, host: str) -> None:
        self._app = app
        self._settings = settings
        self._on_loopback = is_loopback(host)
        self._allowed_hosts = {_host_name(name) for name in settings.allowed_hosts} - {""}
        self._admin_token = token(settings, "admin").encode()
        self._read_token = token(settings, "read").encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, limit = Headers(scope=scope), self._body_limit(scope["path"])
        too_large = f"the request is larger than {limit} bytes"
        try:
            self._check_source(scope["method"], headers)
            self._check_token(scope["path"], headers)
            if int(headers.get("content-length", 0)) > limit:
                raise TooLargeError(too_large)
        except SoundalikeError as error:
            return await error_response(error)(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)  # FastAPI would turn any other exception into a 400.
            return message

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                answer = MutableHeaders(scope=message)
                answer["X-Content-Type-Options"] = "nosniff"
                if not self._settings.public_read:
                    answer["Cross-Origin-Resource-Policy"] = "same-site"
            await send(message)

        return await self._app(scope, receive_within_limit, send_guarded)

    def _body_limit(self, path: str) -> int:
        if path.endswith(("/search", "/classify", "/clip", "/spectrogram")):
            return self._settings.max_query_bytes
        return self._settings.max_upload_bytes if path.endswith(("/ingest", "/restore")) else _SMALL_BODY

    def _check_source(self, method: str, headers: Headers) -> None:
        host = _host_name(headers.get("host", ""))
        if self._on_loopback and not (is_loopback(host) or host in self._allowed_hosts):
            raise ForbiddenError("the Host header names another machine; see SOUNDALIKE_ALLOWED_HOSTS")
        if method in ("GET", "HEAD"):
            return
        origin = headers.get("origin", "").partition("://")[2].lower()
        own = origin == headers.get("host", "").lower() or _host_name(origin) in self._allowed_hosts
        if ("origin" in headers and not own) or headers.get("sec-fetch-site") == "cross-site":
            raise ForbiddenError("requests from other sites' pages are refused")

    def _check_token(self, path: str, headers: Headers) -> None:
        admin = path.startswith("/v1/admin")
        local = self._on_loopback and is_direct(headers)
        public = path in _PUBLIC_PATHS or path.startswith("/web/")
        if public or (not admin and (local or self._settings.public_read)):
            return
        scheme, _, value = headers.get("authorization", "").partition(" ")
        offered = value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
        if secrets.compare_digest(offered, self._admin_token):
            return
        if not secrets.compare_digest(offered, self._read_token):
            cause = "the token is wrong" if offered else "this call needs the header 'Authorization: Bearer TOKEN'"
            raise UnauthorisedError(f"{cause}; `soundalike token` prints the token")
        if admin:
            raise ForbiddenError("the read-only token cannot make admin calls")


def _host_name(authority: str) -> str:
    try:
        return "" if "@" in authority else urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""
