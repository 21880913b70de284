"""What the review screen shows: what was understood, what was not, and what each problem might have meant."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import fuzz

from webapp.armies.army import Army, ArmyUnit, codex_of, fielded, may_lead, sheet_of, unit_labels, wargear_of
from webapp.armies.checks import FailedCheck, failed_checks
from webapp.armies.list_parser.lookup import name_lookup
from webapp.armies.list_parser.words import noun_of
from webapp.armies.points import copy_number, price
from webapp.catalogue.catalogue import Catalogue
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import default_models, wargear_counts

Choices = dict[str, str]
"""The options of a <select>: labels by value."""
MAX_LINES_WITH_EVERY_UNIT = 20
MAX_CHOICES = 10_000
"""The most <option>s of wargear and enhancements on one page."""


@dataclass(frozen=True)
class Fix:
    """Something in the list that was not found, and the <select> named `field` that offers replacements."""

    field: str
    written: str
    problem: str
    suggested: Choices
    others: Choices


@dataclass(frozen=True)
class UnitRow:
    """One entry of the list, as the review screen shows it."""

    place: int
    unit: ArmyUnit
    sheet: Datasheet | None
    label: str
    wargear: list[str]
    rules: list[str]
    price: int | None
    """By the datasheet, which may differ from the points in the list."""
    failed_checks: list[str]
    notes: list[str]
    fixes: list[Fix]
    bodyguards: Choices
    """The units that it may be attached to, by index."""


def _fix(field: str, written: str, problem: str, suggested: Sequence[str], choices: Choices) -> Fix:
    first = {each: choices[each] for each in suggested if each in choices}
    return Fix(field, written, problem, first, {key: label for key, label in choices.items() if key not in first})


def _fix_without_choices(field: str, written: str, problem: str) -> Fix:
    return Fix(field, written, f"{problem}. For choices, settle the lines above and save", {}, {})


def _similar(name: str, choices: Mapping[str, str]) -> list[str]:
    """Up to three choices that resemble the name, in spelling or in their words, best first."""
    scores = {
        key: max(scorer(name, label, processor=_lowercase_words) for scorer in (fuzz.ratio, fuzz.token_set_ratio))
        for key, label in choices.items()
    }
    return sorted((key for key in scores if scores[key] >= 60), key=lambda key: -scores[key])[:3]


def _lowercase_words(name: str) -> str:
    return slug(name).replace("-", " ")


def unread_lines(army: Army) -> list[str]:
    """The detachments, wargear and enhancements that were not found, each as a line of text."""
    lines = [f"Detachment: {name}" for name in army.unknown_detachments]
    for unit in army.units:
        lines += [f"{unit.name}: {count}x {name}" for name, count in unit.unknown_wargear.items() if unit.unit]
        lines += [f"{unit.name}: Enhancement: {name}" for name in unit.unknown_enhancements]
    return lines


class Review:
    def __init__(self, catalogue: Catalogue, army: Army) -> None:
        self.catalogue, self.army = catalogue, army
        self.codex = codex_of(catalogue, army)
        self.sheets = [sheet_of(catalogue, army, unit) for unit in army.units]
        self.labels = unit_labels(catalogue, army)
        self.detachments = {
            each.id: each.name
            for each in self.codex.detachments.values()
            if not each.retired or each.id in army.detachments
        }
        self._names = name_lookup(catalogue, army.edition)
        self._choices_offered = 0

    @cached_property
    def failed_checks(self) -> list[FailedCheck]:
        return failed_checks(self.catalogue, self.army)

    @cached_property
    def datasheets(self) -> Choices:
        listings = (each for each in self._names.index.of(self.codex.faction) if each.mode != "Combat Patrol")
        return {each.id: f"{each.name} ({each.mode})" if each.mode else each.name for each in listings}

    @cached_property
    def enhancements(self) -> Choices:
        """The faction's enhancements, with those of the army's detachments first."""
        borne = {each for unit in self.army.units for each in unit.enhancements}
        rules = [rule for rule in self.codex.enhancements if not rule.entry.retired or rule.id in borne]
        rules.sort(key=lambda rule: rule.group_slug not in self.army.detachments)
        return {rule.id: f"{rule.name} ({rule.group})" for rule in rules}

    def _unit_fix(self, field: str, name: str, problem: str, contents: Sequence[str], every: bool = True) -> Fix:
        found = self._names.suggestions(name, contents, self.codex.faction)
        suggested = {each.id: each.name for each in found}
        others = self.datasheets if every and self.codex.faction else {}
        return _fix(field, name, problem, list(suggested), {**others, **suggested})

    def line_fixes(self, lines: Sequence[str]) -> list[Fix]:
        every = len(lines) <= MAX_LINES_WITH_EVERY_UNIT
        return [self._unit_fix("add", line, "was not understood", (), every) for line in lines]

    @cached_property
    def detachment_fixes(self) -> list[Fix]:
        problem = f"is not a detachment of {self.army.edition}th edition in the rule book"
        return [
            _fix(f"detachment-{number}", name, problem, _similar(name, self.detachments), self.detachments)
            for number, name in enumerate(self.army.unknown_detachments)
        ]

    def _within_choice_limit(self, choices: Choices) -> bool:
        self._choices_offered += len(choices)
        return self._choices_offered <= MAX_CHOICES

    def _fixes(self, place: int) -> list[Fix]:
        unit, sheet = self.army.units[place], self.sheets[place]
        if sheet is None:
            problem = "is not in the catalogue, so it is left out of the odds"
            return [self._unit_fix(f"unit-{place}", unit.name, problem, list(unit.unknown_wargear))]
        fixes = []
        # A weapon that a newer codex renamed shows as a default one that the list lacks.
        absent = wargear_counts(
            default_models(sheet, unit.size if unit.size in sheet.sizes else sheet.sizes[0])
        ) - Counter(unit.wargear)
        nouns = {item: noun_of(other) for item, other in sheet.wargear_names.items()}
        for number, (name, count) in enumerate(unit.unknown_wargear.items()):
            field, written = f"wargear-{place}-{number}", f"{count}× {name}"
            if not self._within_choice_limit(sheet.wargear_names):
                fixes.append(_fix_without_choices(field, written, "is not on the datasheet"))
                continue
            alike = [item for item, noun in nouns.items() if noun == noun_of(name)]
            abbreviated = [item for item in sheet.wargear_names if len(slug(name)) > 3 and slug(name) in item]
            guesses = [
                *_similar(name, sheet.wargear_names),
                *abbreviated,
                *(item for item in absent if absent[item] == count),
                *alike,
                *sorted(absent, key=lambda item: abs(absent[item] - count)),
            ]
            suggested = list(dict.fromkeys(guesses))[:3]
            fixes.append(_fix(field, written, "is not on the datasheet", suggested, sheet.wargear_names))
        for number, name in enumerate(unit.unknown_enhancements):
            field, problem = f"enhancement-{place}-{number}", "is not in the rule book"
            if self._within_choice_limit(self.enhancements):
                fixes.append(_fix(field, name, problem, _similar(name, self.enhancements), self.enhancements))
            else:
                fixes.append(_fix_without_choices(field, name, problem))
        return fixes

    def _bodyguards(self, place: int) -> Choices:
        """The units that its datasheet lets it join, and the one that the list attached it to."""
        units, sheet = self.army.units, self.sheets[place]
        leader = sheet if all(unit.joins != place for unit in units) else None
        allowed = [leader and each and may_lead(leader, each) for each in self.sheets]
        return {
            str(other): f"{self.labels[other]} ({unit.size})"
            for other, unit in enumerate(units)
            if other == units[place].joins or (other != place and allowed[other] and unit.joins is None)
        }

    @cached_property
    def _notes(self) -> dict[int, list[str]]:
        """The notes of `fielded`, by the index of the entry that each is about."""
        notes: dict[int, list[str]] = {}
        for each in fielded(self.catalogue, self.army.model_copy(update={"unknown_detachments": ()})):
            heads = {f"{sheet.title}: ": place for place in each.places.values() if (sheet := self.sheets[place])}
            for note in each.notes:
                head = next((head for head in heads if note.startswith(head)), "")
                notes.setdefault(heads.get(head, each.place), []).append(note.removeprefix(head))
        return notes

    def _row(self, place: int) -> UnitRow:
        unit, sheet = self.army.units[place], self.sheets[place]
        names = sheet.wargear_names if sheet else {}
        wargear = wargear_of(unit, sheet) if sheet else unit.unknown_wargear
        picks = [pick for rule in (*unit.enhancements, *unit.options) for pick in self.codex.named(rule)[:1]]
        other_name = sheet and slug(unit.name) not in (sheet.slug, slug(sheet.title))
        renamed = [f"The list calls it “{unit.name}”."] if other_name else []
        failed = [check.message for check in self.failed_checks if check.unit == place]
        return UnitRow(
            place=place,
            unit=unit,
            sheet=sheet,
            label=self.labels[place],
            wargear=[f"{count}× {names.get(item, item)}" for item, count in wargear.items()],
            rules=[*(pick.label for pick in picks), *(() if sheet else unit.unknown_enhancements)],
            price=price(self.codex, sheet, unit, copy_number(self.army.units, place)) if sheet else None,
            failed_checks=failed,
            notes=[note for note in (*renamed, *unit.remarks, *self._notes.get(place, ())) if note not in failed],
            fixes=self._fixes(place),
            bodyguards=self._bodyguards(place),
        )

    @cached_property
    def rows(self) -> list[UnitRow]:
        return [self._row(place) for place in range(len(self.army.units))]

    @property
    def unattached_leaders(self) -> list[UnitRow]:
        """The leaders that have a squad to join, if the list attaches nobody: most layouts cannot say."""
        said = any(unit.joins is not None for unit in self.army.units)
        return [] if said else [row for row in self.rows if row.bodyguards]

    @cached_property
    def groups(self) -> list[list[UnitRow]]:
        """Each squad, followed by those that join it."""
        rows = self.rows
        return [[row, *(r for r in rows if r.unit.joins == row.place)] for row in rows if row.unit.joins is None]
