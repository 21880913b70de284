"""Every effect twice over: as the product is told it, and as the reference is."""

from dataclasses import dataclass, field

from tests.reference import Rule


@dataclass(frozen=True)
class Effect:
    rules: tuple = ()
    attacker: str = ""
    defender: str = ""
    """A line of that side's own rule."""
    modifiers: dict = field(default_factory=dict)
    """{side: its manual modifiers}."""
    ability: str = ""
    """Printed on the first weapon."""
    situation: str = ""
    choices: dict = field(default_factory=dict)
    weapon: dict = field(default_factory=dict)
    """Replaces part of the first weapon's profile."""
    model: dict = field(default_factory=dict)
    """The same for the first kind of model."""
    leader: dict = field(default_factory=dict)
    """The same for a character, who is added if there is none."""
    keywords: tuple = ()
    melee: bool = False
    big_attacker: bool = False
    needs: tuple = ()
    """Effects, or their names, without which this one cannot show."""
    editions: tuple = (11, 10)
    """Where it changes the result. It is compared in both."""


def attacking(line, *rule, needs=(), editions=(11, 10), **where):
    return Effect((Rule(*rule, **where),), attacker=line, needs=needs, editions=editions)


def defending(line, *rule, needs=(), **where):
    return Effect((Rule(*rule, **where),), defender=line, needs=needs)


def manual(side, name, value, *rule, needs=(), **where):
    return Effect((Rule(*rule, **where),), modifiers={side: {name: value}}, needs=needs)


def ability(text, *needs, editions=(11, 10)):
    return Effect(ability=text, needs=needs, editions=editions)


def situation(name, *needs):
    return Effect(situation=name, needs=needs)


MELEE = Effect(melee=True)
CROWD = Effect(model={"count": 5, "wounds": 1}, weapon={"attacks": 1, "count": 1})
LONE_BODYGUARD = Effect(model={"count": 1, "wounds": 1}, leader={"wounds": 3})
LED = Effect(leader={"wounds": 3})
BIG_TARGET = Effect(keywords=("Vehicle",))
TWO_DICE_DAMAGE = Effect(weapon={"damage": "2D3", "attacks": 2, "count": 1}, model={"wounds": 5})
HALF_RANGE = Effect(situation="half-range")
FAILS_ON_SEVEN = ("test", "2D6", range(2, 7))

ABILITIES = {
    "anti": ability("Anti-Infantry 3+"),
    "anti-non": ability("Anti-non-Monster/Vehicle 2+"),
    "anti-character": ability("Anti-Character 2+", LED),
    "assault": ability("Assault", "advanced"),
    "blast": ability("Blast", CROWD),
    "blast 2": ability("Blast 2", CROWD),
    "cleave": ability("Cleave 1", CROWD, MELEE, editions=(11,)),
    "close-quarters": ability("Close-quarters", "engaged"),
    "pistol": ability("Pistol", "engaged"),
    "conversion": ability("Conversion 12", Effect(situation="beyond-12"), "lethal hits"),
    "devastating wounds": ability("Devastating Wounds"),
    "conditional devastating wounds": ability("Devastating Wounds: Infantry/Beasts"),
    "extra attacks": ability("Extra Attacks", MELEE, "+1 attacks", editions=(10,)),
    "heavy": ability("Heavy", Effect(situation="stationary")),
    "ignores cover": ability("Ignores Cover", "cover"),
    "indirect fire": ability("Indirect Fire", Effect(situation="indirect")),
    "spotted indirect fire": ability("Indirect Fire", Effect(situation="indirect-spotted")),
    "lance": ability("Lance", MELEE, Effect(situation="charged")),
    "lethal hits": ability("Lethal Hits"),
    "conditional lethal hits": ability("Lethal Hits: non-Monster/Vehicle"),
    "melta": ability("Melta 2", HALF_RANGE),
    "precision": ability("Precision", LED),
    "psychic": ability("Psychic", "-1 to hit", editions=(11,)),
    "rapid fire": ability("Rapid Fire 1", HALF_RANGE),
    "random rapid fire": ability("Rapid Fire D3", HALF_RANGE, Effect(weapon={"attacks": 1, "count": 1})),
    "sustained hits": ability("Sustained Hits 1"),
    "random sustained hits": ability("Sustained Hits D3", Effect(weapon={"attacks": 1})),
    "conditional sustained hits": ability("Sustained Hits 2: Infantry", Effect(weapon={"attacks": 1})),
    "torrent": ability("Torrent"),
    "twin-linked": ability("Twin-linked"),
}

