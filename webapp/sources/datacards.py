"""Reads the faction files of Game Datacards."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from webapp.catalogue.wording import RuleWording, plain_text
from webapp.rules.book import Kind
from webapp.sources.importing.files import read_file
from webapp.sources.printed import PrintedSheet, printed_sheet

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


class FactionFile(NamedTuple):
    """What one faction file holds."""

    faction: str
    datasheets: tuple[PrintedSheet, ...]
    rules: tuple[RuleWording, ...]


def parse_faction(name: str, raw: bytes) -> dict[str, Any]:
    """A faction file in UTF-8, -16 or -32, with every translated field reduced to its English text."""
    try:
        faction = json.loads(raw, object_hook=lambda field: field.get("en", field))
    except UnicodeDecodeError:
        raise ValueError(f"{name} is not UTF-8 or UTF-16 text. Save it again as UTF-8.") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(faction, dict) or not isinstance(faction.get("datasheets"), list):
        raise ValueError(f"{name} is not a Game Datacards faction file: it has no list of datasheets.")
    return faction


def _sections(rule: dict[str, Any]) -> str:
    fields = ("title", "text", "trigger", "effect")
    kept = (section for section in rule["rules"] if section.get("type") not in ("quote", "image"))
    return plain_text(" ".join(section.get(field) or "" for section in kept for field in fields))


def _stratagem(card: dict[str, Any]) -> RuleWording:
    parts = (f"{key.upper()}: {card[key]}" for key in ("when", "target", "effect", "restrictions") if card.get(key))
    text = plain_text(" ".join(parts))
    return RuleWording("stratagem", card["detachment"], card["name"], text, int(card["cost"]), tuple(card["phase"]))


def datasheet_rules(sheet: dict[str, Any]) -> Iterator[RuleWording]:
    abilities, name = sheet["abilities"], sheet["name"]
    kinds: dict[str, Kind] = {"other": "ability", "special": "ability", "wargear": "wargear"}
    choices = {
        menu["name"]: " ".join(f"{choice['name']}: {choice['description']}" for choice in menu["abilities"])
        for menu in abilities.get("primarch", ())
    }
    for key, kind in kinds.items():
        for ability in abilities.get(key, ()):
            text = f"{ability.get('description') or ''} {choices.pop(ability['name'], '')}"
            yield RuleWording(kind, name, ability["name"], plain_text(text))
    for menu, text in choices.items():
        yield RuleWording("ability", name, menu, plain_text(text))
    weapons = (*sheet["rangedWeapons"], *sheet["meleeWeapons"])
    defined = {a["name"]: a["description"] for weapon in weapons for a in weapon.get("abilities", ())}
    for title, text in defined.items():
        if ":" not in title:
            yield RuleWording("ability", name, title, plain_text(text))


def rule_wordings(faction: dict[str, Any]) -> Iterator[RuleWording]:
    for rule in faction["rules"]["army"]:
        yield RuleWording("army", "Army", rule["name"], _sections(rule))
    for detachment in faction["rules"]["detachment"]:
        for rule in detachment["rules"]:
            yield RuleWording("detachment", detachment["detachment"], rule["name"], _sections(rule))
    yield from map(_stratagem, faction["stratagems"])
    for card in faction["enhancements"]:
        yield RuleWording("enhancement", card["detachment"], card["name"], plain_text(card["description"]))
    for sheet in faction["datasheets"]:
        yield from datasheet_rules(sheet)


def faction_file(name: str, faction: dict[str, Any]) -> FactionFile:
    sheets, place = [], ""
    try:
        for number, card in enumerate(faction["datasheets"], 1):
            place = f"datasheet {number}"
            place += f" ({card['name']})"
            sheets.append(printed_sheet(card))
        place = "its rules"
        rules = tuple(rule_wordings(faction))
        if not all(isinstance(each, str) for rule in rules for each in (rule.group, rule.name)):
            raise TypeError("a name is not text")
    except KeyError as error:
        raise ValueError(f"{name}: the field {error} is missing from {place}.") from None
    except (TypeError, AttributeError, ValueError) as error:
        raise ValueError(f"{name}: a value in {place} is not in the 11th edition form: {error}.") from None
    return FactionFile(FACTIONS[name.lower().removesuffix(".json")], tuple(sheets), rules)


def read_folder(folder: Path, factions: Collection[str] = ()) -> list[FactionFile]:
    """Those factions, or all that have a file. Raises ValueError, naming the file, if one is broken."""
    wanted = [stem for stem, faction in FACTIONS.items() if not factions or faction in factions]
    names = [f"{stem}.json" for stem in wanted]
    if paths := [path for path in sorted(folder.glob("*")) if path.name.lower() in names]:
        return [faction_file(path.name, parse_faction(path.name, read_file(path))) for path in paths]
    nearby = (path for depth in ("*/", "*/*/") for path in sorted(folder.glob(depth + names[-1])))
    hint = next((f" Did you mean {path.parent}?" for path in nearby), "")
    raise ValueError(f"{folder} has no Game Datacards faction file, such as {names[-1]}.{hint}")
