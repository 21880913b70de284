"""The facts on one of Game Datacards' datasheets, out of its prose and into values that can be compared."""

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
    """A stat line, or one profile of a weapon. Its values are spelt by `figure`."""

    name: str
    values: dict[str, str]


class Kit(NamedTuple):
    """Who carries what by default. `items` names each copy."""

    who: str
    items: tuple[str, ...]


class Printed(NamedTuple):
    name: str
    keywords: tuple[str, ...]
    core: tuple[str, ...]
    models: tuple[PrintedRow, ...]
    invulns: Invulns
    invuln_note: str
    damaged: int | None
    weapons: tuple[PrintedRow, ...]
    kits: tuple[Kit, ...]
    sizes: tuple[int, int] | None
    """The fewest and most models."""
    leads: tuple[str, ...]


def figure(value: object) -> str:
    """One spelling for 3+ and 3, for 12" and 12, and for every way of printing no value."""
    text = re.sub(r'[\s"″”*]', "", _dashes(str(value))).upper().rstrip("+")
    return "-" if text in ("", "NONE", "N/A", "MELEE") else text


def ability_list(abilities: list[str]) -> str:
    return ", ".join(sorted({str(printed_ability(ability)) for ability in abilities}))


def _dashes(text: str) -> str:
    return re.sub("[‑‐–−]", "-", text)


def _invulns(printed: Plain) -> Invulns:
    value = int(printed["value"][0]) if printed.get("value") else None
    note = (printed.get("info") or "").lower()
    if better := re.search(r"(\d)\+ against melee", note):
        return value, int(better[1])
    return None if "against melee" in note else value, None if "against ranged" in note else value


def _profile(profile: Plain) -> PrintedRow:
    values = {stat: figure(profile[stat]) for stat in WEAPON_STATS}
    return PrintedRow(plain_text(profile["name"]), {**values, "abilities": ability_list(profile["keywords"])})


def _kits(lines: list[str]) -> tuple[Kit, ...]:
    kits = []
    for line in lines:
        if found := re.match(r"(.+?) (?:[Ii]s|are)(?: both| each)? equipped with ?: ?([^.]+)", line):
            items = re.findall(r"\s*(?:(\d+) )?([^;]+)", re.sub(r", (?=\d)|(?<=s), ", ";", found[2]))
            copies = (item.strip(" *") for count, item in items for _ in range(min(int(count or 1), 99)))
            kits.append(Kit(found[1], tuple(item for item in copies if slug(item) != "nothing")))
    return tuple(kits)


def _sizes(lines: list[str]) -> tuple[int, int] | None:
    """Lines add up, except that OR starts another make-up and a stated maximum caps them."""
    spans, cap = [[0, 0]], None
    for line in (line.strip("▪■ ") for line in lines):
        if slug(line) == "or":
            spans.append([0, 0])
        elif found := re.search(r"maximum of (\d+) models", line):
            cap = int(found[1])
        elif line[:1].isdigit():
            for fewest, most in re.findall(r"(?:^|, | and )(\d+)(?:-(\d+))? ", line):
                spans[-1] = [spans[-1][0] + int(fewest), spans[-1][1] + int(most or fewest)]
    spans = [span for span in spans if span[1]]
    return (min(span[0] for span in spans), cap or max(span[1] for span in spans)) if spans else None


def printed_sheet(card: Plain) -> Printed:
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
    return Printed(
        name=plain_text(card["name"]),
        keywords=tuple(map(plain_text, (*card["keywords"], *card["factions"]))),
        core=tuple(plain_text(ability["name"]) for ability in abilities.get("core", ())),
        models=tuple(
            PrintedRow(plain_text(line["name"]), {ours: figure(line[theirs]) for theirs, ours in STATS.items()})
            for line in card["stats"]
        ),
        invulns=_invulns(invuln),
        invuln_note=plain_text(invuln.get("info") or "").strip("*"),
        damaged=int(bracket[1]) if bracket else None,
        weapons=tuple(_profile(profile) for weapon in weapons for profile in weapon["profiles"]),
        kits=_kits(lines),
        sizes=_sizes([line for line in lines if "equipped" not in line]),
        leads=tuple(name.strip() for name in re.findall(r"■ \*+([^*■]+)\*", card.get("leader") or "")),
    )
