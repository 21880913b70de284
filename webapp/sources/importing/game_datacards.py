"""Reads the faction files of Game Datacards for an import, with their points, options and marked-up wording."""

import html
import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from webapp.catalogue.wording import plain_text
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Price
from webapp.sources.datacards import FACTIONS, FactionFile, faction_file, parse_faction, rule_wordings
from webapp.sources.importing.export import Export, ImportedRule, ImportedSheet
from webapp.sources.importing.markup import lines_of

FILES = tuple(f"{stem}.json" for stem in FACTIONS)
EDITION = 11

_PROSE = ("description", "title", "text", "trigger", "effect", "when", "target", "restrictions")
_LABEL = re.compile(r"\b(?:WHEN|TARGET|EFFECT|RESTRICTIONS):")


def _escaped(value: Any, key: str = "") -> Any:
    """Turns prose into escaped HTML, which `rule_wordings` then joins and unescapes."""
    if isinstance(value, dict):
        return {name: _escaped(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_escaped(each) for each in value]
    if not (value and isinstance(value, str) and key in _PROSE):
        return value
    bold = re.sub(r"\*\*([^*]+)\*\*", r"<b>\1</b>", f"**{value}**" if key == "title" else value)
    lines = re.split(r"[\r\n]+", re.sub(r"\*([^*\n]+)\*", r"<i>\1</i>", bold).strip())
    return html.escape("<br>".join(lines) + "<br>")


def _rules(file: FactionFile, faction: dict[str, Any]) -> Iterator[ImportedRule]:
    costs = {(each["detachment"], each["name"]): int(each.get("cost") or 0) for each in faction["enhancements"]}
    for wording, marked in zip(file.rules, rule_wordings(_escaped(faction)), strict=True):
        markup = _LABEL.sub(r"<b>\g<0></b>", marked.text) if wording.kind == "stratagem" else marked.text
        yield ImportedRule(
            file.faction, wording, markup.removesuffix("<br>"), points=costs.get((wording.group, wording.name), 0)
        )


def _points(card: dict[str, Any]) -> tuple[Price, ...]:
    rows = card.get("points") or ()
    rows = [price for price in rows if not price.get("detachment")] or rows
    costs = sorted({(int(price["models"]), int(price["cost"])) for price in rows})
    extra = card.get("additionalCost")
    last = int(extra["afterSelections"]) if extra else None
    prices = [Price(models, cost, 1, last) for models, cost in costs]
    later = [Price(each.models, each.cost + int(extra["cost"]), last + 1) for each in prices] if extra and last else []
    return (*prices, *later)


def _add(export: Export, file: FactionFile, faction: dict[str, Any]) -> None:
    rules = list(_rules(file, faction))
    own = [rule for rule in rules if rule.wording.kind in ("ability", "wargear")]
    export.rules += [rule for rule in rules if rule.wording.kind not in ("ability", "wargear")]
    for each in faction.get("detachments") or ():
        export.detachment_points[slug(each["name"])] = int(each.get("detachmentPoints") or 0)
    for printed, card in zip(file.datasheets, faction["datasheets"], strict=True):
        export.datasheets.append(
            ImportedSheet(
                faction=file.faction,
                printed=printed,
                faction_keywords=tuple(map(plain_text, card["factions"])),
                options=tuple(" ".join(lines_of(line)) for line in card.get("wargear") or ()),
                points=_points(card),
                damaged=" ".join(lines_of((card["abilities"].get("damaged") or {}).get("description") or "")),
                rules=tuple(rule for rule in own if rule.wording.group == card["name"]),
                transport=plain_text(card.get("transport") or ""),
                army_rules=tuple(each["name"] for each in card["abilities"].get("faction") or ()),
                mode="Legends" if card.get("legends") else "",
            )
        )


def _date(name: str, faction: dict[str, Any]) -> str:
    try:
        return date.fromisoformat(str(faction.get("updated"))[:10]).isoformat()
    except ValueError:
        raise ValueError(f"{name} has no date such as 2026-07-23 under “updated”. Give --date.") from None


def read_export(files: Mapping[str, bytes], edition: int | None = None, dated: str = "") -> Export:
    """Raises ValueError, naming the file, if one is broken. The export is as old as its oldest file."""
    export, dates = Export(EDITION, dated), []
    for name, raw in sorted(files.items()):
        faction = parse_faction(name, raw)
        if faction.get("source", "40k-11e") != "40k-11e":
            raise ValueError(f"{name} is not 11th edition data. Use the files under 11th/gdc.")
        file = faction_file(name, faction)
        dates.append(dated or _date(name, faction))
        try:
            _add(export, file, faction)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            raise ValueError(f"{name}: its points, options or detachments cannot be read: {error}.") from None
    export.date = min(dates)
    return export
