"""Converts an own unit, or a fields_from_form form, to the text in the editor's fields."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from webapp.custom_units.unit import OwnUnit

Fields = dict[str, Any]
"""Each field's text by its name. Each of `TABLES` holds a list of rows, which are such dicts too."""

TABLES = ("models", "weapons", "abilities", "points")
_ROW_FIELD = re.compile(rf"({'|'.join(TABLES)})\.([0-9]{{1,3}})\.([a-z_]+)")


def join_names(names: Iterable[str]) -> str:
    """Separates with semicolons, since some names contain a comma."""
    names = list(names)
    return "; ".join(names) + (";" if len(names) == 1 and "," in names[0] else "")


def split_names(text: str) -> list[str]:
    return [name for each in re.split(r"[;\n]" if ";" in text else r"[,\n]", text) if (name := " ".join(each.split()))]


def counted_name(text: str) -> tuple[int, str]:
    """“2 x Blade” gives (2, "Blade")."""
    found = re.fullmatch(r"(\d{1,9}) ?[x×]? (.+)", text)
    return (int(found[1]), found[2]) if found else (1, text)


def _field_text(key: str, value: object) -> str:
    if isinstance(value, tuple):
        if key == "wargear":
            value = [name if count == 1 else f"{count} x {name}" for name, count in Counter(value).items()]
        return "\n".join(value) if key.endswith("lines") else join_names(value)
    if value is None:
        return {"range": "Melee", "skill": "N/A"}.get(key, "")
    return "on" if value is True else "" if value is False else str(value)


def fields_of(unit: OwnUnit) -> Fields:
    fields: Fields = {key: _field_text(key, value) for key, value in unit if key not in TABLES}
    for table in TABLES:
        fields[table] = [{key: _field_text(key, value) for key, value in row} for row in getattr(unit, table)]
    for row, ability in zip(fields["abilities"], unit.abilities, strict=True):
        row["read"] = ability.read.model_dump_json(exclude_defaults=True, by_alias=True) if ability.read else ""
    return fields


def fields_from_form(form: Mapping[str, str]) -> Fields:
    """Leaves out the rows that are blank. The form's own size limit bounds the rest."""
    rows: dict[str, dict[int, dict[str, str]]] = {table: {} for table in TABLES}
    fields: Fields = {}
    for key, value in form.items():
        if found := _ROW_FIELD.fullmatch(key):
            rows[found[1]].setdefault(int(found[2]), {})[found[3]] = value.strip()
        else:
            fields[key] = value.strip()
    for table in TABLES:
        fields[table] = [
            row for _, row in sorted(rows[table].items()) if any(row[key] for key in row if key != "carrier")
        ]
    return fields
