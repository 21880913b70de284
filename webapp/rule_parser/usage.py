"""Finds an entry's `used`, `until`, `limit`, `rounds` and `marks` in a rule's wording.

These are stock phrases that are safe to pick out of a text, so they are read even where the rest of it is not.
"""

import re
from collections.abc import Iterator
from typing import Any

from webapp.rule_parser.normalising import normalise
from webapp.rules.book import Rule
from webapp.rules.notation.timing_fields import TURN_PHASES, Limit, Turn, Until, Window
from webapp.rules.timing import STRATAGEM_LIMIT, default_until, default_windows, is_timed

_PHASE = "|".join(TURN_PHASES)
_OWNER = "your opponent's|your|the|any(?: of your)?|each(?: player's)?|either player's"
_TIME = rf"(?:(?:the )?(?:start|end|beginning) of )?(?:(?:{_OWNER}) )?(?:{_PHASE}|any|each|turn|reinforcements)"
_TIMES = re.compile(rf"{_TIME}(?: phase)?(?:(?:,| or| and) (?:in |at )?{_TIME}(?: phase)?){{0,3}}(?: turn)?\b")
_TRIGGER = re.compile(
    r"at the (?:start|beginning) of (?:the|each|any) (?P<start>first battle round|battle round|battle)\b"
    rf"|\b(?:in|during|at)(?: the [\w-]+ step of)? (?=[^,.]{{0,50}}(?:phase|turn)\b)(?P<times>{_TIMES.pattern})"
    r"|(?P<fight>selected to fight\b)"
)
_UNTIL = re.compile(r"\b(?:until|for the rest of) [^,.:;]{1,60}")
_NEXT = rf"(start|end) of (your opponent's|your|the) next (turn|{_PHASE})"
_LIMIT = re.compile(r"\b(once|twice)(?: per (battle[ -]round|battle|turn|phase)\b|(?<=stratagem once)(?! per))")
_PICKS_ENEMY = re.compile(
    r"select one (visible )?(enemy [^,.]{0,40}unit|[^,.]{0,90}(unit (from|in) your opponent's army|hit by))"
)
_ON_THAT_ENEMY = re.compile(
    r"(targets?|targeting|against) (that enemy|the attacking) unit|that (enemy )?unit is [\w-]+(ed|en)( until|\.)"
)
_ONCE = re.compile(
    r"mortal wound|\bone (\w+ )?(hit|wound|save|damage|attack)|first failed save"
    r"|\b(heal|return|reanimate|explodes|tests?|suffers)\b"
)
"""Lines of the notation that happen once."""
_LASTING = re.compile(
    r"\b(attacks|models?|unit|weapons) (has|have)\b(?! not| just| shot| fought)|does not prevent|eligible to"
    r"|each time a"
)


def _windows(times: str) -> Iterator[Window]:
    """In "your Movement or Charge phase", the owner holds for both."""
    turn: Turn = "either"
    for owner, phase in re.findall(rf"(?:\b({_OWNER}) )?\b({_PHASE}|phase|turn|reinforcements)(?: phase)?", times):
        if owner:
            turn = "opponent" if "opponent" in owner else "own" if "your" in owner else "either"
        if phase == "turn":
            phase = "any" if "start" in times and "end" in times else "fight" if "end of" in times else "command"
        yield Window({"phase": "any", "reinforcements": "movement"}.get(phase, phase), turn)


def _used(text: str, stratagem: bool) -> tuple[Window, ...]:
    text = re.sub(r"(the )?reinforcements step of ", "", _UNTIL.sub("", text))
    if stratagem:
        when = re.match(r"each time:(.{1,120}?)(?:, (?!or )|\.|‹| just | each time | target:)", text)
        times = when[1] if when else ""
    elif not (found := _TRIGGER.search(text)):
        return ()
    elif found["start"]:
        return (Window("round" if found["start"] == "battle round" else "battle"),)
    else:
        times = found["times"] or "fight"
    windows = dict.fromkeys(_windows(times))
    return tuple(sorted(windows, key=lambda window: (*TURN_PHASES, "any").index(window.phase)))


def _duration(phrase: str) -> str:
    if found := re.search(_NEXT, phrase):
        edge, owner, phase = found.groups()
        theirs = "opponent" in owner
        if owner == "the":
            return "turn" if edge == "start" else "end of next turn"
        if edge == "end" and phase in ("turn", "fight"):
            return "next command" if theirs else "end of own next turn"
        place = (0 if phase == "turn" else TURN_PHASES.index(phase)) + (edge == "end")
        return f"next {'opponent ' * theirs}{TURN_PHASES[place]}"
    endings = {
        r"battle round": "round",
        r"(end|rest) of the battle|select a new one": "battle",
        r"end of \w+ turn": "turn",
        r"end of \w+ (\w+ )?phase": "phase",
        r"has (finished|resolved|attacked|shot|fought)|(is|are) resolved": "activation",
    }
    return next((until for ending, until in endings.items() if re.search(ending, phrase)), "")


