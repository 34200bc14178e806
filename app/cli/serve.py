"""``soundalike serve``."""

import os
import shlex
import socket
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

import typer

from app.cli import options
from app.cli.index import index
from app.cli.output import say
from app.errors import InvalidInputError
from app.paths import shown


def serve(
    folder: Annotated[Path | None, typer.Argument(metavar="[FOLDER]", help="A folder to index first.")] = None,
    labels: options.Labels = None,
    columns: options.Columns = None,
    labels_from_folders: options.FromFolders = False,
    preset: options.Preset = None,
    encoders: options.Encoders = None,
    library: options.Library = "default",
    demo: Annotated[bool, typer.Option("--demo", help="Serve synthesised sounds, apart from your libraries.")] = False,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")] = 8000,
) -> None:
    """Serve every library over HTTP."""
    if demo and folder:
        raise InvalidInputError("give a folder or --demo, not both")
    if not (demo or folder) and (labels or columns or labels_from_folders or preset or encoders):
        raise InvalidInputError("labels, presets and encoders apply to a folder; name one")

    from app.api.guards import is_loopback
    from app.api.server import run_server
    from app.api.sign_in import Invitation
    from app.tokens import token

    if demo:
        _move_to_demo_store()
    with options.open_store() as store:
        settings = store.settings
    admin_token = token(settings, "admin")
    listener = _bind(host, port)
    clip = "CLIP"
    if demo:
        from app.demo import write_demo

        made = write_demo(settings.data_dir.with_name("demo-sounds"))
        folder, labels, clip = made.sounds, labels or [made.labels], shown(made.query)
        preset = preset or (None if encoders else "offline")
    if folder:
        index(folder, labels, columns, labels_from_folders, preset, encoders, library)

    # Output that is not a terminal may be kept in a log, which must never hold the token.
    invitation = Invitation() if is_loopback(host) and not sys.stderr.isatty() else None

    def announce() -> None:
        listener.listen()
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        say(f"Serving on {url} (the API is described at {url}/docs). Press Ctrl-C to stop.")
        page = f"{url}/?{urlencode({'library': library})}" if folder else f"{url}/"
        if invitation:
            say(
                f"Open the page, signed in (the link works once, on this machine, within {invitation.MINUTES} minutes):"
            )
            say(f"  {page}#code={invitation.issue()}")
        elif sys.stderr.isatty():
            say("Open the page, signed in:")
            say(f"  {page}#{urlencode({'token': admin_token})}")
        else:
            say(f"Open {page} and sign in with the token that `soundalike token` prints.")
        needs_token = not (is_loopback(host) or settings.public_read)
        header = ' -H "Authorization: Bearer $(soundalike token --read-only)"' * needs_token
        say("A search to try:")
        address = f"{url}/v1/libraries/{quote(library)}/search?limit=5"
        say(f"  curl{header} -F {shlex.quote(f'file=@{clip}')} {shlex.quote(address)}")

    run_server(settings, listener, host=host, on_ready=announce, invitation=invitation)


def _move_to_demo_store() -> None:
    """Give the demo a data folder of its own, so that its sounds never mix with the user's. The tokens stay."""
    from app.settings import PREFIX, load_settings
    from app.tokens import token

    settings = load_settings()
    os.environ[f"{PREFIX}ADMIN_TOKEN"] = token(settings, "admin")
    os.environ[f"{PREFIX}READ_TOKEN"] = token(settings, "read")
    os.environ[f"{PREFIX}DATA_DIR"] = str(settings.data_dir / "demo")
    os.environ.pop(f"{PREFIX}DATABASE_URL", None)
    os.environ.pop(f"{PREFIX}SCHEDULER", None)


def _bind(host: str, port: int) -> socket.socket:
    """Take the port before indexing, so that a clash shows at once. Connections are refused until it listens."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise InvalidInputError(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}") from error
    return listener
