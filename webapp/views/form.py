"""Reads the matchup form. Most of its fields are the link's own; this turns the rest into those.

The form also sends `was`, the matchup that it showed, which tells what a player has just changed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from webapp.catalogue.catalogue import NotFound
from webapp.matchup import editing, squad_edits
from webapp.matchup.calculator import Calculator
from webapp.matchup.distance import at_distance, newest_wins, reach
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import CHARGED, TableFact, stated_facts, with_facts
from webapp.matchup.link import PREFIXES, Plain, read_pairs
from webapp.matchup.model import (
    ATTACHED,
    MAX_COUNT,
    MAX_NAME,
    SIDES,
    Matchup,
    PlainModel,
    PlainWeapon,
    Squad,
    read_matchup,
)
from webapp.matchup.offers import situations
from webapp.matchup.passengers import making_room
from webapp.matchup.ranges import at_usual_distance, within_sight
from webapp.matchup.repair import repaired
from webapp.matchup.setup import Setup
from webapp.matchup.taps import after_tap
from webapp.matchup.units import living_models
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import wargear_counts

_ITEM = re.compile(r"([ad](?:\.leader|\.support)?)\.(wargear|profiles)\.(.+)")
_GUN = re.compile(r"a\.guns\.([^.]+)\.(.+)")
_EDITED = ("size", "models_left", "wargear", "starting_wargear")
_CELL = re.compile(r"([ad])\.(\d{1,2})\.(\w+)")
_ROWS = {
    "a": ("weapon", PlainWeapon.model_fields, editing.STARTING_WEAPON),
    "d": ("model", PlainModel.model_fields, editing.STARTING_MODEL),
}


@dataclass
class ParsedMatchup:
    setup: Setup
    notices: list[str]
    typed: Plain
    """The matchup as it was sent, mistakes and all, so that the page can show a player's text again."""
    searches: dict[str, str] = field(default_factory=dict)


def read_link(calculator: Calculator, pairs: Iterable[tuple[str, str]]) -> ParsedMatchup:
    fields, notices = read_pairs(pairs)
    setup, mistakes = repaired(calculator, fields)
    return ParsedMatchup(setup, [*notices, *mistakes], fields)


def _as_link(pairs: list[tuple[str, str]], action: str) -> list[tuple[str, str]]:
    """Turns the form's wargear counts and typed-in rows into a link's parameters."""
    link = []
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    guns: dict[str, list[str]] = defaultdict(list)
    for key, text in pairs:
        if gun := _GUN.fullmatch(key):
            guns[gun[1]].append(f"{gun[2]}:{text or 0}")
        elif item := _ITEM.fullmatch(key):
            if text or item[2] == "wargear":
                link.append((f"{item[1]}.{item[2]}", f"{item[3]}:{text or 0}"))
        elif cell := _CELL.fullmatch(key):
            rows[cell[1], cell[2]][cell[3]] = text.replace(";", ",")
        elif key not in ("was", "do") and not key.startswith("find."):
            link.append((key, text))
    link = [
        (key, f"{text};{','.join(guns.pop(text))}" if key == "a.passenger" and text in guns else text)
        for key, text in link
    ]
    for prefix, (name, columns, starting) in _ROWS.items():
        kept = [row for (side, place), row in rows.items() if side == prefix and action != f"drop:{prefix}:{place}"]
        if action == f"add:{prefix}":
            kept.append({column: str(value) for column, value in starting.model_dump(exclude_defaults=True).items()})
        link += [(f"{prefix}.{name}", ";".join(row.get(column, "") for column in columns)) for row in kept]
    return link


def _number(text: object, least: int, most: int) -> int | None:
    return (
        int(text) if isinstance(text, str) and re.fullmatch("[0-9]{1,3}", text) and least <= int(text) <= most else None
    )


