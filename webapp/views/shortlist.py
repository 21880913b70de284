"""Picks the few facts and stratagems of the first screen. A row that the page already shows keeps its place."""

from collections.abc import Callable, Sequence

from webapp.answer.previews import Preview
from webapp.rules.timing import timing_of
from webapp.views.switches import Switch

ROOM = 3
_USUAL_FACTS = ("situation=cover", "situation=charged")

Previews = Callable[[str], Preview | None]


def is_fact(switch: Switch) -> bool:
    """A fact of the table, or a free choice of the unit or its army. Another unit's aura may well be absent."""
    army_wide = switch.rule and switch.section == "support" and switch.rule.entry.kind in ("army", "detachment")
    return switch.section in ("fact", "ability") or bool(army_wide) or (switch.on and switch.section == "support")


def is_stratagem(switch: Switch, several_attackers: bool) -> bool:
    """Not Fire Overwatch, which makes it another attack, nor one that the defender would pay for at each attacker."""
    if switch.section != "stratagem" or not switch.rule:
        return False
    overwatch = any(effect.fires_overwatch for effect in switch.rule.effects)
    afresh = several_attackers and switch.side == "defender" and timing_of(switch.rule).until == "activation"
    return switch.on or not (overwatch or afresh)


def _ranked(switches: Sequence[Switch], preview: Previews) -> list[Switch]:
    """Those that change the answer, the most for each CP first. Each side's best comes before any second best."""
    worth: dict[Switch, tuple[bool, float, float]] = {}
    for switch in switches:
        if (found := preview(switch.edit)) and not found.same:
            cost = max(1, switch.rule.entry.cp if switch.rule else 0)
            worth[switch] = switch.id in _USUAL_FACTS, abs(found.gain) / cost, abs(found.wounds) / cost
    ranked = sorted(worth, key=worth.__getitem__, reverse=True)
    best = {switch.side: switch for switch in reversed(ranked) if switch.section == "stratagem"}.values()
    return sorted(ranked, key=lambda switch: switch not in best)


def shortlist(switches: Sequence[Switch], shown: Sequence[str], preview: Previews) -> list[Switch]:
    """`shown` has the ids of the page's rows. All that are on are listed, and one option of each other rule."""
    by_id = {switch.id: switch for switch in switches if not switch.idle}
    rows = [by_id[each] for each in dict.fromkeys(shown) if each in by_id]

    def place(new: Switch, replaceable: Callable[[Switch], bool]) -> None:
        free = [at for at, row in enumerate(rows) if not row.on and replaceable(row)]
        rivals = [at for at in free if new.rule and rows[at].rule is new.rule and rows[at].side == new.side]
        if rivals or (free and len(rows) >= ROOM):
            rows[(rivals or free)[-1]] = new
        elif new.on or len(rows) < ROOM:
            rows.append(new)

    def does_nothing(row: Switch) -> bool:
        return not row.on and bool((found := preview(row.edit)) and found.same)

    def is_new(switch: Switch) -> bool:
        return not any(
            row == switch or (row.rule and (row.rule, row.side) == (switch.rule, switch.side)) for row in rows
        )

    for switch in [switch for switch in by_id.values() if switch.on and switch not in rows]:
        place(switch, lambda _: True)
    if len(rows) < ROOM or any(map(does_nothing, rows)):
        for switch in _ranked(list(filter(is_new, by_id.values())), preview):
            if is_new(switch):
                place(switch, does_nothing)
    return rows if shown else sorted(rows, key=lambda row: row.section == "stratagem" and row.side == "defender")
