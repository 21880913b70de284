"""Changes to a matchup that touch several fields. Each takes and gives a matchup with ids for names."""

from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.facts import SITUATIONS_OF
from webapp.matchup.model import Attacker, Defender, Matchup, PlainModel, PlainWeapon, Side
from webapp.matchup.setup import Setup
from webapp.rules.codex import CORE
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import default_models, wargear_counts

STARTING_WEAPON = PlainWeapon(count=10, attacks="2", skill=3, strength="4", ap=-1, damage="1")
STARTING_MODEL = PlainModel(count=5, toughness=4, save=3, wounds=2)

_SIDE_CLASSES: dict[str, type[Attacker] | type[Defender]] = {"attacker": Attacker, "defender": Defender}


def _with_new_side(matchup: Matchup, name: str, **fields: object) -> Matchup:
    """Whatever was said of the old side goes with it."""
    situation = tuple(each for each in matchup.situation if each not in SITUATIONS_OF[name])
    goal = matchup.goal if name == "attacker" else ""
    return matchup.model_copy(
        update={name: _SIDE_CLASSES[name].model_validate(fields), "situation": situation, "goal": goal}
    )


def with_plain(matchup: Matchup, name: str) -> Matchup:
    if name == "attacker":
        return _with_new_side(matchup, name, weapons=(STARTING_WEAPON,))
    return _with_new_side(matchup, name, models=(STARTING_MODEL,), keywords=("infantry",))


def prefers_melee(sheet: Datasheet) -> bool:
    """Whether its default melee weapons are, roughly, over twice as strong as its guns."""
    weight = {True: 0.0, False: 0.0}
    for item, count in wargear_counts(default_models(sheet, sheet.sizes[0])).items():
        for profile in sheet.weapon_by_id[item].profiles[:1] if item in sheet.weapon_by_id else ():
            weight[profile.melee] += count * profile.attacks.mean * profile.strength.mean * profile.damage.mean
    return weight[True] > 2 * weight[False]


def with_unit(catalogue: Catalogue, setup: Setup, name: str, sheet: Datasheet) -> Matchup:
    """Another unit of the same army keeps its detachments and army-wide choices."""
    resolved, side = setup.sides.get(name), setup.matchup.side(name)
    if side.unit == sheet.id:
        return setup.matchup
    kept: dict[str, object] = {}
    army = resolved.army.codex.faction if resolved else None
    if resolved and army and sheet.faction in (army.id, army.family):
        wide = (pick.id for pick in resolved.picks if pick.rule.entry.kind in ("army", "detachment"))
        kept = {"faction": army.id, "detachments": side.detachments, "rules": tuple(wide)}
    matchup = _with_new_side(setup.matchup, name, unit=sheet.id, **kept)
    if name == "attacker":
        armed = {profile.melee for weapon in sheet.weapons for profile in weapon.profiles}
        first = not setup.sides and matchup.phase == "shooting"
        if (first and prefers_melee(sheet)) or armed == {True}:
            return matchup.model_copy(update={"phase": "fight"})
    return matchup


def swapped(setup: Setup) -> Matchup:
    """Stratagems and manual modifiers were for the old roles, and go. Plain profiles start afresh."""
    matchup = setup.matchup.model_copy(update={"situation": (), "focus": ""})
    for old, new in (("attacker", "defender"), ("defender", "attacker")):
        side, resolved = setup.matchup.side(old), setup.sides.get(old)
        fields = {field: getattr(side, field) for field in Side.model_fields}
        played = {pick.id for pick in resolved.picks if pick.rule.entry.kind == "stratagem"} if resolved else set()
        fields["rules"] = tuple(rule for rule in side.rules if rule not in played)
        matchup = with_plain(matchup, new) if side.plain else _with_new_side(matchup, new, **fields)
    return matchup


def without_leftovers(setup: Setup, gone: set[tuple[str, str]]) -> Matchup:
    """Drops rules that no longer hold, and those of each (side, detachment) that has `gone`."""
    matchup = setup.matchup
    for name, resolved in setup.sides.items():
        stale = {pick.id for pick in resolved.picks if pick in resolved.selection.refused}
        stale |= {p.id for p in resolved.picks if p.rule.group_slug != CORE and (name, p.rule.group_slug) in gone}
        matchup = matchup.with_side(name, rules=tuple(rule for rule in matchup.side(name).rules if rule not in stale))
    return matchup
