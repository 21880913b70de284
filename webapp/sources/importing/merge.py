"""Lays one import over the catalogue: its factions, datasheets, detachments and rules."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from webapp.rules.codex import CORE, Detachment, Faction
from webapp.rules.names import rule_slug, slug
from webapp.rules.units.datasheet import RETIRED, Datasheet
from webapp.sources.built_in import UNWRITTEN
from webapp.sources.facts import facts_of
from webapp.sources.importing.composition import likeness
from webapp.sources.importing.export import Card, Export, Text
from webapp.sources.importing.merge_rules import Rulings
from webapp.sources.importing.precedence import Age, ages
from webapp.sources.importing.sheets import build_sheet
from webapp.sources.importing.stack import Report, Stack
from webapp.sources.importing.wargear import stem
from webapp.sources.package import COMBAT_PATROL

_WHOLE = 0.5
"""An import that has this share of a faction's datasheets stands for the whole faction."""


def _updated(held: Datasheet, new: Datasheet) -> Datasheet:
    """The new datasheet, but with the models, loadouts and options in use where it only repeats them.

    Those are read from prose, and the built-in ones have been checked.
    """
    old, now = facts_of(held), facts_of(new)
    if held.offered and all(old[each] == now[each] for each in ("models", "default wargear", "sizes")):
        carried = {slug(item) for model in held.models for item in model.wargear}
        gear = tuple(dict.fromkeys((*held.gear, *new.gear)))
        armed = held if held.weapon_by_id.keys() == new.weapon_by_id.keys() else new
        if carried <= {*new.weapon_by_id, *map(slug, gear)}:
            new = replace(new, options=armed.options, unchecked=armed.unchecked)
            return replace(new, models=held.models, compositions=held.compositions, gear=gear, gaps=held.gaps)
    return new


