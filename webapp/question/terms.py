"""Gives each word of a question a meaning, the longest name or phrase first, or calls it unknown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.nicknames import nicknames, stems
from webapp.matchup.model import ATTACHED, SIDES
from webapp.matchup.offers import acts
from webapp.question.names import Fit, Match, Names
from webapp.question.phrases import phrase_of
from webapp.question.units import Half, fielded_by, spans, unit_names
from webapp.question.words import COMMA, Word, as_typed
from webapp.rules.codex import CORE, Codex, Faction, Pick
from webapp.rules.units.datasheet import Datasheet

MAX_UNITS_TRIED = 8
"""Of those that a name may mean, in search of one that explains the other words."""
_OVERCHARGED = ("overcharge", "overcharged", "overcharging", "supercharge", "supercharged", "supercharging")
_PROFILES = {
    **dict.fromkeys(("Overcharge", "Supercharge"), _OVERCHARGED),
    "Standard": ("standard", *(f"{no} {each}" for no in ("no", "not", "without") for each in _OVERCHARGED)),
}


@dataclass
class Term:
    """What a few words mean. `kind` is a phrase's, or unit, faction, leader, wargear, profile, detachment or rule."""

    kind: str
    value: Any
    words: Sequence[Word]
    side: str
    """Whose it is. A phrase is of the side among whose words it stands."""
    role: str = "unit"
    fit: Fit = Fit.WHOLE
    others: Sequence[str] = ()
    """The names of what else the words may mean."""
    count: int | None = None
    negated: bool = False

    @property
    def typed(self) -> str:
        return as_typed(self.words)


@dataclass
class Side:
    name: str
    half: Half
    faction: Faction | None = None
    sheets: dict[str, Datasheet] = field(default_factory=dict)
    """By role: the unit, and those attached to it. Empty if no unit was found."""
    terms: list[Term] = field(default_factory=list)
    """Those of its own words, which may be about the other side."""


@lru_cache(maxsize=64)
def _wargear_names(sheet: Datasheet) -> Names[str]:
    return Names((name, item) for item, name in sheet.wargear_names.items())


@lru_cache(maxsize=64)
def _profile_names(sheet: Datasheet) -> Names[str]:
    names = dict.fromkeys(profile.name for weapon in sheet.weapons for profile in weapon.profiles if profile.name)
    return Names((), ((each, name) for name in names for each in _PROFILES.get(name, (name,))))


@lru_cache(maxsize=16)
def _detachment_names(codex: Codex) -> Names[str]:
    usual = (each for each in codex.detachments.values() if not each.mode or each.retired)
    return Names((each.name, each.id) for each in sorted(usual, key=lambda each: each.retired))


@lru_cache(maxsize=16)
def _rule_names(codex: Codex) -> Names[Pick]:
    rules = [rule for rule in codex.rules if not rule.entry.mode]
    options = [Pick(rule, option) for rule in rules for option in rule.entry.options]
    names = [(name, Pick(rule)) for rule in rules for name in (rule.name.partition(" (")[0], *rule.entry.called)]
    names += [(pick.option, pick) for pick in options]
    others = [(other, pick) for name, pick in names for other in nicknames().rules.get(name, ())]
    # Players say "dark pact lethal" for Dark Pacts: Lethal Hits.
    starts = ((pick, pick.option.split()) for pick in options)
    labels = [(" ".join((p.rule.name, *words[:end])), p) for p, words in starts for end in range(1, len(words) + 1)]
    return Names([*names, *others], labels)


def _is_near(side: Side, pick: Pick) -> bool:
    """Whether the unit has the rule in any detachment."""
    own = any(sheet.slug in pick.rule.datasheets for sheet in side.sheets.values())
    return own or pick.rule.group_slug in ("army", CORE)


def _best(matches: Sequence[Match[Any]]) -> list[Any]:
    return [match.value for match in matches if match.fit == matches[0].fit]


