"""Which attacks and weapons a sentence is about."""

import re

from webapp.rule_parser.draft import Conditions, Draft, UnitRef
from webapp.rule_parser.grammar import SLOTS, CannotParse, clause, compiled, full_match, has_word
from webapp.rule_parser.if_clauses import IF, add_conditions
from webapp.rule_parser.normalising import titled
from webapp.rule_parser.noun_phrases import ENEMY, of_enemy, parse_ref, subject
from webapp.rule_parser.predicates import conditions_of, excluded
from webapp.rules.names import slug
from webapp.rules.units.abilities import TITLES

SLOTS["kind"] = r"((ranged|melee|psychic|ranged and melee|melee and ranged|\[[a-z -]{1,20}\]) ){0,2}"
SLOTS["but"] = (
    r" ‹excluding (\[?(extra attacks|psychic|torrent|pistol|blast|one shot|devastating wounds)\]? weapons|pistols)›"
)
SLOTS["weapon_kind"] = "<~kind>(weapons?|<~names>( weapons?)?)(<~but>)?"
SLOTS["weapons"] = (
    "(the |all |an? )?<~weapon_kind> (equipped by|of) <~ref>(<~but>)?|(<~owner>) <~weapon_kind>|those"
    "( melee| ranged)? weapons|that weapon|such (a weapon|weapons)"
)
SLOTS["target"] = (
    "the closest( eligible)?( enemy)? (target|unit)(<~except>)?|your oath of moment target|(its|this "
    "(model|unit)'s) (quarry|prey|victim)"
    "|(<~ref>|an? <~keys>|an? (enemy )?<~word> (enemy )?unit)(<~except>)?( (that |which )?<~state>)?(<~except>)?"
)


def _attack_kind(text: str) -> Conditions:
    kinds = [kind for kind in ("ranged", "melee") if has_word(kind, text)]
    abilities = [name for name in re.findall(r"\[([^\]]+)\]", text) if name != "psychic"]
    found = [*kinds[: len(kinds) % 2], *["psychic"] * has_word("psychic", text)]
    return (*found, *(f"weapon with {titled(name)}" for name in abilities))


def weapon_kind(text: str) -> Conditions:
    """Reads an `<weapon_kind>`."""
    found = full_match("<kind>(weapons?|<names>( weapons?)?)<but>?", text)
    if not found:
        raise CannotParse("it names weapons in a way that is not a stock one")
    conditions = [*_attack_kind(found[1]), *_but(found[3])]
    if found[2]:
        names = re.split(r" ?(?:,|/| or | and ) ?(?:its )?", found[2])
        abilities = [TITLES.get(slug(name).replace("pistols", "pistol")) for name in names]
        if all(abilities):
            conditions.append(f"weapon with {'/'.join(filter(None, abilities))}")
        elif any(abilities) or any(name in ("bolt", "plasma", "flamer", "las") for name in names):
            raise CannotParse("it names a class of weapons that it does not define")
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


def weapons(draft: Draft, text: str) -> tuple[UnitRef, Conditions]:
    """Reads a `<weapons>`: whose they are, and which."""
    if text.startswith(("those ", "that weapon", "such ")):
        if not draft.weapons:
            raise CannotParse("it points back at weapons that it has not named")
        return draft.weapons
    if found := full_match("(the |all |an? )?<weapon_kind> (equipped by|of) <ref><but>?", text):
        owner, which = parse_ref(draft, found[2]), (*weapon_kind(found[1]), *_but(found[3]))
    elif found := full_match("<owner> <weapon_kind>", text):
        owner, which = subject(draft, found[1]), weapon_kind(found[2])
    else:
        raise CannotParse("it names weapons in a way that is not a stock one")
    draft.weapons = owner._replace(conditions=(*owner.conditions, *draft.scope.conditions)), which
    return owner, which


