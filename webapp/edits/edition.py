"""Changing edition. A rule may have another id there, so each is looked up again by its name."""

from collections.abc import Iterator

from webapp.edits.edit import Editing
from webapp.edits.lineup import for_every_attacker
from webapp.matchup.model import ATTACHED, Matchup, read_matchup
from webapp.matchup.repair import repaired
from webapp.matchup.setup import Setup
from webapp.rules.codex import Codex, Pick


def _spelling(pick: Pick, codex: Codex) -> str:
    names = (f"{pick.rule.name}/{pick.option}", pick.option) if pick.option else (pick.rule.name,)
    return next((name for name in (pick.id, *names) if codex.named(name)), pick.id)


def _names(setup: Setup) -> Iterator[tuple[str, str]]:
    """Each id that a notice may quote, and its name."""
    for resolved in setup.sides.values():
        army = resolved.army
        yield from ((pick.id, pick.label) for pick in resolved.picks)
        yield from ((held.rule.id, held.rule.name) for held in army.held_rules)
        yield from ((key, army.codex.detachments[key].name) for key in army.detachments)
        for part in army.unit.parts:
            yield from ((part.sheet.id, part.sheet.title), *part.sheet.wargear_names.items())


def set_edition(editing: Editing) -> Matchup:
    calculator, edition = editing.calculator, read_matchup({"edition": editing.edit.value or 11}).edition

    def moved(matchup: Matchup) -> Matchup:
        setup = calculator.prepare(matchup)
        plain = {**setup.matchup.model_dump(mode="json", exclude_defaults=True), "edition": edition}
        for side, resolved in setup.sides.items():
            faction = resolved.army.codex.faction
            codex = calculator.catalogue.codex(faction.id if faction else None, edition)
            for role, squad in (("", plain[side]), *((role, plain[side].get(role)) for role in ATTACHED)):
                if squad:
                    squad["rules"] = [_spelling(pick, codex) for pick in resolved.picks if pick.role == role]
        after, notices = repaired(calculator, plain)
        for notice in notices:
            for key, name in _names(setup):
                notice = notice.replace(f"“{key}”", f"“{name}”")
            editing.notices.append(notice)
        return after.matchup

    return editing.matchup if edition == editing.matchup.edition else for_every_attacker(editing, moved)
