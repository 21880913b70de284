"""The changes that alter no attack: charges, Battle-shock, fighting on death and the like."""

import re

from webapp.engine.dice import Dice
from webapp.rules.effects import Change
from webapp.rules.forms import DICE, Form, read_dice


def _exchange(example: str, pattern: str, verb: str, stat: str = "") -> Form:
    def build(whole: str, amount: str | None = None) -> Change:
        if amount and re.fullmatch(r"[+-]?\d+", amount):
            return Change(verb, stat, int(amount), "exchange", Dice.flat(abs(int(amount))), words=whole)
        return Change(verb, stat, 0, "exchange", read_dice(amount) if amount else None, words=whole)

    return Form(example, f"({pattern})", build)


FORMS = (
    _exchange("+1 to charge", r"([+-]\d) to charge", "add", "charge"),
    _exchange("-2 to enemy charge", r"([+-]\d) to enemy charge", "add", "enemy-charge"),
    _exchange("re-roll charges", "re-roll charges", "reroll", "charge"),
    _exchange("no overwatch", "no overwatch", "no-overwatch"),
    _exchange("fights first", "fights first", "fights-first"),
    _exchange("fights on death on 4+", r"fights on death(?: on ([2-6])\+)?", "fights-on-death"),
    _exchange("shoots on death on 4+", r"shoots on death(?: on ([2-6])\+)?", "shoots-on-death"),
    _exchange("suffers D3 mortal wounds", f"suffers {DICE} mortal wounds?", "suffers"),
    _exchange("explodes on 5+", r"explodes on ([1-6])\+", "explodes"),
    _exchange("heal D3 wounds", f"heal {DICE} wounds?", "heal"),
    _exchange("return D3 models", f"return {DICE} models?", "return"),
    _exchange("+1 to battle-shock", r"([+-]\d) to battle-shock", "add", "battle-shock"),
    _exchange("-1 to enemy battle-shock", r"([+-]\d) to enemy battle-shock", "add", "enemy-battle-shock"),
    _exchange("re-roll battle-shock", "re-roll battle-shock", "reroll", "battle-shock"),
    _exchange("passes battle-shock", "passes battle-shock", "passes-battle-shock"),
    _exchange("enemy tests battle-shock", r"enemy tests battle-shock(?: at ([+-]\d))?", "forces-battle-shock"),
)