def target(draft: Draft, text: str) -> tuple[UnitRef, Conditions]:
    """Reads a `<target>`: whose unit it is, and what must be true of it."""
    if found := full_match("<=the closest[a-z ]{1,30}|your oath of moment target><except>?", text):
        return ENEMY, (*conditions_of(draft, ENEMY, found[1]), *excluded(ENEMY, found[2]))
    if (name := text.rpartition(" ")[2]) in ("quarry", "prey", "victim"):
        if name not in draft.statuses:
            raise CannotParse("it depends on a status that another rule gives")
        draft.pending.discard(name)
        return draft.statuses[name], draft.statuses[name].conditions
    kinds = "(<ref>|an? <keys>|an? (enemy )?<word> (enemy )?unit)"
    found = full_match(kinds + "<except>?( (that |which )?<state>)?<except>?", text)
    if not found:
        raise CannotParse("it describes a target in a way that is not a stock one")
    who, keys, status, before, state, after = found.groups()
    more = (before or "") + (after or "")
    that, aimed, conditions = draft.that, ENEMY, of_enemy(keys or "")
    if status in draft.statuses:
        aimed = draft.statuses[status]
        draft.pending.discard(status)
    elif status:
        conditions = conditions_of(draft, ENEMY, status)
    elif who and has_word("other", who):
        raise CannotParse("it describes a target in a way that is not a stock one")
    elif who in ("that unit", "it") and draft.enemy and draft.scope.attack == "made":
        aimed = draft.enemy
    elif who and not re.match("th|your|it|such", who) and not has_word("friendly|from your army", who):
        conditions = of_enemy(who)
    elif who:
        aimed = parse_ref(draft, who)
    if aimed.side == "enemy":
        draft.that, conditions = that, (*aimed.conditions, *conditions)
    return aimed, (*conditions, *(conditions_of(draft, aimed, state) if state else ()), *excluded(aimed, more))


def _begin(draft: Draft, terse: bool = False) -> None:
    if draft.limited and not (draft.scope.duration or terse):
        raise CannotParse("it is used on a single attack")
    if draft.base_scope.attack:
        raise CannotParse("it is unclear where its list ends")
    if draft.scope.attack:
        draft.scope = draft.outer._replace(duration=draft.scope.duration)
    draft.outer = draft.scope


def made_by(draft: Draft, attacker: UnitRef, conditions: Conditions, terse: bool = False) -> None:
    _begin(draft, terse)
    if attacker.side == "enemy":
        draft.change_scope(attack="taken", ref=attacker, target=None)
        draft.require("incoming", *conditions)
    else:
        draft.change_scope(attack="made", ref=attacker, target=None)
        draft.require(*attacker.models, *conditions)


def set_target(draft: Draft, text: str) -> None:
    aimed, conditions = target(draft, text)
    attacker = draft.scope.ref
    if (aimed.side == "enemy") != (draft.scope.attack == "made"):
        raise CannotParse("it is unclear who attacks whom")
    if aimed.side == "enemy":
        draft.change_scope(target=aimed)
    else:
        draft.change_scope(ref=aimed)
        conditions = (*conditions, *(attacker.conditions if attacker else ()), *aimed.models)
    draft.require(*conditions)


@clause("each time <ref>( that <predicate>)? makes? an? <kind>attack( with (an?|its|their|<~owner>) <weapon_kind>)?")
def _makes(draft: Draft, who: str, state: str | None, kind: str, using: str | None) -> None:
    attacker = ENEMY if who == "a model" else subject(draft, who)
    if state and "this «transport»" in state:
        raise CannotParse("it does not say which units the transport carries")
    conditions = conditions_of(draft, attacker, state) if state else ()
    made_by(draft, attacker, (*_attack_kind(kind), *conditions, *(weapon_kind(using) if using else ())))


@clause("(that targets?|targets|is allocated to|that is made against|against|targeting) <target>")
def _that_targets(draft: Draft, text: str) -> None:
    if not draft.scope.attack or draft.trailing or draft.last_scope is draft.scope:
        raise CannotParse("it names a target for no attack")
    set_target(draft, text)


