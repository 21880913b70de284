"""Edits of the dice so far, and what other edits do to them. docs/api.md lists the edits."""

from collections.abc import Iterator
from contextlib import suppress

from webapp.edits.edit import Editing
from webapp.engine.attacks import Roll, Use
from webapp.engine.layout import incoming_wounds
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import CHARGED, with_facts
from webapp.matchup.link import read_rolled
from webapp.matchup.model import MAX_ROLLED, Matchup, read_matchup
from webapp.matchup.rolled.solving import MidRoll, RolledResult
from webapp.matchup.rolled.weapon import ROLL_OF, ROLLS, STAGES
from webapp.matchup.setup import Setup
from webapp.matchup.working import RowKey

CLEARED = "That changes what was rolled, so the dice are cleared."


def _with(matchup: Matchup, rolled: object) -> Matchup:
    return matchup.model_copy(update={"rolled": read_matchup({"rolled": rolled}).rolled})


def set_all(editing: Editing) -> Matchup:
    """The value is a link's `rolled` parts. With none, the dice are cleared."""
    return _with(editing.matchup, read_rolled(editing.edit.value))


def set_charge(editing: Editing) -> Matchup:
    return _with(editing.matchup, {"stage": "charge", "count": editing.number(editing.edit.value, 2, 12)})


def set_once_only(editing: Editing) -> Matchup:
    if not (rolled := editing.matchup.rolled):
        raise editing.refusal
    name, plain = editing.edit.value, rolled.model_dump()
    for field in ("used", "kept"):
        plain[field] = [*(each for each in plain[field] if each != name), *[name] * (field == editing.edit.key)]
    return _with(editing.matchup, plain)


def _kept(now: MidRoll, key: RowKey, stage: str | None) -> list[str]:
    """The once-only effects that are surely still in hand once that weapon has reached `stage`, or its end."""
    successes = now.successes if key == now.current else None
    start, end = (
        ROLLS.index(ROLL_OF[successes.stage]) if successes else 0,
        ROLLS.index(ROLL_OF[stage]) if stage else len(ROLLS),
    )
    if (
        successes
        and successes.stage != "unsaved"
        and successes.plain + successes.critical == now.most(key, successes.stage)
    ):
        start += 1  # No die failed.
    passed = {
        once
        for way in ([] if key in now.done else now.ways(key))
        for roll, once in way.once_only()
        if roll in ROLLS[start : end + (once.use is Use.PRESET)]
    }
    return [each.id for each in now.once_only if not each.used and each.once not in passed]


def set_count(editing: Editing) -> Matchup:
    """The key is a weapon and a stage, as in `meltagun.hits`, `meltagun.hits.critical` or `meltagun.damage.0`."""
    # Whoever rolls to hit after a charge has made it.
    matchup = with_facts(editing.matchup, [CHARGED]) if editing.setup.charges else editing.matchup
    now = editing.calculator.mid_roll(editing.calculator.prepare(matchup))
    (name, what, *rest), number = editing.edit.key.split("."), editing.number(editing.edit.value, 0, MAX_ROLLED)
    key, old, finishing = now.find(name, "weapon"), now.rolled, what.startswith("lost")
    if now.current and now.successes and key != now.current:
        raise BadInput(("do",), f"First say what {now.current.name} did, or clear the dice.")
    stage = None if finishing else what if what in STAGES else "unsaved"
    same = bool(stage and old.stage == stage)
    plain = old.model_dump(include=None if same else {"lost", "lost_to_precision", "used"})
    # The wounds lost so far include those of any mortal wounds that come before the attacks.
    finished = [*now.opening, key] if finishing else []
    done = [now.ids[each] for each in dict.fromkeys([*now.done, *finished])]
    plain.update(done=done, kept=_kept(now, key, stage))
    if not stage:
        return _with(matchup, {**plain, what: number})
    plain.update(weapon=now.ids[key], stage=stage, out_of=now.out_of(key, stage))
    if what == "damage":
        place = editing.number(rest[0], 0, len(plain.get("damage", ())))
        plain.update(count=plain.get("count") or 1, damage=[*plain.get("damage", ())[:place], number], rerolled=0)
    elif rest:
        plain.update(count=plain.get("count", number), critical=number)
    else:
        critical = plain.get("critical")
        plain.update(
            count=number, damage=(), critical=critical if critical in now.limits(key, stage).criticals(number) else None
        )
    return _with(matchup, plain)


def _dice(mid_roll: MidRoll) -> Iterator[object]:
    """What the dice so far were rolled for and against."""

    def die(roll: Roll) -> Roll:
        return roll._replace(once_only=())

    yield mid_roll.defence.target.groups, [key.name for key in mid_roll.opening]
    key, successes = mid_roll.current, mid_roll.successes
    # A weapon that is finished because of its place in the order must stay so.
    yield [mid_roll.ids[each] for each in mid_roll.done], key and mid_roll.ids[key]
    if not (key and successes):
        return
    yield bool(mid_roll.limits(key, successes.stage).critical)
    for way in mid_roll.ways(key):
        attack = way.attack
        yield way.weapon.copies, way.weapon.attacks._replace(once_only=()), die(attack.hit)
        if successes.stage != "hits":
            yield attack.sustained, [die(roll) for _, roll in attack.plain.rolls + attack.critical.rolls]
        if successes.stage == "unsaved":
            yield [[die(save) for save in incoming.saves] for incoming in incoming_wounds(attack)]


def rolled_under(calculator: Calculator, setup: Setup) -> list[object]:
    """Equal for two matchups in which the same dice mean the same. Raises BadInput if they cannot be."""
    matchup, result = setup.matchup, calculator.solve(setup)
    sides: list[object] = [matchup.edition, matchup.phase, matchup.attacker.unit, matchup.defender.unit]
    if isinstance(result, RolledResult):
        return [*sides, *_dice(result.mid_roll)]
    return [*sides, matchup.exchange and (matchup.exchange.charge, matchup.exchange.charge_modifier)]


def with_dice_kept(calculator: Calculator, before: Setup, after: Setup) -> Setup | None:
    """`after` with the dice of `before`, or None if they would have been rolled otherwise there."""
    kept = calculator.prepare(after.matchup.model_copy(update={"rolled": before.matchup.rolled}))
    with suppress(BadInput):
        if rolled_under(calculator, before) == rolled_under(calculator, kept):
            return kept
    return None
