"""What a game's tabs show. Each part is worked out only if a template asks for it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from webapp.answer.previews import short_text
from webapp.game import choices, losses, turns, unit_states
from webapp.game.battle_shock import ShockTest
from webapp.game.log import Move
from webapp.game.players import GameUnit, Member
from webapp.game.shock_tests import ForcedTests, forced_tests, tests_due
from webapp.game.state import Choice
from webapp.matchup.errors import BadInput
from webapp.matchup.goals import DAMAGE, SQUAD
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.notation.states import ARMY_OF_STATE
from webapp.rules.resolve.selection import is_switch
from webapp.rules.units.datasheet import Datasheet
from webapp.views.game_melee import ChargesTab, FightsTab
from webapp.views.game_view import TABS, GameView

MAX_WORK = 2_000_000_000
"""No tile's odds are begun once the table has spent this, in the units of `engine.limits`."""
_LIKELY = 0.8
_USUAL_STATES = ("cover", "stationary", "advanced", "fell-back", "charged", "engaged", "battle-shocked", "reserve")


class TileOdds(NamedTuple):
    figure: str
    unit: str = ""
    likely: bool = False


class Tile(NamedTuple):
    unit: GameUnit
    name: str
    number: str
    strength: str
    leaders: list[str]
    tags: list[str]
    health: float
    """The part of its wounds that is left."""
    spent: bool
    """It has acted, or is off the table."""


class Option(NamedTuple):
    """A button for a rule."""

    label: str
    field: str
    on: bool
    refusal: str = ""


class RuleRow(NamedTuple):
    rule: Rule
    groups: dict[str, list[Option]]
    """By a heading, which is empty if there is only one group."""
    always_on: bool
    of_one_unit: bool = False


