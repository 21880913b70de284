"""Decides, for each imported rule, whether to keep the rule book's entry or to parse the new wording.

New wording first takes the entry of any rule with the same wording. Core stratagems, and entries with no `digest`,
always keep the book's effects. So does an army rule that cannot be read, which is then marked unverified.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from webapp.catalogue.contents import RuleKey
from webapp.catalogue.wording import RuleWording, digest
from webapp.rule_parser import read_wording
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.codex import CORE
from webapp.rules.names import rule_slug, slug
from webapp.sources.built_in import UNWRITTEN
from webapp.sources.importing.export import ImportedRule
from webapp.sources.importing.markup import sanitised
from webapp.sources.importing.precedence import Recency, replaced_wordings
from webapp.sources.importing.working_catalogue import ImportReport, WorkingCatalogue

_JOINING = re.compile(r"leader|support|at+ached-units?")
_DAMAGE = re.compile(r"\b(?:weapon|attack|wound|save|feel no pain|toughness|abilit|keyword)", re.IGNORECASE)


def _base_name(name: str) -> str:
    """Sources differ on a tag after the name, such as (Once per battle, per unit)."""
    return slug(re.sub(r"\s*\([^()]*[a-zA-Z][^()]*\)$", "", name))


def _same_but_for_names(one: str, other: str) -> bool:
    """Datasheets that share an ability print it with their own names in it, and with nothing else changed."""
    words = [set(slug(text).split("-")) for text in (one, other)]
    proper = {slug(word) for text in (one, other) for word in re.findall(r"\b[A-Z][\w’']+", text)}
    numbers = [re.findall(r"[-+]?\d+", text) for text in (one, other)]
    harmless = proper | {"this", "that", "the", "a", "an", "its", "it", "s"}
    return numbers[0] == numbers[1] and words[0] ^ words[1] <= harmless and fuzz.ratio(one, other) >= 90


class RuleMerger:
    def __init__(
        self,
        working: WorkingCatalogue,
        report: ImportReport,
        edition: int,
        rules: Iterable[ImportedRule],
        keywords: frozenset[str],
    ):
        self.working, self.report, self.edition, self.keywords = working, report, edition, keywords
        self.replaced = replaced_wordings(working) if edition == 11 else set()
        self.text_by_digest = {digest(imported.wording.text): imported.wording.text for imported in rules}
        self.book_entries: dict[tuple[str, str], list[Rule]] = defaultdict(list)
        """The book's entries by kind and digest, those of this edition first."""
        for _, rule in sorted(working.book.items(), key=lambda each: each[0][0] != edition):
            for text_digest in rule.digests:
                self.book_entries[rule.entry.kind, text_digest].append(rule)
        self.army_rules = {rule.slug for rule in working.book.values() if rule.entry.kind == "army"}

    def _matching(self, imported: ImportedRule, existing: Mapping[RuleKey, Rule]) -> list[RuleKey]:
        """The entries that were written from this wording."""
        name, text_digest = _base_name(imported.wording.name), digest(imported.wording.text)
        same = [key for key, rule in existing.items() if text_digest in rule.digests]
        if named := [key for key in same if name in map(_base_name, (existing[key].name, *existing[key].entry.called))]:
            # One wording may be split over several entries, which then say so.
            return [*named, *(key for key in same if key not in named and existing[key].entry.differs)]
        parts = [[key for key, rule in existing.items() if digest(part) in rule.digests] for part in imported.parts]
        if parts and parts[0] and (parts[1] or all(parts[2:])):
            return [key for keys in parts for key in keys]
        # Two weapons or stratagems may have one wording, so another name counts only if it is a typo.
        return [key for key in same if fuzz.ratio(existing[key].slug, name) >= 85] or [
            key
            for key, rule in existing.items()
            if _base_name(rule.name) == name
            and rule.entry.also
            and any(
                _same_but_for_names(self.text_by_digest.get(each, ""), imported.wording.text) for each in rule.digests
            )
        ]

    def _entry(self, imported: ImportedRule, wording: RuleWording) -> tuple[RuleEntry, str]:
        """The entry for a new or reworded rule, and how it was made."""
        text_digest = digest(wording.text)
        own: dict[str, object] = {"kind": wording.kind, "cp": wording.cp, "digest": text_digest, "mode": imported.mode}
        own |= {"points": imported.points, "retired": False}
        if matches := self.book_entries.get((wording.kind, text_digest)):
            match = next((rule for rule in matches if rule.slug == rule_slug(wording.name)), None)
            # An entry may name its own weapon or rule, which wording such as “this weapon” leaves unsaid.
            if match := match or next((rule for rule in matches if not _names_itself(rule)), None):
                return match.entry.model_copy(update={**own, "also": []}), "from the rule book"
        if _JOINING.fullmatch(slug(wording.name)) and not _DAMAGE.search(wording.text):
            joining = RuleEntry(
                kind=wording.kind, no_effect="Says which units it joins", automatic=True, digest=text_digest
            )
            return joining, "read automatically"
        entry = read_wording(wording, self.keywords).model_copy(update=own)
        if not entry.phase:
            entry = entry.model_copy(update={"phase": ", ".join(wording.phases)})
        Rule(CORE, wording.group, wording.name, entry).check()
        return entry, "not modelled" if entry.not_modelled else "read automatically"

    def _store_wording(self, key: RuleKey, imported: ImportedRule) -> None:
        rule = self.working.contents.rules[key]
        if imported.wording.text and (
            key not in self.working.wordings or rule.group_slug == slug(imported.wording.group)
        ):
            self.working.wordings[key] = sanitised(imported.markup)

    def _keep(self, keys: Sequence[RuleKey], imported: ImportedRule, recency: Recency, label: str) -> None:
        for key in keys:
            self._store_wording(key, imported)
        rule = self.working.contents.rules[keys[0]]
        now = {"cp": imported.wording.cp, "points": imported.points or rule.entry.points}
        entry = rule.entry.model_copy(update=now)
        if recency is Recency.NEWER and entry != rule.entry:
            self.working.put(self.edition, replace(rule, entry=entry), self.report.source)
            cost = f"{entry.cp}CP" if entry.kind == "stratagem" else f"{entry.points} points"
            self.report.add("rules", "changed", f"{label} (now {cost})")
        else:
            self.report.add("rules", "unchanged", label)

    def _reason_to_skip(
        self, imported: ImportedRule, family: str, old: Rule | None, recency: Recency, sheet_in_use: bool
    ) -> str:
        """Why to skip a rule whose wording matches no existing entry. Empty if it is to be taken."""
        if not imported.wording.text or not rule_slug(imported.wording.name):
            return "it has no name or no wording"
        if sheet_in_use and (old is None or old.entry.not_modelled == UNWRITTEN):
            return ""
        if old and not old.entry.digest and old.entry.not_modelled != UNWRITTEN:
            return "the rule book's entry is tied to no wording, and stands"
        if recency is not Recency.NEWER:
            return str(recency.value)
        if (family, digest(imported.wording.text)) in self.replaced:
            return "it is 10th edition wording that has been replaced"
        new_army_rule = imported.wording.kind == "army" and old is None and family not in self.working.origins
        if new_army_rule and rule_slug(imported.wording.name) in self.army_rules:
            return "it is another army's rule, or another edition's"
        return ""

    def merge(
        self, rules: Sequence[ImportedRule], faction: str, group: str, recency: Recency, sheet_in_use: bool = False
    ) -> set[RuleKey]:
        """Merges the rules of one detachment or datasheet, and returns the keys that they now have.

        `sheet_in_use` says that the imported datasheet was taken, so each of its abilities needs an entry.
        """
        family, kept = self.working.family(faction), set[RuleKey]()
        groups = {slug(group), *(slug(imported.wording.group) for imported in rules)}
        for imported in rules:
            existing = self.working.rules_of(self.edition, family, [slug(group), *["army"] * sheet_in_use])
            wording, label = imported.wording._replace(group=group), f"{group}: {imported.wording.name}"
            named = [key for key, rule in existing.items() if rule.slug == rule_slug(wording.name)]
            named = (
                named
                or [key for key, rule in existing.items() if _base_name(rule.name) == _base_name(wording.name)][:1]
            )
            # The book may have it under another name, or as one option of a larger rule.
            aliased = [
                key
                for key, rule in existing.items()
                if _base_name(wording.name)
                in map(_base_name, (*rule.entry.called, *rule.entry.options, *rule.entry.renamed))
            ]
            if keys := self._matching(imported, existing) or ([] if named else aliased):
                self._keep(keys, imported, recency, label)
                kept.update(keys)
                continue
            if sheet_in_use and named and (kept.intersection(named) or existing[named[0]].entry.kind == "army"):
                # A datasheet may have two rules of one name, or its own rule under an army rule's name.
                taken = any(existing[key].slug == rule_slug(wording.name) and existing[key].datasheets for key in named)
                wording, named = wording._replace(name=f"{wording.name} (2)" if taken else wording.name), []
            old = existing[named[0]] if named else None
            if kept.intersection(named):
                self.report.skip("rules", label, "another rule of that name stands in its place")
            elif reason := self._reason_to_skip(imported, family, old, recency, sheet_in_use):
                if (
                    named
                    and (recency is Recency.SAME or family == CORE)
                    and (family, digest(wording.text)) not in self.replaced
                ):
                    self._keep(named, imported, recency, label)
                else:
                    self.report.skip("rules", label, reason)
                kept.update(named)
            else:
                for key in named:
                    self.working.withdraw(key, groups)
                entry, how = self._entry(imported, wording)
                if old and entry.not_modelled and entry.kind == "army":
                    # Army rules run to pages, and any change of an example would otherwise switch one off.
                    entry, how = old.entry.model_copy(update={"unverified": True}), "kept, and marked unverified"
                rule = Rule(old.faction if old else faction, group, old.name if old else wording.name, entry)
                key = self.working.put(self.edition, rule, self.report.source)
                self._store_wording(key, imported)
                kept.add(key)
                self.report.add("rules", "changed" if old else "added", f"{label} ({how})")
                self.report.add("new wording", how, label)
        return kept

    def retire(self, key: RuleKey, group: str) -> None:
        """Marks the rule retired, since links may name it. One that datasheets share is only taken from `group`."""
        rule = self.working.contents.rules[key]
        if rule.entry.retired:
            return
        self.report.add("rules", "retired", f"{group}: {rule.name}")
        if rule.entry.also:
            self.working.withdraw(key, {slug(group)})
        else:
            self.working.put(self.edition, replace(rule, entry=rule.entry.model_copy(update={"retired": True})))


def _names_itself(rule: Rule) -> bool:
    lines = " ".join((*rule.entry.effects, *(line for lines in rule.entry.options.values() for line in lines)))
    return "weapon " in lines or rule.name.lower() in lines.lower()
