"""List building: the codex table, and a unit's loadouts and leaders. docs/armies.md describes them."""

import csv
import io
from collections.abc import Iterator

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from webapp.advice.list_building.cells import Cell
from webapp.advice.list_building.durability import Durability
from webapp.advice.list_building.question import PHASES
from webapp.advice.list_building.rows import Row
from webapp.game.matrix_csv import spreadsheet_safe
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.views.card import PageCard
from webapp.views.codex_link import CodexRequest
from webapp.views.codex_screen import CodexScreen
from webapp.views.codex_table import GROUPS
from webapp.views.context import catalogue, wants_fragment
from webapp.views.downloads import csv_download
from webapp.views.link_previews import render_with_card
from webapp.views.picker import Search
from webapp.views.summary import SEPARATOR
from webapp.views.taps import edits_asked

blueprint = Blueprint("codex", __name__)

CARD_ROWS = 10

_OF_ATTACK = ("wounds per 100 points", "wounds", "points", "loadout")
_OF_DURABILITY = ("times its cost", "points of fire")


def _card(screen: CodexScreen) -> PageCard:
    link, table = screen.link, screen.table
    by = screen.columns[link.group][table.place].name if table.place is not None else ""
    about = GROUPS[link.group], by, screen.choices.summary.removeprefix("none"), f"{link.base.edition}th edition"

    def said(place: int) -> str:
        shown = table.rows[place]
        return table.overall(shown) if table.place is None else shown.figures[link.group][table.place].text

    rows = tuple((each.row.entry.name, said(at)) for at, each in enumerate(table.rows[:CARD_ROWS]))
    return PageCard(screen.title, SEPARATOR.join(filter(None, about)), rows=() if screen.unfinished else rows)


@blueprint.get("/codex")
def page() -> ResponseReturnValue:
    calculator, asked = Calculator(catalogue()), request.args
    edits, picking = edits_asked(asked), "picking" in asked and "unit" not in asked
    reading = CodexRequest(calculator, asked, edits)
    if (edits or "apply" in asked) and not (picking or wants_fragment() or reading.notices):
        return redirect(reading.link.address(), 303)
    screen = CodexScreen(calculator, reading, "" if "card" in asked else asked.get("part", ""), asked.get("rows", ""))
    if wants_fragment():
        return render_template("codex/_screen.html", screen=screen)
    search = Search.asked(screen.matchup.edition) if picking else None
    return render_with_card("codex/page.html", _card(screen), screen=screen, search=search)


def _cells(row: Row) -> Iterator[str | float | None]:
    for cell in (cell for phase in PHASES for cell in row.cells[phase]):
        solved = isinstance(cell, Cell) and (cell.per_100_points, cell.wounds, cell.points, cell.loadout or "Default")
        yield from solved or [None] * len(_OF_ATTACK)
    for each in row.durability:
        yield from (each.ratio, each.fire) if isinstance(each, Durability) else [None] * len(_OF_DURABILITY)


def _written(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{max(value, 0):.6f}"
    return spreadsheet_safe("" if value is None else str(value))


@blueprint.get("/codex.csv")
def download() -> ResponseReturnValue:
    """A file has no place for a notice that anyone would see, so a link with a mistake is refused."""
    calculator = Calculator(catalogue())
    reading = CodexRequest(calculator, request.args, [])
    if reading.mistakes:
        raise BadInput((), reading.mistakes[0])
    screen = CodexScreen(calculator, reading)
    if not screen.entries:
        raise BadInput(("faction",), "The table needs a faction, and at least one target.")
    columns = [
        f"{GROUPS[group]}: {column.name}: {what}"
        for group, each in screen.columns.items()
        for column in each
        for what in (_OF_ATTACK if group in PHASES else _OF_DURABILITY)
    ]
    lines: list[list[str | float | None]] = [["Name", "Models", "Points", *columns, "Notes"]]
    for row in (each.row for each in screen.table.rows):
        lines.append([row.entry.name, row.models, row.points, *_cells(row), " ".join(row.notes)])
    lines += [[name, None, None, *[None] * len(columns), reason] for name, reason in screen.left_out.items()]
    out = io.StringIO()
    csv.writer(out).writerows(map(_written, line) for line in lines)
    name = f"{screen.link.faction.id if screen.link.faction else 'weapons'}-{screen.link.rank}"
    return csv_download(name, out.getvalue())
