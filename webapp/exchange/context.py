"""Two units that both take wounds: which rules hold in each way that things can stand."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from webapp.engine.limits import LOOP, Meter, TooCostly
from webapp.engine.target import State
from webapp.exchange.stages import Stage
from webapp.exchange.states import BOTH, MANY_WORLDS, MAX_WORLDS, NEGLIGIBLE, RARE, Ways, World, Worlds
from webapp.rules.defence import Defence, check_wounds
from webapp.rules.effects import About, Change, Effect, Fact
from webapp.rules.force import Active, Force
from webapp.rules.gates import GATED, chance_to_pass
from webapp.rules.scene import Gate, Scene, gate_of
from webapp.rules.standing import Standing, narrow
from webapp.rules.unit import Unit

_BY_WOUNDS = frozenset({"wounded", "below-starting", "below-half", "half-or-below"})


Wanted = list[tuple[int, Active, Effect]]
"""Lines of the notation, each with its side and its rule."""


class Line(NamedTuple):
    """A change of the exchange whose conditions hold, and the stands that it covers."""

    change: Change
    stands: int
    active: Active
    effect: Effect


class _Seen(NamedTuple):
    unit: Unit
    sight: object
    """All that the rules in play can see of it."""
    outline: object
    """All that their conditions can see. Only attacks, and rules that count models, see more."""


def attack_lines(stage: Stage, side: int) -> Wanted:
    """The lines of both sides that bear on that side's attacks."""
    return [
        (at, active, effect)
        for at, force in enumerate(stage.forces)
        for active in force.actives
        for effect in active.effects
        if effect.settles or (effect.attacking if at == side else effect.defending)
    ]


def gates_of(lines: Wanted) -> set[Gate | None]:
    return {gate_of(fact, active, side == 0) for side, active, effect in lines for fact in effect.facts}


def _turned(gate: Gate, side: int) -> Gate:
    """Between the exchange's gates and those of a scene in which `side` attacks."""
    return (gate[0] != bool(side), *gate[1:])


