"""A datasheet as the API gives it."""

from typing import Any

from webapp.catalogue.reference_index import printed_keywords
from webapp.rules.units.datasheet import Datasheet, ModelType, Profile, Weapon


def _model(model: ModelType) -> dict[str, Any]:
    stats = "name", "toughness", "save", "wounds", "invuln", "invuln_ranged", "invuln_melee", "leadership", "control"
    return {**{stat: getattr(model, stat) for stat in stats}, "move": model.move, "wargear": model.wargear}


def _profile(weapon: Weapon, profile: Profile) -> dict[str, Any]:
    return {
        "name": weapon.name,
        "profile": profile.name,
        "range": profile.range,
        "attacks": str(profile.attacks),
        "skill": profile.skill,
        "strength": str(profile.strength),
        "ap": profile.ap,
        "damage": str(profile.damage),
        "abilities": list(map(str, profile.abilities)),
    }


def datasheet_json(sheet: Datasheet) -> dict[str, Any]:
    return {
        "id": sheet.id,
        "name": sheet.title,
        "date": sheet.date,
        "mode": sheet.mode,
        "successors": sheet.successors,
        "keywords": printed_keywords(sheet),
        "faction_keywords": sheet.faction_keywords,
        "models": list(map(_model, sheet.models)),
        "sizes": sheet.sizes,
        "weapons": [_profile(weapon, profile) for weapon in sheet.weapons for profile in weapon.profiles],
        "points": [{"models": price.models, "cost": price.cost} for price in sheet.points if price.first == 1],
        "core": sheet.core,
        "abilities": sheet.abilities,
        "leads": sheet.leads,
        "transport": sheet.transport,
    }
