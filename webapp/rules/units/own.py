"""A datasheet of a player's own, which brings its abilities with it."""

from dataclasses import dataclass

from webapp.rules.book import Rule
from webapp.rules.codex import Codex, Pick
from webapp.rules.units.datasheet import Datasheet

OWN = "own/"


def own_title(name: str, edited: bool) -> str:
    """Marked, so that a player's numbers never pass for a published datasheet's."""
    return f"{name} ({'edited' if edited else 'own unit'})"


@dataclass(frozen=True, eq=False)
class OwnDatasheet(Datasheet):
    original: Datasheet | None = None
    """The datasheet that it counts as when units are attached."""
    inherited: tuple[Rule, ...] = ()
    written: tuple[Rule, ...] = ()
    edited: bool = False
    """Whether it began as a copy of a published datasheet."""

    def marked(self, name: str) -> str:
        return own_title(name, self.edited)


def abilities_of(sheet: Datasheet, codex: Codex) -> list[Rule]:
    """An own unit's name gives it no abilities, whichever datasheet has the same one."""
    if not isinstance(sheet, OwnDatasheet):
        return codex.by_datasheet.get(sheet.slug, [])
    # A chapter may have its own entry for an ability of its family's.
    current = {rule.id: rule for rule in abilities_of(sheet.original, codex)} if sheet.original else {}
    return [*(current.get(rule.id, rule) for rule in sheet.inherited), *sheet.written]


def own_picks(sheet: Datasheet, codex: Codex, name: str) -> list[Pick]:
    """What the name may mean among an own unit's abilities. These go before the book's entries of the same id."""
    return Codex(None, abilities_of(sheet, codex), ()).named(name) if isinstance(sheet, OwnDatasheet) else []


def listed_as(sheet: Datasheet) -> str:
    """The id by which leaders know the datasheet."""
    return sheet.original.id if isinstance(sheet, OwnDatasheet) and sheet.original else sheet.id
