"""How one of our datasheets differs from the same datasheet as another source prints it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from rapidfuzz import fuzz

from webapp.rules.names import closest, rule_slug, slug
from webapp.rules.units.datasheet import Datasheet, ModelType
from webapp.sources.importing.composition import parse_composition
from webapp.sources.printed import STATS, WEAPON_STATS, Invulns, PrintedRow, PrintedSheet, ability_list, normalised

Difference = tuple[str, str]
"""A topic, and what differs."""

TOPICS = ("stats", "invulns", "weapons", "keywords", "core", "damaged", "loadouts", "compositions", "leaders")
_RENAMED = {"grenades": "explosives"}
_ROLES = ("leader", "support")


def _versus(ours: object, theirs: object) -> str:
    return f"{ours or 'none'} here, {theirs or 'none'} there"


def _values(name: str, ours: Mapping[str, str], theirs: Mapping[str, str]) -> Iterator[str]:
    for key in ours:
        if ours[key] != theirs[key] and {ours[key], theirs[key]} != {"0", "-"}:
            yield f"{name} {key}: {_versus(ours[key], theirs[key])}"


def _key(name: str) -> str:
    return _RENAMED.get(slug(name), slug(name))


def _only_on_one_side(ours: Iterable[str], theirs: Iterable[str], skip: Iterable[str] = ()) -> Iterator[str]:
    here, there = ({_key(name): name for name in names} for names in (ours, theirs))
    for where, names, others in (("here", here, there), ("there", there, here)):
        if only := [name for key, name in names.items() if key not in others and key not in skip]:
            yield f"only {where}: {', '.join(only)}"


def _stats(sheet: Datasheet, printed: PrintedSheet) -> Iterator[str]:
    """A line that names no model is for the ordinary models, so a model need only fit one such line."""
    used = []
    for model in sheet.models:
        ours = {stat: normalised(getattr(model, stat)) for stat in STATS.values()}
        named = [line for line in printed.models if slug(line.name) == slug(model.name)]
        line = max(named or printed.models, key=lambda p: (p.values == ours, fuzz.ratio(p.name, model.name)))
        used.append(line.values)
        yield from _values(model.name, ours, line.values)
    yield from (f"no model has the line of {line.name}" for line in printed.models if line.values not in used)


def _invulns_of(model: ModelType) -> Invulns:
    ranged, melee = (
        min(filter(None, (model.invuln, only)), default=None) for only in (model.invuln_ranged, model.invuln_melee)
    )
    return ranged, melee


def _invulns_text(invulns: Invulns) -> str:
    kinds = zip(invulns, ("ranged", "melee"), strict=True)
    if invulns[0] and invulns[0] == invulns[1]:
        return f"{invulns[0]}+"
    return " and ".join(f"{save}+ {kind}" for save, kind in kinds if save)


def _invulns(sheet: Datasheet, printed: PrintedSheet) -> Iterator[str]:
    note = slug(printed.invuln_note)
    for model in sheet.models:
        named = slug(model.name) in note
        without = not named if note.endswith("model-only") else named and note.startswith("excluding")
        theirs = (None, None) if without else printed.invulns
        if _invulns_of(model) != theirs:
            yield f"{model.name}: {_versus(_invulns_text(_invulns_of(model)), _invulns_text(theirs))}"


def weapon_lines(sheet: Datasheet) -> Iterator[PrintedRow]:
    for weapon in sheet.weapons:
        for profile in weapon.profiles:
            values = {stat: normalised(getattr(profile, stat)) for stat in WEAPON_STATS}
            whole = not profile.name or slug(profile.name) in ("ranged", "melee")
            name = weapon.name if whole else f"{weapon.name} - {profile.name}"
            if slug(profile.name).startswith(weapon.id):
                name = profile.name
            yield PrintedRow(name, {**values, "abilities": ability_list(list(map(str, profile.abilities)))})


def _base_name(name: str) -> str:
    return re.sub(r"^the-|-(?:ranged|melee)$", "", rule_slug(name.replace(" (2)", "")))


def _matching_row(line: PrintedRow, others: Iterable[PrintedRow]) -> PrintedRow | None:
    """Sources differ on plurals and hyphens, and may print one name twice for different models."""
    name, melee = _base_name(line.name), line.values["range"] == "-"
    scored = [
        (fuzz.ratio(name, _base_name(other.name)), other.values == line.values, other)
        for other in others
        if (other.values["range"] == "-") == melee
    ]
    score, _, best = max(scored, key=lambda each: each[:2], default=(0, False, None))
    return best if score >= 90 else None


def _weapons(sheet: Datasheet, printed: PrintedSheet) -> Iterator[str]:
    ours, matched = list(weapon_lines(sheet)), []
    for line in printed.weapons:
        if match := _matching_row(line, ours):
            matched.append(match)
            yield from _values(line.name, match.values, line.values)
        else:
            yield f"only there: {line.name}"
    for line in (line for line in ours if line not in matched):
        match = _matching_row(line, printed.weapons)
        yield from _values(line.name, line.values, match.values) if match else [f"only here: {line.name}"]


def our_names(sheet: Datasheet, item: str) -> list[str]:
    """The datasheet's names for an item of a printed loadout, which may be a plural, or two with a comma between."""
    names = {_base_name(name): name for name in reversed(sheet.wargear_names.values())}
    key = _base_name(item)
    known = next((each for each in (key, key.removesuffix("s")) if each in names), None)
    if not known and ", " in item:
        return [name for part in item.split(", ") for name in our_names(sheet, part)]
    return [names.get(known or closest(key, names, 88) or "", item)]


