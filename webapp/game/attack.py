"""An attack that a player is weighing in a game, and the matchup page's edits to it.

An edit that states a fact becomes a move, which both phones share. The others, such as a stratagem that is not paid
yet, are only tried: they stay in that phone's address until the result is entered.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Literal, cast

from webapp.advice.focus_lineup import MAX_ATTACKERS, Lineup
from webapp.answer.answer import Answer, solve_answer, solve_in_turn
from webapp.edits.apply import apply_edit
from webapp.edits.edit import Edit
from webapp.game import choices, unit_states
from webapp.game.game import PHASES, Game, Phase
from webapp.game.players import GameUnit, Member
from webapp.game.setups import choices_on, setup
from webapp.matchup.distance import at_distance
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Rolled, read_matchup
from webapp.matchup.setup import Setup
from webapp.rules.notation.states import ATTACKER_SITUATIONS, DEFENDER_SITUATIONS, RANGE_SWITCHES

MAX_TRIED = 60
MAX_TRIED_LENGTH = 3000
OVERWATCH_RANGE = 24
FIRE_OVERWATCH = "core/fire-overwatch"

Mode = Literal["shooting", "fight", "both", "overwatch"]
"""`both` is shooting, and then fighting what is left."""


def slain_by(wounds_left: Sequence[int], wounds: int) -> int:
    return sum(total <= wounds for total in accumulate(wounds_left))


@dataclass(frozen=True)
class Attack:
    attackers: tuple[GameUnit, ...]
    defender: GameUnit
    mode: Mode
    tried: tuple[str, ...] = ()
    """Each is a unit's id, a colon and an edit. The defender's hold against every attacker. An id with a phase after
    it, as in `1.0.fight`, keeps the edit to that phase."""
    rolled: Rolled | None = None
    """The first step's dice so far."""

    @property
    def steps(self) -> list[tuple[GameUnit, Phase]]:
        phases = PHASES.get(self.mode, PHASES["shooting"])
        return [(attacker, phase) for phase in phases for attacker in self.attackers][:MAX_ATTACKERS]

    def setups(self, game: Game) -> list[Setup]:
        """One for each step. An edit that no longer fits is passed over. Raises BadInput."""
        found = []
        for attacker, phase in self.steps:
            # These take the place of the distance, so the game must know of them before it sets one.
            ranges = [name for name in sorted(RANGE_SWITCHES) if f"{attacker.id}:on:situation={name}" in self.tried]
            made = setup(game, attacker, self.defender, phase, ranges)
            made = _on_overwatch(game, made, attacker, self.defender) if self.mode == "overwatch" else made
            for tried in self.tried:
                with suppress(BadInput):
                    edit = Edit.read(tried.partition(":")[2])
                    if tried in (self._tried(attacker, edit), self._tried(attacker, edit, phase)):
                        made = edited(game, made, tried.partition(":")[2])[0]
            found.append(made)
        if self.rolled:
            found[0] = game.calculator.prepare(found[0].matchup.model_copy(update={"rolled": self.rolled}))
        return found

    @staticmethod
    def linked(game: Game, setups: list[Setup], current: int = 0) -> Setup:
        """One step's matchup, carrying the others as a link does."""
        lineup = Lineup(tuple(each.matchup for each in setups), current)
        return game.calculator.prepare(lineup.link()) if len(setups) > 1 else setups[0]

    def answer(self, game: Game, current: int = 0, working: bool = False) -> Answer:
        """Each attacker meets its own defender, whose rules can depend on who attacks it. Raises BadInput."""
        calculator, setups = game.calculator, self.setups(game)
        if len(setups) == 1:
            return solve_answer(calculator, setups[0], working)
        reports = solve_in_turn(calculator, setups, working)
        lineup = Lineup(tuple(each.matchup for each in setups), current)
        unrolled = replace(self, rolled=None).answer(game, current, working) if self.rolled else None
        return Answer(self.linked(game, setups, current), lineup, reports, before=unrolled)

    def result_strips(self, game: Game) -> list[tuple[int, list[int]]]:
        """For each number of models slain, the wounds lost that slay so many."""
        left = game.wounds_left(self.defender)
        by_slain = groupby(range(sum(left) + 1), lambda wounds: slain_by(left, wounds))
        return [(slain, list(wounds)) for slain, wounds in by_slain]

    @property
    def name(self) -> str:
        return f"{','.join(unit.id for unit in self.attackers)}.{self.defender.id}.{self.mode}"

    def entered(self, game: Game) -> int:
        """How many results it has had in this turn."""
        return int(game.state.fields.get(f"results.{self.name}", {}).get("count", 0))

    def result_move(self, game: Game, wounds: int, leader: Member | None = None) -> str:
        """A further attack in the turn has its number, so that it too counts once when both players enter it."""
        again = f".{count + 1}" if (count := self.entered(game)) else ""
        first = f":{leader.id}" if leader else ""
        return "|".join((f"result.{self.name}{again}@{game.state.when}={wounds}{first}", *self.tried))

    def _owner(self, attacker: GameUnit, edit: Edit) -> GameUnit:
        return self.defender if edit.side == "defender" else attacker

    def _tried(self, attacker: GameUnit, edit: Edit, phase: str = "") -> str:
        return f"{self._owner(attacker, edit).id}{'.' * bool(phase)}{phase}:{edit}"

    def _tried_at(self, game: Game, step: int, edit: Edit) -> str:
        """In both phases together, a rule that is paid by the phase is tried in the one that is on view."""
        attacker, phase = self.steps[step]
        is_rule = self.mode == "both" and edit.path == ["rules"]
        pick = choices.find_pick(game, self._owner(attacker, edit).player, edit.value) if is_rule else None
        return self._tried(attacker, edit, phase if pick and choices.is_paid_by_the_phase(pick.rule) else "")

    def without(self, game: Game, step: int, edit: Edit) -> "Attack":
        """Without whatever was tried with the same control."""
        control = _control(self._tried_at(game, step, Edit("set", "distance") if edit.verb == "shoot" else edit))
        ranges = RANGE_SWITCHES if edit.verb == "shoot" else ()
        kept = (each for each in self.tried if _control(each) != control and each.partition("=")[2] not in ranges)
        return replace(self, tried=tuple(kept))

    def trying(self, game: Game, step: int, edit: Edit) -> "Attack":
        tried = (*self.without(game, step, edit).tried, self._tried_at(game, step, edit))
        if len(tried) > MAX_TRIED or len("".join(tried)) > MAX_TRIED_LENGTH:
            limit = f"{MAX_TRIED} changes that are only tried, of {MAX_TRIED_LENGTH:,} characters in all"
            raise BadInput(("do",), f"A matchup in a game is limited to {limit}.")
        return replace(self, tried=tried)

    def tapped(
        self, game: Game, current: int, text: str, tell: Callable[[str], object]
    ) -> tuple["Attack", int, list[str]]:
        """The attack after an edit of one step's matchup, that step's new place, and the notices. Raises BadInput.

        `tell` makes the move for what the game can remember. Whatever of the edit is then still wanting is only tried.
        """
        attack, (attacker, phase), edit = self, self.steps[current], Edit.read(text)
        if edit.verb == "cover":
            edit = Edit("on" if edit.value == "yes" else "off", "situation", "cover")
            text = str(edit)
        before = self.setups(game)[current]
        after, notices = edited(game, before, text)
        wanted = "shooting" if edit.verb == "shoot" else edit.value if edit.key == "phase" else phase
        if wanted != phase:
            attack, current = replace(self, mode=cast(Mode, wanted or "shooting")), self.attackers.index(attacker)
        if edit.key != "phase":
            attack = attack.without(game, current, edit)
            moves, inches = attack._moves_for(game, attacker, edit), after.matchup.distance
            # A rule that has brought the unit within its reach needs that distance once it is paid, too.
            if edit.path[:1] == ["rules"] and inches is not None and inches != before.matchup.distance:
                nearer = Edit("shoot", f"{inches:g}")
                attack, moves = attack.without(game, current, nearer), moves + attack._moves_for(game, attacker, nearer)
            if moves:
                tell(" ".join(moves))
            if edit.verb != "shoot" and (moves or attack != self):
                before = attack.setups(game)[current]
                after, _ = edited(game, before, text)
            if edit.verb != "shoot" and after.matchup != before.matchup:
                attack = attack.trying(game, current, edit)
        return attack, current, notices

    def _moves_apart(self, game: Game, attacker: GameUnit) -> list[str]:
        """Those that end the attacker's fight with this defender, and leave it in any other."""
        enemies = game.engaged_with(attacker)
        if any(enemy is not self.defender for enemy in enemies):
            return [f"fighting.{attacker.id}.{self.defender.id}=no"] * (self.defender in enemies)
        return [f"state.{attacker.id}.engaged=no"] * ("engaged" in game.states(attacker))

    def _moves_for(self, game: Game, attacker: GameUnit, edit: Edit) -> list[str]:
        """Those that tell the game what the edit says. There are none if it is only to be tried."""
        pair, path = f"{attacker.id}.{self.defender.id}", edit.path[:1]
        unit, enemy = (self.defender, attacker) if edit.side == "defender" else (attacker, self.defender)
        answer = "yes" if edit.verb == "on" else "no"
        if edit.verb == "shoot" or (edit.verb, edit.key) == ("set", "distance"):
            inches = read_matchup({"distance": (edit.key if edit.verb == "shoot" else edit.value) or None}).distance
            apart = self._moves_apart(game, attacker) if (inches or 0) > game.edition.engagement_range else []
            return [*apart, f"distance.{pair}={'no' if inches is None else f'{inches:g}'}"]
        if edit.verb == "set" and edit.side and (edit.path in (["left"], ["lost"]) or path == ["living"]):
            return list(_loss_moves(game, unit, edit))
        if edit.verb not in ("on", "off"):
            return []
        if edit.key == "situation" and edit.value in unit_states.BETWEEN_UNITS:
            return [f"between.{pair}.{edit.value}={answer}"]
        if edit.key == "situation" and edit.value in (*ATTACKER_SITUATIONS, *DEFENDER_SITUATIONS, "steady"):
            owner = self.defender if edit.value in DEFENDER_SITUATIONS else attacker
            return [f"state.{owner.id}.{edit.value}={answer}"]
        if edit.side and path == ["state"]:
            return [f"state.{unit.id}.{edit.value}={answer}"]
        return list(_rule_moves(game, unit, enemy, edit)) if edit.side and path == ["rules"] else []


