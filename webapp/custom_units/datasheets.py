"""Builds a datasheet from a stored own unit, and an own unit as a copy of any datasheet."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from webapp.catalogue.catalogue import Catalogue
from webapp.custom_units.renaming import Renames, new_names
from webapp.custom_units.unit import OwnAbility, OwnModel, OwnPrice, OwnProfile, OwnUnit
from webapp.engine.dice import Dice
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.names import rule_slug, slug
from webapp.rules.units.abilities import printed_ability
from webapp.rules.units.datasheet import Damaged, Datasheet, ModelType, Price, Profile, Weapon
from webapp.rules.units.own import OwnDatasheet

_KNOWN_CORE_ABILITY = re.compile(
    r"deep-strike|fights-first|hover|infiltrators|leader|support|stealth|super-heavy-walker|feel-no-pain-[2-6]"
    r"|(?:deadly-demise|firing-deck|lone-operative|scouts)(?:-[\dd-]+)?"
)
UNKNOWN_ABILITY = "Woundroll does not know what it does. Edit the unit to give it notation lines"


def original_of(catalogue: Catalogue, unit_id: str, edition: int) -> tuple[Datasheet | None, list[Rule]]:
    """The catalogue's datasheet and its abilities. Falls back on the other edition, and is None if neither has it."""
    for each in (edition, 21 - edition) if unit_id else ():
        if unit_id in catalogue.units(each).by_id:
            sheet = catalogue.datasheet(unit_id, each)
            return sheet, catalogue.codex(sheet.faction, each).by_datasheet.get(sheet.slug, [])
    return None, []


def book_entry(catalogue: Catalogue, name: str, book: str, edition: int) -> RuleEntry | None:
    """The rule book's entry for a pasted ability, preferring one with the same wording. See `OwnAbility.book`."""
    faction, _, digest = book.partition(":")
    editions = (edition, 21 - edition) if faction in catalogue.factions and digest else ()
    rules = [pick.rule for each in editions for pick in catalogue.codex(faction, each).named(name) if not pick.option]
    found = min((rule for rule in rules if rule.datasheets), key=lambda rule: digest not in rule.digests, default=None)
    return found.entry.model_copy(update={"also": [], "retired": False}) if found else None


def _ability_rule(catalogue: Catalogue, unit: OwnUnit, ability: OwnAbility, renames: Renames, edition: int) -> Rule:
    """The rule for an ability that the player typed or pasted."""
    carried = {
        slug(name) for name in (*unit.gear, *(name for row in unit.weapons for name in (row.name, row.original_name)))
    }
    blank = RuleEntry(kind="wargear" if rule_slug(ability.name) in carried else "ability")
    if ability.lines:
        entry: RuleEntry | None = blank.model_copy(
            update={"effects": list(ability.lines), "optional": ability.optional}
        )
    else:
        entry = book_entry(catalogue, ability.name, ability.book, edition) or ability.read
    if entry:
        with suppress(ValueError):  # The notation may have changed since the unit was stored.
            kind = "ability" if ability.book and entry.kind == "ability" else blank.kind
            rule = Rule(unit.faction, unit.name, ability.name, entry.model_copy(update={"kind": kind}))
            renamed = renames.rule(rule)
            # The editor has already renamed what is in typed lines.
            rule = replace(rule, name=renamed.name) if ability.lines else renamed
            rule.check()
            return rule
    return Rule(unit.faction, unit.name, ability.name, blank.model_copy(update={"not_modelled": UNKNOWN_ABILITY}))


def _published_name(row: OwnModel | OwnProfile, published: Sequence[ModelType | Weapon]) -> str:
    """A name that the player made up and then changed brings no rules with it."""
    return row.original_name if any(slug(each.name) == slug(row.original_name) for each in published) else ""


def _models(unit: OwnUnit, original: Datasheet | None) -> Iterator[ModelType]:
    for row in unit.models:
        stats = row.model_dump(exclude={"fewest", "most", "original_name"})
        yield ModelType(**stats, published_name=_published_name(row, original.models if original else ()))


def _weapons(unit: OwnUnit, original: Datasheet | None) -> tuple[Weapon, ...]:
    rows = defaultdict(list)
    for row in unit.weapons:
        rows[slug(row.name)].append(row)

    def profile(row: OwnProfile) -> Profile:
        attacks, strength, damage = map(Dice.parse, (row.attacks, row.strength, row.damage))
        abilities = tuple(map(printed_ability, row.abilities))
        return Profile(attacks, strength, damage, row.ap, row.skill, row.range, abilities, row.profile)

    # A name that another weapon has taken over means that one.
    published = [weapon for weapon in original.weapons if weapon.id not in rows] if original else []
    return tuple(
        Weapon(each[0].name, tuple(map(profile, each)), _published_name(each[0], published)) for each in rows.values()
    )


def _model_count_ranges(sheet: Datasheet) -> tuple[tuple[int, int], ...]:
    """The fewest and most of each model, over all of the unit's compositions."""
    by_model = zip(*sheet.compositions, strict=True)
    return tuple((min(low for low, _ in ranges), max(high for _, high in ranges)) for ranges in by_model)


