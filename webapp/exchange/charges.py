"""Several charges in one phase, and which roll should get the one Command Re-roll. See docs/exchange.md."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from webapp.engine.limits import TooCostly
from webapp.exchange.combats import Fighter, Losses, Melee
from webapp.exchange.fights import LOSSES, start_of
from webapp.exchange.picking import Figures, Search
from webapp.exchange.stages import approach_stage
from webapp.exchange.timeline import Charge, fires_overwatch
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import CHARGED, with_facts
from webapp.matchup.model import Matchup

MAX_CHARGERS = 8
MAX_ON_ONE = 5
COMMAND_REROLL = "command-re-roll-charge"

ChargeGoal = Literal["destroy", "points", "land"]
Landed = frozenset[int]
"""The places of the chargers that have reached their target."""

_TIE = 1e-9


class Charger(NamedTuple):
    unit: int
    target: int
    matchup: Matchup
    """In the Fight phase."""
    gap: int
    """In inches, rounded up. At 0 the unit is in the fight already, and its matchup says whether it charged."""
    modifier: int = 0


class Roll(NamedTuple):
    charge: Charge
    with_reroll: float | None
    """The chance with a Command Re-roll, or None if this roll cannot have one."""


class Decision(NamedTuple):
    """Which charge to roll next while the re-roll is in hand, and whether to use it if that roll fails."""

    value: float
    roll: int
    reroll: bool


class Odds(NamedTuple):
    """Of the whole phase."""

    lands: list[float]
    at_least_one: float
    every: float
    """These two are of the charges that are still to be rolled."""
    losses: dict[int, Losses]
    traded: float


class _Rolling:
    """The best order of the rolls and use of the re-roll, by working back from every set of charges that can land."""

    def __init__(self, rolls: Mapping[int, Roll], values: Mapping[Landed, float]) -> None:
        self.rolls, self.values = rolls, values
        self._plain: dict[tuple[Landed, Landed], float] = {}
        self._best: dict[tuple[Landed, Landed], Decision] = {}

    def plain(self, left: Landed, landed: Landed) -> float:
        """The mean value without a re-roll."""
        if not left:
            return self.values[landed]
        if (left, landed) not in self._plain:
            at = min(left)
            chance, rest = self.rolls[at].charge.chance, left - {at}
            self._plain[left, landed] = chance * self.plain(rest, landed | {at}) + (1 - chance) * self.plain(
                rest, landed
            )
        return self._plain[left, landed]

    def _held(self, left: Landed, landed: Landed) -> float:
        return self.best(left, landed).value if left else self.values[landed]

    def saves(self, at: int) -> float:
        """The chance that a re-roll of that failed charge lands."""
        charge, with_reroll = self.rolls[at]
        return (with_reroll - charge.chance) / (1 - charge.chance) if with_reroll else 0.0

    def _decision(self, at: int, rest: Landed, landed: Landed) -> Decision:
        chance, saves, kept = self.rolls[at].charge.chance, self.saves(at), self._held(rest, landed)
        spent = saves * self.plain(rest, landed | {at}) + (1 - saves) * self.plain(rest, landed)
        reroll = spent > kept + _TIE
        return Decision(
            chance * self._held(rest, landed | {at}) + (1 - chance) * (spent if reroll else kept), at, reroll
        )

    def best(self, left: Landed, landed: Landed) -> Decision:
        if (left, landed) not in self._best:
            found = [self._decision(at, left - {at}, landed) for at in sorted(left)]
            most = max(each.value for each in found)
            self._best[left, landed] = next(each for each in found if each.value >= most - _TIE)
        return self._best[left, landed]

    def follow(self, reroll: bool) -> tuple[dict[Landed, float], dict[tuple[Landed, Landed], float]]:
        """The chance of each set landing, and of each (left to roll, landed) arising with the re-roll in hand."""
        now, held = {(Landed(self.rolls), Landed(), reroll): 1.0}, {}
        for _ in self.rolls:
            after: dict[tuple[Landed, Landed, bool], float] = defaultdict(float)
            for (left, landed, in_hand), chance in now.items():
                _, at, spend = self.best(left, landed) if in_hand else (0, min(left), False)
                if in_hand:
                    held[left, landed] = chance
                lands, saves, rest = self.rolls[at].charge.chance, self.saves(at) * spend, left - {at}
                after[rest, landed | {at}, in_hand] += chance * lands
                after[rest, landed | {at}, False] += chance * (1 - lands) * saves
                after[rest, landed, in_hand and not spend] += chance * (1 - lands) * (1 - saves)
            now = {key: chance for key, chance in after.items() if chance > 1e-15}
        ends: dict[Landed, float] = defaultdict(float)
        for (_, landed, _), chance in now.items():
            ends[landed] += chance
        return ends, held


def _subsets(places: Sequence[int]) -> Iterator[Landed]:
    return (Landed(at for bit, at in enumerate(places) if mask >> bit & 1) for mask in range(1 << len(places)))


class Advice(NamedTuple):
    """One roll, in the order that holds while every charge lands."""

    roll: int
    reroll: bool
    """Whether to re-roll it then."""
    otherwise: list[tuple[Landed, Landed]]
    """The charges that have landed and failed, in each case where the opposite is right."""


@dataclass
class Charges:
    melee: Melee
    chargers: Sequence[Charger]
    rolls: dict[int, Roll]
    """By place, for those that are not in the fight yet."""
    asked_goal: ChargeGoal | None

    def __post_init__(self) -> None:
        self.targets = list(dict.fromkeys(charger.target for charger in self.chargers))
        self._search, self._fights = Search(self.melee), dict[Landed, tuple[float, Figures]]()
        self._there = Landed(range(len(self.chargers))) - Landed(self.rolls)
        values = {landed: self._value(landed) for landed in _subsets(list(self.rolls))}
        self._rolling = _Rolling(self.rolls, values)
        self._ends, self._held = self._rolling.follow(True)

    def _fight(self, target: int, landed: Landed) -> tuple[float, Figures]:
        """The points traded and the losses in that target's fight."""
        places = Landed(at for at in landed | self._there if self.chargers[at].target == target)
        if places not in self._fights:
            pairs = [(self.chargers[at].unit, target) for at in sorted(places)]
            openings = self._search.openings(pairs, start_of(self.melee))
            self._fights[places] = self._search.mean(openings), self._search.figures(openings)
        return self._fights[places]

    def _lost(self, target: int, landed: Landed) -> Losses:
        return self._fight(target, landed)[1].losses.get(target, Losses())

    @cached_property
    def goal(self) -> ChargeGoal:
        """By default the kill, if each target is likely to die when all its charges land."""
        likely = all(self._lost(target, Landed(self.rolls)).destroyed >= 0.5 for target in self.targets)
        return self.asked_goal or ("destroy" if likely else "points")

    def _value(self, landed: Landed) -> float:
        """Points destroyed break the ties of the other goals."""
        losses = {target: self._lost(target, landed) for target in self.targets}
        points = sum(lost.points for lost in losses.values())
        if self.goal == "destroy":
            return sum(lost.destroyed * self.melee.worth(target) for target, lost in losses.items()) + 1e-6 * points
        return points if self.goal == "points" else 100 * bool(landed) + 1e-6 * points

    def _odds(self, ends: Mapping[Landed, float]) -> Odds:
        total, traded = Figures(), 0.0
        for target in self.targets:
            own: dict[Landed, float] = defaultdict(float)
            for landed, chance in ends.items():
                own[Landed(at for at in landed if self.chargers[at].target == target)] += chance
            for landed, chance in own.items():
                points, figures = self._fight(target, landed)
                total.add(figures, chance)
                traded += chance * points
        places = range(len(self.chargers))
        lands = [sum(p for landed, p in ends.items() if at in landed) if at in self.rolls else 1.0 for at in places]
        return Odds(lands, 1 - ends.get(Landed(), 0.0), ends.get(Landed(self.rolls), 0.0), total.losses, traded)

    @cached_property
    def plain(self) -> Odds:
        return self._odds(self._rolling.follow(False)[0])

    @cached_property
    def rerolled(self) -> Odds:
        """If the Command Re-roll is used as advised."""
        return self._odds(self._ends)

    @cached_property
    def policy(self) -> list[tuple[Landed, Landed, Decision]]:
        """For the charges that have landed and those that have failed, while the re-roll is in hand."""
        every = Landed(self.rolls)
        return [(landed, every - left - landed, self._rolling.best(left, landed)) for left, landed in self._held]

    @cached_property
    def spent(self) -> float:
        """The chance that the re-roll is used."""
        used = ((chance, self._rolling.best(*key)) for key, chance in self._held.items())
        return sum(chance * (1 - self.rolls[best.roll].charge.chance) for chance, best in used if best.reroll)

    @cached_property
    def order(self) -> list[Advice]:
        left, found = Landed(self.rolls), []
        while left:
            _, at, reroll = self._rolling.best(left, Landed(self.rolls) - left)
            others = [(*past,) for *past, best in self.policy if best.roll == at and best.reroll != reroll]
            found.append(Advice(at, reroll, [(landed, failed) for landed, failed in others]))
            left -= {at}
        return found

    def _names(self, places: Landed) -> str:
        return " and ".join(self.melee.name(self.chargers[at].unit) for at in sorted(places))

    def words(self, advice: Advice) -> str:
        """What to do if that roll fails."""
        charge, with_reroll = self.rolls[advice.roll]
        if charge.chance < _TIE or charge.chance > 1 - _TIE:
            return "It cannot fail." if charge.chance > _TIE else "It cannot land."
        if with_reroll is None:
            return "If it fails, it has its own re-roll." if charge.reroll else "It cannot have a Command Re-roll."
        usual, other = ("re-roll", "keep the CP") if advice.reroll else ("keep the CP", "re-roll")
        if not advice.otherwise:
            return f"If it fails, {usual}."
        # Name the earlier failures that decide it, if some do alone.
        common = Landed.intersection(*(failed for _, failed in advice.otherwise))
        cases = [(landed, failed) for landed, failed, best in self.policy if best.roll == advice.roll]
        if common and all(case in advice.otherwise for case in cases if common <= case[1]):
            return f"If it fails, {usual}; but {other} if {self._names(common)} failed too."
        return f"If it fails, {usual}. That can change if an earlier charge fails."

    @cached_property
    def assumed(self) -> list[str]:
        found = [
            "Every model of a unit that lands gets to fight, and no charge blocks another.",
            "Each target’s fight is taken alone, and the target strikes back in its turn.",
            "Overwatch is not counted.",
        ]
        return found + self.melee.assumed()

    @cached_property
    def warnings(self) -> list[str]:
        picks = (pick for target in self.targets for pick in self.melee.resolved(target).picks)
        unused = (
            f"{pick.label} is not counted here. The exchange has it."
            for pick in picks
            if fires_overwatch(pick.rule.effects)
        )
        return list(dict.fromkeys([*self.melee.warnings, *unused]))

    def _odds_json(self, odds: Odds) -> dict[str, Any]:
        losses = {target: odds.losses[target] for target in sorted(self.targets)}
        return {
            "lands": odds.lands,
            "at_least_one": odds.at_least_one,
            "all": odds.every,
            **({"destroyed": losses[self.targets[0]].destroyed} if len(losses) == 1 else {}),
            "defenders": [
                {"name": self.melee.name(target), **dict(zip(LOSSES, lost, strict=True))}
                for target, lost in losses.items()
            ],
            "points_traded": odds.traded,
        }

    def to_json(self) -> dict[str, Any]:
        rolls = (self.rolls.get(at, Roll(Charge(0, 1.0), None)) for at in range(len(self.chargers)))
        return {
            "goal": self.goal,
            "charges": [
                {"name": self.melee.name(charger.unit), **vars(roll.charge), "with_command_reroll": roll.with_reroll}
                for charger, roll in zip(self.chargers, rolls, strict=True)
            ],
            **self._odds_json(self.plain),
            "command_reroll": {
                "order": [{"roll": each.roll, "reroll": each.reroll, "text": self.words(each)} for each in self.order],
                "policy": [
                    {"landed": sorted(landed), "failed": sorted(failed), "roll": best.roll, "reroll": best.reroll}
                    for landed, failed, best in self.policy
                ],
                "used": self.spent,
                **self._odds_json(self.rerolled),
            },
            "assumed": self.assumed,
            "not_modelled": self.melee.not_modelled,
            "warnings": self.warnings,
        }


