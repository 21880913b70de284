"""One army's cheapest way to destroy each unit of the other."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webapp.advice.focus_lineup import Lineup
from webapp.advice.plan.cheapest import KillSet, Option, SetSolver, options_of
from webapp.advice.plan.estimates import cheapest_set, wounds_by
from webapp.advice.sequences import Attacks, Sequences
from webapp.advice.spending import StratagemUse
from webapp.game.briefing.stratagems import COMMAND_POINTS, Swings
from webapp.game.game import Game
from webapp.game.players import GameUnit
from webapp.game.setups import KnownSides, setup
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import CHARGED
from webapp.matchup.goals import DESTROY, Goal
from webapp.matchup.model import Matchup
from webapp.matchup.setup import Setup

CHANCE = 0.8
POINTS_PER_CP = 20
"""An answer spends a CP only if that saves so many points."""
SHORTLIST = 2
"""Stratagems are tried for the units of the answer without any, and for so many others on each of two counts."""
WORTH_A_CHARGE = 0.3
"""A unit charges only if its melee does this share of what its guns do."""


def matchup_of(attacks: Attacks, goal: Goal = DESTROY) -> Matchup:
    """An ordinary matchup that holds all these attacks, and whose headline is that goal."""
    rules = tuple(dict.fromkeys(rule for each in attacks for rule in each.matchup.defender.rules))
    linked = Lineup(tuple(each.matchup for each in attacks)).link()
    return linked.with_side("defender", rules=rules).model_copy(update={"goal": str(goal)})


def keywords_of(prepared: Setup, side: str) -> frozenset[str]:
    return prepared.sides[side].selection.side.unit_keywords


def can_charge(fight: Setup) -> bool:
    own, theirs = keywords_of(fight, "attacker"), keywords_of(fight, "defender")
    return CHARGED in fight.facts.on and "aircraft" not in own and ("aircraft" not in theirs or "fly" in own)


class Answer(NamedTuple):
    target: GameUnit
    found: KillSet | None
    """The cheapest set or, if none that fits in a matchup is enough, the strongest. None if nothing hurts it."""
    many: KillSet | None = None
    """In that case, a larger set that is enough."""
    guns_alone: KillSet | None = None
    """If `found` needs a charge, the cheapest that is enough without one."""

    @property
    def enough(self) -> bool:
        return bool(self.found and self.found.destroyed >= CHANCE)

    @property
    def points(self) -> float | None:
        """What it takes. None if the whole army falls short."""
        found = self.found if self.enough else self.many
        return found.points if found else None


class Answers:
    """`units` attack. The stratagems that are tried on the way are recorded in `swings`."""

    def __init__(self, game: Game, sequences: Sequences, units: Sequence[GameUnit], swings: Swings) -> None:
        self.game, self.sequences, self.units, self.swings = game, sequences, units, swings
        self.problems: dict[str, None] = {}
        self._sides: KnownSides = {}

    def setups(self, unit: GameUnit, target: GameUnit) -> tuple[Setup, Setup]:
        """Its shooting from its usual distance, and its fight after a charge. Raises BadInput."""
        shooting = setup(self.game, unit, target, "shooting", (), self._sides)
        fight = setup(self.game, unit, target, "fight", ("charged",), self._sides)
        return self.sequences.prepare(shooting.matchup), self.sequences.prepare(fight.matchup)

    def _options(self, unit: GameUnit, target: GameUnit) -> list[Option]:
        """From the least demanding: shooting from ever nearer, a charge, and both."""
        sequences = self.sequences
        try:
            shooting, fight = (Option(unit, unit.points, (each,)) for each in self.setups(unit, target))
            for each in (shooting, fight):
                sequences.after(each.setups)
        except BadInput as error:
            self.problems[f"{unit.name} against {target.name} is left out. {error.message}"] = None
            return []
        found = options_of(sequences, shooting)
        shot = wounds_by(sequences, found[-1]) if found else 0
        if can_charge(fight.setups[0]) and wounds_by(sequences, fight) > WORTH_A_CHARGE * shot:
            found += [fight, *(each._replace(setups=each.setups + fight.setups) for each in found[-1:])]
        return [option for option in found if sequences.try_after(option.setups)]

    def _with_stratagems(self, unit: GameUnit, target: GameUnit, own: list[Option]) -> Iterator[Option]:
        """The best for its shooting, and the best for its fight."""
        last = {option.setups[0].setting.melee: option.setups[0] for option in own if len(option.setups) == 1}
        for plain in last.values():
            paid: dict[StratagemUse, Setup] = dict(self.swings.tried(unit, target, plain, "attacker"))
            if paid:
                use = max(paid, key=lambda use: wounds_by(self.sequences, Option(unit, 0, (paid[use],))))
                for option in (option for option in own if plain in option.setups):
                    setups = tuple(paid[use] if each is plain else each for each in option.setups)
                    yield from [option._replace(setups=setups, stratagem=use)] * bool(self.sequences.try_after(setups))

    def _shortlist(self, options: dict[GameUnit, list[Option]], plain: KillSet) -> set[object]:
        """Its units, those that do most for their points, and the strongest that are cheaper than it."""
        wounds = {unit: max(wounds_by(self.sequences, each) for each in own) for unit, own in options.items()}
        efficient = sorted(wounds, key=lambda unit: -wounds[unit] / max(1, unit.points))
        cheaper = sorted((unit for unit in wounds if unit.points < plain.points), key=lambda unit: -wounds[unit])
        return {*(option.unit for option in plain.options), *efficient[:SHORTLIST], *cheaper[:SHORTLIST]}

    def _many(self, options: list[Option]) -> KillSet | None:
        """As few as are enough of the units, taking those that do most first."""
        solver, chosen = SetSolver(self.sequences, options, COMMAND_POINTS), list[Option]()
        for option in sorted(options, key=lambda option: -wounds_by(self.sequences, option)):
            if solver.allows((*chosen, option)):
                chosen.append(option)
        whole = solver.solved(tuple(chosen))
        if not whole or whole.destroyed < CHANCE:
            return None
        counts = range(1, len(chosen))
        at = bisect_left(counts, CHANCE, key=lambda count: (solver.solved(tuple(chosen[:count])) or whole).destroyed)
        return solver.eased(solver.solved(tuple(chosen[: at + 1])) or whole, CHANCE)

    def against(self, target: GameUnit) -> Answer:
        options = {unit: own for unit in self.units if (own := self._options(unit, target))}
        free = [option for own in options.values() for option in own]
        if not (plain := cheapest_set(self.sequences, free, CHANCE, 0)):
            return Answer(target, None)
        shortlist = self._shortlist(options, plain)
        for unit in (unit for unit in options if unit in shortlist):
            options[unit] = [*options[unit], *self._with_stratagems(unit, target, options[unit])]
        every = [option for own in options.values() for option in own]
        paid = cheapest_set(self.sequences, every, CHANCE, COMMAND_POINTS) if len(every) > len(free) else None
        found = min(filter(None, (plain, paid)), key=_price)
        main = max(plain.options, key=lambda option: wounds_by(self.sequences, option))
        for each in main.setups:
            self.swings.tried(next(unit for unit in options if unit is main.unit), target, each, "defender")
        if found.destroyed < CHANCE:
            return Answer(target, found, self._many(every))
        guns = [option for option in every if not option.setups[-1].setting.melee]
        shot = cheapest_set(self.sequences, guns, CHANCE, COMMAND_POINTS) if found.attacks[-1].setting.melee else None
        if not shot or shot.destroyed < CHANCE:
            return Answer(target, found)
        return Answer(target, shot) if _price(shot) <= _price(found) else Answer(target, found, guns_alone=shot)


def _price(found: KillSet) -> tuple[float, ...]:
    """Of two that fall short, the likelier."""
    return (
        -round(min(found.destroyed, CHANCE), 9),
        found.points + POINTS_PER_CP * found.command_points,
        found.command_points,
    )
