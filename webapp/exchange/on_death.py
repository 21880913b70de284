"""The rolls to fight or shoot on death: a D6 for each model that the enemy's attacks slew (05.04.05).

A unit with many kinds of model has thousands of results. So only the rolls that some rule could notice are made
beforehand. The others matter only through the number of attack dice, and are made with those.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import comb, prod

from webapp.engine.attacks import Activation, Amount, WeaponAttacks
from webapp.engine.dice import Odds, add, collect, repeat
from webapp.engine.limits import LOOP
from webapp.engine.outcome import Outcome
from webapp.engine.target import State, StateDistribution
from webapp.exchange.context import BY_WOUNDS, ExchangeContext, RuleLines, attack_lines
from webapp.exchange.mortal_wounds import demise_of
from webapp.exchange.states import BOTH, JointDistribution, JointState, Outcomes, Slain
from webapp.rules.names import slug
from webapp.rules.notation.effects import About, Change, Effect, Fact
from webapp.rules.resolve.activation import Activator
from webapp.rules.resolve.attack import PER_ATTACK
from webapp.rules.resolve.defence import Defence
from webapp.rules.resolve.force import ActiveRule, Force
from webapp.rules.resolve.unit_facts import narrow

FEW_RESULTS = 100
"""A unit whose rolls can fall in no more ways makes them all beforehand."""

_APART = frozenset({"extra-attacks", "hazardous"})
"""Abilities by which a model's roll decides more than one weapon's dice."""
_IN_A_FIGHT = {"melee": True, "ranged": False}
_STATS = frozenset({"toughness", "save", "wounds"})
_MARK = Effect("", ((Fact(About.MODEL, "source", ""),),), (Change("add", "attacks"),))
"""Adds no attacks, but keeps a group's weapons apart from the same ones in other hands."""

Results = list[tuple[tuple[Slain, ...], float]]


def _passing(slain: Slain) -> Odds:
    """How many pass, given that the least do."""
    least, most, p = slain
    ways = [(up, comb(most, up) * p**up * (1 - p) ** (most - up)) for up in range(least, most + 1)]
    total = sum(chance for _, chance in ways)
    return tuple((up, chance / total) for up, chance in ways)


def _exactly(models: int) -> Slain:
    return Slain(models, models, 1.0)


def _together(first: Slain, second: Slain) -> list[tuple[Slain, float]]:
    """Two lots of one group's slain as one, with the chance of each way."""
    if not (first.most and second.most):
        return [(first if first.most else second, 1.0)]
    if first.least == second.least == 0 and first.chance == second.chance:
        return [(first._replace(most=first.most + second.most), 1.0)]
    return [(_exactly(models), chance) for models, chance in add(_passing(first), _passing(second))]


def _needs_every_roll(own: bool, effect: Effect, change: Change) -> bool:
    """Whether the change counts or picks among the striking models, or gives them more to roll than flat attacks."""
    by_weapon = any(fact.about is About.WEAPON for fact in effect.facts) and not effect.fact_names & PER_ATTACK
    return bool(
        (change.per and (change.per.of == "enemy-models") != own)
        or "one-model" in effect.fact_names
        or (change.verb == "mortals" and by_weapon)
        or change.verb in ("weapon", "suffers-by-pool")
        or (change.verb == "set" and change.stat == "attacks" and change.dice and change.dice.number)
        or (change.ability and change.ability.name in _APART)
    )