class _Merge:
    def __init__(self, stack: Stack, export: Export, source: str, title: str) -> None:
        self.stack, self.export, self.title = stack, export, title
        self.contents, self.edition = stack.contents, export.edition
        self.report = Report(source, export.date, skipped=list(export.skipped))
        used = dict.fromkeys(card.faction for card in export.cards)
        self.factions = {CORE: CORE, **self._known_factions()}
        self.factions.update({key: self._new_faction(key) for key in used if key not in self.factions})
        texts = [text for text in export.rules if text.faction in self.factions]
        current = [text for card in export.cards if not card.mode for text in card.rules]
        evidence = (text for text in (*texts, *current) if not text.mode)
        self.ages = ages(stack, self.edition, export.date, ((self.family(t.faction), t.worded.text) for t in evidence))
        words = {slug(word) for card in export.cards for word in (*card.printed.keywords, card.printed.name)}
        words.update(slug(word) for sheet in self.contents.datasheets.values() for word in sheet.keywords)
        every = (*texts, *(text for card in export.cards for text in card.rules))
        self.rulings = Rulings(stack, self.report, self.edition, every, frozenset(words))
        self.texts = texts

    def _known_factions(self) -> dict[str, str]:
        factions = self.contents.factions.values()
        return {slug(name): each.id for each in factions for name in (each.id, each.name, *each.aliases)}

    def _new_faction(self, key: str) -> str:
        name = self.export.faction_names.get(key, key)
        self.contents.factions[key] = Faction(key, name, keywords=(name,))
        self.stack.origins[key] = self.report.source
        self.report.add("factions", "added", name)
        return key

    def family(self, key: str) -> str:
        return self.stack.family(self.factions[key])

    def _faction_of(self, card: Card) -> str:
        """Wahapedia files every chapter under Space Marines."""
        family, factions = self.family(card.faction), self.contents.factions
        words = map(slug, card.faction_keywords)
        return next((word for word in words if word in factions and factions[word].parent == family), family)

    def _placed(self) -> Iterator[tuple[str, Card, Datasheet | None]]:
        """Each card with its id, and the datasheet that has that id now.

        A name is one datasheet in a family, but for a chapter's own version of its family's.
        """
        held = {key: sheet for (_, key), sheet in self.contents.datasheets.items()}
        held.update(
            {key: sheet for (edition, key), sheet in self.contents.datasheets.items() if edition == self.edition}
        )
        patrols = {key for key, sheet in self.stack.built_in.items() if sheet.mode == COMBAT_PATROL}
        usual = [sheet for sheet in held.values() if (11, sheet.id) not in patrols]
        named = {(sheet.id.partition("/")[0], sheet.slug): sheet for sheet in usual}
        printed = {(self.family(card.faction), slug(card.printed.name)) for card in self.export.cards}
        near = {(family, stem(name)): sheet for (family, name), sheet in named.items() if (family, name) not in printed}
        allies = {(sheet.slug, slug(word)) for sheet in usual for word in sheet.faction_keywords}
        seen = set()
        for card in sorted(self.export.cards, key=lambda card: (bool(card.mode), len(card.faction_keywords))):
            family, name = self.family(card.faction), card.printed.name
            known = named.get((self._faction_of(card), slug(name)))
            known = known or named.get((family, slug(name))) or near.get((family, stem(name)))
            key = known.id if known else f"{family}/{slug(name)}"
            if not slug(name):
                self.report.skip("datasheets", name, "it has no name")
            elif key in seen or (not known and key in held):
                self.report.skip("datasheets", name, "its faction has another datasheet of that name")
            elif not known and any((slug(name), slug(word)) in allies for word in card.faction_keywords):
                self.report.skip("datasheets", name, "it is a copy of an ally's datasheet")
            else:
                seen.add(key)
                yield key, card, known

    def _built(self, key: str, card: Card, known: Datasheet | None) -> Datasheet | None:
        family, name = self.family(card.faction), known.name if known else card.printed.name
        rules = self.stack.rules_of(self.edition, family, [slug(name)]).values()
        try:
            sheet, unread = build_sheet(card, known, [rule.name for rule in rules if rule.entry.kind == "wargear"])
        except ValueError as error:
            self.report.skip("datasheets", name, str(error))
            return None
        for line in unread:
            self.report.skip("wargear options", f"{name}: {line[:80]}", "it is not a stock sentence")
        return replace(
            sheet,
            id=key,
            faction=self._faction_of(card),
            mode=card.mode or (RETIRED if self.ages[family] is Age.BEHIND else ""),
            edition=self.edition,
            source=self.title,
            date=self.export.date,
        )

    def _with_rules(self, sheet: Datasheet, card: Card) -> Datasheet:
        family = self.family(card.faction)
        age = self.ages[family]
        # The book may know the datasheet by the source's name and not by the catalogue's.
        for rule in self.stack.rules_of(self.edition, family, {slug(card.printed.name)} - {sheet.slug}).values():
            if rule.datasheets and sheet.slug not in rule.datasheets:
                also = {"also": [*rule.entry.also, sheet.name]}
                self.stack.put(self.edition, replace(rule, entry=rule.entry.model_copy(update=also)))
        kept = self.rulings.lay(card.rules, family, sheet.name, age, laid=True)
        abilities = []
        for key, rule in self.stack.rules_of(self.edition, family, [sheet.slug]).items():
            outdated = (age is Age.NEWER and rule.entry.digest) or rule.entry.not_modelled == UNWRITTEN
            if rule.entry.kind == "ability" and key not in kept and outdated:
                self.rulings.retire(key, sheet.name)
            elif rule.entry.retired:
                continue
            elif rule.entry.kind == "ability":
                abilities.append(rule.name)
            elif rule.entry.kind == "wargear" and rule.slug not in sheet.wargear_names and not outdated:
                sheet = replace(sheet, gear=(*sheet.gear, rule.name))
        return replace(sheet, abilities=tuple(dict.fromkeys(abilities)))

    def datasheets(self) -> None:
        sheets, origins, laid = self.contents.datasheets, self.stack.origins, []
        placed = list(self._placed())
        for key, card, known in placed:
            family, held = self.family(card.faction), sheets.get((self.edition, key))
            age = self.ages[family]
            # A datasheet that is not offered may come back as Legends, from an import of any date.
            revived = held and card.mode and (not held.offered or (self.edition, key) in origins)
            if held and age is not Age.NEWER and not revived:
                self.rulings.lay(card.rules, family, held.name, age)
                if age is Age.SAME:
                    self.report.add("datasheets", "unchanged", held.name)
                else:
                    self.report.skip("datasheets", held.name, age.value)
            elif sheet := self._built(key, card, known):
                laid.append((self._with_rules(sheet, card), card, known))
        ids: dict[str, list[str]] = defaultdict(list)
        now = {key: sheet for (edition, key), sheet in sheets.items() if edition == self.edition}
        for key, sheet in {**now, **{sheet.id: sheet for sheet, _, _ in laid}}.items():
            if sheet.offered and sheet.mode != COMBAT_PATROL:
                ids[stem(sheet.name)].append(key)
        for sheet, card, known in laid:
            leads = tuple(dict.fromkeys(self._bodyguards(sheet, card, ids)))
            sheet = replace(sheet, leads=leads or (known.leads if known and sheet.role else ()))
            held = sheets.get((self.edition, sheet.id))
            sheet = _updated(held, sheet) if held else sheet
            sheets[self.edition, sheet.id], origins[self.edition, sheet.id] = sheet, self.report.source
            outcome = "added" if not held else "unchanged" if facts_of(held) == facts_of(sheet) else "changed"
            self.report.add("datasheets", outcome, sheet.name)
        self._retire_the_rest({key for key, _, _ in placed}, [sheet for sheet, _, _ in laid if not sheet.mode], now)

    def _retire_the_rest(self, present: set[str], merged: list[Datasheet], before: dict[str, Datasheet]) -> None:
        """What a newer, whole faction lacks has been dropped, or renamed as one of the datasheets that it adds."""
        unread = {slug(skip.name) for skip in self.report.skipped if skip.what == "datasheets"}
        usual = [sheet for sheet in before.values() if not sheet.mode]
        total = Counter(sheet.faction for sheet in usual)
        there = Counter(sheet.faction for sheet in usual if sheet.id in present)
        for sheet in usual:
            whole = there[sheet.faction] >= _WHOLE * total[sheet.faction]
            newer = self.ages[self.stack.family(sheet.faction)] is Age.NEWER
            if whole and newer and sheet.id not in present and sheet.slug not in unread:
                added = (each for each in merged if each.faction == sheet.faction and each.id not in before)
                alike = sorted((-likeness(sheet.name, each.name), each.id) for each in added)
                successors = tuple(key for score, key in alike if -score >= 70)
                self.contents.datasheets[self.edition, sheet.id] = replace(sheet, mode=RETIRED, successors=successors)
                self.report.add("datasheets", "retired", sheet.name)

    def _bodyguards(self, sheet: Datasheet, card: Card, ids: dict[str, list[str]]) -> Iterator[str]:
        family = self.stack.family(sheet.faction)
        for name in card.printed.leads:
            found = ids.get(stem(name), [])
            yield from [key for key in found if key.startswith(f"{family}/")] or found

    def detachments(self) -> None:
        groups: dict[tuple[str, str], list[Text]] = defaultdict(list)
        known = {(self.stack.family(faction), stem(key)): key for _, faction, key in self.contents.detachments}
        printed = {
            (self.family(card.faction), rule_slug(name)) for card in self.export.cards for name in card.army_rules
        }
        printed |= {(self.stack.family(r.faction), r.slug) for r in self.stack.book.values() if r.entry.kind == "army"}
        for text in self.texts:
            family, group = self.family(text.faction), text.worded.group
            # Wahapedia files designers' notes and other armies' rules with an army's own.
            if text.worded.kind != "army" or (family, rule_slug(text.worded.name)) in printed:
                groups[family, known.get((family, stem(group)), slug(group))].append(text)
        for (family, key), texts in groups.items():
            age, held = self.ages[family], self.stack.rules_of(self.edition, family, [key])
            held = {at: rule for at, rule in held.items() if not rule.datasheets}
            name = next((rule.group for rule in held.values()), texts[0].worded.group)
            if key in ("army", CORE):
                for text in texts:
                    self.rulings.lay([text], self.factions[text.faction], name, age)
                continue
            faction = next((rule.faction for rule in held.values()), self.factions[texts[0].faction])
            kept = self.rulings.lay(texts, faction, name, age)
            if age is Age.NEWER and kept:
                kinds = {text.worded.kind for text in texts}
                # The book may split a detachment's rule in two, so all of it stands while its wording does.
                if any(self.contents.rules[at] is held.get(at) and held[at].entry.kind == "detachment" for at in kept):
                    kinds.discard("detachment")
                for at, rule in held.items():
                    written = rule.entry.digest or rule.entry.not_modelled == UNWRITTEN
                    if at not in kept and at in self.contents.rules and rule.entry.kind in kinds and written:
                        self.rulings.retire(at, name)
                self._detachment((self.edition, faction, key), name, texts[0].mode)
        self._retire_detachments(set(groups))

    def _retire_detachments(self, present: set[tuple[str, str]]) -> None:
        """Those that a newer, whole faction lacks."""
        usual = {at: each for at, each in self.contents.detachments.items() if at[0] == self.edition and not each.mode}
        lacking = [at for at in usual if (self.stack.family(at[1]), at[2]) not in present]
        total, lacks = Counter(at[1] for at in usual), Counter(at[1] for at in lacking)
        for at in lacking:
            family = self.stack.family(at[1])
            if self.ages[family] is Age.NEWER and lacks[at[1]] <= (1 - _WHOLE) * total[at[1]]:
                self.contents.detachments[at] = replace(usual[at], mode=RETIRED)
                self.report.add("detachments", "retired", usual[at].name)
                for key, rule in self.stack.rules_of(self.edition, family, [at[2]]).items():
                    if not rule.datasheets:
                        self.rulings.retire(key, usual[at].name)

    def _detachment(self, key: tuple[int, str, str], name: str, mode: str) -> None:
        held = self.contents.detachments.get(key)
        # The mirror does not say which detachments are for Boarding Actions, but 10th edition had them all.
        earlier = self.contents.detachments.get((10, *key[1:]))
        found = held or Detachment(key[2], name, mode=mode or (earlier.mode if earlier else ""))
        rules = self.stack.rules_of(self.edition, self.stack.family(key[1]), [key[2]]).values()
        if found.retired and any(not rule.entry.retired for rule in rules):
            found = replace(found, mode=mode)
        found = replace(found, points=self.export.detachment_points.get(key[2]) or found.points)
        if found != held:
            self.contents.detachments[key], self.stack.origins[key] = found, self.report.source
            self.report.add("detachments", "changed" if held else "added", name)

    def notes(self) -> Iterator[str]:
        families = {self.family(card.faction) for card in self.export.cards}
        for age in (Age.OLDER, Age.BEHIND):
            if names := sorted(self.contents.factions[each].name for each in families if self.ages[each] is age):
                yield f"The built-in rules stay, because {age.value}: {', '.join(names)}."


def merge(stack: Stack, export: Export, source: str, title: str) -> Report:
    """Imports must be laid oldest first."""
    laying = _Merge(stack, export, source, title)
    laying.datasheets()
    laying.detachments()
    laying.report.notes += laying.notes()
    return laying.report
