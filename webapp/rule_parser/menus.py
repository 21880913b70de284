"""Rules inside rules: a list of named choices, and an ability that a detachment gives to its units."""

from webapp.rule_parser.draft import Draft
from webapp.rule_parser.grammar import SLOTS, Unread, clause
from webapp.rule_parser.parties import OWN, friends
from webapp.rule_parser.tidying import titled

SLOTS["label"] = (
    r"(?!(each|if|while|until|in|on|once|at|for|you|roll|select|this|that|example|designer's) )[\w'!«» -]{3,40}"
)


@clause(
    "(you can )?select one of the following( abilities)?"
    "( for (it|this unit|this model) to gain| to (apply|take effect))?(?= until|:)"
)
def _menu(draft: Draft) -> None:
    draft.menu = draft.scope
    draft.owed.add("menu")


def heading(draft: Draft, label: str) -> None:
    """Begins one named choice."""
    if not draft.menu:
        raise Unread("it has a heading that is not one of a list of choices")
    if "menu" in draft.owed:
        draft.menu = draft.scope
        draft.owed.discard("menu")
    picked = draft.choice(titled(label))
    draft.gate = draft.scope = draft.menu._replace(conditions=(*draft.menu.conditions, picked))
    draft.earlier = None


@clause("<noun> (have|has|gains?) the following ability: <~label>:")
def _granted(draft: Draft, who: str) -> None:
    if draft.kind != "detachment" or draft.lines or draft.who:
        raise Unread("it gives an ability to other units")
    draft.who, draft.that = friends(who).who, OWN