def _edited(sheet: Datasheet, squad: Squad, sent: Plain) -> Squad | None:
    """The squad after what the player has changed in its fields. None if a field is wrong, for `repaired` to name."""
    old_size = squad.size or sheet.sizes[0]
    old_left = squad.models_left or old_size
    size = _number(sent.get("size", str(sheet.sizes[0])), 1, sheet.sizes[-1])
    left = _number(sent.get("models_left", str(size)), 1, sheet.sizes[-1])
    shown = wargear_counts(living_models(sheet, squad, ())[0])
    typed = {**dict.fromkeys(shown, "0"), **sent["wargear"]} if "wargear" in sent else {}
    counts = {item: _number(text, 0, MAX_COUNT) for item, text in typed.items()}
    if size not in sheet.sizes or not left or None in counts.values() or counts.keys() - sheet.wargear_names.keys():
        return None
    changed = {item: count or 0 for item, count in counts.items() if count != shown[item]}
    if size != old_size:
        squad = squad_edits.with_size(sheet, squad, size)
    if left != old_left:
        squad = squad_edits.with_models_left(sheet, squad, left)
    return squad_edits.with_wargear(sheet, squad, changed) if changed else squad


def _apply_squad_edits(calculator: Calculator, sent: Plain, before: Squad | None, edition: int, reset: bool) -> None:
    """The form always sends every count, so one means something only where it differs from what the form showed."""
    if not before or not before.unit or sent.get("unit") != before.unit:
        for key in sent.keys() & {*_EDITED, "wounds_lost", "profiles", "rules", "passengers"}:
            del sent[key]
        return
    sheet = calculator.catalogue.datasheet(before.unit, edition)
    if reset:
        before = before.model_copy(update={"wargear": None, "starting_wargear": None})
        sent.pop("wargear", None)
    try:
        after = _edited(sheet, before, sent)
    except BadInput:
        after = None
    if after:
        if (after.size, after.models_left) != (before.size, before.models_left):
            sent.pop("wounds_lost", None)
        sent.update({field: getattr(after, field) for field in _EDITED})


def _keep_newest_options(fields: Plain, before: Setup, name: str) -> None:
    """Ticking one option of a rule that allows no more unticks the oldest."""
    resolved = before.sides.get(name)
    for squad_fields in filter(None, (fields, *map(fields.get, ATTACHED))):
        rules = squad_fields.get("rules", [])
        for pick in resolved.picks if resolved else ():
            others = [rule for rule in rules if rule.startswith(f"{pick.rule.id}/") and rule != pick.id]
            if pick.option and pick.id in rules and pick.rule.displaced_options(others):
                rules.remove(pick.id)


def _settle_distance(fields: Plain, before: Matchup) -> tuple[str, ...]:
    """Keeps whichever of the distance and a switch was tapped last, and says what gave way."""
    try:
        sent = read_matchup(
            {key: fields[key] for key in ("edition", "phase", "situation", "distance") if key in fields}
        )
    except BadInput:
        return ()  # The mistake is reported with the others.
    matchup, gave_way = newest_wins(before, sent.model_copy(update={"attacker": before.attacker}))
    fields.update(situation=list(matchup.situation), distance=matchup.distance)
    return gave_way


def _move_into_reach(calculator: Calculator, parsed: ParsedMatchup, before: Matchup) -> None:
    """A rule that has just been ticked brings the distance down to its reach."""
    setup = parsed.setup
    fresh = [p.rule for name, side in setup.sides.items() for p in side.picks if p.id not in before.side(name).rules]
    nearest = min((rule for rule in fresh if rule.entry.kind != "enhancement"), key=reach, default=None)
    if nearest and reach(nearest) < (was := setup.setting.distance or 0):
        parsed.setup = calculator.prepare(at_distance(setup.matchup, reach(nearest)))
        parsed.notices.append(f"The distance of {was:g}″ gave way to {nearest.name}: it is now {reach(nearest):g}″.")


def read_form(calculator: Calculator, pairs: list[tuple[str, str]]) -> ParsedMatchup:
    sent = dict(pairs)
    action = sent.get("do", "")
    before = read_link(calculator, parse_qsl(sent["was"])).setup
    fields, notices = read_pairs(_as_link(pairs, action))
    for prefix, name in PREFIXES.items():
        side, old = fields.get(name, {}), before.matchup.side(name)
        if old.unit:
            for role, squad_fields, squad in (("", side, old), *((r, side.get(r), getattr(old, r)) for r in ATTACHED)):
                reset = action == f"reset:{'.'.join(filter(None, (prefix, role)))}"
                if squad_fields is not None:
                    _apply_squad_edits(calculator, squad_fields, squad, before.matchup.edition, reset)
        for role in ATTACHED:
            if role in side and not side[role].get("unit"):
                del side[role]
        _keep_newest_options(side, before, name)
    notices += _settle_distance(fields, before.matchup)
    setup, mistakes = repaired(calculator, fields)
    if setup.matchup.attacker.passengers:
        passengers = making_room(
            calculator.catalogue, before.matchup.attacker, setup.matchup.attacker, setup.matchup.edition
        )
        setup = calculator.prepare(setup.matchup.with_side("attacker", passengers=passengers))
    parsed = ParsedMatchup(
        setup, [*notices, *mistakes], fields, {k: v for k, v in sent.items() if k.startswith("find.")}
    )
    _read_facts(calculator, parsed, before, action)
    _follow_changes(calculator, parsed, before)
    _move_into_reach(calculator, parsed, before.matchup)
    _apply_action(calculator, parsed, action)
    return parsed


