"""Puts another unit on one side of a matchup. Each function takes and gives a matchup with ids for names."""

from webapp.matchup.facts import SITUATIONS_OF
from webapp.matchup.model import Attacker, Defender, Matchup, PlainModel, PlainWeapon
from webapp.matchup.setup import Setup
from webapp.rules.units.datasheet import Datasheet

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


def with_unit(setup: Setup, name: str, sheet: Datasheet) -> Matchup:
    """Another unit of the same army keeps its detachments and army-wide choices."""
    resolved, side = setup.sides.get(name), setup.matchup.side(name)
    if side.unit == sheet.id:
        return setup.matchup
    kept: dict[str, object] = {}
    army = resolved.army.codex.faction if resolved else None
    if resolved and army and sheet.faction in (army.id, army.family):
        wide = (pick.id for pick in resolved.picks if pick.rule.entry.kind in ("army", "detachment"))
        kept = {"faction": army.id, "detachments": side.detachments, "rules": tuple(wide)}
    return _with_new_side(setup.matchup, name, unit=sheet.id, **kept)
