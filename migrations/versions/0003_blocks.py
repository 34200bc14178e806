"""Count changes block by block, and find a library's missing sounds without reading the others."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "blocks",
        sa.Column("library_id", ID, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("number", "files", "labels")),
        sa.PrimaryKeyConstraint("library_id", "number", name="pk_blocks"),
        sa.ForeignKeyConstraint(["library_id"], ["libraries.id"], name="fk_blocks_library_id", ondelete="CASCADE"),
    )
    op.execute("INSERT INTO blocks SELECT DISTINCT library_id, id / 4096, 0, 0 FROM sounds")
    op.create_index("ix_sounds_missing", "sounds", ["library_id", "missing", "id"])
