"""The standing choices that an army's own rules and its detachments offer."""

import re
from collections.abc import Iterable, Sequence

from webapp.game.state import Chosen
from webapp.rules.book import Rule
from webapp.rules.codex import Codex, Pick

_ABOUT_THE_ENEMY = re.compile(r"\b(enemy|target)\b", re.IGNORECASE)


def is_mark(rule: Rule) -> bool:
    """Orders and auras are optional support too. Only the note tells that a switch is a fact about the enemy."""
    return rule.entry.optional and rule.entry.support and bool(_ABOUT_THE_ENEMY.search(rule.entry.note))


def standing_picks(codex: Codex, detachments: Iterable[str]) -> dict[str, Pick]:
    """By id. Retired rules are among them, since a stored game may have one on."""
    picks = []
    for rule in codex.of_groups(("army", *detachments)):
        if rule.entry.kind in ("army", "detachment"):
            picks += [Pick(rule)] if rule.entry.optional and rule.effects else []
            picks += [Pick(rule, option) for option in rule.options]
    return {pick.id: pick for pick in picks}


def with_choice(chosen: Sequence[Chosen], new: Chosen, picks: dict[str, Pick]) -> tuple[Chosen, ...]:
    """An option puts out the oldest beyond its rule's limit. A mark with no options moves from the unit that had it."""
    rule, option, _ = picks[new.pick]
    same = [each for each in chosen if each[:2] == new[:2] and picks[each.pick].rule is rule]
    rivals = [each for each in same if each.place == new.place and picks[each.pick].option]
    out = same if new.mark and not rule.options else rule.displaced_options(rivals) if option else ()
    return (*(each for each in chosen if each not in out), new)
