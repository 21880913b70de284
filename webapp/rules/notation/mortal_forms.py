"""The changes that deal mortal wounds, or alter the dice that do."""

import re

from webapp.rules.names import rule_slug
from webapp.rules.notation.conditions import NAME
from webapp.rules.notation.effects import Band, Change, Count
from webapp.rules.notation.forms import DICE, MOST, PER, ChangeForm, read_count, read_dice

MAX_POOL_WOUNDS = 12

_BAND = rf"{DICE}(?: mortal wounds?)? per (\d(?:\+|-\d)?)"


def _pool_words(text: str) -> str:
    text = re.sub(r"^([^(]+?) per (\S+) on 1 die$", r"\1 on a \2", text)
    return text.replace("1 die per", "a die for each").replace("toughness dice", "as many dice as its Toughness")


def _pool(text: str) -> Change:
    found = re.fullmatch(
        rf"(.+?) on (toughness|\d{{1,2}}) (?:dice|die){PER}(?: \(at most (\d{{1,2}}) dice\))?{MOST}", text
    )
    if not found:
        raise ValueError("write a pool as in “1 mortal wound per 4+ on 6 dice”")
    bands = []
    for part in found[1].split(" and "):
        band = re.fullmatch(_BAND, part)
        if not band or read_dice(band[1]).most > MAX_POOL_WOUNDS:
            raise ValueError(f"write “{part}” as in “D3 per 4-5”, with at most {MAX_POOL_WOUNDS} wounds a die")
        low = int(band[2][0])
        bands.append(Band(low, 6 if "+" in band[2] else int(band[2][-1]), read_dice(band[1])))
    faces = [face for band in bands for face in range(band.low, band.high + 1)]
    if len(faces) != len(set(faces)) or not faces or not set(faces) <= {1, 2, 3, 4, 5, 6}:
        raise ValueError("a pool’s faces must lie within 1 to 6 and not overlap")
    by_toughness = found[2] == "toughness"
    return Change(
        "mortals",
        number=1 if by_toughness else int(found[2]),
        bands=tuple(bands),
        per=Count("toughness") if by_toughness else read_count(found[3]),
        most_dice=int(found[4]) if found[4] else None,
        limit=int(found[5]) if found[5] else None,
        words=_pool_words(text),
    )


def _mortals(amount: str, instead: str | None) -> Change:
    dice = None if amount == "damage" else read_dice(amount)
    words = (
        "mortal wounds equal to the Damage" if dice is None else f"{dice} mortal wound{'' if amount == '1' else 's'}"
    )
    return Change(
        "mortals", "instead" if instead else "", dice=dice, words=words + (" in place of its damage" if instead else "")
    )


def _aimed(text: str) -> Change:
    for form in _WOUNDS:
        if found := re.fullmatch(form.pattern, text):
            change = form.build(*found.groups())
            return change._replace(precise=True, words=f"{change.words}, with Precision")
    raise ValueError("only mortal wounds take “with precision”; for attacks, write “precision”")


def _reroll(dice: str | None, rule: str, per: str | None = None) -> Change:
    """A `number` of 0 stands for every die."""
    words = f"re-roll {dice or 'any'} of the dice of {rule}" + (f" per {per}" if per else "")
    return Change("reroll-pool", number=int(dice or 0), per=read_count(per), text=rule_slug(rule), words=words)


_WOUNDS = (
    ChangeForm("D3 mortal wounds", rf"(damage|{DICE[1:-1]}) mortal wounds?( instead)?", _mortals),
    ChangeForm("1 mortal wound per 4+ on 6 dice", rf"({DICE[1:-1].join(('(?:', ')'))} mortal wounds? per .+)", _pool),
)

FORMS = (
    ChangeForm("D3 mortal wounds with precision", "(.+) with precision", _aimed),
    *_WOUNDS,
    ChangeForm("re-roll Explosives dice", rf"re-roll (?!\d)({NAME}) dice", lambda rule: _reroll(None, rule)),
    ChangeForm("re-roll 1 Fly-by die per Caltrops", rf"re-roll ([1-9]) ({NAME}?) (?:die|dice){PER}", _reroll),
)
