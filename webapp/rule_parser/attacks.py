"""Which attacks and weapons a sentence is about."""

import re

from webapp.rule_parser.draft import Conditions, Draft, Party
from webapp.rule_parser.grammar import SLOTS, Unread, clause, compiled, holds, whole
from webapp.rule_parser.parties import ENEMY, of_enemy, party, subject
from webapp.rule_parser.predicates import conditions_of, excluded
from webapp.rule_parser.provisos import IF, provide
from webapp.rule_parser.tidying import titled
from webapp.rules.names import slug
from webapp.rules.units.abilities import TITLES

SLOTS["sort"] = r"((ranged|melee|psychic|ranged and melee|melee and ranged|\[[a-z -]{1,20}\]) ){0,2}"
SLOTS["but"] = (
    r" ‹excluding (\[?(extra attacks|psychic|torrent|pistol|blast|one shot|devastating wounds)\]? weapons|pistols)›"
)
SLOTS["arms"] = "<~sort>(weapons?|<~names>( weapons?)?)(<~but>)?"
SLOTS["weapons"] = (
    "(the |all |an? )?<~arms> (equipped by|of) <~party>(<~but>)?|(<~owner>) <~arms>|those"
    "( melee| ranged)? weapons|that weapon|such (a weapon|weapons)"
)
SLOTS["target"] = (
    "the closest( eligible)?( enemy)? (target|unit)(<~except>)?|your oath of moment target|(its|this "
    "(model|unit)'s) (quarry|prey|victim)"
    "|(<~party>|an? <~keys>|an? (enemy )?<~word> (enemy )?unit)(<~except>)?( (that |which )?<~state>)?(<~except>)?"
)


def _sort(text: str) -> Conditions:
    kinds = [kind for kind in ("ranged", "melee") if holds(kind, text)]
    abilities = [name for name in re.findall(r"\[([^\]]+)\]", text) if name != "psychic"]
    found = [*kinds[: len(kinds) % 2], *["psychic"] * holds("psychic", text)]
    return (*found, *(f"weapon with {titled(name)}" for name in abilities))


def arms(text: str) -> Conditions:
    """Reads an `<arms>`."""
    found = whole("<sort>(weapons?|<names>( weapons?)?)<but>?", text)
    if not found:
        raise Unread("it names weapons in a way that is not a stock one")
    conditions = [*_sort(found[1]), *_but(found[3])]
    if found[2]:
        names = re.split(r" ?(?:,|/| or | and ) ?(?:its )?", found[2])
        abilities = [TITLES.get(slug(name).replace("pistols", "pistol")) for name in names]
        if all(abilities):
            conditions.append(f"weapon with {'/'.join(filter(None, abilities))}")
        elif any(abilities) or any(name in ("bolt", "plasma", "flamer", "las") for name in names):
            raise Unread("it names a class of weapons that it does not define")
        else:
            # A plural in a sentence may be singular on the datasheet.
            forms = [form for name in names for form in (name, name.removesuffix("s"))]
            forms = [form.removesuffix(" profile") for form in forms]
            forms += [f"{names[-1]} {word}" for word in re.findall("weapons?$", text)]
            conditions.append(f"weapon {'/'.join(dict.fromkeys(map(titled, forms)))}")
    return tuple(conditions)


def _but(text: str | None) -> Conditions:
    name = re.sub(r" ‹excluding |[\[\]›]| weapons|(?<=pistol)s", "", text or "")
    return (f"not weapon with {titled(name)}",) if name else ()


def weapons(draft: Draft, text: str) -> tuple[Party, Conditions]:
    """Reads a `<weapons>`: whose they are, and which."""
    if text.startswith(("those ", "that weapon", "such ")):
        if not draft.weapons:
            raise Unread("it points back at weapons that it has not named")
        return draft.weapons
    if found := whole("(the |all |an? )?<arms> (equipped by|of) <party><but>?", text):
        owner, which = party(draft, found[2]), (*arms(found[1]), *_but(found[3]))
    elif found := whole("<owner> <arms>", text):
        owner, which = subject(draft, found[1]), arms(found[2])
    else:
        raise Unread("it names weapons in a way that is not a stock one")
    draft.weapons = owner._replace(conditions=(*owner.conditions, *draft.scope.conditions)), which
    return owner, which


