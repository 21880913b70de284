"""The changes of the notation: how each is written, and how it reads on the page.

Added dice, as in `+D3 attacks`, are rolled for each weapon. An extra weapon without a range always reaches. Majority
Toughness is the highest in a tie. A model condition on a pool of mortal wounds limits who is counted.
"""

import re

from webapp.rules.names import did_you_mean, rule_slug, slug
from webapp.rules.notation import exchange_forms, mortal_forms
from webapp.rules.notation.conditions import NAME
from webapp.rules.notation.effects import Change, Role
from webapp.rules.notation.forms import DICE, MOST, PER, ChangeForm, read_count, read_dice
from webapp.rules.notation.states import STATES
from webapp.rules.units.abilities import TITLES, parse_ability

_ATTACK_STATS = ("skill", "attacks", "strength", "ap", "damage")
_MODEL_STATS = ("toughness", "wounds", "save")
_STAT = "|".join((*_ATTACK_STATS, *_MODEL_STATS, "leadership"))
_LABELS = {"skill": "BS/WS", "ap": "AP"}
_ROLLS = {"hit": "hit roll", "wound": "wound roll", "save": "save", "damage": "Damage roll", "attacks": "Attacks roll"}
_MODIFIED = {"hit": "hit roll", "wound": "wound roll", "all": "roll and weapon"}
_COUNTS_AS = {
    "charged": "having charged",
    "was-charged": "having been charged",
    "advanced": "having advanced",
    "fell-back": "having fallen back",
    "disembarked": "having disembarked",
    "arrived": "set up this turn",
    "battle-shocked": "Battle-shocked",
    "cover": "in cover",
    "synapse-range": "in Synapse range",
    "warlord": "the Warlord",
}
_ROLL = "|".join(_ROLLS)


def _label(stat: str) -> str:
    return _LABELS.get(stat, stat.capitalize())


def _role(stat: str) -> Role:
    return "unit" if stat == "leadership" else "defence" if stat in _MODEL_STATS else "attack"


def _add(sign: str, amount: str, enemy: str | None, stat: str, per: str | None, most: str | None) -> Change:
    dice = read_dice(amount)
    if dice.number and (sign == "-" or per or stat not in ("attacks", "strength", "damage")):
        raise ValueError("dice can only be added to attacks, strength or damage, and not per anything")
    if enemy and _role(stat) == "attack":
        raise ValueError("write “incoming” before the colon to change the enemy’s attacks")
    words = f"{'the enemy has ' if enemy else ''}{sign}{dice} {_label(stat)}"
    return Change(
        "add",
        stat,
        0 if dice.number else int(sign + amount),
        _role(stat),
        dice if dice.number else None,
        per=read_count(per),
        limit=int(most) if most else None,
        on_enemy=bool(enemy),
        words=words + (f" per {per}" if per else "") + (f" (at most {most})" if most else ""),
    )


def _set(enemy: str | None, stat: str, minus: str, amount: str) -> Change:
    dice = read_dice(amount)
    if dice.number and stat not in ("attacks", "strength", "damage"):
        raise ValueError(f"{stat} cannot be set to dice")
    if bool(minus) != (stat == "ap" and dice.bonus > 0):
        raise ValueError("only AP is negative, as in ap = -2")
    if enemy and _role(stat) == "attack":
        raise ValueError("write “incoming” before the colon to change the enemy’s attacks")
    plus = "+" if stat in ("skill", "save", "leadership") else ""
    words = f"{'the enemy’s ' if enemy else ''}{_label(stat)} becomes {minus}{dice}{plus}"
    return Change("set", stat, dice.bonus, _role(stat), dice, on_enemy=bool(enemy), words=words)


def _add_range(inches: str, least: str | None) -> Change:
    words = f"{inches}″ Range{f' ({least}″ at least)' if least else ''}"
    return Change("add", "range", int(inches), limit=int(least) if least else None, words=words)


def _reroll(verb: str, roll: str, words: str, number: int = 0) -> Change:
    return Change(verb, roll, number, "defence" if roll == "save" else "attack", words=words)


def _reroll_leadership(rule: str | None) -> Change:
    words = f"re-roll Leadership tests{f' for {rule}' if rule else ''}"
    return Change("reroll-leadership", "leadership", role="unit", text=rule_slug(rule or ""), words=words)