PROFILES = {
    "random attacks": Effect(weapon={"attacks": "D3", "count": 1}),
    "random strength": Effect(weapon={"strength": "D6"}),
    "random damage": Effect(weapon={"damage": "D6"}, needs=(Effect(model={"wounds": 4}),)),
    "overkill": Effect(weapon={"damage": 5}),
    "leader": Effect(leader={"toughness": 6, "save": 2, "invuln": 4}, needs=(LONE_BODYGUARD,)),
    "wounded model": Effect(model={"wounds": 2, "wounds_lost": 1}),
    "wounded leader": Effect(leader={"wounds": 3, "wounds_lost": 2}, needs=("precision",)),
    "invulnerable save": Effect(model={"invuln": 4}),
    "feel no pain": Effect(model={"feel_no_pain": 5}),
}

SHOOTING = {
    "cover": situation("cover"),
    "overwatch": situation("overwatch"),
    "plunging fire": situation("plunging-fire"),
    "advanced": situation("advanced"),
    "engaged": situation("engaged"),
    "engaged monster": situation("engaged", Effect(big_attacker=True)),
    "engaged target": situation("target-engaged", BIG_TARGET),
    "stealth": manual("defender", "stealth", True, "stealth"),
    "cover from a rule": defending("cover", "cover"),
}

MODIFIERS = {
    "+2 to hit": manual("attacker", "hit", 2, "hit", 2),
    "-1 to hit": manual("defender", "hit", -1, "hit", -1),
    "+1 to wound": manual("attacker", "wound", 1, "wound", 1),
    "-2 to wound": manual("defender", "wound", -2, "wound", -2),
    "+1 skill": manual("attacker", "skill", 1, "skill", 1),
    "-1 skill": defending("incoming: -1 skill", "skill", -1),
    "+1 attacks": manual("attacker", "attacks", 1, "attacks", 1),
    "-1 attacks": defending("incoming: -1 attacks", "attacks", -1),
    "+D3 attacks": attacking("+D3 attacks", "extra attacks dice", "D3"),
    "halve attacks": defending("incoming: halve attacks", "divide attacks", 2),
    "+1 strength": manual("attacker", "strength", 1, "strength", 1),
    "double strength": attacking("double strength", "multiply strength", 2),
    "+1 ap": manual("attacker", "ap", 1, "ap", 1),
    "-1 ap": manual("defender", "ap", -1, "ap", -1),
    "+1 damage": manual("attacker", "damage", 1, "damage", 1),
    "-1 damage": manual("defender", "damage", -1, "damage", -1, "allocated"),
    "-1 damage when targeted": defending("incoming: -1 damage", "damage", -1),
    "halve damage": manual("defender", "halve_damage", True, "divide damage", 2, "allocated"),
    "double damage": attacking("double damage", "multiply damage", 2),
    "-1 toughness": attacking("-1 enemy toughness", "toughness", -1),
    "set attacks": attacking("attacks = 1", "set attacks", 1),
    "set skill": attacking("skill = 2+", "set skill", 2),
    "set strength": attacking("strength = 8", "set strength", 8),
    "set ap": attacking("ap = -2", "set ap", -2),
    "set damage": defending("allocated: damage = 1", "set damage", 1, "allocated"),
    "set save": defending("save = 2+", "set armour", 2),
    "ignore hit modifiers": attacking("ignore hit modifiers", "ignore hit", needs=("-1 to hit",)),
    "ignore skill modifiers": attacking("ignore skill modifiers", "ignore skill", needs=("-1 skill",)),
    "ignore wound modifiers": attacking("ignore wound modifiers", "ignore wound", needs=("-2 to wound",)),
    "ignore ap modifiers": attacking("ignore ap modifiers", "ignore ap", needs=("-1 ap",)),
    "ignore damage modifiers": attacking("ignore damage modifiers", "ignore damage", needs=("halve damage",)),
    "+1 to save": defending("+1 to save", "save", 1),
    "+2 to armour save": defending("+2 to armour save", "armour save", 2),
    "+1 save": defending("+1 save", "armour", 1),
    "invuln for all": manual("defender", "invuln", 4, "invuln", 4),
    "feel no pain for all": manual("defender", "feel_no_pain", 6, "feel no pain", 6),
    "feel no pain against mortals": manual(
        "defender", "feel_no_pain_mortal", 4, "feel no pain", 4, "mortal", needs=("devastating wounds",)
    ),
    "feel no pain against psychic": defending(
        "psychic: feel no pain 4+", "feel no pain", 4, "psychic", needs=(Effect(ability="Psychic"),)
    ),
    "ignores invuln": attacking("ignores invuln", "ignores invuln", needs=("invulnerable save",)),
    "ignores feel no pain": attacking("ignores feel no pain", "ignores feel no pain", needs=("feel no pain",)),
    "given ability": manual("attacker", "abilities", ["Sustained Hits 1"], "ability", "Sustained Hits 1"),
}

