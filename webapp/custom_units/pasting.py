"""Fills the editor from a pasted datasheet. Rules are kept as names and notation, never as wording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.wording import RuleWording, digest
from webapp.custom_units.fields import Fields, join_names
from webapp.custom_units.paste_sections import MAX_PASTE, Sections, split_sections, stat_lines, weapon_rows
from webapp.custom_units.unit import USUAL_DAMAGED
from webapp.custom_units.weapon_labels import parse_weapon_label
from webapp.rules.codex import Faction
from webapp.rules.names import closest, slug
from webapp.rules.units.datasheet import Datasheet

MAX_LINES = 400
"""In any one section of the datasheet."""
MAX_LINE = 3000
MAX_ABILITIES = 30

_ABILITY_NAME = re.compile(r"(?:^|(?<=[a-z)\"\]A-Z]\.) ?)((?:[^\W\d_]|['’‘])[^.:\t]{1,70}?): ?")
_MINOR = {"a", "an", "and", "as", "at", "by", "for", "from", "in", "is", "of", "on", "or", "the", "to", "with", "into"}
_WORDS = r"(?:[\w’'-]+ ){1,8}?"
_WHILE = re.compile(rf"while {_WORDS}has \d+-\d+ wounds remaining,? ", re.IGNORECASE)
_CONTROL = re.compile(rf"subtract \d+ from {_WORDS}objective control characteristic,?(?: and)? ?", re.IGNORECASE)
_LESS_TO_HIT = re.compile(rf"each time {_WORDS}makes an attack, subtract 1 from the hit roll\.?", re.IGNORECASE)


class UnreadablePaste(ValueError):
    """Its message is written for the player."""


@dataclass
class ParsedPaste:
    fields: Fields
    checks: list[str] = field(default_factory=list)
    """What was assumed or left out, for the player to look over."""


def _title_case(text: str) -> str:
    return re.sub(r"(?<![^ -])\w", lambda found: found[0].upper(), text.lower()) if text.isupper() else text


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(_title_case(name) for each in re.split(r"[,;\t]", text) if (name := each.strip(" ."))))


def _faction_named(catalogue: Catalogue, names: list[str]) -> Faction | None:
    """Prefers a chapter to Space Marines when both are named."""
    wanted = set(map(slug, names))
    found = [f for f in catalogue.factions.values() if wanted & {f.id, *map(slug, (f.name, *f.aliases))}]
    found = found or [f for f in catalogue.factions.values() if wanted & set(map(slug, f.keywords))][:1]
    return max(found, key=lambda faction: bool(faction.parent), default=None)


def _name_and_faction(catalogue: Catalogue, sections: Sections, keywords: list[str]) -> tuple[str, Faction | None]:
    faction = _faction_named(catalogue, _names(",".join(sections.faction_keywords)))
    cells = [cell for line in sections.head for cell in line.split("\t")]
    for cell in cells:
        head, *tail = re.split(r" [-–—] ", cell, maxsplit=1)
        if tail and (titled := _faction_named(catalogue, [head])):
            return _title_case(tail[0]), faction or titled
    # A datasheet's name is mostly its last keyword.
    named = [cell for word in reversed(keywords) for cell in cells if slug(cell) == slug(word)]
    return _title_case(next(iter(named or cells), "")), faction


def _keywords(lines: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The unit's keywords, and those of single models by name, as in “ALL MODELS: Infantry | SEER: Character”."""
    shared: list[str] = []
    personal: dict[str, list[str]] = {}
    for cell in re.sub(r"(?i):\t", ": ", "\t".join(lines)).split("\t"):
        who, _, words = cell.rpartition(":")
        if who and "all-models" not in slug(who):
            personal[slug(who).removesuffix("-only")] = _names(words)
        else:
            shared += _names(words)
    return list(dict.fromkeys(shared)), personal


def _is_name(text: str) -> bool:
    words = re.sub(r"\(.*\)", "", text).split()
    capitals = sum(word.lstrip("'’‘")[:1].isupper() or word in _MINOR for word in words)
    return 0 < len(words) <= 9 and not text[0].islower() and (capitals == len(words) or len(words) <= 3)


