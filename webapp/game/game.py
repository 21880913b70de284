"""Two armies on the table: what is left of each unit, and the matchup of any two."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from webapp.armies.army import Army, FieldedUnit, codex_of, fielded, title_of, unfielded
from webapp.game.choices import is_mark, standing_picks, with_choice
from webapp.game.state import MAX_CP, GameState, StandingChoice, Survivors, check_length, read_choice
from webapp.matchup.calculator import Calculator
from webapp.matchup.editing import wargear_after_losses
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.model import ATTACHED, Attacker, Defender, Matchup, Squad, read_matchup
from webapp.matchup.setup import Setup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.units.datasheet import Datasheet

Phase = Literal["shooting", "fight"]

MAX_ARMY_WARGEAR = 1500
MAX_SQUAD_WARGEAR = 40
MAX_MODEL_WARGEAR = 6
"""A squad may have this many pieces for each model, and `MAX_SQUAD_WARGEAR` more. Handing them out is quadratic."""

_STEP = re.compile(r"(models|wounds)\.([01])\.([0-9]{1,2})\.(-?1)")
_CP = re.compile(r"cp\.([01])\.(-?[0-9]{1,2})")
_WHOLE_UNIT = re.compile(r"(destroy|restore)\.([01])\.([0-9]{1,2})")


@dataclass(frozen=True, eq=False)
class Member:
    """One datasheet of a unit, as the list has it."""

    key: tuple[int, int]
    """Its player, and its place in the list."""
    sheet: Datasheet
    squad: Squad
    points: int
    _wargear_by_models: dict[int, dict[str, int] | None] = field(default_factory=dict, init=False)

    @property
    def wargear_count(self) -> int:
        return sum((self.squad.wargear or {}).values())

    @property
    def models(self) -> int:
        return self.squad.models_left or self.squad.size or self.sheet.sizes[0]

    def fields(self, survivors: Survivors) -> dict[str, Any]:
        fields = {**self.squad.model_dump(exclude_defaults=True), "wounds_lost": survivors.wounds_lost}
        if survivors.models < self.models:
            if survivors.models not in self._wargear_by_models:
                self._wargear_by_models[survivors.models] = wargear_after_losses(
                    self.sheet, self.squad, survivors.models
                )
            fields.update(models_left=survivors.models, wargear=self._wargear_by_models[survivors.models])
        return fields


@dataclass(frozen=True, eq=False)
class GameUnit:
    """A unit with its leaders."""

    player: int
    listed: FieldedUnit
    members: tuple[Member, ...]

    @property
    def id(self) -> str:
        return f"{self.player}.{self.listed.place}"

    @property
    def label(self) -> str:
        return self.listed.label


class Player:
    def __init__(self, calculator: Calculator, number: int, army: Army) -> None:
        self._catalogue, self.number, self.army = calculator.catalogue, number, army
        self.title = title_of(self._catalogue, army)
        codex = codex_of(self._catalogue, army)
        self.picks = standing_picks(codex, army.detachments)
        self.retired = {key for key, pick in self.picks.items() if codex.is_retired(pick.rule)}
        self.units = [self._unit(listed) for listed in fielded(self._catalogue, army)]
        self._check_wargear([member for unit in self.units for member in unit.members])

    def _check_wargear(self, members: list[Member]) -> None:
        counts = [(m.sheet.title, m.wargear_count, MAX_SQUAD_WARGEAR + MAX_MODEL_WARGEAR * m.models) for m in members]
        for name, count, limit in (*counts, ("The army", sum(count for _, count, _ in counts), MAX_ARMY_WARGEAR)):
            if count > limit:
                problem = f"{name} has {count:,} pieces of wargear, and a game allows it {limit:,}."
                raise BadInput((), f"{problem} Edit the list of {self.title}.")

    def _unit(self, listed: FieldedUnit) -> GameUnit:
        members = []
        for role, place in listed.places.items():
            given = listed.side.get(role) if role in ATTACHED else listed.side
            squad = Squad.model_validate(
                {key: each for key, each in (given or {}).items() if key in Squad.model_fields}
            )
            sheet = self._catalogue.datasheet(squad.unit or "", self.army.edition)
            points = self.army.units[place].points or sheet.cost(squad.size or sheet.sizes[0]) or 0
            members.append(Member((self.number, place), sheet, squad, points))
        return GameUnit(self.number, listed, tuple(members))

    @cached_property
    def missing(self) -> list[str]:
        """The list's entries that have no datasheet."""
        return [unit.name for unit in unfielded(self._catalogue, self.army)]


def check_editions(armies: Sequence[Army]) -> None:
    if armies[0].edition != armies[1].edition:
        editions = " and ".join(f"{army.edition}th" for army in armies)
        raise BadInput((), f"These armies are of {editions} edition. Open one of them and change its edition.")