CRITICALS = {
    "critical hits": manual("attacker", "critical_hit", 3, "critical hit", 3),
    "critical wounds": manual("attacker", "critical_wound", 3, "critical wound", 3),
    "successful critical hits": attacking(
        "successful hits are critical on 3+", "successful critical hit", 3, needs=("lethal hits",)
    ),
    "successful critical wounds": attacking(
        "successful wounds are critical on 3+", "successful critical wound", 3, needs=("devastating wounds",)
    ),
    "hits on": attacking("hits on 2+", "sure hit", 2),
    "wounds on": attacking("wounds on 3+", "sure wound", 3),
    "low wounds fail": defending("incoming: wound rolls of 1-4 fail", "lowest wound", 5),
    "low hits fail": defending("incoming: hit rolls of 1-4 fail", "lowest hit", 5),
    "always hits": attacking("always hits", "always hit"),
    "always wounds": attacking("always wounds", "always wound"),
    "ap on critical hit": attacking("on critical hit: +1 ap", "ap", 1, "critical hit"),
    "ap on critical wound": attacking("on critical wound: +2 ap", "ap", 2, "critical wound"),
    "damage on critical hit": attacking("on critical hit: +1 damage", "damage", 1, "critical hit"),
    "damage on critical wound": attacking("on critical wound: +1 damage", "damage", 1, "critical wound"),
}

MORTAL_WOUNDS = {
    "mortal on critical hit": attacking("on critical hit: 1 mortal wound", "mortal wounds", 1, "critical hit"),
    "mortals on critical wound": attacking(
        "on critical wound: D3 mortal wounds", "mortal wounds", "D3", "critical wound"
    ),
    "mortal on wound": attacking("on wound: 1 mortal wound", "mortal wounds", 1, "wound"),
    "mortals instead": attacking(
        "on critical hit: damage mortal wounds instead", "mortal wounds instead", True, "critical hit"
    ),
    "mortals first": attacking("D3 mortal wounds", "mortal wounds", "D3"),
    "mortals afterwards": attacking("after attacking: 1 mortal wound", "mortal wounds", 1, "after attacking"),
    "pool of dice": attacking("1 mortal wound per 4+ on 3 dice (at most 2)", "mortal pool", (3, 4, 1, 2)),
}

ONE_MODEL_OR_WEAPON = {
    "one weapon": attacking(
        "weapon with Hazardous: +1 to wound", "wound", 1, weapons_with="Hazardous", needs=(ability("Hazardous"),)
    ),
    **{
        f"character's {line.split(': ')[1]}": defending(line, *rule, characters_only=True, needs=("precision",))
        for line, *rule in (
            ("models Character: feel no pain 4+", "feel no pain", 4),
            ("models Character: invuln 3+", "invuln", 3),
            ("allocated, models Character: -1 damage", "damage", -1, "allocated"),
            ("models Character: first failed save does 0 damage", "blank failed save"),
        )
    },
}

