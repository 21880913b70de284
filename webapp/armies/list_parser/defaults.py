"""Completes a unit's wargear from its datasheet, since some exports name only what the player chose."""

from collections import Counter
from collections.abc import Sequence

from webapp.armies.list_parser.words import key_of
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet, ModelType


def default_wargear(models: Sequence[ModelType]) -> Counter[str]:
    return Counter(slug(name) for model in models for name in model.wargear)


def _is_melee(sheet: Datasheet, item: str) -> bool | None:
    """None for wargear that is no weapon."""
    weapon = sheet.weapon_by_id.get(item)
    return weapon.profiles[0].melee if weapon else None


def most_of(sheet: Datasheet, models: Sequence[ModelType], item: str) -> int:
    """How many the unit has if every model that may take the item does so."""
    most = 0
    for option in sheet.options:
        bearers = sum(model.name == option.model for model in models) or len(models)
        if option.per_models:
            bearers = min(bearers, len(models) // option.per_models * (option.most or 1))
        elif option.most:
            bearers = min(bearers, option.most)
        copies = (list(map(slug, choice)).count(item) for choice in option.choices)
        most += bearers * min(filter(None, copies), default=0)
    return default_wargear(models)[item] or (min(most, len(models)) if len(models) > 1 else 1) or 1


def left_out(sheet: Datasheet, models: Sequence[ModelType], listed: Counter[str]) -> Counter[str]:
    """The default wargear that is neither listed nor replaced by something listed."""
    default = default_wargear(models)
    absent, extra = default - listed, listed - default
    swaps = [
        (Counter(map(slug, choice)), Counter(map(slug, option.replaces)))
        for option in (sheet.options if absent and extra else ())
        for choice in option.choices
    ]
    ways = Counter(item for taken, given_up in swaps for item in taken - given_up)

    def priority(swap: tuple[Counter[str], Counter[str]]) -> tuple[int, int, int]:
        """Larger swaps first. Then those with no alternative, so that a freer one does not use up what they replace."""
        taken, given_up = swap
        return -(given_up - taken).total(), min((ways[item] for item in taken - given_up), default=0), -taken.total()

    for taken, given_up in sorted(swaps, key=priority):
        gained, lost = taken - given_up, given_up - taken
        while gained and gained <= extra and lost <= absent:
            extra -= gained
            absent -= lost
    # A weapon that no option explains is taken to replace one of its own kind.
    for item, count in extra.items():
        alike = [each for each in absent.elements() if _is_melee(sheet, each) == _is_melee(sheet, item)]
        absent -= Counter(alike[:count])
    return absent


def is_abridged(sheet: Datasheet, size: int, listed: Counter[str], absent: Counter[str]) -> bool:
    """Whether the list plainly leaves wargear out. A smaller gap is more likely an option that the datasheet lacks."""
    melee = sum(count for item, count in listed.items() if _is_melee(sheet, item))
    return size == 1 or melee < size or any(item not in listed for item in absent)


def _successor(name: str, former: Datasheet, sheet: Datasheet, absent: Counter[str]) -> str | None:
    """For a weapon that a new codex took off the datasheet, the one new default weapon that stands in its place."""
    old = next((weapon.id for weapon in former.weapons if key_of(weapon.name) == key_of(name)), None)
    if old is None:
        return None
    melee = _is_melee(former, old)
    new = [each.id for each in sheet.weapons if each.id not in former.weapon_by_id and each.profiles[0].melee == melee]
    if old in default_wargear(former.models):
        new = [item for item in new if item in absent]
    return new[0] if len(new) == 1 and new[0] in absent else None


def successors(unknown: Counter[str], former: Datasheet, sheet: Datasheet, absent: Counter[str]) -> dict[str, str]:
    """The new weapon for each old name, where the unit lacks just as many of the new as it lists of the old."""
    found = {name: new for name in unknown if (new := _successor(name, former, sheet, absent))}
    return {
        name: new
        for name, new in found.items()
        if absent[new] in (unknown[name], sum(unknown[other] for other in found if found[other] == new))
    }