class _Reader:
    """Reads both sides, given which datasheet each one is."""

    def __init__(self, catalogue: Catalogue, halves: Sequence[Half], chosen: Sequence[int], edition: int) -> None:
        self.catalogue, self.edition, self.chosen = catalogue, edition, chosen
        self.sides = [Side(name, half, half.faction) for name, half in zip(SIDES, halves, strict=True)]
        for side, place in zip(self.sides, chosen, strict=True):
            if side.half.units:
                self._field(side, "unit", side.half.units[place].value.id)
        for side, other in (self.sides, self.sides[::-1]):
            self._read(side, other)

    @property
    def misfits(self) -> int:
        """The words that are unknown, and the leaders who may not join their unit."""
        unknown = sum(len(term.words) for side in self.sides for term in side.terms if term.kind == "unknown")
        led = (
            (side.sheets["unit"], side.sheets[role]) for side in self.sides for role in ATTACHED if role in side.sheets
        )
        return unknown + sum(unit.id not in leader.leads for unit, leader in led)

    def _field(self, side: Side, role: str, unit: str) -> None:
        side.sheets[role] = sheet = self.catalogue.find_datasheet(unit, side.faction, self.edition)
        own = self.catalogue.factions[sheet.faction]
        if not side.faction or side.faction.id == own.parent:
            side.faction = own

    def _leader(self, side: Side, words: Sequence[Word]) -> Iterator[Term]:
        """One who may lead the unit, or else any character of its army, of whom the matchup then warns."""
        assert side.faction
        able = {sheet.id for sheet in self.catalogue.leaders(side.sheets["unit"].id, self.edition)}
        found = unit_names(self.catalogue, self.edition).find(words)
        found = [match for match in found if fielded_by(self.catalogue, match.value, side.faction)]
        legal = [match for match in found if match.value.id in able and match.fit < Fit.MISSPELT_PART]
        legal.sort(key=lambda match: match.value.faction != (side.faction and side.faction.id))
        for listing, fit in (legal or [match for match in found if match.fit <= Fit.WHOLE])[:1]:
            sheet = self.catalogue.datasheet(listing.id, self.edition)
            free = [role for role in (sheet.role, *ATTACHED) if role and role not in side.sheets]
            if sheet.role and free:
                yield Term("leader", listing.id, words, side.name, free[0], fit)

    def _wargear(self, side: Side, words: Sequence[Word], role: str) -> Iterator[Term]:
        for each, sheet in sorted(side.sheets.items(), key=lambda pair: pair[0] != role):
            if found := _wargear_names(sheet).find(words):
                item, *others = _best(found)
                names = [sheet.wargear_names[other] for other in others]
                yield Term("wargear", item, words, side.name, each, found[0].fit, names)
            if (found := _profile_names(sheet).find(words)) and found[0].fit == Fit.NICKNAME:
                yield Term("profile", _best(found), words, side.name, each)

    def _rule(self, side: Side, words: Sequence[Word]) -> Iterator[Term]:
        """Part of a name counts only if it is the start of just one, since a codex has hundreds of them."""
        codex = self.catalogue.codex(side.faction and side.faction.id, self.edition)

        def begins(name: str) -> bool:
            return stems(words[0].key) == stems(name)[:1]

        found = [
            m for m in _rule_names(codex).find(words) if m.fit < Fit.PART or begins(m.value.option or m.value.rule.name)
        ]
        near = [match for match in found if _is_near(side, match.value)]
        far = [m for m in found if m not in near and (m.value.rule.entry.support or not m.value.rule.datasheets)]
        detachments = [
            match for match in _detachment_names(codex).find(words) if match.fit < Fit.PART or begins(match.value)
        ]
        far = [match for match in far if match.fit < Fit.PART or len(words) > 1]
        for kind, matches in (("rule", near), ("detachment", detachments), ("rule", far)):
            best = _best(matches)
            if kind == "rule" and best:
                best = [pick for pick in best if not pick.rule.entry.retired] or best
                best = [
                    pick for pick in best if pick.label == best[0].label or not pick.label.startswith(best[0].label)
                ]
            if len({each if kind == "detachment" else each.label for each in best}) == 1:
                yield Term(kind, best[0], words, side.name, fit=matches[0].fit)

    def _meanings(self, side: Side, other: Side, words: Sequence[Word], role: str) -> Iterator[Term]:
        if side.sheets:
            yield from self._wargear(side, words, role)
            yield from self._leader(side, words)
        # Where both armies have a rule, it is for the side whose part in the attack it changes.
        rules = [term for each in (side, other) if each.sheets for term in self._rule(each, words)]
        yield from sorted(rules, key=lambda term: term.kind == "rule" and not _acts(term))
        if other.sheets:
            yield from self._wargear(other, words, "unit")

    def _term(self, side: Side, other: Side, start: int, end: int, role: str) -> Term:
        for span in spans(start, end):
            words = side.half.words[slice(*span)]
            phrase = phrase_of(words)
            if phrase and phrase.kind == "bare_distance":
                # The number in "shoot at 10 boyz" counts the models.
                counts = span.end <= side.half.span.start and side.half.words[span.end].key != COMMA
                phrase = None if counts else phrase._replace(kind="distance")
            if phrase:
                return Term(*phrase, words, side.name, role)
            if found := list(self._meanings(side, other, words, role)):
                # A leader who may join is as good as named in full.
                return min(found, key=lambda term: Fit.WHOLE if term.kind == "leader" else max(term.fit, Fit.WHOLE))
        return Term("unknown", None, side.half.words[start : start + 1], side.name)

    def _read(self, side: Side, other: Side) -> None:
        half, at, role = side.half, 0, "unit"
        fixed = {
            span.start: (kind, span) for kind, span in (("unit", half.span), ("faction", half.faction_span)) if span.end
        }
        while at < len(half.words):
            if at in fixed:
                kind, span = fixed[at]
                term = Term("missing" if half.missing else kind, None, half.words[slice(*span)], side.name)
            else:
                term = self._term(side, other, at, min((p for p in fixed if p > at), default=len(half.words)), role)
            if term.kind == "unit":
                listing, term.fit = half.units[self.chosen[SIDES.index(side.name)]]
                others = (match.value.name for match in half.units if match.fit == term.fit)
                term.others = [name for name in dict.fromkeys(others) if name != listing.name]
            last = next((each for each in reversed(side.terms) if each.kind not in ("filler", "article")), None)
            if last and last.kind == "negation" and term.kind in ("fact", "rule", "wargear", "leader"):
                last.kind, term.negated = "filler", True
            if term.kind == "leader" and not term.negated:
                self._field(side, role := term.role, term.value)
            elif term.kind == "unit" or term.words[0].key == COMMA:
                role = "unit"
            side.terms.append(term)
            at += len(term.words)