def _lose(name: str) -> Change:
    if slug(name) in TITLES:
        return Change("lose", slug(name), words=f"loses {name.title()}")
    if not name[0].isupper():
        hint = did_you_mean(name, TITLES.values())
        raise ValueError(f"“{name}” is not a weapon ability, and a keyword starts with a capital.{hint}")
    return Change("keyword", slug(name), -1, "unit", words=f"loses the {name} keyword")


WEAPON_LINE = re.compile(
    rf"([^(]+) \((melee|ranged|ranged \d{{1,3}}) A{DICE} (?:([2-6])\+|N/A) S{DICE} AP(0|-[1-6]) D{DICE}(?: ([^)]+))?\)"
)


def _extra_weapon(text: str) -> Change:
    found = WEAPON_LINE.fullmatch(text)
    if not found:
        raise ValueError("write a weapon as in “Spike (ranged 12 A3 3+ S5 AP-1 DD3 Blast; Assault)”")
    for ability in found[8].split(";") if found[8] else ():
        parse_ability(ability)
    name, kind, attacks, skill, strength, ap, damage, abilities = found.groups()
    hits = f"hits on {skill}+" if skill else "hits automatically"
    profile = (
        f"{kind}{'″' * kind[-1].isdigit()}, Attacks {attacks}, {hits}, Strength {strength}, AP {ap}, Damage {damage}"
    )
    return Change(
        "weapon", text=text, words=f"also attacks with {name} ({'; '.join(filter(None, (profile, abilities)))})"
    )


def _say(example: str, verb: str, stat: str = "", role: Role = "attack", words: str = "") -> ChangeForm:
    """A form with one number in it at most, which is `2` to `6` in the example."""
    pattern = re.sub(r"[2-6]", r"([1-6])", re.escape(example), count=1)

    def build(number: str = "0") -> Change:
        said = words.format(number) or re.sub("[2-6]", number, example, count=1)
        return Change(verb, stat, int(number), role, words=said)

    return ChangeForm(example, pattern, build)