def drop_contradictions(
    calculator: Calculator, parsed: ParsedMatchup, before: Setup, unticked: Collection[TableFact] = ()
) -> None:
    parsed.setup, notices = after_tap(calculator, before, parsed.setup, unticked)
    parsed.notices += notices


def _read_facts(calculator: Calculator, parsed: ParsedMatchup, before: Setup, action: str) -> None:
    """An implied fact is shown ticked, so the form sends it though the player never stated it."""
    matchup = parsed.setup.matchup
    if action in ("charged:on", "charged:off"):
        matchup = with_facts(matchup, [CHARGED], on=action == "charged:on")
    ticked = [each for each in situations(before) if each.on] if before.complete and before.facts.on else []
    sent = stated_facts(matchup)
    matchup = with_facts(matchup, (each.fact for each in ticked if each.implied_by), on=False)
    if matchup is not parsed.setup.matchup:
        parsed.setup = calculator.prepare(matchup)
    drop_contradictions(calculator, parsed, before, [each.fact for each in ticked if each.fact not in sent])


def _follow_changes(calculator: Calculator, parsed: ParsedMatchup, before: Setup) -> None:
    """Adds the detachment of a newly picked stratagem, and drops rules that no longer apply."""
    old, new = before.matchup, parsed.setup.matchup
    removed = {
        (name, each) for name in SIDES for each in old.side(name).detachments if each not in new.side(name).detachments
    }
    parts = [[resolved.army.unit.name for resolved in setup.sides.values()] for setup in (before, parsed.setup)]
    for name, resolved in parsed.setup.sides.items():
        # A stratagem that was found by name brings its detachment.
        added = (pick.rule.group_slug for pick in resolved.picks if pick.id not in old.side(name).rules)
        detachments = tuple(group for group in added if group in resolved.army.codex.detachments)
        if detachments and not resolved.army.detachments:
            parsed.setup = calculator.prepare(parsed.setup.matchup.with_side(name, detachments=detachments[:1]))
    if removed or old.phase != new.phase or parts[0] != parts[1]:
        parsed.setup = calculator.prepare(editing.without_leftovers(parsed.setup, removed))


def _apply_action(calculator: Calculator, parsed: ParsedMatchup, action: str) -> None:
    verb, prefix, unit = [*action.split(":", 2), "", ""][:3]
    setup, catalogue, matchup = parsed.setup, calculator.catalogue, None
    if verb == "swap":
        matchup = editing.swapped(setup)
    elif verb == "plain" and prefix in PREFIXES:
        matchup = editing.with_plain(setup.matchup, PREFIXES[prefix])
    elif verb == "pick" and prefix in PREFIXES:
        try:
            sheet = catalogue.find_datasheet(unit[:MAX_NAME], None, setup.matchup.edition)
            matchup = editing.with_unit(catalogue, setup, PREFIXES[prefix], sheet)
        except NotFound as error:
            parsed.notices.append(str(error))
    if matchup:
        parsed.typed = matchup.model_dump(mode="json", exclude_defaults=True)
        changed, mistakes = repaired(calculator, parsed.typed)
        matchup = editing.without_leftovers(changed, set())
        if verb != "swap" and matchup.attacker.unit != setup.matchup.attacker.unit:
            matchup = at_usual_distance(calculator, matchup)
        elif verb == "pick":
            matchup = within_sight(changed, matchup)
        parsed.setup = calculator.prepare(matchup)
        parsed.notices += mistakes
        parsed.searches = {}
