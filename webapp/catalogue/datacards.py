"""Reads the faction files of Game Datacards."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from webapp.catalogue.wording import Worded, plain_text
from webapp.rules.book import Kind

FACTIONS = {
    "adeptasororitas": "adepta-sororitas",
    "adeptuscustodes": "adeptus-custodes",
    "adeptusmechanicus": "adeptus-mechanicus",
    "aeldari": "aeldari",
    "agents": "agents-of-the-imperium",
    "astramilitarum": "astra-militarum",
    "blacktemplar": "black-templars",
    "bloodangels": "blood-angels",
    "chaos_spacemarines": "chaos-space-marines",
    "chaosdaemons": "chaos-daemons",
    "chaosknights": "chaos-knights",
    "darkangels": "dark-angels",
    "deathguard": "death-guard",
    "deathwatch": "deathwatch",
    "drukhari": "drukhari",
    "emperors_children": "emperors-children",
    "greyknights": "grey-knights",
    "gsc": "genestealer-cults",
    "imperialknights": "imperial-knights",
    "necrons": "necrons",
    "orks": "orks",
    "space_marines": "adeptus-astartes",
    "spacewolves": "space-wolves",
    "tau": "tau-empire",
    "thousandsons": "thousand-sons",
    "tyranids": "tyranids",
    "votann": "leagues-of-votann",
    "worldeaters": "world-eaters",
}
"""Our faction for each file name."""


def read_faction(path: Path) -> dict[str, Any]:
    """A faction file, with every translated field reduced to its English text."""
    faction: dict[str, Any] = json.loads(path.read_bytes(), object_hook=lambda field: field.get("en", field))
    return faction


def _sections(rule: dict[str, Any]) -> str:
    fields = ("title", "text", "trigger", "effect")
    kept = (section for section in rule["rules"] if section.get("type") not in ("quote", "image"))
    return plain_text(" ".join(section.get(field) or "" for section in kept for field in fields))


def _stratagem(card: dict[str, Any]) -> Worded:
    parts = (
        f"{key.upper()}: {card[key]}" for key in ("when", "target", "effect", "restrictions") if card.get(key)
    )
    text = plain_text(" ".join(parts))
    return Worded(
        "stratagem", card["detachment"], card["name"], text, int(card["cost"]), tuple(card["phase"])
    )


def datasheet_rules(sheet: dict[str, Any]) -> Iterator[Worded]:
    abilities, name = sheet["abilities"], sheet["name"]
    kinds: dict[str, Kind] = {"other": "ability", "special": "ability", "wargear": "wargear"}
    choices = {
        menu["name"]: " ".join(f"{choice['name']}: {choice['description']}" for choice in menu["abilities"])
        for menu in abilities.get("primarch", ())
    }
    for key, kind in kinds.items():
        for ability in abilities.get(key, ()):
            text = f"{ability.get('description') or ''} {choices.pop(ability['name'], '')}"
            yield Worded(kind, name, ability["name"], plain_text(text))
    for menu, text in choices.items():
        yield Worded("ability", name, menu, plain_text(text))
    weapons = (*sheet["rangedWeapons"], *sheet["meleeWeapons"])
    defined = {a["name"]: a["description"] for weapon in weapons for a in weapon.get("abilities", ())}
    for title, text in defined.items():
        if ":" not in title:
            yield Worded("ability", name, title, plain_text(text))


def worded_rules(faction: dict[str, Any]) -> Iterator[Worded]:
    for rule in faction["rules"]["army"]:
        yield Worded("army", "Army", rule["name"], _sections(rule))
    for detachment in faction["rules"]["detachment"]:
        for rule in detachment["rules"]:
            yield Worded("detachment", detachment["detachment"], rule["name"], _sections(rule))
    yield from map(_stratagem, faction["stratagems"])
    for card in faction["enhancements"]:
        yield Worded("enhancement", card["detachment"], card["name"], plain_text(card["description"]))
    for sheet in faction["datasheets"]:
        yield from datasheet_rules(sheet)
