"""On the page, the latest tap wins: whatever contradicts it is switched off."""

from collections.abc import Collection

from webapp.matchup.calculator import Calculator
from webapp.matchup.distance import DISTANCE, at_distance
from webapp.matchup.facts import Claim, TableFact, without
from webapp.matchup.setup import Setup


def after_tap(
    calculator: Calculator, before: Setup, after: Setup, unticked: Collection[TableFact] = ()
) -> tuple[Setup, list[str]]:
    """`after` without its contradictions, and a sentence for each switch that gave way."""
    notices: list[str] = []

    def prepared_without(lost: list[tuple[Claim, str]]) -> Setup:
        notices.extend(notice for _, notice in lost)
        return calculator.prepare(without(after.matchup, (claim for claim, _ in lost))) if lost else after

    old = {claim.key for claim in before.facts.claims}
    too_far = (claim for claim, winner in after.facts.gave_way if winner == DISTANCE and claim.key not in old)
    if engaging := next(too_far, None):
        notices.append(f"The distance of {after.matchup.distance:g}″ gave way to {engaging.label}.")
        after = calculator.prepare(at_distance(after.matchup, None))
    claims = after.facts.claims
    # A tap that the unit itself rules out takes nothing with it.
    refused = [claim for claim, winner in after.facts.gave_way if not winner.switchable]
    tapped = [claim for claim in claims if claim.key not in old and claim not in refused]
    earlier = [claim for claim in claims if claim.key in old and claim.switchable]
    lost = [(claim, claim.gave_way_to(new.label)) for claim in earlier for new in tapped if claim.contradicts(new)]
    lost += [
        (claim, f"{claim.label} is off too, since it needs {fact.label}.")
        for claim in earlier
        for fact in unticked
        if fact in claim.holds
    ]
    after = prepared_without(lost)
    return prepared_without([(claim, claim.gave_way_to(to.label)) for claim, to in after.facts.gave_way]), notices
