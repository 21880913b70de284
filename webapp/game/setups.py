"""The matchup of two units, with all that the game knows written in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from webapp.game import choices, unit_states
from webapp.game.game import Game, Phase
from webapp.game.players import GameUnit
from webapp.game.state import Choice
from webapp.matchup.errors import BadInput
from webapp.matchup.model import (
    ATTACHED,
    MAX_COMMAND_POINTS,
    MAX_PASSENGERS,
    Attacker,
    CommandPoints,
    Defender,
    Matchup,
    read_matchup,
)
from webapp.matchup.opening import opening
from webapp.matchup.ranges import at_usual_distance, within_sight
from webapp.matchup.setup import Setup
from webapp.matchup.units import living_models
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.notation.states import RANGE_SWITCHES, STATES
from webapp.rules.units.firing_deck import deck_size, deck_weapons, places_taken, power

_BLANK = Matchup()

KnownSides = dict[object, Attacker | Defender]
"""For a caller that sets up many pairs while the game stands still."""


def _limited_rules(game: Game, player: int, ids: Iterable[str]) -> set[Rule]:
    """The rules that these option ids belong to, leaving out those that allow any number of options."""
    picks = filter(None, (choices.find_pick(game, player, each) for each in ids if each.count("/") > 1))
    return {pick.rule for pick in picks if pick.option and pick.rule.entry.pick != "any"}


def choices_on(game: Game, unit: GameUnit, enemy: GameUnit | None, phase: str = "") -> dict[Choice, Pick]:
    """Those that hold for this unit, in that phase. Its own option, or its list's, overrides the army-wide one."""
    held = {
        choice: pick
        for choice, pick in choices.held(game, unit.player).items()
        if game.state.fields[str(choice)].get("by", unit.id) == unit.id and choices.is_for_phase(game, choice, phase)
    }
    if "observer" in game.states(unit):
        # An Observer marks a target for the others, and gains nothing by it.
        held = {choice: pick for choice, pick in held.items() if pick.rule.entry.help != "spotted"}
    places = {False: unit.id, True: enemy and enemy.id}
    own = {choice: pick for choice, pick in held.items() if choice.unit and choice.unit == places[choice.mark]}
    listed = [each for member in game.living(unit) for each in member.squad.rules]
    overruled = _limited_rules(game, unit.player, (*(pick.id for pick in own.values()), *listed)) if held else ()
    return {choice: pick for choice, pick in held.items() if choice.key is None and pick.rule not in overruled} | own


def rules_on(game: Game, unit: GameUnit, enemy: GameUnit | None, phase: str = "") -> tuple[str, ...]:
    return tuple(dict.fromkeys(pick.id for pick in choices_on(game, unit, enemy, phase).values()))


def listed_rules(game: Game, player: int, ids: Iterable[str]) -> list[str]:
    """Those of a list's rules that are on without being used."""
    picks = {each: choices.find_pick(game, player, each) for each in ids}
    return [each for each, pick in picks.items() if not (pick and choices.is_switched_enhancement(pick.rule))]


def _with_rules(game: Game, player: int, fields: dict[str, Any], picks: Sequence[str]) -> dict[str, Any]:
    """An enhancement's pick goes to the leader that bears it, where the matchup's switch has it."""

    def with_own(squad: dict[str, Any], own: Iterable[str]) -> dict[str, Any]:
        return {**squad, "rules": list(dict.fromkeys((*listed_rules(game, player, squad.get("rules", ())), *own)))}

    leaders = {}
    for role in (role for role in ATTACHED if role in fields):
        found = filter(None, (choices.find_pick(game, player, each) for each in picks))
        borne = [
            p.id for p in found if p.rule.entry.kind == "enhancement" and p.rule.id in fields[role].get("rules", ())
        ]
        leaders[role], picks = with_own(fields[role], borne), [each for each in picks if each not in borne]
    return {**with_own(fields, picks), **leaders}


