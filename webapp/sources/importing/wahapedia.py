"""Reads Wahapedia's export, of either edition."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

from webapp.catalogue.wording import plain_text
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Price
from webapp.sources.importing.export import Export, ImportedSheet, Skip
from webapp.sources.importing.markup import lines_of
from webapp.sources.importing.tables import Row, Tables, read_table, read_tables
from webapp.sources.importing.wahapedia_rules import army_rules, datasheet_rules, faction_ids, grouped
from webapp.sources.printed import STATS, parse_invulns, printed_sheet

LEGENDS = "Legends"
_PROFILE = {"range": "range", "attacks": "a", "skill": "bs_ws", "strength": "s", "ap": "ap", "damage": "d"}


def _true(cell: str) -> bool:
    return cell.lower() in ("true", "1", "yes", "y", "wahr", "vrai", "verdadero")


def _edition(tables: Tables, given: int | None) -> int:
    """Ids repeat across editions, so only the links tell them apart."""
    found = {int(each) for row in tables["Factions"] for each in re.findall(r"wh40k(\d+)ed", row["link"])}
    if given and found - {given}:
        raise ValueError(f"The links in Factions.csv are those of {min(found - {given})}th edition, not {given}th.")
    if not given and (len(found) != 1 or not found <= {10, 11}):
        raise ValueError("The links in Factions.csv do not name 10th or 11th edition. Give --edition.")
    return given or found.pop()


def date_of(last_update: bytes) -> str:
    text = next((row["last_update"] for row in read_table("Last_update", last_update)), "")
    try:
        return date(*map(int, re.split(r"[-/.]", re.findall(r"^\d{4}[-/.]\d\d?[-/.]\d\d?", text)[0]))).isoformat()
    except (IndexError, ValueError):
        raise ValueError(f"Last_update.csv gives “{text[:40]}”, not a date such as 2026-06-13. Give --date.") from None


def _points(rows: list[Row]) -> tuple[Price, ...]:
    """In 11th, headings such as YOUR 1ST TO 2ND UNITS COST come between the rows, and rows repeat.

    A heading that comes again starts the prices of another army, which takes the unit as an ally.
    """
    prices: list[Price] = []
    first, last, headings = 1, None, Counter[int]()
    for row in rows:
        text = plain_text(row["description"]).lower()
        if text.startswith("your"):
            places = list(map(int, re.findall(r"\d+", text)))
            first, last = places[0] if places else 1, None if "+" in text or not places else places[-1]
            headings[first] += 1
        elif headings[first] < 2 and text[:1].isdigit() and row["cost"] and not row["cost"].startswith("+"):
            if not (cost := re.fullmatch(r"(\d{1,5})(?:\.0+)?", row["cost"])):
                raise ValueError(f"its cost is “{row['cost'][:20]}”, not a number")
            models = sum(map(int, re.findall(r"(?:^|, | and )(?:\d+ ?[-‑–] ?)?(\d+) ", text)))
            # 10th edition gives an ally's price as “1 model (Assigned Agent)”, after the faction's own.
            if "(" not in text or all((each.first, each.models) != (first, models) for each in prices):
                prices.append(Price(models, int(cost[1]), first, last))
    return tuple(dict.fromkeys(prices))


def _wargear_points(rows: list[Row]) -> tuple[tuple[str, int], ...]:
    """From rows such as “per Storm Shield”. An ally's come later, and give way."""
    found: dict[str, int] = {}
    for row in rows:
        text = plain_text(row["description"])
        if text.lower().startswith("per ") and (cost := re.fullmatch(r"\+?(\d{1,4})(?:\.0+)?", row["cost"])):
            found.setdefault(text[4:], int(cost[1]))
    return tuple(found.items())


def _profile(row: Row) -> dict[str, object]:
    values = {ours: row[theirs] for ours, theirs in _PROFILE.items()}
    reach = "Melee" if slug(row["type"]) == "melee" else row["range"] if row["range"][:1].isdigit() else "0"
    abilities = [each for each in map(str.strip, re.split(r"[,.]", plain_text(row["description"]))) if slug(each)]
    return {**values, "range": reach, "name": row["name"], "keywords": abilities}


