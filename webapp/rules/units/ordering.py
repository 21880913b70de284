"""The names by which players give an order to their models and weapons (04.03, 05.03)."""

from collections import Counter
from collections.abc import Sequence

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Weapon
from webapp.rules.units.unit import ModelGroup, Unit


def group_name(model_group: ModelGroup) -> str:
    """The model's name, with any wargear beyond its usual. It stays the same as other models die."""
    extra = Counter(model_group.wargear) - Counter(map(slug, model_group.kind.wargear))
    gear = " and ".join(model_group.part.sheet.wargear_names.get(item, item) for item in extra)
    return f"{model_group.kind.name} with {gear}" if gear else model_group.kind.name


def _place(name: str, order: Sequence[str]) -> int:
    return order.index(name) if name in order else len(order)


def groups_in_order(unit: Unit, order: Sequence[str]) -> list[int]:
    """The indices of the living model groups: those named first, and the rest as listed."""
    places = [place for place, model_group in enumerate(unit.model_groups) if model_group.models]
    return sorted(places, key=lambda at: _place(slug(group_name(unit.model_groups[at])), order)) if order else places


def weapons_in_order(unit: Unit, order: Sequence[str]) -> list[Weapon]:
    """Those named first, and the rest as listed."""
    weapons = [weapon for part in unit.parts for weapon in part.sheet.weapons]
    return sorted(weapons, key=lambda weapon: _place(weapon.id, order)) if order else weapons
