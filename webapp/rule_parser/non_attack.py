"""Clauses that alter no attack. Some act in the exchange, such as a charge bonus; the rest only get a summary."""

from webapp.rule_parser.draft import Draft
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause, has_word
from webapp.rule_parser.noun_phrases import OWN, subject
from webapp.rule_parser.rolls import signed

SLOTS["act"] = "(to )?(shoot|declare a charge|charge|start an action)"
SLOTS["moved"] = "(it |they )?(advanced|fell back|made an? (advance|fall-back|advance/fall-back) move)"

_SUMMARIES = {
    "Can charge after advancing": ("<~ref> can declare a charge in a turn in which <~moved>",),
    "Changes movement": (
        '(<~ref>|you) can make a (normal|surge) move( of up to (<~dice>)")?( as if it were your movement phase)?',
        '(<~ref> )?can move up to <~n>" instead of up to 3"',
        "(<~ref>|you) can re-roll advance rolls( made for <~ref>)?",
        "add <~n> to advance rolls made for <~ref>",
        "do not make an advance roll( for <~ref>)?",
        "subtract <~n> from advance rolls made for <~ref>",
        "(<~ref> )?can move (horizontally )?through (models and )?terrain features( as if they were not there)?",
        "(<~ref> )?(is|are) not eligible to declare a charge",
    ),
    "Limits its targets": ("(it|models in your unit|your units?) can only target that enemy unit",),
    "Ends Battle-shock": ("<~ref> is no longer battle-shocked",),
    "Gains a resource": ("(you )?gain (1 ?cp|1 miracle dice|<~n> ?yp|1 pain token)",),
    "Limits who can target it": (
        "<~ref> can only be (selected as the target of|targeted by) "
        "(a ranged attack|ranged attacks) if the attacking "
        'model is within <~n>"',
    ),
    "Keeps an objective": (
        "that objective remains under your control,? (even if you have no models within range of it, )?until your "
        "opponent('s level of control over that objective is greater than yours at the end of a phase"
        "| controls it at the start or end of any turn)",
    ),
    "Goes into reserves": (
        "(you can )?remove <~ref> from the battlefield and place it into strategic reserves",
        "(you can )?place <~ref> in(to)? strategic reserves",
    ),
    "Lowers a stratagem’s cost": ("you can target <~ref> with the <~name> stratagem for 0 ?cp",),
    "Limits list building": (
        "during the declare battle formations step, the bearer can be attached to an? <~keys> unit",
        "this detachment has the <~name> tag and cannot be taken with another <~name> detachment",
    ),
    "": (
        "(the same|each) (enemy |friendly )?(<~keys> )?(unit|model) can only be (affected by|selected for) this ability"
        " once per (phase|turn|battle round)",
        "you (can only|cannot) use this stratagem (more than )?once per (battle round|battle|turn)",
        "each model can only be selected for this ability once per command phase",
        "a unit cannot be targeted (by|with) this and the [^.,]{1,40} stratagem in the same phase",
        "you cannot select any units that have already been targeted with either the "
        "[^.,]{1,80} stratagems? this phase",
        "you cannot use this stratagem during the first( or second)? battle rounds?",
        "‹to a minimum of 1›",
    ),
}

for _summary, _patterns in _SUMMARIES.items():
    clause(*_patterns)(lambda draft, summary=_summary: draft.summarise(summary))


@clause(
    "each time <~ref> (declares a charge|advances|is selected to advance|makes an? "
    "(<~moves>|pile-in|consolidation)(( or|,) (<~moves>|consolidation)){0,2} move"
    "|destroys an? (enemy )?(<~keys> )?(unit|model)|is destroyed)",
    "if any enemy models are destroyed (by|as (a|the) result of)( any of)? (those|your unit's) attacks( this phase)?",
    "if (that|the) attack destroys (an enemy|a|that) (unit|model)",
    "at the end of (your opponent's|your|the) turn",
)
def _event(draft: Draft) -> None:
    """No switch stands for these events, so only a clause that gets a summary may follow."""
    draft.change_scope(after="untracked")


def _own(draft: Draft, who: str | None, change: str, against: str = "") -> None:
    found = subject(draft, who) if who else draft.scope.ref or draft.that or OWN
    if found.side == "enemy" and not against:
        raise CannotParse("it helps the enemy")
    draft.add(found, (), against if found.side == "enemy" else change)


@clause("(<ref> )?(is|are) (still )?eligible <act>( (and|or|and/or) <act>)? in a turn in which <moved>( or <moved>)?")
def _eligible(draft: Draft, who: str | None, *words: str | None) -> None:
    said = " ".join(filter(None, words))
    if "shoot" not in said or "advance" not in said:
        return draft.summarise("Can act after advancing or falling back")
    found = subject(draft, who) if who else draft.scope.ref or draft.that or OWN
    if found.side == "enemy":
        raise CannotParse("it helps the enemy")
    # Only Assault weapons fire after advancing, so leave to shoot comes to the same.
    return draft.add(found, ("ranged", "if advanced"), "assault")


@clause("(you|<ref>) can re-roll (the )?<=advance and |advance or |>charge rolls?( made for <ref>)?")
def _reroll_charge(draft: Draft, who: str | None, advance: str, whose: str | None) -> None:
    _own(draft, whose or who, "re-roll charges")


@clause("<=add|subtract> <n> (to|from) (the )?(advance and )?charge rolls?( made for <ref>)?")
def _charge(draft: Draft, verb: str, amount: str, who: str | None) -> None:
    _own(draft, who, f"{signed(verb, amount)} to charge", f"{signed(verb, amount)} to enemy charge")


@clause("<ref> (has|have) <=[+-]\\d> to (advance and )?charge rolls")
def _terse_charge(draft: Draft, who: str, amount: str) -> None:
    _own(draft, who, f"{amount} to charge", f"{amount} to enemy charge")


@clause("<ref> regains (up to )?<dice> lost wounds?", "<ref> heals <dice> wounds?")
def _heal(draft: Draft, who: str, amount: str) -> None:
    if draft.scope.after == "untracked":
        return draft.summarise("Heals")
    return _own(draft, who, f"heal {signed('add', amount)[1:]} wounds")


@clause(
    "<ref> must (then )?(take|make) a battle-shock (test|roll)(, subtracting <n> from (the result|that test|the test))?"
)
def _shock(draft: Draft, who: str, penalty: str | None) -> None:
    found = subject(draft, who)
    if not found.marked or has_word("each|every", who):
        raise CannotParse("it is unclear who takes its Battle-shock test")
    draft.add(found, (), "enemy tests battle-shock" + (f" at -{penalty}" if penalty else ""))


@clause(
    "each time a model in <ref> is destroyed( by a melee attack)?, if (that model|it) has not fought this phase, "
    "(roll one d6[:.] on a <n>\\+, )?do not remove (it|the destroyed model|that model) from play[;.] "
    "(it|that destroyed model|the destroyed model) can fight after the attacking (model's )?unit has finished making "
    "(its )?attacks, and is then removed from play"
)
def _fights_on_death(draft: Draft, who: str, face: str | None) -> None:
    _own(draft, who, "fights on death" + (f" on {face}+" if face else ""))
