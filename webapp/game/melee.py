"""A game's plan for the Charge and Fight phases, proposed from what the game knows.

A gap that was not given is 7″, or that of a Deep Strike for a unit that is arriving. A unit that is selected, charged
or engaged, but has no known enemy, gets the one that it hurts most. A fight is remembered until either unit is said to
have moved away.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from math import ceil
from typing import NamedTuple

from webapp.engine.outcome import mean_of
from webapp.exchange.charges import Charger, Charges, solve_charges
from webapp.exchange.charging import deep_strike_gap
from webapp.exchange.combats import Fighter
from webapp.exchange.fights import FightOrder, Fights, solve_fights
from webapp.game import choices, unit_states
from webapp.game.game import Game
from webapp.game.melee_state import FIGHT_STATES, declared, fighting, in_a_fight
from webapp.game.players import GameUnit
from webapp.game.setups import better_phase, rules_on, setup
from webapp.matchup.errors import BadInput
from webapp.matchup.model import MAX_CHARGE, SIDES, Matchup

COMMAND_REROLL = "core/command-re-roll-charge"
COUNTER_OFFENSIVE = "core/counter-offensive"
USUAL_GAP = 7
COUNTER_PRICE = 20
"""The points that Counter-offensive must gain to be worth its 2 CP."""


def _number(unit: GameUnit) -> int:
    return 2 * unit.key + unit.player


class _Plan:
    """`selected` are the units that the player has tapped on the table."""

    def __init__(self, game: Game, selected: Sequence[GameUnit], seat: int) -> None:
        self.game, self.selected, self.refusal = game, selected, ""
        self.units = {_number(unit): unit for unit in game.units.values()}
        charged = [unit for unit in game.units.values() if "charged" in game.states(unit)]
        self.player = game.state.turn if game.state.begun else next((u.player for u in (*charged, *selected)), seat)
        """The player whose turn it is."""
        self.enemies = game.on_table(1 - self.player)
        self._used: Sequence[GameUnit] = ()

    def _fighters(self, *units: GameUnit) -> dict[int, Fighter]:
        game, self._used = self.game, units
        return {
            _number(unit): Fighter(
                game.has_acted(unit, "fight"), sum(m.points for m in game.living(unit)) or None, game.name(unit)
            )
            for unit in units
        }

    def _matchup(self, unit: GameUnit, enemy: GameUnit, charges: bool = False) -> Matchup:
        """With the rules of other phases too, since a charge roll can depend on them."""
        matchup = setup(self.game, unit, enemy, "fight", ["charged"] * charges).matchup
        for name, pair in zip(SIDES, ((unit, enemy), (enemy, unit)), strict=True):
            rules = dict.fromkeys((*matchup.side(name).rules, *rules_on(self.game, *pair, "fight")))
            matchup = matchup.with_side(name, rules=tuple(rule for rule in rules if rule != COMMAND_REROLL))
        return matchup

    def best_target(self, units: Sequence[GameUnit], among: Sequence[GameUnit]) -> GameUnit:
        """The one of which they would destroy most points."""

        def points(enemy: GameUnit) -> float:
            dealt = 0.0
            for unit in units:
                with suppress(BadInput):
                    result = self.game.calculator.solve(setup(self.game, unit, enemy, "fight"), working=False)
                    dealt += mean_of(result.outcome.wounds_lost)
            flies = any(word.lower() == "aircraft" for word in enemy.members[0].sheet.keywords)
            wounds = min(dealt, sum(self.game.wounds_left(enemy))) * (not flies)
            return wounds / self.game.starting_wounds(enemy) * sum(member.points for member in enemy.members)

        return max(among, key=points) if among[1:] else among[0]

    def _likeliest(self, units: Sequence[GameUnit]) -> GameUnit:
        """The costliest of those that are made for fighting."""
        by_cost = sorted(units, key=lambda unit: -sum(member.points for member in self.game.living(unit)))
        return next((unit for unit in by_cost if better_phase(self.game, unit) == "fight"), by_cost[0])

    def nearest(self, unit: GameUnit, inches: float) -> list[GameUnit]:
        """The enemies that the game has been told are so near, nearest first."""
        told = {enemy: unit_states.distance(self.game, unit, enemy) for enemy in self.enemies}
        near = {enemy: far for enemy, far in told.items() if far is not None and far <= inches}
        return sorted(near, key=near.__getitem__)

    def warnings(self, own: Sequence[str]) -> list[str]:
        """With a note for each unit that is calculated as other than it is."""
        return list(dict.fromkeys([*own, *(note for unit in self._used for note in self.game.notes(unit))]))

    def cannot_use(self, player: int, rule: str, phase: str, unit: GameUnit | None = None) -> str:
        """Why the player cannot use that stratagem now, or nothing."""
        pick = choices.find_pick(self.game, player, rule)
        return choices.refusal(self.game, player, pick, unit, phase) if pick else "Not in this game"


class ChargeRow(NamedTuple):
    unit: GameUnit
    target: GameUnit
    gap: int
    gap_known: bool
    result: str


class ChargePlan(_Plan):
    def __init__(self, game: Game, selected: Sequence[GameUnit], seat: int) -> None:
        super().__init__(game, selected, seat)
        self.own = game.living_units(self.player)
        targets = self._targets() if self.enemies else {}
        told = any(declared(game, unit) for unit in self.own)
        free = [unit for unit in game.on_table(self.player) if not in_a_fight(game, unit)]
        self.guessed = bool(not targets and not told and free and self.enemies)
        """Whether the game knows of no charge, so that the one shown is only an example."""
        if self.guessed:
            targets = {(unit := self._likeliest(free)): self.best_target([unit], self.enemies)}
        self.rows = [self._row(unit, targets[unit]) for unit in self.own if unit in targets]

    def _targets(self) -> dict[GameUnit, GameUnit]:
        """Those declared, then a fighting unit's nearest enemy, and then the best for the selected units together."""
        found, open_choice = {}, []
        for unit in self.own:
            if (charge := declared(self.game, unit)) or "charged" in self.game.states(unit):
                if charge and charge.target in self.enemies:
                    found[unit] = charge.target
            elif (chosen := unit in self.selected) or not in_a_fight(self.game, unit):
                near = self.nearest(unit, MAX_CHARGE)
                if near and (chosen or better_phase(self.game, unit) == "fight"):
                    found[unit] = near[0]
                elif chosen:
                    open_choice.append(unit)
        target = open_choice and self.best_target(open_choice, list(dict.fromkeys(found.values())) or self.enemies)
        return {**found, **dict.fromkeys(open_choice, target)} if target else found

    def _row(self, unit: GameUnit, target: GameUnit) -> ChargeRow:
        charge, inches = declared(self.game, unit), unit_states.distance(self.game, unit, target)
        gap = max(1, ceil(inches)) if inches is not None else charge.gap if charge else None
        arrives = not {"reserve", "arrived"}.isdisjoint(self.game.states(unit))
        usual = deep_strike_gap(self.game.edition) if arrives else USUAL_GAP
        return ChargeRow(unit, target, gap or usual, bool(gap), charge.result if charge else "")

    def has_paid(self, unit: GameUnit) -> bool:
        """Whether it has had the Command Re-roll, so that what is left of its charge is the second roll."""
        return COMMAND_REROLL in rules_on(self.game, unit, None)

    @cached_property
    def no_reroll(self) -> str:
        return self.cannot_use(self.player, COMMAND_REROLL, "charge")

    @cached_property
    def chargers(self) -> list[Charger]:
        """With the units that are fighting the same targets already."""
        rows = [row for row in self.rows if row.result == "landed" or (not row.result and row.gap <= MAX_CHARGE)]
        found = {row.unit: (row.target, 0 if row.result else row.gap) for row in rows}
        for unit in self.game.on_table(self.player):
            shared = [enemy for enemy in self.game.engaged_with(unit) if any(row.target is enemy for row in rows)]
            if shared and unit not in found:
                found[unit] = shared[0], 0
        return [Charger(_number(u), _number(at), self._matchup(u, at), gap) for u, (at, gap) in found.items()]

    @cached_property
    def solved(self) -> Charges | None:
        """None if there is no charge, or with a `refusal`."""
        try:
            fighters = self._fighters(*(self.units[at] for each in self.chargers for at in each[:2]))
            if self.chargers:
                return solve_charges(self.game.calculator, self.chargers, fighters, None, not self.no_reroll)
        except BadInput as error:
            self.refusal = error.in_words
        return None


