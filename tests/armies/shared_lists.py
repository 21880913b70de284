"""The players' lists in ../shared, ways to damage them, and how well they are read."""

import csv
import io
import json
import re
import textwrap
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from webapp.armies.army import Army, ArmyUnit
from webapp.armies.list_parser import read_army
from webapp.catalogue.catalogue import Catalogue

FOLDER = Path(__file__).parents[3] / "shared" / "lists"
_PRICED = re.compile(r"^(?:Char\d+: )?(?:\d+x )?([^#•\n]*?) [(\[][\d,.]+ (?:pts|points)[)\]]", re.I | re.M)
_COUNTED = re.compile(r"( *)([•◦] )?(\d+)x (.+)")


def _each_line(change: Callable[[str], str]) -> Callable[[str], bytes]:
    return lambda text: "\n".join(map(change, text.splitlines())).encode()


DAMAGE: dict[str, Callable[[str], bytes]] = {
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "quoted": _each_line(lambda line: f"> {line}"),
    "code fence": lambda text: f"```text\n{text}\n```".encode(),
    "greeting and link": lambda text: f"Hi all, my list for Saturday:\nhttps://example.com/x\n\n{text}".encode(),
    "no indentation": _each_line(str.strip),
    "dashes for bullets": _each_line(lambda line: re.sub("[•◦]", "-", line)),
    "flat stars": _each_line(lambda line: re.sub("[•◦]", "*", line.strip())),
    "no bullets": _each_line(lambda line: re.sub("[•◦] ", "", line)),
    "no bullets or indentation": _each_line(lambda line: line.strip().lstrip("•◦ ")),
    "no empty lines": lambda text: re.sub(r"\n\s*\n", "\n", text).encode(),
    "double spacing": lambda text: text.replace("\n", "\n\n").encode(),
    "wrapped at 72": _each_line(lambda line: textwrap.fill(line, 72, break_long_words=False)),
    "a space before x": _each_line(lambda line: re.sub(r"^(\W*\d+)x ", r"\1 x ", line)),
}


class Sample(NamedTuple):
    name: str
    edition: int
    units: int
    data: bytes


class Row(NamedTuple):
    what: str
    right: int
    of: int
    target: float
    misses: list[str]

    @property
    def met(self) -> bool:
        return self.right >= self.target * self.of > 0


