"""Two armies on the table: what is left of each unit, and the matchup of any two."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from webapp.armies.army import Army, FieldedUnit, codex_of, fielded, title_of, unfielded
from webapp.game.choices import is_mark, standing_picks, with_choice
from webapp.game.state import MAX_CP, Chosen, GameState, Left, check_length, read_chosen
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
_WHOLE = re.compile(r"(destroy|restore)\.([01])\.([0-9]{1,2})")


@dataclass(frozen=True, eq=False)
class Member:
    """One datasheet of a unit, as the list has it."""

    key: tuple[int, int]
    """Its player, and its place in the list."""
    sheet: Datasheet
    squad: Squad
    points: int
    _carried: dict[int, dict[str, int] | None] = field(default_factory=dict, init=False)

    @property
    def pieces_of_wargear(self) -> int:
        return sum((self.squad.wargear or {}).values())

    @property
    def models(self) -> int:
        return self.squad.models_left or self.squad.size or self.sheet.sizes[0]

    def fields(self, left: Left) -> dict[str, Any]:
        fields = {**self.squad.model_dump(exclude_defaults=True), "wounds_lost": left.lost}
        if left.models < self.models:
            if left.models not in self._carried:
                self._carried[left.models] = wargear_after_losses(self.sheet, self.squad, left.models)
            fields.update(models_left=left.models, wargear=self._carried[left.models])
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
        self.pieces = [self._piece(listed) for listed in fielded(self._catalogue, army)]
        self._check_wargear([member for piece in self.pieces for member in piece.members])

    def _check_wargear(self, members: list[Member]) -> None:
        held = [(m.sheet.name, m.pieces_of_wargear, MAX_SQUAD_WARGEAR + MAX_MODEL_WARGEAR * m.models) for m in members]
        for name, count, limit in (*held, ("The army", sum(count for _, count, _ in held), MAX_ARMY_WARGEAR)):
            if count > limit:
                said = f"{name} has {count:,} pieces of wargear, and a game allows it {limit:,}."
                raise BadInput((), f"{said} Edit the list of {self.title}.")

    def _piece(self, listed: FieldedUnit) -> GameUnit:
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

    def __init__(self, calculator: Calculator, armies: Sequence[Army], tally: GameState) -> None:
        self.calculator, self.edition = calculator, armies[0].edition
        check_editions(armies)
        self.players = [Player(calculator, number, army) for number, army in enumerate(armies)]
        self.pieces = {piece.id: piece for player in self.players for piece in player.pieces}
        self._members = {member.key: (piece, member) for piece in self.pieces.values() for member in piece.members}
        self._sides: dict[object, Attacker | Defender] = {}
        self._alike: dict[object, Attacker | Defender] = {}
        self.notices: list[str] = []
        self.tally = replace(tally, left={}, chosen=())
        self._admit(tally)

    def _admit(self, tally: GameState) -> None:
        """Keeps what fits these armies."""
        fitting = {
            key: left
            for key, left in tally.left.items()
            if key in self._members and left.models <= self._members[key][1].models
        }
        self.tally = replace(self.tally, left=fitting)
        for key, left in tally.left.items():
            if key not in fitting or (left.lost and left.lost >= self.wounds(self._members[key][1])):
                fitting.pop(key, None)
                self.notices.append(f"The link’s losses for entry {key[1] + 1} do not fit the list, and were left out.")
        for each in tally.chosen:
            if self._offers(each):
                self._choose(each)
            else:
                self.notices.append(f"The link’s choice “{shortened(each.pick)}” does not fit, and was left out.")

    def _offers(self, choice: Chosen) -> bool:
        pick = self.players[choice.player].picks.get(choice.pick)
        if not pick or is_mark(pick.rule) != choice.mark:
            return False
        return (
            not choice.mark if choice.place is None else f"{choice.player ^ choice.mark}.{choice.place}" in self.pieces
        )

    def _choose(self, choice: Chosen) -> None:
        chosen = with_choice(self.tally.chosen, choice, self.players[choice.player].picks)
        self.tally = replace(self.tally, chosen=chosen)

    def left(self, member: Member) -> Left:
        return self.tally.left.get(member.key, Left(member.models))

    def living(self, piece: GameUnit) -> list[Member]:
        return [member for member in piece.members if self.left(member).models]

    def standing(self, player: int) -> list[GameUnit]:
        return [piece for piece in self.players[player].pieces if self.living(piece)]

    def _fields(self, piece: GameUnit, unhurt: bool = False) -> dict[str, Any]:
        """Once the bodyguard is dead, the first character left is the unit."""
        roles = dict(zip(piece.members, piece.listed.places, strict=True))
        fields = {key: value for key, value in piece.listed.side.items() if key in ("faction", "detachments")}
        for number, member in enumerate(self.living(piece)):
            left = self.left(member)
            squad = member.fields(Left(left.models) if unhurt else left)
            fields.update({roles[member]: squad} if number else squad)
        return fields

    def _alone(self, piece: GameUnit) -> Setup:
        return self.calculator.prepare(read_matchup({"edition": self.edition, "defender": self._fields(piece, True)}))

    def wounds(self, member: Member) -> int:
        """The Wounds of its model that is hurt next, with those that rules add. 0 if it has none left."""
        piece = self._members[member.key][0]
        if member not in (living := self.living(piece)):
            return 0
        setup = self._alone(piece)
        unit = setup.sides["defender"].army.unit
        part = unit.parts[living.index(member)]
        return next(
            w
            for model_group, w in zip(unit.model_groups, setup.wounds_of("defender"), strict=True)
            if model_group.part is part
        )

    def notes(self, piece: GameUnit) -> list[str]:
        """Every way in which its odds differ from the list and the table."""
        notes, living = list(piece.listed.notes), self.living(piece)
        if living and living[0] is not piece.members[0]:
            name = living[0].sheet.name
            if len(living) > 1:
                notes.append(f"With the bodyguard dead, {name} counts as the other character’s bodyguard.")
            notes.append(
                f"With the bodyguard dead, {name} counts as a unit of its own that leads nobody."
                + " Abilities that it keeps from leading (19.04) are not counted." * (self.edition == 11)
            )
        return notes

    def offered_picks(self, player: int) -> list[Pick]:
        """A retired rule is shown only while it is on, so that it can be turned off."""
        owner, on = self.players[player], {each.pick for each in self.tally.chosen}
        return [pick for key, pick in owner.picks.items() if key not in owner.retired or key in on]

    def unit_picks(self, piece: GameUnit) -> list[Pick]:
        """The standing choices that can be made for this unit alone."""
        if not self.living(piece):
            return []
        side = self._alone(piece).sides["defender"].selection.side
        picks = self.offered_picks(piece.player)
        return [pick for pick in picks if not is_mark(pick.rule) and side.fits(pick.rule.who)]

    def _settled(self, piece: GameUnit, ids: Iterable[str]) -> set[Rule]:
        """The rules whose options are limited, and of which these are options."""
        picks = filter(None, map(self.players[piece.player].picks.get, ids))
        return {pick.rule for pick in picks if pick.option and pick.rule.entry.pick != "any"}

    def _in_force(self, piece: GameUnit, enemy: GameUnit) -> tuple[str, ...]:
        """A unit's own option, or else the one in its list, stands in for the army's option of the same rule."""
        picks = self.players[piece.player].picks
        chosen = [each for each in self.tally.chosen if each.player == piece.player]
        if not chosen:
            return ()
        own = [each.pick for each in chosen if each.place == (enemy if each.mark else piece).listed.place]
        listed = [each for member in self.living(piece) for each in member.squad.rules]
        overruled = self._settled(piece, (*own, *listed))
        wide = [each.pick for each in chosen if each.place is None and picks[each.pick].rule not in overruled]
        return tuple(dict.fromkeys((*wide, *own)))

    def _side(self, name: str, piece: GameUnit, enemy: GameUnit, phase: Phase) -> Attacker | Defender:
        """Equal sides are one object, which the calculator prepares once."""
        picks = self._in_force(piece, enemy)
        key = name, piece, picks, phase
        if key not in self._sides:
            fields = self._fields(piece)
            if settled := self._settled(piece, picks):
                for squad in (fields, *(fields[role] for role in ATTACHED if role in fields)):
                    listed = squad.get("rules", ())
                    squad["rules"] = [each for each in listed if not settled & self._settled(piece, [each])]

            def having(rules: Sequence[str]) -> Matchup:
                side = {**fields, "rules": [*fields.get("rules", ()), *rules]}
                return read_matchup({"edition": self.edition, "phase": phase, name: side})

            matchup = having(picks)
            if picks:
                refused = {pick.id for pick in self.calculator.prepare(matchup).sides[name].selection.refused}
                matchup = having([pick for pick in picks if pick not in refused])
            side = matchup.side(name)
            self._sides[key] = self._alike.setdefault((name, side.model_dump_json()), side)
        return self._sides[key]

    def setup(self, attacker: GameUnit, defender: GameUnit, phase: Phase, situation: tuple[str, ...] = ()) -> Setup:
        """Its matchup is a plain one, which needs nothing of the game. Raises BadInput."""
        if attacker.player == defender.player:
            raise BadInput((), "A matchup needs one unit of each army.")
        if dead := next((piece for piece in (attacker, defender) if not self.living(piece)), None):
            raise BadInput((), f"{dead.label} has been destroyed.")
        sides = {
            "attacker": self._side("attacker", attacker, defender, phase),
            "defender": self._side("defender", defender, attacker, phase),
        }
        said = {"edition": self.edition, "phase": phase, "situation": situation, **sides}
        return self.calculator.prepare(_BLANK.model_copy(update=said))

    def _set(self, member: Member, left: Left) -> None:
        losses = {**self.tally.left, member.key: left}
        if left == Left(member.models):
            del losses[member.key]
        self.tally = replace(self.tally, left=losses)

    def _step_wounds(self, member: Member, by: int) -> None:
        """Past its last wound a model dies, and past its first one comes back."""
        models, lost = self.left(member)
        if models and 0 <= lost - by < self.wounds(member):
            self._set(member, Left(models, lost - by))
        elif 0 <= models + by <= member.models:
            self._set(member, Left(models + by))
            if by > 0:
                self._set(member, Left(models + 1, self.wounds(member) - 1))

    def play(self, move: str) -> None:
        """Changes `tally`. Raises BadInput, and then changes nothing."""
        before = self.tally
        self._sides.clear()
        if (found := _STEP.fullmatch(move)) and (key := (int(found[2]), int(found[3]))) in self._members:
            member, by = self._members[key][1], int(found[4])
            if found[1] == "wounds":
                self._step_wounds(member, by)
            elif 0 <= (models := self.left(member).models + by) <= member.models:
                self._set(member, Left(models))
        elif (found := _WHOLE.fullmatch(move)) and (piece := self.pieces.get(f"{found[2]}.{found[3]}")):
            for member in piece.members:
                self._set(member, Left(member.models if found[1] == "restore" else 0))
        elif found := _CP.fullmatch(move):
            player = int(found[1])
            count = max(0, min(MAX_CP, before.cp.get(player, 0) + int(found[2])))
            self.tally = replace(before, cp={**before.cp, player: count})
        elif (choice := read_chosen(move)) and choice in before.chosen:
            self.tally = replace(before, chosen=tuple(each for each in before.chosen if each != choice))
        elif choice and self._offers(choice):
            self._choose(choice)
        elif move == "reset":
            self.tally = GameState()
        else:
            raise BadInput(("do",), f"“{shortened(move)}” is not a move in this game.")
        try:
            check_length(str(self.tally))
        except BadInput:
            self.tally = before
            raise


_BLANK = Matchup()
