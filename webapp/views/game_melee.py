"""What a game's Charges and Fights tabs show."""

from functools import cached_property
from typing import NamedTuple

from webapp.exchange.charges import Odds, Roll
from webapp.exchange.combats import Losses
from webapp.exchange.fights import FightOrder, Step
from webapp.game.attack import Attack
from webapp.game.melee import COMMAND_REROLL, COUNTER_OFFENSIVE, ChargePlan, ChargeRow, FightPlan
from webapp.game.moves import MAX_PARTS
from webapp.game.players import GameUnit
from webapp.matchup.figures import percent
from webapp.matchup.model import MAX_CHARGE
from webapp.views.figures import points
from webapp.views.game_view import GameView

_WORTH_SAYING = 0.5
"""Points."""


class ChargeLine(NamedTuple):
    row: ChargeRow
    roll: Roll | None = None
    turn: int = 0
    """Its place in the order of the rolls, from 1, if that matters."""
    advice: str = ""
    reroll: bool = False


class ChargesTab:
    gaps = range(1, MAX_CHARGE + 1)

    def __init__(self, view: GameView) -> None:
        self.game, self.plan = view.game, ChargePlan(view.game, view.attackers, view.seat)
        self.solved = self.plan.solved
        self.units = {unit: at for at, unit in self.plan.units.items()}

    def move(self, unit: GameUnit, target: GameUnit, said: object) -> str:
        """It also confirms the other charges on view, which may rest on a selection that the move ends."""
        others = [f"{row.unit.id}.{row.target.id}" for row in self.plan.rows if row.unit is not unit]
        confirm = f"charge.{','.join(others)}=yes " if others and not self.plan.guessed else ""
        return f"{confirm}charge.{unit.id}.{target.id}={said}"

    def pay(self, unit: GameUnit) -> str:
        return f"pay.{unit.id}.{COMMAND_REROLL}@{self.game.state.when}"

    def target_for(self, unit: GameUnit) -> GameUnit:
        """Its own, its nearest enemy, or that of the last charge."""
        rows = self.plan.rows
        own = [row.target for row in rows if row.unit is unit]
        return (own or self.plan.nearest(unit, MAX_CHARGE) or [row.target for row in rows[-1:]] or self.plan.enemies)[0]

    def _line(self, row: ChargeRow) -> ChargeLine:
        solved = self.solved
        if row.result or row.gap > MAX_CHARGE or not solved:
            return ChargeLine(row, advice="" if row.result or row.gap <= MAX_CHARGE else "It is too far to charge.")
        at = next(at for at, each in enumerate(solved.chargers) if each.unit == self.units[row.unit])
        if self.plan.no_reroll:
            return ChargeLine(row, solved.rolls[at], advice="Roll it again." * self.plan.has_paid(row.unit))
        turn, advice = next(each for each in enumerate(solved.order, 1) if each[1].roll == at)
        matters = len(solved.order) > 1 and bool(solved.spent)
        return ChargeLine(row, solved.rolls[at], turn * matters, solved.words(advice), advice.reroll)

    @cached_property
    def lines(self) -> list[ChargeLine]:
        """In the list's order, so that no row moves when a result is tapped."""
        return list(map(self._line, self.plan.rows))

    @property
    def targets(self) -> list[tuple[str, Losses, Losses]]:
        """Each one's losses without the re-roll, and with it."""
        assert self.solved
        plain, rerolled = self.solved.plain.losses, self.solved.rerolled.losses
        return [(self.solved.melee.name(at), plain[at], rerolled[at]) for at in self.solved.targets]

    def figure(self, odds: Odds) -> tuple[str, str]:
        """That of the goal, and what it measures."""
        assert self.solved
        melee, losses = self.solved.melee, {at: odds.losses[at] for at in self.solved.targets}
        if self.solved.goal != "destroy":
            return points(sum(lost.points for lost in losses.values())), "points destroyed, on average"
        if len(losses) > 1:
            whole = sum(lost.destroyed * melee.worth(at) for at, lost in losses.items())
            return points(whole), "points of whole units destroyed, on average"
        ((at, lost),) = losses.items()
        return percent(lost.destroyed), f"{melee.name(at)} destroyed"

    @property
    def verdict(self) -> str:
        assert self.solved
        solved, why = self.solved, self.plan.no_reroll
        if not solved.rolls:
            return "Every charge is rolled."
        if why:
            return f"No Command Re-roll: {why[0].lower()}{why[1:]}."
        if not solved.spent:
            return "A Command Re-roll would not help."
        name = solved.melee.name(solved.chargers[solved.order[0].roll].unit)
        first = f"Roll {name} first. " * (len(solved.order) > 1)
        rerolled = self.figure(solved.rerolled)[0]
        return f"{first}A Command Re-roll makes it {rerolled}, and is used {percent(solved.spent)} of the time."


