"""What a datasheet says, without the spelling, order and grouping in which sources differ."""

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import default_models, wargear_counts


def facts_of(sheet: Datasheet) -> dict[str, object]:
    """Equal for two printings of one datasheet."""
    carried = wargear_counts(default_models(sheet, sheet.sizes[0]))
    own_name = {sheet.slug, *map(slug, sheet.name.split())}
    return {
        "models": {(m.toughness, m.wounds, m.leadership, m.control, m.move, m.defences) for m in sheet.models},
        "weapons": {
            (weapon.id, p.range, p.attacks, p.skill, p.strength, p.ap, p.damage, frozenset(p.abilities))
            for weapon in sheet.weapons
            for p in weapon.profiles
        },
        "default wargear": {item: count for item, count in carried.items() if item in sheet.weapon_by_id},
        "sizes": (sheet.sizes[0], sheet.sizes[-1]),
        "keywords": frozenset().union(*sheet.keywords_of.values(), map(slug, sheet.keywords)) - own_name,
        "core abilities": set(map(slug, sheet.core)),
        "damaged": sheet.damaged and sheet.damaged.wounds,
        "points": set(sheet.points),
        "leads": set(sheet.leads),
        "transport": sheet.transport,
        "mode": sheet.mode,
    }