def samples(folder: Path = FOLDER) -> list[Sample]:
    rows = csv.DictReader((folder / "index.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    return [Sample(r["file"], int(r["file"][:2]), int(r["units"]), (folder / r["file"]).read_bytes()) for r in rows]


def _plain(name: str) -> str:
    name = unicodedata.normalize("NFKD", re.sub(r" \(Aura\)", "", name).replace("&", "and").lower())
    return re.sub(r"[^a-z0-9]", "", re.sub(r"s\b", "", re.sub("['’]", "", name)))


def _names_under(node: Any) -> Iterator[str]:
    for child in node.get("selections", ()):
        yield child["name"]
        yield from _names_under(child)


def blocks(sample: Sample) -> list[tuple[str, str]]:
    """Each unit's name, and the text under it."""
    if sample.name.endswith(".json"):
        nodes = [each for force in json.loads(sample.data)["roster"]["forces"] for each in force["selections"]]
        return [(each["name"], "\n".join(_names_under(each))) for each in nodes if each["type"] != "upgrade"]
    if sample.name.endswith(".rosz"):
        with zipfile.ZipFile(io.BytesIO(sample.data)) as archive:
            root = ElementTree.fromstring(archive.read(archive.namelist()[0]))
        return [
            (each.attrib["name"], "\n".join(child.attrib["name"] for child in each.iterfind(".//{*}selection")))
            for each in root.iterfind(".//{*}force/{*}selections/{*}selection")
            if each.get("type") != "upgrade"
        ]
    text = sample.data.decode().replace("\xa0", " ").replace("\r", "")
    heads = list(_PRICED.finditer(text))[-sample.units :]
    ends = [*(head.start() for head in heads[1:]), len(text)]
    return [(head[1].strip(), text[head.end() : end]) for head, end in zip(heads, ends, strict=False)]


def by_layout(unit: str, block: str, stepped: bool) -> tuple[int, Counter[str]]:
    """A unit's models and wargear in the app's layouts. A model has lines under it, or has the unit's name."""
    texts = [line.rstrip() for line in block.strip("\n").split("\n\n")[0].splitlines() if "Warlord" not in line]
    lines = [_COUNTED.fullmatch(text) for text in texts]
    if not any(lines):
        return 1, Counter(_plain(text) for text in texts if ":" not in text and not text.isupper())
    models, was_model = 0, False
    wargear: Counter[str] = Counter()
    for line, after in zip(lines, [*lines[1:], None], strict=True):
        if line is None:
            continue
        bulleted = after and line[2] and after[2] and _plain(after[4]) != _plain(unit)
        under = bulleted and after and line[2] == "• " and (after[2] == "◦ " or len(after[1]) > len(line[1]))
        was_model = bool(under or (stepped and bulleted and not was_model) or _plain(line[4]) == _plain(unit))
        pair = re.fullmatch(r"(?:2|Two) (.+)", line[4])
        if was_model:
            models += int(line[3])
        else:
            wargear[_plain(pair[1] if pair else line[4])] += int(line[3]) * (2 if pair else 1)
    return models or 1, wargear


def _carried(catalogue: Catalogue, army: Army, unit: ArmyUnit) -> Counter[str]:
    """Without what the remarks say was added."""
    names = catalogue.datasheet(unit.unit, army.edition).wargear_names if unit.unit else {}
    carried: Counter[str] = Counter()
    for item, count in (unit.wargear or {}).items():
        carried[_plain(names[item])] += count
    for found in filter(None, (re.fullmatch(r"(\d+)× (.+) added from the datasheet\.", r) for r in unit.remarks)):
        carried[_plain(found[2])] -= int(found[1])
    for name, count in unit.unknown_wargear.items():
        carried[_plain(name)] += count
    return carried


def _renamed(unit: ArmyUnit, wargear: Counter[str]) -> Counter[str]:
    """Under the names that the remarks say they were read as. One model has one of a weapon that was two."""
    wargear = wargear.copy()
    for found in filter(None, (re.fullmatch(r"“(.+)” was read as (.+)\.", remark) for remark in unit.remarks)):
        count, new = wargear.pop(_plain(found[1]), 0), _plain(found[2])
        wargear[new] = count if unit.size == 1 and wargear[new] == 1 else wargear[new] + count
    return wargear


def _row(what: str, checks: list[tuple[bool, str]], target: float = 1) -> Row:
    return Row(what, sum(ok for ok, _ in checks), len(checks), target, [where for ok, where in checks if not ok])


def accuracy(catalogue: Catalogue, lists: list[Sample]) -> list[Row]:
    known = {_plain(listing.name) for listing in catalogue.units(11).listings}
    checks: list[list[tuple[bool, str]]] = [[] for _ in range(5)]
    counts, units, weapons, models, totals = checks
    for sample in lists:
        army = read_army(catalogue, sample.data, sample.edition).army
        counts.append((len(army.units) == sample.units, sample.name))
        if "handwritten" in sample.name:
            continue
        stepped = bool(re.search(rb"^\d+x ", sample.data, re.M))
        for unit, (name, block) in zip(army.units, blocks(sample), strict=False):
            where = f"{sample.name}: {name}"
            sheet = catalogue.datasheet(unit.unit, army.edition) if unit.unit else None
            if _plain(name) in known:
                units.append((sheet is not None and _plain(sheet.name) == _plain(name), where))
            cuts = r"[\n,:•◦()\t]|\d+x? (?:with )?" + (r"| with | and " if "warorgan" in sample.name else "")
            named = set(map(_plain, re.split(cuts, block)))
            carried = _carried(catalogue, army, unit.model_copy(update={"unknown_wargear": {}, "remarks": ()}))
            for weapon in {_plain(each.name) for each in (sheet.weapons if sheet else ())} & named:
                weapons.append((weapon in carried, f"{where}: {weapon}"))
            if "gwapp" in sample.name:
                size, wargear = by_layout(name, block, stepped)
                models.append((unit.size == size, f"{where}: {unit.size} for {size}"))
                read, wargear = _carried(catalogue, army, unit), _renamed(unit, wargear)
                totals += [(read[k] == wargear[k], f"{where}: {read[k]} for {wargear[k]} {k}") for k in read | wargear]
    return [
        _row("Lists with the index's unit count", counts),
        _row("Units that the catalogue has, resolved", units, 0.99),
        _row("Weapons that their datasheet has, resolved", weapons, 0.99),
        _row("Model counts in the app's layouts", models),
        _row("Wargear totals in the app's layouts", totals),
    ]
