"""Pair the database with its data folder, and make PostgreSQL sort text as SQLite does."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TEXT = {
    "libraries": "name uid preset requested_preset analysis_key model_file model_key model_preset",
    "sounds": "content_hash category media_type description",
    "analyses": "content_hash analysis_key category media_type",
    "windows": "category",
    "labels": "name origin subject renamed_from",
    "rejections": "name",
    "edits": "kind summary",
    "predictions": "label",
    "skips": "reason",
    "label_warnings": "origin path reason",
    "jobs": "state uid library stage",
    "pairing": "uid",
}


def upgrade() -> None:
    op.create_table(
        "pairing",
        sa.Column("uid", sa.Text, nullable=False),
        sa.Column("changes", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("uid", name="pk_pairing"),
    )
    if op.get_bind().dialect.name == "postgresql":
        for table, columns in TEXT.items():
            for column in columns.split():
                op.alter_column(table, column, type_=sa.Text(collation="C"))
        op.execute("ALTER TABLE windows ALTER data SET STORAGE EXTERNAL")  # Vectors do not compress, so do not try.
