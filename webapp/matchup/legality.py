"""What the rules forbid. Such a matchup is flagged and still solved, since some other rule may allow it."""

from collections import defaultdict
from collections.abc import Iterator

from webapp.matchup.facts import CHARGED
from webapp.matchup.model import ATTACHED
from webapp.matchup.passengers import deck_problems
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.rules.book import PHASES, Rule
from webapp.rules.codex import CORE
from webapp.rules.resolve.hit_roll import BIG
from webapp.rules.resolve.needs import unmet_need
from webapp.rules.units.legality import wargear_problems
from webapp.rules.units.own import listed_as

DETACHMENT_POINTS = 3
"""In a game of 2,000 points."""
_ONLY_IF_BIG = (
    ("target-engaged", "defender", "be shot while it is in another fight"),
    ("engaged-elsewhere", "attacker", "shoot out of a fight"),
)


def stratagems(resolved: ResolvedSide) -> list[Rule]:
    return [held.rule for held in resolved.selection.on if held.rule.entry.kind == "stratagem"]


def command_points(resolved: ResolvedSide) -> int:
    return sum(rule.entry.cp for rule in stratagems(resolved))


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"


def stratagem_limits(setup: Setup, resolved: ResolvedSide) -> Iterator[str]:
    """15.01 and 01.07. A stratagem that another unit lends does not target this one."""
    edition = setup.setting.edition
    now = "movement" if resolved.selection.overwatch else setup.matchup.phase
    targeting = [rule for rule in stratagems(resolved) if not rule.entry.support]
    by_phase = defaultdict(list)
    for rule in targeting:
        flexible = now in rule.phases or "any" in rule.phases or not rule.phases
        by_phase[now if flexible else min(rule.phases, key=PHASES.index)].append(rule.name)
    for names in by_phase.values():
        if len(names) > edition.stratagems_per_unit:
            yield f"In {edition} a unit can be the target of only one stratagem a phase: {_listed(names)} clash."
    if targeting and "battle-shocked" in resolved.force.states:
        yield f"The {resolved.name} is Battle-shocked, so its player cannot target it with stratagems."


def _army_limits(setup: Setup, resolved: ResolvedSide) -> Iterator[str]:
    edition, army = setup.setting.edition, resolved.army
    played = (held.rule for held in resolved.selection.on if not held.rule.datasheets)
    named = {*army.detachments, *(rule.group_slug for rule in played if rule.group_slug not in ("army", CORE))}
    detachments = [detachment for key, detachment in army.codex.detachments.items() if key in named]
    names = [detachment.name for detachment in detachments]
    points = sum(detachment.points for detachment in detachments)
    if len(names) > edition.detachments:
        yield f"An army cannot have {_listed(names)} together in {edition}."
    elif len(names) > 1 and points > DETACHMENT_POINTS:
        yield f"{_listed(names)} cost {points} detachment points, and an army has {DETACHMENT_POINTS} at most."
    borne = [h.rule.name for h in resolved.selection.on if h.rule.entry.kind == "enhancement" and h.part]
    if len(borne) > 1:
        yield f"A unit can have only one enhancement, not {_listed(borne)}."
    bodyguard, *attached = army.unit.parts
    for part in attached:
        if listed_as(bodyguard.sheet) not in part.sheet.leads and bodyguard.sheet.offered:
            yield f"{part.sheet.title} is not listed as able to join {bodyguard.sheet.title}."
    if len(attached) > 1 and edition.has_support and attached[0].sheet.role == attached[1].sheet.role:
        yield f"A unit can have one Leader and one Support, and both of these are {attached[0].sheet.role} units."


def _retired(setup: Setup, resolved: ResolvedSide) -> Iterator[str]:
    army = resolved.army
    yield from filter(None, (setup.catalogue.why_not_offered(part.sheet) for part in army.unit.parts))
    detachments = [army.codex.detachments[key] for key in army.detachments]
    yield from (f"The detachment {each.name} is retired from the game." for each in detachments if each.retired)
    for rule in (pick.rule for pick in resolved.picks if pick.rule.entry.retired):
        yield f"{rule.name} is retired from the game."


def _wargear_limits(setup: Setup, resolved: ResolvedSide) -> Iterator[str]:
    unit, side = resolved.army.unit, setup.matchup.side(resolved.name)
    for part in unit.parts:
        squad = getattr(side, part.role) if part.role in ATTACHED else side
        if squad.wargear is not None:
            problems = wargear_problems(part.sheet, part.size, squad.wargear, len(unit.models_of(part)))
        else:
            problems = wargear_problems(part.sheet, part.size, squad.starting_wargear or {})
        yield from (f"{part.sheet.title}: {problem}" for problem in problems)
    yield from deck_problems(unit, setup.matchup.edition)


def _unmet_needs(setup: Setup, resolved: ResolvedSide) -> Iterator[str]:
    for pick, reason in resolved.selection.refused.items():
        if reason == unmet_need(pick.needs, resolved.selection.side):
            yield f"{pick.label} is not counted. {reason}"


def list_warnings(setup: Setup) -> list[str]:
    """Those about building the army, and not about playing it."""
    checks = _army_limits, _wargear_limits
    return [warning for resolved in setup.sides.values() for check in checks for warning in check(setup, resolved)]


def warnings(setup: Setup) -> list[str]:
    checks = _retired, stratagem_limits, _unmet_needs
    found = [warning for resolved in setup.sides.values() for check in checks for warning in check(setup, resolved)]
    found += list_warnings(setup)
    found += [claim.gave_way_to(winner.label) for claim, winner in setup.facts.gave_way]
    found += setup.gave_way
    situation = set(setup.matchup.situation)
    hurried = "advanced" in situation or "fell-back" in setup.matchup.attacker.state
    if hurried and setup.setting.melee and CHARGED in setup.facts.on:
        found.append("A unit that advanced or fell back can charge only if a rule allows it.")
    for fact, side, what in _ONLY_IF_BIG if setup.complete and not setup.setting.melee else ():
        if fact in situation and BIG.isdisjoint(setup.sides[side].selection.side.unit_keywords):
            found.append(f"Only a Monster or Vehicle can {what}.")
    return list(dict.fromkeys(found))
