"""“What can kill that?”, from the units that a game has left."""

from functools import cached_property
from typing import NamedTuple

from webapp.advice.plan.cheapest import CHANCES, KillSet, cheapest_sets
from webapp.advice.plan.options import Option, options_of
from webapp.advice.plan.problem import MAX_UNITS
from webapp.advice.sequences import Sequences, gaps_in
from webapp.game import unit_states
from webapp.game.attack import Attack, Mode
from webapp.game.game import PHASES, Game
from webapp.game.plan import command_points, may_use, ready_units, targets_of
from webapp.game.plan_steps import edits_to
from webapp.game.players import GameUnit
from webapp.matchup.setup import Setup


class Answer(NamedTuple):
    chances: list[float]
    """Those for which this set is the cheapest. None for the strongest set, where some are out of reach."""
    found: KillSet
    units: list[GameUnit]
    attack: Attack


class Threats:
    def __init__(self, game: Game, enemy: GameUnit, mode: Mode, situation: tuple[str, ...] = ()) -> None:
        """Raises BadInput."""
        self.game, self.enemy, self.mode, self._situation = game, enemy, mode, situation
        self._sequences, player = Sequences(game.calculator), 1 - enemy.player
        ready = [ready_units(game, player, phase) for phase in PHASES[mode]]
        able = [
            unit
            for unit in ready[0]
            if all(
                unit in own and targets_of(game, unit, [enemy], p) for own, p in zip(ready, PHASES[mode], strict=True)
            )
        ]
        self.units = sorted(able, key=lambda unit: -self._points(unit))[:MAX_UNITS]
        self.left_out = [unit for unit in game.living_units(player) if unit not in self.units]
        self.command_points = command_points(game, player)
        self._bases = {unit: self._setups(unit) for unit in self.units}
        self.unsolved = [u for u in self.units if not self._sequences.try_after(self._bases[u])]
        options = [option for unit in self.units for option in self._options(unit)]
        self.cheapest = cheapest_sets(self._sequences, options, CHANCES, self.command_points)

    def _points(self, unit: GameUnit) -> float:
        return sum(each.points * self.game.survivors(each).models / each.models for each in unit.members)

    def _tried(self, unit: GameUnit) -> tuple[str, ...]:
        return tuple(f"{unit.id}:on:situation={name}" for name in self._situation)

    def _setups(self, unit: GameUnit) -> tuple[Setup, ...]:
        setups = Attack((unit,), self.enemy, self.mode, self._tried(unit)).setups(self.game)
        return tuple(self._sequences.prepare(setup.matchup) for setup in setups)

    def _options(self, unit: GameUnit) -> list[Option]:
        return options_of(
            self._sequences,
            Option(unit.id, self._points(unit), self._bases[unit]),
            self.command_points,
            closer=unit_states.distance(self.game, unit, self.enemy) is None,
            allows=lambda rule, phase: may_use(self.game, unit, rule, phase),
        )

    def _answer(self, chances: list[float], found: KillSet) -> Answer:
        units, tried = [self.game.units[str(option.unit)] for option in found.options], list[str]()
        for unit, option in zip(units, found.options, strict=True):
            tried += self._tried(unit)
            for base, wanted in zip(self._bases[unit], option.setups, strict=True):
                phase = f".{base.matchup.phase}" * (self.mode == "both")
                tried += [f"{unit.id}{phase * ('.rules=' in edit)}:{edit}" for edit in edits_to(base, wanted)]
        return Answer(chances, found, units, Attack(tuple(units), self.enemy, self.mode, tuple(tried)))

    @cached_property
    def answers(self) -> list[Answer]:
        """The cheapest first. A set that serves for several chances is given once."""
        sets, strongest, _ = self.cheapest
        alike: dict[tuple[Option, ...], list[float]] = {}
        for chance, found in sets.items():
            alike.setdefault(found.options, []).append(chance)
        answers = [self._answer(chances, sets[chances[0]]) for chances in alike.values()]
        if strongest and self.out_of_reach and strongest.options not in alike:
            answers.append(self._answer([], strongest))
        return answers

    @property
    def out_of_reach(self) -> list[float]:
        return [chance for chance in CHANCES if chance not in self.cheapest.sets]

    @cached_property
    def not_modelled(self) -> list[str]:
        return gaps_in(setup for each in self.answers for option in each.found.options for setup in option.setups)
