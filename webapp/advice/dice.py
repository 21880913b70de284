"""Dice advice: one line for each decision, with every other decision left as it is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from webapp.advice import dice_orders
from webapp.advice.dice_orders import SearchResult, armings
from webapp.advice.trials import Evaluator, Trial, best_for
from webapp.engine.attacks import NEVER, Attack, Roll
from webapp.matchup.errors import BadInput
from webapp.matchup.legality import warnings
from webapp.matchup.model import SIDES, Matchup
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import CORE, Pick
from webapp.rules.units.ordering import group_name

LINE_WORK = 300_000_000
"""What the search behind one line may spend, in the units of `engine.limits`."""

COMMAND_REROLL = f"{CORE}/command-re-roll"


class Tip(NamedTuple):
    topic: str
    side: str
    text: str
    trial: Trial
    """The matchup with the advice taken."""
    taken: bool
    """Whether the matchup as asked does as well already."""
    exhaustive: bool
    cost: int = 0


@dataclass(frozen=True)
class DiceAdvice:
    tips: list[Tip]
    unanswered: list[tuple[str, str]]
    """Each side and topic whose search was cut short before it found any difference."""


def _choosing(matchup: Matchup, **choices: object) -> Matchup:
    return matchup.model_copy(update={"choices": matchup.choices.model_copy(update=choices)})


def _listed(names: Iterable[str], between: str = ", ") -> str:
    return between.join(dict.fromkeys(names))


def _rolls(attack: Attack) -> dict[str, list[Roll]]:
    return {"hits": [attack.hit], "wounds": [roll for way in (attack.plain, attack.critical) for _, roll in way.rolls]}


def _fishing(evaluator: Evaluator) -> SearchResult:
    matchup, given = evaluator.now.matchup, evaluator.now.matchup.attacker.modifiers
    rolls = [roll for row in evaluator.now.result.rows for each in _rolls(row.working.attack).values() for roll in each]
    if not any(roll.rerolled and (roll.critical < NEVER or roll.needs in roll.rerolled) for roll in rolls):
        return [], True
    manual = [name for name in ("reroll_hit", "reroll_wound") if getattr(given, name) in ("failures", "non-critical")]
    variants = []
    for policy, *uses in product(("failures", "best", "non-critical"), *[("failures", "non-critical")] * len(manual)):
        modifiers = given.model_copy(update=dict(zip(manual, uses, strict=True)))
        variants.append(_choosing(matchup.with_side("attacker", modifiers=modifiers), rerolls=policy))
    return evaluator.try_all(variants), True


def _fishing_words(trial: Trial) -> str:
    rows = [row for row in trial.result.rows if row.line.resolvers]
    said = []
    for stage in ("hits", "wounds"):
        fishing = [row for row in rows if any(r.needs in r.rerolled for r in _rolls(row.working.attack)[stage])]
        if fishing:
            which = f" with {_listed(row.line.name for row in fishing)}" if len(fishing) < len(rows) else ""
            said.append(f"critical {stage}{which}")
    return f"Fish for {' and '.join(said)}" if said else "Don’t fish: re-roll only failures"


def _lethal_hits(evaluator: Evaluator) -> SearchResult:
    matchup = evaluator.now.matchup
    has_them = any("lethal-hits" in arming.abilities for arming in armings(evaluator.now.result)) or any(
        attack.critical != attack.plain for attack in (row.working.attack for row in evaluator.now.result.rows)
    )
    if not has_them or not evaluator.now.setup.setting.edition.lethal_hits_optional:
        return [], True
    trials = evaluator.try_all((_choosing(matchup, lethal_hits=use) for use in ("best", "always", "never")), True)
    # Declining can only help where a critical wound does something, and then the engine has weighed it.
    worth_asking = any(not style.lethal for t in trials[:1] for row in t.result.rows for style in row.line.policies)
    return trials if worth_asking or matchup.choices.lethal_hits == "never" else [], True


def _lethal_words(trial: Trial) -> str:
    rows = [row for row in trial.result.rows if row.line.resolvers]
    declined = [row for row in rows if not row.line.policies[row.working.way].lethal]
    if not declined:
        return "Take Lethal Hits"
    which = f" with {_listed(row.line.name for row in declined)}" if len(declined) < len(rows) else ""
    return f"Decline Lethal Hits{which}"


def _order_words(trial: Trial) -> str:
    return f"Order: {_listed((arming.weapon.name for arming in armings(trial.result)), ' → ')}"


def _profile_words(trial: Trial) -> str:
    """Empty where no weapon that attacks has a choice of profile."""
    used = (
        f"{each.weapon.name}: {each.profile.name.rpartition(' - ')[2]}"
        + (" (Hazardous)" if "hazardous" in each.abilities else "")
        for each in armings(trial.result)
        if sum(profile.melee == each.profile.melee for profile in each.weapon.profiles) > 1
    )
    return _listed(used, "; ")


def _precision(evaluator: Evaluator) -> SearchResult:
    matchup, target = evaluator.now.matchup, evaluator.now.result.outcome.target
    if not target.characters or target.models == 1:
        return [], True
    return evaluator.try_all([_choosing(matchup, precision=not matchup.choices.precision)]), True


def _precision_words(trial: Trial) -> str:
    if not trial.matchup.choices.precision:
        return "Don’t use Precision"
    defence = trial.result.defence
    return f"Use Precision on {defence.force.unit.model_groups[defence.groups[defence.target.characters[0]]].title}"


def _allocation_words(trial: Trial) -> str:
    result = trial.result
    model_groups = [result.context.defender.unit.model_groups[at] for at in result.defence.groups]
    damaged = [
        f"the damaged {group_name(model_group)}"
        for model_group in model_groups
        if model_group.lost and not model_group.kind.character
    ]
    others, characters = (dice_orders.kinds_of_model(result, tier) for tier in (False, True))
    names = [alike[0] for alike in (*others, *(characters if len(characters) > 1 else ()))]
    return f"Take wounds on {_listed((*damaged, *names), ' → ')}"


class _Topic(NamedTuple):
    name: str
    side: str
    search: Callable[[Evaluator], SearchResult]
    words: Callable[[Trial], str]


_TOPICS = (
    _Topic("fishing", "attacker", _fishing, _fishing_words),
    _Topic("lethal-hits", "attacker", _lethal_hits, _lethal_words),
    _Topic("weapon-order", "attacker", dice_orders.weapon_orders, _order_words),
    _Topic("profiles", "attacker", dice_orders.profiles, _profile_words),
    _Topic("precision", "attacker", _precision, _precision_words),
    _Topic("allocation", "defender", dice_orders.allocations, _allocation_words),
)


def _tip(evaluator: Evaluator, topic: _Topic) -> Tip | None:
    missed = evaluator.missed
    trials, whole = topic.search(evaluator)
    # That a Hazardous profile gains nothing is advice too.
    if all(trial.rank == evaluator.now.rank for trial in trials) and not (trials and topic.name == "profiles"):
        return None
    best = best_for(topic.side, [evaluator.now, *trials])
    try:
        explained = evaluator.solve(best.matchup, working=True)
    except BadInput:
        evaluator.missed += 1
        return None
    exhaustive = (
        whole and evaluator.missed == missed and all(trial.result.outcome.exhaustive for trial in (best, *trials))
    )
    text = topic.words(explained)
    if not text and best is not evaluator.now:
        text = f"Use {_listed(arming.weapon.name for arming in armings(explained.result))}"
    return Tip(topic.name, topic.side, text, best, best is evaluator.now, exhaustive) if text else None


def command_reroll(setup: Setup, side: str, name: str = COMMAND_REROLL) -> Rule | None:
    return next((rule for rule in setup.sides[side].army.codex.by_group[CORE] if rule.id == name), None)


def _command_reroll(evaluator: Evaluator, side: str) -> Tip | None:
    """Left out where the unit may not be given the stratagem, or where it would change nothing."""
    now, missed = evaluator.now, evaluator.missed
    rule = command_reroll(now.setup, side)
    if rule is None or now.setup.availability.refusal(side, Pick(rule)):
        return None
    rules = now.matchup.side(side).rules
    others = tuple(name for name in rules if not name.startswith(COMMAND_REROLL))
    without = now if others == rules else evaluator.try_solve(now.matchup.with_side(side, rules=others))
    if without is None:
        return None
    allowed, trials = set(warnings(without.setup)), {}
    for option, effects in rule.options.items():
        if any(effect.attacking if side == "attacker" else effect.defending for effect in effects):
            matchup = now.matchup.with_side(side, rules=(*others, Pick(rule, option).id))
            if allowed.issuperset(warnings(evaluator.calculator.prepare(matchup))) and (
                trial := evaluator.try_solve(matchup)
            ):
                trials[option] = trial
    option = max(trials, key=lambda each: trials[each].merit(side), default="")
    if not option or trials[option].merit(side) <= without.merit(side):
        return None
    taken = others != rules and trials[option].merit(side) <= now.merit(side)
    text = f"{rule.name}: {option[0].lower()}{option[1:]}"
    return Tip("command-re-roll", side, text, trials[option], taken, evaluator.missed == missed, rule.entry.cp)


def dice_advice(evaluator: Evaluator) -> DiceAdvice:
    tips, unanswered = [], []
    for side in SIDES:
        for topic in (*(each for each in _TOPICS if each.side == side), None):
            evaluator.allow(LINE_WORK)
            missed = evaluator.missed
            if tip := _tip(evaluator, topic) if topic else _command_reroll(evaluator, side):
                tips.append(tip)
            elif evaluator.missed > missed:
                unanswered.append((side, topic.name if topic else "command-re-roll"))
    return DiceAdvice(tips, unanswered)
