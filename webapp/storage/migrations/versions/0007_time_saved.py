"""When each item was saved. Those that are already there count as saved now."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
    for table in ("army", "own_unit", "link"):
        op.add_column(table, sa.Column("saved", sa.String, nullable=False, server_default=now))