def edited(game: Game, before: Setup, text: str) -> tuple[Setup, list[str]]:
    """As `apply_edit`, for an edit that leaves the two units what they are. Raises BadInput."""
    after, notices = apply_edit(game.calculator, before, text)
    old, new = (
        (each.edition, each.attacker.unit, each.defender.unit, each.focus) for each in (before.matchup, after.matchup)
    )
    if old != new:
        raise BadInput((), "A game’s units and edition are those of its lists. Change them under Armies.")
    return after, notices


def _on_overwatch(game: Game, shooting: Setup, unit: GameUnit, enemy: GameUnit) -> Setup:
    if unit_states.distance(game, unit, enemy) is None and (shooting.matchup.distance or 0) > OVERWATCH_RANGE:
        shooting = game.calculator.prepare(at_distance(shooting.matchup, OVERWATCH_RANGE))
    made = apply_edit(game.calculator, shooting, f"on:a.rules={FIRE_OVERWATCH}")[0]
    if "engaged" in game.states(unit) or not made.sides["attacker"].selection.overwatch:
        raise BadInput((), f"{game.name(unit)} cannot fire Overwatch.")
    return made


def _control(tried: str) -> tuple[str, ...]:
    """Equal for two edits of which the later replaces the earlier."""
    unit, _, text = tried.partition(":")
    verb, _, rest = text.partition(":")
    return unit, rest.replace(".exchange=", "=") if verb in ("on", "off") else rest.partition("=")[0]


