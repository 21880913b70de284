"""The phrases that mean the same whatever the units: phases, distances, facts, modifiers and counts."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from webapp.question.words import COMMA, Word


class Phrase(NamedTuple):
    kind: str
    value: Any = None


_NUMBER_WORDS = dict(enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1))
_DIGITS = {word: str(number) for number, word in (_NUMBER_WORDS | {12: "twelve", 20: "twenty"}).items()}
_KEYWORDS = (
    "against", "versus", "charge", "charges", "charging", "charged", "shoot", "shoots", "shooting", "fight", "fighting",
    "melee", "cover", "wounds", "inches", "overwatch", "stationary", "advanced", "advance", "objective", "sustained",
)  # fmt: skip

_N = r"([1-9]\d{0,2})"
_INCHES = r"(\d{1,2}(?:\.\d+)?)"
_WOUNDS = "(?:wounds?|w|hp)"
_REROLL = "(?:full )?(?:re ?roll(?:s|ing)?|rr)(?: all)?"
_ONES = "(?:1 s|1|ones)"
CHARGE = "charg(?:e|es|ed|ing)"
SHOOT = "shoot(?:s|ing)?|shot|fir(?:e|es|ing)"
FIGHT = "fight(?:s|ing)?|punch(?:es|ing)?"
ATTACK = "attack(?:s|ed|ing)?|kill(?:s|ed|ing)?|wipe(?:s|d)?|destroy(?:s|ed)?|beats?"

_FACTS = {
    "charged": f"(?:on the )?(?:{CHARGE})",
    "cover": "(?:benefit of )?cover|ruins?",
    "stationary": "(?:remain(?:s|ed|ing)? )?stationary|(?:stood|standing|stands?) still|(?:didnt|did not) move|unmoved",
    "advanced": "advanc(?:e|es|ed|ing)",
    "fell-back": "(?:fell|fall|falls|falling) back",
    "disembarked": "disembark(?:s|ed|ing)?",
    "arrived": "deep ?str(?:ike|ikes|iking|uck)|from reserves?",
    "engaged": "engaged",
    "battle-shocked": "battle ?shock(?:ed)?",
    "on-objective": "obj(?:ective)?",
    "synapse-range": "synapse(?: range)?",
    "half-range": "(?:half|melta|rapid fire|rf) range|rapid fir(?:e|ing)",
    "overwatch": "(?:fire )?overwatch(?:es|ing)?",
    "closest": "closest(?: target)?",
    "indirect": "indirect(?:ly| fire)?|out of (?:los|sight|line of sight)",
    "plunging-fire": "plunging(?: fire)?",
}
_ABILITIES = {
    "Lethal Hits": "lethals?(?: hits?)?",
    "Sustained Hits 1": "sus(?:tained)?(?: hits?)?",
    "Devastating Wounds": "dev(?:astating)? wounds?|devs",
    "Twin-linked": "twin ?linked",
    "Ignores Cover": "ignor(?:e|es|ing) cover",
    "Precision": "precision",
}
_FILLER = (
    "the|my|his|her|their|your|our|some|squad|unit|mob|blob|brick|of|in|on|at|to|is|are|it|its|they|that|who|has|have|"
    "do|does|can|will|would|could|i|if|when|while|after|from|for|by|use|uses|using|used|pop|pops|popping|popped|under|"
    "active|up|gets?|which|armed|equipped|led|leading|leads|attached|joined|phase|strat|stratagem|detachment|enhancement|"
    f"what|whats|odds|chances?|average|expected|(?:how much )?damage|please|pls|enemy|opponents?|targets?|{ATTACK}"
)


def _modifier(side: str, field: str, value: object) -> Phrase:
    return Phrase("modifier", (side, field, value))


def _signed(field: str, number: str) -> Phrase:
    return _modifier("defender" if int(number) < 0 else "attacker", field, int(number))


_PHRASES: dict[str, Phrase | Callable[..., Phrase]] = {
    f"(?:{SHOOT}|ranged|at range)": Phrase("phase", "shooting"),
    f"(?:{FIGHT}|melee|(?:close )?combat|cc)": Phrase("phase", "fight"),
    # The length of a charge is not the distance of a shot.
    f"{_INCHES} (?:inch|inches|in) charge": Phrase("charge_roll"),
    f"how many|{_N} (?:{_WOUNDS}|damage|attacks?|units?|mobs?|targets?)": Phrase("unknown"),
    f"(?:within )?{_INCHES} (?:inch|inches)(?: away| range)?": lambda n: Phrase("distance", float(n)),
    f"(?:at|from|range) {_INCHES} (?:inch|inches)(?: away| range)?": lambda n: Phrase("distance", float(n)),
    f"(?:at|within|from|range) {_INCHES}(?: in)?(?: away| range)?": lambda n: Phrase("bare_distance", float(n)),
    f"(?:on|at|with|has|down to) {_N} {_WOUNDS}(?: left| remaining)?": lambda n: Phrase("wounds_left", int(n)),
    f"{_N} {_WOUNDS} (?:left|remaining)": lambda n: Phrase("wounds_left", int(n)),
    "last wound": Phrase("wounds_left", 1),
    f"(?:lost|taken|took|missing|down) {_N} {_WOUNDS}": lambda n: Phrase("wounds_lost", int(n)),
    f"(?:with )?{_N} {_WOUNDS} (?:lost|taken|down)": lambda n: Phrase("wounds_lost", int(n)),
    f"{_N} (?:models? )?(?:left|remaining|alive)": lambda n: Phrase("models_left", int(n)),
    f"{_N} (?:man|men|models?|strong)": lambda n: Phrase("size", int(n)),
    "(?:full|max|maxed)(?: size| sized)? (?:squad|unit|mob)|max(?: size)?": Phrase("size", "most"),
    "min(?:imum)?(?: size)?|msu": Phrase("size", "fewest"),
    f"{_N}(?: x)?": lambda n: Phrase("number", int(n)),
    f"x {_N}": lambda n: Phrase("times", int(n)),
    "an?": Phrase("article"),
    "no|not|without|out of|outside(?: of)?|beyond|over": Phrase("negation"),
    f"{COMMA}|and|with|w|plus|but|then": Phrase("joint"),
    _FILLER: Phrase("filler"),
    **{pattern: Phrase("fact", fact) for fact, pattern in _FACTS.items()},
    **{pattern: _modifier("attacker", "abilities", name) for name, pattern in _ABILITIES.items()},
    "sus(?:tained)?(?: hits?)? ([1-3])": lambda n: _modifier("attacker", "abilities", f"Sustained Hits {n}"),
    "([-+][1-3]) (?:to )?(hit|wound)": lambda n, roll: _signed(roll, n),
    "(plus|minus) ([1-3]) to (hit|wound)": lambda sign, n, roll: _signed(roll, n if sign == "plus" else f"-{n}"),
    "([-+][1-3]) (?:damage|dmg|d)": lambda n: _signed("damage", n),
    r"(\+[1-3]) (?:attacks?|a)": lambda n: _signed("attacks", n),
    r"(\+[1-3]) (?:strength|str|s)": lambda n: _signed("strength", n),
    r"(\+[1-3]) ap": lambda n: _signed("ap", n),
    "extra ap": _modifier("attacker", "ap", 1),
    "hal(?:f|ve|ved) damage": _modifier("defender", "halve_damage", True),
    "stealth": _modifier("defender", "stealth", True),
    f"{_REROLL} (?:to )?(hit|wound)s?(?: rolls?)?": lambda roll: _modifier("attacker", f"reroll_{roll}", "failures"),
    "(?:full )?(hit|wound) re ?rolls": lambda roll: _modifier("attacker", f"reroll_{roll}", "failures"),
    f"{_REROLL} hits and wounds|full re ?rolls": _modifier("attacker", "reroll_hit reroll_wound", "failures"),
    f"{_REROLL} {_ONES} to (hit|wound)": lambda roll: _modifier("attacker", f"reroll_{roll}", "ones"),
    f"{_REROLL} {_ONES} to hit and (?:to )?wound": _modifier("attacker", "reroll_hit reroll_wound", "ones"),
    f"{_REROLL} (hit|wound)s?(?: rolls)?(?: of)? {_ONES}": lambda roll: _modifier("attacker", f"reroll_{roll}", "ones"),
    f"{_REROLL} (?:1 s|ones)": _modifier("attacker", "reroll_hit", "ones"),
    r"crit(?:s|ting| hits)?(?: on)? ([2-5])(?:\+| s)?": lambda n: _modifier("attacker", "critical_hit", int(n)),
    r"([2-6])(?:\+\+|\+{0,2} inv(?:ul|uln|ulnerable)?(?: save)?)": lambda n: _modifier("defender", "invuln", int(n)),
    r"([2-6])(?:\+\+\+|\+* (?:fnp|feel no pain))": lambda n: _modifier("defender", "feel_no_pain", int(n)),
    r"(?:fnp|feel no pain) ([2-6])\+*": lambda n: _modifier("defender", "feel_no_pain", int(n)),
}
_COMPILED = [(re.compile(pattern), meaning) for pattern, meaning in _PHRASES.items()]


def spelt_right(word: Word) -> str:
    """Its key, or the word of ours that it nearly is. A short word may only have two letters the wrong way round."""
    near = (each for each in _KEYWORDS if OSA.distance(each, word.key) == 1 and word.key not in _KEYWORDS)
    return next((each for each in near if len(each) > 7 or sorted(each) == sorted(word.key)), word.key)


def phrase_of(words: Sequence[Word]) -> Phrase | None:
    text = " ".join(_DIGITS.get(word.key) or spelt_right(word) for word in words)
    for pattern, meaning in _COMPILED:
        if found := pattern.fullmatch(text):
            return meaning if isinstance(meaning, Phrase) else meaning(*found.groups())
    return None


def take_edition(words: list[Word], edition: int) -> tuple[list[Word], int]:
    """The words without the first mention of an edition, and that edition."""
    for start in range(len(words)):
        for end in range(min(start + 3, len(words)), start, -1):
            text = " ".join(word.key for word in words[start:end])
            if re.fullmatch("(?:1[01] th|tenth|eleventh)(?: ed| edition)?|1[01] (?:e|ed|edition)", text):
                return [*words[:start], *words[end:]], 10 if text.startswith(("10", "ten")) else 11
    return words, edition
