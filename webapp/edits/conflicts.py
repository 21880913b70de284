"""The latest tap wins: whatever contradicts it is switched off, and the player is told."""

from collections.abc import Collection

from webapp.matchup.calculator import Calculator
from webapp.matchup.distance import DISTANCE, at_distance, newest_wins, reach
from webapp.matchup.facts import Claim, TableFact, without
from webapp.matchup.model import Matchup
from webapp.matchup.setup import Setup


def _moved_into_reach(calculator: Calculator, before: Matchup, after: Setup, notices: list[str]) -> Setup:
    """A rule that has just been ticked brings the distance down to its reach."""
    sides = (side for name, side in after.sides.items() if before.side(name).unit == after.matchup.side(name).unit)
    fresh = (
        pick for side in sides for pick in side.on if not pick.role and pick.id not in before.side(side.name).rules
    )
    nearest = min((pick.rule for pick in fresh if pick.rule.entry.kind != "enhancement"), key=reach, default=None)
    if not nearest or reach(nearest) >= (was := after.setting.distance or 0):
        return after
    notices.append(f"The distance of {was:g}″ gave way to {nearest.name}: it is now {reach(nearest):g}″.")
    return calculator.prepare(at_distance(after.matchup, reach(nearest)))


def after_tap(
    calculator: Calculator, before: Setup, matchup: Matchup, unticked: Collection[TableFact] = ()
) -> tuple[Setup, list[str]]:
    """`matchup` without its contradictions, and a sentence for each switch that gave way. Raises BadInput."""
    matchup, gave_way = newest_wins(before.matchup, matchup)
    notices = list(gave_way)
    after = _moved_into_reach(calculator, before.matchup, calculator.prepare(matchup), notices)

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
