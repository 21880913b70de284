"""Reads Wahapedia's pipe-separated tables, also after a spreadsheet or Windows has saved them again."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping

from webapp.files import decoded

Row = dict[str, str]
Tables = dict[str, list[Row]]

COLUMNS = {
    "Last_update": "last_update",
    "Factions": "id name link",
    "Source": "id name",
    "Datasheets": "id name faction_id source_id loadout virtual damaged_w damaged_description",
    "Datasheets_models": "datasheet_id name m t sv inv_sv inv_sv_descr w ld oc",
    "Datasheets_wargear": "datasheet_id name description range type a bs_ws s ap d",
    "Datasheets_abilities": "datasheet_id ability_id name description type parameter",
    "Datasheets_keywords": "datasheet_id keyword model is_faction_keyword",
    "Datasheets_unit_composition": "datasheet_id description",
    "Datasheets_models_cost": "datasheet_id description cost",
    "Datasheets_options": "datasheet_id description",
    "Datasheets_leader": "leader_id attached_id",
    "Abilities": "id name faction_id description",
    "Detachments": "id faction_id name type",
    "Detachment_abilities": "faction_id name description detachment detachment_id",
    "Stratagems": "faction_id name type cp_cost phase detachment detachment_id description",
    "Enhancements": "faction_id name detachment detachment_id description",
}
"""The tables that are read, and the columns that each must have."""

FILES = tuple(f"{table}.csv" for table in COLUMNS)
OPTIONAL_FILES = ("Detachments.csv",)
"""The mirror lacks it. It only gives game modes and detachment points, which the catalogue mostly knows."""
MAX_ROWS = 100_000
MAX_CELL = 50_000

_NEVER_EMPTY = ("Datasheets", "Datasheets_models", "Datasheets_wargear", "Datasheets_abilities", "Datasheets_keywords")
_LINES_ABOVE_HEADER = 10
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def _text_of(name: str, raw: bytes) -> str:
    if raw[:4] == b"PK\x03\x04":
        raise ValueError(f"{name} is a workbook or a zip, not text. Save it as CSV, or fetch it again.")
    if (text := decoded(raw)) is None:
        raise ValueError(f"{name} is not UTF-8, UTF-16 or Windows text. Fetch it again, or save it as UTF-8.")
    return re.sub(r"\r+\n?", "\n", unicodedata.normalize("NFC", text).replace("\xa0", " ")).rstrip("\x1a")


def _column(cell: str) -> str:
    return re.sub(r"[ -]", "_", cell.strip('"\ufeff \t\xa0').lower())


def _header(name: str, lines: list[str], wanted: list[str]) -> tuple[int, str]:
    """The header's place and its separator."""
    missing, place, separator = min(
        (
            ([column for column in wanted if column not in map(_column, line.split(mark))], place, mark)
            for place, line in enumerate(lines[:_LINES_ABOVE_HEADER])
            for mark in "|,;\t"
        ),
        key=lambda found: len(found[0]),
    )
    if not any(map(str.strip, lines)):
        raise ValueError(f"{name} is empty.")
    if missing == wanted and lines[0].lstrip().startswith("<"):
        raise ValueError(f"{name} is an HTML page, not a table. Fetch it again.")
    if missing:
        raise ValueError(f"{name} has no column “{missing[0]}” in its header.")
    if separator == "|" and re.search(r"\|[,;]+$", lines[place]):
        raise ValueError(
            f"A spreadsheet has split {name} at its commas. Fetch it again, or open it with | between cells."
        )
    return place, separator


def _piped(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """A cell may hold line breaks without being quoted, so a row is whole when it has as many bars as the header."""
    bars, pending, seen = lines[0].count("|"), list[str](), 0
    for place, line in enumerate(lines):
        if pending or line.strip():
            pending.append(line)
            seen += line.count("|")
        if pending and (seen >= bars or place == len(lines) - 1):
            cells = (cell.strip() for cell in "\n".join(pending).split("|"))
            yield (
                place - len(pending) + 1,
                [found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell for cell in cells],
            )
            pending, seen = [], 0


def _separated(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num - 1, cells


def read_table(table: str, raw: bytes) -> list[Row]:
    """Rows by lower-case column name. Ids lose their leading zeros, as they do in a spreadsheet."""
    name = f"{table}.csv"
    lines = _text_of(name, raw).split("\n")
    if len(lines) > MAX_ROWS:
        raise ValueError(f"{name} is over the limit of {MAX_ROWS:,} lines.")
    top, separator = _header(name, lines, COLUMNS[table].split())
    try:
        (_, heads), *body = _piped(lines[top:]) if separator == "|" else _separated(lines[top:], separator)
    except csv.Error as error:
        raise ValueError(f"{name} is not valid CSV: {error}.") from None
    columns = list(map(_column, heads))
    width = max(place for place, column in enumerate(columns, 1) if column)
    ids = [column for column in columns if column == "id" or column.endswith("_id")]
    rows = []
    for place, untrimmed in body:
        cells, where = [cell.strip() for cell in untrimmed], f"{name}, line {top + place + 1}"
        if not any(cells) or cells == heads:
            continue
        if len(cells) < (len(columns) if separator == "|" else width) or any(cells[max(width, len(columns) - 1) :]):
            raise ValueError(f"{where}: the row does not have the header's {width} cells. Is the file cut short?")
        if max(map(len, cells)) > MAX_CELL:
            raise ValueError(f"{where}: a cell is over the limit of {MAX_CELL:,} characters.")
        row = dict(zip(columns, cells, strict=False))
        row.pop("", None)
        if wrong := [row[column] for column in ids if not re.fullmatch(r"[\w.-]*", row[column])]:
            raise ValueError(f"{where}: “{wrong[0][:30]}” is no id. Has a spreadsheet split the row above in two?")
        rows.append({**row, **{column: row[column].lstrip("0") for column in ids}})
    return rows


def read_tables(files: Mapping[str, bytes]) -> Tables:
    """Raises ValueError, naming the file, if one is missing or broken."""
    if missing := [name for name in FILES if name not in (*files, *OPTIONAL_FILES)]:
        raise ValueError(f"The Wahapedia export lacks {', '.join(missing)}.")
    tables = {
        table: read_table(table, files[name]) if name in files else []
        for table, name in zip(COLUMNS, FILES, strict=True)
    }
    if empty := [table for table in _NEVER_EMPTY if not tables[table]]:
        raise ValueError(f"{empty[0]}.csv has a header and no rows. Fetch it again.")
    return tables
