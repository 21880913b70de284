"""These attackers, in this order, into this defender. Sequences that begin alike share their work."""

from collections.abc import Iterable

from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.model import SIDES, Attacker, Defender, Matchup
from webapp.matchup.report import gaps, role_of
from webapp.matchup.setup import Setup
from webapp.rules.resolve.activation import Result

Attacks = tuple[Setup, ...]
"""In order, all against the same unit."""


class Sequences:
    """Use one per request. Setups compare by identity, so get them from `prepare`."""

    def __init__(self, calculator: Calculator) -> None:
        self.calculator = calculator
        self._sides: dict[object, Attacker | Defender] = {}
        self._setups: dict[object, Setup] = {}
        self._results: dict[Attacks, Result | BadInput] = {}

    def prepare(self, matchup: Matchup) -> Setup:
        """Equal matchups give the same object, so identical units are solved once. Raises BadInput."""
        attacker, defender = (
            self._sides.setdefault((type(side), side.model_dump_json()), side)
            for side in (matchup.attacker, matchup.defender)
        )
        rest = tuple(value for name, value in matchup if name not in SIDES)
        if (key := (id(attacker), id(defender), rest)) not in self._setups:
            shared = matchup.model_copy(update={"attacker": attacker, "defender": defender})
            self._setups[key] = self.calculator.prepare(shared)
        return self._setups[key]

    def after(self, attacks: Attacks, working: bool = False) -> Result:
        """What is left of the defender. `working` counts only when it is first solved. Raises BadInput."""
        if attacks not in self._results:
            try:
                before = self.after(attacks[:-1]).distribution if len(attacks) > 1 else None
                self._results[attacks] = self.calculator.solve(attacks[-1], working, before)
            except BadInput as error:
                # Copies, here and below, since a traceback would tie all these results into a reference cycle.
                self._results[attacks] = BadInput(error.path, error.message)
        if isinstance(result := self._results[attacks], BadInput):
            raise BadInput(result.path, result.message)
        return result

    def has_spent(self, attacks: int, work: float) -> bool:
        """Whether it has solved so many attacks, or done that work, in the units of `engine.limits`."""
        return len(self._results) >= attacks or self.calculator.meter.spent >= work

    def try_after(self, attacks: Attacks) -> Result | None:
        try:
            return self.after(attacks)
        except BadInput:
            return None


def gaps_in(setups: Iterable[Setup]) -> list[str]:
    """What is not modelled in any of these attacks."""
    sides = {resolved: role_of(setup, resolved) for setup in setups for resolved in setup.sides.values()}
    return list(dict.fromkeys(str(note) for side, role in sides.items() for note in gaps(side, frozenset({role}))))
