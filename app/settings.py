"""Everything that can be configured, read from ``SOUNDALIKE_*`` variables."""

import os
from pathlib import Path
from typing import Annotated

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.errors import InvalidInputError
from app.paths import real_path
from retrieval.threads import cores

PREFIX = "SOUNDALIKE_"
MIB = 1 << 20
GIB = 1 << 30


def _split(separator: str) -> BeforeValidator:
    def split(value: object) -> object:
        return [part.strip() for part in value.split(separator) if part.strip()] if isinstance(value, str) else value

    return BeforeValidator(split)


Folder = Annotated[Path, AfterValidator(lambda path: real_path(path.expanduser()))]


class Settings(BaseSettings):
    """``docs/settings.md`` describes each field."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Folder = Field(default_factory=lambda: user_data_path("soundalike"))
    cache_dir: Folder = Field(default_factory=lambda: user_cache_path("soundalike"))
    database_url: SecretStr | None = None

    admin_token: SecretStr | None = None
    read_token: SecretStr | None = None
    public_read: bool = False
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, _split(",")] = ()
    ingest_roots: Annotated[tuple[Folder, ...], NoDecode, _split(os.pathsep)] = ()

    workers: PositiveInt | None = None
    query_workers: PositiveInt | None = None
    stall_seconds: PositiveFloat = 60
    scheduler: str | None = None
    scheduler_wait_seconds: PositiveFloat = 30

    request_log: bool = True
    drain_seconds: NonNegativeInt = 0
    shutdown_seconds: PositiveInt = 20

    max_query_bytes: PositiveInt = 512 * MIB
    max_query_seconds: PositiveFloat = 2 * 3600
    max_sound_seconds: PositiveFloat = 7 * 24 * 3600
    max_upload_bytes: PositiveInt = 8 * GIB
    max_unpacked_bytes: PositiveInt = 32 * GIB
    max_upload_files: PositiveInt = 100_000
    max_queued_searches: PositiveInt = 64
    max_queued_jobs: PositiveInt = 32

    # Counting cores takes an import that most commands can do without.
    @property
    def processes(self) -> int:
        return self.workers or cores()

    @property
    def query_processes(self) -> int:
        return self.query_workers or min(cores(), 4)


def load_settings() -> Settings:
    """Read the environment, naming the first variable that makes no sense."""
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInputError(f"{PREFIX}{str(problem['loc'][0]).upper()}: {problem['msg']}") from None
