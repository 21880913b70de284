"""The catalogue's tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _text(*names: str, key: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.String, nullable=False, primary_key=key) for name in names]


def _edition() -> sa.Column[int]:
    return sa.Column("edition", sa.Integer, primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table("stamp", *_text("source", key=True), *_text("fingerprint", "date"))
    op.create_table("faction", *_text("source", "id", key=True), *_text("data"))
    op.create_table(
        "datasheet",
        *_text("source", key=True),
        _edition(),
        *_text("id", key=True),
        *_text("name", "faction", "mode", "data"),
    )
    op.create_table(
        "detachment", *_text("source", key=True), _edition(), *_text("faction", "id", key=True), *_text("data")
    )
    op.create_table(
        "rule",
        *_text("source", key=True),
        _edition(),
        *_text("faction", "id", key=True),
        sa.Column("position", sa.Integer, nullable=False),
        *_text("group", "name", "status", "names", "data"),
    )
    op.create_index("rule_by_faction", "rule", ["edition", "faction"])
