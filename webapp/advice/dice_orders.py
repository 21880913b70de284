"""Searches the attacker's weapon orders and profiles, and the defender's allocation orders.

Past `MAX_TRIED` orders, neighbours are swapped while that helps, and profiles are tried one weapon at a time. Harm from
Hazardous is not counted. Precision and the `character` goal mean the first character of the allocation order, so
characters are not reordered while either is in play.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations, product
from math import factorial, prod
from typing import TypeVar

from webapp.advice.trials import Evaluator, Trial
from webapp.engine.layout import incoming_wounds
from webapp.matchup.goals import CHARACTER
from webapp.matchup.model import Matchup
from webapp.rules.names import slug
from webapp.rules.resolve.activation import Result
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.ordering import group_name

MAX_TRIED = 24
"""Every order, or every combination of profiles, is tried when there are this many at most."""

Item = TypeVar("Item")
SearchResult = tuple[list[Trial], bool]
"""The variants that were solved, and whether the search tried to cover every possibility."""


def armings(result: Result) -> list[ArmedWeapon]:
    """The weapons that attacked, in their order."""
    return [row.line.resolvers[0].armed for row in result.rows if row.line.resolvers]


def _orders(
    evaluator: Evaluator, side: str, items: Sequence[Item], apply: Callable[[Sequence[Item]], Matchup]
) -> SearchResult:
    """Past the limit, neighbours are swapped for as long as that helps."""
    if factorial(len(items)) <= MAX_TRIED:
        return evaluator.try_all(map(apply, permutations(items))), True
    order = list(items)
    trials = evaluator.try_all([apply(order)])
    best, place, unchanged = trials[0] if trials else evaluator.now, 0, 0
    while unchanged < len(order) - 1 and not evaluator.at_limit:
        other = [*order[:place], order[place + 1], order[place], *order[place + 2 :]]
        unchanged += 1
        if trial := evaluator.try_solve(apply(other)):
            trials.append(trial)
            if trial.merit(side) > best.merit(side):
                best, order, unchanged = trial, other, 0
        place = (place + 1) % (len(order) - 1)
    return trials, False


def weapon_orders(evaluator: Evaluator) -> SearchResult:
    matchup = evaluator.now.matchup
    owned = {weapon.id for part in evaluator.now.result.context.attacker.unit.parts for weapon in part.sheet.weapons}
    weapons = list(dict.fromkeys(each.weapon.id for each in armings(evaluator.now.result) if each.weapon.id in owned))
    if len(weapons) < 2:
        return [], True
    free = matchup.with_side("attacker", order=())
    free = free.model_copy(update={"choices": matchup.choices.model_copy(update={"weapon_order": "best"})})
    first = evaluator.try_all([free] if free != matchup else [])
    trials, whole = _orders(
        evaluator, "attacker", weapons, lambda order: free.with_side("attacker", order=tuple(order))
    )
    return first + trials, whole


def _with_profiles(matchup: Matchup, picks: dict[tuple[str, str], str]) -> Matchup:
    """`picks` are by the part's role and the weapon. An empty one leaves the choice to the engine."""
    attacker, changes = matchup.attacker, dict[str, object]()
    for role in dict.fromkeys(role for role, _ in picks):
        squad = attacker if role == "unit" else getattr(attacker, role)
        merged = {**squad.profiles, **{weapon: pick for (whose, weapon), pick in picks.items() if whose == role}}
        profiles = {"profiles": {weapon: pick for weapon, pick in merged.items() if pick}}
        changes.update(profiles if role == "unit" else {role: squad.model_copy(update=profiles)})
    return matchup.with_side("attacker", **changes)


def profiles(evaluator: Evaluator) -> SearchResult:
    matchup, context = evaluator.now.matchup, evaluator.now.result.context
    choices: dict[tuple[str, str], list[str]] = {}
    for model_group in context.attacker.unit.model_groups:
        for weapon in model_group.part.sheet.weapons:
            names = [slug(each.name) for each in weapon.profiles if each.melee == context.setting.melee]
            if weapon.id in model_group.wargear and len(names) > 1:
                choices[model_group.part.role, weapon.id] = names
    if not choices:
        return [], True
    free = dict.fromkeys(choices, "")
    whole = prod(map(len, choices.values())) <= MAX_TRIED
    if whole:
        picks = [dict(zip(choices, each, strict=True)) for each in product(*choices.values())]
    else:
        picks = [{**free, key: name} for key, names in choices.items() for name in names]
    return evaluator.try_all(_with_profiles(matchup, each) for each in (free, *picks)), whole


def _group_keys(result: Result) -> Iterator[object]:
    """For each of the target's groups, a key that is equal for groups that these attacks treat alike."""
    defence, side = result.defence, result.context.defender
    attacks = {attack for row in result.rows for way in row.working.weapon.ways for attack in way}
    wounds = list({strike for attack in attacks for strike in incoming_wounds(attack)})
    for group, at in enumerate(defence.groups):
        model_group = side.unit.model_groups[at]
        met = tuple((wound.damages[group], wound.saves[group : group + 1]) for wound in wounds)
        sources = tuple(active.source >> at & 1 for active in defence.force.actives)
        kind = model_group.kind
        yield (
            model_group.part,
            defence.wounds[at],
            kind.toughness,
            kind.save,
            kind.invuln,
            side.keywords[at],
            met,
            sources,
        )


def kinds_of_model(result: Result, characters: bool) -> list[list[str]]:
    """The names of the models whose place the defender may choose, alike ones together, the commonest first."""
    model_groups = result.context.defender.unit.model_groups
    keys: dict[str, set[object]] = {}
    counts: dict[str, int] = {}
    for at, key in zip(result.defence.groups, _group_keys(result), strict=True):
        if model_groups[at].kind.character == characters and not model_groups[at].lost:
            name = group_name(model_groups[at])
            keys.setdefault(name, set()).add(key)
            counts[name] = counts.get(name, 0) + model_groups[at].models
    alike: dict[frozenset[object], list[str]] = {}
    for name, each in keys.items():
        alike.setdefault(frozenset(each), []).append(name)
    return [sorted(names, key=lambda name: -counts[name]) for names in alike.values()]


def characters_are_free(evaluator: Evaluator) -> bool:
    """Precision and the goal both mean the first character, and whom they mean is not the defender's choice."""
    attacks = (attack for row in evaluator.now.result.rows for way in row.working.weapon.ways for attack in way)
    aimed = any(strike.precision for attack in attacks for strike in incoming_wounds(attack))
    return evaluator.goal != CHARACTER and not aimed


def allocations(evaluator: Evaluator) -> SearchResult:
    matchup, result = evaluator.now.matchup, evaluator.now.result
    others, characters = kinds_of_model(result, False), kinds_of_model(result, True)
    model_groups = result.context.defender.unit.model_groups
    standing = [group_name(model_groups[at]) for at in result.defence.groups if model_groups[at].kind.character]
    tails = [standing if matchup.defender.allocation else []]
    whole = True
    if len(characters) > 1 and characters_are_free(evaluator):
        whole = factorial(len(characters)) <= MAX_TRIED
        tails = [[name for names in order for name in names] for order in permutations(characters)] if whole else tails
    if len(others) < 2 and len(tails) < 2:
        return [], True
    trials: list[Trial] = []
    for tail in tails:

        def apply(order: Sequence[list[str]], tail: list[str] = tail) -> Matchup:
            names = (*(name for alike in order for name in alike), *tail)
            return matchup.with_side("defender", allocation=tuple(map(slug, names)))

        found, complete = _orders(evaluator, "defender", others, apply)
        trials += found
        whole &= complete
    return trials, whole
