"""Merges one import into the catalogue: its factions, datasheets, detachments and rules."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from webapp.rules.codex import CORE, Detachment, Faction
from webapp.rules.names import rule_slug, slug
from webapp.rules.units.datasheet import RETIRED, Datasheet
from webapp.sources.built_in import UNWRITTEN
from webapp.sources.facts import facts_of
from webapp.sources.importing.composition import name_similarity
from webapp.sources.importing.export import Export, ImportedRule, ImportedSheet
from webapp.sources.importing.merge_rules import RuleMerger
from webapp.sources.importing.precedence import Recency, recency_by_family
from webapp.sources.importing.sheets import build_sheet
from webapp.sources.importing.wargear import stem
from webapp.sources.importing.working_catalogue import ImportReport, WorkingCatalogue
from webapp.sources.package import COMBAT_PATROL

_COMPLETE = 0.5
"""An import with this share of a faction's datasheets counts as complete, so what it lacks is retired."""


def _updated(existing: Datasheet, new: Datasheet) -> Datasheet:
    """The new datasheet, but keeping the existing models, loadouts and options if it agrees with them.

    An import's are parsed from prose, whereas the built-in ones have been checked.
    """
    old, now = facts_of(existing), facts_of(new)
    if existing.offered and all(old[each] == now[each] for each in ("models", "default wargear", "sizes")):
        carried = {slug(item) for model in existing.models for item in model.wargear}
        gear = tuple(dict.fromkeys((*existing.gear, *new.gear)))
        options = existing.options if existing.weapon_by_id.keys() == new.weapon_by_id.keys() else new.options
        if carried <= {*new.weapon_by_id, *map(slug, gear)}:
            return replace(
                new,
                models=existing.models,
                compositions=existing.compositions,
                gear=gear,
                options=options,
                gaps=existing.gaps,
            )
    return new


