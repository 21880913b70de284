"""Dice rolled by a rule, and the mortal wounds that they deal."""

import re

from webapp.rule_parser.draft import Conditions, DiceRoll, Draft, negated
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause, has_word
from webapp.rule_parser.noun_phrases import OWN, subject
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
    if draft.dice_roll or draft.scope.attack:
        raise CannotParse("it rolls dice in a way that is not a stock one")
    draft.pending.add("dice")
    number = _COUNTS.index(count or "one") + 1
    draft.dice_roll = DiceRoll("1 die" if number == 1 else f"{number} dice")
    draft.base_scope = draft.scope


@clause(
    "roll one d6 for each model in <ref>( that is within engagement range of (that|the) (enemy )?unit)?",
)
def _roll_for_models(draft: Draft, who: str) -> None:
    found = subject(draft, who)
    if draft.dice_roll or draft.scope.attack or found.side == "friend":
        raise CannotParse("it rolls dice in a way that is not a stock one")
    draft.dice_roll = DiceRoll("1 die per enemy model" if found.side == "enemy" else "1 die per model")
    draft.pending.add("dice")
    draft.that, draft.base_scope = draft.enemy, draft.scope


@clause("roll one d6 for each <noun><reach>")
def _roll_for_units(draft: Draft, who: str, reach: str) -> None:
    draft.reach = f"{who} {reach}"
    if not who.startswith("enemy ") or not has_word("unit", who):
        raise CannotParse("it rolls dice in a way that is not a stock one")
    pick_enemy(draft, who, "The enemy is in range")
    _roll(draft, "", None)


@clause("adding <n> to (the|each) (result|roll) if <ref> <state>")
def _adding(draft: Draft, amount: str, who: str, state: str) -> None:
    if not draft.dice_roll or draft.dice_roll.bonus:
        raise CannotParse("it reads dice that it has not rolled")
    conditions = conditions_of(draft, subject(draft, who), state)
    if len(conditions) != 1:
        raise CannotParse("its alternatives are too involved")
    draft.dice_roll = draft.dice_roll._replace(conditions=conditions, bonus=int(amount))


def _lowered(faces: str, bonus: int) -> str:
    """The faces that give such a result once the bonus is added."""
    low, high = max(1, int(faces[0]) - bonus), faces[-1]
    return f"{low}+" if high in "+6" else f"{low}-{int(high) - bonus}"


def with_bonus(draft: Draft) -> None:
    """Splits each line that reads the dice into one with the bonus and one without."""
    dice_roll, lines = draft.dice_roll, []
    if not dice_roll or not dice_roll.bonus:
        return

    def lower(text: str) -> str:
        return re.sub(
            r"(?:(?<=on roll )|(?<=per ))\d(?:\+|-\d)?", lambda faces: _lowered(faces[0], dice_roll.bonus), text
        )

    for line in draft.lines:
        raised = line._replace(conditions=tuple(map(lower, line.conditions)), change=lower(line.change))
        if raised != line:
            lines.append(raised._replace(conditions=(*raised.conditions, *dice_roll.conditions)))
            line = line._replace(conditions=(*line.conditions, *negated(dice_roll.conditions[0])))
        lines.append(line)
    draft.lines = lines


@clause("<=on an?|for each|for each roll of|for each result of> <faces>")
def _on_faces(draft: Draft, word: str, faces: str) -> None:
    if not draft.dice_roll or (word.startswith("on") and draft.dice_roll.dice != "1 die"):
        raise CannotParse("it reads dice that it has not rolled")
    if word.startswith("on"):
        draft.pending.discard("dice")
        kept = (each for each in draft.scope.if_conditions if not each.startswith("on roll"))
        draft.change_scope(if_conditions=(*kept, f"on roll {faces}"))
    else:
        draft.dice_roll = draft.dice_roll._replace(faces=faces)


def _moment(draft: Draft) -> Conditions:
    """The conditions that tie the mortal wounds to the attack just before or after them."""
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
    raise CannotParse("it is unclear when its mortal wounds fall")


def _in_reach(draft: Draft) -> Conditions:
    """A reach that is measured once the unit has moved is the distance that it shoots from."""
    found = re.search(r'within (\d+)"', draft.reach)
    if not found or int(found[1]) not in DISTANCES or _moment(draft) != ("ranged",):
        return ()
    return () if "command" in (draft.scope.phases or draft.phases) else (f"not beyond {found[1]}",)


@clause("<ref> suffers <dice> mortal wounds?( ‹to a maximum of <n> mortal wounds›)?")
def _suffers(draft: Draft, who: str, amount: str, most: str | None) -> None:
    if who in ("that unit", "the target", "that enemy unit") and "on critical wound" in (
        *draft.scope.conditions,
        *draft.scope.if_conditions,
    ):
        if draft.dice_roll or most or draft.scope.attack != "made":
            raise CannotParse("it deals mortal wounds in a way that is not a stock one")
        return on_attack(draft, f"{amount.replace('one', '1').upper()} mortal wounds")
    victim = draft.enemy if who in ("that unit", "it") and draft.enemy else subject(draft, who)
    wounds = amount.replace("one", "1").upper()
    wounds += " mortal wound" if wounds == "1" else " mortal wounds"
    dice_roll = draft.dice_roll
    if victim.side == "own" and not (dice_roll and dice_roll.faces) and not draft.scope.attack:
        return draft.add(OWN, (), f"suffers {wounds}")
    if not victim.marked or draft.scope.attack or (most and not (dice_roll and dice_roll.faces)):
        raise CannotParse("it deals mortal wounds in a way that is not a stock one")
    if dice_roll and dice_roll.faces:
        if any("mortal" in line.change for line in draft.lines):
            raise CannotParse("it reads one pool of dice in several ways")
        draft.pending.discard("dice")
        wounds += f" per {dice_roll.faces} on {dice_roll.dice}" + (f" (at most {most})" if most else "")
    # After a charge or shooting, the picked enemy is the target, so no switch is needed.
    said = draft.scope.after in ("charged", "shot", "fought") or draft.kind == "enhancement"
    conditions = (each for each in victim.conditions if not (said and each.startswith("with ")))
    return draft.add(OWN, (*_moment(draft), *_in_reach(draft), *conditions), wounds)


@clause("or <dice> mortal wounds(?= instead if)")
def _or_wounds(draft: Draft, amount: str) -> None:
    if not draft.lines or not draft.lines[-1].change.endswith(("mortal wound", "mortal wounds")):
        raise CannotParse("it deals mortal wounds in a way that is not a stock one")
    draft.groups.append(len(draft.lines))
    draft.lines.append(draft.lines[-1]._replace(change=f"{amount.upper()} mortal wounds"))
    draft.change_scope(ref=draft.enemy)
