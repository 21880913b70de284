"""Which rules each side has in each part of an exchange: on the way in, and in the matchup's own phase."""

from dataclasses import dataclass, replace

from webapp.matchup.manual import manual_actives
from webapp.matchup.model import MAX_CHARGE, SIDES
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.rules.book import Rule
from webapp.rules.notation.parser import parse_effect
from webapp.rules.resolve.force import ActiveRule, Force, Setting

_IN_CONTACT = frozenset({"charged", "was-charged", "engaged"})


@dataclass(frozen=True, eq=False)
class Stage:
    """The settings, forces and rules of one part of an exchange. Each pair is (attacker, defender)."""

    settings: tuple[Setting, Setting]
    """For when that side attacks."""
    forces: tuple[Force, Force]
    rules: tuple[dict[str, Rule], dict[str, Rule]]
    """The rules that are on, by name."""
    approach: bool = False

    def rule_of(self, side: int, active: ActiveRule) -> Rule | None:
        return self.rules[side].get(active.label) or self.rules[side].get(active.label.rpartition(": ")[0])


def _with_exchange_lines(active: ActiveRule) -> ActiveRule:
    """Moves the exchange lines of a player's own rule out from among its effects, and turns `endangers` into an
    effect that makes enemy weapons Hazardous.
    """
    mixed = (effect for effect in active.effects if any(change.role == "exchange" for change in effect.changes))
    exchange = (*active.exchange, *mixed)
    hazards = [
        replace(effect, changes=parse_effect("hazardous").changes, incoming=True)
        for effect in exchange
        if any(change.verb == "endangers" for change in effect.changes)
    ]
    return active._replace(effects=(*active.effects, *hazards), exchange=exchange)


def main_stage(setup: Setup) -> Stage:
    setting = setup.setting
    shared = frozenset(name for name in setting.circumstances if name.startswith(("within", "beyond")))
    first, second = (setup.sides[name] for name in SIDES)

    def force(resolved: ResolvedSide) -> Force:
        return replace(resolved.force, actives=tuple(map(_with_exchange_lines, resolved.force.actives)))

    def rules(resolved: ResolvedSide) -> dict[str, Rule]:
        return {holding.rule.name: holding.rule for holding in resolved.selection.on}

    settings = setting, replace(setting, circumstances=shared, best_order=setup.matchup.choices.weapon_order == "best")
    return Stage(settings, (force(first), force(second)), (rules(first), rules(second)))


def approach_stage(setup: Setup, gap: int | None) -> Stage:
    """Overwatch and the charge roll. Without a gap, Overwatch is fired from the longest charge."""
    apart = setup.setting.circumstances & {"closest", "target-engaged"}
    snap = replace(main_stage(setup).settings[1], melee=False, distance=gap or MAX_CHARGE)
    snap = replace(snap, circumstances=frozenset({"overwatch"}))
    earlier = replace(snap, circumstances=apart)
    (first, first_rules), (second, second_rules) = (_approaching(setup, name, snap, earlier) for name in SIDES)
    return Stage((earlier, snap), (first, second), (first_rules, second_rules), approach=True)


def _approaching(setup: Setup, name: str, snap: Setting, shooting: Setting) -> tuple[Force, dict[str, Rule]]:
    resolved = setup.sides[name]
    states = resolved.force.states - _IN_CONTACT
    # A stratagem of any phase is paid for once, and is spent in the fight.
    picks = [pick for pick in resolved.picks if not (pick.rule.entry.kind == "stratagem" and "any" in pick.rule.phases)]
    ruled_out = setup.facts.ruled_out(name)
    now = resolved.army.select(picks, resolved.off, states, snap, ruled_out)
    rules = {holding.rule.name: holding.rule for holding in now.on}
    # What a rule of the Shooting phase does to a charge outlasts that phase.
    before = resolved.army.select(resolved.picks, resolved.off, states, shooting, ruled_out)
    lasting = [each._replace(effects=()) for each in before.actives if each.exchange and each.label not in rules]
    rules = {holding.rule.name: holding.rule for holding in before.on} | rules
    actives = (*now.actives, *lasting, *manual_actives(setup.matchup.side(name)))
    return replace(resolved.force, actives=tuple(map(_with_exchange_lines, actives)), states=states), rules
