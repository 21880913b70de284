"""Finishes an activation from the dice so far, with the weapons, order and choices of the answer before them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from webapp.engine.attacks import Activation, OncePerActivation, Use, WeaponAttacks
from webapp.engine.dice import NOTHING, Odds
from webapp.engine.outcome import Outcome, merged
from webapp.engine.target import State, StateDistribution
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.model import SIDES, Rolled
from webapp.matchup.rolled.weapon import ROLL_OF, ROLLS, STAGES, Limits, RolledWeapon, Successes, totals_of
from webapp.matchup.working import RowKey, row_key
from webapp.rules.names import slug
from webapp.rules.resolve.activation import Activator, Result, WorkingRow
from webapp.rules.resolve.attack_changes import rule_label
from webapp.rules.resolve.context import AttackContext
from webapp.rules.resolve.plan import Plan

COMMAND_REROLLS = {side: f"{side}-command-re-roll" for side in SIDES}
"""In `used`: that side has paid for a re-roll since the dice began."""

REROLL_NAME = "Command Re-roll"
NOUNS = {"hits": ("hit", "hits"), "wounds": ("wound", "wounds"), "unsaved": ("unsaved attack", "unsaved attacks")}
BLANKS = (Use.BLANK_FAILED, Use.BLANK_ALLOCATED)


def counted(count: int, stage: str) -> str:
    return f"{count} {NOUNS[stage][count != 1]}"


def _numbered(names: Iterable[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for name in map(slug, names):
        seen[name] += 1
        yield f"{name}-{seen[name]}" if seen[name] > 1 else name


def weapon_ids(keys: Iterable[RowKey]) -> dict[RowKey, str]:
    """Weapons of the same name are numbered as the datasheet lists them, whatever their order."""
    listed = sorted(keys, key=lambda key: key.number)
    return dict(zip(listed, _numbered(key.name for key in listed), strict=True))


def _refuse(field: str, message: str) -> BadInput:
    return BadInput(("rolled", field), message)


class OnceOnly(NamedTuple):
    id: str
    roll: str
    once: OncePerActivation
    used: bool
    matters: bool
    """Whether any roll is left that it could bear on."""

    @property
    def label(self) -> str:
        return rule_label(self.once)

    @property
    def name(self) -> str:
        if self.once.use is Use.MARK:
            return f"{self.label} (set off by a hit)"
        return self.label if self.roll in self.label.lower() else f"{self.label} ({self.roll})"


class _Branch(NamedTuple):
    """One set of results of the rolls inside rules."""

    chance: float
    plan: Plan
    weapons: dict[RowKey, RolledWeapon]


@dataclass(frozen=True, kw_only=True)
class RolledResult(Result):
    mid_roll: "MidRoll"


class MidRoll:
    """`before` is the answer before any dice, with its working. Raises BadInput for dice that cannot be.

    With a `context`, its rules hold in place of those of `before`, for the same weapons and profiles.
    """

    def __init__(
        self, activator: Activator, before: Result, rolled: Rolled, context: AttackContext | None = None
    ) -> None:
        self.context = context or before.context
        self.activator, self.before, self.rolled, self.defence = activator, before, rolled, before.defence
        self.order = list(dict.fromkeys(map(row_key, before.rows)))
        self.ids = weapon_ids(self.order)
        self.opening = list(takewhile(lambda key: not key.profile, self.order))
        """The mortal wounds that come before any weapon."""
        self.current = self.find(rolled.weapon, "weapon") if rolled.weapon else None
        if self.current and not self.current.profile:
            raise _refuse("weapon", f"{self.current.name} is a rule’s mortal wounds, with no hit or wound rolls.")
        earlier = self.order[: self.order.index(self.current)] if self.current else []
        self.done = earlier if rolled.done is None else list(dict.fromkeys(self.find(n, "done") for n in rolled.done))
        if self.current in self.done:
            raise _refuse("done", f"{self.current.name} cannot be both finished and being rolled.")
        self.left = [key for key in self.order if key not in self.done]
        self.state = self.state_after(rolled.lost)
        self._branches = self._all_branches()

    def find(self, name: str, field: str) -> RowKey:
        if name.isascii() and name.isdigit() and int(name) < len(self.order):
            return self.order[int(name)]
        found = [key for key in self.order if self.ids[key] == slug(name)]
        found += [key for key in self.order if slug(key.name.partition(" – ")[0]) == slug(name)]
        if not found:
            names = ", ".join(dict.fromkeys(key.name for key in self.order)) or "nothing"
            raise _refuse(field, f"“{shortened(name)}” is not among the weapons that attack here: {names}.")
        return found[0]

    def state_after(self, lost: int) -> State:
        """The defender once it has lost that many wounds, besides those lost to Precision."""
        target, state = self.defence.target, list(self.defence.target.unhurt)
        for field, count, precision in (
            ("lost_to_precision", self.rolled.lost_to_precision, True),
            ("lost", lost, False),
        ):
            for _ in range(count):
                _, left, place = target.struck(tuple(state), precision)
                if not left or (precision and not place):
                    has = sum(target.groups[at].wounds for at in target.characters) if precision else target.wounds
                    whose = "defender’s characters have" if precision else "defender has"
                    raise _refuse(field, f"The {whose} only {counted(has, 'wounds')} to lose.")
                state[place] += 1
        return tuple(state)

    def _all_branches(self) -> list[_Branch]:
        context, target = self.context, self.defence.target
        plans = self.activator.plans_for(context.forces[True], context.forces[False], context.setting, self.defence)
        living = sum(1 << group for group, models in enumerate(target.living(self.state)) if models)
        # Plain weapons are built afresh for other rules, so their profiles are not the same objects.
        branches, known = [], {(key.name, key.number): key for key in self.order}
        # Rules judge the defender as it was when it was targeted, whatever earlier weapons have done (04.03).
        for start, results in plans.split({target.unhurt: 1.0}):
            plan, rows = plans.plan(target.unhurt, results), dict[RowKey, list[WorkingRow]]()
            for activation in (plan.before, plan.main if context is self.before.context else self._as_chosen(plan)):
                for working in self.activator.solve(self.defence, activation, start, True).working:
                    row = WorkingRow(start[target.unhurt], plan.lines[working.weapon.position], working)
                    key = row_key(row)
                    rows.setdefault(known.get((key.name, key.number), key), []).append(row)
            case = dict(plan.main.cases).get(living, 0)
            weapons = {key: RolledWeapon(each, case if key.profile else 0) for key, each in rows.items()}
            branches.append(_Branch(start[target.unhurt], plan, weapons))
        return branches

    def _as_chosen(self, plan: Plan) -> Activation:
        """Without the options that `before` did not take."""
        numbers = {key.number for key in self.order if key.profile}
        choices = (
            tuple(option for option in choice if all(each.position % 1000 in numbers for each in option)) or choice
            for choice in plan.main.choices
        )
        return plan.main._replace(choices=tuple(choices))

    def ways(self, key: RowKey) -> list[RolledWeapon]:
        """The weapon under each result of the rolls inside rules, the likeliest first."""
        branches = sorted(self._branches, key=lambda branch: -branch.chance)
        return [branch.weapons[key] for branch in branches if key in branch.weapons]

    def says_too_little(self, key: RowKey, stage: str) -> str:
        ways = self.ways(key)
        unsure = "whether it is used depends on the mortal wounds before it. Put those into the defender’s wounds"
        return max((way.says_too_little(stage) for way in ways), default=unsure)

    def limits(self, key: RowKey, stage: str) -> Limits:
        fewest, *most = zip(*(way.limits(stage) for way in self.ways(key)), strict=True)
        return Limits(min(fewest), *map(max, most))

    def out_of(self, key: RowKey, stage: str) -> int | None:
        """The most that the count at that stage can be, if the stage before it was given."""
        successes = self.successes if key == self.current else None
        if not successes or STAGES.index(stage) - STAGES.index(successes.stage) != 1:
            return self.rolled.out_of if successes and successes.stage == stage else None
        extra = max(way.attack.sustained[-1][0] for way in self.ways(key)) if successes.stage == "hits" else 0
        return successes.plain + successes.critical * (1 + extra)

    def most(self, key: RowKey, stage: str) -> int:
        most, out_of = self.limits(key, stage).most, self.out_of(key, stage)
        return most if out_of is None else min(most, out_of)

    def surely_rolled(self, key: RowKey, stage: str) -> int:
        """The fewest dice that can have been rolled to hit or to wound, as far as is known."""
        ways = self.ways(key)
        if stage == "hits" or not any(way.attack.hit.needs for way in ways):
            return min(way.fewest_attacks for way in ways)
        return (self.out_of(key, stage) or 0) * all(len(way.attack.sustained) == 1 for way in ways)

    @cached_property
    def once_only(self) -> list[OnceOnly]:
        rolled, uses = self.rolled, dict[OncePerActivation, tuple[str, list[bool]]]()
        now = ROLLS.index(ROLL_OF[rolled.stage]) if rolled.stage else 0
        for key in sorted(self.order, key=lambda key: key.number):
            for roll, once in (pair for way in self.ways(key) for pair in way.once_only()):
                # A die that is set in advance is gone once its roll is made. A re-roll is not.
                passed = ROLLS.index(roll) < now + bool(
                    once.use is Use.PRESET and (rolled.count or roll == "save" == ROLLS[now])
                )
                uses.setdefault(once, (roll, []))[1].append(key in self.done or (key == self.current and passed))
        found, names = [], _numbered(f"{rule_label(once)} {roll}" for once, (roll, _) in uses.items())
        for name, (once, (roll, past)) in zip(names, uses.items(), strict=True):
            paid = COMMAND_REROLLS["defender" if roll == "save" else "attacker"] in rolled.used
            used = (
                name in rolled.used
                or (paid and rule_label(once).startswith(REROLL_NAME))
                or (any(past) and name not in rolled.kept)
            )
            found.append(OnceOnly(name, roll, once, used, any(past) if once.use is Use.MARK else not all(past)))
        known = [*(each.id for each in found), *COMMAND_REROLLS.values()]
        for field in ("used", "kept"):
            if unknown := next((name for name in getattr(rolled, field) if name not in known), None):
                raise _refuse(
                    field, f"“{shortened(unknown)}” is no once-only effect here. There are {', '.join(known)}."
                )
        return found

    @cached_property
    def successes(self) -> Successes | None:
        """The dice on the table, once they are found to be possible."""
        rolled, key = self.rolled, self.current
        if not (key and rolled.stage) or rolled.count is None:
            return None
        stage, count, name = rolled.stage, rolled.count, key.name
        if reason := self.says_too_little(key, stage):
            raise _refuse("stage", f"The {NOUNS[stage][1]} of {name} do not say enough: {reason}.")
        limits, way = self.limits(key, stage), self.ways(key)[0]
        if count > limits.most:
            sustained = stage == "hits" and way.attack.sustained != NOTHING
            extra = " Leave out Sustained Hits: they are added for you." * sustained
            raise _refuse("count", f"{name} can score {counted(limits.most, stage)} at most, not {count}.{extra}")
        if count < limits.fewest:
            raise _refuse("count", f"{name} cannot fail, so it scores at least {counted(limits.fewest, stage)}.")
        if rolled.critical and stage == "hits" and not any(each.attack.hit.needs for each in self.ways(key)):
            raise _refuse("critical", f"{name} makes no hit roll, so none of its hits is critical.")
        possible = limits.criticals(count)
        critical = possible.start if rolled.critical is None or not limits.critical else rolled.critical
        if critical not in possible:
            bound = f"at least {possible.start} must" if critical < possible.start else f"at most {limits.critical} can"
            raise _refuse("critical", f"Of {counted(count, stage)} with {name}, {bound} be critical.")
        successes = Successes(stage, count - critical, critical, self._damage_totals(key) if rolled.damage else ())
        more, target = count < (limits.most if rolled.out_of is None else rolled.out_of), self.defence.target
        if stage == "unsaved" and any(
            w.saves_depend_on_damage(successes, target, self.state, more) for w in self.ways(key)
        ):
            why = "The defender’s models have different saves, so how many fail depends on the damage that gets through"
            raise _refuse("count", f"{why}. Give the wounds of {name} instead, or its result.")
        return successes

    def _damage_totals(self, key: RowKey) -> tuple[Odds, ...]:
        rolled, name = self.rolled, key.name
        if not (damage := self.ways(key)[0].damage):
            raise _refuse("damage", f"{name} rolls no dice for its Damage here.")
        if blank := self.blank:
            message = f"{blank.label} comes before the Damage rolls. Leave that attack out, and mark the rule as used."
            raise _refuse("damage", message)
        low, high = damage.dice.number, damage.dice.most - damage.dice.bonus
        if not all(low <= shown <= high for shown in rolled.damage):
            raise _refuse("damage", f"The Damage dice of {name} show {low} to {high}, before anything is added.")
        return tuple(totals_of(damage, shown) for shown in rolled.damage)

    @property
    def blank(self) -> OnceOnly | None:
        """A rule in hand that sets an attack's Damage to 0."""
        return next((each for each in self.once_only if each.once.use in BLANKS and not each.used), None)

    @cached_property
    def _weighted(self) -> list[_Branch]:
        """The count is evidence of how the rolls inside rules fell, so their odds follow by Bayes' rule."""
        key, successes, meter = self.current, self.successes, self.activator.solver.meter
        branches = [branch for branch in self._branches if not key or key in branch.weapons] or self._branches
        if key and successes and len(branches) > 1:
            apart = self.limits(key, successes.stage).critical > 0
            weighed = (
                b._replace(chance=b.chance * b.weapons[key].chance_of(successes, apart, meter)) for b in branches
            )
            branches = [branch for branch in weighed if branch.chance > 0] or branches
        total = sum(branch.chance for branch in branches)
        return [branch._replace(chance=branch.chance / total) for branch in branches]

    def solve(self, successes: Successes | None = None, using: OnceOnly | None = None) -> RolledResult:
        """With `successes` and `using`, the odds if the dice were changed to that by using that effect."""
        ends, wasted, rows = list[StateDistribution](), 0.0, list[WorkingRow]()
        used = tuple(each.once.key for each in self.once_only if each.used or each == using)
        with self.activator.solver.meter.activation():
            for branch in self._weighted:
                states: StateDistribution = {self.state: branch.chance}
                pieces, activations = self._rest(branch, successes or self.successes, used)
                for activation in activations:
                    outcome = self.activator.solve(self.defence, activation, states, True, 1 / len(self._weighted))
                    states, wasted = outcome.states, wasted + outcome.wasted
                    for working in outcome.working:
                        weapon, first = pieces[working.weapon.position]
                        shown = weapon.weapon if first else weapon.weapon._replace(copies=0)
                        working = working._replace(weapon=shown, way=weapon.row.working.way)
                        rows.append(WorkingRow(branch.chance, weapon.row.line, working))
                ends.append(states)
        outcome = Outcome(self.defence.target, merged(ends), wasted, (), self.before.outcome.exhaustive)
        return RolledResult(outcome, self.defence, self.context, tuple(rows), self.before.unused, mid_roll=self)

    def _rest(
        self, branch: _Branch, successes: Successes | None, used: tuple[str, ...]
    ) -> tuple[list[tuple[RolledWeapon, bool]], list[Activation]]:
        """What is still to come, and by position the weapon that each part is of, and whether it is the first."""
        plan, pieces = branch.plan, list[tuple[RolledWeapon, bool]]()
        before, main, after = list[WeaponAttacks](), list[WeaponAttacks](), list[WeaponAttacks]()
        for key in sorted((key for key in branch.weapons if key not in self.done), key=lambda key: key != self.current):
            weapon = branch.weapons[key]
            parts = weapon.after(successes) if successes and key == self.current else [weapon.unrolled]
            if weapon.attack.requires in used:
                parts = [parts[0]._replace(ways=((weapon.attack._replace(requires=""),),))]
            among = main if key.profile else after if weapon.weapon in plan.main.after else before
            for number, part in enumerate(parts):
                among.append(part._replace(position=len(pieces)))
                pieces.append((weapon, not number))
        first, second = (tuple(((part,),) for part in parts) for parts in (before, main))
        return pieces, [Activation(first), Activation(second, plan.main.cases, False, tuple(after), used)]

    @property
    def notes(self) -> list[str]:
        """The dice so far, and then what is assumed of each once-only effect."""
        once_only = (each for each in self.once_only if each.matters)
        return [self.words, *(f"{each.name} is {'used' if each.used else 'not used yet'}" for each in once_only)]

    @property
    def words(self) -> str:
        """Such as “3 wounds, 1 critical, with Fusion blaster, after Plasma rifle took 2 wounds”."""
        said, successes, lost = [], self.successes, sum(self.state)
        if self.current and successes:
            critical = f" ({successes.critical} critical)" * bool(successes.critical)
            said.append(
                f"{counted(successes.plain + successes.critical, successes.stage)}{critical} with {self.current.name}"
            )
            said += [f"rolling {' and '.join(map(str, self.rolled.damage))} for Damage"] * bool(successes.damage)
        elif self.current:
            said.append(f"{self.current.name} is next")
        if self.done or lost:
            names = " and ".join(dict.fromkeys(key.name for key in self.done)) or "earlier weapons"
            amount = counted(lost, "wounds") if lost else "no wounds"
            amount += f" ({self.rolled.lost_to_precision} by Precision)" * bool(self.rolled.lost_to_precision)
            said.append(f"{'after ' * bool(said)}{names} took {amount}")
        return ", ".join(said) or "nothing is rolled yet"