def _firing_deck(game: Game, transport: GameUnit) -> list[dict[str, Any]]:
    """The strongest guns of those embarked, one from each model, as far as there is room."""
    room, guns = deck_size(transport.members[0].sheet), []
    for member in (member for unit in game.passengers(transport) for member in game.living(unit)) if room else ():
        usable = deck_weapons(member.sheet)
        for model in living_models(member.sheet, member.squad_of(game.survivors(member)), ())[0]:
            if carried := [usable[item] for item in model.wargear if item in usable]:
                guns.append((member.sheet, max(carried, key=power)))
    chosen: dict[str, Counter[str]] = {}
    for sheet, gun in sorted(guns, key=lambda each: power(each[1]), reverse=True):
        if places_taken(sheet) <= room and (sheet.id in chosen or len(chosen) < MAX_PASSENGERS):
            room -= places_taken(sheet)
            chosen.setdefault(sheet.id, Counter())[gun.id] += 1
    return [{"unit": unit, "weapons": dict(weapons)} for unit, weapons in chosen.items()]


def _counts_as_warlord(game: Game, unit: GameUnit) -> bool:
    """As its list says, if any rule asks."""
    if not any(member.warlord for member in game.living(unit)):
        return False
    rules = (*choices.army_rules(game, unit.player), *choices.abilities(game, unit))
    return any("warlord" in fact.names for rule in rules for effect in rule.all_effects for fact in effect.facts)


def _side_fields(game: Game, unit: GameUnit, picks: Sequence[str]) -> dict[str, Any]:
    left = [game.survivors(member) for member in unit.members]
    # New data may have given a model fewer Wounds than it has lost.
    left = [
        each._replace(wounds_lost=min(each.wounds_lost, game.wounds(member) - 1)) if each.wounds_lost else each
        for member, each in zip(unit.members, left, strict=True)
    ]
    fields = game.fields(unit, left)
    if limited := _limited_rules(game, unit.player, picks):
        for squad in (fields, *(fields[role] for role in ATTACHED if role in fields)):
            listed = squad.get("rules", ())
            squad["rules"] = [each for each in listed if not limited & _limited_rules(game, unit.player, [each])]
    states = [name for name in game.states(unit) if name in STATES]
    return {**fields, "state": [*states, *["warlord"] * _counts_as_warlord(game, unit)]}


def side(game: Game, name: str, unit: GameUnit, enemy: GameUnit | None, phase: Phase) -> Attacker | Defender:
    """The unit as the attacker or the defender. Equal sides share one object, so the calculator prepares each once."""
    picks = rules_on(game, unit, enemy, phase)
    fields = _side_fields(game, unit, picks)
    if name == "attacker" and phase == "shooting":
        fields["passengers"] = _firing_deck(game, unit)
    key = name, phase, picks, str(fields)
    if key not in game.cache:

        def with_rules(rules: Sequence[str]) -> Matchup:
            given = _with_rules(game, unit.player, fields, rules)
            return read_matchup({"edition": game.edition.number, "phase": phase, name: given})

        matchup = with_rules(picks)
        if picks:
            refused = {pick.id for pick in game.calculator.prepare(matchup).sides[name].selection.refused}
            matchup = with_rules([pick for pick in picks if pick not in refused])
        found = matchup.side(name)
        game.cache[key] = game.cache.setdefault((name, found.model_dump_json()), found)
    made: Attacker | Defender = game.cache[key]
    return made


def better_phase(game: Game, unit: GameUnit) -> Phase:
    """That in which the unit does more to ordinary targets."""
    attacker = side(game, "attacker", unit, None, "shooting")
    if (key := ("better phase", id(attacker))) not in game.cache:
        alone = _BLANK.model_copy(update={"edition": game.edition.number, "attacker": attacker})
        game.cache[key] = opening(game.calculator, alone).phase
    phase: Phase = game.cache[key]
    return phase


