"""Create the store."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def create(
    table: str,
    *constraints: sa.Constraint,
    required: dict[str, Any],
    optional: dict[str, Any],
    owners: dict[str, str] | None = None,
    key: tuple[str, ...] = ("id",),
    indexed: tuple[str, ...] = (),
    **options: Any,
) -> None:
    """Create a table whose rows are deleted with their ``owners``, given as column and owning table."""
    owners = owners or {}
    required = ({"id": ID} if "id" in key else {}) | dict.fromkeys(owners, ID) | required
    op.create_table(
        table,
        *(sa.Column(name, kind, nullable=name in optional) for name, kind in (required | optional).items()),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        *(
            sa.ForeignKeyConstraint([name], [f"{owner}.id"], name=f"fk_{table}_{name}", ondelete="CASCADE")
            for name, owner in owners.items()
        ),
        *constraints,
        **options,
    )
    for name in (*owners, *indexed):
        if name not in key:
            op.create_index(f"ix_{table}_{name}", table, [name])


def upgrade() -> None:
    text, big, real, flag, blob = sa.Text, sa.BigInteger, sa.Double, sa.Boolean, sa.LargeBinary
    facts = {"duration": real, "category": text, "media_type": text}
    stamp = {"size": big, "mtime_ns": big}
    span = {"start": real, "end": real}

    create(
        "libraries",
        sa.UniqueConstraint("name", name="uq_libraries_name"),
        required=dict.fromkeys(("name", "uid", "preset", "requested_preset", "analysis_key"), text) | {"revision": big},
        optional={"model_revision": big, "model_file": text, "model_key": text, "model_preset": text}
        | {"accuracy": real, "tested": sa.Integer},
        sqlite_autoincrement=True,
    )
    create("folders", owners={"library_id": "libraries"}, required={"path": blob}, optional={})
    create(
        "sounds",
        owners={"library_id": "libraries", "folder_id": "folders"},
        required={"content_hash": text, "path": blob, "keywords": sa.JSON}
        | dict.fromkeys(("missing", "curated", "confirmed"), flag)
        | stamp
        | facts,
        optional={"description": text},
        indexed=("content_hash",),
        sqlite_autoincrement=True,
    )
    create(
        "analyses",
        sa.UniqueConstraint("content_hash", "analysis_key", name="uq_analyses_content_hash"),
        sa.ForeignKeyConstraint(["held_by"], ["libraries.id"], name="fk_analyses_held_by", ondelete="SET NULL"),
        required={"content_hash": text, "analysis_key": text, **facts},
        optional={"warnings": sa.JSON, "held_by": ID},
        indexed=("held_by",),
    )
    create(
        "windows",
        owners={"analysis_id": "analyses"},
        key=("analysis_id", "position"),
        required={"position": sa.Integer, **span, "category": text, "data": blob},
        optional={},
    )
    create(
        "labels",
        owners={"sound_id": "sounds"},
        required={"name": text, "origin": text, "subject": text},
        optional=span | {"renamed_from": text},
    )
    create("rejections", owners={"sound_id": "sounds"}, required={"name": text}, optional={})
    create(
        "edits",
        owners={"library_id": "libraries", "sound_id": "sounds"},
        required={"kind": text, "summary": text, "before": sa.JSON},
        optional={"sound_id": ID},
    )
    create(
        "predictions",
        owners={"sound_id": "sounds"},
        key=("sound_id",),
        required={"suspect": flag},
        optional={"label": text, "confidence": real},
    )
    create("skips", owners={"folder_id": "folders"}, required={"path": blob, "reason": text}, optional=stamp)
    create(
        "label_warnings",
        owners={"library_id": "libraries"},
        required={"origin": text, "path": text, "reason": text},
        optional={},
    )
    create(
        "jobs",
        sa.UniqueConstraint("uid", name="uq_jobs_uid"),
        required=dict.fromkeys(("state", "uid", "library", "stage"), text)
        | {"request": sa.JSON, "done": sa.Integer, "total": sa.Integer},
        optional={"report": sa.JSON, "error": sa.JSON},
        indexed=("state",),
    )
