"""Dice rolled by a rule, and the mortal wounds that they deal."""

import re

from webapp.rule_parser.draft import Conditions, Draft, Pool, negated
from webapp.rule_parser.grammar import SLOTS, Unread, clause, holds
from webapp.rule_parser.parties import OWN, subject
from webapp.rule_parser.predicates import conditions_of
from webapp.rule_parser.rolls import on_attack
from webapp.rule_parser.timing import pick_enemy
from webapp.rules.notation.states import DISTANCES

_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
SLOTS["count"] = "|".join(_COUNTS)
SLOTS["faces"] = r"[1-6](\+|-[1-6])?"


@clause("<=you can |>roll (<count>|a) d6")
def _roll(draft: Draft, optional: str, count: str | None) -> None:
    if optional and not draft.switched:
        draft.require(draft.switch("The dice are rolled"))
    if draft.pool or draft.scope.attack:
        raise Unread("it rolls dice in a way that is not a stock one")
    draft.owed.add("dice")
    number = _COUNTS.index(count or "one") + 1
    draft.pool = Pool("1 die" if number == 1 else f"{number} dice")
    draft.gate = draft.scope


@clause(
    "roll one d6 for each model in <party>( that is within engagement range of (that|the) (enemy )?unit)?",
)
def _roll_for_models(draft: Draft, who: str) -> None:
    found = subject(draft, who)
    if draft.pool or draft.scope.attack or found.side == "friend":
        raise Unread("it rolls dice in a way that is not a stock one")
    draft.pool = Pool("1 die per enemy model" if found.side == "enemy" else "1 die per model")
    draft.owed.add("dice")
    draft.that, draft.gate = draft.enemy, draft.scope


@clause("roll one d6 for each <noun><reach>")
def _roll_for_units(draft: Draft, who: str, reach: str) -> None:
    draft.reach = f"{who} {reach}"
    if not who.startswith("enemy ") or not holds("unit", who):
        raise Unread("it rolls dice in a way that is not a stock one")
    pick_enemy(draft, who, "The enemy is in range")
    _roll(draft, "", None)


@clause("adding <n> to (the|each) (result|roll) if <party> <state>")
def _adding(draft: Draft, amount: str, who: str, state: str) -> None:
    if not draft.pool or draft.pool.bonus:
        raise Unread("it reads dice that it has not rolled")
    conditions = conditions_of(draft, subject(draft, who), state)
    if len(conditions) != 1:
        raise Unread("its alternatives are too involved")
    draft.pool = draft.pool._replace(conditions=conditions, bonus=int(amount))


def _lowered(faces: str, bonus: int) -> str:
    """The faces that give such a result once the bonus is added."""
    low, high = max(1, int(faces[0]) - bonus), faces[-1]
    return f"{low}+" if high in "+6" else f"{low}-{int(high) - bonus}"


def with_bonus(draft: Draft) -> None:
    """Splits each line that reads the dice into one with the bonus and one without."""
    pool, lines = draft.pool, []
    if not pool or not pool.bonus:
        return

    def lower(text: str) -> str:
        return re.sub(r"(?:(?<=on roll )|(?<=per ))\d(?:\+|-\d)?", lambda faces: _lowered(faces[0], pool.bonus), text)

    for line in draft.lines:
        raised = line._replace(conditions=tuple(map(lower, line.conditions)), change=lower(line.change))
        if raised != line:
            lines.append(raised._replace(conditions=(*raised.conditions, *pool.conditions)))
            line = line._replace(conditions=(*line.conditions, *negated(pool.conditions[0])))
        lines.append(line)
    draft.lines = lines


@clause("<=on an?|for each|for each roll of|for each result of> <faces>")
def _on_faces(draft: Draft, word: str, faces: str) -> None:
    if not draft.pool or (word.startswith("on") and draft.pool.dice != "1 die"):
        raise Unread("it reads dice that it has not rolled")
    if word.startswith("on"):
        draft.owed.discard("dice")
        kept = (each for each in draft.scope.provisos if not each.startswith("on roll"))
        draft.change_scope(provisos=(*kept, f"on roll {faces}"))
    else:
        draft.pool = draft.pool._replace(faces=faces)


def _moment(draft: Draft) -> Conditions:
    """Mortal wounds count in the attack that they come before, or follow."""
    after, phases = draft.scope.after, draft.scope.phases or draft.phases
    if after == "fought":
        return ("melee", "after attacking")
    if after != "shot" and draft.scope.selected:
        return (draft.scope.selected,)
    if after == "charged" or (phases and set(phases) <= {"charge", "fight"} and not after):
        return ("melee",)
    if after == "shot":
        return ("ranged", "after hitting")
    if after == "moved" or (phases and set(phases) <= {"command", "movement", "shooting"} and not after):
        return ("ranged",)
    raise Unread("it is unclear when its mortal wounds fall")


def _in_reach(draft: Draft) -> Conditions:
    """A reach that is measured once the unit has moved is the distance that it shoots from."""
    found = re.search(r'within (\d+)"', draft.reach)
    if not found or int(found[1]) not in DISTANCES or _moment(draft) != ("ranged",):
        return ()
    return () if "command" in (draft.scope.phases or draft.phases) else (f"not beyond {found[1]}",)


@clause("<party> suffers <dice> mortal wounds?( ‹to a maximum of <n> mortal wounds›)?")
def _suffers(draft: Draft, who: str, amount: str, most: str | None) -> None:
    if who in ("that unit", "the target", "that enemy unit") and "on critical wound" in (
        *draft.scope.conditions,
        *draft.scope.provisos,
    ):
        if draft.pool or most or draft.scope.attack != "made":
            raise Unread("it deals mortal wounds in a way that is not a stock one")
        return on_attack(draft, f"{amount.replace('one', '1').upper()} mortal wounds")
    victim = draft.enemy if who in ("that unit", "it") and draft.enemy else subject(draft, who)
    wounds = amount.replace("one", "1").upper()
    wounds += " mortal wound" if wounds == "1" else " mortal wounds"
    pool = draft.pool
    if victim.side == "own" and not (pool and pool.faces) and not draft.scope.attack:
        return draft.add(OWN, (), f"suffers {wounds}")
    if not victim.marked or draft.scope.attack or (most and not (pool and pool.faces)):
        raise Unread("it deals mortal wounds in a way that is not a stock one")
    if pool and pool.faces:
        if any("mortal" in line.change for line in draft.lines):
            raise Unread("it reads one pool of dice in several ways")
        draft.owed.discard("dice")
        wounds += f" per {pool.faces} on {pool.dice}" + (f" (at most {most})" if most else "")
    # A charge or a volley says all that the pick would.
    said = draft.scope.after in ("charged", "shot", "fought") or draft.kind == "enhancement"
    conditions = (each for each in victim.conditions if not (said and each.startswith("with ")))
    return draft.add(OWN, (*_moment(draft), *_in_reach(draft), *conditions), wounds)


@clause("or <dice> mortal wounds(?= instead if)")
def _or_wounds(draft: Draft, amount: str) -> None:
    if not draft.lines or not draft.lines[-1].change.endswith(("mortal wound", "mortal wounds")):
        raise Unread("it deals mortal wounds in a way that is not a stock one")
    draft.groups.append(len(draft.lines))
    draft.lines.append(draft.lines[-1]._replace(change=f"{amount.upper()} mortal wounds"))
    draft.change_scope(party=draft.enemy)
