"""When a rule is used, how long it lasts, what it costs and whom it picks."""

import re

from webapp.rule_parser.draft import Draft, Scope, UnitRef
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause, has_word
from webapp.rule_parser.if_clauses import IF, add_conditions
from webapp.rule_parser.noun_phrases import friends, of_enemy, subject

EMPOWERED = "with Power From Pain"
PICKED = "The enemy is picked"

SLOTS["moves"] = "normal|advance|fall back|fall-back"
_PHASE = "(command|movement|shooting|charge|fight)"
SLOTS["phases"] = (
    f"((your|your opponent's|the|each|any|either player's) {_PHASE} phase)( or "
    f"(in )?(your|the) {_PHASE} phase)?|any phase"
)
SLOTS["reach"] = (
    '( (that is |that are |and )?(visible to|engaged with|(wholly )?within (<~n>"|engagement range)( of)?)){1,2}'
    " (it|the bearer('s unit)?|(this|your|that) (model('s unit)?|unit|<~key>( unit| model)?))( and visible to it)?"
)


def phases_in(text: str) -> tuple[str, ...]:
    """In "Movement or Charge phase", both count."""
    return tuple(dict.fromkeys(re.findall(r"\b(command|movement|shooting|charge|fight)(?= phase| or \w+ phase)", text)))


@clause("<=in|during|at the start of|at the end of> <phases>")
def _in_phase(draft: Draft, when: str, phases: str) -> None:
    if draft.trailing:
        raise CannotParse("it names a phase after the change")
    draft.change_scope(phases=phases_in(phases), theirs=has_word("opponent's|either|any", phases))
    if when == "at the end of" and phases_in(phases) == ("fight",):
        draft.change_scope(after="fought")


@clause("at the (start|beginning) of the (first battle round|battle round|battle)")
def _at_start(draft: Draft) -> None:
    draft.change_scope(duration="longer")


@clause(
    "until the end of (the|that|this) <=phase|turn|battle round|battle>",
    "until the (start|end) of (your|the|your opponent's) <=next> (turn|battle round"
    "|(command|movement|shooting|fight) phase)",
    "until <=the attacking unit|that enemy unit> has (finished making its attacks|attacked)",
    "(while|each time) resolving <=those|its> attacks",
)
def _until(draft: Draft, end: str) -> None:
    duration = "turn" if end == "turn" else "longer" if end in ("battle round", "battle", "next") else "phase"
    draft.change_scope(duration=duration)
    if draft.trailing:
        latest = draft.lines[draft.latest :]
        draft.lines[draft.latest :] = [line._replace(scope=draft.scope) for line in latest]


@clause("<=(?:up to )?(?:once|twice)> per <=battle round|battle|turn|phase>(,? per (army|unit))?( ‹per (army|unit)›)?")
def _limited(draft: Draft, times: str, period: str) -> None:
    draft.pending.add("limit")
    if period == "battle":
        _spend(draft, f"{times.removeprefix('up to ').capitalize()} per battle")


def _spend(draft: Draft, name: str) -> None:
    draft.pending.discard("limit")
    draft.limited = True
    if not draft.switched:
        draft.require(draft.switch(name))
    draft.base_scope = draft.scope


@clause(
    "(<ref>|you) can use (this|its) (ability|enhancement)",
    "one <=unit|model> from your army with this ability can use it",
)
def _can_use(draft: Draft, who: str | None) -> None:
    if who and who not in ("unit", "model"):
        draft.change_scope(ref=subject(draft, who))
    _spend(draft, "Used")


SLOTS["price"] = "<~n> ?(yp|cp|miracle dice|<~word> tokens?)"


def _paid(draft: Draft, price: str) -> str:
    return draft.switch(f"Spend {re.sub('[yc]p$', lambda unit: unit[0].upper(), price)}")


@clause("(each time you use this stratagem, )?you can (spend|discard) <price>")
def _can_pay(draft: Draft, price: str) -> None:
    draft.price, draft.base_scope = _paid(draft, price), draft.scope
    draft.pending.add("price")


@clause("you can spend <price> to empower <ref>")
def _can_empower(draft: Draft, price: str, who: str) -> None:
    if "pain token" not in price:
        raise CannotParse("it depends on a status that another rule gives")
    draft.that, draft.price = subject(draft, who), EMPOWERED
    draft.require(EMPOWERED)
    draft.base_scope = draft.scope


@clause("while (<ref> is )?empowered")
def _while_empowered(draft: Draft, who: str | None) -> None:
    if draft.price != EMPOWERED or (who and subject(draft, who).side != "own"):
        raise CannotParse("it depends on a status that another rule gives")


@clause("each time you select <ref> to <=shoot or fight|shoot|fight>")
def _you_select(draft: Draft, who: str, verb: str) -> None:
    _selected(draft, who, verb)


@clause(f"{IF} you spend <price>")
def _if_paying(draft: Draft, word: str, price: str) -> None:
    add_conditions(draft, word, (_paid(draft, price),))


@clause("if you (spent yp during this (use|usage) of this stratagem|discarded a miracle dice)")
def _if_paid(draft: Draft) -> None:
    if not draft.price:
        raise CannotParse("it depends on a price that it has not named")
    draft.pending.discard("price")
    add_conditions(draft, "if", (draft.price,))


