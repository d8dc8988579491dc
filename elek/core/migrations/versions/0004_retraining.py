"""Labels that are set aside, and counts of scores."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "set_aside",
        sa.Column("subject", sa.String(32), primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
    )
    op.create_table(
        "score_counts",
        sa.Column("hour", sa.BigInteger, primary_key=True),
        sa.Column("bin", sa.Integer, primary_key=True),
        sa.Column("posts", sa.BigInteger, nullable=False),
    )
