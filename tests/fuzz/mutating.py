"""Small changes to sound text, bytes, JSON and query pairs. Each takes a `random.Random` first."""

import re
from copy import deepcopy

MARKUP = "<fuzz x='\"'>"
"""It must never come back in a page as it was sent."""

NUMBERS = (
    *("0", "1", "2", "3", "6", "7", "9", "12", "40", "99", "100", "200", "999", "1000", "-1", "-0", "+1", "007"),
    *("1.5", "1e3", "1e999", "nan", "inf", "1_0", "0x10", str(2**31), str(2**63), "9" * 30, "9" * 5000),
    *("٣", "\uff13", "²", "①", "½", "−1", "\U0001d7d7"),
)
SCRAPS = (
    *("", " ", "\x00", "\ud800", "\udcff", "\ufeff", "\u202e", "\u2028", "\x85", "\x1b", "\r\n", "\n", "\t", "\xa0"),
    *(
        "İ",
        "\u017f",
        "ß",
        "K",
        "ǅ",
        "e\u0301",
        "🎲",
        "名",
        "%",
        "%00",
        "%ed%a0%80",
        "{0}",
        "%s",
        "\\",
        "'",
        '"',
        MARKUP,
    ),
    *",;:|/.&=#+-*()[]•",
    *("none", "null", "all", "this", "yes", "D6", "N/A", "own/", " or ", " not ", "x" * 201, "a " * 300),
)
VALUES = (None, True, False, 0, -1, 1, 2, 7, 1.5, 1e308, float("nan"), float("inf"), 2**63, 10**400, [], {}, [[]], [{}])


def scrap(rng):
    return rng.choice(rng.choice((SCRAPS, NUMBERS)))


def text(rng, sound):
    kind, at = rng.randrange(10), rng.randint(0, len(sound))
    if kind < 3 and (numbers := list(re.finditer("[0-9]+", sound))):
        found = rng.choice(numbers)
        return sound[: found.start()] + rng.choice(NUMBERS) + sound[found.end() :]
    if kind < 5:
        return sound[:at] + scrap(rng) + sound[at + rng.randrange(2) :]
    if kind == 5:
        return rng.choice((sound[:at], sound[at:], sound.upper(), sound.lower()))
    if kind == 6:
        return sound[:at] + sound[at : at + rng.randint(1, 12)] * rng.choice((2, 5, 80, 80, 240, 7000)) + sound[at:]
    mark = rng.choice([mark for mark in ("\n", ",", "|", ";", " ", "/", ".") if mark in sound][:2] or [""])
    return mark.join(shaken(rng, sound.split(mark))) if mark else scrap(rng)


def texts(rng, sound, most=4):
    for _ in range(rng.randint(1, most)):
        sound = text(rng, sound)
    return sound


def shaken(rng, items):
    """With one item dropped, repeated or moved, or cut off there."""
    items, kind = list(items), rng.randrange(7)
    if items:
        at = rng.randrange(len(items))
        if kind < 2:
            del items[at]
        elif kind < 4:
            items[at:at] = [items[at]] * rng.choice((1, 1, 2, 45))
        elif kind < 6:
            items.insert(rng.randrange(len(items)), items.pop(at))
        else:
            del items[at:]
    return items


def encoded(rng, string):
    """Mostly UTF-8, and sometimes another encoding or a broken byte."""
    encoding = rng.choice(("utf-8",) * 12 + ("utf-16", "utf-16-le", "utf-8-sig", "cp1252"))
    raw = string.encode(encoding, rng.choice(("replace", "surrogatepass")) if "utf" in encoding else "replace")
    return data(rng, raw) if rng.random() < 0.1 else raw


def data(rng, raw):
    at = rng.randint(0, len(raw))
    return raw[:at] if rng.random() < 0.2 else raw[:at] + rng.randbytes(rng.randint(1, 2)) + raw[at + 1 :]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def tree(rng, sound):
    root = [deepcopy(sound)]
    places = list(_places(root))
    holder, key = rng.choice(places)
    old, kind = holder[key], rng.randrange(10)
    if kind < 4 and isinstance(old, str | list):
        holder[key] = text(rng, old) if isinstance(old, str) else shaken(rng, old)
    elif kind < 6:
        holder[key] = rng.choice(VALUES)
    elif kind == 6 and isinstance(holder, dict):
        holder[text(rng, key)] = holder.pop(key)
    elif kind == 7:
        other, place = rng.choice(places)
        holder[key] = deepcopy(rng.choice((other[place], [old], {"unit": old})))
    elif kind == 8 and holder is not root:
        del holder[key]
    else:
        holder[key] = scrap(rng)
    return root[0]


def pairs(rng, sound, keys):
    """`keys` are parameters that might be added."""
    sent, kind = list(sound), rng.randrange(10)
    if kind < 2 or not sent:
        value = rng.choice(sent)[1] if sent and rng.random() < 0.3 else scrap(rng)
        sent.insert(rng.randint(0, len(sent)), (rng.choice(keys), value))
    elif kind == 2:
        sent = shaken(rng, sent)
    else:
        at = rng.randrange(len(sent))
        key, value = sent[at]
        changed = (text(rng, key), value), (key, rng.choice(sent)[1]), (key, scrap(rng))
        sent[at] = changed[kind - 3] if kind < 6 else (key, text(rng, value))
    return sent
