"""Changes a number, and records why: each step from the printed value to the one used.

Solving passes no `Derivation`, and records nothing. A report runs the same code again with one, for the rows it shows.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Amount, Roll, Use
from webapp.engine.dice import Dice, Odds
from webapp.engine.edition import Edition
from webapp.engine.modifiers import amount, capped, thresholds
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.context import ActiveModifier


class CoreRule(NamedTuple):
    """`term` is its name in data/glossary.toml, which has its number. `phrase` says which part of it is meant."""

    term: str
    phrase: str = ""
    number: str = ""
    """Where that part has a number of its own."""


Cause = ActiveModifier | CoreRule | str
"""A rule's change, a core rule, or the name of a printed value."""

ONCE_ONLY_VERBS = ("reroll-one", "reroll-die", "preset", "mend")
_NO_DICE: Mapping[CoreRule, Dice] = {}


class Step(NamedTuple):
    cause: Cause
    value: str
    """The value once this step is taken."""


class Derivation(list[Step]):
    def __bool__(self) -> bool:
        """True even when empty, so that `if why:` asks whether to record."""
        return True

    def note(self, cause: Cause, value: object) -> None:
        self.append(Step(cause, str(value)))

    def note_change(self, cause: Cause, value: object) -> None:
        if str(value) != self[-1].value:
            self.note(cause, value)


def span_text(odds: Odds) -> str:
    return str(odds[0][0]) if len(odds) == 1 else f"{odds[0][0]}–{odds[-1][0]}"


def _once_only_text(count: int) -> str:
    return f", {count} roll{'s' * (count > 1)} helped" if count else ""


def amount_text(rolled: Amount) -> str:
    odds, dice = rolls.outcome(rolled), rolled.dice
    shift = odds[0][0] - dice.odds[0][0]
    shifted = dice.bonus + shift >= 0 and [value - shift for value, _ in odds] == [value for value, _ in dice.odds]
    text = str(dice._replace(bonus=dice.bonus + shift)) if shifted else span_text(odds)
    reroll = {0: "", 1: ", re-rolling 1s", 6: ", re-rolling low"}[rolled.reroll]
    return text + reroll + _once_only_text(len(rolled.once_only))


def roll_text(roll: Roll) -> str:
    if not roll.needs:
        return "automatic"
    if roll.needs == NEVER:
        return "none"
    text = f"{roll.needs}+"
    if roll.critical < 6:
        text += f", critical on {roll.critical}+"
    if roll.rerolled:
        highest = max(roll.rerolled)
        text += ", re-rolling " + (
            "1s" if highest == 1 else "failures" if highest == roll.needs - 1 else f"1–{highest}"
        )
    return text + _once_only_text(sum(each.use is not Use.MARK for each in roll.once_only))


def one_by_one(changes: AttackChanges, stat: str, *verbs: str) -> Iterator[tuple[ActiveModifier, AttackChanges]]:
    """Each modifier with one of these verbs, and the changes up to and including it."""
    modifiers = [modifier for verb in verbs for modifier in changes.get(verb, stat)]
    return ((modifier, AttackChanges(modifiers[: place + 1])) for place, modifier in enumerate(modifiers))


def _ignorer(changes: AttackChanges, stat: str) -> ActiveModifier:
    return (changes.get("ignore", stat) or changes.get("ignore", "all"))[0]


def set_value(
    changes: AttackChanges, stat: str, printed: int, why: Derivation | None, show: Callable[[int], str]
) -> int:
    """The value that a rule sets, or else the printed one."""
    base = changes.set_to(stat)
    if base and why:
        why.note(next(each for each in changes.get("set", stat) if each.change.dice == base), show(base.bonus))
    return base.bonus if base else printed


def total(
    changes: AttackChanges,
    stat: str,
    core: Mapping[CoreRule, int],
    why: Derivation | None,
    show: Callable[[int], str],
    ignoring: CoreRule | None = None,
) -> int:
    """The sum of the core rules' and other rules' additions. `show` gives the value that a sum leads to."""
    result = changes.total(stat, *core.values(), ignoring=bool(ignoring))
    if why:
        terms: list[tuple[Cause, int]] = [*core.items(), *((m, m.change.number) for m in changes.get("add", stat))]
        running = 0
        for cause, number in terms:
            running += number
            if number:
                why.note(cause, show(running))
        if running != result:
            why.note(ignoring or _ignorer(changes, stat), show(result))
    return result


