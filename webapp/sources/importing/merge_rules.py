"""Decides, for each imported rule, between the rule book's entry and a reading of the new wording."""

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
from webapp.sources.importing.export import Text
from webapp.sources.importing.markup import sanitised
from webapp.sources.importing.precedence import Age, replaced_wordings
from webapp.sources.importing.stack import Report, Stack

_JOINING = re.compile(r"leader|support|at+ached-units?")
_DAMAGE = re.compile(r"\b(?:weapon|attack|wound|save|feel no pain|toughness|abilit|keyword)", re.IGNORECASE)


def _bare(name: str) -> str:
    """Sources differ on a tag after the name, such as (Once per battle, per unit)."""
    return slug(re.sub(r"\s*\([^()]*[a-zA-Z][^()]*\)$", "", name))


def _alike(one: str, other: str) -> bool:
    """Datasheets that share an ability print it with their own names in it, and with nothing else changed."""
    words = [set(slug(text).split("-")) for text in (one, other)]
    proper = {slug(word) for text in (one, other) for word in re.findall(r"\b[A-Z][\w’']+", text)}
    numbers = [re.findall(r"[-+]?\d+", text) for text in (one, other)]
    harmless = proper | {"this", "that", "the", "a", "an", "its", "it", "s"}
    return numbers[0] == numbers[1] and words[0] ^ words[1] <= harmless and fuzz.ratio(one, other) >= 90


