"""Mid-roll advice: one line on whether to re-roll a die, or on which weapon to roll next.

A free re-roll comes first, unless it does more when held for a later die. Command Re-roll must be legal, affordable and
worth its CP, and must beat holding it for the first failed die of a later roll. In 11th it takes one die of a 2D6
Damage roll; only the total is known, so the figure is the least that it gives. Re-rolling a success to fish for a
critical is not weighed.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from webapp.advice.dice import COMMAND_REROLL, LINE_WORK, command_reroll
from webapp.advice.spending import worth_a_cp
from webapp.advice.trials import SIGNS
from webapp.engine.attacks import Use
from webapp.engine.dice import Dice, Odds
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.goals import Goal
from webapp.matchup.headline import written
from webapp.matchup.legality import command_points, warnings
from webapp.matchup.model import Rolled
from webapp.matchup.rolled.solving import COMMAND_REROLLS, REROLL_NAME, MidRoll, OnceOnly, RolledResult
from webapp.matchup.rolled.weapon import ROLL_OF, ROLLS, Successes
from webapp.matchup.setup import Setup
from webapp.rules.codex import Pick
from webapp.rules.resolve.activation import Result

_TIE = 1e-9
_DICE = {"hit": "a miss", "wound": "a failed wound", "save": "a failed save", "damage": "the Damage"}
_LATER = {"hit": "a later hit roll", "wound": "a wound roll", "save": "a later save", "damage": "a Damage roll"}

Results = tuple[tuple[str, Rolled], ...]


class RollAdvice(NamedTuple):
    topic: str
    """`hit`, `wound`, `save`, `damage`, `charge` or `next`."""
    side: str
    text: str
    act: bool
    """False for “Keep it”."""
    now: float
    value: float
    """The goal's value as the dice lie, and if the player acts."""
    cost: int = 0
    results: Results = ()
    """What the new die can show, each with the dice as they then lie."""


class Change(NamedTuple):
    """One way to change a die, and the goal's value once it is made."""

    order: str
    value: float
    source: str = ""
    cost: int = 0
    results: Results = ()
    bound: str = ""


class Wording:
    """Puts a change into words, by one goal. `target` is any result against the defender."""

    def __init__(self, goal: Goal, now: float, target: Result, topic: str, side: str) -> None:
        self.goal, self.now, self.topic, self.side = goal, now, topic, side
        self.price = worth_a_cp(goal, target)

    def gain(self, value: float) -> float:
        return SIGNS[self.side] * (value - self.now)

    def becomes(self, value: float, bound: str = "") -> str:
        """With two decimal places where it would otherwise seem to stay the same."""
        old, new = (written(self.goal, each) for each in (self.now, value))
        if old == new:
            old, new = (f"{each:.2%}" if self.goal.is_chance else f"{each:.2f}" for each in (self.now, value))
        return f"{old} becomes {bound}{new}"

    def take(self, change: Change) -> RollAdvice:
        price = f"for {change.cost} CP" if change.cost else f"free{f' with {change.source}' * bool(change.source)}"
        text = f"{change.order}: {self.becomes(change.value, change.bound)}, {price}."
        return RollAdvice(self.topic, self.side, text, True, self.now, change.value, change.cost, change.results)

    def keep(self, why: str, change: Change | None = None) -> RollAdvice:
        then, cost, results = (change.value, change.cost, change.results) if change else (self.now, 0, ())
        return RollAdvice(self.topic, self.side, f"Keep it: {why}.", False, self.now, then, cost, results)

    def paid(self, change: Change) -> RollAdvice:
        if self.gain(change.value) <= _TIE:
            return self.keep("a re-roll gains nothing")
        if written(self.goal, change.value) == written(self.goal, self.now):
            return self.keep("a re-roll gains next to nothing", change)
        if self.gain(change.value) < self.price - _TIE:
            return self.keep(f"for {change.cost} CP, {self.becomes(change.value, change.bound)}", change)
        return self.take(change)