def _roll(melee: Melee, charger: Charger, may_reroll: bool) -> Roll:
    pair = charger.unit, charger.target
    timeline, stage = melee.timelines[pair], approach_stage(melee.setups[pair], charger.gap)
    timeline.bonus, plain, again = charger.modifier, Charge(charger.gap), Charge(charger.gap)
    for charge in (plain, again):
        timeline.roll_charge(stage, {timeline.context.start: 1.0}, charge, reroll=charge is again)
    # No die is re-rolled twice, so a unit with its own re-roll gains nothing.
    helps = may_reroll and again.chance > plain.chance + _TIE and melee.can_be_targeted(charger.unit, "charge")
    return Roll(plain, again.chance if helps else None)


def solve_charges(
    calculator: Calculator,
    chargers: Sequence[Charger],
    fighters: Mapping[int, Fighter],
    goal: ChargeGoal | None = None,
    command_reroll: bool = True,
) -> Charges:
    """Raises BadInput."""
    targets = [charger.target for charger in chargers]
    if not 1 <= len(chargers) <= MAX_CHARGERS or max(map(targets.count, targets)) > MAX_ON_ONE:
        raise BadInput(
            ("attackers",), f"There can be 1 to {MAX_CHARGERS} charges, and up to {MAX_ON_ONE} at one target."
        )
    setups = {(c.unit, c.target): calculator.prepare(with_facts(c.matchup, [CHARGED] * bool(c.gap))) for c in chargers}
    for setup in setups.values():
        calculator.check(setup)
    given = any(pick.rule.slug == COMMAND_REROLL for each in setups.values() for pick in each.sides["attacker"].picks)
    try:
        melee = Melee(calculator, setups, fighters)
        rolls = {at: _roll(melee, each, command_reroll and not given) for at, each in enumerate(chargers) if each.gap}
        return Charges(melee, chargers, rolls, goal)
    except TooCostly:
        raise BadInput((), "These charges are too large to solve exactly. Leave out a unit or two.") from None
