"""Reads and writes the link of `/codex`, and applies its taps. docs/api.md lists the parameters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from flask import request
from werkzeug.datastructures import MultiDict

from webapp.advice.list_building.question import (
    MAX_TARGETS,
    STOCK_TARGETS,
    Question,
    Target,
    army_of,
    states_for_others,
)
from webapp.armies.army import Army, fielded, title_of, units_without_datasheet
from webapp.catalogue.catalogue import NotFound
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.field_types import MAX_NAME
from webapp.matchup.link import VERSION, pairs_of, query_of
from webapp.matchup.model import Defender, Matchup
from webapp.matchup.repair import read_link, repaired
from webapp.matchup.setup import Setup
from webapp.rules.codex import Faction
from webapp.rules.units.unit import Unit
from webapp.views.context import army_linked
from webapp.views.taps import MAX_EDITS, MAX_LINK

RANKS = {"units": "Codex", "loadouts": "Loadouts", "leaders": "Leaders"}
NO_TARGETS = "none"

_CHOICES = {"rank": tuple(RANKS), "size": ("smallest", "largest"), "measure": ("points", "result")}
_OWN = ("faction", "target", "against", "without", "sort", "keep", "versus", *_CHOICES)
_OF_THE_REQUEST = ("do", "part", "rows", "columns", "card", "picking", "find", "within", "unit", "apply", "v")
_LISTS = ("situation", "a.state", "d.state", "a.rules", "a.detachments", "without")
_SORT = re.compile(r"(shooting|fight|durability)(?:\.(name|points|\d\d?))?")
_STAND_IN = ("a.weapon", "1;1;4;4;0;1")
"""An army's choices are looked up for a side, so a link with no unit is read with a plain weapon."""

Parameters = dict[str, list[str]]


class Chosen(NamedTuple):
    """One of the targets."""

    target: Target
    unit: Unit
    removal: str
    """The edit that takes it out."""


@dataclass(frozen=True)
class CodexLink:
    base: Matchup = field(default_factory=Matchup)
    faction: Faction | None = None
    rank: str = "units"
    picks: tuple[str, ...] = ()
    """Each a unit's id, or a matchup's query for a defender. With none and no list, the targets are the stock ones."""
    against: str = ""
    without: tuple[str, ...] = ()
    """The places of the list's units that are no targets."""
    size: str = "smallest"
    measure: str = "points"
    group: str = "shooting"
    column: str = ""
    """What the rows are sorted by within the group: `name`, `points`, a column's place, or all of its columns."""
    keep: str = ""
    versus: str = ""

    @property
    def sort(self) -> str:
        return f"{self.group}.{self.column}".rstrip(".")

    @property
    def pairs(self) -> list[tuple[str, str]]:
        whole_codex = self.rank == "units"
        own = {"faction": self.faction.id if self.faction and whole_codex else "", "against": self.against}
        own |= {"rank": "" if self.rank != "leaders" else self.rank, "without": ",".join(self.without)}
        own |= {"size": self.size.removeprefix("smallest"), "measure": self.measure.removeprefix("points")}
        own |= {"sort": "" if self.sort == "shooting" else self.sort, "keep": self.keep, "versus": self.versus}
        *matchup, _version = pairs_of(self.base.with_side("attacker", faction=None) if whole_codex else self.base)
        return [*(pair for pair in own.items() if pair[1]), *matchup, *(("target", each) for each in self.picks)]

    def address(self, path: str = "/codex", **more: str) -> str:
        query = urlencode([*self.pairs, *more.items()], safe="/,:;")
        return f"{request.script_root}{path}?{query}".removesuffix("?")

    @property
    def opening(self) -> str:
        """For a link from another page: its first rows come early."""
        return self.address(part="first")


def pick_of(defender: Defender) -> str:
    query = query_of(Matchup(defender=defender)).removesuffix(f"&v={VERSION}")
    return query if "&" in query or not defender.unit else defender.unit


def link_from(setup: Setup, rank: str, faction: Faction | None = None, targeted: bool = False) -> CodexLink:
    """For that matchup's attacker or its army: against its defender if `targeted`, or else the stock targets."""
    matchup, resolved = setup.matchup, setup.sides.get("attacker")
    faction = faction or (resolved.army.codex.faction if resolved else None)
    attacker = matchup.attacker if rank != "units" else army_of(setup, faction) if faction else Matchup().attacker
    kept = {name: getattr(matchup, name) for name in ("edition", "situation", "distance", "choices")}
    picks = (pick_of(matchup.defender),) if targeted and "defender" in setup.sides else ()
    states = () if picks else states_for_others(matchup.defender.state, None)
    base = Matchup(attacker=attacker, defender=Defender(state=states), **kept)
    return CodexLink(base, faction, rank, picks, group=matchup.phase)


