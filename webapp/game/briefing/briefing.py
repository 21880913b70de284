"""The briefing on one opponent. Each part is worked out when it is asked for, so that a page can show it at once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from webapp.advice.plan.options import Option
from webapp.advice.plan.problem import MAX_UNITS
from webapp.advice.sequences import Sequences, gaps_in
from webapp.game import choices
from webapp.game.briefing.answers import Answer, Answers, keywords_of
from webapp.game.briefing.ranges import ThreatRange, going_farther, hinders_charges, threat_range
from webapp.game.briefing.stratagems import COMMAND_POINTS, StratagemGains
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.game.state import Choice, GameState
from webapp.game.twins import twins
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.field_types import MAX_DISTANCE
from webapp.matchup.ranges import within_sight
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.resolve.selection import is_switch

MAX_OPPONENTS = 8
KEY_UNITS = 4
MAX_ATTACKS, MAX_WORK = 5500, 12_000_000_000
"""No unit's answer is begun once a briefing has solved so many attacks, or done that work."""


def _dearest(units: Sequence[GameUnit]) -> list[GameUnit]:
    return sorted(units, key=lambda unit: -unit.points)


class Briefing:
    """For the player in `seat`. Of a game's state it takes only the lists and the choices for a whole army."""

    def __init__(self, calculator: Calculator, state: GameState, seat: int = 0) -> None:
        """Raises BadInput."""
        kept = ("army.", "on.0.all.", "on.1.all.")
        fields = {name: value for name, value in state.fields.items() if name.startswith(kept)}
        self.game = game = Game(calculator, GameState(fields))
        self.me, self.them = game.players[seat], game.players[1 - seat]
        self._mine, self._theirs = (_dearest(player.units)[:MAX_UNITS] for player in (self.me, self.them))
        for player in (0, 1):
            game.state.set_cp(player, COMMAND_POINTS)
            self._mark_every_enemy(player)
        self._sequences = Sequences(calculator)
        self.gains = StratagemGains(self._sequences)
        self._attack = Answers(game, self._sequences, self._mine, self.gains)
        self._defence = Answers(game, self._sequences, self._theirs, self.gains)
        self._answers: dict[GameUnit, Answer] = {}
        self._skipped: list[GameUnit] = []

    def _standing_rules(self, player: int) -> list[Rule]:
        codex, rules = self.game.players[player].codex, choices.army_rules(self.game, player)
        return [rule for rule in rules if rule.entry.kind in ("army", "detachment") and not codex.is_retired(rule)]

    def _mark_every_enemy(self, player: int) -> None:
        """A mark that the army places for nothing would go on whichever unit it means to kill."""
        for rule in self._standing_rules(player):
            if rule.entry.help == "picked" and choices.is_mark(Pick(rule)) and not choices.is_spent(rule):
                for enemy in self.game.players[1 - player].units:
                    self.game.state.hold(str(Choice(True, player, enemy.key, rule.id)), None)

    @cached_property
    def kinds(self) -> dict[GameUnit, list[GameUnit]]:
        """Of both armies, the dearest first."""
        return twins(self.game, self._theirs, ()) | twins(self.game, self._mine, ())

    @property
    def enemies(self) -> list[GameUnit]:
        return [unit for unit in self._theirs if unit in self.kinds]

    @property
    def key_units(self) -> list[GameUnit]:
        """My dearest, and my Warlord's."""
        own = [unit for unit in self._mine if unit in self.kinds]
        return [u for u in own if u in own[:KEY_UNITS] or any(m.warlord for m in u.members)][: KEY_UNITS + 1]

    def name(self, unit: GameUnit) -> str:
        """With its number only where the army has such a unit that differs."""
        alike = next((alike for alike in self.kinds.values() if unit in alike), [unit])
        others = (each for each in self.game.players[unit.player].units if each not in alike)
        return unit.name if any(o.members[0].name == unit.members[0].name for o in others) else unit.members[0].name

    def _answered(self, answers: Answers, targets: list[GameUnit]) -> Iterator[Answer]:
        for target in targets:
            if target not in self._answers and not self._sequences.has_spent(MAX_ATTACKS, MAX_WORK):
                self._answers[target] = answers.against(target)
            if target in self._answers:
                yield self._answers[target]
            elif target not in self._skipped:
                self._skipped.append(target)

    def answers(self) -> Iterator[Answer]:
        return self._answered(self._attack, self.enemies)

    @property
    def unanswered(self) -> list[GameUnit]:
        """The enemy units that `answers` has left out."""
        return [unit for unit in self.enemies if unit in self._skipped]

    @property
    def unweighed(self) -> list[GameUnit]:
        """The key units that `threats` has left out."""
        return [unit for unit in self.key_units if unit in self._skipped]

    def threats(self) -> Iterator[Answer]:
        return self._answered(self._defence, self.key_units)

    def _threat_range(self, unit: GameUnit) -> ThreatRange:
        """Against the first of my units that has no rule to shorten it."""
        for target in self._mine:
            shooting, fight = self._defence.setups(unit, target)
            far = shooting.matchup.model_copy(update={"distance": MAX_DISTANCE})
            hidden = within_sight(shooting, far).distance != far.distance
            if not (hidden or hinders_charges(fight) or "aircraft" in keywords_of(fight, "defender")):
                break
        return threat_range(self.game.calculator, unit, shooting, fight, choices.abilities(self.game, unit))

    def ranges(self) -> Iterator[ThreatRange]:
        for unit in self.enemies if self._mine else ():
            with suppress(BadInput):  # `notes` names a unit that cannot be set up.
                yield self._threat_range(unit)

    @property
    def army_moves(self) -> list[Rule]:
        """Their army's rules and stratagems that may take a unit farther."""
        rules = choices.army_rules(self.game, self.them.number)
        current = (rule for rule in rules if not self.them.codex.is_retired(rule))
        return going_farther(rule for rule in current if rule.entry.kind != "enhancement")

    @property
    def counted(self) -> list[str]:
        held = (pick for player in (self.me, self.them) for pick in choices.held(self.game, player.number).values())
        return list(dict.fromkeys(pick.label for pick in held))

    @property
    def not_counted(self) -> list[str]:
        """The armies' rules that a player must choose or switch on."""
        on = {pick.rule for player in (0, 1) for pick in choices.held(self.game, player).values()}
        rules = (rule for player in (self.me, self.them) for rule in self._standing_rules(player.number))
        chosen = (rule for rule in rules if rule.all_effects and (rule.options or is_switch(rule)))
        return list(dict.fromkeys(rule.name for rule in chosen if rule not in on))

    def _options_shown(self) -> list[Option]:
        return [option for answer in self._answers.values() if answer.found for option in answer.found.options]

    @property
    def conditional(self) -> list[Rule]:
        """The stratagems that are named, and have a condition that only the players can judge."""
        uses = [option.stratagem for option in self._options_shown() if option.stratagem]
        uses += [gain.use for player in (self.me, self.them) for gain in self.gains.of(player.number)]
        return list(dict.fromkeys(use[0].rule for use in uses if use[0].rule.entry.note))

    def missing(self) -> Iterator[str]:
        for player in (self.me, self.them):
            if player.missing:
                yield f"No datasheet, so left out of {player.name}: {', '.join(player.missing)}."
            if len(player.units) > MAX_UNITS:
                yield f"Only the dearest {MAX_UNITS} units of {player.name} are counted."

    def left_out(self) -> Iterator[str]:
        """Of what has been worked out."""
        if self._skipped:
            yield f"Left out, to keep the answer quick: {', '.join(unit.name for unit in self._skipped)}."
        if self.gains.cut_short:
            yield "Stratagems were not tried against every unit, to keep the answer quick."
        problems = [*self._attack.problems, *self._defence.problems]
        yield from problems[:1]
        if problems[1:]:
            yield f"So are {len(problems) - 1} more pairs of units."

    def notes(self) -> list[str]:
        """Where the units differ from the lists, and what is not modelled in the answers."""
        gaps = gaps_in(setup for option in self._options_shown() for setup in option.setups)
        listed = (note for unit in self.kinds for note in self.game.notes(unit))
        return [*dict.fromkeys(listed), *(f"Not modelled: {gap}" for gap in gaps)]
