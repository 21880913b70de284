"""Matches the wargear and enhancements of one unit of a list against that unit's datasheet."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process

from webapp.armies.list_parser.headings import POINTS
from webapp.armies.list_parser.lookup import split_names
from webapp.armies.list_parser.words import BRACKETS, key_of, without, words_of
from webapp.catalogue.catalogue import Catalogue
from webapp.rules.book import Rule
from webapp.rules.codex import Codex
from webapp.rules.names import slug, untagged
from webapp.rules.units.datasheet import Datasheet

PRICE = re.compile(rf" ?[(\[]\+? ?\d+ ?{POINTS}[)\]]", re.IGNORECASE)
_NUMBERS = {"two": 2, "three": 3, "four": 4}
_COUNT = re.compile(rf"(?:(\d{{1,6}})(?: ?[x×] |[x×](?=[A-Z])| )|({'|'.join(_NUMBERS)}) )", re.IGNORECASE)
_TRAILING_COUNT = re.compile(r" \(?[x×] ?(\d{1,6})\)?$")
_EACH = re.compile(r"(\d{1,4}) with (.+)", re.IGNORECASE)
_SEPARATORS = re.compile(r"(\s(?:and|&|\+|with|w/)\s)", re.IGNORECASE)
_NOTE = re.compile(r" (?:[-–—]{1,2}>?|<-{1,2}|//) ")
_ADDITIONAL = re.compile(r"^(?:additional|extra|second) ", re.IGNORECASE)
_MARKS = re.compile(r"[()\[\],;]")
_GRANTED_WEAPON = re.compile(r"extra weapon (.+?) \(")
_WARLORD = ("warlord", "seigneurdeguerre", "kriegsherr")
_NO_WARGEAR = ("invulnerablesave", "attachedunit", "leader")


class Counted(NamedTuple):
    number: int
    name: str
    explicit: bool


def counted(text: str) -> Counted:
    """Reads "2x Lascannon", "2 lascannons", "Lascannon x2" and even "1x 2 lascannons"."""
    count, explicit = 1, False
    for _ in range(2):
        if (found := _COUNT.match(text)) and text[found.end() :]:
            count *= int(found[1]) if found[1] else _NUMBERS[found[2].lower()]
            text, explicit = text[found.end() :], True
    if not explicit and (found := _TRAILING_COUNT.search(text)):
        return Counted(int(found[1]), text[: found.start()], True)
    return Counted(count, text, explicit)


def listed(text: str) -> list[str]:
    """Splits at commas and semicolons, other than those in brackets."""
    parts, depth, start = [], 0, 0
    for mark in _MARKS.finditer(text):
        at, letter = mark.start(), mark[0]
        depth = max(0, depth + (letter in "([") - (letter in ")]"))
        if letter in ",;" and not depth:
            parts.append(text[start:at])
            start = at + 1
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


@lru_cache(maxsize=1)
def _enhancement_keys(codex: Codex) -> frozenset[str]:
    return frozenset(key_of(rule.name) for rule in codex.enhancements)


def enhancement_finder(codex: Codex, detachments: tuple[str, ...]) -> Callable[[str], Rule | None]:
    """Looks up enhancements by name. Of two with one name, it gives that of the army's own detachment."""
    rules = sorted(
        codex.enhancements,
        key=lambda rule: (rule.group_slug not in detachments, rule.entry.retired, bool(rule.entry.mode)),
    )
    keys = [key_of(without(BRACKETS, rule.name)) for rule in rules]

    def find(name: str) -> Rule | None:
        found = process.extractOne(key_of(without(BRACKETS, name)), keys, scorer=fuzz.ratio, score_cutoff=92)
        return rules[found[2]] if found else None

    return find


