"""Builds a catalogue datasheet from an imported one. What is not understood is listed in its `gaps`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Damaged, Datasheet, ModelType
from webapp.sources.importing.composition import ModelEntry, assign_wargear, name_similarity, parse_composition
from webapp.sources.importing.export import ImportedSheet
from webapp.sources.importing.options import read_options
from webapp.sources.importing.wargear import WargearMatcher, number, stem, weapons_of
from webapp.sources.printed import PrintedRow

_KNOWN_CORE = re.compile(
    r"leader|support|deep-strike|stealth|infiltrators|fights-first|hover|super-heavy-walker|feel-no-pain-[2-6]"
    r"|(deadly-demise|lone-operative|scouts|firing-deck|damaged).*"
)
_USUAL_DAMAGE = re.compile(
    r"while this (model|unit) has 1-\d+ wounds remaining|subtract \d+ from [\w’' ]+? objective control characteristic"
    r"|each time (this model|it) makes an attack, subtract 1 from the hit roll|\band\b|\W"
)
_USUAL_INVULN = re.compile(r"|.*against-(ranged|melee)-attacks(-only)?|.*-only|excluding-.*|see-.*")


def _damaged(imported: ImportedSheet, known: Datasheet | None) -> Damaged | None:
    """In 11th it may be a core ability, Damaged X, with no wording."""
    core = (int(found[1]) for name in imported.printed.core if (found := re.fullmatch(r"damaged-(\d+)", slug(name))))
    wounds, text = imported.printed.damaged or next(core, None), imported.damaged.lower()
    if not wounds:
        return None
    usual = Damaged(wounds) if not text or "subtract 1 from the hit roll" in text else Damaged(wounds, ())
    if not _USUAL_DAMAGE.sub("", text):
        return usual
    if known and known.damaged and known.damaged.wounds == wounds and known.damaged != Damaged(wounds):
        return known.damaged
    return Damaged(wounds, (), "Its Damaged bracket is not the usual −1 to hit.")


def _stat_line_of(entry: ModelEntry, entries: Sequence[ModelEntry], lines: Sequence[PrintedRow]) -> int:
    """The index of the model's stat line. A line that names no model is for the unit's ordinary models."""

    def fit(each: ModelEntry, line: PrintedRow) -> float:
        return max(name_similarity(each.name, name) for name in (line.name, *re.split(r", | and ", line.name.lower())))

    places = range(len(lines))
    best = max(places, key=lambda place: fit(entry, lines[place]))
    others = [each for each in entries if each.name != entry.name]
    free = [at for at in places if not any(fit(each, lines[at]) > max(69, fit(entry, lines[at])) for each in others)]
    if fit(entry, lines[best]) >= 70 and (best in free or not free):
        return best
    unnamed = [at for at in places if all(fit(each, lines[at]) < 100 for each in others)]
    followers = [at for at in places if fit(entries[0], lines[at]) < 100]
    return max(free or unnamed or followers or places, key=lambda place: fit(entry, lines[place]))


def _labelled(label: str, entries: Sequence[ModelEntry], labels: Sequence[str]) -> set[str]:
    """The names of the models that a label such as “DARK APOSTLE ONLY” means."""
    if slug(label) == "other-models":
        taken = {name for each in labels if each != label for name in _labelled(each, entries, ())}
        return {entry.name for entry in entries} - taken
    names = re.sub(r"( models?)?( only)?\W*$", "", label.lower().strip("* ")).split(" and ")
    return {max(entries, key=lambda entry: name_similarity(name, entry.name)).name for name in names}


def _characters(imported: ImportedSheet, entries: Sequence[ModelEntry], known: Datasheet | None) -> set[str]:
    if "character" not in map(slug, imported.printed.keywords):
        return set()
    labels = [label for label, words in imported.personal.items() if "character" in map(slug, words)]
    known_names = {stem(model.name) for model in known.models if model.character} if known else set()
    return (
        {name for label in labels for name in _labelled(label, entries, list(imported.personal))}
        or {entry.name for entry in entries if stem(entry.name) in known_names}
        or {entry.name for entry in entries if entry.epic_hero}
        or {entries[0].name}
    )


def _models(imported: ImportedSheet, entries: Sequence[ModelEntry], known: Datasheet | None) -> Iterator[ModelType]:
    printed, note = imported.printed, slug(imported.printed.invuln_note)
    characters = _characters(imported, entries, known)
    names = {stem(model.name): model.name for model in known.models} if known else {}
    excepted = _labelled(note.removeprefix("excluding-the-"), entries, ()) if note.startswith("excluding") else set()
    if note.endswith("-only") and "against" not in note:
        excepted = {entry.name for entry in entries} - _labelled(printed.invuln_note, entries, ())
    for entry in entries:
        place = _stat_line_of(entry, entries, printed.models)
        line = printed.models[place]
        invulns = imported.invulns[place] if imported.invulns else printed.invulns
        ranged, melee = (None, None) if entry.name in excepted else invulns
        if not {ranged, melee} <= {None, 2, 3, 4, 5, 6}:
            raise ValueError(f"the invulnerable save of {line.name} is not from 2+ to 6+")
        own = (
            words
            for label, words in imported.personal.items()
            if entry.name in _labelled(label, entries, [*imported.personal])
        )
        always = max(ranged, melee) if ranged and melee else None
        yield ModelType(
            name=names.get(stem(entry.name), entry.name),
            toughness=number(line, "toughness", 1, 40),
            save=number(line, "save", 0, 7) or 7,
            wounds=number(line, "wounds", 1, 200),
            leadership=number(line, "leadership", 0, 12) or 7,
            move="-" if line.values["move"] == "-" else f"{line.values['move'].removesuffix('.0')}″",
            control=number(line, "control", 0, 99),
            invuln=always,
            invuln_ranged=ranged if ranged != always else None,
            invuln_melee=melee if melee != always else None,
            character=entry.name in characters,
            champion=entry is entries[0]
            and len(entries) > 1
            and entry.most <= 2 <= sum(each.most for each in entries[1:]),
            keywords=tuple(word for words in own for word in words if slug(word) != "character"),
        )


def _gaps(sheet: Datasheet, imported: ImportedSheet) -> Iterator[str]:
    yield from (f"The core ability {name}." for name in sheet.core if not _KNOWN_CORE.fullmatch(slug(name)))
    if not _USUAL_INVULN.fullmatch(slug(imported.printed.invuln_note)):
        yield f"The note on its invulnerable save: {imported.printed.invuln_note}"


def build_sheet(
    imported: ImportedSheet, known: Datasheet | None, known_gear: Sequence[str]
) -> tuple[Datasheet, list[str]]:
    """The datasheet, without id, faction or source, and the options that were not understood.

    `known` is the catalogue's datasheet of that name, whose spellings are kept. Raises ValueError for a wrong value.
    """
    printed = imported.printed
    entries = parse_composition(printed.composition)
    if not entries:
        raise ValueError("it has no unit composition")
    weapons = weapons_of(printed.weapons, known.weapons if known else ())
    listed = [text.wording.name for text in imported.rules if text.wording.kind == "wargear"]
    matcher = WargearMatcher(weapons, listed, [*known_gear, *(known.gear if known else ())])
    gaps = [
        f"The default wargear of “{who}”, which matches no model." for who in assign_wargear(entries, printed.loadouts)
    ]
    models = []
    for entry, model in zip(entries, _models(imported, entries, known), strict=True):
        found = [(item, matcher.find(item) or matcher.guess(item)) for item in entry.items or ()]
        wargear = tuple(name for _, names in found for name in names or ())
        lacking = [f"“{item}”, for which the source has no profile or rule." for item, names in found if not names]
        if entry.items is None and weapons:
            lacking.append(f"The default wargear of {model.name}, which the source does not give.")
        usual = next((each.wargear for each in known.models if each.name == model.name), ()) if known else ()
        if lacking and len(usual) > len(wargear) and {*usual} <= {*matcher.gear, *(each.name for each in weapons)}:
            wargear, lacking = usual, []
        models.append(replace(model, wargear=wargear))
        gaps += lacking
    core = {slug(name): name for name in printed.core if not slug(name).startswith("damaged")}
    # Wahapedia prints the keywords that a unit has only in some army as if it always had them.
    sometimes = {slug(word) for _, word in known.gains} - set(map(slug, known.keywords)) if known else set()
    # Rules know a keyword by one spelling, and sources differ on plurals such as Jump Packs.
    spellings = {stem(word): word for word in known.keywords} if known else {}
    keywords = [word for word in dict.fromkeys(printed.keywords) if slug(word) not in sometimes]
    sheet = Datasheet(
        id="",
        name=known.name if known else printed.name,
        models=tuple(models),
        compositions=tuple(zip(*(entry.spans for entry in entries), strict=True)),
        keywords=tuple(spellings.get(stem(word), word) for word in keywords if word not in imported.faction_keywords),
        faction_keywords=tuple(word for word in imported.faction_keywords if word in keywords),
        weapons=weapons,
        renamed=known.renamed if known else (),
        model_limits=known.model_limits if known else (),
        points=imported.points,
        core=tuple(_core_name(key, name) for key, name in core.items()),
        damaged=_damaged(imported, known),
        role="support" if "support" in core else "leader" if "leader" in core or printed.leads else None,
        gains=known.gains if known else (),
        army_rules=imported.army_rules,
        transport=next(map(int, re.findall(r"capacity of \D*(\d{1,3})\b", imported.transport)), 0),
        mode=imported.mode,
        version_of=known.version_of if known else "",
    )
    options, unread, unchecked = read_options(imported.options, matcher, sheet)
    stems = {stem(name): name for name in (*matcher.gear, *(weapon.name for weapon in weapons))}
    usual_prices = known.wargear_points if known else ()
    prices = usual_prices if imported.wargear_points is None else imported.wargear_points
    prices = tuple((stems.get(stem(name), name), points) for name, points in prices)
    sheet = replace(sheet, gear=tuple(matcher.gear), options=options, unchecked=unchecked, wargear_points=prices)
    return replace(sheet, gaps=tuple(dict.fromkeys((*gaps, *_gaps(sheet, imported))))), unread


def _core_name(key: str, name: str) -> str:
    """The rules know these two by their exact spelling."""
    if re.fullmatch(r"feel-no-pain-[2-6]", key):
        return f"Feel No Pain {key[-1]}+"
    return "Stealth" if key == "stealth" else name
