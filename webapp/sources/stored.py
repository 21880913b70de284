"""The catalogue's contents in the database's tables, written and read whole."""

import json
from collections.abc import Container
from dataclasses import asdict
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, insert
from sqlmodel import Session, SQLModel, col, select

from webapp.catalogue.contents import Contents
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.codex import Detachment, Faction
from webapp.rules.units.datasheet import dump_datasheet, load_datasheet
from webapp.sources.credits import BUILT_IN_CREDITS, IMPORT_CREDITS
from webapp.storage.tables import BUILT_IN, DatasheetRow, DetachmentRow, FactionRow, RuleRow, Stamp, WordingRow

Rows = dict[type[SQLModel], list[dict[str, object]]]

_FACTION = TypeAdapter(Faction)
_DETACHMENT = TypeAdapter(Detachment)


def stamps(connection: Connection) -> dict[str, str]:
    """The fingerprint of each source. Any change to the catalogue changes these."""
    return {row[0]: row[1] for row in connection.exec_driver_sql("SELECT source, fingerprint FROM stamp")}


def credited(contents: Contents, sources: Container[str]) -> Contents:
    imports = (credit for source, credit in IMPORT_CREDITS.items() if source in sources)
    contents.credits = tuple(dict.fromkeys((*BUILT_IN_CREDITS, *imports)))
    return contents


def rows_of(contents: Contents) -> Rows:
    return {
        FactionRow: [{"id": key, "data": json.dumps(asdict(each))} for key, each in contents.factions.items()],
        DatasheetRow: [
            {"edition": edition, "id": key, "imported": key in contents.imported, "data": dump_datasheet(sheet)}
            for (edition, key), sheet in contents.datasheets.items()
        ],
        DetachmentRow: [
            {"edition": edition, "faction": faction, "id": key, "data": json.dumps(asdict(each))}
            for (edition, faction, key), each in contents.detachments.items()
        ],
        RuleRow: [
            {
                "position": position,
                "edition": edition,
                "faction": faction,
                "group": rule.group,
                "name": rule.name,
                "data": rule.entry.model_dump_json(by_alias=True, exclude_defaults=True),
            }
            for position, ((edition, faction, _), rule) in enumerate(contents.rules.items())
        ],
        WordingRow: [
            {"edition": edition, "faction": faction, "id": key, "html": html}
            for (edition, faction, key), html in contents.wordings.items()
        ],
    }


def store(connection: Connection, rows: Rows) -> None:
    """Replaces all that those tables hold."""
    for table, values in rows.items():
        connection.execute(delete(table))
        if values:
            connection.execute(insert(table), values)


def load_contents(connection: Connection) -> Contents:
    with Session(connection) as session:
        dates = {stamp.source: stamp.date for stamp in session.exec(select(Stamp))}
        contents = Contents({}, {}, {}, {}, dates[BUILT_IN])
        for faction in session.exec(select(FactionRow)):
            contents.factions[faction.id] = _FACTION.validate_json(faction.data)
        for sheet in connection.execute(select(DatasheetRow).order_by(col(DatasheetRow.id))):
            contents.datasheets[sheet.edition, sheet.id] = load_datasheet(sheet.data)
        contents.imported = frozenset(session.exec(select(DatasheetRow.id).where(col(DatasheetRow.imported))))
        for each in session.exec(select(DetachmentRow)):
            contents.detachments[each.edition, each.faction, each.id] = _DETACHMENT.validate_json(each.data)
        entry_of = cache(RuleEntry.model_validate_json)  # Many are the same in both editions, and are then shared.
        for row in connection.execute(select(RuleRow).order_by(col(RuleRow.position))):
            rule = Rule(row.faction, row.group, row.name, entry_of(row.data))
            contents.rules[row.edition, row.faction, rule.id] = rule
        contents.wordings = {(w.edition, w.faction, w.id): w.html for w in session.exec(select(WordingRow))}
    return credited(contents, dates)