class Game:
    """Player 0 holds the phone. Use one per request."""

    def __init__(self, calculator: Calculator, armies: Sequence[Army], state: GameState) -> None:
        self.calculator, self.edition = calculator, armies[0].edition
        check_editions(armies)
        self.players = [Player(calculator, number, army) for number, army in enumerate(armies)]
        self.units = {unit.id: unit for player in self.players for unit in player.units}
        self._members = {member.key: (unit, member) for unit in self.units.values() for member in unit.members}
        self._sides: dict[object, Attacker | Defender] = {}
        self._equal_sides: dict[object, Attacker | Defender] = {}
        self.notices: list[str] = []
        self.state = replace(state, survivors={}, choices=())
        self._keep_valid(state)

    def _keep_valid(self, state: GameState) -> None:
        """Takes the losses and choices that fit these armies, and adds a notice for each that does not."""
        fitting = {
            key: survivors
            for key, survivors in state.survivors.items()
            if key in self._members and survivors.models <= self._members[key][1].models
        }
        self.state = replace(self.state, survivors=fitting)
        for key, survivors in state.survivors.items():
            if key not in fitting or (
                survivors.wounds_lost and survivors.wounds_lost >= self.wounds(self._members[key][1])
            ):
                fitting.pop(key, None)
                self.notices.append(f"The link’s losses for entry {key[1] + 1} do not fit the list, and were left out.")
        for each in state.choices:
            if self._is_offered(each):
                self._choose(each)
            else:
                self.notices.append(f"The link’s choice “{shortened(each.pick)}” does not fit, and was left out.")

    def _is_offered(self, choice: StandingChoice) -> bool:
        pick = self.players[choice.player].picks.get(choice.pick)
        if not pick or is_mark(pick.rule) != choice.mark:
            return False
        return (
            not choice.mark if choice.place is None else f"{choice.player ^ choice.mark}.{choice.place}" in self.units
        )

    def _choose(self, choice: StandingChoice) -> None:
        choices = with_choice(self.state.choices, choice, self.players[choice.player].picks)
        self.state = replace(self.state, choices=choices)

    def survivors(self, member: Member) -> Survivors:
        return self.state.survivors.get(member.key, Survivors(member.models))

    def living(self, unit: GameUnit) -> list[Member]:
        return [member for member in unit.members if self.survivors(member).models]

    def living_units(self, player: int) -> list[GameUnit]:
        return [unit for unit in self.players[player].units if self.living(unit)]

    def _fields(self, unit: GameUnit, unhurt: bool = False) -> dict[str, Any]:
        """The unit as one side of a matchup. Once the bodyguard is dead, the first living character is the unit."""
        roles = dict(zip(unit.members, unit.listed.places, strict=True))
        fields = {key: value for key, value in unit.listed.side.items() if key in ("faction", "detachments")}
        for number, member in enumerate(self.living(unit)):
            survivors = self.survivors(member)
            squad = member.fields(Survivors(survivors.models) if unhurt else survivors)
            fields.update({roles[member]: squad} if number else squad)
        return fields

    def _as_defender(self, unit: GameUnit) -> Setup:
        return self.calculator.prepare(read_matchup({"edition": self.edition, "defender": self._fields(unit, True)}))

    def wounds(self, member: Member) -> int:
        """The Wounds characteristic, with modifiers, of the model that is hurt next. 0 if all are dead."""
        unit = self._members[member.key][0]
        if member not in (living := self.living(unit)):
            return 0
        setup = self._as_defender(unit)
        resolved = setup.sides["defender"].army.unit
        part = resolved.parts[living.index(member)]
        groups = zip(resolved.model_groups, setup.wounds_of("defender"), strict=True)
        return next(wounds for group, wounds in groups if group.part is part)

    def notes(self, unit: GameUnit) -> list[str]:
        """Warnings for the player, where the calculated unit differs from the one on the table."""
        notes, living = list(unit.listed.notes), self.living(unit)
        if living and living[0] is not unit.members[0]:
            name = living[0].sheet.title
            if len(living) > 1:
                notes.append(f"With the bodyguard dead, {name} counts as the other character’s bodyguard.")
            notes.append(
                f"With the bodyguard dead, {name} counts as a unit of its own that leads nobody."
                + " Abilities that it keeps from leading (19.04) are not counted." * (self.edition == 11)
            )
        return notes

    def offered_picks(self, player: int) -> list[Pick]:
        """A retired rule is shown only while it is on, so that it can be turned off."""
        owner, on = self.players[player], {each.pick for each in self.state.choices}
        return [pick for key, pick in owner.picks.items() if key not in owner.retired or key in on]

    def unit_picks(self, unit: GameUnit) -> list[Pick]:
        """The standing choices that can be made for this unit alone."""
        if not self.living(unit):
            return []
        side = self._as_defender(unit).sides["defender"].selection.side
        picks = self.offered_picks(unit.player)
        return [pick for pick in picks if not is_mark(pick.rule) and side.fits(pick.rule.who)]

    def _limited_rules(self, unit: GameUnit, ids: Iterable[str]) -> set[Rule]:
        """The rules that these option ids belong to, leaving out those that allow any number of options."""
        picks = filter(None, map(self.players[unit.player].picks.get, ids))
        return {pick.rule for pick in picks if pick.option and pick.rule.entry.pick != "any"}

    def _active_choices(self, unit: GameUnit, enemy: GameUnit) -> tuple[str, ...]:
        """The ids that are on for this unit. Its own option, or the one in its list, overrides the army-wide one."""
        picks = self.players[unit.player].picks
        choices = [each for each in self.state.choices if each.player == unit.player]
        if not choices:
            return ()
        own = [each.pick for each in choices if each.place == (enemy if each.mark else unit).listed.place]
        listed = [each for member in self.living(unit) for each in member.squad.rules]
        overruled = self._limited_rules(unit, (*own, *listed))
        army_wide = [each.pick for each in choices if each.place is None and picks[each.pick].rule not in overruled]
        return tuple(dict.fromkeys((*army_wide, *own)))

    def _side(self, name: str, unit: GameUnit, enemy: GameUnit, phase: Phase) -> Attacker | Defender:
        """Builds the attacker or defender. Equal sides share one object, so the calculator prepares each once."""
        picks = self._active_choices(unit, enemy)
        key = name, unit, picks, phase
        if key not in self._sides:
            fields = self._fields(unit)
            if limited := self._limited_rules(unit, picks):
                for squad in (fields, *(fields[role] for role in ATTACHED if role in fields)):
                    listed = squad.get("rules", ())
                    squad["rules"] = [each for each in listed if not limited & self._limited_rules(unit, [each])]

            def with_rules(rules: Sequence[str]) -> Matchup:
                side = {**fields, "rules": [*fields.get("rules", ()), *rules]}
                return read_matchup({"edition": self.edition, "phase": phase, name: side})

            matchup = with_rules(picks)
            if picks:
                refused = {pick.id for pick in self.calculator.prepare(matchup).sides[name].selection.refused}
                matchup = with_rules([pick for pick in picks if pick not in refused])
            side = matchup.side(name)
            self._sides[key] = self._equal_sides.setdefault((name, side.model_dump_json()), side)
        return self._sides[key]

    def setup(self, attacker: GameUnit, defender: GameUnit, phase: Phase, situation: tuple[str, ...] = ()) -> Setup:
        """An ordinary matchup of the two units, with the game's losses and choices written in. Raises BadInput."""
        if attacker.player == defender.player:
            raise BadInput((), "A matchup needs one unit of each army.")
        if dead := next((unit for unit in (attacker, defender) if not self.living(unit)), None):
            raise BadInput((), f"{dead.label} has been destroyed.")
        sides = {
            "attacker": self._side("attacker", attacker, defender, phase),
            "defender": self._side("defender", defender, attacker, phase),
        }
        fields = {"edition": self.edition, "phase": phase, "situation": situation, **sides}
        return self.calculator.prepare(_BLANK.model_copy(update=fields))

    def _set(self, member: Member, survivors: Survivors) -> None:
        losses = {**self.state.survivors, member.key: survivors}
        if survivors == Survivors(member.models):
            del losses[member.key]
        self.state = replace(self.state, survivors=losses)

    def _step_wounds(self, member: Member, by: int) -> None:
        """Losing the last wound kills a model. Healing an unhurt unit brings one back with 1 wound."""
        models, wounds_lost = self.survivors(member)
        if models and 0 <= wounds_lost - by < self.wounds(member):
            self._set(member, Survivors(models, wounds_lost - by))
        elif 0 <= models + by <= member.models:
            self._set(member, Survivors(models + by))
            if by > 0:
                self._set(member, Survivors(models + 1, self.wounds(member) - 1))

    def play(self, move: str) -> None:
        """Changes `state`. Raises BadInput, and then changes nothing."""
        before = self.state
        self._sides.clear()
        if (found := _STEP.fullmatch(move)) and (key := (int(found[2]), int(found[3]))) in self._members:
            member, by = self._members[key][1], int(found[4])
            if found[1] == "wounds":
                self._step_wounds(member, by)
            elif 0 <= (models := self.survivors(member).models + by) <= member.models:
                self._set(member, Survivors(models))
        elif (found := _WHOLE_UNIT.fullmatch(move)) and (unit := self.units.get(f"{found[2]}.{found[3]}")):
            for member in unit.members:
                self._set(member, Survivors(member.models if found[1] == "restore" else 0))
        elif found := _CP.fullmatch(move):
            player = int(found[1])
            count = max(0, min(MAX_CP, before.cp.get(player, 0) + int(found[2])))
            self.state = replace(before, cp={**before.cp, player: count})
        elif (choice := read_choice(move)) and choice in before.choices:
            self.state = replace(before, choices=tuple(each for each in before.choices if each != choice))
        elif choice and self._is_offered(choice):
            self._choose(choice)
        elif move == "reset":
            self.state = GameState()
        else:
            raise BadInput(("do",), f"“{shortened(move)}” is not a move in this game.")
        try:
            check_length(str(self.state))
        except BadInput:
            self.state = before
            raise


_BLANK = Matchup()
