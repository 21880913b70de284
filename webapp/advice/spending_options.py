"""Each rule or switch on offer, and what the matchup gives with it flipped."""

from collections.abc import Iterator
from typing import NamedTuple

from webapp.advice.trials import Evaluator, Trial
from webapp.matchup.model import SIDES, Matchup
from webapp.matchup.offers import flip, flip_situation, offers, situations
from webapp.matchup.setup import Setup
from webapp.rules.codex import Pick

OPTIONS_WORK = 1_000_000_000
"""What solving the options may spend, in the units of `engine.limits`."""


class Option(NamedTuple):
    name: str
    id: str
    side: str
    kind: str
    cost: int
    on: bool
    trial: Trial | None = None
    """None past the bound, or where it is too large to solve."""


def spelling(pick: Pick) -> str:
    """The name as a request's `rules` takes it."""
    return f"{pick.rule.name}/{pick.option}" if pick.option else pick.rule.name


def _flipped(setup: Setup) -> Iterator[tuple[Option, Matchup]]:
    for side in SIDES:
        for offer in offers(setup, side):
            option = Option(spelling(offer.pick), offer.pick.id, side, offer.section, offer.cp, offer.on)
            yield option, flip(setup.matchup, side, offer)
    for each in situations(setup):
        if each.on or each.asked:
            side, name = each.fact
            kind = "situation" if each.fact.in_situation else "state"
            yield Option(name, name, side or "attacker", kind, 0, each.on), flip_situation(setup.matchup, each)


def _gives_way(option: Option) -> bool:
    """Whether it is off and cannot be used, since it contradicts what holds."""
    lost = option.trial.setup.facts.ruled_out(option.side) if option.trial and not option.on else ()
    return any(pick.id == option.id for pick, _ in lost)


def options(evaluator: Evaluator) -> list[Option]:
    evaluator.allow(OPTIONS_WORK)
    tried = (option._replace(trial=evaluator.try_solve(matchup)) for option, matchup in _flipped(evaluator.now.setup))
    return [option for option in tried if not _gives_way(option)]
