"""One army's cheapest way to destroy each unit of the other."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import inf
from typing import NamedTuple

from webapp.advice.focus_lineup import Lineup
from webapp.advice.plan.cheapest import Cheapest, KillSet, cheapest_sets
from webapp.advice.plan.options import Option, options_of, wounds_by
from webapp.advice.sequences import Attacks, Sequences
from webapp.advice.spending import StratagemUse
from webapp.game.briefing.stratagems import COMMAND_POINTS, StratagemGains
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
WORTH_A_CHARGE = 0.3
"""A unit charges only if its melee does this share of what its guns do."""


def matchup_of(attacks: Attacks, goal: Goal = DESTROY) -> Matchup | None:
    """An ordinary matchup that holds all these attacks, and whose headline is that goal. None if no link can."""
    rules = tuple(dict.fromkeys(rule for each in attacks for rule in each.matchup.defender.rules))
    lineup = Lineup(tuple(each.matchup for each in attacks))
    linked = lineup.link().with_side("defender", rules=rules).model_copy(update={"goal": str(goal)})
    return linked if lineup.fits_a_link else None


def keywords_of(prepared: Setup, side: str) -> frozenset[str]:
    return prepared.sides[side].selection.side.unit_keywords


def can_charge(fight: Setup) -> bool:
    own, theirs = keywords_of(fight, "attacker"), keywords_of(fight, "defender")
    return CHARGED in fight.facts.on and "aircraft" not in own and ("aircraft" not in theirs or "fly" in own)


class Answer(NamedTuple):
    target: GameUnit
    found: KillSet | None
    """The cheapest set or, if none is enough, the strongest. None if nothing hurts it."""
    complete: bool = True
    """False if some attacks on it were too large to solve."""
    guns_alone: KillSet | None = None
    """If `found` needs a charge, the cheapest that is enough without one."""

    @property
    def enough(self) -> bool:
        return bool(self.found and self.found.destroyed >= CHANCE)

    @property
    def points(self) -> float | None:
        """What it takes. None if the whole army falls short."""
        return self.found.points if self.found and self.enough else None

    @property
    def unknown(self) -> bool:
        """Whether the army may only seem to fall short."""
        return not (self.enough or self.complete)


class Answers:
    """`units` attack. The stratagems that are tried on the way are recorded in `gains`."""

    def __init__(self, game: Game, sequences: Sequences, units: Sequence[GameUnit], gains: StratagemGains) -> None:
        self.game, self.sequences, self.units, self.gains = game, sequences, units, gains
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
            paid: dict[StratagemUse, Setup] = dict(self.gains.tried(unit, target, plain, "attacker"))
            if paid:
                use = max(paid, key=lambda use: wounds_by(self.sequences, Option(unit, 0, (paid[use],))))
                for option in (option for option in own if plain in option.setups):
                    setups = tuple(paid[use] if each is plain else each for each in option.setups)
                    yield from [option._replace(setups=setups, stratagem=use)] * bool(self.sequences.try_after(setups))

    def _cheapest(self, options: Iterable[Option]) -> Cheapest:
        return cheapest_sets(self.sequences, list(options), [CHANCE], COMMAND_POINTS, POINTS_PER_CP)

    def against(self, target: GameUnit) -> Answer:
        problems = len(self.problems)
        options = {unit: own for unit in self.units if (own := self._options(unit, target))}
        free, complete = self._cheapest(chain(*options.values())), len(self.problems) == problems
        if not (plain := free.sets.get(CHANCE, free.strongest)):
            return Answer(target, None, complete and free.solved)
        most = plain.points - POINTS_PER_CP if free.sets else inf
        for unit, own in options.items():
            # No other unit can be in a cheaper set that spends CP.
            if unit.points < most or any(option.unit is unit for option in plain.options):
                own += list(self._with_stratagems(unit, target, own))
        every = list(chain(*options.values()))
        paid = self._cheapest(every) if any(option.stratagem for option in every) else free
        found = min(plain, paid.sets.get(CHANCE, paid.strongest) or plain, key=_price)
        main = max(plain.options, key=lambda option: wounds_by(self.sequences, option))
        for each in main.setups:
            self.gains.tried(next(unit for unit in options if unit is main.unit), target, each, "defender")
        answer = Answer(target, found, complete and free.solved and paid.solved)
        if not (answer.enough and found.attacks[-1].setting.melee):
            return answer
        shot = self._cheapest(option for option in every if not option.setups[-1].setting.melee).sets.get(CHANCE)
        return (
            answer._replace(found=shot) if shot and _price(shot) <= _price(found) else answer._replace(guns_alone=shot)
        )


def _price(found: KillSet) -> tuple[float, ...]:
    """Of two that fall short, the likelier."""
    return (
        -round(min(found.destroyed, CHANCE), 9),
        found.points + POINTS_PER_CP * found.command_points,
        found.command_points,
    )
