"""Brings wording to one spelling: lower case, ‹brackets›, «keywords», and one form of each stock synonym."""

import re
from functools import lru_cache

from webapp.rules.names import slug

_LONGEST_KEYWORD = 7
_CHARACTERS = str.maketrans(
    dict.fromkeys("’‘", "'")
    | dict.fromkeys("‑‐–−", "-")
    | dict.fromkeys("”“″", '"')
    | dict.fromkeys("▪▫■•◦«»‹›^*", " ")
    | {"(": " ‹", ")": "›"}
)
_SPELLINGS = (
    (r" (?=[,.:;›])|(?<=‹) ", ""),
    (r"\bre ?rol", "re-rol"),
    (r"\b(bearer|opponent)s\b(?!')", r"\1's"),
    (r"\b(this|that) models unit", r"\1 model's unit"),
    (r"\bunits' ", "units's "),
    (r"\bmodels' ", "models's "),
    (r"\blf\b", "if"),
    (r"\bunmodifed\b", "unmodified"),
    (r"\bmodel from your unit\b", "model in your unit"),
    (r"\byou can (?=add \d)", ""),
    (r"\bweapons in (?=th\w+ unit)", "weapons equipped by models in "),
    (r"\b(?:whenever|when|each time)\b", "each time"),
    (r"\bcharacteristics?\b", "stat"),
    (r"\barmour penetration\b", "ap"),
    (r"\bballistic skill\b", "bs"),
    (r"\bweapon skill\b", "ws"),
    (r"\bobjective control\b", "oc"),
    (r"\bobjective markers?\b|\bobjectives\b", "objective"),
    (r"\bhalf strength\b", "half-strength"),
    (r"\bone or more\b(?! of)", "any"),
    (r"\bany or all\b", "all"),
    (r"\bin your army\b", "from your army"),
    (r" ?designer's note: place [^.]{0,200}tokens? [^.]{0,200}\.?$", ""),
)
_LOST_STOP = re.compile(r"(?<=[a-z\]]) (?=(?:If|Until|Each time|In addition|While) [a-z])")
_WORD = re.compile(r"\[[^\[\]]*\]|[^\W_][\w'-]*")
_GRAMMAR = frozenset({"unit", "model", "weapon", "attack", "psychic", "warlord", "leader", "bodyguard", "aura"})


def _keyword(words: str, known: frozenset[str], plural: bool = False) -> str:
    """Sentences, and datasheets too, write some keywords in both the singular and the plural."""
    forms = dict.fromkeys(
        (words, words.removesuffix("s"), f"{words.removesuffix('s')}s" if plural or " " in words else words)
    )
    return "/".join(f"«{form}»" for form in forms if (name := slug(form)) in known and name not in _GRAMMAR)


def _marked(text: str, known: frozenset[str], openings: frozenset[str]) -> str:
    words, pieces, done = list(_WORD.finditer(text)), [], 0
    for place, first in enumerate(words):
        if first.start() < done or slug(first[0])[:3] not in openings:
            continue
        for last in reversed(words[place : place + _LONGEST_KEYWORD]):
            run = text[first.start() : last.end()].removesuffix("'s")
            if re.fullmatch(r"[\w' -]+", run) and (keyword := _keyword(run, known)):
                pieces += [text[done : first.start()], keyword]
                done = first.start() + len(run)
                break
    return "".join(pieces) + text[done:]


@lru_cache(maxsize=4)
def _openings(known: frozenset[str]) -> frozenset[str]:
    return frozenset(keyword.partition("-")[0][:3] for keyword in known)


def normalise(text: str, known: frozenset[str]) -> str:
    text = _LOST_STOP.sub(". ", " ".join(text.translate(_CHARACTERS).split())).lower()
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    # Datasheets write a few keywords, such as Beast, in both numbers.
    text = re.sub(
        r"(?<=\[anti-)[a-z]+", lambda word: re.sub("[«»]", "", _keyword(word[0], known, True)) or word[0], text
    )
    return _marked(text, known, _openings(known))


def titled(words: str) -> str:
    """A name as the notation writes it."""
    plain = re.sub("[«»]", "", words).replace("'", "’").split()
    return " ".join(w if i and w in ("of", "the", "with") else w[0].upper() + w[1:] for i, w in enumerate(plain))
