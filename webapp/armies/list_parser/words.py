"""How names in lists are compared, and which words the whole catalogue uses for models and for wargear."""

import re
from collections import Counter, defaultdict
from functools import cached_property, lru_cache

from webapp.catalogue.catalogue import Catalogue
from webapp.rules.names import slug

_SPELLINGS = {"armor": "armour", "armored": "armoured", "demon": "daemon", "w": "with"}
_PLURALS = {
    "knives": "knife",
    "lves": "lf",
    "hooves": "hoof",
    "ies": "y",
    "sses": "ss",
    "shes": "sh",
    "ss": "ss",
    "s": "",
    "z": "",
}
_QUALIFIER = re.compile(r" (?:with|w/|of|in|on) | ?[(\[]", re.IGNORECASE)
ASIDES = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")


def without(bracketed: re.Pattern[str], text: str) -> str:
    """Few lines have a bracket, and looking for one is far quicker than the pattern."""
    return bracketed.sub("", text) if ")" in text or "]" in text else text


def _stem(word: str) -> str:
    if len(word) > 3 and word[-1] in "sz":
        ending = next(ending for ending in _PLURALS if word.endswith(ending))
        word = word.removesuffix(ending) + _PLURALS[ending]
    return _SPELLINGS.get(word, word)


@lru_cache(maxsize=512)
def words_of(name: str) -> tuple[str, ...]:
    """Singular, in lower case, and without "the"."""
    bare = slug(name.replace("&", " and ").replace("\ufffd", "").replace("?", ""))
    return tuple([_stem(word) for word in bare.split("-") if word not in ("", "the")])


def key_of(name: str) -> str:
    return "".join(words_of(name))


def noun_of(name: str) -> str:
    """What a name is a kind of: "icon" for Icon of Khorne, "sergeant" for Sergeant with Jump Pack."""
    last = _QUALIFIER.split(name.strip(), maxsplit=1)[0].rpartition(" ")[2]
    return "".join(words_of(last)[-1:])


class Lexicon:
    """Tells a model from wargear where neither the datasheet nor the layout does."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._models: dict[str, list[str]] = defaultdict(list)
        self._wargear: dict[str, list[str]] = defaultdict(list)
        for sheet in catalogue.every_datasheet(11):
            if sheet.mode:
                continue
            for model in sheet.models:
                self._models[model.name].append(sheet.id)
            for name in sheet.wargear_names.values():
                self._wargear[name].append(sheet.id)

    @cached_property
    def leaning(self) -> Counter[str]:
        """By noun: above 0 where more datasheets use it for a model than for wargear."""
        leaning: Counter[str] = Counter()
        for sign, names in ((1, self._models), (-1, self._wargear)):
            for name, sheets in names.items():
                leaning[noun_of(name)] += sign * len(sheets)
        return leaning

    @cached_property
    def sheets_with(self) -> dict[str, list[str]]:
        """By the key of a model's or a weapon's name."""
        found: dict[str, list[str]] = defaultdict(list)
        for name, sheets in (*self._models.items(), *self._wargear.items()):
            found[key_of(name)] += sheets
        return dict(found)


@lru_cache(maxsize=1)
def lexicon(catalogue: Catalogue) -> Lexicon:
    return Lexicon(catalogue)