class _SheetReader:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.rows = {
            name.removeprefix("Datasheets_"): grouped(rows, "leader_id" if "leader" in name else "datasheet_id")
            for name, rows in tables.items()
            if name.startswith("Datasheets_")
        }
        self.factions = faction_ids(tables)
        self.names = {row["id"]: plain_text(row["name"]) for row in tables["Datasheets"]}
        self.abilities = {row["id"]: row["name"] for row in tables["Abilities"]}
        self.legends = {row["id"] for row in tables["Source"] if "legends" in row["name"].lower()}

    def orphans(self) -> Iterator[Skip]:
        for name, groups in self.rows.items():
            if count := sum(len(rows) for key, rows in groups.items() if key not in self.names):
                yield Skip("rows", f"{count} in Datasheets_{name}.csv", "they point at no datasheet")

    def _core(self, sheet: Row) -> list[str]:
        rows = [row for row in self.rows["abilities"][sheet["id"]] if slug(row["type"]) == "core"]
        if unknown := [row["ability_id"] for row in rows if not (row["name"] or row["ability_id"] in self.abilities)]:
            raise ValueError(f"Abilities.csv lacks its core ability {unknown[0]}")
        core = [f"{row['name'] or self.abilities[row['ability_id']]} {row['parameter']}".strip() for row in rows]
        return [*core, "Support"] if _true(sheet.get("is_support", "")) else core

    def imported_sheet(self, sheet: Row) -> ImportedSheet:
        """The rows are put in the form of a Game Datacards datasheet, so that one reader serves both."""
        rows = {name: groups[sheet["id"]] for name, groups in self.rows.items()}
        if sheet["faction_id"] not in self.factions:
            raise ValueError("its faction is not in Factions.csv")
        words = [row for row in rows["keywords"] if row["keyword"]]
        personal = defaultdict(list)
        for row in words:
            if row["model"] and slug(row["model"]) not in ("all", "all-models"):
                personal[row["model"]].append(plain_text(row["keyword"]))
        faction_words = [plain_text(row["keyword"]) for row in words if _true(row["is_faction_keyword"])]
        composition = [line for row in rows["unit_composition"] for line in lines_of(row["description"])]
        damaged = " ".join(lines_of(sheet["damaged_description"]))
        printed = printed_sheet(
            {
                "name": sheet["name"],
                "keywords": [row["keyword"] for row in words],
                "factions": [],
                "stats": [{key: row[key] for key in ("name", *STATS)} for row in rows["models"]],
                "rangedWeapons": [{"profiles": [_profile(row) for row in rows["wargear"] if row["name"]]}],
                "meleeWeapons": [],
                "composition": composition,
                "loadout": "\n".join(lines_of(re.sub(r"\. *(?=<b>)", ".<br>", sheet["loadout"]))),
                "abilities": {
                    "core": [{"name": name} for name in self._core(sheet)],
                    "damaged": {"range": f"{damaged} {sheet['damaged_w']}"},
                    "invul": {"info": next(filter(None, (row["inv_sv_descr"] for row in rows["models"])), "")},
                },
            }
        )
        leads = (self.names[row["attached_id"]] for row in rows["leader"] if row["attached_id"] in self.names)
        faction = self.factions[sheet["faction_id"]]
        return ImportedSheet(
            faction=faction,
            printed=printed._replace(leads=tuple(leads), composition=tuple(composition)),
            faction_keywords=tuple(dict.fromkeys(faction_words)),
            options=tuple(" ".join(lines_of(row["description"])) for row in rows["options"]),
            points=_points(rows["models_cost"]),
            wargear_points=_wargear_points(rows["models_cost"]),
            damaged=damaged,
            rules=tuple(datasheet_rules(faction, sheet["name"], rows["abilities"])),
            invulns=tuple(parse_invulns(row["inv_sv"], row["inv_sv_descr"]) for row in rows["models"]),
            personal=personal,
            transport=plain_text(sheet.get("transport", "")),
            army_rules=tuple(
                row["name"] or self.abilities.get(row["ability_id"], "")
                for row in rows["abilities"]
                if slug(row["type"]) == "faction"
            ),
            mode=LEGENDS if sheet["source_id"] in self.legends else "",
        )


def read_export(files: Mapping[str, bytes], edition: int | None = None, dated: str = "") -> Export:
    """Raises ValueError if a file is broken. A datasheet that cannot be read is skipped, with the reason."""
    tables = read_tables(files)
    export = Export(_edition(tables, edition), dated or date_of(files["Last_update.csv"]))
    sheets = _SheetReader(tables)
    export.skipped += sheets.orphans()
    export.faction_names = {slug(row["name"]): plain_text(row["name"]) for row in tables["Factions"]}
    export.rules += army_rules(tables, export.edition)
    export.detachment_points = {
        slug(row["name"]): int(row["dp"]) for row in tables["Detachments"] if re.fullmatch(r"\d", row.get("dp", ""))
    }
    if repeated := [key for key, count in Counter(row["id"] for row in tables["Datasheets"]).items() if count > 1]:
        raise ValueError(f"Datasheets.csv has the id {repeated[0]} more than once.")
    for sheet in tables["Datasheets"]:
        try:
            if _true(sheet["virtual"]):
                raise ValueError("it is not a unit")
            export.datasheets.append(sheets.imported_sheet(sheet))
        except ValueError as error:
            export.skipped.append(Skip("datasheets", sheets.names[sheet["id"]], str(error)))
    return export
