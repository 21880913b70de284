"""What a game's Plan tab shows."""

from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from webapp.advice.plan.plan import Plan, Step
from webapp.answer.previews import short_text
from webapp.game import payments, plan_moves
from webapp.game.attack import Attack
from webapp.game.game import Phase
from webapp.game.plan import GamePlan, command_points
from webapp.game.plan_steps import PlanSteps, fits_a_matchup
from webapp.game.players import GameUnit
from webapp.matchup.errors import BadInput
from webapp.matchup.figures import percent
from webapp.matchup.goals import DAMAGE, SQUAD
from webapp.matchup.headline import Headline
from webapp.matchup.ranges import distance_limits
from webapp.views.game_view import GameView

PRIORITIES = {"ignore": "Ignore", "usual": "Usual", "double": "Double", "must": "Must die"}
_SURELY_NEEDED = 0.95
_LIKELY = 0.8


class Figure(NamedTuple):
    number: str
    unit: str
    likely: bool


class StepRow(NamedTuple):
    number: int
    unit: GameUnit
    inches: float | None
    distances: list[float]
    weapons: str
    """Named only if the unit splits them."""
    boosts: list[str]
    notes: list[str]
    figure: Figure
    address: str
    attack: Attack | None
    """The one to enter a result for, if this step comes next."""


class TargetCard(NamedTuple):
    unit: GameUnit
    figure: Figure
    steps: list[StepRow]


class RuleInUse(NamedTuple):
    text: str
    note: str
    move: str


def figure_of(headline: Headline) -> Figure:
    goal = headline.goal
    number, _, words = short_text(goal, headline.result).partition(" ")
    unit = "squad" if goal == SQUAD else words.replace("W", "wounds") or "dead"
    return Figure(number, unit, goal.is_chance and headline.value >= _LIKELY)