def target(draft: Draft, text: str) -> tuple[Party, Conditions]:
    """Reads a `<target>`: whose unit it is, and what must be true of it."""
    if found := whole("<=the closest[a-z ]{1,30}|your oath of moment target><except>?", text):
        return ENEMY, (*conditions_of(draft, ENEMY, found[1]), *excluded(ENEMY, found[2]))
    if (name := text.rpartition(" ")[2]) in ("quarry", "prey", "victim"):
        if name not in draft.statuses:
            raise Unread("it depends on a status that another rule gives")
        draft.owed.discard(name)
        return draft.statuses[name], draft.statuses[name].conditions
    kinds = "(<party>|an? <keys>|an? (enemy )?<word> (enemy )?unit)"
    found = whole(kinds + "<except>?( (that |which )?<state>)?<except>?", text)
    if not found:
        raise Unread("it describes a target in a way that is not a stock one")
    who, keys, status, before, state, after = found.groups()
    more = (before or "") + (after or "")
    that, aimed, conditions = draft.that, ENEMY, of_enemy(keys or "")
    if status in draft.statuses:
        aimed = draft.statuses[status]
        draft.owed.discard(status)
    elif status:
        conditions = conditions_of(draft, ENEMY, status)
    elif who and holds("other", who):
        raise Unread("it describes a target in a way that is not a stock one")
    elif who in ("that unit", "it") and draft.enemy and draft.scope.attack == "made":
        aimed = draft.enemy
    elif who and not re.match("th|your|it|such", who) and not holds("friendly|from your army", who):
        conditions = of_enemy(who)
    elif who:
        aimed = party(draft, who)
    if aimed.side == "enemy":
        draft.that, conditions = that, (*aimed.conditions, *conditions)
    return aimed, (*conditions, *(conditions_of(draft, aimed, state) if state else ()), *excluded(aimed, more))


def _begin(draft: Draft, terse: bool = False) -> None:
    if draft.limited and not (draft.scope.span or terse):
        raise Unread("it is used on a single attack")
    if draft.gate.attack:
        raise Unread("it is unclear where its list ends")
    if draft.scope.attack:
        draft.scope = draft.outer._replace(span=draft.scope.span)
    draft.outer = draft.scope


def made_by(draft: Draft, attacker: Party, conditions: Conditions, terse: bool = False) -> None:
    _begin(draft, terse)
    if attacker.side == "enemy":
        draft.change_scope(attack="taken", party=attacker, target=None)
        draft.require("incoming", *conditions)
    else:
        draft.change_scope(attack="made", party=attacker, target=None)
        draft.require(*attacker.models, *conditions)


def aim(draft: Draft, text: str) -> None:
    aimed, conditions = target(draft, text)
    attacker = draft.scope.party
    if (aimed.side == "enemy") != (draft.scope.attack == "made"):
        raise Unread("it is unclear who attacks whom")
    if aimed.side == "enemy":
        draft.change_scope(target=aimed)
    else:
        draft.change_scope(party=aimed)
        conditions = (*conditions, *(attacker.conditions if attacker else ()), *aimed.models)
    draft.require(*conditions)


@clause("each time <party>( that <predicate>)? makes? an? <sort>attack( with (an?|its|their|<~owner>) <arms>)?")
def _makes(draft: Draft, who: str, state: str | None, sort: str, using: str | None) -> None:
    attacker = ENEMY if who == "a model" else subject(draft, who)
    if state and "this «transport»" in state:
        raise Unread("it does not say which units the transport carries")
    conditions = conditions_of(draft, attacker, state) if state else ()
    made_by(draft, attacker, (*_sort(sort), *conditions, *(arms(using) if using else ())))


