"""Changing what is left of a unit."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

from webapp.game.game import Game
from webapp.game.players import GameUnit, Member
from webapp.game.state import Survivors
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.model import Squad
from webapp.matchup.squad_edits import possible_living, with_bearers, with_living, with_models_left
from webapp.matchup.units import living_models
from webapp.rules.units.loadout import Model, model_counts, wargear_counts


class Count(NamedTuple):
    """A type of model or a piece of wargear, whose number among the living depends on who died."""

    field: Literal["living", "wargear"]
    id: str
    name: str
    left: int
    possible: Sequence[int]


def _models(member: Member, squad: Squad) -> list[Model]:
    return living_models(member.sheet, squad, ())[0]


def _survivors(member: Member, squad: Squad, wounds_lost: int) -> Survivors:
    """Who they are is stored only if others have died than usual."""
    models = _models(member, squad)
    if Counter(models) == Counter(_models(member, member.squad_of(Survivors(len(models))))):
        return Survivors(len(models), wounds_lost)
    chosen = (tuple(sorted(counts.items())) for counts in (wargear_counts(models), model_counts(models)))
    return Survivors(len(models), wounds_lost, *chosen)


def set_models(game: Game, member: Member, models: int) -> None:
    """The model that was hurt is the first to die."""
    if not 0 <= models <= member.models:
        raise BadInput((), f"{member.sheet.title} has {member.models} model{'s' * (member.models > 1)} at most.")
    left = game.survivors(member)
    if models == left.models:
        return
    if not left.chosen or models in (0, member.models):
        game.set_survivors(member, Survivors(models))
    else:
        squad = with_models_left(member.sheet, member.squad_of(left), models)
        game.set_survivors(member, _survivors(member, squad, 0))


def set_wounds(game: Game, member: Member, wounds: int) -> None:
    """Those that the next model to die has left."""
    if not wounds:
        return set_models(game, member, max(0, game.survivors(member).models - 1))
    set_models(game, member, max(1, game.survivors(member).models))
    if wounds > (most := game.wounds(member)):
        raise BadInput((), f"A model of {member.sheet.title} has {most} wound{'s' * (most > 1)} at most.")
    return game.set_survivors(member, game.survivors(member)._replace(wounds_lost=most - wounds))


def step_wounds(game: Game, member: Member, by: int) -> None:
    """Losing the last wound kills a model. Healing an unhurt unit brings one back with 1 wound."""
    left, most = game.survivors(member), game.wounds(member)
    if left.models and left.wounds_lost >= by:
        set_wounds(game, member, max(0, most - left.wounds_lost + by))
    elif by > 0 and left.models < member.models:
        set_models(game, member, left.models + 1)
        set_wounds(game, member, 1)


def lose_wounds(game: Game, unit: GameUnit, wounds: int, first: Member | None = None) -> None:
    """A model at a time. The bodyguard takes them first, unless Precision has picked a leader."""
    left = {member: game.wounds_left_of(member) for member in game.living(unit)}
    for member in sorted(left, key=lambda each: each is not first):
        own = left[member]
        while own and wounds >= own[0]:
            wounds -= own.pop(0)
        set_models(game, member, len(own))
        if own:
            return set_wounds(game, member, min(own[0] - wounds, game.wounds(member)))
    return None


def _totals(copies: list[int], models: int) -> set[int]:
    """What so many of those models can carry between them. Pistols that come in pairs give no odd number."""
    reached = {(0, 0)}
    for count in copies:
        reached |= {(taken + 1, total + count) for taken, total in reached if taken < models}
    return {total for taken, total in reached if taken == models}


def who_died(game: Game, member: Member) -> list[Count]:
    """What the player can change by saying who died: the types of model, and then the wargear among those."""
    left, sheet = game.survivors(member), member.sheet
    if not 0 < left.models < member.models:
        return []
    everyone, living = _models(member, member.squad), _models(member, member.squad_of(left))
    types, held = model_counts(living), wargear_counts(living)
    found = [
        Count("living", kind.id, kind.name, types[kind.id], possible)
        for kind, possible in possible_living(everyone, left.models).items()
    ]
    for item in wargear_counts(everyone):
        by_type = (
            _totals([m.wargear.count(item) for m in everyone if m.kind.id == kind], n) for kind, n in types.items()
        )
        possible = sorted({held[item], *map(sum, product(*by_type))})
        found.append(Count("wargear", item, sheet.wargear_names[item], held[item], possible))
    return [each for each in found if len(each.possible) > 1]


def set_count(game: Game, member: Member, field: str, item: str, count: int) -> Count:
    """Other models died than the usual ones, so that the living have so many of this."""
    counts = (each for each in who_died(game, member) if each[:2] == (field, item) and count in each.possible)
    if not (found := next(counts, None)):
        raise BadInput((), f"What is left of {member.sheet.title} cannot have {count} of “{shortened(item)}”.")
    sheet, squad = member.sheet, member.squad_of(game.survivors(member))
    squad = (with_living if field == "living" else with_bearers)(sheet, squad, item, count)
    game.set_survivors(member, _survivors(member, squad, squad.wounds_lost))
    return found


def keep_losses(game: Game, before: dict[str, Member]) -> None:
    """After a list is edited, each squad has lost as many models as before, but none dies of the edit."""
    changed = []
    for member in game.members.values():
        old, left = before.get(member.id), game.state.survivors(member.id)
        if old and left and (old.squad, old.models) != (member.squad, member.models):
            models = left.models and max(1, member.models - (old.models - left.models))
            game.set_survivors(member, Survivors(models, left.wounds_lost))
        changed += [member] if left else []
    for member in changed:
        left = game.survivors(member)
        game.set_survivors(member, left._replace(wounds_lost=min(left.wounds_lost, max(0, game.wounds(member) - 1))))


def strength(game: Game, member: Member) -> str:
    """In words, for the log."""
    left, wounds = game.survivors(member), game.wounds(member)
    if not left.models:
        return "destroyed"
    hurt = f"{wounds - left.wounds_lost} of {wounds} wounds"
    if member.models == 1:
        return f"{hurt} left"
    return f"{left.models} of {member.models} models left" + f", one on {hurt}" * bool(left.wounds_lost)