@clause("if (it does|you do|they do)( so)?")
def _if_so(draft: Draft) -> None:
    if draft.price:
        draft.pending.difference_update(("price", "limit"))
        draft.require(draft.price)
        draft.base_scope = draft.scope
    elif draft.base_scope == Scope() and not (draft.enemy or draft.friend):
        raise CannotParse("it depends on a choice that it has not offered")


@clause(
    "(each time|after|just after) <ref> "
    "<=is selected to (?:shoot or fight|shoot|fight|attack)|fights|shoots|shoots or fights>"
)
def _selected(draft: Draft, who: str, verb: str) -> None:
    phases = ("shooting",) * ("shoot" in verb) + ("fight",) * ("fight" in verb)
    draft.change_scope(ref=subject(draft, who), duration=draft.scope.duration or "phase")
    if draft.scope.ref and draft.scope.ref.side == "enemy":
        raise CannotParse("it is set off by an enemy unit")
    if len(phases) == 1:
        draft.change_scope(selected="ranged" if phases == ("shooting",) else "melee")


@clause("(each time|after|just after) <ref> (has|have) <=shot|fought>( this phase)?")
def _has_attacked(draft: Draft, who: str, verb: str) -> None:
    found = subject(draft, who)
    draft.change_scope(after=verb if found.side == "own" else "untracked")
    draft.change_scope(phases=draft.scope.phases or (("shooting",) if verb == "shot" else ("fight",)))


@clause(
    "(each time|after|just after) <ref> "
    "<=(?:ends|makes) a charge move|remains stationary|disembarks from a «transport»>"
)
def _after_moving(draft: Draft, who: str, move: str) -> None:
    found = subject(draft, who)
    if found.side == "enemy":
        raise CannotParse("it is set off by an enemy unit")
    state = "charged" if "charge" in move else "stationary" if "stationary" in move else "disembarked"
    if draft.phases != ("charge",):
        draft.require(f"if {state}")
    draft.change_scope(after=state, ref=found)
    draft.that = found._replace(models=())


@clause("(each time|after|just after) <ref> ends an? <~moves>((,| or) (an? )?<~moves>){0,2} move")
def _after_a_move(draft: Draft, who: str) -> None:
    draft.change_scope(after="moved" if subject(draft, who).side == "own" else "untracked")


def pick_enemy(draft: Draft, who: str, switch: str) -> None:
    picked = () if draft.switched else (draft.switch(switch),)
    draft.that = draft.enemy = UnitRef("enemy", conditions=(*picked, *of_enemy(who)), marked=True)


SLOTS["hit"] = (
    " (that was )?hit by (one or more of those|those|any)( ranged| melee)? attacks"
    "( made with (its|an?|this model's|the bearer's) <~names>( weapons?)?)?"
)
_MOVED_OVER = " (that )?(it|this model|this unit|your unit) moved (over|across) during that move"


@clause(
    f"(you can |you must )?select <noun>(<reach>|<hit>|{_MOVED_OVER}"
    "| (from|in) your opponent's army| on the battlefield)?<except>?( that is visible to your unit)?"
    "( ‹excluding units with the lone operative ability that are not [^›]{1,120}›)?"
)
def _select(draft: Draft, who: str, reach: str | None, hit: str | None, more: str | None) -> None:
    draft.reach = f"{who} {reach or ''}"
    who = re.sub(r"\bvisible ", "", who) + (more or "")
    if not who.startswith("one ") or has_word("your|attacking", who.replace("from your army", "")):
        raise CannotParse("it picks several units")
    draft.pending.discard("limit")
    if has_word("friendly|from your army", who):
        found = friends(who)
        if has_word("model", who):
            found = found._replace(models=(*found.models, "one model"))
        picked = () if draft.switched or draft.kind == "enhancement" else (draft.switch("This unit is picked"),)
        draft.that = draft.friend = found._replace(conditions=(*found.conditions, *picked))
    elif has_word("unit", who):
        pick_enemy(draft, who, "The enemy has been hit" if hit else PICKED)
    else:
        raise CannotParse("it picks one enemy model")
    draft.base_scope = draft.scope


@clause("for each <~name>( token)? this unit has(?=, (each time|after) )")
def _per_token(draft: Draft) -> None:
    """Adds nothing: tokens allow more uses in a battle, but still one at a time."""
    if not draft.switched:
        raise CannotParse("it counts something that no switch counts")


@clause("each time <ref> makes a dark pact")
def _pact(draft: Draft, who: str) -> None:
    draft.change_scope(ref=subject(draft, who))
    if not draft.switched:
        draft.require("with Dark Pacts")


@clause("<ref> (must|can) take a leadership test(?=[.:] if (that|the) test is passed)")
def _tests(draft: Draft, who: str) -> None:
    if subject(draft, who).side != "own":
        raise CannotParse("it is unclear who takes its Leadership test")
    draft.require("if leadership passed")
    draft.base_scope = draft.scope


@clause("if (that|the) test is passed")
def _if_passed(draft: Draft) -> None:
    if "if leadership passed" not in draft.scope.conditions:
        raise CannotParse("it depends on a test that it has not asked for")