def _split_abilities(lines: list[str]) -> list[list[str]]:
    """Each ability's name and wording. A page may run several together, or give a name a line of its own."""
    found: list[list[str]] = []
    for line in lines:
        line, start = line.replace("\t", ": ", ":" not in line).replace("\t", " "), 0
        unfinished = bool(found) and found[-1][1].rstrip().endswith(":")
        if _is_name(line) and not re.search(r"[.:,]", line) and not unfinished and (not found or found[-1][1].strip()):
            found.append([line, ""])
            continue
        for each in _ABILITY_NAME.finditer(line):
            if _is_name(each[1]) and not (unfinished and not each.start()):
                if each.start() > start:
                    found = found or [["Unnamed ability", ""]]
                    found[-1][1] += f" {line[start : each.start()]}"
                found.append([each[1].strip(), ""])
                start = each.end()
        found = found or [["Unnamed ability", ""]]
        found[-1][1] += f" {line[start:]}"
    return [[name, text.strip()] for name, text in found]


@lru_cache(maxsize=8)
def _known_keywords(catalogue: Catalogue, faction: Faction | None, edition: int) -> frozenset[str]:
    found = catalogue.units(edition).of(faction) if faction else []
    sheets = [catalogue.datasheet(listing.id, edition) for listing in found]
    usual = "infantry monster vehicle character fly psyker titanic mounted beast swarm walker aircraft fortification"
    return frozenset((*usual.split(), *(word for s in sheets for words in s.keywords_of.values() for word in words)))


def _ability_row(
    catalogue: Catalogue, wording: RuleWording, faction: Faction | None, edition: int, own: list[str]
) -> Fields:
    """Points to the rule book's entry with the same name and wording, or else parses the wording."""
    row, wording_digest = {"name": _title_case(wording.name)}, digest(wording.text)
    for each in (edition, 21 - edition):
        books = [faction.id] if faction else []
        for book in (*books, *catalogue.factions_with_rule(wording.name, each)[:8]):
            for rule, _, _ in catalogue.codex(book, each).named(wording.name):
                if wording_digest in rule.digests and rule.datasheets:
                    return {"name": rule.name, "book": f"{book}:{wording_digest}"}
    from webapp.rule_parser import read_wording  # Only a server has it.

    entry = read_wording(wording, _known_keywords(catalogue, faction, edition) | set(map(slug, own)))
    # The reason for not reading a rule quotes its wording, so it is not kept.
    if entry.not_modelled or not wording.text:
        return row
    return {**row, "read": entry.model_dump_json(exclude_defaults=True, by_alias=True)}


def _prices(lines: list[str]) -> Iterator[dict[str, str]]:
    first, last = "", ""
    pattern = r"your ([^\t]{0,30}?)units? costs?|(?<![\w-])(\d+) models?[\s.:–-]+(\d+)(?: ?(?:pts|points)|(?=\t|$))"
    for found in re.finditer(pattern, "\t".join(lines), re.IGNORECASE):
        if found[2]:
            yield {"models": found[2], "cost": found[3], "first": first, "last": last}
        else:
            numbers = re.findall(r"\d+", found[1]) or [""]
            first, last = numbers[0], "" if "+" in found[1] else numbers[-1]


def _matching_model(name: str, others: list[str]) -> str | None:
    """A fuzzy match, since pages name a model in the singular or the plural."""
    return closest(name, others, 75) if name else None


def _models(sections: Sections, name: str, checks: list[str]) -> list[dict[str, str]]:
    rows: dict[str, dict[str, str]] = {}
    for line in sections.composition:
        if slug(line) == "or":
            checks.append("It has more than one composition, and only the first was read.")
            break
        for each in re.split(r",? and (?=\d)|, (?=\d)", line):
            found = re.fullmatch(r"(\d+)(?: ?[-–] ?(\d+))? (?!models?\b)([^\t]{1,80}?)(?: [-–] epic hero)?", each, re.I)
            if found:
                rows[found[3]] = {"name": found[3], "fewest": found[1], "most": found[2] or found[1]}
    models = list(rows.values()) or [{"name": name}]
    lines, names = stat_lines(sections.head), [model["name"] for model in models]
    before = bool(lines) and bool(_matching_model(lines[0].get("before", ""), names))
    by_name = {line.get("before" if before else "after", ""): line for line in lines}
    for model in models:
        stats = lines[0] if len(lines) == 1 else by_name.get(_matching_model(model["name"], list(by_name)) or "?", {})
        model.update({key: text.strip('*"+') for key, text in stats.items() if key not in ("before", "after")})
        model.update({key: "" for key in ("control", "invuln") if model.get(key) == "-"})
        if len(models) > 1 and model["most"] == "1" and any(other["most"] != "1" for other in models):
            model["champion"] = "on"
    invuln_text = " ".join(sections.invuln).lower()
    if values := re.findall(r"[2-6](?=\+)", invuln_text):
        only = [kind for kind in ("ranged", "melee") if f"against {kind}" in invuln_text]
        for model in models:
            model[f"invuln_{only[0]}" if only and len(set(values)) == 1 else "invuln"] = values[0]
        if len(set(values)) > 1 or len(models) > 1 or "*" in invuln_text:
            checks.append("Check which models have the invulnerable save, and against what.")
    return models


