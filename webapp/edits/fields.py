"""Edits that set one of a link's parameters, or a cell of a typed profile."""

from collections.abc import Iterable

from webapp.edits.edit import Editing
from webapp.matchup.editing import STARTING_MODEL, STARTING_WEAPON
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import CHARGED, with_facts
from webapp.matchup.link import Plain, pairs_of, read_pairs
from webapp.matchup.model import ExchangeOptions, Matchup, read_matchup
from webapp.matchup.repair import repaired

_NO_SKILL = "Give its BS or WS, such as 3+. For a weapon that always hits, write N/A."
_OPTIONAL_CELLS = ("abilities", "invuln", "feel_no_pain", "leadership", "character", "wounds_lost")


def plain_with(editing: Editing, changes: dict[str, str]) -> Plain:
    """The matchup's plain data with those parameters of its link. A blank one is left out."""
    kept: Iterable[tuple[str, str]] = (pair for pair in pairs_of(editing.matchup) if pair[0] not in changes)
    plain, unknown = read_pairs([*kept, *changes.items()])
    if unknown:
        raise editing.refusal
    return plain


def mended(editing: Editing, plain: Plain) -> Matchup:
    """For an edit that other fields may not survive. Each that goes gets a notice."""
    setup, notices = repaired(editing.calculator, plain)
    editing.notices += notices
    return setup.matchup


def set_field(editing: Editing) -> Matchup:
    return read_matchup(plain_with(editing, {editing.edit.key: editing.edit.value}))


def set_exchange_option(editing: Editing) -> Matchup:
    """Saying anything of the exchange brings it into the answer."""
    matchup = set_field(editing)
    if editing.edit.key == "charge" and editing.edit.value:
        matchup = with_facts(matchup, [CHARGED])
    return matchup.model_copy(update={"exchange": matchup.exchange or ExchangeOptions()})


def switch_exchange(editing: Editing) -> Matchup:
    options = editing.matchup.exchange or ExchangeOptions()
    return editing.matchup.model_copy(update={"exchange": options if editing.edit.verb == "on" else None})


def switch_flag(editing: Editing) -> Matchup:
    return read_matchup(plain_with(editing, {editing.edit.key: "yes" if editing.edit.verb == "on" else "no"}))


def _rows(editing: Editing) -> tuple[Plain, list[Plain]]:
    """The matchup's plain data, and the typed profiles within it."""
    side, plain = editing.edit.side, plain_with(editing, {})
    if not side or not editing.matchup.side(side).plain:
        raise editing.refusal
    return plain, plain[side]["weapons" if side == "attacker" else "models"]


def set_cell(editing: Editing) -> Matchup:
    """The key is such as `a.weapon.0.ap`."""
    (plain, rows), (_, place, column), text = _rows(editing), editing.edit.path, editing.edit.value.strip()
    row = rows[editing.number(place, 0, len(rows) - 1)]
    if not text and column not in _OPTIONAL_CELLS:
        raise BadInput(("do",), _NO_SKILL if column == "skill" else "It needs a number.")
    if column == "ap" and text.isdecimal():
        text = f"-{text}"  # Players say “AP 2” for -2.
    row[column] = [each for each in text.split(",") if each.strip()] if column == "abilities" else text
    if not text:
        del row[column]
    matchup = read_matchup(plain)
    if column == "abilities" and row.get("skill") is None and not _torrent(matchup, int(place)):
        editing.notices.append(f"Weapon {int(place) + 1} has no BS or WS, so it always hits.")
    return matchup


def _torrent(matchup: Matchup, place: int) -> bool:
    return "Torrent" in matchup.attacker.weapons[place].abilities


def add_row(editing: Editing) -> Matchup:
    plain, rows = _rows(editing)
    rows.append((STARTING_WEAPON if editing.edit.side == "attacker" else STARTING_MODEL).model_dump(mode="json"))
    return read_matchup(plain)


def drop_row(editing: Editing) -> Matchup:
    """The names of the later rows change, so what was said by name is forgotten."""
    plain, rows = _rows(editing)
    if len(rows) > 1:
        del rows[editing.number(editing.edit.value, 0, len(rows) - 1)]
        for field in ("order", "left_out", "allocation"):
            plain[editing.edit.side].pop(field, None)
    return read_matchup(plain)
