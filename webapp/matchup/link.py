"""The link form of a matchup, version 1. docs/api.md describes it.

The version stands last, so that a link which has been cut off can be told from a shorter one.
"""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, quote_plus

from webapp.matchup.errors import shortened
from webapp.matchup.model import (
    ATTACHED,
    Choices,
    ExchangeOptions,
    Matchup,
    PlainModel,
    PlainWeapon,
    Rolled,
    read_matchup,
)

VERSION = "1"
MAX_PARAMETERS = 1000

Plain = dict[str, Any]
Pairs = Iterable[tuple[str, str]]

PREFIXES = {"a": "attacker", "d": "defender"}
_SHORT = {"left": "models_left", "lost": "wounds_lost", "off": "rules_off", "own": "own_rule"}
_LONG = {long: short for short, long in _SHORT.items()}
_LISTS = (
    *("rules", "rules_off", "detachments", "state", "keywords", "abilities", "situation"),
    *("order", "allocation", "left_out"),
)
_OWN_FIELDS = ("edition", "phase", "situation", "distance", "goal", "pin", "focus", "swapped")
_MAPS = ("living", "wargear", "starting_wargear", "profiles")
_ROWS = {"weapon": ("weapons", tuple(PlainWeapon.model_fields)), "model": ("models", tuple(PlainModel.model_fields))}
_IGNORED = ("utm_", "fbclid", "gclid", "igsh", "si")
"""What chat apps and social sites add to a link."""


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, dict):
        return ",".join(f"{key}:{each}" for key, each in value.items()) or "none"
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return "" if value is None else str(value)


def _side_pairs(prefix: str, plain: Plain) -> Iterator[tuple[str, str]]:
    for field, value in plain.items():
        if field == "unit":
            yield prefix, value
        elif field in ATTACHED:
            yield from _side_pairs(f"{prefix}.{field}", value)
        elif field == "modifiers":
            yield from ((f"{prefix}.mod.{name}", _text(each)) for name, each in value.items())
        elif field == "own_rule":
            yield from ((f"{prefix}.own", line) for line in value)
        elif field == "passengers":
            yield from ((f"{prefix}.passenger", f"{e['unit']};{_text(e.get('weapons'))}".rstrip(";")) for e in value)
        elif field in ("weapons", "models"):
            columns = _ROWS[field[:-1]][1]
            for row in value:
                cells = (_text({"count": 1, "ap": 0, **row}.get(column)) for column in columns)
                yield f"{prefix}.{field[:-1]}", ";".join(cells).rstrip(";")
        else:
            yield f"{prefix}.{_LONG.get(field, field)}", _text(value)


def pairs_of(matchup: Matchup) -> list[tuple[str, str]]:
    plain = matchup.model_dump(exclude_defaults=True)
    pairs = [pair for prefix, side in PREFIXES.items() for pair in _side_pairs(prefix, plain.pop(side, {}))]
    plain.update(plain.pop("choices", {}))
    plain.update({f"cp.{side[0]}": count for side, count in plain.pop("command_points", {}).items()})
    plain.update({f"rolled.{field}": "-" if v == () else v for field, v in plain.pop("rolled", {}).items()})
    if matchup.exchange:
        plain.update(plain.pop("exchange") or {"exchange": True})
    return [*pairs, *((field, _text(value)) for field, value in plain.items()), ("v", VERSION)]


def query_of(matchup: Matchup) -> str:
    """Expects names to be ids already, as `Setup.matchup` has them."""
    return "&".join(f"{key}={quote_plus(value, safe='/,:;')}" for key, value in pairs_of(matchup))


def rolled_query(rolled: Rolled) -> str:
    """The `rolled` parts of a link, on their own."""
    return query_of(Matchup(rolled=rolled)).removesuffix(f"&v={VERSION}")


def read_rolled(query: str) -> Rolled | None:
    """Raises BadInput."""
    return read_matchup({"rolled": read_pairs(parse_qsl(query))[0].get("rolled")}).rolled


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _entries(text: str) -> dict[str, str]:
    return {name: value for name, _, value in (item.partition(":") for item in _items(text) if item != "none")}


def _put(holder: Plain, field: str, text: str) -> None:
    if field in _LISTS:
        holder.setdefault(field, []).extend(_items(text))
    elif field in _MAPS:
        holder.setdefault(field, {}).update(_entries(text))
    elif field == "passenger":
        unit, _, guns = text.partition(";")
        holder.setdefault("passengers", []).append({"unit": unit, "weapons": _entries(guns) if guns else None})
    elif field == "own_rule":
        holder.setdefault(field, []).extend(line.strip() for line in text.splitlines() if line.strip())
    elif field in _ROWS:
        name, columns = _ROWS[field]
        row: Plain = {"skill": None} if field == "weapon" else {}
        for column, cell in zip(columns, text.split(";", len(columns) - 1), strict=False):
            if cell.strip():
                _put(row, column, cell)
        holder.setdefault(name, []).append(row)
    else:
        holder[field] = text


def _place(plain: Plain, key: str) -> tuple[Plain, str] | None:
    head, *path = key.split(".")
    if head not in PREFIXES:
        if key in Choices.model_fields:
            return plain.setdefault("choices", {}), key
        if key in ExchangeOptions.model_fields:
            return plain.setdefault("exchange", {}), key
        if key in ("cp.a", "cp.d"):
            return plain.setdefault("command_points", {}), PREFIXES[path[0]]
        return (plain, key) if key in _OWN_FIELDS else None
    holder = plain.setdefault(PREFIXES[head], {})
    if path and path[0] in ATTACHED:
        holder = holder.setdefault(path.pop(0), {})
    elif len(path) == 2 and path[0] == "mod":
        return holder.setdefault("modifiers", {}), path[1]
    field = _SHORT.get(path[0], path[0]) if path else "unit"
    nested = ("modifiers", "weapons", "models", "passengers", *ATTACHED)
    return None if len(path) > 1 or field in nested else (holder, field)


def read_pairs(pairs: Pairs) -> tuple[Plain, list[str]]:
    """A matchup's plain data, not yet validated, and a notice for whatever could not be placed."""
    plain: Plain = {}
    notices, version = [], None
    for number, (key, text) in enumerate(pairs):
        if number == MAX_PARAMETERS:
            notices.append(f"The link has over {MAX_PARAMETERS} parts, and the rest were left out.")
            break
        if key == "v":
            version = text
        elif not text.strip() or key.startswith(_IGNORED[:-1]) or key == _IGNORED[-1]:
            continue
        elif (key, text) == ("exchange", "yes"):
            plain.setdefault("exchange", {})
        elif key.startswith("rolled."):
            listed = (field := key.removeprefix("rolled.")) in ("damage", "done", "used", "kept")
            plain.setdefault("rolled", {})[field] = (
                text if not listed else [] if (field, text) == ("done", "-") else _items(text)
            )
        elif place := _place(plain, key):
            _put(*place, text)
        else:
            notices.append(f"The link’s part “{shortened(key)}” is unknown, and was left out.")
    if plain and not version:
        notices.append(f"This link seems to be cut off: it should end in “v={VERSION}”. This is what was left of it.")
    elif plain and version != VERSION:
        notices.append(f"This link is of version “{shortened(version)}”, and was read as version {VERSION}.")
    return plain, notices
