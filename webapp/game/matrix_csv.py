"""The matrix as a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from unicodedata import normalize

from webapp.game.game import PHASES
from webapp.game.matrix import MEASURES, Matrix, Odds, Total, situation_in


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet will not take for a formula, even one that splits cells at semicolons or tabs."""
    text = " ".join(text.replace(";", ",").split())
    return f"'{text}" if normalize("NFKC", text).startswith(("=", "+", "-", "@")) else text


def _figure(found: Odds | Total | None, measure: str) -> str:
    return f"{max(0, getattr(found, measure)):.6f}" if found else ""


def _grid(matrix: Matrix, measure: str) -> Iterator[list[str]]:
    """Every unit has its own row or column. A cell that was not worked out is empty."""
    label, phases = matrix.game.label, PHASES[matrix.phase]
    about = MEASURES[measure], " then ".join(phases), *situation_in(phases, matrix.situation)
    yield [", ".join(about), *map(label, matrix.every_defender)]
    for attacker in matrix.every_attacker:
        if any(cells := [matrix.cell(attacker, defender) for defender in matrix.every_defender]):
            yield [label(attacker), *(_figure(cell.odds if cell else None, measure) for cell in cells)]


def _totals(matrix: Matrix) -> Iterator[list[str]]:
    attackers, defenders, label = matrix.every_attacker, matrix.every_defender, matrix.game.label
    yield ["Totals by attacker", *MEASURES.values(), "Cost", "Distance"]
    for unit in attackers:
        total, inches = matrix.total([unit], defenders), matrix.usual_distance(unit)
        yield [
            label(unit),
            *(_figure(total, each) for each in MEASURES),
            str(unit.points),
            f"{inches:g}" if inches else "",
        ]
    yield from ([], ["Totals by target", *MEASURES.values(), "Cost"])
    for unit in defenders:
        total = matrix.total(attackers, [unit])
        yield [label(unit), *(_figure(total, each) for each in MEASURES), str(unit.points)]


def as_csv(matrix: Matrix, measure: str) -> str:
    """A grid for that measure and then for the others, the totals, and what was left out, with empty rows between."""
    grids = (_grid(matrix, each) for each in dict.fromkeys((measure, *MEASURES)))
    caveats = (f"{', '.join(each.listed.name for each in who)}: {note}" for note, who in matrix.footnotes().items())
    notes = [[note] for note in (*matrix.left_out(), *matrix.assumed(), *caveats)]
    rows = [row for table in (*grids, _totals(matrix)) for row in (*table, [])]
    csv.writer(out := io.StringIO()).writerows(map(spreadsheet_safe, row) for row in (*rows, *notes))
    return out.getvalue()