class FightRow(NamedTuple):
    unit: GameUnit
    """Of the player whose turn it is."""
    enemy: GameUnit
    doubt: str = ""
    """`charge` if it rests on a charge that has no result yet, and `guess` if the enemy is a guess."""


class FightPlan(_Plan):
    def __init__(self, game: Game, selected: Sequence[GameUnit], seat: int) -> None:
        super().__init__(game, selected, seat)
        self.own, self.rows = game.on_table(self.player), list[FightRow]()
        for unit in game.living_units(self.player):
            charge, near = declared(game, unit), self.nearest(unit, game.edition.engagement_range)
            for enemy in self.enemies:
                result = charge.result if charge and charge.target is enemy else None
                told = fighting(game, unit, enemy)
                if told is not False and result == "":
                    self.rows.append(FightRow(unit, enemy, "charge"))
                elif unit in self.own and (told or (told is None and result != "failed" and (result or enemy in near))):
                    self.rows.append(FightRow(unit, enemy))
        if self.own and self.enemies:
            self._guess()

    def _guess(self) -> None:
        """Finds an enemy for each unit that is selected or in some fight, or else gives one example."""
        game, sides = self.game, {self.player: self.own, 1 - self.player: self.enemies}
        told = {
            u
            for pair in ((a, b) for a in self.own for b in self.enemies)
            if fighting(game, *pair) is False
            for u in pair
        }
        marked = [
            u for u in (*self.own, *self.enemies) if u in self.selected or FIGHT_STATES.intersection(game.states(u))
        ]
        for unit in marked or [self._likeliest(self.own)] * (not self.rows and not told):
            if unit not in told and not any(unit in row[:2] for row in self.rows):
                others = sides[1 - unit.player]
                busy = [each for each in others if each in marked or any(each in row[:2] for row in self.rows)]
                enemy = self.best_target([unit], busy or others)
                self.rows.append(FightRow(*((unit, enemy) if unit in self.own else (enemy, unit)), "guess"))

    @property
    def _last(self) -> int | None:
        """The side that fought last."""
        fought = [rest for rest in self.game.state.under("acted.") if rest.endswith(".fight")]
        return int(fought[-1][0]) ^ self.player if fought else None

    @cached_property
    def solved(self) -> Fights | None:
        """None if there is no fight, or with a `refusal`."""
        charging = {row.unit for row in self.rows if row.doubt == "charge"}
        try:
            pairs = {(_number(a), _number(b)): self._matchup(a, b, a in charging) for a, b, _ in self.rows}
            fighters = self._fighters(*(unit for row in self.rows for unit in (row.unit, row.enemy)))
            return solve_fights(self.game.calculator, pairs, fighters, self._last, COUNTER_PRICE) if pairs else None
        except BadInput as error:
            self.refusal = error.in_words
            return None

    def countered(self, player: int) -> FightOrder | None:
        """How it goes if that player has Counter-offensive, where they can use it and pay for it."""
        if not self.solved or self.cannot_use(player, COUNTER_OFFENSIVE, "fight"):
            return None
        return self.solved.countered.get(player ^ self.player)
