"""Finds the rules and detachments that a side names."""

from collections.abc import Iterable, Sequence
from itertools import chain

from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.errors import BadInput, Path
from webapp.rules.codex import CORE, Codex, Pick
from webapp.rules.names import did_you_mean, rule_slug, slug
from webapp.rules.resolve.force import ActiveRule
from webapp.rules.resolve.selection import UnitInArmy, printed_rules
from webapp.rules.resolve.weapon_choice import extra_weapon
from webapp.rules.units.ordering import group_name
from webapp.rules.units.own import own_picks
from webapp.rules.units.unit import Unit


def _other_edition(edition: int) -> int:
    return 21 - edition


def find_detachment(catalogue: Catalogue, codex: Codex, name: str, edition: int, path: Path) -> str:
    if slug(name) in codex.detachments:
        return slug(name)
    army = codex.faction
    if army and slug(name) in catalogue.codex(army.id, _other_edition(edition)).detachments:
        raise BadInput(path, f"The detachment “{name}” is not in {edition}th edition.")
    if army and slug(name) in codex.by_group:
        raise BadInput(path, f"The detachment “{name}” is for another chapter than {army.name}: set the faction.")
    names = [detachment.name for detachment in codex.detachments.values() if not detachment.retired]
    whose = f"{army.name} have" if army else "There is"
    raise BadInput(path, f"{whose} no detachment “{name}”.{did_you_mean(name, names)}")


def _nearness(army: UnitInArmy, pick: Pick) -> tuple[bool, int, bool, bool]:
    """The unit's own rules come first, then its detachments', then the rest of its faction's."""
    rule = pick.rule
    own = any(part.sheet.slug in rule.datasheets for part in army.unit.parts)
    general = rule.group_slug in ("army", CORE)
    tier = 0 if own else 1 if rule.group_slug in army.detachments else 2 if general else 3
    named = own or rule.group_slug in army.detachments
    return (
        rule.entry.retired and not named,
        tier,
        bool(rule.datasheets) and not own and not rule.entry.support,
        bool(rule.entry.mode),
    )


def _meaning(pick: Pick) -> object:
    entry = pick.rule.entry
    return entry.kind, entry.cp, entry.effects, entry.options, entry.not_modelled, pick.option


def find_rule(catalogue: Catalogue, army: UnitInArmy, name: str, edition: int, path: Path) -> Pick:
    if name not in army.found:
        army.found[name] = _find_rule(catalogue, army, name, edition, path)
    return army.found[name]


def _find_rule(catalogue: Catalogue, army: UnitInArmy, name: str, edition: int, path: Path) -> Pick:
    codices = dict.fromkeys((army.codex, *army.codex_of.values()))
    found = [pick for part in army.unit.parts for pick in own_picks(part.sheet, army.codex_of[part], name)]
    found = found or [pick for codex in codices for pick in codex.named(name)]
    # An ally's own entry goes before that of the army's version of its datasheet, which has the same id.
    own = {held.rule for held in army.held_rules if held.part}
    found = [pick for pick in found if pick.rule in own or all(rule.id != pick.rule.id for rule in own)]
    printed = (rule for part in army.unit.parts for rule in printed_rules(part.sheet))
    found += [Pick(rule) for rule in printed if name == rule.id or rule_slug(name) == rule.slug]
    if not found:
        factions = catalogue.factions_with_rule(name, edition)[:4]
        found = [pick for faction in factions for pick in catalogue.codex(faction, edition).named(name)][:1]
    if not found:
        faction = army.codex.faction
        if catalogue.codex(faction.id if faction else None, _other_edition(edition)).named(name):
            raise BadInput(path, f"“{name}” is not a rule of {edition}th edition.")
        raise BadInput(path, f"There is no rule “{name}”.{did_you_mean(name.rpartition('/')[2], army.codex.names())}")
    if len(found) == 1:
        return found[0]
    nearest = min(_nearness(army, pick) for pick in found)
    found = [pick for pick in found if _nearness(army, pick) == nearest]
    if any(_meaning(pick) != _meaning(found[0]) for pick in found):
        spellings = dict.fromkeys(f"“{pick.rule.group}/{pick.label.replace(': ', '/')}”" for pick in found)
        if len(spellings) > 1:
            raise BadInput(path, f"Several rules are called “{name}”. Write {' or '.join(list(spellings)[:6])}.")
    # Of equal rules in several detachments, one that the unit may use, and whose wording is current.
    side = army.base_facts
    return min(found, key=lambda pick: (not side.fits(pick.rule.who), pick.rule.entry.unverified))


def _ids(names: Sequence[str], known: Iterable[str], what: str, path: Path) -> tuple[str, ...]:
    if not names:
        return ()
    by_id = {slug(name): name for name in known}
    for place, name in enumerate(names):
        if slug(name) not in by_id:
            raise BadInput((*path, place), f"The unit has no {what} “{name}”. It has {', '.join(by_id.values())}.")
    return tuple(dict.fromkeys(map(slug, names)))


def weapon_names(unit: Unit, actives: Iterable[ActiveRule] = ()) -> dict[str, str]:
    """By id: those of the datasheets, and those that the `actives` give, such as a drone's."""
    changes = (change for active in actives for effect in active.effects for change in effect.changes)
    given = (extra_weapon(change.text) for change in changes if change.verb == "weapon")
    weapons = chain((weapon for part in unit.parts for weapon in part.sheet.weapons), given)
    return {weapon.id: weapon.name for weapon in weapons}


def find_weapons(unit: Unit, names: Sequence[str], path: Path, actives: Iterable[ActiveRule] = ()) -> tuple[str, ...]:
    for part in unit.parts:
        names = [dict(part.sheet.renamed).get(name, name) for name in names]
    return _ids(names, weapon_names(unit, actives).values(), "weapon", path)


def find_models(unit: Unit, names: Sequence[str], path: Path) -> tuple[str, ...]:
    return _ids(names, map(group_name, unit.model_groups), "living model", path)


def check_options(picks: Sequence[tuple[Path, Pick]]) -> None:
    chosen: dict[str, set[str]] = {}
    for path, pick in picks:
        if pick.option:
            options = chosen.setdefault(pick.rule.id, set())
            options.add(pick.option)
            allowed = pick.rule.entry.pick
            if allowed != "any" and len(options) > allowed:
                count = "one option" if allowed == 1 else f"{allowed} options"
                raise BadInput(path, f"{pick.rule.name} allows {count} at a time, so “{pick.option}” is one too many.")