class WargearMatcher:
    """Collects one unit's wargear, enhancements and options, and the names that match nothing."""

    def __init__(self, sheet: Datasheet | None, codex: Codex, own: Codex, detachments: tuple[str, ...]) -> None:
        """`codex` is the army's, and `own` that of the datasheet, which differs for an ally."""
        self.sheet, self.codex, self.detachments = sheet, codex, detachments
        self.wargear: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()
        self.implied: Counter[str] = Counter()
        self.enhancements: list[str] = []
        self.unknown_enhancements: list[str] = []
        self.options: list[str] = []
        self.remarks: list[str] = []
        self.warlord = False
        self.names = sheet.wargear_names if sheet else {}
        self._keys = {key_of(untagged(name)): item for item, name in reversed(self.names.items())}
        renamed = {key_of(old): sheet.wargear_now(old) for old, _ in sheet.renamed} if sheet else {}
        self._renamed = {key: item for key, item in renamed.items() if key not in self._keys and item in self.names}
        self._half_counts: Counter[str] = Counter()
        self._first_profiles: dict[str, str] = {}
        titles = (sheet.name, *(model.name for model in sheet.models)) if sheet else ()
        self.models = frozenset(map(key_of, titles))
        self.own_words = frozenset(word for title in titles for word in words_of(title))
        rules = own.by_datasheet.get(sheet.slug, []) if sheet else []
        self._granted_weapons = {
            key_of(weapon): rule.slug
            for rule in rules
            for effect in rule.entry.effects
            for weapon in _GRANTED_WEAPON.findall(effect)
        }
        printed = (*sheet.abilities, *sheet.core, *sheet.keywords) if sheet else ()
        optional = {key_of(rule.name) for rule in rules if rule.entry.kind == "wargear" and not rule.entry.no_effect}
        self._built_in = {key_of(without(BRACKETS, name)) for name in printed} - optional | {*_NO_WARGEAR, *self.models}
        self._options = {
            key_of(name): f"{rule.id}/{slug(option)}"
            for rule in (*codex.of_groups(detachments), *rules)
            if rule.entry.kind in ("detachment", "ability")
            for option in rule.entry.options
            for name in (option, f"{rule.group} {option}")
        }
        self._enhancements = _enhancement_keys(codex)
        # A line is asked about many times, while it is settled whether it is a model or wargear.
        self._exact: dict[str, str | None] = {}
        self._near: dict[str, str | None] = {}
        self._known: dict[str, bool] = {}

    def exactly(self, name: str) -> str | None:
        """The id of the wargear of that name, singular or plural."""
        if name not in self._exact:
            bare = without(PRICE, name)
            key = key_of(untagged(bare))
            self._exact[name] = slug(bare) if slug(bare) in self.names else self._keys.get(key, self._renamed.get(key))
        return self._exact[name]

    def _short_key(self, text: str) -> str:
        """The key of a name, without any leading words of the unit's own name."""
        words = words_of(text)
        while len(words) > 1 and process.extractOne(words[0], self.own_words, scorer=fuzz.ratio, score_cutoff=85):
            words = words[1:]
        return "".join(words)

    @cached_property
    def _short_keys(self) -> dict[str, str]:
        return {item: self._short_key(self.names[item]) for item in self._keys.values()}

    def nearly(self, name: str) -> str | None:
        """The id of the wargear, allowing a typo or the unit's name in front, but no other extra word."""
        if name not in self._near:
            self._near[name] = self._nearly(without(BRACKETS, name))
        return self._near[name]

    def _halves(self, item: str) -> list[str]:
        """Some builders name a weapon such as "Power axe and servo-arm" by one half, or as two."""
        return list(map(key_of, self.names[item].split(" and "))) if " and " in self.names[item] else []

    def _nearly(self, name: str) -> str | None:
        key = key_of(_ADDITIONAL.sub("", name))
        close = process.extractOne(key, list(self._keys), scorer=fuzz.ratio, score_cutoff=91)
        if close and abs(len(close[0]) - len(key)) < 3:
            return self._keys[close[0]]
        short, bare = self._short_key(name), self._short_keys
        found = {item for known, item in self._keys.items() if short == known or key == bare[item]}
        found = found or {item for item in self.names if key in self._halves(item)}
        return found.pop() if len(found) == 1 else None

    def knows(self, text: str) -> bool:
        """Whether the text is one thing that this unit can have."""
        if text not in self._known:
            name = counted(text.strip()).name
            key = key_of(without(BRACKETS, name))
            other = key in _WARLORD or key in self._granted_weapons or key in self._options or key in self._enhancements
            self._known[text] = other or bool(self.exactly(text) or self.exactly(name))
        return self._known[text]

    def is_built_in(self, name: str) -> bool:
        """Whether it names a model, keyword or ability that the unit has in any case."""
        return key_of(without(BRACKETS, name)) in self._built_in

    def parts(self, text: str) -> list[tuple[str, bool]]:
        """Splits the text at "and" or "with". Gives each part, and whether it is known."""
        parts = list(split_names(_SEPARATORS.split(text), self.knows))
        if len(parts) > 1 and self.nearly(counted(text).name) and not all(known for _, known in parts):
            return [(text, False)]
        return parts if any(known or self.nearly(part) for part, known in parts) else [(text, False)]

    @cached_property
    def _find_enhancement(self) -> Callable[[str], Rule | None]:
        return enhancement_finder(self.codex, self.detachments)

    def enhance(self, text: str) -> None:
        """Adds the enhancements that the text names."""
        whole = self._find_enhancement(text)
        for name in [text] if whole else listed(text):
            if rule := whole or self._find_enhancement(name):
                self.enhancements.append(rule.id)
            elif key_of(name) not in ("", "none"):
                self.unknown_enhancements.append(without(PRICE, name))

    def read_as(self, name: str, item: str) -> None:
        self.remarks.append(f"“{name}” was read as {self.names[item]}.")

    def _once_per_weapon(self, part: str) -> str:
        """Some exports list each profile of a weapon: "Dawn Blade - strike, Dawn Blade - sweep"."""
        count, name, explicit = counted(part.lstrip("➤ "))
        head, _, profile = name.replace(" – ", " - ").replace(" — ", " - ").rpartition(" - ")
        weapon = self.sheet and self.sheet.weapon_by_id.get(self.exactly(head) or "")
        if not weapon or not (part.startswith("➤") or key_of(profile) in (key_of(p.name) for p in weapon.profiles)):
            return part
        return f"{count}x " * explicit + head if self._first_profiles.setdefault(weapon.id, profile) == profile else ""

    def without_notes(self, text: str) -> str:
        """Cuts a player's note, as in "2x Lascannon - good into tanks", and the names of weapons' profiles."""
        if _NOTE.search(text):
            label, colon, items = text.rpartition(": ")
            text = label + colon + ", ".join(filter(None, map(self._once_per_weapon, listed(items))))
        head, *note = _NOTE.split(text, maxsplit=1)
        if not note or self.knows(text) or any(map(self.knows, listed(note[0]))):
            return text
        name = counted("".join(listed(head.rpartition(": ")[2])[-1:])).name
        return head if self.knows(name) or self.nearly(name) or key_of(name) in self.models else text

    def take_one(self, text: str, times: int = 1) -> None:
        """Adds one name, with its count, to whichever collection it belongs in."""
        count, name, _ = Counted(1, text, False) if self.exactly(text) else counted(text)
        count *= times
        key = key_of(without(BRACKETS, name))
        if not key or not count:
            return
        if item := self.exactly(name):
            self.wargear[item] += count
            if key in self._renamed:
                self.read_as(name, item)
        elif key in _WARLORD:
            self.warlord = True
        elif key in self._enhancements:
            self.enhance(name)
        elif key in self._options:
            self.options.append(self._options[key])
        elif key in self._granted_weapons:
            self.unknown[name] += count
        elif self.is_built_in(name) and not self.nearly(name):
            return
        elif item := self.nearly(name):
            if key in (halves := self._halves(item)):
                before = max(self._half_counts[half] for half in halves)
                self._half_counts[key] += count
                count = max(0, self._half_counts[key] - before)
            self.wargear[item] += count
            self.read_as(name, item)
        elif PRICE.search(name):
            self.enhance(name)
        else:
            self.unknown[name] += count

    def take(self, text: str, times: int = 1) -> None:
        """Adds a list such as "Warlord, 2 with Bolter, Twin claws (2x Claw)", for each of `times` models."""
        pieces = [each for part in listed(text) for each in (", ", part)][1:]
        for part, known in split_names(pieces, self.knows):
            if each := _EACH.fullmatch(part):
                times, part = int(each[1]), each[2]
                known = self.knows(part)
            inner = re.fullmatch(r"[^()]+ \((.+)\)", without(PRICE, part))
            if not known and inner and any(map(self.knows, listed(inner[1]))):
                self.take(inner[1], times)
                continue
            pair = re.match(r"(\d{1,4})x ", part)
            for one, _ in [(part, known)] if known else self.parts(part[pair.end() :] if pair else part):
                self.take_one(one, times * (int(pair[1]) if pair and not known else 1))

    def imply(self, model: str, count: int) -> None:
        """New Recruit names some wargear only in the model's name: "Guard (Blade & Shield)"."""
        for part in re.split(r"[(),]|\s(?:and|&|with|w/)\s", model)[1:]:
            item = self.exactly(part.strip())
            if item and self.sheet and item not in self.sheet.weapon_by_id:
                self.implied[item] += count

    def close(self) -> None:
        """Call this last. It drops weapons that come with other wargear, as a drone's gun does."""
        self.wargear |= self.implied
        for name in list(self.unknown):
            source = next(
                (gear for weapon, gear in self._granted_weapons.items() if weapon.endswith(key_of(name))), None
            )
            if source and source in self.wargear:
                del self.unknown[name]


def wargear_matcher(
    catalogue: Catalogue, edition: int, sheet: Datasheet | None, codex: Codex, detachments: tuple[str, ...]
) -> WargearMatcher:
    ally = sheet and not (codex.faction and sheet.faction in (codex.faction.id, codex.faction.family))
    return WargearMatcher(
        sheet, codex, catalogue.codex(sheet.faction, edition) if sheet and ally else codex, detachments
    )
