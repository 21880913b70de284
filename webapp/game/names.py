"""Short names that tell an army's units apart on a small tile."""

import re
from collections.abc import Iterable

FITS = 13
"""The characters that a tile shows beside its odds."""

_GOD = r"(?:Khorne|Nurgle|Slaanesh|Tzeentch)"
_ARMY = re.compile(rf"^(?:The|Chaos|Necron|Tyranid|{_GOD}) | (?:of {_GOD}|the .*)$")
_FILLER = re.compile(r"squad|squadron|team|mob|pack|band|battlesuits?|armour|in|on|with|and", re.IGNORECASE)


def _stem(word: str) -> str:
    return word.lower().removesuffix("s")


def short_names(titles: Iterable[str]) -> dict[str, str]:
    """A title loses its army and epithet. A long one also loses its filler, and words of any that begin alike."""
    bare = {title: _ARMY.sub("", title) for title in titles}
    words = {title: [w for w in name.split() if not _FILLER.fullmatch(w)] or [title] for title, name in bare.items()}
    plain = {title: bare[title] if 0 < len(bare[title]) <= FITS else " ".join(own) for title, own in words.items()}
    short = dict(plain)
    for title, own in words.items():
        alike = (other for name, other in words.items() if name != title and other[0] == own[0])
        shared = {_stem(word) for other in alike for word in other}
        if len(plain[title]) > FITS:
            short[title] = " ".join(word for word in own if _stem(word) not in shared) or plain[title]
    for fallback in (plain, {title: title for title in words}):
        taken = [_stem(name) for name in short.values()]
        short = {title: fallback[title] if taken.count(_stem(name)) > 1 else name for title, name in short.items()}
    return short
