"""What the matchup page shows of a side's unit, and the choices that it offers for it."""

from collections import Counter
from dataclasses import dataclass

from webapp.catalogue.catalogue import Catalogue
from webapp.matchup.model import ATTACHED, Squad
from webapp.matchup.setup import Setup
from webapp.rules.codex import Faction
from webapp.rules.units.datasheet import Datasheet
from webapp.views.switches import PREFIX_OF


@dataclass(frozen=True)
class SquadView:
    prefix: str
    sheet: Datasheet
    said: Squad
    size: int
    left: int
    wounds: int
    """Of the model that is hurt first."""
    wargear: Counter[str]


@dataclass(frozen=True)
class UnitView:
    squads: list[SquadView]
    joiners: dict[str, list[Datasheet]]
    """Who may be attached, by role."""
    armies: list[Faction]
    """The chapters, or other armies, that it may be counted in."""
    points: int | None


def unit_view(catalogue: Catalogue, setup: Setup, name: str) -> UnitView | None:
    """None for plain profiles or an empty side."""
    side, resolved = setup.matchup.side(name), setup.sides.get(name)
    if resolved is None or side.plain:
        return None
    unit, wounds = resolved.army.unit, setup.wounds_of(name)
    squads = []
    for part in unit.parts:
        places = [place for place, model_group in enumerate(unit.model_groups) if model_group.part is part]
        model_groups = [unit.model_groups[place] for place in places]
        carried = Counter(item for model_group in model_groups for item in model_group.wargear * model_group.models)
        attached = part.role in ATTACHED
        prefix, said = (
            (f"{PREFIX_OF[name]}.{part.role}", getattr(side, part.role)) if attached else (PREFIX_OF[name], side)
        )
        squads.append(
            SquadView(
                prefix, part.sheet, said, part.size, sum(s.models for s in model_groups), wounds[places[0]], carried
            )
        )
    sheet, army = unit.parts[0].sheet, resolved.army.codex.faction
    leaders = catalogue.leaders(sheet.id, setup.matchup.edition)
    if army and army.parent:
        leaders = [each for each in leaders if each.faction == army.id or not catalogue.factions[each.faction].parent]
    joiners = {role: [each for each in leaders if (each.role or "leader") == role] for role in ATTACHED}
    for part in unit.parts[1:]:
        if part.sheet.id not in (each.id for each in joiners[part.role]):
            joiners[part.role].append(part.sheet)
    armies = [each for each in catalogue.factions.values() if sheet.faction in (each.id, each.parent) or each is army]
    costs = [part.sheet.cost(part.size) for part in unit.parts]
    return UnitView(squads, joiners, armies, None if None in costs else sum(filter(None, costs)))