FORMS = (
    ChangeForm(
        "+1 to hit", r"([+-][1-6]) to (hit|wound)", lambda n, roll: Change("add", roll, int(n), words=f"{n} to {roll}")
    ),
    ChangeForm(
        "+1 to save",
        r"([+-][1-6]) to save",
        lambda n: Change("add", "save-roll", int(n), "defence", words=f"{n} to saving throws"),
    ),
    ChangeForm(
        "+1 to armour save",
        r"([+-][1-6]) to armour save",
        lambda n: Change("add", "armour-roll", int(n), "defence", words=f"{n} to armour saving throws"),
    ),
    ChangeForm(
        "+1 save (3+ at best)",
        r"\+(\d) save \(([2-6])\+ at best\)",
        lambda n, best: Change("add", "save", int(n), "defence", limit=int(best), words=f"+{n} Save ({best}+ at best)"),
    ),
    ChangeForm("+6 range", r"([+-]\d{1,2}) range(?: \((\d{1,2}) at least\))?", _add_range),
    ChangeForm(
        "range = 18", r"range = ([1-9]\d?)", lambda n: Change("set", "range", int(n), words=f"Range becomes {n}″")
    ),
    ChangeForm("+1 strength", rf"([+-]){DICE} (enemy )?({_STAT}){PER}{MOST}", _add),
    ChangeForm("attacks = 6", rf"(enemy )?({_STAT}) = (-?){DICE}\+?", _set),
    ChangeForm(
        "halve damage",
        "halve (attacks|strength|damage)",
        lambda stat: Change("divide", stat, 2, words=f"{_label(stat)} is halved"),
    ),
    ChangeForm(
        "double attacks",
        "(double|triple) (attacks|strength|damage)",
        lambda how, stat: Change("multiply", stat, 2 + (how == "triple"), words=f"{_label(stat)} is {how}d"),
    ),
    ChangeForm(
        "re-roll hits", "re-roll (hit|wound|save)s", lambda roll: _reroll("reroll", roll, f"re-roll {_ROLLS[roll]}s", 6)
    ),
    ChangeForm(
        "re-roll damage",
        "re-roll (damage|attacks)",
        lambda roll: _reroll("reroll", roll, f"re-roll {_ROLLS[roll]}s", 6),
    ),
    ChangeForm(
        "re-roll hit 1s",
        f"re-roll ({_ROLL}) 1s",
        lambda roll: _reroll("reroll", roll, f"re-roll {_ROLLS[roll]}s of 1", 1),
    ),
    ChangeForm(
        "re-roll hit 1-2",
        "re-roll (hit|wound|save) 1-([2-5])",
        lambda roll, n: _reroll("reroll", roll, f"re-roll {_ROLLS[roll]}s of 1-{n}", int(n)),
    ),
    ChangeForm(
        "re-roll one hit",
        f"re-roll one ({_ROLL})",
        lambda roll: _reroll("reroll-one", roll, f"re-roll one {_ROLLS[roll]}"),
    ),
    ChangeForm(
        "re-roll 3 hits",
        "re-roll ([2-6]) (hit|wound|save)s",
        lambda n, roll: _reroll("reroll-one", roll, f"re-roll {n} {_ROLLS[roll]}s")._replace(limit=int(n)),
    ),
    ChangeForm(
        "re-roll invuln 1s",
        "re-roll invuln 1s",
        lambda: Change("reroll", "invuln", 1, "defence", words="re-roll invulnerable saves of 1"),
    ),
    ChangeForm(
        "re-roll one damage die",
        "re-roll one (damage|attacks) die",
        lambda roll: _reroll("reroll-die", roll, f"re-roll one die of one {_ROLLS[roll]}"),
    ),
    ChangeForm(
        "no hit re-rolls",
        "no (hit|wound|damage) re-rolls",
        lambda roll: Change("no-reroll", roll, words=f"{_ROLLS[roll]}s cannot be re-rolled"),
    ),
    ChangeForm(
        "one hit is 6",
        f"one ({_ROLL}) is ([1-6])",
        lambda roll, n: _reroll("preset", roll, f"one {_ROLLS[roll]} is a {n} without rolling", int(n)),
    ),
    ChangeForm(
        "one failed hit becomes 6",
        "one failed (hit|wound|save) becomes ([1-6])",
        lambda roll, n: _reroll("mend", roll, f"one failed {_ROLLS[roll]} becomes a {n}", int(n)),
    ),
    ChangeForm(
        "one low damage becomes 6",
        "one low damage becomes ([1-6])",
        lambda n: _reroll("mend", "damage", f"one low Damage roll becomes a {n}", int(n)),
    ),
    _say("hits are critical on 5+", "critical", "hit"),
    _say("wounds are critical on 5+", "critical", "wound"),
    _say("successful hits are critical on 5+", "critical-if-successful", "hit"),
    _say("successful wounds are critical on 5+", "critical-if-successful", "wound"),
    _say("always hits", "automatic", "hit", words="hits automatically"),
    _say("always wounds", "automatic", "wound", words="wounds automatically"),
    _say("hits on 2+", "succeeds", "hit", words="an unmodified {}+ always hits"),
    _say("wounds on 2+", "succeeds", "wound", words="an unmodified {}+ always wounds"),
    ChangeForm(
        "hit rolls of 1-3 fail",
        "(hit|wound) rolls of 1-([2-5]) fail",
        lambda roll, n: Change("fails", roll, int(n), words=f"unmodified {roll} rolls of 1-{n} fail"),
    ),
    _say("overwatch hits on 5+", "overwatch", "hit", words="Overwatch hits on {}+"),
    ChangeForm(
        "ignore hit modifiers",
        f"ignore (hit|wound|all|{'|'.join(_ATTACK_STATS)}) modifiers",
        lambda stat: Change("ignore", stat, words=f"ignores harmful {_MODIFIED.get(stat) or _label(stat)} modifiers"),
    ),
    ChangeForm(
        "ignore toughness modifiers",
        "ignore (toughness|save) modifiers",
        lambda stat: Change("ignore", stat, role="defence", words=f"ignores harmful {_label(stat)} modifiers"),
    ),
    _say("no engaged penalty", "no-penalty", "engaged", words="no penalty to hit for being engaged"),
    _say("no indirect penalty", "no-penalty", "indirect", words="no penalty to hit for indirect fire"),
    _say("blast while engaged", "blast-engaged", words="Blast may target a unit that only this one is engaged with"),
    _say("ignores invuln", "ignores-invuln", words="allows no invulnerable save"),
    _say("ignores feel no pain", "ignores-feel-no-pain", words="allows no Feel No Pain"),
    _say("blast counts at most 4 models", "blast-models", words="Blast counts {} models at most"),
    ChangeForm("lose heavy", "lose (.+)", _lose),
    ChangeForm(
        "+1 rapid fire",
        r"\+(\d) (rapid fire|sustained hits|melta|blast|cleave)",
        lambda n, name: Change("raise", slug(name), int(n), words=f"+{n} to {name.title()}"),
    ),
    ChangeForm("extra weapon Spike (ranged 12 A3 3+ S5 AP-1 D2 Blast; Assault)", "extra weapon (.+)", _extra_weapon),
    _say("cannot attack", "cannot-attack", words="makes no attacks"),
    _say("feel no pain 5+", "feel-no-pain", role="defence", words="Feel No Pain {}+"),
    _say("invuln 4+", "invuln", role="defence", words="{}+ invulnerable save"),
    ChangeForm(
        "enemy invuln 4+",
        r"enemy invuln ([2-6])\+",
        lambda n: Change(
            "invuln", "", int(n), "defence", on_enemy=True, words=f"the enemy has a {n}+ invulnerable save"
        ),
    ),
    _say("majority toughness", "majority", "toughness", "defence", "uses the Toughness that most of its models have"),
    _say("cover", "cover", role="defence", words="has cover"),
    _say("stealth", "stealth", role="defence", words="Stealth"),
    _say(
        "first failed save does 0 damage", "blank-failed", role="defence", words="the first failed save costs no wounds"
    ),
    _say("one attack does 0 damage", "blank-allocated", role="defence", words="one attack’s Damage becomes 0"),
    ChangeForm(
        "gain Psyker",
        f"(enemy )?gains? ({NAME})",
        lambda enemy, name: Change(
            "keyword",
            slug(name),
            role="unit",
            on_enemy=bool(enemy),
            words=f"{'the enemy ' if enemy else ''}gains the {name} keyword",
        ),
    ),
    ChangeForm(
        "counts as stationary",
        f"(enemy )?counts as ({'|'.join(STATES)})",
        lambda enemy, state: Change(
            "state",
            state,
            role="unit",
            on_enemy=bool(enemy),
            words=f"{'the enemy ' if enemy else ''}counts as {_COUNTS_AS.get(state) or STATES[state].lower()}",
        ),
    ),
    ChangeForm(
        "counts as half-range",
        "counts as half-range",
        lambda: Change("half-range", words="counts as within half range"),
    ),
    _say("battle-shock on 3 dice", "battle-shock-dice", role="unit", words="takes Battle-shock tests on {}D6"),
    ChangeForm(
        "fire overwatch",
        "fire overwatch",
        lambda: Change("state", "overwatch", role="unit", words="shoots in the opponent’s turn, hitting only on 6s"),
    ),
    ChangeForm("re-roll leadership", f"re-roll leadership(?: for ({NAME}))?", _reroll_leadership),
    ChangeForm(
        "activates Assault Doctrine",
        f"activates ({NAME})",
        lambda name: Change("activates", role="unit", text=name, words=f"gains {name}"),
    ),
    *mortal_forms.FORMS,
    *exchange_forms.FORMS,
)

EXAMPLES = (
    *(form.example for form in FORMS),
    *(text for form in FORMS if re.fullmatch(form.pattern, text := form.example.replace("hit", "wound"))),
    *(f"+1 {stat}" for stat in (*_ATTACK_STATS, *_MODEL_STATS)),
    "lethal hits",
    "devastating wounds",
    "ignores cover",
    "twin-linked",
    "re-roll saves",
    "sustained hits 1",
    "anti-vehicle 4+",
)


def parse_change(text: str) -> Change | None:
    """Reads one change. Raises ValueError when the form is known but a part of it is wrong."""
    for form in FORMS:
        if found := re.fullmatch(form.pattern, text):
            return form.build(*found.groups())
    try:
        ability = parse_ability(text)
    except ValueError as error:
        if "is not a weapon ability" in str(error):
            return None
        raise
    return Change("ability", ability.name, ability=ability, words=str(ability))
