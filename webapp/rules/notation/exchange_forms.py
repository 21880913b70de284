"""The changes that alter no attack, and bear only on the whole exchange. docs/rules.md says when each acts."""

import re

from webapp.rules.names import rule_slug
from webapp.rules.notation.conditions import NAME
from webapp.rules.notation.effects import Band, Change
from webapp.rules.notation.forms import DICE, ChangeForm, read_dice

AFTER_A_KILL = "kill"
AT_THE_END = "end"
INSTEAD = "instead"


_WORDS = (
    (r"(\S+) to enemy charge", r"the enemy has \1 to charge"),
    (r"(\S+) to enemy battle-shock", r"the enemy has \1 to Battle-shock tests"),
    (r"(\S+) to enemy test for", r"the enemy has \1 to its test for"),
    ("(to|re-roll) battle-shock", r"\1 Battle-shock tests"),
    ("passes battle-shock", "passes a Battle-shock test"),
    ("enemy tests battle-shock", "the enemy tests Battle-shock"),
    ("test battle-shock", "test Battle-shock"),
    ("re-roll charges", "re-roll charge rolls"),
    ("no overwatch", "cannot be shot in Overwatch"),
    ("on death", "when slain"),
    (r" on (\d\+)", r" on a \1"),
    ("enemy weapons are hazardous", "the enemy treats its weapons as Hazardous"),
    (r"^(heal|reanimate|return) ", r"\1s "),
    ("in its pool", "that it rolls for this"),
)
"""The notation's words, and what a player says."""


def _words(text: str) -> str:
    for written, said in _WORDS:
        text = re.sub(written, said, text)
    return text


def _plain(example: str, pattern: str, verb: str, stat: str = "") -> ChangeForm:
    """A form with one whole number in it at most."""

    def build(whole: str, number: str | None = None) -> Change:
        return Change(verb, stat, int(number or 0), "exchange", words=_words(whole))

    return ChangeForm(example, f"({pattern})", build)


def _healing(example: str, verb: str, noun: str) -> ChangeForm:
    def build(whole: str, amount: str, instead: str | None, kill: str | None) -> Change:
        stat, when = INSTEAD if instead else "", AFTER_A_KILL if kill else ""
        return Change(verb, stat, role="exchange", dice=read_dice(amount), text=when, words=_words(whole))

    return ChangeForm(example, f"({verb} {DICE} {noun}s?( instead)?( after a kill)?)", build)


def _suffers(whole: str, amount: str, last: str | None) -> Change:
    return Change(
        "suffers", role="exchange", dice=read_dice(amount), text=AT_THE_END if last else "", words=_words(whole)
    )


def _suffers_by_pool(whole: str, amount: str, faces: str, most: str | None) -> Change:
    low, high = map(int, re.findall(r"\d", faces if "-" in faces else f"{faces}-{faces}"))
    if low > high:
        raise ValueError("write the lower face first, as in 1-2")
    band = Band(low, high, read_dice(amount))
    return Change(
        "suffers-by-pool", role="exchange", bands=(band,), limit=int(most) if most else None, words=_words(whole)
    )


def _one_test(whole: str, number: str, rule: str) -> Change:
    return Change("add", "forced-battle-shock", int(number), "exchange", text=rule_slug(rule), words=_words(whole))


FORMS = (
    _plain("+1 to charge", r"([+-]\d) to charge", "add", "charge"),
    _plain("-2 to enemy charge", r"([+-]\d) to enemy charge", "add", "enemy-charge"),
    _plain("re-roll charges", "re-roll charges", "reroll", "charge"),
    _plain("no overwatch", "no overwatch", "no-overwatch"),
    _plain("fights first", "fights first", "fights-first"),
    _plain("fights next", "fights next", "fights-next"),
    _plain("fights on death on 4+", r"fights on death(?: on ([2-6])\+)?", "fights-on-death"),
    _plain("shoots on death on 4+", r"shoots on death(?: on ([2-6])\+)?", "shoots-on-death"),
    ChangeForm("suffers D3 mortal wounds", f"(suffers {DICE} mortal wounds?( at the end of the phase)?)", _suffers),
    ChangeForm(
        "suffers 1 mortal wound per 1 in its pool (at most 6)",
        r"(suffers ([1-6]) mortal wounds? per ([1-6](?:-[1-6])?) in its pool(?: \(at most (\d{1,2})\))?)",
        _suffers_by_pool,
    ),
    _plain("+1 to hazard rolls", r"([+-]\d) to hazard rolls", "add", "hazard"),
    _plain("re-roll hazard rolls", "re-roll hazard rolls", "reroll", "hazard"),
    _plain("enemy weapons are hazardous", "enemy weapons are hazardous", "endangers"),
    _plain("explodes on 5+", r"explodes on ([1-6])\+", "explodes"),
    _healing("heal D3 wounds", "heal", "wound"),
    _healing("reanimate D3 wounds", "reanimate", "wound"),
    _healing("return D3 models", "return", "model"),
    _plain("+1 to battle-shock", r"([+-]\d) to battle-shock", "add", "battle-shock"),
    _plain("-1 to enemy battle-shock", r"([+-]\d) to enemy battle-shock", "add", "enemy-battle-shock"),
    ChangeForm("-1 to enemy test for Shadow in the Warp", rf"(([+-]\d) to enemy test for ({NAME}))", _one_test),
    _plain("re-roll battle-shock", "re-roll battle-shock", "reroll", "battle-shock"),
    _plain("passes battle-shock", "passes battle-shock", "passes-battle-shock"),
    _plain("enemy tests battle-shock", r"enemy tests battle-shock(?: at ([+-]\d))?", "forces-battle-shock"),
    _plain(
        "nearby enemies test battle-shock after a kill",
        r"nearby enemies test battle-shock(?: at ([+-]\d))? after a kill",
        "shocks-bystanders",
    ),
)
