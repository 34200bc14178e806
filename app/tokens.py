"""The two bearer tokens: from the settings, or made on first use and kept for the data folder's owner."""

import secrets
from typing import Literal

from filelock import FileLock

from app.paths import written_atomically
from app.settings import Settings


def token(settings: Settings, role: Literal["admin", "read"]) -> str:
    configured = settings.admin_token if role == "admin" else settings.read_token
    if configured and (value := configured.get_secret_value().strip()):
        return value
    path = settings.data_dir / f"{role}-token"
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(settings.data_dir / "locks" / "tokens"):
        if not path.exists() or not path.read_text().strip():
            with written_atomically(path) as partial:
                partial.touch(mode=0o600)
                partial.write_text(secrets.token_hex(24) + "\n")
        return path.read_text().strip()
