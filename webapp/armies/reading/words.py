"""How names in lists are compared, and which words the whole catalogue uses for models and for wargear."""

import json
import re
from collections import Counter, defaultdict
from functools import lru_cache

from sqlmodel import Session, select

from webapp.catalogue.catalogue import Catalogue
from webapp.rules.names import slug
from webapp.storage.tables import DatasheetRow

_SPELLINGS = {"armor": "armour", "armored": "armoured", "demon": "daemon", "w": "with", "men": "man"}
_PLURALS = (("ives", "ife"), ("ves", "f"), ("ies", "y"), ("sses", "ss"), ("shes", "sh"), ("ss", "ss"), ("s", ""))
ASIDES = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")


def _stem(word: str) -> str:
    for ending, singular in (*_PLURALS, ("z", "")) if len(word) > 3 else ():
        if word.endswith(ending) and not word.endswith(("aives", "oves")):
            word = word.removesuffix(ending) + singular
            break
    word = word.removesuffix("s") if word.endswith(("aives", "oves")) else word
    return _SPELLINGS.get(word, word)


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Singular, in lower case, and without "the"."""
    plain = slug.__wrapped__(name.replace("&", " and ").replace("\ufffd", "").replace("?", ""))
    return tuple(_stem(word) for word in plain.split("-") if word not in ("", "the"))


def key_of(name: str) -> str:
    return "".join(words_of(name))


def noun_of(name: str) -> str:
    """What a name is a kind of: "icon" for Icon of Khorne, "sergeant" for Sergeant with Jump Pack."""
    words = words_of(ASIDES.sub("", name))
    end = next((at for at, word in enumerate(words) if at and word in ("with", "of", "in", "on")), len(words))
    return words[end - 1] if words else ""


class Lexicon:
    """Tells a model from wargear where neither the datasheet nor the layout does."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.leaning: Counter[str] = Counter()
        """By noun: above 0 where more datasheets use it for a model than for wargear."""
        self.sheets_with: dict[str, list[str]] = defaultdict(list)
        wargear: dict[str, list[str]] = defaultdict(list)
        query = select(DatasheetRow.id, DatasheetRow.data).where(DatasheetRow.edition == 11, DatasheetRow.mode == "")
        with Session(catalogue.engine) as session:
            for sheet_id, data in session.exec(query):
                sheet = json.loads(data)
                for model in sheet["models"]:
                    self.leaning[noun_of(model["name"])] += 1
                    self.sheets_with[key_of(model["name"])].append(sheet_id)
                for name in (*(weapon["name"] for weapon in sheet.get("weapons", ())), *sheet.get("gear", ())):
                    wargear[name].append(sheet_id)
        for name, sheets in wargear.items():
            self.leaning[noun_of(name)] -= len(sheets)
            self.sheets_with[key_of(name)] += sheets


@lru_cache(maxsize=1)
def lexicon(catalogue: Catalogue) -> Lexicon:
    return Lexicon(catalogue)
