"""Standing choices: army and detachment rules that stay switched on from one matchup of a game to the next."""

from collections.abc import Iterable, Sequence

from webapp.game.state import StandingChoice
from webapp.rules.book import Rule
from webapp.rules.codex import Codex, Pick


def is_mark(rule: Rule) -> bool:
    """Whether the rule marks an enemy unit, as Oath of Moment does."""
    return rule.entry.marks


def standing_picks(codex: Codex, detachments: Iterable[str]) -> dict[str, Pick]:
    """The choices on offer, by id. Retired rules are included, since a stored game may have one on."""
    picks = []
    for rule in codex.of_groups(("army", *detachments)):
        if rule.entry.kind in ("army", "detachment"):
            picks += [Pick(rule)] if rule.entry.optional and rule.effects else []
            picks += [Pick(rule, option) for option in rule.options]
    return {pick.id: pick for pick in picks}


def with_choice(
    choices: Sequence[StandingChoice], new: StandingChoice, picks: dict[str, Pick]
) -> tuple[StandingChoice, ...]:
    """Adds `new`. Past its rule's limit the oldest option goes. A mark with no options leaves its previous unit."""
    rule, option, _ = picks[new.pick]
    same = [each for each in choices if each[:2] == new[:2] and picks[each.pick].rule is rule]
    options = [each for each in same if each.place == new.place and picks[each.pick].option]
    replaced = same if new.mark and not rule.options else rule.displaced_options(options) if option else ()
    return (*(each for each in choices if each not in replaced), new)
