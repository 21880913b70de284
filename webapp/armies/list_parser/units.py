"""Reads the models and wargear under a unit's name.

Indentation and bullets often get lost, so the datasheet says first which lines are models, and the layout second.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from rapidfuzz import fuzz, process

from webapp.armies.list_parser.headings import CONTENT_LABELS
from webapp.armies.list_parser.lines import ListLine
from webapp.armies.list_parser.parsed import ListEntry, Selection
from webapp.armies.list_parser.wargear import PRICE, WargearMatcher, counted, listed
from webapp.armies.list_parser.words import BRACKETS, Vocabulary, key_of, noun_of, without, words_of
from webapp.rules.units.datasheet import Datasheet, ModelType
from webapp.rules.units.loadout import default_models

_ENHANCEMENT = re.compile(r"(?:enhancements?|upgrades?|optimisations?|verbesserung|mejora|e) ?: ?(.*)", re.IGNORECASE)
_EACH = re.compile(r"(\d{1,4}) with ", re.IGNORECASE)
_TIMES = re.compile(r"\d{1,6} ?[x×]", re.IGNORECASE)
_LOADOUT_HEADING = re.compile(r"(?:[A-Z]: )?\d+ [^,]+(?:, \d+ [^,]+)*")
_WITH = re.compile(r" (?:with|w/) ", re.IGNORECASE)


class UnitParser:
    """Counts one unit's models, and passes its wargear to the matcher."""

    def __init__(
        self,
        entry: ListEntry,
        matcher: WargearMatcher,
        vocabulary: Callable[[], Vocabulary],
        android_bullets: bool = False,
    ) -> None:
        self.entry, self.matcher, self._vocabulary, self._android_bullets = entry, matcher, vocabulary, android_bullets
        self.models = 0
        self._titles = matcher.models or frozenset({key_of(entry.name)})
        self.free_text: list[ListLine] = []
        """Lines that seem no part of the unit."""
        self._equipped = 0
        self.model_names: Counter[str] = Counter()
        """By the key of the name."""
        self._nouns: set[str] = set()
        self.shared: list[str] = []
        """Wargear on the unit's own line with no count. It is for every model that can have it."""
        self._lines = self._own_lines()
        self._nested = any(self._has_children(place) for place in range(len(self._lines)))
        self._last_model = -2
        self._possible_models: list[tuple[str, int]] = []
        for place in range(len(self._lines)):
            self._read(place)
        self._read_inline(matcher.without_notes(entry.inline))
        self._walk(entry.selections, top=True)
        self._recover_models()
        matcher.close()
        self.free_text.sort(key=lambda line: line is entry.body[-1])

    def _own_lines(self) -> list[ListLine]:
        """Sets aside free text among bulleted lines, which would otherwise pass for a model above its wargear."""
        lines, body = [], self.entry.body
        bullets = any(line.bullet for line in body)
        for line in body:
            name = line.text.partition(":")[0]
            unknown = bullets and not line.bullet and not self._vocabulary().model_score[noun_of(name)]
            if unknown and not self._named_as_model(name) and self._is_free_text(line):
                self.free_text.append(line)
            elif text := self.matcher.without_notes(line.text):
                lines.append(line._replace(text=text))
        return lines

    def _read_inline(self, text: str) -> None:
        """Reads the wargear on the unit's own line."""
        entry, matcher = self.entry, self.matcher
        if _EACH.search(text) or (entry.size and not self.models and not entry.partial):
            self._each(text, entry.size or 1)
            return
        before = matcher.wargear.copy()
        matcher.take(text)
        if not re.search(r"(?:^|[ ,(])(?:x?\d|two |three )", without(PRICE, text), re.IGNORECASE):
            self.shared = [item for item, count in (matcher.wargear - before).items() if count == 1]

    @property
    def size(self) -> int | None:
        """As the list gives it."""
        return self.entry.size or self.models or self._equipped or None

    def model_types(self, sheet: Datasheet, size: int) -> list[ModelType]:
        """One for each model: as the list names them, or else as the datasheet has them at that size."""
        named = [model for model in sheet.models for _ in range(self.model_names[key_of(model.name)])]
        if len(named) == size:
            return named
        return [model.kind for model in default_models(sheet, size)] if size in sheet.sizes else []

    def _model(self, name: str, count: int) -> None:
        self.models += count
        self._nouns.add(noun_of(name))
        key = key_of(name)
        self.model_names[key if key in self._titles else key_of(_WITH.split(without(BRACKETS, name))[0])] += count
        self.matcher.imply(name, count)

    def _each(self, text: str, models: int) -> None:
        """The wargear after a colon is for each model, unless it says for how many or is all in totals."""
        items = [counted(part) for part in listed(text)]
        totals = all(item.explicit and item.number % max(1, models) == 0 for item in items)
        self._equipped += sum(int(found[1]) for part in listed(text) if (found := _EACH.match(part)))
        self.matcher.take(text, 1 if totals or _EACH.search(text) else models)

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
        """Whether the name is that of the unit or one of its models."""
        heads = {key_of(name), key_of(_WITH.split(without(BRACKETS, name))[0])}
        return any(process.extractOne(head, self._titles, scorer=fuzz.ratio, score_cutoff=90) for head in heads)

    def _is_model(self, place: int, name: str) -> bool:
        """Whether the line names models, and not wargear."""
        matcher, line, after = self.matcher, self._lines[place], self._after(place)
        if len(listed(without(BRACKETS, name))) > 1 and not _WITH.search(name):
            return False
        if after and _EACH.match(after.text) and _TIMES.match(line.text):
            return True
        if matcher.knows(name):
            # New Recruit names some models after their weapons.
            twice = after is not None and matcher.exactly(counted(after.text).name) == matcher.exactly(name)
            nested = self._has_children(place) and bool(_TIMES.match(line.text))
            if key_of(name) in matcher.models:
                return nested or (not self._nested and place != self._last_model + 1 and after is not None)
            return nested and twice
        head, *carried = _WITH.split(name, maxsplit=1)
        if self._named_as_model(name) or (carried and noun_of(head) in self._nouns):
            return True
        single = matcher.sheet is not None and matcher.sheet.sizes == [1]
        if after is None or (single and self.models) or place == self._last_model + 1:
            return False
        if self._nested:
            # Without its bullet, the first of a model's wargear stands to the left of the rest.
            trusted = line.bullet or self._vocabulary().model_score[noun_of(name)] >= 0
            return (
                self._has_children(place)
                and trusted
                and (bool(_TIMES.match(line.text)) or not self._names_a_choice(place))
            )
        if matcher.nearly(name) or self._named_as_model(counted(after.text).name):
            return False
        if self._android_bullets and not (line.bullet and after.bullet):
            return False
        if all(known for _, known in matcher.parts(name)):
            return bool(_TIMES.match(line.text)) and not single and self._names_a_choice(place)
        model_score = self._vocabulary().model_score[noun_of(name)]
        if model_score or noun_of(name) in matcher.own_words:
            return model_score >= 0 and not (single and place)
        prefixed = words_of(counted(after.text).name)[:1] == words_of(name)[:1]
        return not single and (self._android_bullets or prefixed or (not self.models and counted(line.text).number > 1))

    def _names_a_choice(self, place: int) -> bool:
        """Whether the line is the name of a choice, such as "Two lascannons", whose weapons follow."""
        matcher, after = self.matcher, self._after(place)
        name = counted(self._lines[place].text).name
        if (
            after is None
            or matcher.exactly(self._lines[place].text)
            or (matcher.nearly(name) and not matcher.exactly(name))
        ):
            return False
        parts = {matcher.exactly(counted(part).name) or matcher.nearly(part) for part, _ in matcher.parts(name)} - {
            None
        }
        return bool(parts) and (self._has_children(place) or matcher.exactly(counted(after.text).name) in parts)

    def _model_with(self, text: str) -> bool:
        """Takes WarOrgan's "4 Raiders with Bolt pistol and Chainsword"."""
        count, name, explicit = counted(text)
        cuts = list(_WITH.finditer(name))[:4]
        if (
            not explicit
            or not cuts
            or _TIMES.match(text)
            or self.matcher.knows(listed(name[: cuts[0].start()] or "-")[0])
        ):
            return False
        cut = next((cut for cut in reversed(cuts) if self._whole_model(name[: cut.start()])), cuts[0])
        if "," in name[: cut.start()]:
            return False
        self._model(name[: cut.start()], count)
        self.matcher.take(name[cut.end() :], count)
        return True

    def _whole_model(self, name: str) -> bool:
        return bool(process.extractOne(key_of(name), self._titles, scorer=fuzz.ratio, score_cutoff=90))

    def _is_free_text(self, line: ListLine) -> bool:
        """Free text may hold someone's name, so it is not kept as wargear."""
        if counted(line.text).explicit or PRICE.search(line.text) or _ENHANCEMENT.match(line.text):
            return False
        if line.bullet and not line.after_blank and not line.last:
            return False
        parts = [part for each in listed(line.text.replace(":", ",")) for part in self.matcher.parts(each)]
        if any(known or self.matcher.nearly(part) or self.matcher.is_built_in(part) for part, known in parts):
            return False
        return (line.after_blank and not line.bullet) or self._vocabulary().model_score[noun_of(line.text)] >= 0

    def _read(self, place: int) -> None:
        """Reads one line of a text list."""
        matcher, line, after = self.matcher, self._lines[place], self._after(place)
        text = line.text
        head, colon, tail = text.partition(":")
        count, name, explicit = counted(without(PRICE, head).strip() if colon else text)
        if found := _ENHANCEMENT.fullmatch(text):
            matcher.enhance(found[1])
        elif _EACH.match(text):
            self._each(text, 1)
        elif _LOADOUT_HEADING.fullmatch(text) and not _WITH.search(text) and self._is_loadout_heading(place):
            return
        elif colon and (explicit or self._named_as_model(name)) and not matcher.knows(text):
            self._model(name, count)
            self._each(tail.strip(), count)
            self._last_model = -2 if tail else place
        elif colon and (key_of(head) in CONTENT_LABELS or any(map(matcher.knows, listed(tail)))):
            matcher.take(tail)
        elif self._model_with(text):
            return
        elif self._is_model(place, name) and (explicit or after):
            self._model(name, count)
            self._last_model = place
        elif self._is_free_text(line):
            self.free_text.append(line)
        elif _TIMES.match(text) or not self._names_a_choice(place):
            matcher.take(text)
            first = after and matcher.exactly(counted(after.text).name)
            if explicit and first and matcher.exactly(name) in (None, first) and place != self._last_model + 1:
                self._possible_models.append((name, count))

    def _recover_models(self) -> None:
        """A flattened line such as "1x Heavy weapon" is a model if the squad is short by just so many."""
        matcher, sheet = self.matcher, self.matcher.sheet
        if not sheet or self._nested or self._android_bullets or not self.models:
            return
        priced = {price.models for price in sheet.points}
        weapons = (weapon for weapon in sheet.weapons if any(profile.melee for profile in weapon.profiles))
        more = sum(count for _, count in self._possible_models)
        armed = sum(matcher.wargear[weapon.id] for weapon in weapons) >= self.models + more
        if armed and self.models not in priced and self.models + more in priced:
            for name, count in self._possible_models:
                self.models += count
                matcher.wargear -= Counter({matcher.exactly(name) or "": count})
                matcher.unknown -= Counter({name: count})

    def _is_loadout_heading(self, place: int) -> bool:
        """Whether the line, such as "1 flamer, 7 rifles", only heads the models that carry those."""
        text, after = self._lines[place].text, self._after(place)
        if not after or not (re.search("[,:]", text) or self._has_children(place) or _TIMES.match(after.text)):
            return False
        model = counted(after.text.partition(":")[0]).name
        return self._named_as_model(model) and not self._named_as_model(counted(text).name) and self.models > 0

    def _walk(self, selections: Iterable[Selection], top: bool = False) -> None:
        """Reads the selections of a roster file."""
        matcher = self.matcher
        for each in selections:
            if each.model or top:
                alone = not any(child.model for child in each.children)
                if each.model and (alone or not top):
                    self._model(each.name, each.number)
                before = matcher.wargear.copy()
                self._walk(each.children)
                for weapon in each.weapons:
                    if matcher.exactly(weapon) not in matcher.wargear - before:
                        matcher.take_one(weapon, each.number)
            elif matcher.knows(each.name) and not (each.children and counted(each.name).explicit):
                matcher.take_one(each.name, each.number)
                own = matcher.exactly(each.name)
                if own is None or (matcher.sheet and own in matcher.sheet.weapon_by_id):
                    self._walk(child for child in each.children if matcher.exactly(child.name) != own)
            elif each.children:
                self._walk(each.children)
            elif each.enhancement:
                matcher.enhance(each.name)
            elif each.weapons and all(map(matcher.exactly, each.weapons)) and not matcher.parts(each.name)[0][1]:
                for weapon in each.weapons:
                    matcher.take_one(weapon, each.number)
            else:
                matcher.take(each.name, each.number)