class _Merge:
    def __init__(self, working: WorkingCatalogue, export: Export, source: str, title: str) -> None:
        self.working, self.export, self.title = working, export, title
        self.contents, self.edition = working.contents, export.edition
        self.report = ImportReport(source, export.date, skipped=list(export.skipped))
        used = dict.fromkeys(imported.faction for imported in export.datasheets)
        self.factions = {CORE: CORE, **self._known_factions()}
        self.factions.update({key: self._new_faction(key) for key in used if key not in self.factions})
        texts = [text for text in export.rules if text.faction in self.factions]
        current = [text for imported in export.datasheets if not imported.mode for text in imported.rules]
        evidence = (text for text in (*texts, *current) if not text.mode)
        self.recency = recency_by_family(
            working, self.edition, export.date, ((self.family(t.faction), t.wording.text) for t in evidence)
        )
        words = {
            slug(word) for imported in export.datasheets for word in (*imported.printed.keywords, imported.printed.name)
        }
        words.update(slug(word) for sheet in self.contents.datasheets.values() for word in sheet.keywords)
        every = (*texts, *(text for imported in export.datasheets for text in imported.rules))
        self.rule_merger = RuleMerger(working, self.report, self.edition, every, frozenset(words))
        self.texts = texts

    def _known_factions(self) -> dict[str, str]:
        factions = self.contents.factions.values()
        return {slug(name): each.id for each in factions for name in (each.id, each.name, *each.aliases)}

    def _new_faction(self, key: str) -> str:
        name = self.export.faction_names.get(key, key)
        self.contents.factions[key] = Faction(key, name, keywords=(name,))
        self.working.origins[key] = self.report.source
        self.report.add("factions", "added", name)
        return key

    def family(self, key: str) -> str:
        return self.working.family(self.factions[key])

    def _faction_of(self, imported: ImportedSheet) -> str:
        """Wahapedia files every chapter under Space Marines."""
        family, factions = self.family(imported.faction), self.contents.factions
        words = map(slug, imported.faction_keywords)
        return next((word for word in words if word in factions and factions[word].parent == family), family)

    def _identified(self) -> Iterator[tuple[str, ImportedSheet, Datasheet | None]]:
        """Each imported datasheet with its id, and the datasheet that has that id now.

        A name is unique in a family of factions, except that a chapter may have its own version of a shared datasheet.
        """
        existing = {key: sheet for (_, key), sheet in self.contents.datasheets.items()}
        existing.update(
            {key: sheet for (edition, key), sheet in self.contents.datasheets.items() if edition == self.edition}
        )
        patrols = {key for key, sheet in self.working.built_in.items() if sheet.mode == COMBAT_PATROL}
        usual = [sheet for sheet in existing.values() if (11, sheet.id) not in patrols]
        named = {(sheet.id.partition("/")[0], sheet.slug): sheet for sheet in usual}
        printed = {(self.family(imported.faction), slug(imported.printed.name)) for imported in self.export.datasheets}
        near = {(family, stem(name)): sheet for (family, name), sheet in named.items() if (family, name) not in printed}
        allies = {(sheet.slug, slug(word)) for sheet in usual for word in sheet.faction_keywords}
        seen = set()
        for imported in sorted(
            self.export.datasheets, key=lambda imported: (bool(imported.mode), len(imported.faction_keywords))
        ):
            family, name = self.family(imported.faction), imported.printed.name
            known = named.get((self._faction_of(imported), slug(name)))
            known = known or named.get((family, slug(name))) or near.get((family, stem(name)))
            key = known.id if known else f"{family}/{slug(name)}"
            if not slug(name):
                self.report.skip("datasheets", name, "it has no name")
            elif key in seen or (not known and key in existing):
                self.report.skip("datasheets", name, "its faction has another datasheet of that name")
            elif not known and any((slug(name), slug(word)) in allies for word in imported.faction_keywords):
                self.report.skip("datasheets", name, "it is a copy of an ally's datasheet")
            else:
                seen.add(key)
                yield key, imported, known

    def _build(self, key: str, imported: ImportedSheet, known: Datasheet | None) -> Datasheet | None:
        family, name = self.family(imported.faction), known.name if known else imported.printed.name
        rules = self.working.rules_of(self.edition, family, [slug(name)]).values()
        try:
            sheet, unread = build_sheet(imported, known, [rule.name for rule in rules if rule.entry.kind == "wargear"])
        except ValueError as error:
            self.report.skip("datasheets", name, str(error))
            return None
        for line in unread:
            self.report.skip("wargear options", f"{name}: {line[:80]}", "it is not a stock sentence")
        return replace(
            sheet,
            id=key,
            faction=self._faction_of(imported),
            mode=imported.mode or (RETIRED if self.recency[family] is Recency.OLD_CODEX else ""),
            edition=self.edition,
            source=self.title,
            date=self.export.date,
        )

    def _with_rules(self, sheet: Datasheet, imported: ImportedSheet) -> Datasheet:
        family = self.family(imported.faction)
        recency = self.recency[family]
        # The book may know the datasheet by the source's name and not by the catalogue's.
        for rule in self.working.rules_of(self.edition, family, {slug(imported.printed.name)} - {sheet.slug}).values():
            if rule.datasheets and sheet.slug not in rule.datasheets:
                also = {"also": [*rule.entry.also, sheet.name]}
                self.working.put(self.edition, replace(rule, entry=rule.entry.model_copy(update=also)))
        kept = self.rule_merger.merge(imported.rules, family, sheet.name, recency, sheet_in_use=True)
        abilities = []
        for key, rule in self.working.rules_of(self.edition, family, [sheet.slug]).items():
            outdated = (recency is Recency.NEWER and rule.entry.digest) or rule.entry.not_modelled == UNWRITTEN
            if rule.entry.kind == "ability" and key not in kept and outdated:
                self.rule_merger.retire(key, sheet.name)
            elif rule.entry.retired:
                continue
            elif rule.entry.kind == "ability":
                abilities.append(rule.name)
            elif rule.entry.kind == "wargear" and rule.slug not in sheet.wargear_names and not outdated:
                sheet = replace(sheet, gear=(*sheet.gear, rule.name))
        return replace(sheet, abilities=tuple(dict.fromkeys(abilities)))

    def datasheets(self) -> None:
        sheets, origins, built = self.contents.datasheets, self.working.origins, []
        identified = list(self._identified())
        for key, imported, known in identified:
            family, existing = self.family(imported.faction), sheets.get((self.edition, key))
            recency = self.recency[family]
            # A datasheet that is not offered may come back as Legends, from an import of any date.
            revived = existing and imported.mode and (not existing.offered or (self.edition, key) in origins)
            if existing and recency is not Recency.NEWER and not revived:
                self.rule_merger.merge(imported.rules, family, existing.name, recency)
                if recency is Recency.SAME:
                    self.report.add("datasheets", "unchanged", existing.name)
                else:
                    self.report.skip("datasheets", existing.name, recency.value)
            elif sheet := self._build(key, imported, known):
                built.append((self._with_rules(sheet, imported), imported, known))
        ids: dict[str, list[str]] = defaultdict(list)
        now = {key: sheet for (edition, key), sheet in sheets.items() if edition == self.edition}
        for key, sheet in {**now, **{sheet.id: sheet for sheet, _, _ in built}}.items():
            if sheet.offered and sheet.mode != COMBAT_PATROL:
                ids[stem(sheet.name)].append(key)
        for sheet, imported, known in built:
            leads = tuple(dict.fromkeys(self._bodyguards(sheet, imported, ids)))
            sheet = replace(sheet, leads=leads or (known.leads if known and sheet.role else ()))
            existing = sheets.get((self.edition, sheet.id))
            sheet = _updated(existing, sheet) if existing else sheet
            sheets[self.edition, sheet.id], origins[self.edition, sheet.id] = sheet, self.report.source
            outcome = "added" if not existing else "unchanged" if facts_of(existing) == facts_of(sheet) else "changed"
            self.report.add("datasheets", outcome, sheet.name)
        self._retire_the_rest(
            {key for key, _, _ in identified}, [sheet for sheet, _, _ in built if not sheet.mode], now
        )

    def _retire_the_rest(self, present: set[str], merged: list[Datasheet], before: dict[str, Datasheet]) -> None:
        """Retires what a newer, complete faction lacks. An added datasheet with a similar name is its successor."""
        unread = {slug(skip.name) for skip in self.report.skipped if skip.what == "datasheets"}
        usual = [sheet for sheet in before.values() if not sheet.mode]
        total = Counter(sheet.faction for sheet in usual)
        there = Counter(sheet.faction for sheet in usual if sheet.id in present)
        for sheet in usual:
            complete = there[sheet.faction] >= _COMPLETE * total[sheet.faction]
            newer = self.recency[self.working.family(sheet.faction)] is Recency.NEWER
            if complete and newer and sheet.id not in present and sheet.slug not in unread:
                added = (each for each in merged if each.faction == sheet.faction and each.id not in before)
                alike = sorted((-name_similarity(sheet.name, each.name), each.id) for each in added)
                successors = tuple(key for score, key in alike if -score >= 70)
                self.contents.datasheets[self.edition, sheet.id] = replace(sheet, mode=RETIRED, successors=successors)
                self.report.add("datasheets", "retired", sheet.name)

    def _bodyguards(self, sheet: Datasheet, imported: ImportedSheet, ids: dict[str, list[str]]) -> Iterator[str]:
        family = self.working.family(sheet.faction)
        for name in imported.printed.leads:
            found = ids.get(stem(name), [])
            yield from [key for key in found if key.startswith(f"{family}/")] or found

    def detachments(self) -> None:
        groups: dict[tuple[str, str], list[ImportedRule]] = defaultdict(list)
        known = {(self.working.family(faction), stem(key)): key for _, faction, key in self.contents.detachments}
        printed = {
            (self.family(imported.faction), rule_slug(name))
            for imported in self.export.datasheets
            for name in imported.army_rules
        }
        printed |= {
            (self.working.family(r.faction), r.slug) for r in self.working.book.values() if r.entry.kind == "army"
        }
        for text in self.texts:
            family, group = self.family(text.faction), text.wording.group
            # Wahapedia files designers' notes and other armies' rules with an army's own.
            if text.wording.kind != "army" or (family, rule_slug(text.wording.name)) in printed:
                groups[family, known.get((family, stem(group)), slug(group))].append(text)
        for (family, key), texts in groups.items():
            recency, existing = self.recency[family], self.working.rules_of(self.edition, family, [key])
            existing = {at: rule for at, rule in existing.items() if not rule.datasheets}
            name = next((rule.group for rule in existing.values()), texts[0].wording.group)
            if key in ("army", CORE):
                for text in texts:
                    self.rule_merger.merge([text], self.factions[text.faction], name, recency)
                continue
            faction = next((rule.faction for rule in existing.values()), self.factions[texts[0].faction])
            kept = self.rule_merger.merge(texts, faction, name, recency)
            if recency is Recency.NEWER and kept:
                kinds = {text.wording.kind for text in texts}
                # The book may split a detachment's rule in two, so both entries stay while its wording is unchanged.
                if any(
                    self.contents.rules[at] is existing.get(at) and existing[at].entry.kind == "detachment"
                    for at in kept
                ):
                    kinds.discard("detachment")
                for at, rule in existing.items():
                    written = rule.entry.digest or rule.entry.not_modelled == UNWRITTEN
                    if at not in kept and at in self.contents.rules and rule.entry.kind in kinds and written:
                        self.rule_merger.retire(at, name)
                self._detachment((self.edition, faction, key), name, texts[0].mode)
        self._retire_detachments(set(groups))

    def _retire_detachments(self, present: set[tuple[str, str]]) -> None:
        """Retires the detachments that a newer, complete faction lacks."""
        usual = {at: each for at, each in self.contents.detachments.items() if at[0] == self.edition and not each.mode}
        lacking = [at for at in usual if (self.working.family(at[1]), at[2]) not in present]
        total, lacks = Counter(at[1] for at in usual), Counter(at[1] for at in lacking)
        for at in lacking:
            family = self.working.family(at[1])
            if self.recency[family] is Recency.NEWER and lacks[at[1]] <= (1 - _COMPLETE) * total[at[1]]:
                self.contents.detachments[at] = replace(usual[at], mode=RETIRED)
                self.report.add("detachments", "retired", usual[at].name)
                for key, rule in self.working.rules_of(self.edition, family, [at[2]]).items():
                    if not rule.datasheets:
                        self.rule_merger.retire(key, usual[at].name)

    def _detachment(self, key: tuple[int, str, str], name: str, mode: str) -> None:
        existing = self.contents.detachments.get(key)
        # The mirror does not say which detachments are for Boarding Actions, but 10th edition had them all.
        earlier = self.contents.detachments.get((10, *key[1:]))
        found = existing or Detachment(key[2], name, mode=mode or (earlier.mode if earlier else ""))
        rules = self.working.rules_of(self.edition, self.working.family(key[1]), [key[2]]).values()
        if found.retired and any(not rule.entry.retired for rule in rules):
            found = replace(found, mode=mode)
        found = replace(found, points=self.export.detachment_points.get(key[2]) or found.points)
        if found != existing:
            self.contents.detachments[key], self.working.origins[key] = found, self.report.source
            self.report.add("detachments", "changed" if existing else "added", name)

    def notes(self) -> Iterator[str]:
        families = {self.family(imported.faction) for imported in self.export.datasheets}
        for recency in (Recency.OLDER, Recency.OLD_CODEX):
            if names := sorted(self.contents.factions[each].name for each in families if self.recency[each] is recency):
                yield f"The built-in rules stay, because {recency.value}: {', '.join(names)}."


def merge(working: WorkingCatalogue, export: Export, source: str, title: str) -> ImportReport:
    """Imports must be merged oldest first."""
    merger = _Merge(working, export, source, title)
    merger.datasheets()
    merger.detachments()
    merger.report.notes += merger.notes()
    return merger.report
