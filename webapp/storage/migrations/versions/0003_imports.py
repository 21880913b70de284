"""The files of each import, and the rules' wording."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "archive",
        sa.Column("source", sa.String, primary_key=True),
        sa.Column("date", sa.String, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.Column("fault", sa.String, nullable=False),
    )
    op.create_table(
        "wording",
        sa.Column("edition", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("faction", sa.String, primary_key=True),
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("source", sa.String, nullable=False),
        sa.Column("html", sa.String, nullable=False),
    )
