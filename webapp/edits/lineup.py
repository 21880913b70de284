"""Edits of the attackers that focus their fire on the defender."""

from collections.abc import Callable

from webapp.advice.focus_lineup import MAX_ATTACKERS, Lineup, read_lineup
from webapp.edits.edit import Editing
from webapp.matchup.facts import TableFact, with_facts
from webapp.matchup.model import Matchup


def lineup_of(editing: Editing) -> Lineup:
    if not editing.matchup.focus:
        return Lineup((editing.matchup,))
    return read_lineup(editing.calculator, editing.setup)[0]


def for_every_attacker(editing: Editing, change: Callable[[Matchup], Matchup]) -> Matchup:
    lineup = lineup_of(editing)
    return Lineup(tuple(map(change, lineup.matchups)), lineup.current).link()


def _place(editing: Editing, lineup: Lineup) -> int:
    """The edit names an attacker by its place and its unit, since an earlier tap may have moved it."""
    edit, units = editing.edit, [matchup.attacker.unit or "" for matchup in lineup.matchups]
    place = editing.number(edit.key, 0, MAX_ATTACKERS - 1)
    if place < len(units) and edit.unit in ("", units[place]):
        return place
    if edit.unit not in units:
        raise editing.refusal
    return units.index(edit.unit)


def show_attacker(editing: Editing) -> Matchup:
    lineup = lineup_of(editing)
    return lineup.link(_place(editing, lineup))


def remove_attacker(editing: Editing) -> Matchup:
    lineup = lineup_of(editing)
    return lineup.without(_place(editing, lineup)).link() if len(lineup.matchups) > 1 else editing.matchup


def move_earlier(editing: Editing) -> Matchup:
    lineup = lineup_of(editing)
    return lineup.earlier(place).link() if (place := _place(editing, lineup)) else editing.matchup


def set_cover(editing: Editing) -> Matchup:
    """Against one attacker alone."""
    lineup = lineup_of(editing)
    place, matchups = _place(editing, lineup), list(lineup.matchups)
    matchups[place] = with_facts(matchups[place], [TableFact("defender", "cover")], editing.edit.value == "yes")
    return Lineup(tuple(matchups), lineup.current).link()
