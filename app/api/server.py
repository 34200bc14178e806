"""Run the API, and stop it in bounded time."""

import os
import socket
import threading
from collections.abc import Callable

import uvicorn
from threadpoolctl import threadpool_limits

from app.api.application import create_api
from app.api.sign_in import Invitation
from app.settings import Settings

_CLEANUP_SECONDS = 5


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A database that hangs would hold up the clean-up for ever. The store is made to survive a kill.
        allowed = self.config.timeout_lame_duck + (self.config.timeout_graceful_shutdown or 0) + _CLEANUP_SECONDS
        deadline = threading.Timer(allowed, os._exit, [1])
        deadline.daemon = True
        deadline.start()
        await super().shutdown(sockets)


def run_server(
    settings: Settings,
    listener: socket.socket,
    *,
    host: str,
    on_ready: Callable[[], None],
    invitation: Invitation | None,
) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    api = create_api(
        settings, host=host, on_ready=on_ready, is_stopping=lambda: server.should_exit, invitation=invitation
    )
    config = uvicorn.Config(
        api,
        log_level="warning",
        access_log=False,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )
    server: _Server = _Server(config)
    with threadpool_limits(1):  # Searches run side by side, so each keeps to one thread.
        server.run([listener])