@clause("(that targets?|targets|is allocated to|that is made against|against|targeting) <target>")
def _that_targets(draft: Draft, text: str) -> None:
    if not draft.scope.attack or draft.trailing or draft.earlier is draft.scope:
        raise Unread("it names a target for no attack")
    aim(draft, text)


@clause("with (an?|its|their) <arms>")
def _with_weapon(draft: Draft, using: str) -> None:
    if not draft.scope.attack or draft.trailing:
        raise Unread("it names a weapon for no attack")
    draft.require(*arms(using))


@clause("each time <party> targets <target> with (an? <sort>attack|(an?|its) <arms>)")
def _targets_with(draft: Draft, who: str, text: str, sort: str | None, using: str | None) -> None:
    _makes(draft, who, None, sort or "", using)
    aim(draft, text)


@clause(
    "each time an attack (is made with <weapons>|made with <weapons>(?= targets))", "each time <weapons>()(?= targets)"
)
def _made_with(draft: Draft, *which: str | None) -> None:
    owner, conditions = weapons(draft, next(filter(None, which)))
    made_by(draft, owner, conditions)


@clause("each time an? <sort>attack (is )?made by <party>")
def _made_by(draft: Draft, sort: str, who: str) -> None:
    _makes(draft, who, None, sort, None)


@clause("scores a critical <=hit|wound>")
def _scores(draft: Draft, roll: str) -> None:
    if draft.scope.attack != "made" or draft.acted:
        raise Unread("it speaks of an attack without saying which")
    draft.require(f"on critical {roll}")


@clause(f"{IF} (that attack|it) (is|was) made with (an?|its) <arms>")
def _if_made_with(draft: Draft, word: str, using: str) -> None:
    draft.recall_attack()
    provide(draft, word, arms(using))


SLOTS["damage"] = "with (an unmodified|a) damage stat of 1"


def of_damage(text: str | None) -> Conditions:
    return (f"{'unmodified ' * holds('unmodified', text)}damage 1",) if text else ()


@clause("each time an? <sort>attack( <damage>)? <=targets|is made against|is allocated to> <party>")
def _takes(draft: Draft, sort: str, damage: str | None, verb: str, who: str) -> None:
    defender = subject(draft, who)
    _begin(draft)
    draft.require(*of_damage(damage))
    if defender.side == "enemy":
        if not defender.marked:
            raise Unread("it does not say whose attacks it means")
        draft.change_scope(attack="made", party=Party("friend"), target=defender)
        draft.require(*_sort(sort), *defender.conditions)
        return
    draft.change_scope(attack="taken", party=defender, target=None)
    draft.require("allocated" if "allocated" in verb else "incoming", *_sort(sort), *defender.models)


@clause(f"{IF} (that attack|such an attack|the attack|it) (targets|targeted|is made against) <target>")
def _if_targets(draft: Draft, word: str, text: str) -> None:
    draft.recall_attack()
    aimed, conditions = target(draft, text)
    if aimed.side != "enemy" or draft.scope.attack != "made":
        raise Unread("it is unclear who attacks whom")
    provide(draft, word, conditions)


@clause("(while|each time) targeting <target>")
def _while_targeting(draft: Draft, text: str) -> None:
    scope, draft.scope = draft.scope, draft.scope._replace(attack="made")
    aimed, conditions = target(draft, text)
    draft.scope = scope
    if aimed.side != "enemy":
        raise Unread("it changes the enemy’s weapons")
    provide(draft, "if", conditions)


SLOTS["attacks"] = "((<~owner>) )?<~sort>attacks( made by <~party>)?( that targets? <~target>)?"


def terse_attacks(draft: Draft, text: str) -> None:
    """Reads an `<attacks>`, the subject of 11th edition's "... attacks have"."""
    found = compiled("(<owner> )?<sort>attacks( made by <party>)?( that targets? <target>)?").fullmatch(text)
    if not found or not (found[1] or found[3] or found[4]):
        raise Unread("it does not say whose attacks it means")
    owner = found[1] or found[3]
    made_by(draft, subject(draft, owner) if owner else ENEMY, _sort(found[2]), terse=True)
    if found[4]:
        aim(draft, found[4])
