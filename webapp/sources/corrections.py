"""Applies data/datasheets to the package's datasheets. docs/data.md gives the form."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from webapp.files import decoded
from webapp.rules.names import slug
from webapp.rules.units.datasheet import ONLY_11TH, Datasheet, load_datasheet
from webapp.sources.package import COMBAT_PATROL

Plain = dict[str, Any]

_ORDER = {"rename": -2, "drop": -1, "add": 1}
_CLEARABLE = ("invuln", "role", "damaged", "range", "skill")
"""TOML has no null, so `false` empties these."""


def read_toml(path: Path) -> Plain:
    if (text := decoded(path.read_bytes())) is None:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path.name} is not valid TOML: {error}") from None


def _named(item: str | Plain) -> str:
    return slug(item if isinstance(item, str) else item["name"])


def _indexes(items: list[Plain], name: str, field: str) -> list[int]:
    """The items that `name` selects: by name, "*" for all, or a position from 1 where several share a name."""
    places = [at for at, item in enumerate(items) if name in ("*", str(at + 1)) or _named(item) == slug(name)]
    if not places:
        raise ValueError(f"there is no “{name}” among its {field}")
    return places


def _rename(sheet: Plain, old: str, new: str) -> None:
    """Renames wargear throughout the datasheet. If it already has wargear of the new name, that one stays."""
    names = set(map(_named, (*sheet["weapons"], *sheet["gear"])))
    if slug(old) not in names:
        raise ValueError(f"there is no “{old}” to rename")

    def renamed(items: list[str]) -> list[str]:
        return [new if slug(item) == slug(old) else item for item in items]

    if slug(new) in names:
        for field in ("weapons", "gear"):
            sheet[field] = [item for item in sheet[field] if _named(item) != slug(old)]
    sheet["gear"] = renamed(sheet["gear"])
    for weapon in sheet["weapons"]:
        [weapon["name"]] = renamed([weapon["name"]])
    for model in sheet["models"]:
        model["wargear"] = renamed(model["wargear"])
    sheet["wargear_points"] = [(*renamed([name]), points) for name, points in sheet.get("wargear_points", ())]
    for option in sheet["options"]:
        option.update(replaces=renamed(option["replaces"]), choices=list(map(renamed, option["choices"])))


def _added(item: Any, others: list[Plain], field: str) -> Any:
    if not isinstance(item, dict) or "like" not in item:
        return item
    original = others[_indexes(others, item["like"], field)[0]]
    return {**original, **{key: value for key, value in item.items() if key != "like"}}


def patched(plain: Plain, patch: Plain) -> Plain:
    """Applies one table of corrections. TOML does not keep the order of dotted keys, so `_ORDER` sets it."""
    result = deepcopy(plain)
    for key, value in sorted(patch.items(), key=lambda step: _ORDER.get(step[0], 0)):
        if key == "rename":
            for old, new in value.items():
                _rename(result, old, new)
        elif key == "add":
            for field, items in value.items():
                others = result.get(field, [])
                result[field] = [*others, *(_added(item, others, field) for item in items)]
        elif key == "drop":
            for field, items in value.items():
                if absent := set(map(slug, items)).difference(map(_named, result[field])):
                    raise ValueError(f"there is no {', '.join(sorted(absent))} to drop from {field}")
                result[field] = [item for item in result[field] if _named(item) not in map(slug, items)]
        elif key in ("models", "weapons", "profiles") and isinstance(value, dict):
            for name, change in value.items():
                for place in _indexes(result[key], name, key):
                    result[key][place] = patched(result[key][place], change)
        elif "profiles" in result and key not in ("name", "profiles"):
            result["profiles"] = [patched(profile, {key: value}) for profile in result["profiles"]]
        else:
            result[key] = None if value is False and key.startswith(_CLEARABLE) else value
    return result


def _armed_as(plain: Plain, other: Plain) -> Plain:
    """For a Combat Patrol unit with no wargear: each model gets that of the other datasheet's commonest model."""
    most = [most for _, most in other["compositions"][0]]
    wargear = other["models"][most.index(max(most))]["wargear"]
    gap = f"Its own weapons are not known, so it has those of {other['name']}."
    return {
        **plain,
        **{field: other[field] for field in ("weapons", "gear")},
        "models": [{**model, "wargear": wargear} for model in plain["models"]],
        "gaps": [*plain.get("gaps", ()), gap],
    }


def _without_stale_options(plain: Plain) -> Plain:
    """Dropping wargear drops the choices that give it, and the options that take it away."""
    known = set(map(_named, (*plain.get("weapons", ()), *plain.get("gear", ()))))
    options = [
        {**option, "choices": [each for each in option["choices"] if known.issuperset(map(slug, each))]}
        for option in plain.get("options", ())
        if known.issuperset(map(slug, option.get("replaces", ())))
    ]
    return {**plain, "options": [option for option in options if option["choices"]]}


def _checked(plain: Plain) -> Datasheet:
    sheet = load_datasheet(_without_stale_options(plain))
    carried = {item for model in sheet.models for item in model.wargear}
    if unknown := [item for item in carried if slug(item) not in sheet.wargear_names]:
        raise ValueError(f"a model carries “{unknown[0]}”, which is not among its weapons or gear")
    if any(len(composition) != len(sheet.models) for composition in sheet.compositions):
        raise ValueError("each composition needs one [fewest, most] for each model")
    return sheet


def _patches(folder: Path) -> dict[str, Plain]:
    return {f"{p.stem}/{unit}": patch for p in sorted(folder.glob("*.toml")) for unit, patch in read_toml(p).items()}


@contextmanager
def _errors_naming(key: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"Datasheet {key}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (ValueError, KeyError) as error:
        raise ValueError(f"Datasheet {key}: {error}") from None


def _applied(key: str, bases: Mapping[str, Plain], patches: dict[str, Plain]) -> Plain:
    """One datasheet with its corrections: first its faction's "*" table, except in Combat Patrol, then its own."""

    def other(field: str) -> Plain:
        if patch[field] not in bases:
            raise ValueError(f"{field} names “{patch[field]}”, which is no datasheet")
        return _applied(patch[field], bases, patches)

    faction, patch = key.partition("/")[0], patches.get(key, {})
    plain = bases.get(key) or {**(other("version_of") if "version_of" in patch else {}), "id": key, "faction": faction}
    shared = {} if plain.get("mode") == COMBAT_PATROL else patches.get(f"{faction}/*", {})
    plain = patched({**plain, **shared}, {step: value for step, value in patch.items() if step != "armed_as"})
    return _armed_as(plain, other("armed_as")) if "armed_as" in patch else plain


def corrected(sheets: dict[str, Plain], folder: Path) -> dict[tuple[int, str], Datasheet]:
    """By edition and id. Both editions start from the package, so a correction of one never reaches the other."""
    result = {}
    for edition, patches in ((11, _patches(folder)), (10, _patches(folder / "10th"))):
        for key in {**(sheets if edition == 11 else {}), **patches}:
            if not key.endswith("/*"):
                with _errors_naming(key):
                    free = {"wargear_points": ()} if edition == 10 else {}
                    result[edition, key] = _checked({**_applied(key, sheets, patches), **free, "edition": edition})
    for (edition, key), sheet in list(result.items()):
        if edition == 11 and key in sheets:
            # Links of 10th edition may name any of the package's datasheets.
            keywords = tuple("Grenades" if word == "Explosives" else word for word in sheet.keywords)
            result.setdefault((10, key), replace(sheet, mode=ONLY_11TH, successors=(), keywords=keywords))
    return result
