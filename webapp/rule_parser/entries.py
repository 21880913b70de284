"""Turns a finished draft into the fields of an entry."""

import re
from collections import defaultdict
from typing import Any

from webapp.rule_parser.draft import Conditions, Draft, EffectLine
from webapp.rule_parser.grammar import CannotParse
from webapp.rule_parser.timing import EMPOWERED, PICKED
from webapp.rules.notation.parser import parse_effect
from webapp.rules.notation.states import DISTANCES

_NOTE = "Its timing and its targeting requirements are met"


def _is_exchange(line: EffectLine) -> bool:
    return parse_effect(line.change.removesuffix(" instead")).changes[0].role == "exchange"


def _timed(draft: Draft, line: EffectLine) -> Conditions:
    """The conditions that follow from the phase in which the rule is used, and from how long it lasts."""
    scope = line.scope
    if scope.after == "untracked":
        raise CannotParse("it is set off by an event that no switch stands for")
    if scope.after in ("charged", "stationary", "disembarked") and scope.duration == "longer":
        raise CannotParse("it outlasts the move that sets it off")
    if scope.after == "moved" and "mortal" not in line.change and not line.ref.marked:
        raise CannotParse("it is set off by an event that no switch stands for")
    # Overwatch is fired in the opponent's turn.
    own_turn = ("not overwatch",) if draft.kind != "stratagem" and not scope.theirs else ()
    if "mortal wound" in line.change:
        return own_turn if "ranged" in line.conditions and not scope.attack else ()
    if scope.duration == "longer" or not scope.phases or (_is_exchange(line) and scope.duration == ""):
        return ()
    if scope.phases == ("fight",):
        return ("melee",)
    if "shooting" in scope.phases:
        alone = scope.phases == ("shooting",) and scope.duration != "turn"
        return ("ranged", "not overwatch") if alone else ("not overwatch",)
    if scope.duration in ("", "phase"):
        raise CannotParse("it ends before any attack is made")
    return () if "incoming" in line.conditions or _is_exchange(line) else own_turn


def _selected(line: EffectLine) -> Conditions:
    return (line.scope.selected,) if line.scope.selected and line.scope.duration == "phase" else ()


def _freely_picked(draft: Draft, line: EffectLine) -> EffectLine:
    """Drops the "enemy is picked" switch where a unit picks one for its own attacks: it would pick its target."""
    if f"with {PICKED}" not in line.conditions or line.ref.side != "own" or line.scope.duration != "phase":
        return line
    inches = re.findall(r'within (\d+)"', draft.reach)
    if "incoming" in line.conditions or "mortal" in line.change or any(int(each) not in DISTANCES for each in inches):
        return line
    seen = ("not indirect",) if "visible" in draft.reach else ()
    line = _without(line, f"with {PICKED}")
    return line._replace(conditions=(*line.conditions, *(f"within {each}" for each in inches), *seen))


def _recipients(draft: Draft, lines: list[EffectLine]) -> tuple[dict[str, Any], list[EffectLine]]:
    """Who receives the rule."""
    others = {line.ref.who for line in lines if line.ref.side != "own"}
    if not others:
        return {"for": draft.who}, lines
    own = [line for line in lines if line.ref.side == "own"]
    if draft.kind in ("army", "detachment") and not own and "" not in others:
        if len(others) == 1:
            return {"for": others.pop()}, lines
        wanted = dict.fromkeys(choice for who in sorted(others) for choice in who.split(", ")[0].split("/"))
        return {"for": "/".join(wanted)}, [
            line._replace(conditions=(*(f"if {each}" for each in line.ref.who.split(", ")), *line.conditions))
            for line in lines
        ]
    if own or len(others) > 1 or draft.kind in ("army", "detachment"):
        raise CannotParse("its parts are for different units")
    # A unit that could bear an enhancement is taken for its owner, though the player means it to be the other unit.
    dropped = (EMPOWERED, "not own unit") if draft.kind == "enhancement" else (EMPOWERED,)
    return {"for": others.pop(), "support": True}, [_without(line, *dropped) for line in lines]


def _written(lines: list[EffectLine]) -> list[str]:
    changes: dict[Conditions, list[str]] = defaultdict(list)
    for line in lines:
        changes[tuple(dict.fromkeys(line.conditions))].append(line.change)
    return [
        ": ".join(filter(None, (", ".join(conditions), ", ".join(dict.fromkeys(each)))))
        for conditions, each in changes.items()
    ]


