"""Solves matchups."""

from dataclasses import replace

from webapp.catalogue.catalogue import Catalogue
from webapp.engine.edition import Edition
from webapp.engine.limits import Meter, TooCostly
from webapp.matchup.availability import Availability
from webapp.matchup.errors import BadInput
from webapp.matchup.model import SIDES, Matchup, Rolled
from webapp.matchup.rolled.solving import MidRoll
from webapp.matchup.setup import Preparer, Setup
from webapp.rules.resolve.activation import Activator, Result
from webapp.rules.resolve.defence import Distribution, TooManyWounds, check_wounds


def _placed(error: TooManyWounds) -> BadInput:
    role = () if error.role == "unit" else (error.role,)
    return BadInput((SIDES[not error.attackers], *role, "wounds_lost"), str(error))


class Calculator:
    """Shares work between matchups that differ a little. Use one per request. Its methods raise BadInput."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.meter = Meter()
        self._preparer = Preparer(catalogue)
        self._activators: dict[Edition, Activator] = {}

    def restrict_to(self, availability: Availability) -> None:
        """For the matchups that are prepared from now on."""
        self._preparer.availability = availability

    def prepare(self, matchup: Matchup) -> Setup:
        return self._preparer.prepare(matchup)

    def check(self, setup: Setup) -> None:
        """Finds the mistakes that show only once rules are applied. Only a matchup with `rolled` is solved for it."""
        try:
            if setup.sides:
                check_wounds(setup.context, [name == "attacker" for name in setup.sides])
        except TooManyWounds as error:
            raise _placed(error) from None
        if setup.matchup.rolled:
            try:
                self.solve(setup)
            except BadInput as error:
                raise BadInput(("rolled",), error.message) from None

    def activator(self, setup: Setup) -> Activator:
        edition = setup.setting.edition
        if edition not in self._activators:
            self._activators[edition] = Activator(edition, self.meter)
        return self._activators[edition]

    def forget(self) -> None:
        """Frees what has been worked out. The count of work stays."""
        self._activators.clear()

    def solve(self, setup: Setup, working: bool = True, distribution: Distribution | None = None) -> Result:
        """`Activator.attack` for a matchup. Without `working`, the result has no rows and names no rules as applied."""
        for name, plain in zip(SIDES, ("weapons", "models"), strict=True):
            if name not in setup.sides:
                raise BadInput((name,), f"The {name} needs a unit, or plain {plain}.")
        attacker, defender = (setup.sides[name].force for name in SIDES)
        activator, rolled = self.activator(setup), setup.matchup.rolled
        if rolled and rolled.stage == "charge" and not setup.charges:
            raise BadInput(("rolled",), "A charge roll needs the Fight phase, the gap to cover, and no other attacker.")
        try:
            if not rolled or rolled.stage == "charge":
                return activator.attack(attacker, defender, distribution, setting=setup.setting, working=working)
            if distribution:
                raise BadInput(("rolled",), "Dice can be given only for the unit that attacks first.")
            return self.mid_roll(setup).solve()
        except TooManyWounds as error:
            raise _placed(error) from None
        except TooCostly as error:
            raise BadInput((), str(error)) from None

    def mid_roll(self, setup: Setup) -> MidRoll:
        """The attack as far as it is rolled, which may be not at all."""
        rolled = setup.matchup.rolled
        before = self.solve(replace(setup, matchup=setup.matchup.model_copy(update={"rolled": None})))
        return MidRoll(self.activator(setup), before, rolled if rolled and rolled.stage != "charge" else Rolled())
