"""The catalogue is read whole, so its tables need no columns to search by. The next start fills them again."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _text(*names: str, key: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.String, nullable=False, primary_key=key) for name in names]


def _number(name: str, key: bool = True) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, nullable=False, primary_key=key, autoincrement=False)


def upgrade() -> None:
    for table in ("faction", "datasheet", "detachment", "rule", "wording"):
        op.drop_table(table)
    op.create_table("faction", *_text("id", key=True), *_text("data"))
    imported = sa.Column("imported", sa.Boolean, nullable=False)
    op.create_table("datasheet", _number("edition"), *_text("id", key=True), imported, *_text("data"))
    op.create_table("detachment", _number("edition"), *_text("faction", "id", key=True), *_text("data"))
    op.create_table(
        "rule", _number("position"), _number("edition", key=False), *_text("faction", "group", "name", "data")
    )
    op.create_table("wording", _number("edition"), *_text("faction", "id", key=True), *_text("html"))
