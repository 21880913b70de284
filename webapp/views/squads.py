"""What the matchup page shows of a side's unit, and the choices that it offers for it."""

from collections import Counter
from dataclasses import dataclass

from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.model import ATTACHED, Attacker, Squad
from webapp.matchup.setup import Setup
from webapp.matchup.squad_edits import possible_living
from webapp.rules.codex import Faction
from webapp.rules.units.datasheet import Datasheet, ModelType, Weapon
from webapp.rules.units.firing_deck import deck_size, deck_weapons
from webapp.rules.units.loadout import default_models, model_counts, wargear_counts


@dataclass(frozen=True)
class SquadView:
    prefix: str
    sheet: Datasheet
    said: Squad
    """Its fields in the matchup."""
    size: int
    left: int
    wounds: int
    """Of the model that is hurt first."""
    wargear: Counter[str]
    living: Counter[str]

    @property
    def possible_living(self) -> dict[ModelType, range]:
        return possible_living(default_models(self.sheet, self.size), self.left)

    @property
    def model_counts(self) -> list[int]:
        """What Models left offers: any losses, and then the larger legal sizes."""
        return [*range(1, self.size), *(size for size in self.sheet.sizes if size >= self.size)]


@dataclass(frozen=True)
class FiringDeckView:
    size: int
    candidates: list[tuple[str, str]]
    """The id and name of each unit that is offered as a passenger."""
    passengers: list[tuple[str, list[tuple[Weapon, int]]]]
    """Each one's id, and how many are fired of each gun that it can have."""


@dataclass(frozen=True)
class UnitView:
    squads: list[SquadView]
    joiners: dict[str, list[Datasheet]]
    """Who may be attached, by role."""
    armies: list[Faction]
    """The chapters, or other armies, that it may be counted in."""
    points: int | None
    deck: FiringDeckView | None


def _deck_view(
    catalogue: Catalogue, attacker: Attacker, sheet: Datasheet, army: Faction, edition: int
) -> FiringDeckView:
    aboard = [(catalogue.datasheet(each.unit, edition), each.weapons or {}) for each in attacker.passengers]
    fielded = (each for each in catalogue.every_datasheet(edition) if each.faction in (army.id, army.family))
    infantry = [each for each in fielded if "Infantry" in each.keywords and each.mode in ("", sheet.mode)]
    names = {each.id: each.title for each in (*filter(deck_weapons, infantry), *(each for each, _ in aboard))}
    return FiringDeckView(
        deck_size(sheet),
        sorted(names.items(), key=lambda pair: pair[1]),
        [(each.id, [(gun, fired.get(item, 0)) for item, gun in deck_weapons(each).items()]) for each, fired in aboard],
    )


def unit_line(setup: Setup, name: str) -> str:
    """Its models, or a lone model's wounds, and the defences of the model that is hit first."""
    unit, matchup = setup.sides[name].army.unit, setup.matchup
    first, wounds = unit.model_groups[0], setup.wounds_of(name)[0]
    if name == "attacker" and matchup.attacker.plain:
        return f"{unit.models} weapon{'s' * (unit.models > 1)}"
    kind, lost = first.kind, sum(group.lost for group in unit.model_groups)
    by_phase = kind.invuln_melee if setup.setting.melee else kind.invuln_ranged
    invuln = min(filter(None, (kind.invuln, by_phase)), default=None)
    defences = f"T{kind.toughness} {kind.save}+{f' {invuln}++' if invuln else ''}"
    if unit.size == 1:
        return f"{wounds - lost} of {wounds} W · {defences}" if lost else f"{defences} W{wounds}"
    models = f"{unit.models}/{unit.size}" if unit.models < unit.size else unit.models
    return f"{models} × {defences} W{wounds}{f' −{lost}' if lost else ''}"


def unit_view(catalogue: Catalogue, setup: Setup, name: str) -> UnitView | None:
    """None for plain profiles or an empty side."""
    side, resolved = setup.matchup.side(name), setup.sides.get(name)
    if resolved is None or side.plain:
        return None
    unit, wounds = resolved.army.unit, setup.wounds_of(name)
    squads = []
    for part in unit.parts:
        first = next(place for place, model_group in enumerate(unit.model_groups) if model_group.part is part)
        attached, models = part.role in ATTACHED, unit.models_of(part)
        prefix = f"{name[0]}.{part.role}" if attached else name[0]
        fields = getattr(side, part.role) if attached else side
        # Looked up again, since a transport's part also lists its passengers' guns.
        sheet = catalogue.datasheet(part.sheet.id, setup.matchup.edition)
        counts = wargear_counts(models), model_counts(models)
        squads.append(SquadView(prefix, sheet, fields, part.size, len(models), wounds[first], *counts))
    sheet, army = unit.parts[0].sheet, resolved.army.codex.faction
    leaders = catalogue.leaders(sheet.id, setup.matchup.edition)
    if army and army.parent:
        leaders = [each for each in leaders if each.faction == army.id or not catalogue.factions[each.faction].parent]
    joiners = {role: [each for each in leaders if (each.role or "leader") == role] for role in ATTACHED}
    for part in unit.parts[1:]:
        if part.sheet.id not in (each.id for each in joiners[part.role]):
            joiners[part.role].append(part.sheet)
    armies = [each for each in catalogue.factions.values() if sheet.faction in (each.id, each.parent) or each is army]
    deck = None
    if isinstance(side, Attacker) and army and deck_size(sheet):
        deck = _deck_view(catalogue, side, sheet, army, setup.matchup.edition)
    return UnitView(squads, joiners, armies, unit.points, deck)
