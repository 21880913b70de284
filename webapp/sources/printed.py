"""Parses a datasheet in Game Datacards' form into plain values. Wahapedia's rows are put in that form too."""

import re
from typing import Any, NamedTuple

from webapp.catalogue.wording import plain_text
from webapp.rules.names import slug
from webapp.rules.units.abilities import printed_ability

Plain = dict[str, Any]
Invulns = tuple[int | None, int | None]
"""Against ranged attacks, and against melee attacks."""

STATS = {"m": "move", "t": "toughness", "sv": "save", "w": "wounds", "ld": "leadership", "oc": "control"}
WEAPON_STATS = ("range", "attacks", "skill", "strength", "ap", "damage")


class PrintedRow(NamedTuple):
    """A stat line, or one profile of a weapon. Its values have been through `normalised`."""

    name: str
    values: dict[str, str]


class DefaultWargear(NamedTuple):
    """Who carries what by default. `items` names each copy."""

    who: str
    items: tuple[str, ...]


class PrintedSheet(NamedTuple):
    name: str
    keywords: tuple[str, ...]
    core: tuple[str, ...]
    models: tuple[PrintedRow, ...]
    invulns: Invulns
    invuln_note: str
    damaged: int | None
    weapons: tuple[PrintedRow, ...]
    loadouts: tuple[DefaultWargear, ...]
    composition: tuple[str, ...]
    """Its lines, still in prose."""
    leads: tuple[str, ...]


def normalised(value: object) -> str:
    """One spelling for 3+ and 3, for 12" and 12, and for every way of printing no value."""
    text = re.sub(r'[\s"″”*]', "", _dashes(str(value))).upper().rstrip("+")
    return "-" if text in ("", "NONE", "N/A", "MELEE") else text


def ability_list(abilities: list[str]) -> str:
    return ", ".join(sorted({str(printed_ability(ability)) for ability in abilities}))


def _dashes(text: str) -> str:
    return re.sub("[‑‐–−]", "-", text)


def parse_invulns(save: str, note: str) -> Invulns:
    """From the save as printed, such as “4+”, and the note beside it."""
    value, note = next(map(int, re.findall(r"\d", save)), None), note.lower()
    better = re.search(r"(improved to )?(\d)\+ against melee", note)
    if better and (better[1] or int(better[2]) != value):
        return value, int(better[2])
    return None if "against melee" in note else value, None if "against ranged" in note else value


def _profile(profile: Plain) -> PrintedRow:
    values = {stat: normalised(profile[stat]) for stat in WEAPON_STATS}
    return PrintedRow(plain_text(profile["name"]), {**values, "abilities": ability_list(profile["keywords"])})


def _loadouts(lines: list[str]) -> tuple[DefaultWargear, ...]:
    loadouts = []
    for line in lines:
        if found := re.match(r"(.+?) (?:[Ii]s|are)(?: both| each)? equipped with ?: ?([^.]+)", line):
            items = re.findall(r"\s*(?:(\d+) )?([^;]+)", re.sub(r", (?=\d)|(?<=s), ", ";", found[2]))
            copies = (item.strip(" *") for count, item in items for _ in range(min(int(count or 1), 99)))
            loadouts.append(DefaultWargear(found[1], tuple(item for item in copies if slug(item) != "nothing")))
    return tuple(loadouts)


def printed_sheet(card: Plain) -> PrintedSheet:
    abilities = card["abilities"]
    bracket = re.search(r"1-(\d+)", _dashes((abilities.get("damaged") or {}).get("range") or ""))
    invuln = abilities.get("invul") or {}
    weapons = (*card["rangedWeapons"], *card["meleeWeapons"])
    # The composition and the loadout spill into each other.
    lines = [
        _dashes(plain_text(line)) for text in (*card["composition"], card["loadout"]) for line in text.splitlines()
    ]
    if not card["stats"]:
        raise ValueError("it has no stat line")
    return PrintedSheet(
        name=plain_text(card["name"]),
        keywords=tuple(map(plain_text, (*card["keywords"], *card["factions"]))),
        core=tuple(plain_text(ability["name"]) for ability in abilities.get("core", ())),
        models=tuple(
            PrintedRow(plain_text(line["name"]), {ours: normalised(line[theirs]) for theirs, ours in STATS.items()})
            for line in card["stats"]
        ),
        invulns=parse_invulns(invuln.get("value") or "", invuln.get("info") or ""),
        invuln_note=plain_text(invuln.get("info") or "").strip("*"),
        damaged=int(bracket[1]) if bracket else None,
        weapons=tuple(_profile(profile) for weapon in weapons for profile in weapon["profiles"]),
        loadouts=_loadouts(lines),
        composition=tuple(line for line in lines if "equipped" not in line),
        leads=tuple(name.strip() for name in re.findall(r"■ \*+([^*■]+)\*", card.get("leader") or "")),
    )