def durations(text: str) -> list[Until]:
    """Each different duration of the effect in normalised wording. Those of objectives and hatchways do not count."""
    effect = re.sub(
        r"until [^.]{0,40}hatchway cannot be closed|closed for the rest", "", text.split("restrictions:")[0]
    )
    phrases = (phrase for phrase in _UNTIL.findall(effect) if "control" not in phrase)
    return list(dict.fromkeys(filter(None, map(_duration, phrases))))  # type: ignore[arg-type]


def _is_instant(rule: Rule, text: str) -> bool:
    """Whether a rule that states no duration is over once resolved. Otherwise it holds for the phase (01.02.02)."""
    entry = rule.entry
    if lines := (*entry.effects, *(line for each in entry.options.values() for line in each)) or entry.exchange:
        once = all(_ONCE.search(line) and not re.search(r"\bon (critical|hit|wound)", line) for line in lines)
        return once or bool(re.search(r"can (shoot|fight) as if it were", text))
    effect = re.sub(r"\bif [^,]{1,120},", "", text.partition("effect:")[2].split("restrictions:")[0])
    effect = effect.partition("designer's note")[0]
    return bool(effect) and not _LASTING.search(effect)


def _rounds(text: str) -> list[int]:
    ordinals = ("first", "second", "third", "fourth", "fifth")
    barred = re.search(r"cannot use this stratagem (?:during|in) the ([\w ]{5,30}) battle rounds?\.", text)
    if barred:
        return [number for number, word in enumerate(ordinals, 1) if word not in barred[1]]
    return [2, 3, 4, 5] if re.match(r"each time:[^.]{1,80}from the second battle round onwards", text) else []


def _limits(rule: Rule, text: str) -> Iterator[Limit]:
    for sentence in text.split("."):
        # A limit for each token depends on how many the unit has.
        found = (
            None
            if re.search(r"once per battle,? for each|instead of once|'once", sentence)
            else _LIMIT.search(sentence)
        )
        if not found:
            continue
        period = "round" if "round" in found[0] else found[2] or "battle"
        before, after = sentence[: found.start()], sentence[found.end() :]
        if re.search(r"select each|each [^,]{1,40} can only be selected|select the same", before) and rule.options:
            scope = "option"
        elif rule.entry.kind == "stratagem":
            scope = "unit" if re.search(r"same|each|an? (unit|model)", before) else "army"
        elif re.search(r"\b(be|same|select|activate)\b", before):
            continue  # It limits the units that the rule may pick.
        elif re.match(r",? ‹?(per unit|for each)", after):
            scope = "unit"
        else:
            shared = re.search(r"per army|one [\w ]{0,30}(unit|model)( from your army)? with this ability", after)
            scope = "army" if shared or rule.entry.kind in ("army", "detachment") else "unit"
        yield Limit(1 + (found[1] == "twice"), period, scope)  # type: ignore[arg-type]


def _marks(rule: Rule, text: str, until: str) -> bool:
    """Which of several options picks the enemy is not read."""
    # An enemy that is picked only to take a test is not marked.
    picked = _PICKS_ENEMY.search(re.sub(r"(after|then) [^.]{0,160}select one[^;]{0,200}battle-shock test", "", text))
    lasts = until != "activation" and (durations(text) or (rule.all_effects and not _is_instant(rule, text)))
    modelled = rule.all_effects or rule.exchange
    return bool(lasts and modelled and len(rule.options) < 2 and (picked or _ON_THAT_ENEMY.search(text)))


def usage_fields(rule: Rule, wording: str) -> dict[str, Any]:
    """The fields in which the wording differs from the defaults of a rule that has none of them."""
    text, stratagem = normalise(wording, frozenset()), rule.entry.kind == "stratagem"
    limits = [limit for limit in dict.fromkeys(_limits(rule, text)) if not (stratagem and limit == STRATAGEM_LIMIT)]
    if not (is_timed(rule) or (rule.entry.kind == "enhancement" and limits and rule.entry.note)):
        return {}
    windows = _used(text, stratagem) or default_windows(rule)
    usual = default_until(rule, windows, limited=bool(limits))
    # Leave to shoot or charge after a move is of use only later in the turn.
    unstated = "turn" if "move does not prevent" in text else "activation" if _is_instant(rule, text) else usual
    until = next(iter(durations(text)), unstated)
    fields = {
        "used": ", ".join(map(str, windows)) if windows != default_windows(rule) else "",
        "until": until if until != usual else None,
        "limit": ", ".join(map(str, limits)),
        "rounds": _rounds(text),
        "marks": _marks(rule, text, until),
    }
    return {name: value for name, value in fields.items() if value}
