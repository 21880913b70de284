"""A game's plan for one phase, from all that the game knows.

Units that have fallen back do not shoot, and an engaged enemy is shot at only if it is a Monster or Vehicle. In the
Fight phase, once some units are known to have charged or to be engaged, only those fight. Corrections hold for the
turn. Once a split unit's first result is entered, its other weapons keep their targets.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from webapp.advice.plan.plan import Plan, make_plan
from webapp.advice.plan.problem import MAX_UNITS, Enemy, Outline, Pair, Problem
from webapp.advice.sequences import Sequences
from webapp.game import choices, payments, plan_moves, results, unit_states
from webapp.game.attack import Attack
from webapp.game.game import Game, Phase
from webapp.game.melee_state import fighting, in_a_fight
from webapp.game.players import GameUnit
from webapp.game.setups import side
from webapp.matchup.errors import BadInput
from webapp.matchup.model import MAX_CHARGE, MAX_COMMAND_POINTS, Matchup
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.timing import timing_of

LEAST_GAIN_PER_CP = 8
LEAST_GAIN_PER_SPLIT = 3
"""In points."""


class Attacker(NamedTuple):
    """A unit or, once it has rolled at one of several targets, the weapons that it declared at another."""

    unit: GameUnit
    declared: GameUnit | None = None
    edits: Sequence[str] = ()

    def attack(self, enemy: GameUnit, phase: Phase) -> Attack:
        return Attack((self.unit,), enemy, phase, tuple(f"{self.unit.id}:{edit}" for edit in self.edits))


def _fighting(game: Game, units: list[GameUnit]) -> list[GameUnit]:
    """Those known to be in a fight or, if none is, all of them."""
    return [unit for unit in units if in_a_fight(game, unit)] or units


def ready_units(game: Game, player: int, phase: Phase) -> list[GameUnit]:
    """Those that may still attack in this phase."""
    units = game.on_table(player)
    if phase == "shooting":
        units = [unit for unit in units if "fell-back" not in game.states(unit)]
    elif game.state.phase == "fight":
        # A fight that is known only from its result does not show that the players are naming their fights.
        units = _fighting(game, [unit for unit in units if not results.fought_unannounced(game, unit)])
    return [unit for unit in units if not game.has_acted(unit, phase)]


def targets_of(game: Game, unit: GameUnit, enemies: list[GameUnit], phase: Phase) -> list[GameUnit]:
    """Those of the enemies that it can attack, as far as the game knows."""
    out, engaged = plan_moves.ruled_out(game, phase), "engaged" in game.states(unit)

    def is_big(each: GameUnit) -> bool:
        return not BIG.isdisjoint(game.alone(each).sides["defender"].selection.side.unit_keywords)

    def within(enemy: GameUnit, inches: int) -> bool | None:
        given = unit_states.distance(game, unit, enemy)
        return None if given is None else given <= inches

    enemies = [enemy for enemy in enemies if (unit, enemy) not in out]
    if only := plan_moves.only_target(game, unit, phase):
        return [only] * (only in enemies)
    near = {enemy: within(enemy, game.edition.engagement_range) for enemy in enemies}
    if phase == "fight":
        told = {enemy: fighting(game, unit, enemy) for enemy in enemies}
        in_reach = [enemy for enemy in enemies if (near[enemy] if told[enemy] is None else told[enemy])]
        if in_reach or game.engaged_with(unit):
            return in_reach
        return [e for e in enemies if within(e, MAX_CHARGE) is not False]
    own = game.engaged_with(unit)
    if engaged and not own:
        own = [enemy for enemy in enemies if near[enemy]] or _fighting(game, [e for e in enemies if near[e] is None])
    if engaged and not is_big(unit):
        return [enemy for enemy in enemies if enemy in own]
    # Only a Monster or Vehicle can be shot while it is in another fight (17.03).
    return [enemy for enemy in enemies if enemy in own or "engaged" not in game.states(enemy) or is_big(enemy)]


def may_use(game: Game, unit: GameUnit, rule: Rule, phase: Phase) -> bool:
    unused = plan_moves.unused_rules(game)
    if (unit.id, rule.id) in unused or (str(unit.player), rule.id) in unused:
        return False
    # It is paid with the result, by when the Charge phase is over.
    if choices.is_stratagem(rule) and not any(timing_of(rule).usable(phase, own_turn) for own_turn in (True, False)):
        return False
    return not choices.refusal(game, unit.player, Pick(rule), unit, phase)


def command_points(game: Game, player: int) -> int:
    return min(game.state.cp_to_spend(player), MAX_COMMAND_POINTS)


class GamePlan:
    """`selected` are the attackers to plan for, if not all. The priorities are private to their player's seat."""

    def __init__(self, game: Game, player: int, phase: Phase, selected: Sequence[GameUnit] = (), seat: int = 0) -> None:
        self.game, self.player, self.phase = game, player, phase
        self.selected = [unit for unit in selected if not game.has_acted(unit, phase)]
        self.priorities = {
            unit: plan_moves.priority(game, unit) if player == seat else "usual" for unit in game.on_table(1 - player)
        }
        self.enemies = [unit for unit, priority in self.priorities.items() if priority != "ignore"]
        self.attackers = [
            Attacker(unit, enemy, edits)
            for unit in game.on_table(player)
            for enemy, edits in plan_moves.declared(game, unit, phase)
            if enemy in self.enemies
        ] + [Attacker(unit) for unit in self.selected or ready_units(game, player, phase)]
        self.sequences = Sequences(game.calculator)

    def _enemy(self, unit: GameUnit) -> Enemy:
        defender = side(self.game, "defender", unit, None, self.phase)
        alone = self.sequences.prepare(Matchup(edition=self.game.edition.number, phase=self.phase, defender=defender))  # type: ignore[arg-type]
        factor = 2 if self.priorities[unit] == "double" else 1
        worth = [factor * member.points / member.models for member in self.game.living(unit)]
        return Enemy(alone, worth, self.priorities[unit] == "must")

    def _setups(self) -> Iterator[tuple[Pair, Setup]]:
        for place, attacker in enumerate(self.attackers):
            enemies = [attacker.declared] if attacker.declared else self.enemies
            for enemy in targets_of(self.game, attacker.unit, enemies, self.phase):
                [setup] = attacker.attack(enemy, self.phase).setups(self.game)
                yield (place, self.enemies.index(enemy)), self.sequences.prepare(setup.matchup)

    @cached_property
    def _observers(self) -> list[GameUnit]:
        return [unit for unit in self.game.living_units(self.player) if "observer" in self.game.states(unit)]

    @cached_property
    def _under_way(self) -> bool:
        return any(self.game.has_acted(unit, self.phase) for unit in self.game.players[self.player].units)

    def _may_spot(self, attacker: Attacker, rule: Rule) -> bool:
        """Observers are chosen as the phase starts, and each spots once, before it shoots."""
        game, unit, observers = self.game, attacker.unit, self._observers
        if plan_moves.has_spotted(game, unit):
            return False
        if unit not in observers:
            return not (observers and self._under_way)
        # A mark that the player entered by hand may be this Observer's.
        spotted = {choice.key for choice, pick in choices.held(game, self.player).items() if pick.rule is rule}
        return len(spotted) <= sum(plan_moves.has_spotted(game, each) for each in observers)

    def _allows(self, name: str, place: int, rule: Rule) -> bool:
        if name == "defender":
            return may_use(self.game, self.enemies[place], rule, self.phase)
        attacker = self.attackers[place]
        if rule.entry.help == "spotted" and rule.entry.kind == "army" and not self._may_spot(attacker, rule):
            return False
        if attacker.declared:
            return False
        if rule.entry.help == "picked":
            held = choices.held(self.game, self.player).values()
            if self._under_way or any(pick.rule is rule for pick in held):
                return False
        return may_use(self.game, attacker.unit, rule, self.phase)

    def _promised_points(self) -> int:
        """The CP that declared attacks have yet to pay."""
        attacks = [each.attack(each.declared, self.phase) for each in self.attackers if each.declared]
        unpaid = {
            each.choice: each.pick for a in attacks for each in payments.unpaid(self.game, a, a.setups(self.game))
        }
        return sum(pick.rule.entry.cp for pick in unpaid.values())

    def solve(self, earlier: str = "") -> Plan:
        """`earlier` is the `outline` of a plan to start from. Raises BadInput."""
        game, attackers, enemies = self.game, self.attackers, self.enemies
        if max(len(attackers), len(enemies)) > MAX_UNITS:
            choose = "Select the units to plan for, and ignore some enemies under What matters most."
            raise BadInput((), f"A plan takes up to {MAX_UNITS} units on each side. {choose}")
        setups = dict(self._setups())
        measured = {(a, d) for a, d in setups if unit_states.distance(game, attackers[a].unit, enemies[d]) is not None}
        problem = Problem(
            setups,
            [self._enemy(unit) for unit in enemies],
            # Melee attacks are split only between enemies that the unit is known to be fighting.
            split_fire=self.phase == "shooting"
            or all(fighting(game, attackers[a].unit, enemies[d]) for a, d in setups),
            command_points=max(0, command_points(game, self.player) - self._promised_points()),
            enemy_command_points=command_points(game, 1 - self.player),
            least_gain_per_cp=LEAST_GAIN_PER_CP,
            least_gain_per_split=LEAST_GAIN_PER_SPLIT,
            allows=self._allows,
            observers=frozenset(at for at, each in enumerate(attackers) if each.unit in self._observers),
            begun=frozenset(at for at, each in enumerate(attackers) if each.declared),
            unmeasured=frozenset(setups.keys() - measured),
            earlier=self._read_outline(earlier) if earlier else None,
        )
        return make_plan(self.sequences, problem)

    def outline(self, plan: Plan) -> str:
        """By the units' keys, such as `3-1.4,5-4,3s4,5:core/explosives` for two units, a mark and a stratagem."""
        own, theirs = [each.unit.key for each in self.attackers], [each.key for each in self.enemies]
        targets, marks, stratagems = plan.outline
        parts = [f"{own[a]}-{'.'.join(str(theirs[d]) for d in aimed)}" for a, aimed in targets.items()]
        parts += [f"{'' if giver is None else own[giver]}s{theirs[d]}" for giver, d in marks]
        return ",".join([*parts, *(f"{own[attacker]}:{pick}" for attacker, pick in stratagems)])

    def _read_outline(self, text: str) -> Outline:
        own = {str(each.unit.key): at for at, each in enumerate(self.attackers) if not each.declared}
        theirs = {str(each.key): at for at, each in enumerate(self.enemies)}
        targets, marks, stratagems = {}, [], []
        for key, kind, rest in re.findall(r"([0-9]*)([-s:])([^,]+)", text)[: 4 * MAX_UNITS]:
            aimed = tuple(theirs[each] for each in rest.split(".") if each in theirs)
            if kind == "s" and aimed and (key in own or not key):
                marks.append((own.get(key), aimed[0]))
            elif kind == "-" and aimed and key in own:
                # The weapons whose target is gone join the others.
                aimed = tuple(theirs.get(each, aimed[0]) for each in rest.split("."))
                targets[own[key]] = aimed if len(set(aimed)) > 1 else aimed[:1]
            elif kind == ":" and key in own:
                stratagems.append((own[key], rest))
        return Outline(targets, marks, stratagems)
