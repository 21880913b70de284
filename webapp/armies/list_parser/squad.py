"""Reads the models and wargear under a unit's name.

Indentation and bullets often get lost, so the datasheet says first which lines are models, and the layout second.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from rapidfuzz import fuzz, process

from webapp.armies.list_parser.draft import ListEntry, Selection
from webapp.armies.list_parser.kit import PRICE, Kit, counted, listed
from webapp.armies.list_parser.lines import ListLine
from webapp.armies.list_parser.words import ASIDES, Lexicon, key_of, noun_of, without, words_of

_ENHANCEMENT = re.compile(r"(?:enhancements?|upgrades?|optimisations?|verbesserung|mejora|e) ?: ?(.*)", re.IGNORECASE)
_EACH = re.compile(r"(\d{1,4}) with ", re.IGNORECASE)
_TIMES = re.compile(r"\d{1,6} ?[x×]", re.IGNORECASE)
_MIX = re.compile(r"(?:[A-Z]: )?\d+ [^,]+(?:, \d+ [^,]+)*")
_WITH = re.compile(r" (?:with|w/) ", re.IGNORECASE)


class Squad:
    def __init__(self, entry: ListEntry, kit: Kit, lexicon: Callable[[], Lexicon], stepped: bool = False) -> None:
        self.entry, self.kit, self._lexicon, self._stepped = entry, kit, lexicon, stepped
        self.models = 0
        self._titles = kit.models or frozenset({key_of(entry.name)})
        self.strays: list[ListLine] = []
        """Lines that seem no part of the unit."""
        self._equipped = 0
        self._lines = entry.body
        self._nested = any(self._has_children(place) for place in range(len(entry.body)))
        self._last_model = -2
        self._doubtful: list[tuple[str, int]] = []
        if entry.inline:
            self._each(entry.inline, entry.size or 1)
        for place in range(len(entry.body)):
            self._read(place)
        self._walk(entry.selections, top=True)
        self._make_up_numbers()
        kit.close()

    @property
    def size(self) -> int | None:
        """As the list gives it."""
        return self.entry.size or self.models or self._equipped or None

    def _model(self, name: str, count: int) -> None:
        self.models += count
        self.kit.imply(name, count)

    def _each(self, text: str, models: int) -> None:
        """The wargear after a colon is for each model, unless it says for how many or is all in totals."""
        items = [counted(part) for part in listed(text)]
        totals = all(item.explicit and item.number % max(1, models) == 0 for item in items)
        self._equipped += sum(int(found[1]) for part in listed(text) if (found := _EACH.match(part)))
        self.kit.take(text, 1 if totals or _EACH.search(text) or self.entry.partial else models)

    def _after(self, place: int) -> ListLine | None:
        """The next line that could be wargear."""
        later = self._lines[place + 1 : place + 4]
        marks = ("warlord", "seigneurdeguerre")
        return next(
            (each for each in later if key_of(each.text) not in marks and not _ENHANCEMENT.match(each.text)), None
        )

    def _has_children(self, place: int) -> bool:
        line, after = self._lines[place], self._after(place)
        return after is not None and after.depth > line.depth and (line.bullet or not after.bullet)

    def _named_as_model(self, name: str) -> bool:
        heads = {key_of(name), key_of(_WITH.split(without(ASIDES, name))[0])}
        return any(process.extractOne(head, self._titles, scorer=fuzz.ratio, score_cutoff=90) for head in heads)

    def _is_model(self, place: int, name: str) -> bool:
        kit, line, after = self.kit, self._lines[place], self._after(place)
        if len(listed(without(ASIDES, name))) > 1 and not _WITH.search(name):
            return False
        if after and _EACH.match(after.text) and _TIMES.match(line.text):
            return True
        if kit.knows(name):
            # New Recruit names some models after their weapons.
            twice = after is not None and kit.exactly(counted(after.text).name) == kit.exactly(name)
            nested = self._has_children(place) and bool(_TIMES.match(line.text))
            if key_of(name) in kit.models:
                return nested or (not self._nested and place != self._last_model + 1 and after is not None)
            return nested and twice
        if self._named_as_model(name):
            return True
        single = kit.sheet is not None and kit.sheet.sizes == [1]
        if after is None or (single and self.models) or place == self._last_model + 1:
            return False
        if self._nested:
            # Without its bullet, the first of a model's wargear stands to the left of the rest.
            trusted = line.bullet or self._lexicon().leaning[noun_of(name)] >= 0
            return self._has_children(place) and trusted and (bool(_TIMES.match(line.text)) or not self._wraps(place))
        if kit.nearly(name) or self._named_as_model(counted(after.text).name):
            return False
        if self._stepped and not (line.bullet and after.bullet):
            return False
        if all(known for _, known in kit.parts(name)):
            return bool(_TIMES.match(line.text)) and not single and self._wraps(place)
        leaning = self._lexicon().leaning[noun_of(name)]
        if leaning or noun_of(name) in kit.own_words:
            return leaning >= 0 and not (single and place)
        prefixed = words_of(counted(after.text).name)[:1] == words_of(name)[:1]
        return not single and (self._stepped or prefixed or (not self.models and counted(line.text).number > 1))

    def _wraps(self, place: int) -> bool:
        """Whether the line is the name of a choice, such as "Two lascannons", whose weapons follow."""
        kit, after = self.kit, self._after(place)
        name = counted(self._lines[place].text).name
        if after is None or kit.exactly(self._lines[place].text) or (kit.nearly(name) and not kit.exactly(name)):
            return False
        parts = {kit.exactly(counted(part).name) or kit.nearly(part) for part, _ in kit.parts(name)} - {None}
        return bool(parts) and (self._has_children(place) or kit.exactly(counted(after.text).name) in parts)

    def _model_with(self, text: str) -> bool:
        """Takes WarOrgan's "4 Raiders with Bolt pistol and Chainsword"."""
        count, name, explicit = counted(text)
        cuts = list(_WITH.finditer(name))[:4]
        if not explicit or not cuts or _TIMES.match(text) or self.kit.knows(listed(name[: cuts[0].start()] or "-")[0]):
            return False
        cut = next((cut for cut in reversed(cuts) if self._whole_model(name[: cut.start()])), cuts[0])
        if "," in name[: cut.start()]:
            return False
        self._model(name[: cut.start()], count)
        self.kit.take(name[cut.end() :], count)
        return True

    def _whole_model(self, name: str) -> bool:
        return bool(process.extractOne(key_of(name), self._titles, scorer=fuzz.ratio, score_cutoff=90))

    def _is_stray(self, line: ListLine) -> bool:
        """Free text may hold someone's name, so it is not kept as wargear."""
        if counted(line.text).explicit or PRICE.search(line.text) or (line.bullet and not line.apart):
            return False
        parts = [part for each in listed(line.text) for part in self.kit.parts(each)]
        if any(known or self.kit.nearly(part) or self.kit.is_innate(part) for part, known in parts):
            return False
        return line.apart or self._lexicon().leaning[noun_of(line.text)] >= 0

    def _read(self, place: int) -> None:
        kit, line, after = self.kit, self._lines[place], self._after(place)
        text = line.text
        head, colon, tail = text.partition(":")
        count, name, explicit = counted(without(PRICE, head).strip() if colon else text)
        if found := _ENHANCEMENT.fullmatch(text):
            kit.enhance(found[1])
        elif _EACH.match(text):
            self._each(text, 1)
        elif _MIX.fullmatch(text) and after and not _WITH.search(text) and self._mixes(text, after):
            return
        elif colon and (explicit or self._named_as_model(name)) and not kit.knows(text):
            self._model(name, count)
            self._each(tail.strip(), count)
            self._last_model = -2 if tail else place
        elif colon and any(map(kit.knows, listed(tail))):
            kit.take(tail)
        elif self._model_with(text):
            return
        elif self._is_model(place, name) and (explicit or after):
            self._model(name, count)
            self._last_model = place
        elif self._is_stray(line):
            self.strays.append(line)
        elif _TIMES.match(text) or not self._wraps(place):
            kit.take(text)
            first = after and kit.exactly(counted(after.text).name)
            if explicit and first and kit.exactly(name) in (None, first) and place != self._last_model + 1:
                self._doubtful.append((name, count))

    def _make_up_numbers(self) -> None:
        """A flattened line such as "1x Heavy weapon" is a model if the squad is short by just so many."""
        kit, sheet = self.kit, self.kit.sheet
        if not sheet or self._nested or self._stepped or not self.models:
            return
        priced = {price.models for price in sheet.points}
        weapons = (weapon for weapon in sheet.weapons if any(profile.melee for profile in weapon.profiles))
        more = sum(count for _, count in self._doubtful)
        armed = sum(kit.wargear[weapon.id] for weapon in weapons) >= self.models + more
        if armed and self.models not in priced and self.models + more in priced:
            for name, count in self._doubtful:
                self.models += count
                kit.wargear -= Counter({kit.exactly(name) or "": count})
                kit.unknown -= Counter({name: count})

    def _mixes(self, text: str, after: ListLine) -> bool:
        """Whether the line, such as "1 flamer, 7 rifles", only heads the models that carry those."""
        model = counted(after.text.partition(":")[0]).name
        return self._named_as_model(model) and not self._named_as_model(counted(text).name) and self.models > 0

    def _walk(self, selections: Iterable[Selection], top: bool = False) -> None:
        kit = self.kit
        for each in selections:
            if each.model or top:
                alone = not any(child.model for child in each.children)
                if each.model and (alone or not top):
                    self._model(each.name, each.number)
                before = kit.wargear.copy()
                self._walk(each.children)
                for weapon in each.weapons:
                    if kit.exactly(weapon) not in kit.wargear - before:
                        kit.take_one(weapon, each.number)
            elif kit.knows(each.name) and not (each.children and counted(each.name).explicit):
                kit.take_one(each.name, each.number)
                own = kit.exactly(each.name)
                if own is None or (kit.sheet and own in kit.sheet.weapon_by_id):
                    self._walk(child for child in each.children if kit.exactly(child.name) != own)
            elif each.children:
                self._walk(each.children)
            elif each.enhancement:
                kit.enhance(each.name)
            elif each.weapons and all(map(kit.exactly, each.weapons)) and not kit.parts(each.name)[0][1]:
                for weapon in each.weapons:
                    kit.take_one(weapon, each.number)
            else:
                kit.take(each.name, each.number)
