"""Mortal wounds that come from no attack: impacts, a rule's price, Hazardous and Deadly Demise."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import or_

from webapp.engine.attacks import Activation, IncomingWound, mortal_attacks
from webapp.engine.dice import NOTHING, Dice, Odds, add, certain, collect, repeat
from webapp.engine.limits import LOOP, Meter
from webapp.engine.solver import Solver
from webapp.engine.target import State, StateDistribution
from webapp.engine.transitions import after_feel_no_pain
from webapp.exchange.context import ActiveChange, ExchangeContext, RuleLines
from webapp.exchange.deadly_demise import DeadlyDemise
from webapp.exchange.stages import Stage
from webapp.exchange.states import NEGLIGIBLE, JointDistribution, JointState, Outcomes
from webapp.rules.notation.effects import About, Change, Effect
from webapp.rules.notation.parser import parse_effect
from webapp.rules.resolve.attack import PER_ATTACK
from webapp.rules.resolve.context import ActiveModifier, AttackContext
from webapp.rules.resolve.force import ActiveRule, Force
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.resolve.mortal_wounds import mortal_wounds, pool_dice, wounds_by_face
from webapp.rules.resolve.plan import Planner
from webapp.rules.units.unit import ModelGroup

HAZARD_WOUNDS = 3

Chosen = Callable[[ActiveRule, Effect], bool]

_DEMISE = re.compile(r"Deadly Demise (\S+)(?: \((.+?) model only\))?")


def comes_first(effect: Effect, change: Change) -> bool:
    """Whether the change is mortal wounds that land before the unit's attacks, whatever its weapons."""
    late = any(fact.about in (About.MOMENT, About.WEAPON) for fact in effect.facts)
    return change.verb == "mortals" and not late and not effect.fact_names & PER_ATTACK


def demise_of(model_group: ModelGroup) -> Dice | None:
    for name in model_group.part.sheet.core:
        if (found := _DEMISE.fullmatch(name)) and (found[2] or "") in (
            model_group.kind.published_name or model_group.kind.name
        ):
            return Dice.parse(found[1])
    return None


def _by_price(pool: dict[tuple[int, int], float]) -> list[tuple[Odds, Odds, float]]:
    """For each price that the unit may pay: what the enemy then takes, that price, and its chance."""
    dealt: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for (out, back), chance in pool.items():
        dealt[back].append((out, chance))
    chances = {back: sum(p for _, p in ways) for back, ways in dealt.items()}
    return [
        (collect((out, p / whole) for out, p in dealt[back]), certain(back), whole)
        for back, whole in chances.items()
        if whole
    ]


def _shared_pool(
    attack_context: AttackContext, live: ActiveModifier, price: Change, meter: Meter
) -> dict[tuple[int, int], float]:
    """(mortal wounds to the enemy, to the unit itself) from one roll of the pool."""
    faces = zip(wounds_by_face(live.change), wounds_by_face(price), strict=True)
    die = [(out, back, p * q / 6) for dealt, paid in faces for out, p in dealt for back, q in paid]
    totals, limits = {(0, 0): 1.0}, (live.change.limit or 999, price.limit or 999)
    for _ in range(pool_dice(attack_context, live)):
        meter.charge(4 * len(totals) * len(die) * LOOP)
        after: dict[tuple[int, int], float] = defaultdict(float)
        for (out, back), chance in totals.items():
            for more, worse, share in die:
                after[min(out + more, limits[0]), min(back + worse, limits[1])] += chance * share
        totals = after
    return totals


