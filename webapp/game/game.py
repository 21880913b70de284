"""Two armies on the table, and what the game knows of each unit."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from webapp.armies.army import Army
from webapp.engine.edition import EDITIONS
from webapp.game.players import GameUnit, Member, Player, army_field, check_editions
from webapp.game.state import GameState, Survivors
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.model import read_matchup
from webapp.matchup.setup import Setup
from webapp.rules.units.loadout import default_models, model_counts

Phase = Literal["shooting", "fight"]
PHASES: dict[str, tuple[Phase, ...]] = {"shooting": ("shooting",), "fight": ("fight",), "both": ("shooting", "fight")}


def new_state(armies: Sequence[tuple[str, Army]]) -> GameState:
    """From the id and the list of each army. The second may join later."""
    both = [*armies, ("", Army(edition=armies[0][1].edition))][:2]
    return GameState({f"army.{player}": army_field(*each) for player, each in enumerate(both)})


class Game:
    """Use one per request. `moves.play` changes it, and `setups.setup` gives the matchup of two units."""

    def __init__(self, calculator: Calculator, state: GameState) -> None:
        self.calculator, self.state = calculator, state
        self.cache: dict[object, Any] = {}
        """Its keys hold all that their values depend on, so that a move need not clear it."""
        self.field_armies()

    def field_armies(self) -> None:
        """Reads the lists from the state."""
        self.players = [Player(self.calculator.catalogue, n, self.state.fields[f"army.{n}"]) for n in (0, 1)]
        check_editions([player.army for player in self.players])
        self.edition = EDITIONS[self.players[0].army.edition]
        self.units = {unit.id: unit for player in self.players for unit in player.units}
        self.members = {member.id: member for unit in self.units.values() for member in unit.members}
        self.unit_of = {member: unit for unit in self.units.values() for member in unit.members}
        self.cache.clear()

    def unit(self, unit_id: str) -> GameUnit:
        """Raises BadInput."""
        if unit_id not in self.units:
            raise BadInput((), f"The game has no unit “{shortened(unit_id)}”.")
        return self.units[unit_id]

    def survivors(self, member: Member) -> Survivors:
        left = self.state.survivors(member.id)
        # New data may have made the squad smaller, or changed its wargear or its types of model.
        if left is None or left.models > member.models:
            return Survivors(member.models)
        known = all(item in member.sheet.wargear_names for item, _ in left.wargear or ())
        if left.living and known:
            known = Counter(dict(left.living)) <= model_counts(default_models(member.sheet, member.size))
        return left if known else Survivors(*left[:2])

    def set_survivors(self, member: Member, left: Survivors) -> None:
        self.state.set_survivors(member.id, None if left[:2] == (member.models, 0) else left)

    def living(self, unit: GameUnit) -> list[Member]:
        return [member for member in unit.members if self.survivors(member).models]

    def living_units(self, player: int) -> list[GameUnit]:
        return [unit for unit in self.players[player].units if self.living(unit)]

    def on_table(self, player: int) -> list[GameUnit]:
        """The living units that are neither in reserve nor embarked."""
        units = self.living_units(player)
        return [unit for unit in units if "reserve" not in self.states(unit) and not self.transport(unit)]

    def name(self, unit: GameUnit) -> str:
        """Its short name, which is its leader's once the bodyguard is dead."""
        living = self.living(unit)
        return living[0].name if living and living[0] is not unit.members[0] else unit.name

    def titles(self, unit: GameUnit) -> list[str]:
        """The full names of its living members."""
        living = self.living(unit) or unit.members
        return [unit.listed.name if member is unit.members[0] else member.sheet.title for member in living]

    def label(self, unit: GameUnit) -> str:
        return " + ".join(self.titles(unit))

    def states(self, unit: GameUnit) -> list[str]:
        """Those that the game has been told, by their names in `unit_states.LABELS`. A fight makes it engaged."""
        told = list(self.state.under(f"state.{unit.id}."))
        return told + ["engaged"] * ("engaged" not in told and bool(self.engaged_with(unit)))

    def engaged_with(self, unit: GameUnit) -> list[GameUnit]:
        """The living enemies that it is known to be fighting."""
        if not (fights := self.state.fights_of(unit.id)) or not self.living(unit):
            return []
        return [enemy for enemy in self.living_units(1 - unit.player) if enemy.id in fights]

    def has_acted(self, unit: GameUnit, phase: str) -> bool:
        """Whether it has shot, or has fought, in this turn."""
        return f"acted.{unit.id}.{phase}" in self.state.fields

    def transport(self, unit: GameUnit) -> GameUnit | None:
        found = self.units.get(self.state.fields.get(f"embarked.{unit.id}", ""))
        return found if found and self.living(found) else None

    def passengers(self, transport: GameUnit) -> list[GameUnit]:
        return [unit for unit in self.living_units(transport.player) if self.transport(unit) is transport]

    def fields(self, unit: GameUnit, left: Sequence[Survivors] | None = None) -> dict[str, Any]:
        """The unit's models as one side of a matchup. Once the bodyguard is dead, a character is the unit."""
        fields = {key: value for key, value in unit.listed.side.items() if key in ("faction", "detachments")}
        left = left or [self.survivors(member) for member in unit.members]
        for member, role, survivors in zip(unit.members, unit.listed.places, left, strict=True):
            if survivors.models:
                squad = member.squad_of(survivors).model_dump(exclude_defaults=True)
                fields.update({role: squad} if "unit" in fields else squad)
        return fields

    def alone(self, unit: GameUnit, whole: bool = False) -> Setup:
        """The living models, unhurt, as a defender with no enemy. `whole`, or a destroyed unit, gives all of them."""
        left = tuple(self.survivors(member)._replace(wounds_lost=0) for member in unit.members)
        if whole or not self.living(unit):
            left = tuple(Survivors(member.models) for member in unit.members)
        if (unit, left) not in self.cache:
            matchup = read_matchup({"edition": self.edition.number, "defender": self.fields(unit, left)})
            self.cache[unit, left] = self.calculator.prepare(matchup)
        found: Setup = self.cache[unit, left]
        return found

    def model_wounds(self, member: Member, whole: bool = False) -> list[int]:
        """The Wounds characteristic, with modifiers, of each living model, first casualty first."""
        unit = self.unit_of[member]
        members = unit.members if whole else self.living(unit)
        if member not in members:
            return []
        setup = self.alone(unit, whole)
        resolved = setup.sides["defender"].army.unit
        part = resolved.parts[members.index(member)]
        groups = zip(resolved.model_groups, setup.wounds_of("defender"), strict=True)
        return [wounds for group, wounds in groups if group.part is part for _ in range(group.models)]

    def wounds(self, member: Member) -> int:
        """The Wounds of the model that is hurt next. 0 if all are dead."""
        return next(iter(self.model_wounds(member)), 0)

    def wounds_left_of(self, member: Member) -> list[int]:
        """For each living model, first casualty first."""
        wounds = self.model_wounds(member)
        return [max(1, each - self.survivors(member).wounds_lost) for each in wounds[:1]] + wounds[1:]

    def wounds_left(self, unit: GameUnit) -> list[int]:
        return [wounds for member in unit.members for wounds in self.wounds_left_of(member)]

    def starting_wounds(self, unit: GameUnit) -> int:
        return sum(sum(self.model_wounds(member, whole=True)) for member in unit.members)

    def notes(self, unit: GameUnit) -> list[str]:
        """Warnings for the player, where the calculated unit differs from the one on the table."""
        notes, living = list(unit.listed.notes), self.living(unit)
        if living and living[0] is not unit.members[0]:
            name = living[0].sheet.title
            if len(living) > 1:
                notes.append(f"With the bodyguard dead, {name} counts as the other character’s bodyguard.")
            notes.append(
                f"With the bodyguard dead, {name} counts as a unit of its own that leads nobody."
                + " Abilities that it keeps from leading (19.04) are not counted." * (self.edition.number == 11)
            )
        return notes