class OnDeath:
    """One side's rolls."""

    def __init__(self, context: ExchangeContext, side: int) -> None:
        self.context, self.side, self.unit = context, side, context.main.forces[side].unit
        self._known: dict[object, Results] = {}

    def chances(self, joint: JointState, verb: str) -> dict[int, float]:
        """For each group of models, the chance that a slain one passes. Of several rules the best counts."""
        lines = self.context.lines(self.context.main, joint, self.side, verb)
        self.context.use(self.side, lines)
        chances: dict[int, float] = defaultdict(float)
        for line, at in product(lines, range(len(self.unit.model_groups))):
            if line.model_groups >> at & 1:
                chances[at] = max(chances[at], (7 - max(1, line.change.number)) / 6)
        return chances

    def results(self, before: JointState, state: State, chances: dict[int, float]) -> Results:
        """For the models slain between `before` and that state, and any that another unit slew earlier."""
        was, now = self._living(before.states[self.side]), self._living(state)
        rolls = ((was[at] - now[at], chances.get(at, 0.0)) for at in range(len(was)))
        slain = tuple(Slain(0, n, p) if n and 0 < p < 1 else _exactly(n * (p > 0)) for n, p in rolls)
        if not (earlier := before.fights_on_death[self.side]):
            return self._noticed(now, slain)
        return [
            (result, chance * prod(share for _, share in way))
            for way in product(*map(_together, earlier, slain))
            for result, chance in self._noticed(now, tuple(each for each, _ in way))
        ]

    def again(self, joints: JointDistribution) -> JointDistribution:
        """Once more models have died, the rules may notice more of the rolls."""

        def rolled(joint: JointState) -> Outcomes:
            results = self._noticed(self._living(joint.states[self.side]), joint.fights_on_death[self.side])
            return [(joint.with_on_death(self.side, slain), chance) for slain, chance in results]

        open_rolls = (joint.fights_on_death[self.side] for joint in joints)
        return self.context.each(joints, rolled) if any(open_rolls) and any(self._traits) else joints

    def _living(self, state: State) -> tuple[int, ...]:
        return tuple([group.models for group in self.context.defences[self.side].unit_at(state).model_groups])

    @cached_property
    def _lines(self) -> RuleLines:
        """Both sides' lines that can act while this side's slain fight."""
        main = self.context.main
        exchange = [(at, a, effect) for at in BOTH for a in main.forces[at].actives for effect in a.exchange]
        lines = (*attack_lines(main, self.side), *exchange)
        return [line for line in lines if narrow(line[2].conditions, lambda f: _IN_A_FIGHT.get(f.name)) is not None]

    @cached_property
    def _facts(self) -> list[Fact]:
        """What either side's rules ask of this unit."""
        asked = ((at == self.side, fact) for at, _, effect in self._lines for fact in effect.facts)
        return [fact for own, fact in asked if fact.about in ((About.UNIT, About.MODEL) if own else (About.ENEMY,))]

    @cached_property
    def _thresholds(self) -> set[int]:
        """The numbers of models from which some condition changes."""
        found = {edge for fact in self._facts if fact.name == "models" for edge in (fact.low, fact.high + 1)}
        size, asked = self.unit.size, BY_WOUNDS.intersection(fact.name for fact in self._facts)
        return found | {
            {"below-half": (size + 1) // 2, "half-or-below": size // 2 + 1}.get(name, size) for name in asked
        }

    @cached_property
    def _traits(self) -> list[set[object]]:
        """For each group, what the rules can notice of it while it has any model. Empty if its number matters too."""
        context, groups = self.context, self.unit.model_groups
        changes = ((at == self.side, effect, c) for at, _, effect in self._lines for c in effect.changes)
        few = prod(group.models + 1 for group in groups) <= FEW_RESULTS
        if few or not context.main.settings[0].melee or any(_needs_every_roll(*each) for each in changes):
            return [set() for _ in groups]
        unit, asked = context.context(context.main, context.start, self.side).attacker, {f.name for f in self._facts}
        named = {name for fact in self._facts for name in frozenset(fact.names).union(*fact.keywords)}

        def traits(at: int) -> Iterator[object]:
            part, kind, wargear, *_ = groups[at]
            profiles = [p for w in part.sheet.weapons if w.id in wargear for p in w.profiles if p.melee]
            if any(p.attacks.number or _APART.intersection(a.name for a in p.abilities) for p in profiles):
                return
            if part.sheet.damaged or demise_of(groups[at]):
                return
            yield from named & {*self.unit.keywords[at], *wargear, *part.sheet.ability_slugs, slug(kind.name)}
            # Every model has some such trait, so an empty unit is always told from the rest.
            yield "leadership", kind.leadership if asked & {"leadership", "test"} else 0
            if asked & _STATS:
                yield "stats", self.unit.bodyguard >> at & 1, kind.toughness, kind.save, unit.wounds[at]
            for _, active, effect in (line for line in self._lines if line[0] == self.side):
                if active.source >> at & 1:
                    yield "source", active.source
                # A change to some models' attacks goes with their dice. Any other needs one of them to be there.
                if effect.picks_models and any(c.role != "attack" or c.verb == "mortals" for c in effect.changes):
                    picked = (unit.groups_where(fact, active) for fact in effect.facts if fact.about is About.MODEL)
                    yield effect, active.source, *(each >> at & 1 for each in (*picked, *active.copies))

        return [set(traits(at)) for at in range(len(groups))]

    def _seen(self, models: list[int]) -> object:
        """All that the rules can see of those models. If it is the same for two sets, so it is for those between."""
        traits = set[object]().union(*(self._traits[at] or [(at, count)] for at, count in enumerate(models) if count))
        return traits, sum(sum(models) >= threshold for threshold in self._thresholds)

    def _noticed(self, living: tuple[int, ...], slain: tuple[Slain, ...]) -> Results:
        if (living, slain) not in self._known:
            self._known[living, slain] = list(self._rolled(living, slain, 1.0)) if slain else [((), 1.0)]
        return self._known[living, slain]

    def _rolled(
        self, living: tuple[int, ...], slain: tuple[Slain, ...], chance: float
    ) -> Iterator[tuple[tuple[Slain, ...], float]]:
        """Makes rolls until the rules see the same unit, however the others fall."""
        self.context.meter.charge(8 * len(slain) * LOOP)
        least = [count + each.least for count, each in zip(living, slain, strict=True)]
        most = [count + each.most for count, each in zip(living, slain, strict=True)]
        if (seen := self._seen(least)) == self._seen(most):
            yield slain if any(each.most for each in slain) else (), chance
            return
        unsure = sorted((at for at in range(len(slain)) if least[at] < most[at]), key=lambda at: least[at] - most[at])
        at = next((at for at in unsure if self._seen([*least[:at], most[at], *least[at + 1 :]]) != seen), unsure[0])
        fewest, share = _passing(slain[at])[0]
        more = slain[at]._replace(least=fewest + 1) if fewest + 1 < slain[at].most else _exactly(fewest + 1)
        for result, part in ((_exactly(fewest), share), (more, 1 - share)):
            if chance * part > self.context.negligible:
                yield from self._rolled(living, (*slain[:at], result, *slain[at + 1 :]), chance * part)


class OnDeathActivator(Activator):
    """Makes the rolls that are still open together with the attack dice."""

    had_open_rolls = False
    _models: dict[str, Odds]
    """By the label of a group's mark, how many of its models attack."""

    def with_open_rolls(self, force: Force, slain: tuple[Slain, ...]) -> Force:
        """The force to attack with next. It has the models that are sure to strike, and gains those that may."""
        left, marks, self._models = [(group.models, group.lost) for group in force.unit.model_groups], [], {}
        for at, each in enumerate(slain):
            if each.least < each.most:
                living = left[at][0] - each.least
                left[at] = living + each.most, left[at][1]
                marks.append(ActiveRule(f"\0{at}", (_MARK,), source=1 << at))
                self._models[marks[-1].label] = tuple((living + up, chance) for up, chance in _passing(each))
        return replace(force, unit=force.unit.with_losses(left), actives=(*force.actives, *marks)) if marks else force

    def solve(
        self, defence: Defence, activation: Activation, start: StateDistribution, working: bool, share: float = 1
    ) -> Outcome:
        if self._models:
            self.had_open_rolls = True
            marked = ((ways, v) for weapon, (_, ways) in self.cache.lines.items() for v in weapon.modifiers)
            labels = {id(ways): v.active.label for ways, v in marked if v.effect is _MARK}

            def rolled(weapon: WeaponAttacks) -> WeaponAttacks:
                if id(weapon.ways) not in labels:
                    return weapon
                models = self._models[labels[id(weapon.ways)]]
                assert weapon.copies == models[-1][0]
                assert not weapon.attacks.dice.number
                dice = ((n, p * q) for up, p in models for n, q in repeat(weapon.attacks.results[0], up))
                return weapon._replace(copies=1, attacks=Amount.flat(0)._replace(results=(collect(dice),)))

            choices = tuple(tuple(tuple(map(rolled, option)) for option in choice) for choice in activation.choices)
            activation = activation._replace(choices=choices)
        return super().solve(defence, activation, start, working, share)