@clause("with (an?|its|their) <weapon_kind>")
def _with_weapon(draft: Draft, using: str) -> None:
    if not draft.scope.attack or draft.trailing:
        raise CannotParse("it names a weapon for no attack")
    draft.require(*weapon_kind(using))


@clause("each time <ref> targets <target> with (an? <kind>attack|(an?|its) <weapon_kind>)")
def _targets_with(draft: Draft, who: str, text: str, kind: str | None, using: str | None) -> None:
    _makes(draft, who, None, kind or "", using)
    set_target(draft, text)


@clause(
    "each time an attack (is made with <weapons>|made with <weapons>(?= targets))", "each time <weapons>()(?= targets)"
)
def _made_with(draft: Draft, *which: str | None) -> None:
    owner, conditions = weapons(draft, next(filter(None, which)))
    made_by(draft, owner, conditions)


@clause("each time an? <kind>attack (is )?made by <ref>")
def _made_by(draft: Draft, kind: str, who: str) -> None:
    _makes(draft, who, None, kind, None)


@clause("scores a critical <=hit|wound>")
def _scores(draft: Draft, roll: str) -> None:
    if draft.scope.attack != "made" or draft.has_change:
        raise CannotParse("it speaks of an attack without saying which")
    draft.require(f"on critical {roll}")


@clause(f"{IF} (that attack|it) (is|was) made with (an?|its) <weapon_kind>")
def _if_made_with(draft: Draft, word: str, using: str) -> None:
    draft.recall_attack()
    add_conditions(draft, word, weapon_kind(using))


SLOTS["damage"] = "with (an unmodified|a) damage stat of 1"


def of_damage(text: str | None) -> Conditions:
    return (f"{'unmodified ' * has_word('unmodified', text)}damage 1",) if text else ()


@clause("each time an? <kind>attack( <damage>)? <=targets|is made against|is allocated to> <ref>")
def _takes(draft: Draft, kind: str, damage: str | None, verb: str, who: str) -> None:
    defender = subject(draft, who)
    _begin(draft)
    draft.require(*of_damage(damage))
    if defender.side == "enemy":
        if not defender.marked:
            raise CannotParse("it does not say whose attacks it means")
        draft.change_scope(attack="made", ref=UnitRef("friend"), target=defender)
        draft.require(*_attack_kind(kind), *defender.conditions)
        return
    draft.change_scope(attack="taken", ref=defender, target=None)
    draft.require("allocated" if "allocated" in verb else "incoming", *_attack_kind(kind), *defender.models)


@clause(f"{IF} (that attack|such an attack|the attack|it) (targets|targeted|is made against) <target>")
def _if_targets(draft: Draft, word: str, text: str) -> None:
    draft.recall_attack()
    aimed, conditions = target(draft, text)
    if aimed.side != "enemy" or draft.scope.attack != "made":
        raise CannotParse("it is unclear who attacks whom")
    add_conditions(draft, word, conditions)


@clause("(while|each time) targeting <target>")
def _while_targeting(draft: Draft, text: str) -> None:
    scope, draft.scope = draft.scope, draft.scope._replace(attack="made")
    aimed, conditions = target(draft, text)
    draft.scope = scope
    if aimed.side != "enemy":
        raise CannotParse("it changes the enemy’s weapons")
    add_conditions(draft, "if", conditions)


SLOTS["attacks"] = "((<~owner>) )?<~kind>attacks( made by <~ref>)?( that targets? <~target>)?"


def terse_attacks(draft: Draft, text: str) -> None:
    """Reads an `<attacks>`, the subject of 11th edition's "... attacks have"."""
    found = compiled("(<owner> )?<kind>attacks( made by <ref>)?( that targets? <target>)?").fullmatch(text)
    if not found or not (found[1] or found[3] or found[4]):
        raise CannotParse("it does not say whose attacks it means")
    owner = found[1] or found[3]
    made_by(draft, subject(draft, owner) if owner else ENEMY, _attack_kind(found[2]), terse=True)
    if found[4]:
        set_target(draft, found[4])
