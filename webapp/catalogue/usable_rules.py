"""The stratagems, enhancements and detachment rules that a datasheet can use, whatever the matchup."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webapp.engine.edition import EDITIONS
from webapp.rules.book import Kind, Rule
from webapp.rules.codex import CORE, Codex, Detachment
from webapp.rules.names import rule_slug, slug
from webapp.rules.resolve.force import Setting
from webapp.rules.resolve.selection import HeldRule, UnitInArmy
from webapp.rules.resolve.unit_facts import UnitFacts
from webapp.rules.units.datasheet import RETIRED, Datasheet
from webapp.rules.units.own import abilities_of
from webapp.rules.units.unit import ModelGroup, Part, Unit


class Group(NamedTuple):
    """The rules of a detachment, or with no `detachment` those that every army has: Core, or a game mode's."""

    id: str
    name: str
    rules: tuple[Rule, ...]
    detachment: Detachment | None = None

    def of_kind(self, *kinds: Kind) -> list[Rule]:
        return [rule for rule in self.rules if rule.entry.kind in kinds]

    def keeping(self, rules: Iterable[Rule]) -> "Group":
        return self._replace(rules=tuple(rules))


def groups_of(codex: Codex) -> list[Group]:
    """Core comes first, and what is only for another game mode last."""
    general = {rule.group_slug: rule.group for rule in codex.rules if rule.faction == CORE and not rule.datasheets}
    core, *modes = (Group(key, name, _current(codex, key)) for key, name in general.items())
    detachments = (each for each in codex.detachments.values() if each.id not in general)
    usual = (Group(each.id, each.name, _current(codex, each.id), each) for each in detachments if not each.retired)
    return [core, *usual, *modes]


def _current(codex: Codex, group: str) -> tuple[Rule, ...]:
    return tuple(rule for rule in codex.of_groups([group]) if not rule.entry.retired)


def in_phase(rule: Rule, phase: str) -> bool:
    """A rule that names no phase holds in all of them."""
    return not phase or not rule.phases or not rule.phases.isdisjoint((phase, "any"))


def _army(sheet: Datasheet, codex: Codex, detachments: tuple[str, ...]) -> UnitInArmy:
    """A unit to test rules against: one of each kind of model, with all the wargear that the datasheet offers."""
    faction = codex.faction
    within = {*detachments, faction.id if faction else ""}
    gained = {keyword for where, keyword in sheet.gains if where in within}
    gained.update([faction.name] if faction and faction.parent == sheet.faction else [])
    part = Part("unit", sheet, len(sheet.models))
    model_groups = tuple(ModelGroup(part, kind, tuple(sheet.wargear_names), 1) for kind in sheet.models)
    return UnitInArmy(Unit((part,), model_groups, frozenset(map(slug, gained))), codex, {part: codex}, detachments)


def _may_use(army: UnitInArmy, side: UnitFacts, rule: Rule, edition: int) -> bool:
    part = None
    if rule.entry.kind == "enhancement":
        part = next(iter(army.bearers(rule, side)), None)
        # The `for` of a support enhancement names who gains from it, and not who bears it.
        if not part or rule.entry.support:
            return bool(part)
    settings = (Setting(EDITIONS[edition], melee) for melee in (False, True))
    return any(not army.restriction(HeldRule(rule, part), side, setting, False) for setting in settings)


def usable(sheet: Datasheet, codex: Codex, group: Group, edition: int) -> Group:
    """What the unit can use of that group, counting the keywords that the group's own rules give it."""
    army = _army(sheet, codex, (group.id,) if group.detachment else ())
    side = army.select((), frozenset(), frozenset(), Setting(EDITIONS[edition], False)).side
    return group.keeping(rule for rule in group.rules if _may_use(army, side, rule, edition))


def army_rules(codex: Codex) -> Group:
    return Group("army", "Army rules", _current(codex, "army"))


def printed_army_rules(sheet: Datasheet, codex: Codex, edition: int) -> list[Rule]:
    """An army rule may reach a unit whose datasheet does not list it, as Shadow in the Warp reaches a Haruspex."""
    rules = usable(sheet, codex, army_rules(codex), edition).rules
    printed = None if sheet.army_rules is None else set(map(rule_slug, sheet.army_rules))
    return [rule for rule in rules if printed is None or rule.slug in printed]


def abilities(sheet: Datasheet, codex: Codex) -> list[Rule]:
    """The datasheet's own, and then those of its wargear."""
    rules = (rule for rule in abilities_of(sheet, codex) if not rule.entry.retired or sheet.mode == RETIRED)
    return sorted(rules, key=lambda rule: rule.entry.kind == "wargear")


def filtered(sheet: Datasheet, codex: Codex, edition: int, detachment: str = "", phase: str = "") -> Iterator[Group]:
    """A detachment comes with the general stratagems of its game mode. Groups that are left empty are dropped."""
    groups = groups_of(codex)
    if detachment:
        chosen = next(group for group in groups if group.id == detachment)
        mode = slug(chosen.detachment.mode) if chosen.detachment else chosen.id
        groups = [chosen, *(g for g in groups if g is not chosen and g.id in (mode, CORE))]
    for group in groups:
        of_phase = group.keeping(rule for rule in group.rules if in_phase(rule, phase))
        if of_phase.rules and (kept := usable(sheet, codex, of_phase, edition)).rules:
            yield kept
