"""The tables. Each `data` column holds the JSON of a value that the catalogue knows how to read."""

from datetime import UTC, datetime

from sqlmodel import Field, SQLModel

BUILT_IN = "built-in"


class Stamp(SQLModel, table=True):
    """Marks which state of a source the catalogue holds."""

    source: str = Field(primary_key=True)
    fingerprint: str
    date: str


class FactionRow(SQLModel, table=True):
    __tablename__ = "faction"

    id: str = Field(primary_key=True)
    data: str


class DatasheetRow(SQLModel, table=True):
    __tablename__ = "datasheet"

    edition: int = Field(primary_key=True)
    id: str = Field(primary_key=True)
    imported: bool
    """Whether only an import brings it."""
    data: str


class DetachmentRow(SQLModel, table=True):
    __tablename__ = "detachment"

    edition: int = Field(primary_key=True)
    faction: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    data: str


class RuleRow(SQLModel, table=True):
    __tablename__ = "rule"

    position: int = Field(primary_key=True)
    edition: int
    faction: str
    group: str
    name: str
    data: str


class ArchiveRow(SQLModel, table=True):
    """An import's files, as a zip."""

    __tablename__ = "archive"

    source: str = Field(primary_key=True)
    date: str
    data: bytes
    fault: str
    """Why this version cannot read them, if it cannot."""


class WordingRow(SQLModel, table=True):
    """A rule's imported wording, already sanitised."""

    __tablename__ = "wording"

    edition: int = Field(primary_key=True)
    faction: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    html: str


class SavedItem(SQLModel):
    id: str = Field(primary_key=True)
    version: int
    saved: str = Field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f"))


class ArmyRow(SavedItem, table=True):
    __tablename__ = "army"

    data: str


class OwnUnitRow(SavedItem, table=True):
    __tablename__ = "own_unit"

    name: str
    faction: str
    data: str


class LinkRow(SavedItem, table=True):
    """A matchup in that version of the link form, and its odds on the day that it was first shared."""

    __tablename__ = "link"

    query: str
    date: str
    destroyed: float
    models_slain: float
    wounds_lost: float


class GameRow(SavedItem, table=True):
    """A game's first state."""

    __tablename__ = "game"

    data: str


class MoveRow(SQLModel, table=True):
    __tablename__ = "move"

    game: str = Field(primary_key=True)
    number: int = Field(primary_key=True)
    data: str
