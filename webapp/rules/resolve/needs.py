"""Judges an entry's `needs` against what a unit is. What is left over is for the players to say."""

from webapp.rules.notation.effects import SET_BY_PLAYERS, About, Condition, Fact
from webapp.rules.notation.states import MOVES
from webapp.rules.resolve.unit_facts import UnitFacts, narrow


def open_needs(needs: tuple[Condition, ...], side: UnitFacts) -> tuple[Condition, ...] | None:
    """The conditions that the unit does not meet just by being what it is, or None if it can never meet one."""

    def judge(fact: Fact) -> bool | None:
        if fact.name in SET_BY_PLAYERS:
            return False if side.unit.immobile and fact.about is About.UNIT and fact.names[0] in MOVES else None
        # Plain profiles say too little of their unit, so the player is believed.
        return side.holds(fact) if side.unit.parts[0].sheet.id else not fact.negated

    return narrow(needs, judge)


def unmet_need(needs: tuple[Condition, ...], side: UnitFacts) -> str:
    """Why the unit cannot meet the needs, or nothing."""
    for condition in needs:
        if open_needs((condition,), side) is None:
            if condition[0].name == "state":
                return "The unit cannot make the move that it needs."
            barred = " and ".join(fact.words.replace("unless", "if", 1) for fact in condition if fact.negated)
            wanted = " or ".join(fact.words.removeprefix("if ") for fact in condition if not fact.negated)
            return f"It cannot be used {', '.join(filter(None, (barred, wanted and f'unless {wanted}')))}."
    return ""