def _loadout_text(sheet: Datasheet, items: Iterable[str]) -> str:
    counts = Counter(name for item in items for name in our_names(sheet, item))
    return "; ".join(f"{count} {name}" if count > 1 else name for name, count in sorted(counts.items()))


def _loadouts(sheet: Datasheet, printed: PrintedSheet) -> Iterator[str]:
    theirs = {_loadout_text(sheet, loadout.items): loadout.who for loadout in printed.loadouts}
    ours = {_loadout_text(sheet, model.wargear): model.name for model in sheet.models}
    if theirs:
        yield from (f"here {who} has {loadout or 'nothing'}" for loadout, who in ours.items() if loadout not in theirs)
        yield from (f"there {who} has {loadout or 'nothing'}" for loadout, who in theirs.items() if loadout not in ours)


def _compositions(sheet: Datasheet, printed: PrintedSheet) -> Iterator[str]:
    try:
        compositions = list(zip(*(entry.spans for entry in parse_composition(printed.composition)), strict=True))
    except ValueError as error:
        yield f"there {error}"
        return
    sizes = [sum(counts) for spans in compositions for counts in zip(*spans, strict=True)]
    if sizes and (sheet.sizes[0], sheet.sizes[-1]) != (min(sizes), max(sizes)):
        yield "models: " + _versus(*(f"{min(each)} to {max(each)}" for each in (sheet.sizes, sizes)))


def _leaders(sheet: Datasheet, printed: PrintedSheet, names: Mapping[str, str]) -> Iterator[str]:
    role = next((slug(name) for name in printed.core if slug(name) in _ROLES), None)
    if role != sheet.role:
        yield f"role: {_versus(sheet.role, role)}"
    # A bodyguard that the catalogue does not have, such as a Legends unit, cannot be led here.
    known = set(map(slug, names.values()))
    theirs = [name.title() for name in printed.leads if slug(name) in known]
    # Game Datacards does not say whom a Support character joins.
    if printed.leads:
        yield from _only_on_one_side((names[each] for each in sheet.leads if each in names), theirs)


def differences(sheet: Datasheet, printed: PrintedSheet, names: Mapping[str, str]) -> Iterator[Difference]:
    """`names` gives the name of each of the catalogue's datasheets, by id."""
    wounds = sheet.damaged.wounds if sheet.damaged else None
    personal = [word for model in sheet.models for word in model.keywords]
    found = (
        _stats(sheet, printed),
        _invulns(sheet, printed),
        _weapons(sheet, printed),
        _only_on_one_side((*sheet.keywords, *sheet.faction_keywords, *personal), printed.keywords, skip=[sheet.slug]),
        _only_on_one_side(sheet.core, printed.core, skip=_ROLES),
        [f"wounds: {_versus(wounds, printed.damaged)}"] if wounds != printed.damaged else [],
        _loadouts(sheet, printed),
        _compositions(sheet, printed),
        _leaders(sheet, printed, names),
    )
    for topic, texts in zip(TOPICS, found, strict=True):
        yield from ((topic, text) for text in dict.fromkeys(texts))
