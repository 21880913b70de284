"""Builds a datasheet from an imported card. What it cannot place becomes one of the datasheet's gaps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Damaged, Datasheet, ModelType
from webapp.sources.importing.composition import Rank, hand_out, likeness, ranks_of
from webapp.sources.importing.export import Card
from webapp.sources.importing.options import read_options
from webapp.sources.importing.wargear import Armoury, number, stem, weapons_of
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


def _damaged(card: Card, known: Datasheet | None) -> Damaged | None:
    """In 11th it may be a core ability, Damaged X, with no wording."""
    core = (int(found[1]) for name in card.printed.core if (found := re.fullmatch(r"damaged-(\d+)", slug(name))))
    wounds, text = card.printed.damaged or next(core, None), card.damaged.lower()
    if not wounds:
        return None
    usual = Damaged(wounds) if not text or "subtract 1 from the hit roll" in text else Damaged(wounds, ())
    if not _USUAL_DAMAGE.sub("", text):
        return usual
    if known and known.damaged and known.damaged.wounds == wounds and known.damaged != Damaged(wounds):
        return known.damaged
    return Damaged(wounds, (), "Its Damaged bracket is not the usual −1 to hit.")


def _line_of(rank: Rank, ranks: Sequence[Rank], lines: Sequence[PrintedRow]) -> int:
    """A line that names no model is for the rank and file."""

    def fit(each: Rank, line: PrintedRow) -> float:
        return max(likeness(each.name, name) for name in (line.name, *re.split(r", | and ", line.name.lower())))

    places = range(len(lines))
    best = max(places, key=lambda place: fit(rank, lines[place]))
    others = [each for each in ranks if each.name != rank.name]
    free = [at for at in places if not any(fit(each, lines[at]) > max(69, fit(rank, lines[at])) for each in others)]
    if fit(rank, lines[best]) >= 70 and (best in free or not free):
        return best
    unnamed = [at for at in places if all(fit(each, lines[at]) < 100 for each in others)]
    followers = [at for at in places if fit(ranks[0], lines[at]) < 100]
    return max(free or unnamed or followers or places, key=lambda place: fit(rank, lines[place]))


def _labelled(label: str, ranks: Sequence[Rank], labels: Sequence[str]) -> set[str]:
    """The names of the models that a label such as “DARK APOSTLE ONLY” means."""
    if slug(label) == "other-models":
        taken = {name for each in labels if each != label for name in _labelled(each, ranks, ())}
        return {rank.name for rank in ranks} - taken
    names = re.sub(r"( models?)?( only)?\W*$", "", label.lower().strip("* ")).split(" and ")
    return {max(ranks, key=lambda rank: likeness(name, rank.name)).name for name in names}


def _characters(card: Card, ranks: Sequence[Rank], known: Datasheet | None) -> set[str]:
    if "character" not in map(slug, card.printed.keywords):
        return set()
    labels = [label for label, words in card.personal.items() if "character" in map(slug, words)]
    held = {stem(model.name) for model in known.models if model.character} if known else set()
    return (
        {name for label in labels for name in _labelled(label, ranks, list(card.personal))}
        or {rank.name for rank in ranks if stem(rank.name) in held}
        or {rank.name for rank in ranks if rank.hero}
        or {ranks[0].name}
    )


def _models(card: Card, ranks: Sequence[Rank], known: Datasheet | None) -> Iterator[ModelType]:
    printed, note = card.printed, slug(card.printed.invuln_note)
    characters = _characters(card, ranks, known)
    names = {stem(model.name): model.name for model in known.models} if known else {}
    excepted = _labelled(note.removeprefix("excluding-the-"), ranks, ()) if note.startswith("excluding") else set()
    if note.endswith("-only") and "against" not in note:
        excepted = {rank.name for rank in ranks} - _labelled(printed.invuln_note, ranks, ())
    for rank in ranks:
        place = _line_of(rank, ranks, printed.models)
        line = printed.models[place]
        invulns = card.invulns[place] if card.invulns else printed.invulns
        ranged, melee = (None, None) if rank.name in excepted else invulns
        if not {ranged, melee} <= {None, 2, 3, 4, 5, 6}:
            raise ValueError(f"the invulnerable save of {line.name} is not from 2+ to 6+")
        own = (
            words for label, words in card.personal.items() if rank.name in _labelled(label, ranks, [*card.personal])
        )
        always = max(ranged, melee) if ranged and melee else None
        yield ModelType(
            name=names.get(stem(rank.name), rank.name),
            toughness=number(line, "toughness", 1, 40),
            save=number(line, "save", 0, 7) or 7,
            wounds=number(line, "wounds", 1, 200),
            leadership=number(line, "leadership", 0, 12) or 7,
            move="-" if line.values["move"] == "-" else f"{line.values['move'].removesuffix('.0')}″",
            control=number(line, "control", 0, 99),
            invuln=always,
            invuln_ranged=ranged if ranged != always else None,
            invuln_melee=melee if melee != always else None,
            character=rank.name in characters,
            champion=rank is ranks[0] and len(ranks) > 1 and rank.most <= 2 <= sum(each.most for each in ranks[1:]),
            keywords=tuple(word for words in own for word in words if slug(word) != "character"),
        )


def _gaps(sheet: Datasheet, card: Card) -> Iterator[str]:
    yield from (f"The core ability {name}." for name in sheet.core if not _KNOWN_CORE.fullmatch(slug(name)))
    if not _USUAL_INVULN.fullmatch(slug(card.printed.invuln_note)):
        yield f"The note on its invulnerable save: {card.printed.invuln_note}"


def build_sheet(card: Card, known: Datasheet | None, known_gear: Sequence[str]) -> tuple[Datasheet, list[str]]:
    """The datasheet, without id, faction or source, and the options that were not understood.

    `known` is the catalogue's datasheet of that name, which lends its names. Raises ValueError for a wrong value.
    """
    printed = card.printed
    ranks = ranks_of(card.composition)
    if not ranks:
        raise ValueError("it has no unit composition")
    weapons = weapons_of(printed.weapons, known.weapons if known else ())
    listed = [text.worded.name for text in card.rules if text.worded.kind == "wargear"]
    armoury = Armoury(weapons, listed, [*known_gear, *(known.gear if known else ())])
    gaps = [f"The default wargear of “{who}”, which matches no model." for who in hand_out(ranks, printed.kits)]
    models = []
    for rank, model in zip(ranks, _models(card, ranks, known), strict=True):
        found = [(item, armoury.find(item) or armoury.guess(item)) for item in rank.items or ()]
        wargear = tuple(name for _, names in found for name in names or ())
        lacking = [f"“{item}”, for which the source has no profile or rule." for item, names in found if not names]
        if rank.items is None and weapons:
            lacking.append(f"The default wargear of {model.name}, which the source does not give.")
        usual = next((each.wargear for each in known.models if each.name == model.name), ()) if known else ()
        if lacking and len(usual) > len(wargear) and {*usual} <= {*armoury.gear, *(each.name for each in weapons)}:
            wargear, lacking = usual, []
        models.append(replace(model, wargear=wargear))
        gaps += lacking
    core = {slug(name): name for name in printed.core if not slug(name).startswith("damaged")}
    # Wahapedia prints the keywords that a unit has only in some army as if it always had them.
    sometimes = {slug(word) for _, word in known.gains} - set(map(slug, known.keywords)) if known else set()
    # Rules know a keyword by one spelling, and sources differ on plurals such as Jump Packs.
    spelt = {stem(word): word for word in known.keywords} if known else {}
    keywords = [word for word in dict.fromkeys(printed.keywords) if slug(word) not in sometimes]
    sheet = Datasheet(
        id="",
        name=known.name if known else printed.name,
        models=tuple(models),
        compositions=tuple(zip(*(rank.spans for rank in ranks), strict=True)),
        keywords=tuple(spelt.get(stem(word), word) for word in keywords if word not in card.faction_keywords),
        faction_keywords=tuple(word for word in card.faction_keywords if word in keywords),
        weapons=weapons,
        renamed=known.renamed if known else (),
        points=card.points,
        core=tuple(_spelt(key, name) for key, name in core.items()),
        damaged=_damaged(card, known),
        role="support" if "support" in core else "leader" if "leader" in core or printed.leads else None,
        gains=known.gains if known else (),
        army_rules=card.army_rules,
        transport=next(map(int, re.findall(r"capacity of \D*(\d{1,3})\b", card.transport)), 0),
        mode=card.mode,
        version_of=known.version_of if known else "",
    )
    options, unread, unchecked = read_options(card.options, armoury, sheet)
    sheet = replace(sheet, gear=tuple(armoury.gear), options=options, unchecked=unchecked)
    return replace(sheet, gaps=tuple(dict.fromkeys((*gaps, *_gaps(sheet, card))))), unread


def _spelt(key: str, name: str) -> str:
    """The rules know these two by their exact spelling."""
    if re.fullmatch(r"feel-no-pain-[2-6]", key):
        return f"Feel No Pain {key[-1]}+"
    return "Stealth" if key == "stealth" else name