class Rulings:
    def __init__(self, stack: Stack, report: Report, edition: int, texts: Iterable[Text], keywords: frozenset[str]):
        self.stack, self.report, self.edition, self.keywords = stack, report, edition, keywords
        self.replaced = replaced_wordings(stack) if edition == 11 else set()
        self.spelt = {digest(text.worded.text): text.worded.text for text in texts}
        self.written: dict[tuple[str, str], list[Rule]] = defaultdict(list)
        """The book's entries by kind and digest, those of this edition first."""
        for _, rule in sorted(stack.book.items(), key=lambda each: each[0][0] != edition):
            for mark in rule.digests:
                self.written[rule.entry.kind, mark].append(rule)
        self.army_rules = {rule.slug for rule in stack.book.values() if rule.entry.kind == "army"}

    def _matching(self, text: Text, held: Mapping[RuleKey, Rule]) -> list[RuleKey]:
        """The entries that were written from this wording."""
        name, mark = _bare(text.worded.name), digest(text.worded.text)
        same = [key for key, rule in held.items() if mark in rule.digests]
        if named := [key for key in same if name in map(_bare, (held[key].name, *held[key].entry.called))]:
            # One wording may be split over several entries, which then say so.
            return [*named, *(key for key in same if key not in named and held[key].entry.differs)]
        parts = [[key for key, rule in held.items() if digest(part) in rule.digests] for part in text.parts]
        if parts and parts[0] and (parts[1] or all(parts[2:])):
            return [key for keys in parts for key in keys]
        # Two weapons or stratagems may have one wording, so another name must be a slip of the pen.
        return [key for key in same if fuzz.ratio(held[key].slug, name) >= 85] or [
            key
            for key, rule in held.items()
            if _bare(rule.name) == name
            and rule.entry.also
            and any(_alike(self.spelt.get(each, ""), text.worded.text) for each in rule.digests)
        ]

    def _entry(self, text: Text, worded: RuleWording) -> tuple[RuleEntry, str]:
        """The entry for wording that is new in its place, and where it comes from."""
        mark = digest(worded.text)
        own: dict[str, object] = {"kind": worded.kind, "cp": worded.cp, "digest": mark, "mode": text.mode}
        own |= {"points": text.points, "retired": False}
        if twins := self.written.get((worded.kind, mark)):
            twin = next((rule for rule in twins if rule.slug == rule_slug(worded.name)), None)
            # An entry may name its own weapon or rule, which wording such as “this weapon” leaves unsaid.
            if twin := twin or next((rule for rule in twins if not _names_itself(rule)), None):
                return twin.entry.model_copy(update={**own, "also": []}), "from the rule book"
        if _JOINING.fullmatch(slug(worded.name)) and not _DAMAGE.search(worded.text):
            joining = RuleEntry(kind=worded.kind, no_effect="Says which units it joins", automatic=True, digest=mark)
            return joining, "read automatically"
        entry = read_wording(worded, self.keywords).model_copy(update=own)
        if not entry.phase:
            entry = entry.model_copy(update={"phase": ", ".join(worded.phases)})
        Rule(CORE, worded.group, worded.name, entry).check()
        return entry, "not modelled" if entry.not_modelled else "read automatically"

    def _show(self, key: RuleKey, text: Text) -> None:
        rule = self.stack.contents.rules[key]
        if text.worded.text and (key not in self.stack.wordings or rule.group_slug == slug(text.worded.group)):
            self.stack.wordings[key] = sanitised(text.markup)

    def _keep(self, keys: Sequence[RuleKey], text: Text, age: Age, label: str) -> None:
        for key in keys:
            self._show(key, text)
        rule = self.stack.contents.rules[keys[0]]
        now = {"cp": text.worded.cp, "points": text.points or rule.entry.points}
        entry = rule.entry.model_copy(update=now)
        if age is Age.NEWER and entry != rule.entry:
            self.stack.put(self.edition, replace(rule, entry=entry), self.report.source)
            cost = f"{entry.cp}CP" if entry.kind == "stratagem" else f"{entry.points} points"
            self.report.add("rules", "changed", f"{label} (now {cost})")
        else:
            self.report.add("rules", "unchanged", label)

    def _refusal(self, text: Text, family: str, old: Rule | None, age: Age, laid: bool) -> str:
        """Why the import's wording, which matches no entry in its place, is not taken."""
        if not text.worded.text or not rule_slug(text.worded.name):
            return "it has no name or no wording"
        if laid and (old is None or old.entry.not_modelled == UNWRITTEN):
            return ""
        if old and not old.entry.digest and old.entry.not_modelled != UNWRITTEN:
            return "the rule book's entry is tied to no wording, and stands"
        if age is not Age.NEWER:
            return str(age.value)
        if (family, digest(text.worded.text)) in self.replaced:
            return "it is 10th edition wording that has been replaced"
        new_army_rule = text.worded.kind == "army" and old is None and family not in self.stack.origins
        if new_army_rule and rule_slug(text.worded.name) in self.army_rules:
            return "it is another army's rule, or another edition's"
        return ""

    def lay(self, texts: Sequence[Text], faction: str, group: str, age: Age, laid: bool = False) -> set[RuleKey]:
        """Lays down the rules of one detachment or datasheet, and returns the keys that they now have.

        `laid` says that the import's datasheet is the one in use, so that each of its abilities needs an entry.
        """
        family, kept = self.stack.family(faction), set[RuleKey]()
        groups = {slug(group), *(slug(text.worded.group) for text in texts)}
        for text in texts:
            held = self.stack.rules_of(self.edition, family, [slug(group), *["army"] * laid])
            worded, label = text.worded._replace(group=group), f"{group}: {text.worded.name}"
            named = [key for key, rule in held.items() if rule.slug == rule_slug(worded.name)]
            named = named or [key for key, rule in held.items() if _bare(rule.name) == _bare(worded.name)][:1]
            # The book may have it under another name, or as one option of a larger rule.
            aliased = [
                key
                for key, rule in held.items()
                if _bare(worded.name) in map(_bare, (*rule.entry.called, *rule.entry.options, *rule.entry.renamed))
            ]
            if keys := self._matching(text, held) or ([] if named else aliased):
                self._keep(keys, text, age, label)
                kept.update(keys)
                continue
            if laid and named and (kept.intersection(named) or held[named[0]].entry.kind == "army"):
                # A datasheet may have two rules of one name, or its own rule under an army rule's name.
                taken = any(held[key].slug == rule_slug(worded.name) and held[key].datasheets for key in named)
                worded, named = worded._replace(name=f"{worded.name} (2)" if taken else worded.name), []
            old = held[named[0]] if named else None
            if kept.intersection(named):
                self.report.skip("rules", label, "another rule of that name stands in its place")
            elif reason := self._refusal(text, family, old, age, laid):
                if named and (age is Age.SAME or family == CORE) and (family, digest(worded.text)) not in self.replaced:
                    self._keep(named, text, age, label)
                else:
                    self.report.skip("rules", label, reason)
                kept.update(named)
            else:
                for key in named:
                    self.stack.withdraw(key, groups)
                entry, how = self._entry(text, worded)
                if old and entry.not_modelled and entry.kind == "army":
                    # Army rules run to pages, and any change of an example would otherwise switch one off.
                    entry, how = old.entry.model_copy(update={"unverified": True}), "kept, and marked unverified"
                rule = Rule(old.faction if old else faction, group, old.name if old else worded.name, entry)
                key = self.stack.put(self.edition, rule, self.report.source)
                self._show(key, text)
                kept.add(key)
                self.report.add("rules", "changed" if old else "added", f"{label} ({how})")
                self.report.add("new wording", how, label)
        return kept

    def retire(self, key: RuleKey, group: str) -> None:
        """Links may still name it, so it stays, unless other datasheets share it and go on using it."""
        rule = self.stack.contents.rules[key]
        if rule.entry.retired:
            return
        self.report.add("rules", "retired", f"{group}: {rule.name}")
        if rule.entry.also:
            self.stack.withdraw(key, {slug(group)})
        else:
            self.stack.put(self.edition, replace(rule, entry=rule.entry.model_copy(update={"retired": True})))


def _names_itself(rule: Rule) -> bool:
    lines = " ".join((*rule.entry.effects, *(line for lines in rule.entry.options.values() for line in lines)))
    return "weapon " in lines or rule.name.lower() in lines.lower()
