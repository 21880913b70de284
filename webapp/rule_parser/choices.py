"""Rules inside rules: a list of named choices, and an ability that a detachment gives to its units."""

from webapp.rule_parser.draft import Draft
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause
from webapp.rule_parser.normalising import titled
from webapp.rule_parser.noun_phrases import OWN, friends

SLOTS["label"] = (
    r"(?!(each|if|while|until|in|on|once|at|for|you|roll|select|this|that|example|designer's) )[\w'!«» -]{3,40}"
)


@clause(
    "(you can )?select one of the following( abilities)?"
    "( for (it|this unit|this model) to gain| to (apply|take effect))?(?= until|:)"
)
def _choice_list(draft: Draft) -> None:
    draft.choice_scope = draft.scope
    draft.pending.add("choice")


def heading(draft: Draft, label: str) -> None:
    """Begins one named choice."""
    if not draft.choice_scope:
        raise CannotParse("it has a heading that is not one of a list of choices")
    if "choice" in draft.pending:
        draft.choice_scope = draft.scope
        draft.pending.discard("choice")
    picked = draft.choice(titled(label))
    draft.base_scope = draft.scope = draft.choice_scope._replace(conditions=(*draft.choice_scope.conditions, picked))
    draft.last_scope = None


@clause("<noun> (have|has|gains?) the following ability: <~label>:")
def _granted(draft: Draft, who: str) -> None:
    if draft.kind != "detachment" or draft.lines or draft.who:
        raise CannotParse("it gives an ability to other units")
    draft.who, draft.that = friends(who).who, OWN