def _parameters(asked: MultiDict[str, str]) -> Parameters:
    found: Parameters = {}
    for key, text in asked.items(multi=True):
        if key not in _OF_THE_REQUEST and ":" not in key and text.strip():
            found.setdefault(key, []).extend(text.split(",") if key in _LISTS else [text.strip()])
    return found


def _retarget(given: Parameters, verb: str, key: str, value: str) -> None:
    """Before an edit of the targets. A sort by one of them would come to mean another."""
    given["sort"] = [each.partition(".")[0] for each in given.get("sort", ())]
    if verb == "set" and key != "without":
        given.update(target=[], against=[], without=[])
    elif key == "target":
        usual = [] if given.get("against") else list(STOCK_TARGETS.values())
        picks = [each for each in given.get("target") or usual if each != NO_TARGETS]
        given["target"] = [*picks, NO_TARGETS] if picks == [value] and verb == "off" else picks


def _apply(given: Parameters, edit: str) -> None:
    """`set:KEY=VALUE` replaces a parameter, and `on:` and `off:` add a value to it or take one out."""
    head, _, value = edit.partition("=")
    verb, _, key = ("on:target" if head.startswith("pick:") else head).partition(":")
    if verb not in ("set", "on", "off") or not key or key in _OF_THE_REQUEST:
        raise BadInput(("do",), f"There is no change “{shortened(edit)}”.")
    if key in ("target", "against", "without"):
        _retarget(given, verb, key, value)
    before, values = given.get(key, []), list(filter(None, value.split(",") if key in _LISTS else [value.strip()]))
    given[key] = [each for each in before if verb != "set" and each not in values] + values * (verb != "off")
    if key == "faction":
        given.update({each: [] for each in given if each.partition(".")[0] == "a" and each != "a.state"})
    elif key == "a.detachments":
        gone = set(before) - set(values)
        given["a.rules"] = [each for each in given.get("a.rules", ()) if each.partition("/")[0] not in gone]
    elif key == "situation" and verb == "on":
        rival = {"stationary": "advanced", "advanced": "stationary"}.get(value)
        given[key] = [each for each in given[key] if each != rival]
    if key in ("faction", "rank") or (key == "versus" and not value):
        given.update(keep=[], versus=[])