class Table:
    def __init__(self, main: Stage, meter: Meter, others: Iterable[Stage] = ()) -> None:
        self.main, self.meter = main, meter
        self.edition = main.settings[0].edition
        scenes = [Scene(main.settings[1 - side], main.forces[1 - side], main.forces[side]) for side in BOTH]
        check_wounds(scenes[1])
        self.defences = [Defence(scene) for scene in scenes]
        first, second = (defence.target.unhurt for defence in self.defences)
        shocked = ["battle-shocked" in force.states for force in main.forces]
        self.start = World((first, second), (shocked[0], shocked[1]))
        actives = (active for stage in (main, *others) for force in stage.forces for active in force.actives)
        self._asked = {name for a in actives for effect in (*a.effects, *a.exchange) for name in effect.fact_names}
        self.used: dict[tuple[int, str], dict[Effect, None]] = defaultdict(dict)
        """The exchange lines that took part, by side and rule."""
        self.assumed: dict[str, None] = {}
        self.negligible = NEGLIGIBLE
        self._units: dict[tuple[int, State, tuple[int, ...], bool], _Seen] = {}
        self._scenes: dict[object, Scene] = {}
        self._lines: dict[object, list[Line]] = {}
        self._having: dict[object, Wanted] = {}
        self._looks: dict[object, int] = {}
        self._heeded: dict[object, object] = {}
        self._narrowed: dict[object, Effect] = {}

    def check_size(self, states: int) -> None:
        if states > MAX_WORLDS:
            raise TooCostly(f"the two units’ wounds can fall in over {MAX_WORLDS:,} ways")
        if states > MANY_WORLDS:
            self.negligible = RARE

    def each(self, worlds: Worlds, step: Callable[[World], Ways]) -> Worlds:
        after: Worlds = defaultdict(float)
        for world, chance in worlds.items():
            ways = 0
            for following, share in step(world):
                ways += 1
                if (share := chance * share) > self.negligible:
                    after[following] += share
            self.check_size(len(after))
            self.meter.charge((25 + 5 * ways) * LOOP)
        return after

    def each_alike(self, worlds: Worlds, step: Callable[[World], Ways], hurt: int | None = None) -> Worlds:
        """For a step that sees only the units' outlines, and wounds none but side `hurt`. Alike worlds share it."""
        known: dict[object, list[tuple[World, float]]] = {}
        after: Worlds = defaultdict(float)
        for world, chance in worlds.items():
            states, shocked, verdicts, risen, blown, hazards, killer = world
            key = self.looks(world), () if hurt is None else states[hurt], shocked, verdicts, hazards
            if (ways := known.get(key)) is None:
                ways = known[key] = list(step(world))
            for (ends, shocked, verdicts, _, _, hazards, _), share in ways:
                if (share := chance * share) > self.negligible:
                    ends = states if hurt is None else (states[0], ends[1]) if hurt else (ends[0], states[1])
                    after[tuple.__new__(World, (ends, shocked, verdicts, risen, blown, hazards, killer))] += share
            self.check_size(len(after))
            self.meter.charge((6 + 3 * len(ways)) * LOOP)
        return after

    def looks(self, world: World) -> tuple[int, int]:
        """A number for each unit's outline, with its risen models and without."""
        (first, second), _, _, (up, other_up), _, _, _ = world
        try:
            return self._looks[0, first, up], self._looks[1, second, other_up]
        except KeyError:
            return self._look(world, 0), self._look(world, 1)

    def _look(self, world: World, side: int) -> int:
        key = side, world.states[side], world.risen[side]
        if (number := self._looks.get(key)) is None:
            outlines = side, self.outline(world, side), self._unit(world, side, True).outline
            number = self._looks[key] = self._looks.setdefault(outlines, len(self._looks))
        return number

    def heeded(self, stage: Stage, world: World, side: int) -> object:
        """Those of the world's rolls that bear on that side's attacks."""
        key = stage, side, world.verdicts
        if key not in self._heeded:
            gates = gates_of(attack_lines(stage, side))
            self._heeded[key] = tuple(pair for pair in world.verdicts if pair[0] in gates)
        return self._heeded[key]

    def destroyed(self, world: World, side: int) -> bool:
        return sum(world.states[side]) == self.defences[side].target.wounds

    def _unit(self, world: World, side: int, striking: bool) -> _Seen:
        key = side, world.states[side], world.risen[side] if striking else (), striking
        if key not in self._units:
            self.meter.charge(100 * LOOP)
            defence = self.defences[side]
            unit = defence.unit_at(key[1])
            if risen := key[2]:
                # A slain model strikes as if on its last wound. Only the slain shoot back.
                melee = self.main.settings[0].melee
                counts = zip(unit.stands, risen, defence.wounds, strict=True)
                unit = unit.with_losses(
                    [(s.models * melee + up, wounds - 1 if up and not s.models else s.lost) for s, up, wounds in counts]
                )
            self._units[key] = self._seen(unit, side)
        return self._units[key]

    def _seen(self, unit: Unit, side: int) -> _Seen:
        asked, wounds = self._asked, self.defences[side].wounds
        hurt: tuple[bool, ...] = ()
        if asked & _BY_WOUNDS or "damaged" in asked:
            standing = Standing(unit, frozenset(), [], wounds)
            if asked & _BY_WOUNDS:
                now, start = standing.strength
                hurt = any(stand.lost for stand in unit.stands), now < start, 2 * now < start, 2 * now <= start
            if "damaged" in asked:
                hurt += tuple(standing.damaged(unit.of(part)) for part in unit.parts)
        models = tuple(stand.models for stand in unit.stands)
        return _Seen(unit, (models, hurt), (unit.living, unit.models if "models" in asked else 0, hurt))

    def unit(self, world: World, side: int, striking: bool = False) -> Unit:
        """With `striking`, the models that would attack: the risen count."""
        return self._unit(world, side, striking).unit

    def sight(self, world: World, side: int, striking: bool = False) -> object:
        return self._unit(world, side, striking).sight

    def outline(self, world: World, side: int) -> object:
        return self._unit(world, side, False).outline

    def force(self, stage: Stage, world: World, side: int, unit: Unit) -> Force:
        force = stage.forces[side]
        states = force.states - {"battle-shocked"} | ({"battle-shocked"} if world.shocked[side] else set())
        return Force(unit, force.actives, frozenset(states), force.weapon_order, force.allocation)

    def scene(self, stage: Stage, world: World, side: int, counting: bool = True) -> Scene:
        """As when `side` attacks. A destroyed unit is seen as it began, for rules that speak of it.

        Without `counting` it serves only to judge conditions, and is shared by all the worlds that they find alike.
        """
        seen = [self._unit(world, at, at == side) for at in BOTH]
        sights = (seen[0].sight, seen[1].sight) if counting else (seen[0].outline, seen[1].outline)
        key = stage, side, sights, world.shocked, world.verdicts
        if key not in self._scenes:
            self.meter.charge(400 * LOOP)
            units = [unit if unit.models else stage.forces[at].unit for at, (unit, *_) in enumerate(seen)]
            own, enemy = (self.force(stage, world, at, units[at]) for at in (side, 1 - side))
            verdicts = {_turned(gate, side): verdict for gate, verdict in world.verdicts}
            self._scenes[key] = Scene(stage.settings[side], own, enemy, verdicts)
        return self._scenes[key]

    def having(self, stage: Stage, side: int, *verbs: str, stat: str | None = None) -> Wanted:
        """The side's exchange lines with such a change, whether or not they hold."""
        key = stage, side, verbs, stat
        if key not in self._having:
            self._having[key] = [
                (side, active, effect)
                for active in stage.forces[side].actives
                for effect in active.exchange
                if any(c.role == "exchange" and c.verb in verbs and stat in (None, c.stat) for c in effect.changes)
            ]
        return self._having[key]

    def lines(self, stage: Stage, world: World, side: int, *verbs: str, stat: str | None = None) -> list[Line]:
        """Those that hold. Rolls and tests in their conditions must have been made with `roll`."""
        if not (wanted := self.having(stage, side, *verbs, stat=stat)):
            return []
        scene = self.scene(stage, world, side, counting=False)
        key = scene, verbs, stat
        if key not in self._lines:
            self._lines[key] = [
                Line(change, stands, active, effect)
                for _, active, effect in wanted
                if (stands := self._covered(scene, active, effect))
                for change in effect.changes
                if change.role == "exchange" and change.verb in verbs and stat in (None, change.stat)
            ]
        return self._lines[key]

    def _covered(self, scene: Scene, active: Active, effect: Effect) -> int:
        own = scene.attacker
        pending = narrow(effect.conditions, lambda fact: scene.judge(fact, active, True))
        if pending is None or (active.own and not active.source & own.unit.living):
            return 0
        stands = (1 << len(own.unit.stands)) - 1
        for condition in pending:
            met = 0
            for fact in condition:
                if fact.about is About.MODEL:
                    where = own.stands_where(fact, active)
                    met |= ~where if fact.negated else where
                elif fact.name not in GATED:
                    met = -1
                    if fact.name != "after-attacking":
                        self.assumed[f"{active.label}: “{fact.words}” is taken to hold."] = None
            stands &= met
        return stands if stands & own.unit.living else 0

    def use(self, side: int, lines: Iterable[Line]) -> None:
        for line in lines:
            self.used[side, line.active.label][line.effect] = None

    def roll(self, stage: Stage, worlds: Worlds, striker: int, wanted: Wanted) -> Worlds:
        """Makes the rolls and tests that those lines wait for, unless an earlier step has."""
        gated = [line for line in wanted if line[2].fact_names & GATED]

        def rolled(world: World) -> Iterator[tuple[World, float]]:
            scene = self.scene(stage, world, striker, counting=False)
            for side, active, effect in gated:
                attackers = side == striker
                pending = narrow(effect.conditions, lambda fact: scene.judge(fact, active, attackers))  # noqa: B023
                for fact in (fact for condition in pending or () for fact in condition):
                    if gate := gate_of(fact, active, side == 0):
                        for following, chance in self._fallen(stage, world, gate, active):
                            yield from ((last, chance * share) for last, share in rolled(following))
                        return
            yield world, 1.0

        return self.each_alike(worlds, rolled) if gated else worlds

    def _fallen(self, stage: Stage, world: World, gate: Gate, active: Active) -> Iterator[tuple[World, float]]:
        side, kind = int(not gate[0]), gate[2]
        ways: dict[int, float] = defaultdict(float)
        if kind == "roll":
            facts = [f for effect in (*active.effects, *active.exchange) for f in effect.facts if f.name == "roll"]
            alike: dict[tuple[bool, ...], int] = {}
            for face in range(1, 7):
                ways[alike.setdefault(tuple(f.low <= face <= f.high for f in facts), face)] += 1 / 6
        else:
            if kind == "battle-shock":
                ways[1] = self.steadiness(stage, world, side, gate[3], gate[1])
            else:
                own = self.scene(stage, world, side, counting=False).attacker
                ways[1] = chance_to_pass(own, kind, gate[3], gate[1])
            ways[0] = 1 - ways[1]
        for verdict, chance in ways.items():
            following = world._replace(verdicts=tuple(sorted((*world.verdicts, (gate, verdict)))))
            if chance > 1e-12:
                yield following.with_shock(side) if kind == "battle-shock" and not verdict else following, chance

    def forget(self, worlds: Worlds, later: Wanted) -> Worlds:
        """Drops the rolls that none of those lines reads, so that equal worlds merge. Battle-shock tests stay."""
        kept = gates_of(later)

        def without(world: World) -> Ways:
            left = tuple(pair for pair in world.verdicts if pair[0] in kept or pair[0][2] == "battle-shock")
            return [(world._replace(verdicts=left), 1.0)]

        return self.each_alike(worlds, without) if any(world.verdicts for world in worlds) else worlds

    def settled(self, force: Force, world: World, side: int) -> Force:
        """The force with the world's rolls written into its effects."""
        verdicts = dict(world.verdicts)

        def known(active: Active) -> Iterator[Effect]:
            def judge(fact: Fact) -> bool | None:
                gate = gate_of(fact, active, side == 0)
                if gate is None or gate not in verdicts:
                    return None
                if gate[2] == "roll":
                    return fact.low <= verdicts[gate] <= fact.high
                return bool(verdicts[gate]) == (fact.names[1] == "passed")

            for effect in active.effects:
                if not effect.fact_names & GATED:
                    yield effect
                elif (left := narrow(effect.conditions, judge)) is not None:
                    if (effect, left) not in self._narrowed:  # Equal effects share what is planned with them.
                        self._narrowed[effect, left] = replace(effect, conditions=left)
                    yield self._narrowed[effect, left]

        if not verdicts:
            return force
        return replace(force, actives=tuple(active._replace(effects=tuple(known(active))) for active in force.actives))

    def steadiness(self, stage: Stage, world: World, side: int, modifier: int = 0, forced_by: str = "") -> float:
        """The chance to pass a Battle-shock test: one that a rule forces, or else that of the Command phase."""

        def usable(line: Line) -> bool:
            rule = stage.rule_of(side, line.active)
            if not rule or rule.entry.kind != "stratagem":
                return True
            return not world.shocked[side] and not (forced_by and rule.phases == {"command"})

        passes = list(filter(usable, self.lines(stage, world, side, "passes-battle-shock")))
        own = list(filter(usable, self.lines(stage, world, side, "add", "reroll", stat="battle-shock")))
        hostile = [] if self.destroyed(world, 1 - side) else self.lines(stage, world, 1 - side, "add")
        hostile = [
            line
            for line in hostile
            if line.change.stat == "enemy-battle-shock"
            or (line.change.stat == "forced-battle-shock" and line.change.text == forced_by)
        ]
        self.use(side, passes or own)
        if passes:
            return 1.0
        self.use(1 - side, hostile)
        modifier += sum(line.change.number for line in (*own, *hostile))
        tested = self.scene(stage, world, side, counting=False).attacker
        chance = min(1.0, chance_to_pass(tested, "battle-shock", modifier))
        return chance * (2 - chance) if any(line.change.verb == "reroll" for line in own) else chance