def _gaps(catalogue: Catalogue, unit: OwnUnit, copied: Datasheet | None, faction: str, edition: int) -> Iterator[str]:
    """What the page lists as not modelled."""
    given = copied.ability_slugs if copied else frozenset()
    for name in unit.core:
        if not _KNOWN_CORE_ABILITY.fullmatch(slug(name)) and slug(name) not in given:
            yield f"“{name}” is not a core ability that Woundroll knows."
    known = {rule.slug for rule in catalogue.codex(faction, edition).of_groups(["army"])}
    for name in unit.army:
        if rule_slug(name) not in known and slug(name) not in given:
            yield f"“{name}” is not an army rule of {catalogue.factions[faction].name} in {edition}th edition."
    if faction != unit.faction:
        yield "Its faction is no longer on this server, so its army rules are another's."
    yield from copied.gaps if copied else ()


def datasheet_of(catalogue: Catalogue, unit_id: str, unit: OwnUnit, edition: int) -> OwnDatasheet:
    original, rules = original_of(catalogue, unit.original, edition)
    copied = original if unit.copy_of_original else None
    faction = unit.faction if unit.faction in catalogue.factions else next(iter(catalogue.factions))
    # A copied ability that only the other edition has is rightly absent; one that neither has is not modelled.
    other = original_of(catalogue, unit.original, 21 - edition)[1]
    in_book = {rule.slug for rule in (*rules, *other) if copied}
    written = [each for each in unit.abilities if each.lines or not (each.copied and rule_slug(each.name) in in_book)]
    replaced = {*unit.dropped, *(rule_slug(each.name) for each in written)}
    weapons, ranges = _weapons(unit, original), tuple((model.fewest, model.most) for model in unit.models)
    carried = {*map(slug, unit.gear), *(weapon.id for weapon in weapons)}
    renames = Renames(
        new_names((row.original_name, row.name) for row in unit.weapons),
        new_names((row.original_name, row.name) for row in unit.models),
        frozenset(map(slug, unit.keywords)),
    )
    kept = {rule: renames.rule(rule) for rule in rules if copied and rule.slug not in replaced}
    options = [
        option
        for option in map(renames.option, original.options if original else ())
        if carried.issuperset(slug(name) for names in (option.replaces, *option.choices) for name in names)
    ]
    known_gap = copied.damaged.not_modelled if copied and copied.damaged else ""
    gap = (known_gap or "The bracket does more than its notation lines say") if unit.damaged_gap else ""
    return OwnDatasheet(
        id=unit_id,
        name=unit.name,
        models=tuple(_models(unit, original)),
        compositions=copied.compositions if copied and _model_count_ranges(copied) == ranges else (ranges,),
        faction=faction,
        keywords=unit.keywords,
        faction_keywords=unit.faction_keywords,
        weapons=weapons,
        gear=unit.gear,
        options=tuple(options),
        points=tuple(Price(**price.model_dump()) for price in unit.points),
        core=unit.core,
        abilities=(*unit.army, *(ability.name for ability in unit.abilities)),
        damaged=Damaged(unit.damaged, unit.damaged_lines, gap) if unit.damaged else None,
        role=unit.role,
        leads=original.leads if original else (),
        transport=copied.transport if copied else 0,
        gains=original.gains if original else (),
        gaps=tuple(_gaps(catalogue, unit, copied, faction, edition)),
        edition=copied.edition if copied and copied.edition > edition else edition,
        source="A player’s own",
        original=original,
        edited=unit.copy_of_original,
        inherited=tuple(rule for rule, renamed in kept.items() if renamed is rule),
        written=(
            *(renamed for rule, renamed in kept.items() if renamed is not rule),
            *(_ability_rule(catalogue, unit, ability, renames, edition) for ability in written),
        ),
    )


def copy_of(catalogue: Catalogue, sheet: Datasheet, edition: int) -> OwnUnit:
    rules = {rule.slug: rule for rule in original_of(catalogue, sheet.id, edition)[1]}
    # A datasheet's name is a keyword (02.01.01), which rules still ask for when the copy has another name.
    named = () if sheet.slug in map(slug, sheet.keywords) else (sheet.name,)
    return OwnUnit(
        name=sheet.name,
        faction=sheet.faction,
        edition=edition,
        original=sheet.id,
        copy_of_original=True,
        role=sheet.role,
        keywords=(*sheet.keywords, *named),
        faction_keywords=sheet.faction_keywords,
        core=sheet.core,
        army=tuple(name for name in sheet.abilities if rule_slug(name) not in rules),
        gear=sheet.gear,
        models=tuple(
            OwnModel(
                fewest=fewest,
                most=most,
                **{key: value for key, value in asdict(model).items() if key in OwnModel.model_fields},
            )
            for model, (fewest, most) in zip(sheet.models, _model_count_ranges(sheet), strict=True)
        ),
        weapons=tuple(
            OwnProfile(
                name=weapon.name,
                profile=each.name,
                range=each.range,
                attacks=str(each.attacks),
                skill=each.skill,
                strength=str(each.strength),
                ap=each.ap,
                damage=str(each.damage),
                abilities=tuple(map(str, each.abilities)),
            )
            for weapon in sheet.weapons
            for each in weapon.profiles
        ),
        points=tuple(OwnPrice(**asdict(price)) for price in sheet.points),
        abilities=tuple(
            OwnAbility(name=rule.name, copied=True) for rule in rules.values() if not rule.entry.retired or sheet.mode
        ),
        damaged=sheet.damaged.wounds if sheet.damaged else None,
        damaged_lines=sheet.damaged.effects if sheet.damaged else (),
        damaged_gap=bool(sheet.damaged and sheet.damaged.not_modelled),
    )