def modified_roll(
    changes: AttackChanges,
    stat: str,
    needed: int,
    core: Mapping[CoreRule, int],
    why: Derivation | None,
    ignoring: CoreRule | None = None,
) -> int:
    """What a hit or wound roll needs after its modifiers."""
    bonus = total(changes, stat, core, why, lambda bonus: f"{needed - bonus}+", ignoring)
    if why and capped(bonus) != bonus:
        why.note(CoreRule("Modifiers", f"A {stat} roll changes by 1 at most"), f"{needed - capped(bonus)}+")
    return needed - capped(bonus)


def natural_rolls(
    changes: AttackChanges,
    stat: str,
    needed: int,
    core: Mapping[str, tuple[CoreRule, int]],
    why: Derivation | None,
) -> tuple[int, int]:
    """`thresholds` for a hit or wound roll. `core` holds what core rules add to the rules' changes, by verb."""
    limits = {"succeeds": needed, "critical": NEVER, "critical-if-successful": NEVER, "fails": 1}

    def result() -> tuple[int, int]:
        return thresholds(limits["succeeds"], limits["critical"], limits["critical-if-successful"], limits["fails"] + 1)

    if why and not 2 <= needed <= 6:
        phrase = "A 1 always fails" if needed < 2 else f"A 6 always {stat}s"
        why.note(CoreRule(f"{stat.title()} roll", phrase), roll_text(Roll(*result())))
    for verb in limits if core or stat in changes else ():
        terms: list[tuple[Cause, int]] = [(modifier, modifier.change.number) for modifier in changes.get(verb, stat)]
        for cause, number in (*terms, core[verb]) if verb in core else terms:
            limits[verb] = (max if verb == "fails" else min)(limits[verb], number)
            if why:
                why.note_change(cause, roll_text(Roll(*result())))
    return result()


def with_roll_rerolls(
    roll: Roll,
    changes: AttackChanges,
    stat: str,
    why: Derivation | None,
    fishing: bool = False,
    banned: Cause | None = None,
) -> Roll:
    """Adds the rules' re-rolls, unless something has `banned` them, and their once-only changes."""

    def rerolling(roll: Roll, changes: AttackChanges) -> Roll:
        rerolled = roll.rerolled | changes.rerolled(stat, roll.needs, roll.critical, fishing)
        return Roll(roll.needs, roll.critical, frozenset() if banned else rerolled, changes.once_only(stat, not banned))

    if stat not in changes:
        return roll
    if why:
        if banned and any(changes.get(verb, stat) for verb in ("reroll", "reroll-one")):
            why.note(banned, roll_text(roll))
        for modifier, so_far in one_by_one(changes, stat, "reroll", *ONCE_ONLY_VERBS):
            why.note_change(modifier, roll_text(rerolling(roll, so_far)))
    return rerolling(roll, changes)


def characteristic(
    edition: Edition,
    printed: Dice,
    changes: AttackChanges,
    stat: str,
    why: Derivation | None,
    added: Mapping[CoreRule, Dice] = _NO_DICE,
    beside: Mapping[CoreRule, Dice] = _NO_DICE,
) -> Amount:
    """Attacks, Strength, Toughness or Damage. `added` counts as a modifier, and `beside` comes after them all."""
    if why:
        why.note(stat.title(), printed)
        modifiers: list[ActiveModifier] = []
        more: list[Dice] = []
        for cause in _in_order(edition, changes, stat, added):
            if isinstance(cause, CoreRule):
                more.append(added[cause])
            else:
                modifiers.append(cause)
            text = amount_text(amount(edition, printed, AttackChanges(modifiers).modifiers(stat, tuple(more))))
            ignores = isinstance(cause, ActiveModifier) and cause.change.verb == "ignore"
            (why.note_change if ignores else why.note)(cause, text)
        for count, rule in enumerate(beside, 1):
            so_far = tuple(beside.values())[:count]
            why.note(rule, amount_text(amount(edition, printed, changes.modifiers(stat, tuple(more)), so_far)))
    return amount(edition, printed, changes.modifiers(stat, tuple(added.values())), tuple(beside.values()))


def _in_order(
    edition: Edition, changes: AttackChanges, stat: str, added: Iterable[CoreRule]
) -> list[ActiveModifier | CoreRule]:
    """02.02.01."""
    plus: list[ActiveModifier | CoreRule] = [
        *added,
        *(modifier for modifier in changes.get("add", stat) if modifier.change.number >= 0),
    ]
    minus = [modifier for modifier in changes.get("add", stat) if modifier.change.number < 0]
    times, over = changes.get("multiply", stat), changes.get("divide", stat)
    middle: list[ActiveModifier | CoreRule] = (
        [*times, *plus, *over] if edition.adds_before_dividing else [*over, *times, *plus]
    )
    return [*changes.get("set", stat), *middle, *minus, *([_ignorer(changes, stat)] if changes.ignores(stat) else ())]