class MortalWounds:
    """Applies each source of mortal wounds to a distribution of joint states. The engine lands them."""

    def __init__(self, context: ExchangeContext, solver: Solver, near: bool) -> None:
        self.context, self.solver, self.near = context, solver, near
        """Whether the units are within the 6″ of Deadly Demise."""
        self.demises = [list(map(demise_of, force.unit.model_groups)) for force in context.main.forces]
        self._points: dict[object, IncomingWound] = {}
        self._landed: dict[object, StateDistribution] = {}
        self._test_results: dict[object, dict[State, list[tuple[State, float]]]] = defaultdict(dict)
        self._tested: dict[object, list[StateDistribution]] = {}

    def _point(self, stage: Stage, joint: JointState, side: int, psychic: bool) -> IncomingWound:
        """How one mortal wound lands, with its Feel No Pain. An unarmed enemy that deals one is planned for."""
        context = self.context
        key = (
            stage,
            side,
            context.attack_key(joint, side),
            joint.shocked,
            context.relevant_rolls(stage, joint, 1 - side),
            psychic,
        )
        if key not in self._points:
            enemy = stage.forces[1 - side].unit
            unarmed = replace(
                enemy, model_groups=tuple(model_group._replace(wargear=()) for model_group in enemy.model_groups)
            )
            cause = Force(unarmed, (ActiveRule("", (parse_effect("1 mortal wound"),), psychic=psychic),))
            victim = context.with_rolls(context.force(stage, joint, side, context.unit(joint, side)), joint, side)
            plan = Planner(
                AttackContext(stage.settings[1 - side], cause, victim), context.defences[side], context.meter
            ).make()
            strike = plan.before.choices[0][0][0].ways[0][0].mortal
            assert strike
            self._points[key] = strike
        return self._points[key]

    def land(
        self, stage: Stage, joint: JointState, side: int, odds: Odds, psychic: bool = False, precise: bool = False
    ) -> Iterator[tuple[JointState, float]]:
        """The joint states after `side` suffers that many mortal wounds (06.02)."""
        ends = self._ends(stage, joint, side, odds, psychic, precise)
        self.context.meter.charge(4 * len(ends) * LOOP)
        yield from ((joint.with_state(side, state), chance) for state, chance in ends.items())

    def _ends(
        self, stage: Stage, joint: JointState, side: int, odds: Odds, psychic: bool = False, precise: bool = False
    ) -> StateDistribution:
        if odds == NOTHING or self.context.destroyed(joint, side):
            return {joint.states[side]: 1.0}
        point, state = self._point(stage, joint, side, psychic), joint.states[side]
        key = side, state, odds, tuple(each.feel_no_pain for each in point.damages), precise
        if key not in self._landed:
            activation = Activation((((mortal_attacks(odds, point._replace(precision=precise)),),),))
            with self.context.meter.activation():
                outcome = self.solver.solve(self.context.defences[side].target, activation, {state: 1.0}, working=False)
            self._landed[key] = outcome.states
        return self._landed[key]

    def inflict(self, stage: Stage, joints: JointDistribution, side: int, chosen: Chosen) -> JointDistribution:
        """The mortal wounds that those of the side's lines deal before its attacks."""
        context = self.context
        wanted: RuleLines = [
            (side, active, effect)
            for active in stage.forces[side].actives
            for effect in active.effects
            if any(comes_first(effect, change) for change in effect.changes) and chosen(active, effect)
        ]
        joints = context.roll(stage, joints, side, wanted)
        for _, active, effect in wanted:
            joints = context.each(joints, lambda joint: self._inflicted(stage, joint, side, active, effect))  # noqa: B023
        return joints

    def _inflicted(self, stage: Stage, joint: JointState, side: int, active: ActiveRule, effect: Effect) -> Outcomes:
        context, ways = self.context, {joint: 1.0}
        living = context.unit(joint, side, striking=True).living
        if not living or context.destroyed(joint, 1 - side):
            return ways.items()
        attack_context = context.context(stage, joint, side)
        prices = [line for line in context.lines(stage, joint, side, "suffers-by-pool") if line.active is active]
        for live in attack_context.modifiers():
            change = live.change
            if live.active is not active or live.effect is not effect or not live.attackers:
                continue
            if not comes_first(effect, change) or not live.model_groups & living:
                continue
            context.used[side, active.label][effect] = None
            if prices and change.bands:
                context.use(side, prices)
                falls = _by_price(_shared_pool(attack_context, live, prices[0].change, context.meter))
            else:
                falls = [(mortal_wounds(attack_context, live), NOTHING, 1.0)]
            precise = change.precise and attack_context.setting.precision

            def fall(
                now: JointState, falls: list[tuple[Odds, Odds, float]] = falls, precise: bool = precise
            ) -> Outcomes:
                for out, back, chance in falls:
                    for struck, p in self.land(stage, now, 1 - side, out, active.psychic, precise):
                        yield from ((last, chance * p * q) for last, q in self.land(stage, struck, side, back))

            ways = context.each(ways, fall)
        return ways.items()

    def pay(self, stage: Stage, joints: JointDistribution, side: int, chosen: Chosen) -> JointDistribution:
        """The mortal wounds that the side suffers for using those of its rules."""
        context = self.context
        wanted = [line for line in context.lines_with(stage, side, "suffers") if chosen(*line[1:])]

        def paid(joint: JointState) -> Outcomes:
            lines: list[ActiveChange] = (
                [] if context.destroyed(joint, side) else context.lines(stage, joint, side, "suffers")
            )
            lines = [line for line in lines if chosen(line.active, line.effect)]
            context.use(side, lines)
            odds = NOTHING
            for line in lines:
                odds = add(odds, line.change.dice.odds if line.change.dice else NOTHING)
            return self.land(stage, joint, side, odds)

        return context.each_alike(context.roll(stage, joints, side, wanted), paid, side) if wanted else joints

    def hazards(self, stage: Stage, joints: JointDistribution, side: int) -> JointDistribution:
        """Takes the Hazardous tests that the side owes (24.15)."""
        context = self.context

        def tested(joint: JointState) -> Outcomes:
            tests, joint = joint.hazards, joint._replace(hazards=())
            if not tests or context.destroyed(joint, side):
                return [(joint, 1.0)]
            count, bearers = (
                sum(number for _, number in tests),
                reduce(or_, (model_groups for model_groups, _ in tests)),
            )
            lines = context.lines(stage, joint, side, "add", "reroll", stat="hazard")
            context.use(side, lines)
            fails = min(6, max(0, context.edition.hazard_fails_on - sum(line.change.number for line in lines))) / 6
            fails *= fails if any(line.change.verb == "reroll" for line in lines) else 1
            if context.edition.hazard_hits_bearer:
                ends = self._after_tests(stage, joint, side, bearers, fails, count)
                return [(joint.with_state(side, state), chance) for state, chance in ends.items()]
            own = context.context(stage, joint, side, counting=False).attacker
            big = all(words & BIG for at, words in enumerate(own.keywords) if own.unit.living >> at & 1)
            die = collect([(0, 1 - fails), (HAZARD_WOUNDS if big else 1, fails)])
            return self.land(stage, joint, side, repeat(die, count))

        return context.each_alike(joints, tested, side) if any(joint.hazards for joint in joints) else joints

    def _after_tests(
        self, stage: Stage, joint: JointState, side: int, bearers: int, fails: float, count: int
    ) -> StateDistribution:
        """The side's states after `count` Hazardous tests in 10th edition. Joint states share this work."""
        context, start = self.context, joint.states[side]
        alike = stage, side, joint.shocked, context.relevant_rolls(stage, joint, 1 - side), bearers, fails
        test_results, runs = self._test_results[alike], self._tested.setdefault((alike, start), [{start: 1.0}])
        while len(runs) <= count:
            context.meter.charge(4 * len(runs[-1]) * LOOP)
            after: dict[State, float] = defaultdict(float)
            for state, chance in runs[-1].items():
                if state not in test_results:
                    test_results[state] = self._one_test(stage, joint.with_state(side, state), side, bearers, fails)
                for following, share in test_results[state]:
                    after[following] += chance * share
            runs.append({state: chance for state, chance in after.items() if chance > NEGLIGIBLE})
        context.meter.charge(2 * len(runs[count]) * LOOP)
        return runs[count]

    def _one_test(
        self, stage: Stage, joint: JointState, side: int, bearers: int, fails: float
    ) -> list[tuple[State, float]]:
        """One Hazardous test in 10th edition. The next casualty stands in for a bearer who is no character."""
        self.context.meter.charge(40 * LOOP)
        context = self.context
        defence, state, unit = context.defences[side], joint.states[side], context.unit(joint, side)
        living = [at for at in range(len(unit.model_groups)) if (bearers & unit.living) >> at & 1]
        if not living:
            return [(state, 1.0)]
        at = min(living, key=lambda at: (not unit.model_groups[at].lost, unit.model_groups[at].kind.character))
        group, left, place = defence.target.struck(state, False)
        if unit.model_groups[at].kind.character:
            group = defence.groups.index(at)
            left, place = defence.wounds[at] - unit.model_groups[at].lost, 1 + defence.target.characters.index(group)
        needs = self._point(stage, joint, side, False).damages[group].feel_no_pain
        points = after_feel_no_pain(certain(HAZARD_WOUNDS), needs)
        return [(state, 1 - fails), *((_hurt(state, place, min(left, lost)), fails * p) for lost, p in points)]

    def explode(self, joints: JointDistribution, apart: bool = False) -> JointDistribution:
        """Deadly Demise for every model slain so far, and for those that it slays in turn (24.08)."""
        if not any(map(any, self.demises)):
            return joints
        deadly_demise = DeadlyDemise(self.context, self.demises, partial(self._ends, self.context.main))
        return deadly_demise.explode(joints, self.near and not apart)


def _hurt(state: State, place: int, wounds: int) -> State:
    return (*state[:place], state[place] + wounds, *state[place + 1 :])
