"""The wording of every rule in Wahapedia's tables."""

import re
from collections import defaultdict
from collections.abc import Iterator

from webapp.catalogue.wording import RuleWording, plain_text
from webapp.rules.book import PHASES, Kind
from webapp.rules.codex import CORE
from webapp.rules.names import slug
from webapp.sources.importing.export import ImportedRule
from webapp.sources.importing.tables import Row, Tables

_CHOOSING = re.compile(r"select (?:up to )?(?:one|two|three) [^.]*abilit", re.IGNORECASE)
_SMALL_WORDS = re.compile(r"(?<= )(?:A|An|And|As|At|By|For|From|In|Of|On|The|To|With)(?= )")


def grouped(rows: list[Row], column: str = "datasheet_id") -> dict[str, list[Row]]:
    """In the order of their `line`, which a spreadsheet may have sorted away."""
    found: dict[str, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.get("line", "").zfill(4), row.get("line_in_wargear", "").zfill(4))):
        found[row[column]].append(row)
    return found


def faction_ids(tables: Tables) -> dict[str, str]:
    return {row["id"]: slug(row["name"]) for row in tables["Factions"]}


def _named(name: str) -> str:
    """Stratagems are printed in capitals."""
    name = plain_text(name)
    if not name.isupper():
        return name
    titled = re.sub(r"[^\W\d][\w’']*", lambda word: word[0].capitalize(), name)
    return _SMALL_WORDS.sub(lambda word: word[0].lower(), titled)


def _rule(faction: str, kind: Kind, group: str, name: str, markup: str, mode: str = "") -> ImportedRule:
    return ImportedRule(faction, RuleWording(kind, plain_text(group), _named(name), plain_text(markup)), markup, mode)


def datasheet_rules(faction: str, sheet: str, rows: list[Row]) -> Iterator[ImportedRule]:
    """Rows of the type Primarch are the choices of one ability, which is the one that says how many to select."""
    own = [row for row in rows if row["name"] and not row["ability_id"] and slug(row["name"]) != "one-shot"]
    choices = [row for row in own if slug(row["type"]) == "primarch"]
    others = [row for row in own if row not in choices]
    parent = next((row for row in others if choices and _CHOOSING.search(row["description"])), None)
    listed = "".join(f"<br><b>{choice['name']}:</b> {choice['description']}" for choice in choices)
    for row in others if parent else own:
        kind: Kind = "wargear" if slug(row["type"]) == "wargear" else "ability"
        if row is parent:
            rule = _rule(faction, kind, sheet, row["name"], row["description"] + listed)
            yield rule._replace(parts=(row["description"], listed, *(choice["description"] for choice in choices)))
        else:
            yield _rule(faction, kind, sheet, row["name"], row["description"])


def _stratagem(rule: ImportedRule, row: Row) -> ImportedRule:
    if not re.fullmatch(r"(\d(\.0+)?)?", row["cp_cost"]):
        raise ValueError(f"Stratagems.csv: {row['name']} costs “{row['cp_cost']}”, which is not a number from 0 to 9.")
    phases = tuple(word for word in row["phase"].lower().split() if word in PHASES)
    return rule._replace(wording=rule.wording._replace(cp=int(row["cp_cost"][:1] or 0), phases=phases))


def army_rules(tables: Tables, edition: int) -> Iterator[ImportedRule]:
    """Those of armies and detachments, and the edition's own core stratagems."""
    factions = faction_ids(tables)
    modes = {row["id"]: row["type"] for row in tables["Detachments"]}
    for row in tables["Abilities"]:
        if row["faction_id"] in factions:
            yield _rule(factions[row["faction_id"]], "army", "Army", row["name"], row["description"])
    kinds: dict[str, Kind] = {"Detachment_abilities": "detachment", "Stratagems": "stratagem"}
    kinds["Enhancements"] = "enhancement"
    for table, kind in kinds.items():
        for row in tables[table]:
            # Those filed under Army Rules repeat parts of an army rule.
            if row["faction_id"] in factions and slug(row["detachment"]) not in ("", "army-rules"):
                faction, group = factions[row["faction_id"]], row["detachment"]
            elif kind == "stratagem" and _is_core(row["type"], edition):
                faction, group = CORE, "Core"
            else:
                continue
            rule = _rule(faction, kind, group, row["name"], row["description"], modes.get(row["detachment_id"], ""))
            rule = rule._replace(points=int(row["cost"])) if re.fullmatch(r"\d{1,3}", row.get("cost", "")) else rule
            yield _stratagem(rule, row) if kind == "stratagem" else rule


def _is_core(kind: str, edition: int) -> bool:
    """The 11th edition file also has those of 10th, whose types read “Core – Wargear Stratagem” and the like."""
    words = slug(kind)
    return words.startswith("core-") and words.startswith("core-stratagem") == (edition == 11)