class CodexRequest:
    """A link with its taps applied. Whatever is wrong with it is left out, and gets a notice."""

    def __init__(self, calculator: Calculator, asked: MultiDict[str, str], edits: list[str]) -> None:
        self._calculator = calculator
        self.notices: list[str] = []
        self.notes: list[str] = []
        """On how the opponent's list became targets."""
        self._given = _parameters(asked)
        if len(edits) > MAX_EDITS:
            raise BadInput(("do",), f"A request is limited to {MAX_EDITS} changes.")
        for edit in edits:
            self._tap(edit)
        army_id, self.army = self._army()
        self.setup, link = self._matchup()
        sort = _SORT.fullmatch(self._last("sort") or link.group)
        self.notices += [f"The table cannot be sorted by “{shortened(self._last('sort'))}”."] * (not sort)
        self.link = replace(
            link,
            picks=tuple(dict.fromkeys((*link.picks, *self._given.get("target", ())))),
            against=army_id,
            without=tuple(each for each in self._given.get("without", ()) if each.isdecimal() and army_id),
            size=self._choice("size") if link.rank == "units" else "smallest",
            measure=self._choice("measure") if link.rank != "units" else "points",
            group=sort[1] if sort else "shooting",
            column=(sort[2] or "") if sort else "",
            keep=self._last("keep")[:MAX_NAME],
            versus=self._last("versus")[:MAX_NAME],
        )
        picked = list(self._picked())  # These outlast a list's units.
        found, self.mistakes = [*picked, *(self._listed(self.army) if self.army else ())], list(self.notices)
        if over := ", ".join(each.target.name for each in found[MAX_TARGETS:]):
            self.notices.append(f"A table is limited to {MAX_TARGETS} targets, so these are left out: {over}.")
        self.targets = found[:MAX_TARGETS]
        self.question = Question(link.base, tuple(each.target for each in self.targets), self.link.size == "largest")

    def _tap(self, edit: str) -> None:
        changed = dict(self._given)
        try:
            _apply(changed, edit)
            if len(urlencode(changed, doseq=True, safe="/,:;")) > MAX_LINK:
                raise BadInput(("do",), f"That would make the link longer than its limit of {MAX_LINK:,} characters.")
            if edit.startswith("set:against=") and changed["against"]:
                army_linked(changed["against"][0])
        except (BadInput, NotFound) as error:
            self.notices.append(error.message if isinstance(error, BadInput) else str(error))
        else:
            self._given = changed

    def _last(self, key: str) -> str:
        return (self._given.get(key) or [""])[-1]

    def _choice(self, key: str, default: str = "") -> str:
        text, known = self._last(key), _CHOICES[key]
        if text and text not in known:
            self.notices.append(f"“{key}” is one of {', '.join(known)}, not “{shortened(text)}”.")
        return text if text in known else default or known[0]

    def _army(self) -> tuple[str, Army | None]:
        try:
            return army_linked(self._last("against")) if self._last("against") else ("", None)
        except NotFound as error:
            self.notices.append(str(error))
            return "", None

    def _faction(self) -> Faction | None:
        try:
            name = (self._last("faction") or self._last("a.faction"))[:MAX_NAME]
            return self._calculator.catalogue.faction(name) if name else None
        except NotFound as error:
            self.notices.append(str(error))
            return None

    def _matchup(self) -> tuple[Setup, CodexLink]:
        given = {key: values for key, values in self._given.items() if key not in _OWN and values}
        if self.army:
            given["edition"] = [str(self.army.edition)]
        faction, has_unit = self._faction(), "a" in given or "a.weapon" in given
        pairs = [(key, text) for key, values in given.items() for text in values if has_unit or key != "a.faction"]
        army = [_STAND_IN, ("a.faction", faction.id)] if faction and not has_unit else []
        setup, notices = read_link(self._calculator, [*pairs, *army, ("v", VERSION)])
        self.notices += notices
        rank = self._choice("rank", "loadouts") if has_unit and "attacker" in setup.sides else "units"
        return setup, link_from(setup, rank, faction if rank == "units" else None, targeted=True)

    def _chosen(self, setup: Setup, name: str, removal: str) -> Iterator[Chosen]:
        if resolved := setup.sides.get("defender"):
            unit = resolved.army.unit
            yield Chosen(Target(name or unit.name, setup.matchup.defender), unit, removal)

    def _listed(self, army: Army) -> Iterator[Chosen]:
        """The dearest first. Identical units are one target."""
        catalogue, seen = self._calculator.catalogue, []
        unknown = units_without_datasheet(catalogue, army)
        self.notes += [f"{each.name} has no datasheet, so it is no target." for each in unknown]
        for unit in sorted(fielded(catalogue, army), key=lambda unit: -unit.points):
            setup, notices = repaired(self._calculator, {"edition": army.edition, "defender": unit.side})
            if setup.matchup.defender not in seen and str(unit.place) not in self.link.without:
                self.notes += [*unit.notes, *notices]
                yield from self._chosen(setup, "", f"on:without={unit.place}")
            seen.append(setup.matchup.defender)

    def _picked(self) -> Iterator[Chosen]:
        link, names = self.link, {unit: name for name, unit in STOCK_TARGETS.items()}
        picks = link.picks or (() if link.against else tuple(names))
        kept = []
        for pick in (each for each in picks[: 2 * MAX_TARGETS] if each != NO_TARGETS):
            pairs = [pair for pair in parse_qsl(pick) if pair[0][0] == "d"] if "=" in pick else [("d", pick)]
            setup, notices = read_link(self._calculator, [*pairs, ("edition", str(link.base.edition)), ("v", VERSION)])
            self.notices += notices
            for chosen in self._chosen(setup, names.get(pick, ""), f"off:target={pick}"):
                kept.append(pick)
                yield chosen
        if link.picks:
            self.link = replace(link, picks=tuple(kept) or (NO_TARGETS,) * (not link.against))

    @property
    def targets_title(self) -> str:
        if self.army:
            return title_of(self._calculator.catalogue, self.army)
        if not self.link.picks:
            return "the six stock targets"
        return self.targets[0].unit.name if len(self.targets) == 1 else f"{len(self.targets) or 'no'} targets"
