"""How the parts of a datasheet and of a rule are put on a reference page."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from webapp.rules.book import PHASES, Rule
from webapp.rules.notation.description import describe
from webapp.rules.notation.effects import Effect
from webapp.rules.notation.timing_fields import Limit, Window
from webapp.rules.timing import ANY_TIME, STRATAGEM_LIMIT, is_timed, timing_of
from webapp.rules.units.datasheet import Datasheet, ModelType, Price, Profile, WargearOption

Composition = tuple[tuple[int, int], ...]


class StatLine(NamedTuple):
    names: list[str]
    model: ModelType


def stat_lines(sheet: Datasheet) -> list[StatLine]:
    """Models with the same numbers share a line."""
    lines: dict[object, StatLine] = {}
    for m in sheet.models:
        key = m.move, m.toughness, m.wounds, m.leadership, m.control, m.defences
        lines.setdefault(key, StatLine([], m)).names.append(m.name)
    return list(lines.values())


def weapon_rows(sheet: Datasheet, melee: bool) -> list[tuple[str, Profile]]:
    return [
        (f"{weapon.name} – {profile.name}" if profile.name and len(weapon.profiles) > 1 else weapon.name, profile)
        for weapon in sheet.weapons
        for profile in weapon.profiles
        if profile.melee == melee
    ]


def _merged(first: Composition, second: Composition) -> Composition | None:
    """Two compositions as one, if they differ in one model only and its ranges are adjacent."""
    differing = [place for place, (a, b) in enumerate(zip(first, second, strict=True)) if a != b]
    if len(differing) != 1 or first[place := differing[0]][1] + 1 != second[place][0]:
        return None
    return (*first[:place], (first[place][0], second[place][1]), *first[place + 1 :])


def compositions(sheet: Datasheet) -> list[str]:
    merged: list[Composition] = []
    for each in dict.fromkeys(sheet.compositions):
        if merged and (both := _merged(merged[-1], each)):
            merged[-1] = both
        else:
            merged.append(each)
    return [
        ", ".join(
            f"{fewest if fewest == most else f'{fewest}–{most}'} × {model.name}"
            for model, (fewest, most) in zip(sheet.models, each, strict=True)
            if most
        )
        for each in merged
    ]


def counted(names: Iterable[str], between: str = ", ") -> str:
    return between.join(name if n == 1 else f"{n} × {name}" for name, n in Counter(names).items())


def option_line(option: WargearOption) -> str:
    limits = [option.model] if option.model else []
    if option.per_models:
        limits.append(f"{option.most or 1} for every {option.per_models} models")
    elif option.most:
        limits.append(f"up to {option.most}")
    if option.together:
        limits.append("all or none")
    if option.sizes:
        fewest, most = option.sizes
        limits.append(f"with {fewest}+ models" if fewest > 1 else f"with up to {most} models")
    if option.picks > 1:
        limits.append(f"{option.picks} times a model")
    if option.alike:
        every = f" for every {option.alike_per_models} models" if option.alike_per_models else ""
        limits.append(f"at most {option.alike} of each{every}")
    choices = " or ".join(counted(choice, " + ") or "nothing" for choice in option.choices)
    change = f"may swap {counted(option.replaces, ' + ')} for {choices}" if option.replaces else f"may add {choices}"
    line = f"{', '.join(limits)}: {change}." if limits else f"{change}."
    return line[0].upper() + line[1:]


def _ordinal(number: int) -> str:
    return f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number, 'th') }"


def _which_units(price: Price) -> str:
    if price.last is None:
        return f"{_ordinal(price.first)} unit and later" if price.first > 1 else "Each unit"
    if price.last == price.first:
        return f"{_ordinal(price.first)} unit"
    return f"{_ordinal(price.first)} to {_ordinal(price.last)} units"


def price_lists(sheet: Datasheet) -> list[tuple[str, list[Price]]]:
    prices = sorted(sheet.points, key=lambda price: (price.first, price.models))
    return [(title, list(members)) for title, members in groupby(prices, _which_units)]


def described(effects: Iterable[Effect]) -> str:
    return " ".join(map(describe, effects))


def phases(rule: Rule) -> str:
    return f"{' or '.join(p.title() for p in PHASES if p in rule.phases)} phase" if rule.phases else ""


_OWNERS = {"own": "your", "opponent": "your opponent’s", "either": "any"}
_DURATIONS = {
    "activation": "for one roll, move or activation",
    "phase": "for the phase",
    "turn": "for the turn",
    "round": "for the battle round",
    "battle": "for the battle",
    "end of next turn": "until the next turn ends",
    "end of own next turn": "until your next turn ends",
}


def _window(window: Window) -> str:
    if window.phase in ("round", "battle"):
        return f"as {'a battle round' if window.phase == 'round' else 'the battle'} starts"
    if window.phase == "any":
        return f"in {_OWNERS[window.turn]} turn"
    return f"in {_OWNERS[window.turn]} {window.phase.title()} phase"


def _limit(limit: Limit) -> str:
    times = {1: "Once", 2: "Twice"}.get(limit.times, f"{limit.times} times")
    period = "battle round" if limit.period == "round" else limit.period
    return f"{times} per {period}{'' if limit.scope == 'army' else f' for each {limit.scope}'}."


def timing(rule: Rule) -> str:
    """When a rule is used, how long it holds and its limits. Nothing for one that is always on, or is a mere fact."""
    found, entry = timing_of(rule), rule.entry
    if not is_timed(rule) or not (entry.phase or entry.used or entry.until or found.limits):
        return ""
    when = "" if found.windows == ANY_TIME else " or ".join(map(_window, found.windows))
    rounds = f"in battle rounds {', '.join(map(str, found.rounds))}" if found.rounds else ""
    owner = _OWNERS["opponent" if "opponent" in found.until else "own"]
    holds = _DURATIONS.get(found.until) or f"until {owner} next {found.until.split()[-1].title()} phase"
    subject = "An option holds" if rule.options and not (entry.optional or entry.kind == "stratagem") else "Holds"
    used = f"Used {', '.join(filter(None, (when, rounds)))}." if when or rounds else ""
    limits = (_limit(limit) for limit in found.limits if entry.kind != "stratagem" or limit != STRATAGEM_LIMIT)
    return " ".join(filter(None, (used, f"{subject} {holds}.", *limits)))


def who(text: str) -> str:
    """A rule's `for` or `bearer` field, in words."""
    return text.replace("/", " or ").replace("+", " ").replace("has ", "with ")
