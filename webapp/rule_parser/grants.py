"""What a rule grants with "has" or "have": abilities, saves, keywords and 11th edition's "+1 S"."""

import re

from webapp.rule_parser.attacks import of_damage, terse_attacks
from webapp.rule_parser.characteristics import (
    Holder,
    alter,
    leave_attack,
    of_attack,
    of_weapons,
    set_to,
    stats_in,
)
from webapp.rule_parser.draft import Conditions, Draft, UnitRef
from webapp.rule_parser.grammar import SLOTS, CannotParse, Phrases, any_of, clause, has_word
from webapp.rule_parser.normalising import titled
from webapp.rule_parser.noun_phrases import keywords, subject
from webapp.rules.units.abilities import parse_ability

grant: Phrases[None] = Phrases()
"""Each function takes the draft, the holder, then its slots."""

_OF_UNITS = {
    "deep strike": "Changes deployment",
    "«?infiltrators»?": "Changes deployment",
    'scouts \\d{1,2}"': "Changes deployment",
    'lone operative( \\d{1,2}")?': "Limits who can target it",
    '[+-]\\d{1,2}" detection range': "Changes visibility",
}
SLOTS["source_kind"] = "mortal wounds|(psychic|ranged|melee) attacks?|that attack|attacks <~damage>"
SLOTS["against"] = "( ability)? against <~source_kind>(,? (and|or) (against )?<~source_kind>)?"
SLOTS["ability"] = r"\[[^\[\]]{1,60}\]"


def _ability(text: str) -> str:
    try:
        return str(parse_ability(text)).lower()
    except ValueError:
        raise CannotParse("it gives a weapon ability that is not a core one") from None


@grant("<ability>")
def _weapon_ability(draft: Draft, holder: Holder, text: str) -> None:
    name, _, targets = _ability(text).partition(": ")
    wanted = "/".join(map(titled, targets.removeprefix("non-").split("/")))
    only = (f"against {'not ' * targets.startswith('non-')}{wanted}",) if targets else ()
    draft.add(holder[0], (*holder[1], *only), name)


@grant("(that|the selected|the chosen) ability")
def _chosen(draft: Draft, holder: Holder) -> None:
    if not draft.choices:
        raise CannotParse("it points back at an ability that it has not named")
    draft.pending.discard("choice")
    for name in draft.choices:
        draft.add(holder[0], (*holder[1], f"with {name}"), name.lower())


SLOTS["abilities"] = "<~ability>( ability)?((,|,? or|;)? (the )?<~ability>( ability)?){1,4}"


@clause("(you can )?select (either |one of the following (weapon )?abilities: )?(the )?<abilities>( abilities)?")
def _choose(draft: Draft, text: str) -> None:
    draft.pending.add("choice")
    for name in re.findall(r"\[[^\]]+\]", text):
        draft.choice(titled(_ability(name)))
    draft.base_scope = draft.scope


def _defend(draft: Draft, holder: Holder, change: str, against: str | None = None) -> None:
    owner, conditions = holder
    if owner.side == "enemy" or draft.scope.attack == "made":
        raise CannotParse("it gives a defence to the enemy or to an attack")
    kinds = re.findall("mortal|psychic|ranged|melee", against or "")
    kinds += of_damage(against if against and "damage" in against else None)
    limited: Conditions = (" or ".join(kinds),) if kinds else ()
    draft.add(owner, (*conditions, *limited), change)


@grant("feel no pain <n>\\+<against>?")
def _feel_no_pain(draft: Draft, holder: Holder, face: str, against: str | None) -> None:
    _defend(draft, holder, f"feel no pain {face}+", against)


@grant("<n>\\+ (invulnerable save|insv)<against>?", "(invulnerable save|insv) of <n>\\+<against>?")
def _invuln(draft: Draft, holder: Holder, face: str, against: str | None) -> None:
    _defend(draft, holder, f"invuln {face}+", against)


@grant("«?<=stealth>»?(?!»? keyword)", "benefit of <=cover>( against (that attack|ranged attacks))?")
def _stealth_or_cover(draft: Draft, holder: Holder, change: str) -> None:
    _defend(draft, holder, change)


@grant("fights first")
def _fights_first(draft: Draft, holder: Holder) -> None:
    _defend(draft, holder, "fights first")


@grant("<keys> keywords?")
def _keyword(draft: Draft, holder: Holder, keys: str) -> None:
    for keyword in re.split("[/+]", keywords(keys)):
        _defend(draft, holder, f"gain {keyword}")