def _loss_moves(game: Game, unit: GameUnit, edit: Edit) -> Iterator[str]:
    roles = dict(zip(unit.members, unit.listed.places, strict=True))
    for place, member in enumerate(game.living(unit)):
        if edit.role == (roles[member] if place else "") and (edit.value or "0").isdecimal():
            count = int((edit.value or "0")[:4])
            yield {
                "left": f"models.{member.id}={count}",
                "lost": f"wounds.{member.id}={max(0, game.wounds(member) - count)}",
                "living": f"living.{member.id}.{edit.path[-1]}={count}",
            }[edit.path[0]]


def _rule_moves(game: Game, unit: GameUnit, enemy: GameUnit, edit: Edit) -> Iterator[str]:
    """A rule that costs something is not counted until it is paid or the result is entered."""
    pick = choices.find_pick(game, unit.player, edit.value)
    if not pick or choices.is_tried_first(pick.rule):
        return
    on = choices_on(game, unit, enemy)
    if edit.verb == "off":
        yield from (f"{choice}=no" for choice, other in on.items() if other.id == pick.id)
        return
    choice = choices.choice_for(pick, unit, enemy)
    # Once the army has chosen, or has no use of it left, it is this unit's alone.
    chosen = pick.rule.entry.pick != "any" and any(other.rule is pick.rule for other in on.values())
    if choice.key is None and (chosen or choices.refusal(game, unit.player, pick)):
        choice = choice._replace(key=unit.key)
    yield f"{choice}=yes"
