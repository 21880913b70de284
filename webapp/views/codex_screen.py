"""What the templates of `/codex` show."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from webapp.advice import comparing
from webapp.advice.list_building.cells import Cell
from webapp.advice.list_building.durability import weapon_classes
from webapp.advice.list_building.question import PHASES
from webapp.advice.list_building.rows import Entry, leader_entries, loadout_entries, solve_rows, unit_entries
from webapp.matchup.calculator import Calculator
from webapp.matchup.model import Matchup
from webapp.rules.units.unit import Unit
from webapp.views.codex_choices import Choices
from webapp.views.codex_link import RANKS, CodexRequest, link_from
from webapp.views.codex_table import GROUPS, Figure, ShownRow, Table
from webapp.views.context import matchup_url

FIRST_CELLS = 72
"""Rows times targets, in the first reply to a page that has a script. Each later reply adds twice as many."""


class Column(NamedTuple):
    name: str
    about: str


class Pair(NamedTuple):
    """Two rows' figures in one column."""

    column: Column
    figures: tuple[Figure, Figure]
    results: tuple[comparing.ComparisonRow, ...]
    overlay: comparing.Overlay | None


class CodexScreen:
    groups, ranks = GROUPS, RANKS

    def __init__(self, calculator: Calculator, reading: CodexRequest, part: str = "", shown: str = "") -> None:
        """`part` and `shown` are the queue's `part` and `rows`. With no `part`, the whole table is worked out."""
        self.calculator, self.reading, self.link = calculator, reading, reading.link
        self.matchup, self.notices = reading.link.base, reading.notices
        self.every_loadout = True
        self.entries = self._entries() if reading.targets else []
        key = f"{crc32(repr((reading.question.key, [each.id for each in self.entries])).encode()):x}"
        had_key, _, had = shown[:20].partition(" ")
        done = int(had) if had_key == key and had.isdecimal() else 0
        step = -(-FIRST_CELLS // max(4, len(reading.targets)))
        wanted = max(done + 2 * step * (part == "rest"), step) if part else len(self.entries)
        self.done = min(wanted, len(self.entries))
        self.progress = f"{key} {self.done}"
        compared = (each for each in self.entries[self.done :] if each.id in (self.link.keep, self.link.versus))
        entries = [*self.entries[: self.done], *compared]
        rows, self.left_out = solve_rows(calculator.catalogue, reading.question, entries)
        for_points = self.link.measure == "points" and any(row.points for row in rows)
        self.left_out |= {row.entry.name: "Its points are not known." for row in rows if for_points and not row.points}
        self.table = Table(rows, for_points, self.link.group, self.link.column)
        self.compared = self._compared()
        keep, versus = (each.row.entry.id for each in self.compared) if self.compared else ("", "")
        self.link = replace(self.link, keep=keep, versus=versus)

    def _entries(self) -> list[Entry]:
        link, question = self.link, self.reading.question
        phase = next((each for each in PHASES if each == link.group), None)
        if link.rank == "leaders":
            return leader_entries(self.calculator, question, phase or "shooting")
        if link.rank == "loadouts":
            entries, self.every_loadout = loadout_entries(self.calculator, question, phase)
            return entries
        catalogue, base = self.calculator.catalogue, link.base
        return unit_entries(catalogue, base.attacker, base.edition, question.largest) if link.faction else []

    def _compared(self) -> tuple[ShownRow, ShownRow] | None:
        """A row is compared with the one that is kept, or else with the player's own choice or the best."""
        by_id = {each.row.entry.id: each for each in self.table.rows}
        others = [each for each in (self.link.keep, self.own_id, *by_id) if each in by_id and each != self.link.versus]
        return (by_id[others[0]], by_id[self.link.versus]) if others and self.link.versus in by_id else None

    @property
    def own_id(self) -> str:
        return self.entries[0].id if self.entries and self.link.rank != "units" else ""

    @property
    def unfinished(self) -> bool:
        return self.done < len(self.entries)

    @property
    def address(self) -> str:
        return self.link.address()

    @property
    def fields(self) -> list[tuple[str, str]]:
        return self.link.pairs

    @property
    def subject(self) -> str:
        if self.link.rank == "units":
            return self.link.faction.name if self.link.faction else "List building"
        return self.reading.setup.sides["attacker"].army.unit.parts[0].sheet.title

    @property
    def title(self) -> str:
        what = f"{self.subject}: {RANKS[self.link.rank].lower()}" if self.link.rank != "units" else self.subject
        return f"{what} against {self.reading.targets_title}" if self.entries else what

    @property
    def key(self) -> str:
        """A change of it adds to the history."""
        return f"codex {self.link.rank} {self.subject} {bool(self.compared)}"

    @cached_property
    def choices(self) -> Choices:
        return Choices(self.calculator.catalogue, self.link)

    @cached_property
    def columns(self) -> dict[str, list[Column]]:
        def about(unit: Unit) -> str:
            return f"{unit.models} × " * (unit.models > 1) + unit.name

        targets = [Column(each.target.name, about(each.unit)) for each in self.reading.targets]
        classes = weapon_classes(self.calculator.catalogue, self.matchup.edition)
        lasting = [Column(each.name, f"{each.source}, {each.points:.1f} points an attack") for each in classes]
        return {**dict.fromkeys(PHASES, targets), "durability": [] if self.matchup.attacker.plain else lasting}

    @property
    def legend(self) -> str:
        if self.link.group == "durability":
            large, small = ("× its cost", "in points")[:: 1 if self.table.for_points else -1]
            return f"Fire to remove it, {large}. Small: {small}."
        if self.table.for_points:
            return "Wounds dealt per 100 points. Small: in all."
        return "Wounds dealt." + " Small: per 100 points." * (not self.matchup.attacker.plain)

    def matchup_address(self, matchup: Matchup) -> str:
        """With the tab that has the table's figures."""
        return f"{matchup_url(matchup).removesuffix('v=1')}tab=list&v=1"

    def row_address(self, shown: ShownRow) -> str:
        """A unit's loadouts, or the leaders for a loadout, or the loadouts with a leader."""
        base = self.matchup.model_copy(update={"attacker": shown.row.entry.attacker})
        rank = "leaders" if self.link.rank == "loadouts" else "loadouts"
        return replace(self.link, base=base, rank=rank, size="smallest", keep="", versus="").address()

    @property
    def codex_address(self) -> str:
        base = link_from(self.reading.setup, "units").base
        return replace(self.link, base=base, rank="units", measure="points", keep="", versus="").address()

    @property
    def pairs(self) -> list[Pair]:
        """The two rows that are compared, column by column."""
        group, found = self.link.group, []
        both = (each.figures[group] for each in self.compared or ())
        for column, first, second in zip(self.columns[group], *both, strict=False):
            solved = [each.matchup for each in (first, second) if each.matchup and group in PHASES]
            results = tuple(comparing.entry(self.calculator, self.calculator.prepare(each)) for each in solved)
            overlay = comparing.overlay(*(each.outcome for each in results)) if len(results) == 2 else None
            found.append(Pair(column, (first, second), results, overlay))
        return found

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        """Each caveat once, with the rows or targets that it is about."""
        found: dict[str, dict[str, None]] = {}
        for row in (each.row for each in self.table.rows):
            for note in row.notes:
                found.setdefault(note, {})[row.entry.name] = None
            for cells in row.cells.values():
                for (target, _), cell in zip(self.reading.question.targets, cells, strict=True):
                    gaps = cell.not_modelled if isinstance(cell, Cell) else ()
                    for name in (name for side, name in gaps if side == "defender"):
                        found.setdefault(f"Not modelled: {name}.", {})[target] = None
        return {note: list(names) for note, names in found.items()}