RE_ROLLS = {
    **{
        f"re-roll {roll} {how}": manual("attacker", f"reroll_{roll}", how, f"re-roll {roll}", how)
        for roll in ("hit", "wound")
        for how in ("ones", "failures")
    },
    "fish for hits": manual("attacker", "reroll_hit", "non-critical", "re-roll hit", "non-critical"),
    "fish for wounds": manual("attacker", "reroll_wound", "non-critical", "re-roll wound", "non-critical"),
    "re-roll saves": defending("re-roll saves", "re-roll save", "failures"),
    "re-roll save ones": defending("re-roll save 1s", "re-roll save", "ones"),
    "re-roll attacks": attacking("re-roll attacks", "re-roll attacks", "failures", needs=("random attacks",)),
    "re-roll damage": attacking("re-roll damage", "re-roll damage", "failures", needs=("random damage",)),
    "re-roll damage ones": attacking("re-roll damage 1s", "re-roll damage", "ones"),
}

ONCE = {
    "re-roll one hit": manual("attacker", "reroll_one_hit", True, "re-roll one hit"),
    "re-roll one wound": manual("attacker", "reroll_one_wound", True, "re-roll one wound"),
    "re-roll another hit": attacking("re-roll one hit", "re-roll one hit", needs=("re-roll one hit",)),
    "re-roll one save": defending("re-roll one save", "re-roll one save"),
    "re-roll one attacks": attacking("re-roll one attacks", "re-roll one attacks", needs=("random attacks",)),
    "re-roll one damage": attacking("re-roll one damage", "re-roll one damage"),
    "re-roll one damage die": attacking("re-roll one damage die", "re-roll one damage die", needs=(TWO_DICE_DAMAGE,)),
    "preset hit": attacking("one hit is 6", "preset hit", 6),
    "preset wound": attacking("one wound is 5", "preset wound", 5),
    "preset save": defending("one save is 6", "preset save", 6),
    "preset damage": attacking("one damage is 6", "preset damage", 6),
    "preset attacks": attacking("one attacks is 6", "preset attacks", 6, needs=("random attacks",)),
    "changed hit": attacking("one failed hit becomes 6", "change hit", 6),
    "changed wound": attacking("one failed wound becomes 6", "change wound", 6),
    "changed save": defending("one failed save becomes 6", "change save", 6),
    "changed damage": attacking("one low damage becomes 6", "change damage", 6),
    "first failed save": defending("first failed save does 0 damage", "blank failed save"),
    "one attack does nothing": defending("one attack does 0 damage", "blank attack"),
}

GATES = {
    "on a roll": attacking("on roll 3+: +1 to wound", "wound", 1, gate=("attacker", "D6", range(3, 7))),
    "mortals on a roll": attacking(
        "on roll 2-5: 1 mortal wound", "mortal wounds", 1, gate=("attacker", "D6", range(2, 6))
    ),
    "on the defender's roll": defending(
        "on roll 4+: feel no pain 5+", "feel no pain", 5, gate=("defender", "D6", range(4, 7))
    ),
    "on a failed test": attacking("against leadership failed: +1 to hit", "hit", 1, gate=FAILS_ON_SEVEN),
}

CHOICES = {
    "declined lethal hits": Effect(choices={"lethal_hits": "never"}, needs=("lethal hits",), editions=(11,)),
    "declined precision": Effect(choices={"precision": False}, needs=("precision",)),
    **{
        f"reduce devastating {answer}": Effect(
            choices={"reduce_devastating": answer}, needs=("devastating wounds", "-1 damage"), editions=(edition,)
        )
        for answer, edition in ((True, 11), (False, 10))
    },
    "zero damage is final": Effect(
        choices={"zero_damage_is_final": True}, needs=("first failed save", "melta"), editions=(10,)
    ),
    "fixed toughness": Effect(choices={"fixed_toughness": True}, needs=("leader",), editions=(11,)),
}

EFFECTS = {
    **ABILITIES,
    **PROFILES,
    **SHOOTING,
    **MODIFIERS,
    **CRITICALS,
    **MORTAL_WOUNDS,
    **ONE_MODEL_OR_WEAPON,
    **RE_ROLLS,
    **ONCE,
    **GATES,
    **CHOICES,
}