def _placed(game: Game, matchup: Matchup, given: float | None) -> Matchup:
    """At the distance given or, unless a switch says where the units stand, at the attacker's usual one."""
    said = {*matchup.situation, *matchup.attacker.state}
    if ("engaged" in said and "engaged-elsewhere" not in said) or not RANGE_SWITCHES.isdisjoint(said):
        return matchup
    if given is not None:
        return matchup.model_copy(update={"distance": given})
    key = "usual distance", id(matchup.attacker)
    if key not in game.cache:
        alone = _BLANK.model_copy(update={"edition": matchup.edition, "attacker": matchup.attacker})
        game.cache[key] = at_usual_distance(game.calculator, alone).distance
    matchup = matchup.model_copy(update={"distance": game.cache[key]})
    return within_sight(game.calculator.prepare(matchup), matchup)


def _budget(game: Game, unit: GameUnit, enemy: GameUnit, phase: Phase) -> int:
    """A matchup's CP include those of the stratagems that are on."""
    paid = sum(rule.entry.cp for rule in {pick.rule for pick in choices_on(game, unit, enemy, phase).values()})
    return min(game.state.cp_to_spend(unit.player) + paid, MAX_COMMAND_POINTS)


def _known_side(
    game: Game, name: str, unit: GameUnit, enemy: GameUnit, phase: Phase, known: KnownSides
) -> Attacker | Defender:
    if (key := (name, unit, phase, rules_on(game, unit, enemy, phase))) not in known:
        known[key] = side(game, name, unit, enemy, phase)
    return known[key]


def _fights_around(game: Game, attacker: GameUnit, defender: GameUnit) -> list[str]:
    """The circumstances of shooting out of a fight, or into one that the attacker is not in (10.06, 17.03)."""
    enemies = game.engaged_with(attacker)
    if defender in enemies:
        return ["target-engaged"] * (len(game.engaged_with(defender)) > 1)
    # With no enemy named, an engaged unit is taken to be fighting its target.
    apart = bool(enemies) or "engaged" not in game.states(attacker)
    return ["engaged-elsewhere"] * bool(enemies) + ["target-engaged"] * (apart and "engaged" in game.states(defender))


def setup(
    game: Game,
    attacker: GameUnit,
    defender: GameUnit,
    phase: Phase,
    situation: Sequence[str] = (),
    known: KnownSides | None = None,
) -> Setup:
    """An ordinary matchup, with the game's losses, states, choices, distance and CP. Raises BadInput."""
    if attacker.player == defender.player:
        raise BadInput((), "A matchup needs one unit of each army.")
    if dead := next((unit for unit in (attacker, defender) if not game.living(unit)), None):
        raise BadInput((), f"{dead.label} has been destroyed.")
    told = [*unit_states.circumstances(game, attacker, defender), *["steady"] * ("steady" in game.states(attacker))]
    told += _fights_around(game, attacker, defender) if phase == "shooting" else []
    # In its own Charge phase, a unit comes to fight only by charging.
    if (phase, game.state.phase, game.state.turn) == ("fight", "charge", attacker.player):
        told += ["charged"] * ("engaged" not in game.states(attacker))
    cp = {"attacker": _budget(game, attacker, defender, phase), "defender": _budget(game, defender, attacker, phase)}
    known = {} if known is None else known
    fields = {
        "edition": game.edition.number,
        "phase": phase,
        "situation": tuple(dict.fromkeys((*situation, *told))),
        "attacker": _known_side(game, "attacker", attacker, defender, phase, known),
        "defender": _known_side(game, "defender", defender, attacker, phase, known),
        "command_points": CommandPoints(**cp),
    }
    matchup = _BLANK.model_copy(update=fields)
    if phase == "shooting":
        matchup = _placed(game, matchup, unit_states.distance(game, attacker, defender))
    return game.calculator.prepare(matchup)