def why_not_paid(calculator: Calculator, setup: Setup, side: str, pick: Pick) -> str:
    """Why that side cannot use that Command Re-roll, or nothing."""
    matchup, rules = setup.matchup, setup.matchup.side(side).rules
    used = matchup.rolled and COMMAND_REROLLS[side] in matchup.rolled.used
    if used or any(rule.startswith(f"{COMMAND_REROLL}/") for rule in rules):
        return f"{REROLL_NAME} is taken this phase"
    if refusal := setup.availability.refusal(side, pick):
        return refusal[0].lower() + refusal[1:]
    if getattr(matchup.command_points, side) - command_points(setup.sides[side]) < pick.rule.entry.cp:
        return "there is no CP for a re-roll"
    paying = calculator.prepare(matchup.with_side(side, rules=(*rules, pick.id)))
    return "" if set(warnings(setup)).issuperset(warnings(paying)) else "the unit cannot be given a stratagem now"


class RollAdviser:
    """`finish` adds whatever follows this activation in the headline, such as other attackers."""

    def __init__(
        self, calculator: Calculator, setup: Setup, now: RolledResult, goal: Goal, finish: Callable[[Result], Result]
    ) -> None:
        self.calculator, self.setup, self.mid_roll = calculator, setup, now.mid_roll
        self.goal, self.finish = goal, finish
        self.now = self._value(now)
        self._limit = calculator.meter.stop_after(LINE_WORK)
        mid_roll = self.mid_roll
        # By id, so that it means the same in a matchup whose weapons come in another order.
        named = {"done": tuple(mid_roll.ids[key] for key in mid_roll.done)}
        self.rolled = mid_roll.rolled.model_copy(
            update={**named, "weapon": mid_roll.current and mid_roll.ids[mid_roll.current]}
        )

    def _value(self, result: Result) -> float:
        return self.goal.value(self.finish(result))

    def _with(self, **changes: object) -> Rolled:
        return self.rolled.model_copy(update=changes)

    def advice(self) -> RollAdvice | None:
        """None where there is nothing to decide. Raises BadInput."""
        successes, key = self.mid_roll.successes, self.mid_roll.current
        if not (successes and key):
            return self._next_weapon()
        topic = "damage" if successes.damage else ROLL_OF[successes.stage]
        wording = Wording(
            self.goal, self.now, self.mid_roll.before, topic, "defender" if topic == "save" else "attacker"
        )
        if topic == "damage":
            return self._damage(wording, successes)
        roll, most = self.mid_roll.ways(key)[0].roll(successes.stage), self.mid_roll.most(key, successes.stage)
        failed = successes.plain if topic == "save" else most - successes.plain - successes.critical
        if not roll or not roll.needs or not failed:
            return None
        if roll.rerolled >= set(range(1, roll.needs)):
            text = f"Re-roll every failed {topic} for free before you count. No die is re-rolled twice."
            return RollAdvice(topic, wording.side, text, False, self.now, self.now)
        if failed <= self.rolled.rerolled:
            return wording.keep("no die is re-rolled twice")
        advice = self._weigh(wording, successes)
        first = f"Re-roll {'1s' if max(roll.rerolled) == 1 else 'low dice'} for free first. " if roll.rerolled else ""
        return advice._replace(text=first + advice.text)

    def _damage(self, wording: Wording, successes: Successes) -> RollAdvice:
        if self.rolled.rerolled:
            return wording.keep("no die is re-rolled twice")
        assert self.mid_roll.current
        damage = self.mid_roll.ways(self.mid_roll.current)[0].damage
        if damage and (damage.reroll == 6 or (damage.reroll and self.rolled.damage[-1] == 1)):
            change = self._damage_change(successes, Use.REROLL, 0, None, ())
            return (
                wording.take(change) if wording.gain(change.value) > _TIE else wording.keep("a re-roll gains nothing")
            )
        return self._weigh(wording, successes)

    def _weigh(self, wording: Wording, successes: Successes) -> RollAdvice:
        """What is free comes first, unless it does more when held for a later die."""
        held = ""
        for once in sorted(
            self._in_hand(self.mid_roll, wording.topic), key=lambda once: once.label.startswith(REROLL_NAME)
        ):
            source = once.label.removeprefix("Manual: ")
            change = self._change(wording.topic, successes, once, once, once.id)
            if wording.gain(change.value) > _TIE:
                return wording.take(
                    change._replace(source=source * (source == once.label), cost=int(REROLL_NAME in source))
                )
            later = wording.gain(change.value) < -_TIE
            held = held or ("the one re-roll does more on a later die" if later else "a re-roll gains nothing")
        advice = self._paid(wording, successes)
        return wording.keep(held) if held and not advice.act else advice

    def _paid(self, wording: Wording, successes: Successes) -> RollAdvice:
        if not (rule := command_reroll(self.setup, wording.side)):
            return wording.keep("no re-roll is allowed")
        picks = {
            roll: Pick(rule, option)
            for option, effects in rule.options.items()
            if (roll := effects[0].changes[0].stat) in ROLLS[ROLLS.index(wording.topic) :]
            and (roll == "save") == (wording.side == "defender")
        }
        if why := why_not_paid(self.calculator, self.setup, wording.side, picks[wording.topic]):
            return wording.keep(why)
        in_hand = self._in_hand(self._paying(wording.side, picks[wording.topic]), wording.topic)
        if not (once := next((each for each in in_hand if each.label.startswith(REROLL_NAME)), None)):
            return wording.keep("this roll cannot be re-rolled")
        change = self._change(wording.topic, successes, once, None, COMMAND_REROLLS[wording.side])._replace(
            cost=rule.entry.cp
        )
        advice = wording.paid(change)
        for roll, pick in picks.items() if advice.act else ():
            with suppress(BadInput):
                later = self._value(self._paying(wording.side, pick).solve())
                if wording.gain(later) > wording.gain(change.value) + _TIE:
                    now, then = written(self.goal, change.value), written(self.goal, later)
                    return wording.keep(f"a re-roll gives {now} here, and {then} if held for {_LATER[roll]}", change)
        return advice

    def _in_hand(self, mid_roll: MidRoll, roll: str) -> Iterator[OnceOnly]:
        assert mid_roll.current
        usable = {once for each, once in mid_roll.ways(mid_roll.current)[0].once_only() if each == roll}
        for each in mid_roll.once_only:
            if not each.used and each.once in usable and each.once.use in (Use.REROLL, Use.REROLL_DIE, Use.SET_FAILED):
                yield each

    def _paying(self, side: str, pick: Pick) -> MidRoll:
        """The same dice, with that Command Re-roll in hand."""
        matchup = self.setup.matchup.with_side(side, rules=(*self.setup.matchup.side(side).rules, pick.id))
        now, context = self.mid_roll, self.calculator.prepare(matchup).context
        paying = partial(MidRoll, now.activator, now.before, context=context)
        ids = (once.id for once in paying(self.rolled).once_only if once.label.startswith(REROLL_NAME))
        return paying(self._with(kept=(*self.rolled.kept, *ids)))

    def _change(self, topic: str, successes: Successes, once: OnceOnly, using: OnceOnly | None, name: str) -> Change:
        """`using` is the effect if it is the matchup's own, and `name` is what `used` then gains."""
        key, used = self.mid_roll.current, (*self.rolled.used, name)
        if topic == "damage":
            return self._damage_change(successes, once.once.use, once.once.value, using, (name,))
        assert key
        roll = self.mid_roll.ways(key)[0].roll(successes.stage)
        assert roll
        asks = self.mid_roll.limits(key, successes.stage).critical > 0
        save = topic == "save"
        # With random Attacks, or the roll before this one not given, only the player sees whether a die failed.
        sure = save or successes.plain + successes.critical < self.mid_roll.surely_rolled(key, successes.stage)
        die = _DICE[topic] + ", if any" * (not sure)

        def after_roll(more: int, critical: int = 0, rerolled: int = 0) -> Rolled:
            return self._with(
                count=successes.plain + successes.critical + more,
                critical=successes.critical + critical if asks else None,
                rerolled=self.rolled.rerolled + rerolled,
                used=used,
            )

        if once.once.use is Use.SET_FAILED:
            face = once.once.value
            more, critical = (-1 if save else 1) * (face >= roll.needs), int(asks and face >= roll.critical)
            changed = successes._replace(
                plain=successes.plain + more - critical, critical=successes.critical + critical
            )
            value = self._value(self.mid_roll.solve(changed, using))
            return Change(
                f"Turn {die}{',' * (not sure)} into a {face}", value, results=(("Done", after_roll(more, critical)),)
            )
        results = [("Missed" if topic == "hit" else "Failed", after_roll(0, rerolled=1))]
        if save:
            results.append(("Saved", after_roll(-1)))
        else:
            results += [("Hit" if topic == "hit" else "Wounded", after_roll(1))] * (
                not asks or roll.needs < roll.critical
            )
            results += [("Critical", after_roll(1, 1))] * asks
        value = self._value(self.mid_roll.solve(successes._replace(plain=successes.plain - save, again=1), using))
        return Change(f"Re-roll {die}", value, results=tuple(results))

    def _damage_change(
        self, successes: Successes, use: Use, face: int, using: OnceOnly | None, names: tuple[str, ...]
    ) -> Change:
        assert self.mid_roll.current
        damage, shown = self.mid_roll.ways(self.mid_roll.current)[0].damage, self.rolled.damage[-1]
        assert damage
        dice = damage.dice
        # Only the total is known, so the die that changes is taken to be as high as the lowest can be.
        one = Dice(1, dice.sides, dice.bonus + shown - shown // dice.number)
        totals: Odds = {Use.REROLL: dice.odds, Use.REROLL_DIE: one.odds}.get(use) or one.with_one_die_showing(face)
        value = self._value(self.mid_roll.solve(successes._replace(damage=(*successes.damage[:-1], totals)), using))
        after_roll = self._with(rerolled=1, used=(*self.rolled.used, *names))
        faces = (
            range(dice.number, dice.most - dice.bonus + 1) if use is not Use.SET_FAILED else [totals[0][0] - dice.bonus]
        )
        results = tuple((str(n), after_roll.model_copy(update={"damage": (*after_roll.damage[:-1], n)})) for n in faces)
        single = dice.number > 1 and use is not Use.REROLL
        what = "the lowest Damage die" if single else f"the {shown} for Damage"
        order = f"Turn {what} into a {face}" if use is Use.SET_FAILED else f"Re-roll {what}"
        return Change(order, value, results=results, bound="at least " * single)

    def _next_weapon(self) -> RollAdvice | None:
        """Each weapon is tried first, with the others in their order."""
        mid_roll = self.mid_roll
        weapons = sorted((key for key in mid_roll.left if key.profile), key=lambda key: key != mid_roll.current)
        if not weapons or sum(mid_roll.state) == mid_roll.defence.target.wounds:
            return None
        wording, values = Wording(self.goal, self.now, mid_roll.before, "next", "attacker"), {weapons[0]: self.now}
        for key in weapons[1:]:
            if self.calculator.meter.spent < self._limit:
                first = MidRoll(mid_roll.activator, mid_roll.before, self._with(weapon=mid_roll.ids[key]))
                values[key] = self._value(first.solve())
        best = max(values, key=lambda key: round(values[key], 9))
        text = f"Roll {best.name} next"
        if best != weapons[0]:
            text += f": {wording.becomes(values[best])}"
        elif len(values) == len(weapons) > 1 and min(values.values()) > self.now - _TIE:
            text = "Roll any weapon next: the order does not matter"
        text += "." if len(values) == len(weapons) else f", the best of the {len(values)} that were tried."
        return RollAdvice("next", "attacker", text, best != weapons[0], self.now, values[best])