class Table:
    tabs = TABS

    def __init__(self, view: GameView) -> None:
        self.view, self.game, self.state, self.seat = view, view.game, view.game.state, view.seat
        self.source, self.address = view.source, view.address

    @cached_property
    def charges(self) -> ChargesTab:
        return ChargesTab(self.view)

    @cached_property
    def fights(self) -> FightsTab:
        return FightsTab(self.view)

    def whose(self, player: int) -> str:
        return "My" if player == self.seat else "Their"

    @property
    def players(self) -> tuple[int, int]:
        return self.seat, 1 - self.seat

    @property
    def title(self) -> str:
        return " against ".join(self.game.players[each].title for each in self.players)

    def key(self, name: str) -> str:
        """A game that is not stored takes one entry of the history, so that Back never leads to an older tally."""
        return f"game {self.source.route['game_id']} {name}" if self.source.stored else "tally"

    @cached_property
    def undoable(self) -> Move | None:
        return self.source.stored.last_of(self.seat) if self.source.stored else None

    @cached_property
    def latest(self) -> Move | None:
        log = self.source.stored.log if self.source.stored else []
        return next((move for move in reversed(log) if move.changes or move.roll), None)

    @property
    def log(self) -> list[tuple[str, list[Move]]]:
        """The moves that stand, latest first, under the turn that each belongs to."""
        moves = reversed(self.source.stored.standing if self.source.stored else [])
        return [(self._turn(turn), list(own)) for turn, own in groupby(moves, lambda move: move.when[:3])]

    def _turn(self, turn: str) -> str:
        number, player = turn.split(".")
        return f"Round {number}, {self.whose(int(player)).lower()} turn" if int(number) else "Deployment"

    def tags(self, unit: GameUnit) -> list[str]:
        """What the game has been told of it: rules first."""
        game, held = self.game, (choices.held(self.game, player) for player in (unit.player, 1 - unit.player))
        picks = [(choice, pick) for each in held for choice, pick in each.items() if choice.unit == unit.id]
        rules = [f"◎ {pick.rule.name}" if each.mark else pick.option or pick.rule.name for each, pick in picks]
        transport = game.transport(unit)
        states = (unit_states.LABELS[name] for name in game.states(unit))
        return list(dict.fromkeys((*([f"In {transport.name}"] if transport else ()), *rules, *states)))

    def _strength(self, unit: GameUnit) -> str:
        first = self.game.living(unit)[0]
        left, wounds = self.game.survivors(first), self.game.wounds(first)
        if first.models == 1:
            return f"{wounds - left.wounds_lost}/{wounds} W" if left.wounds_lost else f"{wounds} W"
        models = f"{left.models}/{first.models}" if left.models < first.models else f"×{first.models}"
        return models + f" −{left.wounds_lost} W" * bool(left.wounds_lost)

    def tile(self, unit: GameUnit) -> Tile:
        game, living = self.game, self.game.living(unit)
        if not living:
            return Tile(unit, unit.members[0].name, unit.number, "destroyed", [], [], 0, True)
        phase = "fight" if self.view.mode == "fight" else "shooting"
        acted = [f"Has {'fought' if phase == 'fight' else 'shot'}"] * game.has_acted(unit, phase)
        hurt = {member: game.survivors(member).wounds_lost for member in living[1:]}
        leaders = [member.name + f" −{lost} W" * bool(lost) for member, lost in hurt.items()]
        health = sum(game.wounds_left(unit)) / game.starting_wounds(unit)
        number, away = unit.number * (living[0] is unit.members[0]), unit not in game.on_table(unit.player)
        tags = [*acted, *self.tags(unit)]
        return Tile(unit, living[0].name, number, self._strength(unit), leaders, tags, health, bool(acted) or away)

    @cached_property
    def odds(self) -> dict[GameUnit, TileOdds]:
        """The headline of each enemy's matchup."""
        attackers, meter, found = self.view.attackers, self.game.calculator.meter, {}
        limit = meter.stop_after(MAX_WORK)
        for unit in self.game.living_units(1 - attackers[0].player) if attackers else ():
            found[unit] = TileOdds("?")
            try:
                answer = self.view.attack_on(unit).answer(self.game) if meter.spent < limit else None
            except BadInput:
                continue
            if answer and not DAMAGE.rank(answer.result):
                found[unit] = TileOdds("–")
            elif answer:
                goal = answer.headline.goal
                figure, _, words = short_text(goal, answer.result).partition(" ")
                likely = goal.is_chance and answer.headline.value >= _LIKELY
                found[unit] = TileOdds(figure, "squad" if goal == SQUAD else words.replace("W", "wounds"), likely)
        return found

    @property
    def trying(self) -> list[str]:
        """The rules in the tiles' odds that are not paid."""
        units = {unit.id: unit for unit in self.view.attackers}
        tried = ((each.partition(":")[0], each.partition("=")[2]) for each in self.view.tried if ":on:" in each)
        picks = (choices.find_pick(self.game, units[unit].player, name) for unit, name in tried if unit in units)
        return list(dict.fromkeys(pick.rule.name for pick in picks if pick))

    @property
    def sheets(self) -> list[Datasheet]:
        return list({member.sheet.id: member.sheet for member in self.game.members.values()}.values())

    def may_choose_who_dies(self, unit: GameUnit) -> bool:
        living = self.game.living(unit)
        return len(living) > 1 or any(map(self.who_died, living))

    def most_wounds(self, member: Member) -> int:
        """Of the model that is hurt next, or that would come back first."""
        return self.game.wounds(member) or self.game.model_wounds(member, whole=True)[-1]

    def who_died(self, member: Member) -> list[losses.Count]:
        return losses.who_died(self.game, member)

    def _option(self, label: str, choice: Choice, pick: Pick) -> Option:
        held = choices.held(self.game, choice.player)
        unit = None if choice.mark else self.game.units.get(choice.unit or "")
        free = choice in held or choices.is_correction(self.game, choice, pick)
        refusal = "" if free else choices.refusal(self.game, choice.player, pick, unit)
        return Option(label, str(choice), choice in held, refusal)

    def _row(self, player: int, rule: Rule) -> RuleRow:
        """With a button for every place where the rule can go."""
        groups: dict[str, list[Option]] = {}
        for pick in choices.picks_of([rule]):
            for choice in turns.places_for(self.game, player, pick):
                name = self.game.name(self.game.units[choice.unit]) if choice.unit else ""
                own = pick.option or rule.name
                heading, label = (pick.option, name) if choice.mark or not pick.option else (name, own)
                groups.setdefault(heading, []).append(self._option(label or own, choice, pick))
        return RuleRow(rule, groups, not is_switch(rule) and bool(rule.effects))

    @cached_property
    def asked(self) -> dict[int, list[RuleRow]]:
        return {each: [self._row(each, rule) for rule in turns.asked_now(self.game, each)] for each in self.players}

    @cached_property
    def command_tasks(self) -> list[str]:
        """What the Command phase still asks for, this phone's army first."""
        if self.state.phase != "command" or self.state.ended:
            return []
        tasks = [
            f"{self.whose(player)} {row.rule.name}?"
            for player, rows in self.asked.items()
            for row in rows
            if not any(option.on for options in row.groups.values() for option in options)
        ]
        tests = len(self.tests_due)
        return tasks + [f"{tests} Battle-shock test{'s' * (tests > 1)}"] * bool(tests)

    def army_rules(self, player: int) -> Iterator[RuleRow]:
        """Those of the army and its detachments. The ones that each unit decides are on that unit's tab."""
        on = {pick.rule for pick in choices.held(self.game, player).values()}
        for rule in choices.army_rules(self.game, player):
            current = rule in on or not self.game.players[player].codex.is_retired(rule)
            if rule.entry.kind in ("army", "detachment") and rule.all_effects and current:
                yield self._army_row(player, rule)

    def _army_row(self, player: int, rule: Rule) -> RuleRow:
        picks, held = list(choices.picks_of([rule])), choices.held(self.game, player)
        if any(map(choices.is_mark, picks)):
            return self._row(player, rule)
        options = [self._option(p.option or rule.name, Choice(False, player, None, p.id), p) for p in picks]
        shown = not rule.entry.support or any(each.key is None and p.rule is rule for each, p in held.items())
        return RuleRow(rule, {"": options} if options and shown else {}, not is_switch(rule) and bool(rule.effects))

    def unit_states(self, unit: GameUnit) -> dict[bool, list[Option]]:
        """The usual ones, those that are on and the army's own under True, and the rest under False."""
        faction, on = self.game.players[unit.player].codex.faction, self.game.states(unit)
        owners = {**ARMY_OF_STATE, "observer": "tau-empire"}
        found: dict[bool, list[Option]] = {True: [], False: []}
        for name, label in unit_states.LABELS.items():
            if name in on or name not in owners or (faction and owners[name] == faction.family):
                option = Option(label, f"state.{unit.id}.{name}", name in on)
                found[name in _USUAL_STATES or name in owners].append(option)
        return found

    def transports(self, unit: GameUnit) -> list[GameUnit]:
        return unit_states.transports_for(self.game, unit)

    def unit_rules(self, unit: GameUnit, marks: bool) -> Iterator[RuleRow]:
        """What its own player can switch on for it or, with `marks`, the opponent against it."""
        game, player = self.game, unit.player ^ marks
        users = game.living_units(player) if marks else [unit]
        own = (rule for each in users for rule in choices.abilities(game, each))
        rules = dict.fromkeys((*own, *choices.army_rules(game, player), *choices.supporters(game, player).values()))
        for rule in rules:
            offered = not choices.is_stratagem(rule) and not game.players[player].codex.is_retired(rule)
            lends = rule.entry.support and not is_switch(rule) and rule in choices.abilities(game, unit)
            if offered and rule.all_effects and (marks or (choices.suits(game, unit, rule) and not lends)):
                picks = [pick for pick in choices.picks_of([rule]) if choices.is_mark(pick) == marks]
                options = [self._option(p.option or rule.name, Choice(marks, player, unit.key, p.id), p) for p in picks]
                yield from [RuleRow(rule, {"": options}, False, True)] * bool(options)

    def stratagems(self, unit: GameUnit) -> Iterator[tuple[Rule, list[Option]]]:
        """Each option's field is the move that pays for it. Those that pick an enemy are paid in a matchup."""
        held = choices.held(self.game, unit.player)
        for rule in choices.stratagems(self.game, unit):
            picks = [pick for pick in choices.picks_of([rule]) if not choices.is_mark(pick)]
            picks = picks[1:] if picks[1:] and not rule.effects else picks
            paid = any(choice.unit == unit.id and pick.rule is rule for choice, pick in held.items())
            refusal = "Paid" if paid else choices.refusal(self.game, unit.player, Pick(rule), unit)
            moves = ((pick.option, f"pay.{unit.id}.{pick.id}@{self.state.when}") for pick in picks)
            yield from [(rule, [Option(label, move, paid, refusal) for label, move in moves])] * bool(picks)

    @cached_property
    def tests_due(self) -> dict[GameUnit, ShockTest]:
        return tests_due(self.game)

    @cached_property
    def forced_tests(self) -> list[ForcedTests]:
        return [each for player in self.players for each in forced_tests(self.game, player)]