def _default_wargear(sections: Sections) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each “… is equipped with” sentence, as (its subject, [(count, item)])."""
    text = "\n".join(sections.composition).replace(":\n", ": ")
    found = re.findall(r"(?:^|(?<=\.))([^.\n]{1,100}) (?:is|are)(?: each| both)? equipped with:?([^.\n]+)", text, re.M)
    items = r"\s*(?:(\d+) )?([^;,]+)"
    return [
        (who, [(n, item.strip()) for n, item in re.findall(items, loadout) if slug(item) != "nothing"])
        for who, loadout in found
    ]


def _fill_weapons(pasted: ParsedPaste, sections: Sections, original: Datasheet | None) -> None:
    fields, loadouts = pasted.fields, _default_wargear(sections)
    known = {slug(item) for _, loadout in loadouts for _, item in loadout} | set(
        original.weapon_by_id if original else ()
    )
    rows, unread = weapon_rows(sections.weapons)
    fields["weapons"] = []
    for text, (range_text, *figures) in rows:
        melee = range_text.lower() == "melee"
        label = parse_weapon_label(text[:300], melee, known)
        row = dict(zip(("attacks", "skill", "strength", "ap", "damage"), figures, strict=True))
        row |= {"name": label.name, "profile": label.profile, "abilities": join_names(label.abilities)}
        row["range"] = "Melee" if melee else range_text.strip('" ') if range_text[0].isdigit() else "0"
        fields["weapons"] += [row] * (row not in fields["weapons"])
        if label.doubtful:
            pasted.checks.append(f"“{label.name}” may have weapon abilities in its name. Move them to Abilities.")
    if unread:
        pasted.checks.append(f"Text among the weapons was not read, from “{unread[0][:40]}”. Add what it stands for.")
    weapons = list(dict.fromkeys(row["name"] for row in fields["weapons"]))
    gear: list[str] = []
    for who, loadout in loadouts:
        names = [(count, closest(item, weapons, 92) or item[:1].upper() + item[1:]) for count, item in loadout]
        gear += [name for _, name in names if name not in weapons]
        subject = re.sub(r"(?i)^(?:the|every|each|an?|this)(?: other)? ", "", who.strip())
        matched = _matching_model(subject, [model["name"] for model in fields["models"]])
        for model in fields["models"]:
            if model["name"] == matched or (not matched and "wargear" not in model):
                model["wargear"] = join_names(f"{count} x {name}" if count else name for count, name in names)
    for model in fields["models"]:
        if "wargear" not in model and weapons:
            model["wargear"] = join_names(weapons)
            pasted.checks.append(f"The text does not say what {model['name']} carries, so it has one of each weapon.")
    fields["gear"] = gear


def _damaged(lines: list[str]) -> Fields:
    found = re.search(r"\d+ ?[-–] ?(\d+)", lines[0]) if lines else None
    if not found:
        return {}
    rest = _CONTROL.sub("", _WHILE.sub("", " ".join(lines[1:])))
    rest, usual = _LESS_TO_HIT.subn("", rest)
    gap = bool(slug(rest)) or not lines[1:]
    return {"damaged": found[1], "damaged_lines": USUAL_DAMAGED[0] * bool(usual), "damaged_gap": "on" * gap}


def _fill_abilities(
    catalogue: Catalogue, pasted: ParsedPaste, sections: Sections, faction: Faction | None, keywords: list[str]
) -> None:
    fields = pasted.fields
    titled_rules = [[name, " ".join(lines)] for name, lines in sections.titled_rules.items()]
    abilities = [*_split_abilities(sections.abilities), *titled_rules]
    if len(abilities) > MAX_ABILITIES:
        raise UnreadablePaste(f"The text has more than {MAX_ABILITIES} abilities. Paste one datasheet alone.")
    lists: dict[str, list[str]] = {"core": [], "faction": []}
    fields["abilities"] = []
    for name, text in abilities:
        if slug(name) in lists:
            lists[slug(name)] += _names(text)
        elif slug(name) == "invulnerable-save" and re.fullmatch(r"[2-6]\+", text):
            for model in fields["models"]:
                model["invuln"] = text[0]
        else:
            wargear = slug(name) in map(slug, fields["gear"]) or "bearer" in text
            if wargear and slug(name) not in map(slug, fields["gear"]):
                fields["gear"].append(name)
                pasted.checks.append(f"{name} is wargear, and holds only once a model carries it.")
            wording = RuleWording("wargear" if wargear else "ability", fields["name"], name, text)
            fields["abilities"].append(_ability_row(catalogue, wording, faction, int(fields["edition"]), keywords))
    role = next((each for each in ("leader", "support") if each in map(slug, lists["core"])), "")
    fields.update(core=join_names(lists["core"]), army=join_names(lists["faction"]), role=role)
    fields["gear"] = join_names(dict.fromkeys(fields["gear"]))


def parse_paste(catalogue: Catalogue, text: str, edition: int) -> ParsedPaste:
    """Raises UnreadablePaste."""
    if len(text) > MAX_PASTE:
        raise UnreadablePaste(f"The text has {len(text):,} characters, and the limit is {MAX_PASTE:,}.")
    if re.search("\x00|\ufffd|â€", text):
        raise UnreadablePaste("The text is garbled, as if opened in the wrong encoding. Copy it from the page again.")
    sections = split_sections(text)
    sections.head, sections.skipped = sections.head[-MAX_LINES:], []
    if not (
        weapon_rows(sections.weapons)[0] or stat_lines(sections.head) or (sections.abilities and sections.keywords)
    ):
        raise UnreadablePaste(
            "No datasheet was found. Copy all of it, from its name to its keywords, with the headings."
        )
    blocks = [*(each for each in vars(sections).values() if isinstance(each, list)), *sections.titled_rules.values()]
    if any(len(lines) > MAX_LINES or max(map(len, lines), default=0) > MAX_LINE for lines in blocks):
        raise UnreadablePaste(
            f"A section is limited to {MAX_LINES} lines of {MAX_LINE:,} characters. Paste one datasheet."
        )
    keywords, personal = _keywords(sections.keywords)
    name, faction = _name_and_faction(catalogue, sections, keywords)
    same = catalogue.units(edition).named(name, faction)
    original = catalogue.datasheet(same[0].id, edition) if len(same) == 1 else None
    faction = faction or (catalogue.factions[original.faction] if original else None)
    army = _names(",".join(sections.faction_keywords)) or (faction.keywords if faction else ())
    pasted = ParsedPaste({"name": name, "faction": faction.id if faction else "", "edition": str(edition)})
    fields = pasted.fields
    fields.update(
        keywords=join_names(keywords), faction_keywords=join_names(army), original=original.id if original else ""
    )
    fields.update(_damaged(sections.damaged), points=list(_prices(sections.composition)))
    fields["models"] = _models(sections, name, pasted.checks)
    for who, words in personal.items():
        matched = _matching_model(who, [model["name"] for model in fields["models"]])
        for model in (model for model in fields["models"] if model["name"] == matched):
            model.update(keywords=join_names(words), character="on" * ("character" in map(slug, words)))
        pasted.checks += [f"No model was found for the keywords {join_names(words)}."] * (not matched)
    _fill_weapons(pasted, sections, original)
    _fill_abilities(catalogue, pasted, sections, faction, [name, *keywords, *army])
    missing = [what for what in ("weapons", "abilities", "points", "keywords") if not fields[what]]
    pasted.checks += [f"No {what} were found in the text." for what in missing]
    if not all(model.get("toughness") for model in fields["models"]):
        pasted.checks.insert(0, "The text lacks a stat line: fill it in below.")
        for kind in original.models if original else ():
            figures = f"T{kind.toughness}, Sv{kind.save}+, W{kind.wounds}, Ld{kind.leadership}+"
            invuln = f", invulnerable {kind.invuln}+" if kind.invuln else ""
            pasted.checks[0] += f" Woundroll’s {kind.name} has {figures}{invuln}."
    return pasted