class CounterLine(NamedTuple):
    player: int
    gain: float
    words: str
    pay: str = ""
    """The move that pays for it, if now is the moment."""


class FightsTab:
    def __init__(self, view: GameView) -> None:
        self.view, self.game, self.plan = view, view.game, FightPlan(view.game, view.attackers, view.seat)
        self.solved, self.units = self.plan.solved, self.plan.units
        self.sign = 1 if self.plan.player == view.seat else -1
        """Turns points for the player whose turn it is into points for this phone's."""

    @cached_property
    def course(self) -> FightOrder:
        """It allows for the opponent's Counter-offensive, if they can pay for it."""
        assert self.solved
        return self.plan.countered(1 - self.view.seat) or self.solved.course

    def name(self, unit: int) -> str:
        return self.game.name(self.units[unit])

    def attack(self, step: Step) -> Attack:
        unit = self.units[step.unit]
        charging = any(row.unit is unit and row.doubt == "charge" for row in self.plan.rows)
        return Attack((unit,), self.units[step.target], "fight", (f"{unit.id}:on:situation=charged",) * charging)

    def address(self, step: Step) -> str:
        """Of its matchup."""
        attack = self.attack(step)
        units = {"selected": [attack.attackers[0].id], "target": attack.defender.id}
        return self.view.address_with(**units, chosen_mode="fight", tried=attack.tried, plan="fights")

    @property
    def others(self) -> list[tuple[str, float]]:
        """The units that the likeliest order leaves out, each with the chance that it gets to attack."""
        listed, fights = {step.unit for step in self.course.steps}, sorted(self.course.figures.fights.items())
        return [(self.name(unit), chance) for unit, chance in fights if unit not in listed and chance]

    @property
    def verdict(self) -> str:
        if not self.course.steps:
            return "Nobody is left to fight."
        if now := next((line for line in self.counters if line.pay and line.player == self.view.seat), None):
            return f"Counter-offensive now would gain {points(now.gain)} points. Without it, the order is below."
        (unit, target, best), *others = self.course.first_picks
        mine = self.units[unit].player == self.view.seat
        said = f"{'Start' if mine else 'They should start'} with {self.name(unit)} into {self.name(target)}."
        for other, at, traded in others:
            if (cost := abs(best - traded)) >= _WORTH_SAYING:
                instead = f"Hitting {self.name(at)}" if other == unit else f"{self.name(other)} first"
                return f"{said} {instead} would cost {'' if mine else 'them '}{points(cost)} points."
        return said + " The other choices do as well." * bool(others)

    def _counter(self, player: int) -> CounterLine | None:
        assert self.solved
        side = player ^ self.plan.player
        if side not in self.solved.countered:
            return None
        gain, course = self.solved.gain(side), self.solved.countered[side]
        if gain < _WORTH_SAYING:
            return CounterLine(player, 0, "It is not worth 2 CP against the best order.")
        if not any(course.figures.counters.values()):
            return CounterLine(player, gain, "The threat alone does it, by changing the best order.")
        unit = max(sorted(course.figures.counters), key=course.figures.counters.__getitem__)
        at = next((at for at, step in enumerate(course.steps) if step.counter), None)
        unit = unit if at is None else course.steps[at].unit
        when = (
            "if the dice call for it"
            if at is None
            else f"after {self.name(course.steps[at - 1].unit)}"
            if at
            else "now"
        )
        why = self.plan.cannot_use(player, COUNTER_OFFENSIVE, "fight", self.units[unit])
        pay = f"pay.{self.units[unit].id}.{COUNTER_OFFENSIVE}@{self.game.state.when}" * (at == 0 and not why)
        return CounterLine(player, gain, f"Best on {self.name(unit)}, {when}." + f" {why}." * bool(why), pay)

    @cached_property
    def counters(self) -> list[CounterLine]:
        lines = map(self._counter, (self.view.seat, 1 - self.view.seat))
        return list(filter(None, lines)) if self.course.steps else []

    def charged_field(self, unit: GameUnit) -> str:
        """The move that says whether it charged, but for the answer. It keeps fights that rest on a distance."""
        known = [f"fighting.{unit.id}.{enemy.id}=yes" for enemy, doubt in self.enemies_of(unit).items() if not doubt]
        return " ".join((*known[: MAX_PARTS - 1], f"state.{unit.id}.charged"))

    def enemies_of(self, unit: GameUnit) -> dict[GameUnit, str]:
        """Each with the doubt of its row."""
        return {row.enemy if row.unit is unit else row.unit: row.doubt for row in self.plan.rows if unit in row[:2]}