@grant("<stat> stat of <value>")
def _stat_of(draft: Draft, holder: Holder, stat: str, value: str) -> None:
    set_to(draft, holder, [stat], value)


@grant("<=[+-]\\d> to <=hit|wound|hit and wound|hit rolls and wound> rolls?")
def _to_roll(draft: Draft, holder: Holder, amount: str, rolls: str) -> None:
    draft.add(*holder, *(f"{amount} to {roll}" for roll in re.findall("hit|wound", rolls)))


SLOTS["shorts"] = "<~short>((,| and|/) ?(?!an? )<~short>){0,3}"


@grant('<=[+-]\\d{1,2}>"? (to )?<shorts>')
def _terse_stat(draft: Draft, holder: Holder, amount: str, stats: str) -> None:
    alter(draft, holder, stats_in(stats), f"{amount} {{}}")


for _pattern, _summary in _OF_UNITS.items():
    grant(_pattern)(lambda draft, holder, summary=_summary: draft.summarise(summary))

_ARTICLE = "(the |an? )?"
SLOTS["grant"] = f"{_ARTICLE}({any_of(grant.meanings)})( abilit(y|ies))?"
SLOTS["grants"] = "<~grant>((,|,? and|\\.|;)? <~grant>){0,5}"
_HAVE = "(also )?(has|have|gains?):?"


def give(draft: Draft, holder: Holder, text: str) -> None:
    place = 0
    while place < len(text):
        joint = re.compile(r"(?: abilit(?:y|ies))?[,.;]?(?: and)? ?").match(text, place)
        place = joint.end() if joint else place
        article = re.compile("the (?!selected|chosen)|an? ").match(text, place)
        if place < len(text):
            if not (found := grant.longest(text, article.end() if article else place)):
                raise CannotParse("it gives something that is not a stock gift")
            found[1](draft, holder, *found[0].groups())
            place = found[0].end()


@clause(f"<ref> {_HAVE} <grants>")
def _unit_has(draft: Draft, who: str, grants: str) -> None:
    if "[" in grants or has_word("hit|wound", grants):
        if who != "it":
            raise CannotParse("it gives a unit what only a weapon can have")
        return _attack_has(draft, grants)
    if not has_word("that attack", grants):
        leave_attack(draft)
    owner = subject(draft, who)
    return give(draft, (owner, owner.models), grants)


@clause(f"<weapons> {_HAVE} <grants>")
def _weapons_have(draft: Draft, which: str, grants: str) -> None:
    give(draft, of_weapons(draft, which), grants)


@clause(f"(that attack|those attacks) {_HAVE} <grants>")
def _attack_has(draft: Draft, grants: str) -> None:
    give(draft, of_attack(draft), grants)


@clause(f"<attacks>( with a s <=greater|less> than <~owner> t)? {_HAVE} <grants>")
def _attacks_have(draft: Draft, attacks: str, relation: str | None, grants: str) -> None:
    terse_attacks(draft, attacks)
    if relation:
        draft.require(f"strength {'>' if relation == 'greater' else '<'} toughness")
    give(draft, of_attack(draft), grants)


@clause("<attacks>(?= can[ :])")
def _attacks_can(draft: Draft, attacks: str) -> None:
    terse_attacks(draft, attacks)


@clause("(it|that enemy unit|that unit|models in that (enemy )?unit) cannot have the benefit of cover")
def _no_cover(draft: Draft) -> None:
    if not draft.enemy:
        raise CannotParse("it points back at a unit that it has not named")
    draft.add(draft.enemy, ("ranged",), "ignores cover")


@clause("the target (does not|cannot) have the benefit of cover( against that attack)?")
def _no_cover_now(draft: Draft) -> None:
    draft.add(of_attack(draft)[0], ("ranged",), "ignores cover")


@clause(f"other «character» models attached to (that|this) unit {_HAVE} <grants>")
def _other_characters(draft: Draft, grants: str) -> None:
    give(draft, (subject(draft, "that unit"), ("models Character", "not this model")), grants)


@clause(
    "each time a ranged attack is allocated to a model, if that model is not fully visible to (every model in )?the "
    "attacking unit because of this <~key>( model)?, that model has the benefit of cover against that attack"
)
def _screens(draft: Draft) -> None:
    draft.add(UnitRef("friend"), (draft.switch("The unit is partly hidden behind it"), "not own unit"), "cover")