def _acts(term: Term) -> bool:
    effects = term.value.rule.all_effects
    return any(acts(effect, term.side == "attacker", melee) for effect in effects for melee in (False, True))


def _counted_by(number: Term, before: list[Term], after: list[Term], squad: bool) -> Iterator[Term]:
    """What the number may count, the likeliest first. `before` runs backwards from it."""
    ahead = [term for term in after if term.kind != "filler"]
    behind = [term for term in before if term.typed not in ("(", "[")][:1]
    if number.kind == "times":
        yield from behind
    # The number in "10 tesla immortals" counts the models.
    stops = ("unit", "missing", "joint", "number", "unknown", "leader", *(() if squad else ("wargear",)))
    yield from (term for term in [term for term in ahead if term.kind in stops][:1] if term.kind in ("unit", "missing"))
    yield from ahead[:1]
    if not after or after[0].kind == "joint":
        yield from behind


def _count(side: Side) -> None:
    """Gives each number to the unit or the wargear that it counts. One that counts nothing is unknown."""
    squad = bool(side.sheets) and side.sheets["unit"].sizes[-1] > 1
    for at, term in enumerate(side.terms):
        before, after = side.terms[:at][::-1], side.terms[at + 1 :]
        if term.kind == "article" and after and after[0].kind == "wargear":
            after[0].count = 1
        for each in _counted_by(term, before, after, squad) if term.kind in ("number", "times") else ():
            fits = each.kind in ("unit", "missing", "wargear") or (each.kind == "leader" and term.value == 1)
            if fits and each.count is None:
                each.count, term.kind = term.value, "filler"
                break


def _joined_unknowns(terms: list[Term]) -> Iterator[Term]:
    """A negation that has nothing to deny is unknown, and so is what follows it."""
    for term, following in pairwise(terms):
        if term.kind == "negation" and following.kind not in ("unit", "missing"):
            following.kind = "unknown"
    for unknown, group in groupby(terms, lambda term: term.kind in ("unknown", "number", "times", "negation")):
        run = list(group)
        yield from [Term("unknown", None, [w for t in run for w in t.words], run[0].side)] if unknown else run


def read_sides(catalogue: Catalogue, halves: Sequence[Half], edition: int) -> list[Side]:
    """Where a name may mean several units, takes the likeliest of those that leave the fewest words unknown."""
    best = _Reader(catalogue, halves, (0, 0), edition)
    for at, half in enumerate(halves):
        for place in range(1, min(len(half.units), MAX_UNITS_TRIED)):
            if best.misfits and half.units[place].fit <= max(Fit.PART, half.units[0].fit):
                chosen = (place, best.chosen[1]) if at == 0 else (best.chosen[0], place)
                best = min(best, _Reader(catalogue, halves, chosen, edition), key=lambda reader: reader.misfits)
    for side in best.sides:
        _count(side)
        side.terms = list(_joined_unknowns(side.terms))
    return best.sides
