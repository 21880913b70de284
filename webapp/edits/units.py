"""Edits that put another unit on a side, or change its leader, size, losses, wargear or passengers."""

from urllib.parse import parse_qsl

from webapp.edits.edit import Editing
from webapp.edits.fields import mended
from webapp.edits.lineup import for_every_attacker, lineup_of
from webapp.edits.swap import set_aside
from webapp.matchup import squad_edits
from webapp.matchup.editing import with_plain, with_unit
from webapp.matchup.errors import BadInput
from webapp.matchup.field_types import MAX_COUNT, MAX_NAME
from webapp.matchup.model import MAX_PASSENGERS, Matchup, Passenger, Squad
from webapp.matchup.opening import opening
from webapp.matchup.passengers import MAX_GUNS, making_room
from webapp.matchup.ranges import within_sight
from webapp.matchup.units import find_datasheet, model_id, sizes_in_words, wargear_id
from webapp.rules.units.datasheet import Datasheet


def _named(editing: Editing) -> Datasheet:
    name = editing.edit.value[:MAX_NAME]
    return find_datasheet(editing.calculator.catalogue, name, None, editing.matchup.edition, ())


def _forgetting(matchup: Matchup, side: str) -> Matchup:
    """Of what Swap set aside, keeps what is about the other unit, which was then on this side."""
    pairs = (pair for pair in parse_qsl(matchup.swapped) if pair[0].startswith(f"{side[0]}."))
    return set_aside(matchup, pairs)


def pick_unit(editing: Editing) -> Matchup:
    """With no name, typed profiles. A new attacker, or a first defender, decides the phase."""
    calculator, side = editing.calculator, editing.edit.side
    sheet = _named(editing) if editing.edit.value else None
    if not side:
        raise editing.refusal
    if (editing.matchup.side(side).unit == sheet.id) if sheet else editing.matchup.side(side).plain:
        return editing.matchup

    def replaced(matchup: Matchup) -> Matchup:
        matchup = with_unit(calculator.prepare(matchup), side, sheet) if sheet else with_plain(matchup, side)
        if side == "attacker" or not editing.setup.complete:
            return opening(calculator, matchup)
        return within_sight(calculator.prepare(matchup), matchup)

    return _forgetting(replaced(editing.matchup) if side == "attacker" else for_every_attacker(editing, replaced), side)


def add_attacker(editing: Editing) -> Matchup:
    if not editing.setup.complete:
        raise editing.refusal
    return _forgetting(lineup_of(editing).with_unit(editing.calculator, _named(editing)).link(), "attacker")


def _mended(editing: Editing, matchup: Matchup) -> Matchup:
    """A set order may name a model or a weapon that has gone."""
    return mended(editing, matchup.model_dump(mode="json", exclude_defaults=True))


def set_attached(editing: Editing) -> Matchup:
    edit = editing.edit
    now = getattr(editing.matchup.side(edit.side), edit.role)
    if now and now.unit == edit.value:
        return editing.matchup
    joining = Squad(unit=_named(editing).id) if edit.value else None
    return _mended(editing, editing.matchup.with_side(edit.side, **{edit.role: joining}))


def _sheet(editing: Editing) -> Datasheet:
    return editing.calculator.catalogue.datasheet(editing.squad.unit or "", editing.matchup.edition)


def set_size(editing: Editing) -> Matchup:
    sheet, squad, size = _sheet(editing), editing.squad, editing.number(editing.edit.value, 1, 100)
    if size not in sheet.sizes:
        raise BadInput(("do",), f"{sheet.title} has {sizes_in_words(sheet.sizes)} models, not {size}.")
    if size == (squad.size or sheet.sizes[0]):
        return editing.matchup
    return _mended(editing, editing.with_squad(squad_edits.with_size(sheet, squad, size)))


def set_models_left(editing: Editing) -> Matchup:
    sheet = _sheet(editing)
    left = editing.number(editing.edit.value, 1, sheet.sizes[-1])
    return _mended(editing, editing.with_squad(squad_edits.with_models_left(sheet, editing.squad, left)))


def set_wargear(editing: Editing) -> Matchup:
    sheet, count = _sheet(editing), editing.number(editing.edit.value or "0", 0, MAX_COUNT)
    item = wargear_id(sheet, editing.edit.path[-1], sheet.wargear_names, ())
    return editing.with_squad(squad_edits.with_wargear(sheet, editing.squad, {item: count}))


def set_living(editing: Editing) -> Matchup:
    sheet, count = _sheet(editing), editing.number(editing.edit.value or "0", 0, MAX_COUNT)
    kind = model_id(sheet, editing.edit.path[-1], ())
    return _mended(editing, editing.with_squad(squad_edits.with_living(sheet, editing.squad, kind, count)))


def reset_wargear(editing: Editing) -> Matchup:
    default = editing.squad.model_copy(update={"wargear": None, "starting_wargear": None})
    return _mended(editing, editing.with_squad(default))


def set_profile(editing: Editing) -> Matchup:
    profiles = {**editing.squad.profiles, editing.edit.path[-1]: editing.edit.value or "best"}
    return editing.with_squad(editing.squad.model_copy(update={"profiles": profiles}))


def set_passenger(editing: Editing) -> Matchup:
    """The key ends in their place among the passengers."""
    old, place = editing.matchup.attacker.passengers, editing.number(editing.edit.path[-1], 0, MAX_PASSENGERS - 1)
    new = [Passenger(unit=_named(editing).id)] if editing.edit.value else []
    if [each.unit for each in new] == [each.unit for each in old[place : place + 1]]:
        return editing.matchup
    return _with_room(editing, (*old[:place], *new, *old[place + 1 :]))


def set_gun(editing: Editing) -> Matchup:
    """The key is `a.guns.PASSENGER.GUN`."""
    (_, unit, gun), count = editing.edit.path, editing.number(editing.edit.value or "0", 0, MAX_GUNS)
    passengers = (
        each.model_copy(update={"weapons": {**(each.weapons or {}), gun: count}}) if each.unit == unit else each
        for each in editing.matchup.attacker.passengers
    )
    return _with_room(editing, tuple(passengers))


def _with_room(editing: Editing, passengers: tuple[Passenger, ...]) -> Matchup:
    old = editing.matchup
    kept = old.with_side("attacker", passengers=passengers, order=(), left_out=())
    new = editing.calculator.prepare(kept).matchup.attacker
    passengers = making_room(editing.calculator.catalogue, old.attacker, new, old.edition)
    return _mended(editing, old.with_side("attacker", passengers=passengers))
