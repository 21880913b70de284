"""Short links."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "link",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("query", sa.String, nullable=False),
        sa.Column("date", sa.String, nullable=False),
        sa.Column("destroyed", sa.Float, nullable=False),
        sa.Column("models_slain", sa.Float, nullable=False),
        sa.Column("wounds_lost", sa.Float, nullable=False),
    )
