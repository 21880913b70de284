"""Applies data/datasheets to the package's datasheets. docs/data.md gives the form."""

import tomllib
from copy import deepcopy
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from webapp.rules.datasheet import Datasheet, load_datasheet
from webapp.rules.names import slug

Plain = dict[str, Any]


def read_toml(path: Path) -> Plain:
    """Forgives the byte-order mark and the UTF-16 that Windows editors write."""
    raw = path.read_bytes()
    try:
        return tomllib.loads(raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path.name} is not valid TOML: {error}") from None


def _named(item: str | Plain) -> str:
    return slug(item if isinstance(item, str) else item["name"])


def patched(plain: Plain, patch: Plain) -> Plain:
    result = deepcopy(plain)
    for key, value in patch.items():
        if key == "add":
            for field, items in value.items():
                result[field] = [*result.get(field, ()), *items]
        elif key == "drop":
            for field, items in value.items():
                if absent := set(map(slug, items)).difference(map(_named, result[field])):
                    raise ValueError(f"there is no {', '.join(sorted(absent))} to drop from {field}")
                result[field] = [item for item in result[field] if _named(item) not in map(slug, items)]
        elif key in ("models", "weapons", "profiles") and isinstance(value, dict):
            for name, change in value.items():
                places = [
                    at for at, item in enumerate(result[key]) if name == "*" or _named(item) == slug(name)
                ]
                if not places:
                    raise ValueError(f"there is no “{name}” among its {key}")
                for place in places:
                    result[key][place] = patched(result[key][place], change)
        else:
            result[key] = None if value is False and key.startswith(("invuln", "role", "damaged")) else value
    return result


def _checked(plain: Plain) -> Datasheet:
    sheet = load_datasheet(plain)
    carried = {item for model in sheet.models for item in model.wargear}
    if unknown := [item for item in carried if slug(item) not in sheet.wargear_names]:
        raise ValueError(f"a model carries “{unknown[0]}”, which is not among its weapons or gear")
    if any(len(composition) != len(sheet.models) for composition in sheet.compositions):
        raise ValueError("each composition needs one [fewest, most] for each model")
    return sheet


def corrected(sheets: dict[str, Plain], folder: Path) -> dict[tuple[int, str], Datasheet]:
    """By edition and id. A datasheet is given for 10th only where it differs from 11th."""
    patches = {
        f"{path.stem}/{unit}": patch
        for path in sorted(folder.glob("*.toml"))
        for unit, patch in read_toml(path).items()
    }
    result = {}
    for key in {**sheets, **patches}:
        patch = dict(patches.get(key, {}))
        tenth = patch.pop("tenth", None)
        try:
            plain = sheets.get(key, {"id": key, "faction": key.partition("/")[0]})
            plain = patched(plain, patch) if patch else plain
            result[11, key] = _checked(plain)
            if tenth:
                result[10, key] = _checked(patched(plain, tenth))
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(f"Datasheet {key}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        except (ValueError, KeyError) as error:
            raise ValueError(f"Datasheet {key}: {error}") from None
    return result
