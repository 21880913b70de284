"""The passengers whose guns an attacking transport fires through its Firing Deck."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Attacker, Passenger
from webapp.matchup.units import UnitModels, find_datasheet, wargear_id
from webapp.rules.codex import Faction
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.firing_deck import (
    PassengerWeapon,
    deck_size,
    deck_weapons,
    default_guns,
    places_taken,
    power,
    with_guns,
)
from webapp.rules.units.unit import Unit

MAX_GUNS = 60


def with_passengers(
    catalogue: Catalogue, unit: UnitModels, passengers: Sequence[Passenger], army: Faction, edition: int
) -> tuple[UnitModels, tuple[Passenger, ...]]:
    """The transport with their guns, and the passengers with ids for names. Those of one datasheet are merged."""
    (transport, *attached), (carrier, *others) = unit
    room = deck_size(transport.sheet)
    if not room:
        raise BadInput(("attacker", "passengers"), f"{transport.sheet.title} has no Firing Deck for passengers to use.")
    sheets: dict[str, Datasheet] = {}
    counts: dict[str, Counter[str]] = {}
    for place, passenger in enumerate(passengers):
        path = ("attacker", "passengers", place)
        sheet = find_datasheet(catalogue, passenger.unit, army, edition, path)
        if sheets.setdefault(sheet.slug, sheet).id != sheet.id:
            raise BadInput(path, f"Two different passengers are both named {sheet.title}.")
        chosen = counts.setdefault(sheet.slug, Counter())
        for name, count in (default_guns(sheet, room) if passenger.weapons is None else passenger.weapons).items():
            item = wargear_id(sheet, name, sheet.wargear_names, (*path, "weapons"))
            if item not in deck_weapons(sheet):
                message = f"A Firing Deck takes only ranged weapons without One Shot, not {sheet.wargear_names[item]}."
                raise BadInput((*path, "weapons", name), message)
            chosen[item] += count
            room -= count * places_taken(sheet)
        if sum(each.total() for each in counts.values()) > MAX_GUNS:
            raise BadInput(path, f"Passengers are limited to {MAX_GUNS} guns.")
    guns = {(sheets[name], item): n for name, chosen in counts.items() for item, n in sorted((+chosen).items())}
    armed = replace(transport, sheet=with_guns(transport.sheet, tuple(guns)))
    borrowed = zip(armed.sheet.weapons[len(transport.sheet.weapons) :], guns.values(), strict=True)
    wargear = tuple(sorted((*carrier.wargear, *(weapon.id for weapon, count in borrowed for _ in range(count)))))
    # Only one model of a unit of transports has these passengers.
    groups = [carrier._replace(wargear=wargear, models=1), carrier._replace(models=carrier.models - 1), *others]
    groups = [group._replace(part=armed) if group.part is transport else group for group in groups if group.models]
    said = tuple(Passenger(unit=sheets[name].id, weapons=dict(sorted((+n).items()))) for name, n in counts.items())
    return ((armed, *attached), tuple(groups)), said


def making_room(catalogue: Catalogue, before: Attacker, after: Attacker, edition: int) -> tuple[Passenger, ...]:
    """On a full Firing Deck, the guns that a player has just added take the place of the weakest others."""
    old = {each.unit: each.weapons or {} for each in before.passengers}
    new = {each.unit: dict(each.weapons or {}) for each in after.passengers}
    sheets = {unit: catalogue.datasheet(unit, edition) for unit in new}
    guns = [(unit, item) for unit, counts in new.items() for item, count in counts.items() for _ in range(count)]
    others = [(unit, item) for unit, item in guns if new[unit][item] <= old.get(unit, {}).get(item, 0)]
    over = sum(places_taken(sheets[unit]) for unit, _ in guns) - deck_size(
        catalogue.datasheet(after.unit or "", edition)
    )
    for unit, item in sorted(others, key=lambda gun: power(sheets[gun[0]].weapon_by_id[gun[1]])):
        if over > 0 and len(others) < len(guns):
            new[unit][item] -= 1
            over -= places_taken(sheets[unit])
    return tuple(Passenger(unit=unit, weapons=counts) for unit, counts in new.items())


def deck_problems(unit: Unit, edition: int) -> Iterator[str]:
    first = unit.model_groups[0]
    sheet = first.part.sheet
    weapons = map(sheet.weapon_by_id.get, first.wargear)
    taken = sum(weapon.places for weapon in weapons if isinstance(weapon, PassengerWeapon))
    if taken and taken > deck_size(sheet):
        yield f"{sheet.title} has Firing Deck {deck_size(sheet)}, and its passengers’ guns need {taken}."
    if taken and edition == 10 and slug("’Ard Case") in first.wargear:
        yield f"{sheet.title} has no Firing Deck with an ’Ard Case."
