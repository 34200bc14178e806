"""The tables. ``docs/store.md`` explains them, and ``migrations/`` creates them."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    UniqueConstraint,
)

from app.store.columns import FilePath, Token, Words

HEAD = "0004"
"""The newest migration. Knowing it saves importing Alembic on every start."""

MAX_ID = (1 << 63) - 1

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

_ID = BigInteger().with_variant(Integer, "sqlite")


def _id() -> Column[int]:
    return Column("id", _ID, primary_key=True)


def _owner(name: str, table: str, *, key: bool = False) -> Column[int]:
    parent = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, _ID, parent, nullable=False, primary_key=key, index=not key)


def _required(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind) for name, kind in types.items()]


libraries = Table(
    "libraries",
    metadata,
    _id(),
    *_required(name=Words, uid=Token, preset=Words, requested_preset=Words, analysis_key=Words, revision=BigInteger),
    *_optional(model_revision=BigInteger, model_file=Token, model_key=Token, model_preset=Words),
    *_optional(accuracy=Double, tested=Integer, fit_demanded_at=BigInteger),
    UniqueConstraint("name"),
    sqlite_autoincrement=True,
)

folders = Table("folders", metadata, _id(), _owner("library_id", "libraries"), *_required(path=FilePath))

sounds = Table(
    "sounds",
    metadata,
    _id(),
    _owner("library_id", "libraries"),
    _owner("folder_id", "folders"),
    Column("content_hash", Token, nullable=False, index=True),
    *_required(
        path=FilePath, size=BigInteger, mtime_ns=BigInteger, missing=Boolean, curated=Boolean, confirmed=Boolean
    ),
    *_required(duration=Double, category=Token, media_type=Token, keywords=JSON),
    *_optional(description=Words),
    Index("ix_sounds_missing", "library_id", "missing", "id"),
    sqlite_autoincrement=True,
)

blocks = Table(
    "blocks",
    metadata,
    _owner("library_id", "libraries", key=True),
    Column("number", BigInteger, primary_key=True),
    *_required(files=BigInteger, labels=BigInteger),
)

analyses = Table(
    "analyses",
    metadata,
    _id(),
    *_required(content_hash=Token, analysis_key=Words, duration=Double, category=Token, media_type=Token),
    Column("warnings", JSON(none_as_null=True)),
    Column("held_by", _ID, ForeignKey("libraries.id", ondelete="SET NULL"), index=True),
    UniqueConstraint("content_hash", "analysis_key"),
)

windows = Table(
    "windows",
    metadata,
    _owner("analysis_id", "analyses", key=True),
    Column("position", Integer, primary_key=True),
    *_required(start=Double, end=Double, category=Token, data=LargeBinary),
)

labels = Table(
    "labels",
    metadata,
    _id(),
    _owner("sound_id", "sounds"),
    *_required(name=Words, origin=Words, subject=Words),
    *_optional(start=Double, end=Double, renamed_from=Words),
)

rejections = Table("rejections", metadata, _id(), _owner("sound_id", "sounds"), *_required(name=Words))

edits = Table(
    "edits",
    metadata,
    _id(),
    _owner("library_id", "libraries"),
    Column("sound_id", _ID, ForeignKey("sounds.id", ondelete="CASCADE"), index=True),
    *_required(kind=Token, summary=Words, before=JSON),
)

predictions = Table(
    "predictions",
    metadata,
    _owner("sound_id", "sounds", key=True),
    *_optional(label=Words, confidence=Double),
    *_required(suspect=Boolean),
)

skips = Table(
    "skips",
    metadata,
    _id(),
    _owner("folder_id", "folders"),
    *_required(path=FilePath, reason=Words),
    *_optional(size=BigInteger, mtime_ns=BigInteger),
)

label_warnings = Table(
    "label_warnings",
    metadata,
    _id(),
    _owner("library_id", "libraries"),
    *_required(origin=Words, path=Words, reason=Words),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    Column("state", Token, nullable=False, index=True),
    *_required(uid=Token, library=Words, request=JSON, stage=Token, done=Integer, total=Integer),
    *_optional(report=JSON(none_as_null=True), error=JSON(none_as_null=True)),
    UniqueConstraint("uid"),
)

pairing = Table("pairing", metadata, Column("uid", Token, primary_key=True), *_required(changes=BigInteger))