class PlanTab:
    """Sets `view.plan`, so it is made before the view's address is read."""

    priorities = PRIORITIES

    def __init__(self, view: GameView) -> None:
        self.view, self.game, state = view, view.game, view.game.state
        self.phase: Phase = "fight" if view.mode == "fight" else "shooting"
        # Both players fight in the Fight phase.
        usual = state.turn if state.begun and state.phase != "fight" else view.seat
        self.player = view.attackers[0].player if view.attackers else usual
        self.asked = GamePlan(self.game, self.player, self.phase, view.attackers, view.seat)
        self.plan: Plan | None = None
        self.refusal = ""
        try:
            self.plan = self._solve()
        except BadInput as error:
            self.refusal = error.message

    def _solve(self) -> Plan:
        """The address holds the plan on view, to start the next from, and what that one was itself started from.

        So a move changes no more than it must, and while nothing has changed the same address gives the same plan.
        """
        view, state = self.view, self.game.state
        scope = f"{state.moment[:2]} {self.player} {self.phase} {bool(self.asked.selected)}"
        now = [sha256(text.encode()).hexdigest()[:6] for text in (scope, f"{view.selected} {state.fields}")]
        old_scope, old_state, start, shown = [*view.plan.split("_"), "", "", ""][:4]
        start = "" if old_scope != now[0] else start if old_state == now[1] else shown
        plan = self.asked.solve(start)
        view.plan = "_".join((*now, start, self.asked.outline(plan)))
        return plan

    def _name(self, attacker: int) -> str:
        return self.game.name(self.asked.attackers[attacker].unit)

    def _boosts(self, plan: Plan, step: Step) -> Iterator[str]:
        attack = step.attack
        for each, defender in plan.marks:
            if each.giver == attack.attacker:
                enemy = self.game.name(self.asked.enemies[defender])
                yield f"Spots {enemy}" if each.kind == "spotted" else f"{each.rule.name} on {enemy}"
        for each in attack.helps:
            giver = "" if each.giver is None else self._name(each.giver)
            if each.kind == "spotted":
                yield f"Guided by {giver}"
            elif each.giver != attack.attacker:
                yield each.rule.name + f", once {giver} has hit" * (each.kind == "hit")
        on = attack.setup.sides["attacker"].on
        yield from ["Guided"] * any(
            p.rule.entry.help == "spotted" and p.rule.entry.kind == "army" and p not in attack.picks for p in on
        )
        paid = (pick for pick in on if pick.rule.entry.kind == "stratagem")
        yield from (pick.label + f", {pick.rule.entry.cp} CP" * (pick in attack.picks) for pick in paid)

    def _notes(self, step: Step, headline: Headline) -> Iterator[str]:
        whose = "Their" if self.player == self.view.seat else "My"
        if step.needed < _SURELY_NEEDED:
            yield f"Needed {percent(step.needed)} of the time"
        now, reply = short_text(headline.goal, step.result), step.reply
        if reply and (less := short_text(headline.goal, reply.result)) != now and DAMAGE.rank(step.result):
            rule = reply.use[0].rule
            yield f"{whose} {rule.name}{f', {rule.entry.cp} CP' * (rule.entry.cp != 1)}: {less}"

    def _row(self, plan: Plan, steps: PlanSteps, step: Step) -> StepRow:
        attacker, setup, headline = self.asked.attackers[step.attack.attacker], step.attack.setup, Headline(step.result)
        opened, notes = steps.attack(step.attacks), list(self._notes(step, headline))
        if not fits_a_matchup(opened):
            opened = steps.attack(step.attacks[-1:])
            notes.append("Opens without the steps before it, which are too many")
        selected = [unit.id for unit in opened.attackers]
        changes = {"target": opened.defender.id, "tried": opened.tried, "current": len(selected) - 1}
        inches = setup.setting.distance
        return StepRow(
            step.number,
            attacker.unit,
            inches,
            sorted({*distance_limits(plan.problem.setups[step.attack.attacker, step.attack.defender]), inches})
            if inches is not None
            else [],
            ", ".join(step.attack.weapons) if step.attack.split or attacker.declared else "",
            list(dict.fromkeys(self._boosts(plan, step))),
            notes,
            figure_of(headline),
            self.view.address_with(selected=selected, chosen_mode=self.phase, **changes),
            opened if step is plan.steps[0] else None,
        )

    @cached_property
    def cards(self) -> list[TargetCard]:
        """One for each target, in the order in which they are first attacked."""
        if not (plan := self.plan):
            return []
        steps, rows = PlanSteps(self.asked, plan), dict[int, list[StepRow]]()
        for step in plan.steps:
            rows.setdefault(step.attack.defender, []).append(self._row(plan, steps, step))
        return [TargetCard(self.asked.enemies[defender], own[-1].figure, own) for defender, own in rows.items()]

    def threats_address(self, unit: GameUnit) -> str:
        return self.view.source.url("game_threats.page", u=unit.id, phase=self.phase)

    def unpaid(self, attack: Attack) -> list[str]:
        picks = (each.pick for each in payments.unpaid(self.game, attack, attack.setups(self.game)))
        return [f"{pick.label} ({pick.rule.entry.cp} CP)" if pick.rule.entry.cp else pick.label for pick in picks]

    @property
    def aims(self) -> Iterator[str]:
        """What the priorities have made of the two values."""
        for place, unit in enumerate(self.asked.enemies if self.plan else ()):
            name, priority = self.game.name(unit), self.asked.priorities[unit]
            if priority == "double":
                yield f"{name} counts double"
            elif priority == "must" and self.plan:
                now, else_ = (
                    percent(each[place].outcome.destroyed) for each in (self.plan.results, self.plan.baseline_results)
                )
                yield f"{name} dies {now} of the time, against {else_}"

    @property
    def without_step(self) -> dict[str, list[str]]:
        """The names of the units that have yet to act and have no step, by the reason."""
        game, busy = self.game, {row.unit for card in self.cards for row in card.steps}
        planned = dict.fromkeys(each.unit for each in self.asked.attackers)
        others = [] if self.asked.selected else game.living_units(self.player)
        others = [unit for unit in others if unit not in planned and not game.has_acted(unit, self.phase)]
        here = game.on_table(self.player)
        reasons = {
            "No target": [unit for unit in planned if unit not in busy],
            "Not known to be in a fight" if self.phase == "fight" else "Fell back": [u for u in others if u in here],
            "Off the table": [unit for unit in others if unit not in here],
        }
        return {reason: list(map(game.name, units)) for reason, units in reasons.items()}

    @property
    def kept(self) -> int:
        return (
            self.plan.problem.command_points - self.plan.command_points
            if self.plan
            else command_points(self.game, self.player)
        )

    @property
    def rules(self) -> Iterator[RuleInUse]:
        """The stratagems and help that the plan counts on, each with the move that does without it."""
        if not (plan := self.plan):
            return
        hits = ((each, step.attack.defender) for step in plan.steps for each in step.attack.helps if each.kind == "hit")
        for each, defender in dict.fromkeys((*plan.marks, *hits)):
            giver = None if each.giver is None else self.asked.attackers[each.giver].unit
            enemy, source = self.game.name(self.asked.enemies[defender]), self.game.name(giver) if giver else ""
            text = f"{source} spots {enemy}" if each.kind == "spotted" else f"{each.rule.name} on {enemy}"
            yield RuleInUse(
                text,
                each.rule.entry.note * (each.kind != "spotted"),
                f"without.{giver.id if giver else self.player}.{each.rule.id}=yes",
            )
        used = {pick.rule: step.attack.attacker for step in plan.steps for pick in step.attack.picks}
        for rule in (rule for rule in used if rule.entry.kind == "stratagem"):
            text = f"{rule.name} for {self._name(used[rule])}, {rule.entry.cp} CP"
            yield RuleInUse(text, rule.entry.note, f"without.{self.player}.{rule.id}=yes")

    @property
    def corrections(self) -> Iterator[tuple[str, str]]:
        """The player's corrections, each with the move that takes it back."""
        game, player = self.game, self.player
        for unit, enemy in plan_moves.ruled_out(game, self.phase):
            if unit.player == player and game.living(enemy) and any(each.unit is unit for each in self.asked.attackers):
                yield f"{game.name(unit)} into {game.name(enemy)}", f"rule-out.{unit.id}.{enemy.id}.{self.phase}=no"
        for unit in dict.fromkeys(each.unit for each in self.asked.attackers):
            if only := plan_moves.only_target(game, unit, self.phase):
                yield f"{game.name(unit)} into any but {game.name(only)}", f"only.{unit.id}.{self.phase}=no"
        for whose, name in plan_moves.unused_rules(game):
            for pick in game.players[player].codex.named(name)[: whose[0] == str(player)]:
                source = f" from {game.name(game.units[whose])}" if whose in game.units else ""
                yield pick.rule.name + source, f"without.{whose}.{name}=no"

    @property
    def warnings(self) -> list[str]:
        if not (plan := self.plan):
            return []
        names = [self.game.name(unit) for unit in self.asked.enemies]
        unpriced = (name for name, enemy in zip(names, plan.problem.enemies, strict=True) if not enemy.worth)
        units = dict.fromkeys(unit for card in self.cards for unit in (card.unit, *(row.unit for row in card.steps)))
        return [
            *(f"{self._name(a)} into {names[d]} is too large to solve, and was left out." for a, d in plan.unsolved),
            *(f"{name} has no points, so only its wounds count." for name in unpriced),
            *plan.warnings,
            *dict.fromkeys(note for unit in units for note in self.game.notes(unit)),
            *(f"Not modelled: {note}" for note in plan.not_modelled),
        ]