def _without(line: EffectLine, *conditions: str) -> EffectLine:
    return line._replace(conditions=tuple(each for each in line.conditions if each not in conditions))


def _switched(draft: Draft, lines: list[EffectLine], exchange: list[EffectLine]) -> dict[str, Any]:
    """A switch that governs the whole rule makes it optional. The others, and choices, are options."""
    fields: dict[str, Any] = {}
    every = [*lines, *exchange]
    switches = [name for name in draft.switches if any(f"with {name}" in " ".join(line.conditions) for line in every)]
    governing = [name for name in switches if all(f"with {name}" in line.conditions for line in every)]
    if governing and (draft.kind not in ("stratagem", "enhancement") or draft.choices or not lines):
        fields = {"optional": True, "note": "; ".join(governing)}
        said = [f"with {name}" for name in governing]
        lines, exchange = ([_without(line, *said) for line in each] for each in (lines, exchange))
        switches = [name for name in switches if name not in governing]
    if switches and draft.choices:
        raise CannotParse("it has both a choice and a switch")
    options: dict[str, list[EffectLine]] = {name: [] for name in (*switches, *draft.choices)}
    effects: list[EffectLine] = []
    for line in lines:
        name = next((name for name in options if f"with {name}" in line.conditions), None)
        (options[name] if name else effects).append(_without(line, f"with {name}"))
    fields |= {"effects": _written(effects), "exchange": _written(exchange)}
    if lines or options:
        fields["options"] = {name: _written(each) for name, each in options.items()}
    fields["given"] = draft.kind == "stratagem" and bool(switches)
    return fields | ({"pick": "any"} if len(switches) > 1 else {})


def _only_shooting(line: EffectLine) -> bool:
    return line.scope.phases == ("shooting",) and {"ranged", "not overwatch"} <= set(line.conditions)


def fields_of(draft: Draft) -> dict[str, Any]:
    if draft.kind in ("army", "detachment") and not draft.who and any(line.ref.side == "own" for line in draft.lines):
        raise CannotParse("it does not say which units it is for")
    lines = [
        line._replace(conditions=(*line.conditions, *_timed(draft, line), *_selected(line))) for line in draft.lines
    ]
    if any({"melee", "ranged"} <= set(line.conditions) for line in lines):
        raise CannotParse("it asks for a melee and a ranged attack at once")
    lines = [_freely_picked(draft, line) for line in lines]
    wanted = {f"not models {keyword}" for keyword in re.split("[+/,]", draft.who) if keyword != "Character"}
    if any(wanted.intersection(line.conditions) for line in lines):
        raise CannotParse("it depends on which of a unit’s models have the unit’s keyword")
    shocks = [line for line in lines if _is_exchange(line) and line.ref.side == "enemy"]
    recipients, lines = _recipients(draft, [line for line in lines if line not in shocks])
    attacks = [line for line in lines if not _is_exchange(line)]
    exchange = [line for line in (*lines, *shocks) if _is_exchange(line)]
    fields = {**recipients, "bearer": draft.bearer, "upgrade": draft.upgrade}
    if draft.kind == "stratagem":
        spans = {line.scope.duration for line in attacks}
        lasting = spans & (
            {"longer", "turn"} if "shooting" in draft.phases and "fight" not in draft.phases else {"longer"}
        )
        lasts = bool(lasting and {"shooting", "fight"} & set(draft.phases))
        if lasts and len(spans) > 1:
            raise CannotParse("its parts last for different times")
        # A charge that it forbids comes after the Shooting phase.
        lasts = lasts or (not attacks and "if not charged" in draft.needs and "shooting" in draft.phases)
        fields |= {"phase": ", ".join(draft.phases), "lasts": lasts, "needs": ", ".join(draft.needs), "note": _NOTE}
    elif attacks and all(_only_shooting(line) for line in (*attacks, *exchange)):
        fields["phase"], attacks = "shooting", [_without(line, "not overwatch") for line in attacks]
    fields |= _switched(draft, attacks, exchange)
    if not attacks and not fields.get("options"):
        summaries = [
            *filter(None, draft.summaries),
            *["Bears on charges, fighting order, healing or morale"] * bool(exchange),
        ]
        if not summaries:
            raise CannotParse("it says nothing that is a stock effect")
        fields["no_effect"] = "; ".join(dict.fromkeys(summaries)).capitalize().replace("objective control", "OC")
    return fields
