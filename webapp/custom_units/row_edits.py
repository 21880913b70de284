"""Keeps the rest of a posted form in step when a weapon or a model is added, renamed or removed.

A row's hidden `shown_name` is the name by which the other fields know it. A weapon's `carrier` is EVERY_MODEL, or one
model's `shown_name` after ONE_MODEL.
"""

from collections.abc import Iterable

from webapp.custom_units.fields import TABLES, Fields, counted_name, join_names, split_names
from webapp.custom_units.renaming import Renames
from webapp.rules.names import slug

EVERY_MODEL, ONE_MODEL = "all", "only:"


def _usable(name: str) -> bool:
    """Validation refuses the others, and until they are put right they must not spread."""
    return bool(slug(name)) and ";" not in name


def _slugs(rows: Iterable[Fields], key: str) -> set[str]:
    return {slug(row.get(key, "")) for row in rows} - {""}


def carried(fields: Fields) -> set[str]:
    """The slugs of all that the models carry."""
    return {slug(counted_name(each)[1]) for row in fields["models"] for each in split_names(row.get("wargear", ""))}


def _rename_rows(rows: list[Fields]) -> dict[str, str]:
    """Rows of one name are renamed together, as a weapon's profiles are. Returns new names by the old ones' slugs."""
    new_names: dict[str, str] = {}
    for row in rows:
        old, new = row.get("shown_name", ""), row.get("name", "")
        others = (each for each in rows if each.get("shown_name", "") not in ("", old))
        if old not in ("", new) and _usable(new) and slug(new) not in _slugs(others, "name"):
            new_names.setdefault(slug(old), new)
    for row in rows:
        old = row.get("shown_name", "")
        if slug(old) in new_names:
            row["original_name"] = row.get("original_name") or old
            row["name"] = row["shown_name"] = new_names[slug(old)] if row.get("name") == old else row.get("name", "")
    return new_names


def _update_wargear(model: Fields, renames: Renames, removed: set[str]) -> None:
    items = [counted_name(each) for each in split_names(model.get("wargear", ""))]
    kept = [(count, renames.weapon(name)) for count, name in items if slug(name) not in removed]
    if kept != items:
        model["wargear"] = join_names(name if count == 1 else f"{count} x {name}" for count, name in kept)


def _hand_out(fields: Fields, renames: Renames) -> None:
    for weapon in fields["weapons"]:
        name = weapon.get("name", "")
        if not _usable(name) or not fields["models"]:
            continue
        carrier = weapon.pop("carrier", "")
        # A further profile of a weapon changes nothing of who carries it.
        further = not weapon.get("shown_name") and slug(name) in _slugs(fields["weapons"], "shown_name")
        if not carrier or further or slug(name) in carried(fields):
            continue
        for model in fields["models"]:
            if carrier == EVERY_MODEL or model.get("name") == renames.model(carrier.removeprefix(ONE_MODEL)):
                model["wargear"] = join_names([*split_names(model.get("wargear", "")), name])


def with_row_edits(posted: Fields) -> Fields:
    fields: Fields = dict(posted)
    fields |= {table: [dict(row) for row in posted[table] if not row.get("remove")] for table in TABLES}
    removed = _slugs(posted["weapons"], "shown_name") - _slugs(fields["weapons"], "shown_name")
    keywords = frozenset(map(slug, split_names(fields.get("keywords", ""))))
    renames = Renames(_rename_rows(fields["weapons"]), _rename_rows(fields["models"]), keywords)
    for model in fields["models"]:
        _update_wargear(model, renames, removed)
    for row, key in [(fields, "damaged_lines"), *((ability, "lines") for ability in fields["abilities"])]:
        row[key] = "\n".join(map(renames.line, row.get(key, "").splitlines()))
    for ability in fields["abilities"]:
        # The others are looked up in the rule book by name, and are renamed after that.
        if not (ability.get("copied") or ability.get("book")):
            ability["name"] = renames.weapon(ability.get("name", ""))
    _hand_out(fields, renames)
    return fields


def note_shown_names(fields: Fields) -> None:
    """Call before showing the form, so that the next post can tell what was renamed."""
    for row in (*fields["models"], *fields["weapons"]):
        if not row.get("shown_name") and _usable(row.get("name", "")):
            row["shown_name"] = row["name"]
