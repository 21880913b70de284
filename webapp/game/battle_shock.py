"""Battle-shock tests in a game: who must take one, and the chance of failing it."""

from dataclasses import replace
from typing import NamedTuple

from webapp.engine.limits import Meter
from webapp.exchange.aftermath import must_test
from webapp.exchange.context import ExchangeContext
from webapp.exchange.stages import Stage, main_stage
from webapp.matchup.model import SIDES
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.resolve.force import Force
from webapp.rules.resolve.selection import Selection

NEAR, FAR = 3, 100
"""Inches: inside the reach of every rule that worsens a test nearby, and outside it."""


class ShockTest(NamedTuple):
    required: bool
    fails: float
    """The chance of failing if it is taken."""
    leadership: int
    dice: int


def _stage(setup: Setup, near: bool | None) -> Stage:
    """A side that is alone faces itself with no rules."""
    known = next(iter(setup.sides.values()))
    blank = replace(known, force=Force(known.force.unit), selection=Selection(known.selection.side, overwatch=False))
    stage = main_stage(replace(setup, sides=dict.fromkeys(SIDES, blank) | setup.sides))
    if near is None:
        return stage
    setting = replace(setup.setting, melee=False, circumstances=frozenset(), distance=NEAR if near else FAR)
    return replace(stage, settings=(setting, setting))


def _test(context: ExchangeContext, side: int, required: bool, modifier: int = 0, forced_by: str = "") -> ShockTest:
    main, start = context.main, context.start
    # In 10th edition the shock has worn off by the unit's own test, so stratagems may target it again.
    joint = start if context.edition.shock_lasts or forced_by else start.with_shock(side, False)
    unit = context.context(main, joint, side, counting=False).attacker
    fails = 1 - context.chance_to_pass_shock(main, joint, side, modifier, forced_by)
    return ShockTest(required, fails, unit.leadership, unit.battle_shock_dice)


def command_test(setup: Setup, name: str = "defender") -> ShockTest:
    """The test of that side's Command phase, as the unit stands now. The other side may be missing."""
    context, side = ExchangeContext(_stage(setup, None), Meter()), SIDES.index(name)
    return _test(context, side, must_test(context, context.start, side))


def forced_test(setup: Setup, rule: Rule, near: bool = False) -> ShockTest:
    """The test that a rule of the attacker's, which must be on, forces on the defender.

    For Shadow in the Warp, `near` gives the -1 of being within 6″ of an attacker that is a Synapse unit.
    """
    context = ExchangeContext(_stage(setup, near), Meter())
    lines = context.lines(context.main, context.start, 0, "forces-battle-shock")
    modifiers = [line.change.number for line in lines if line.active.names == (rule.slug,)]
    return _test(context, 1, bool(modifiers), min(modifiers, default=0), rule.slug)
