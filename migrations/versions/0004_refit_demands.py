"""Let a change demand a full fit, even if it leaves the labels as the last fit saw them."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("libraries", sa.Column("fit_demanded_at", sa.BigInteger))
