"""The rules that players switch on in a game: what is on offer, what it costs, and how long it holds."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webapp.game.game import PHASES, Game
from webapp.game.players import GameUnit
from webapp.game.state import FIRST_MOMENT, Choice
from webapp.matchup.errors import BadInput, shortened
from webapp.rules.book import Rule
from webapp.rules.codex import CORE, Pick
from webapp.rules.notation.timing_fields import TURN_PHASES
from webapp.rules.resolve.selection import is_switch
from webapp.rules.timing import Moment, is_timed, timing_of

_PERIODS = {"phase": "this phase", "turn": "this turn", "round": "this round", "battle": "in this battle"}


class Use(NamedTuple):
    """One use of a rule that has a limit."""

    moment: Moment
    key: int | None
    """That of the unit that used it."""
    option: str


def is_stratagem(rule: Rule) -> bool:
    return rule.entry.kind == "stratagem"


def is_mark(pick: Pick) -> bool:
    return timing_of(pick.rule, pick.option).marks


def is_spent(rule: Rule) -> bool:
    """Whether using it costs CP or one of a few uses."""
    return bool(timing_of(rule).limits)


def is_paid_by_the_phase(rule: Rule) -> bool:
    return is_spent(rule) and timing_of(rule).until in ("activation", "phase")


def is_tried_first(rule: Rule) -> bool:
    """Whether switching it on in a matchup is only a question: it costs CP, or a use that is over with the phase."""
    return is_stratagem(rule) or is_paid_by_the_phase(rule)


def is_army_wide(rule: Rule) -> bool:
    """Whether one choice holds for every unit."""
    return rule.entry.kind in ("army", "detachment") and bool(timing_of(rule).asked) and not rule.entry.support


def is_switched_enhancement(rule: Rule) -> bool:
    """Whether it does nothing until it is used, though the list has it."""
    entry = rule.entry
    timed = entry.limit or entry.until or entry.marks or entry.optional
    return entry.kind == "enhancement" and not entry.options and bool(timed)


def picks_of(rules: Iterable[Rule]) -> Iterator[Pick]:
    """What can be switched of those rules."""
    for rule in rules:
        if (is_switch(rule) and is_timed(rule)) or (rule.entry.support and rule.datasheets):
            yield Pick(rule)
        yield from (Pick(rule, option) for option in rule.options)


def army_rules(game: Game, player: int) -> list[Rule]:
    """Those of the army, its detachments and the core. Retired ones are included, since a game may have one on."""
    owner = game.players[player]
    return owner.codex.of_groups((*owner.army.detachments, "army", CORE))


def abilities(game: Game, unit: GameUnit, whole: bool = False) -> list[Rule]:
    """Those of its living models' datasheets, wargear and enhancements."""
    if not whole and not game.living(unit):
        return []
    resolved = game.alone(unit, whole).sides["defender"]
    borne = (pick.rule for pick in resolved.picks if pick.rule.entry.kind == "enhancement")
    return [*(held.rule for held in resolved.army.offered if held.part), *borne]


def supporters(game: Game, player: int) -> dict[str, Rule]:
    """By id, the abilities with which this army's living units help others."""
    rules = (rule for unit in game.living_units(player) for rule in abilities(game, unit))
    return {rule.id: rule for rule in rules if rule.entry.support}


def suits(game: Game, unit: GameUnit, rule: Rule) -> bool:
    """Whether the unit can have the rule at all, in whatever phase."""
    if rule in abilities(game, unit):
        return True
    shared = rule.entry.support or not (rule.datasheets or rule.entry.kind == "enhancement")
    return shared and game.alone(unit).sides["defender"].selection.side.fits(rule.who)


def stratagems(game: Game, unit: GameUnit) -> list[Rule]:
    """Those that suit the unit, its army's first. `refusal` says whether one can be used now."""
    rules = (rule for rule in army_rules(game, unit.player) if is_stratagem(rule) and not rule.entry.retired)
    return [rule for rule in rules if suits(game, unit, rule)]


def find_pick(game: Game, player: int, name: str) -> Pick | None:
    """Anything that this army can switch, by its id or by one that it once had."""
    key = "pick", player, name
    if key not in game.cache:
        named = game.players[player].codex.named(name)
        ids = {name, *(pick.id for pick in named)}
        found = [pick for pick in picks_of(army_rules(game, player)) if pick.id in ids]
        if not found:
            own = [rule for unit in game.players[player].units for rule in abilities(game, unit, whole=True)]
            found = [pick for pick in picks_of(own) if pick.id in ids]
        game.cache[key] = min(found, key=lambda pick: pick.id != name, default=None)
    pick: Pick | None = game.cache[key]
    return pick


def held(game: Game, player: int) -> dict[Choice, Pick]:
    """The player's choices that hold now, oldest first. A supporter's help ends with its death."""
    found = {}
    for choice in game.state.choices:
        if choice.player == player and (pick := find_pick(game, player, choice.pick)):
            lent = pick.rule.entry.support and pick.rule.datasheets
            if not lent or pick.rule.id in supporters(game, player):
                found[choice] = pick
    return found


def is_for_phase(game: Game, choice: Choice, phase: str) -> bool:
    """False if it was paid for another phase's attacks."""
    return not phase or phase in PHASES[game.state.fields.get(str(choice), {}).get("phase", "both")]


def moment_of_use(game: Game, player: int, rule: Rule, phase: str = "") -> Moment:
    """The first phase left in this turn, from `phase` on, that suits the rule: players say things ahead of time."""
    state, timing = game.state, timing_of(rule)
    now = max(state.moment, FIRST_MOMENT)
    first = max(now.phase, TURN_PHASES.index(phase) if phase else 0)
    phases = range(first, len(TURN_PHASES))
    suited = [at for own in (state.turn == player, True, False) for at in phases if timing.usable(TURN_PHASES[at], own)]
    return now._replace(phase=suited[0] if suited else first)


def ends(game: Game, player: int, rule: Rule, used: Moment | None = None) -> Moment | None:
    return timing_of(rule).ends(used or moment_of_use(game, player, rule), player ^ game.state.first)


def _uses(game: Game, player: int, rule_id: str) -> list[Use]:
    stored = game.state.fields.get(f"used.{player}.{rule_id}", ())
    return [Use(Moment(*moment), key, option) for moment, key, option in stored]


def has_used(game: Game, unit: GameUnit, rule: Rule) -> bool:
    """In this phase."""
    return any(use[:2] == (game.state.moment, unit.key) for use in _uses(game, unit.player, rule.id))


def _set_uses(game: Game, player: int, rule: Rule, uses: list[Use]) -> None:
    game.state.set(f"used.{player}.{rule.id}", [[list(use.moment), use.key, use.option] for use in uses] or None)


def _stratagems_on(game: Game, unit: GameUnit, moment: Moment) -> list[str]:
    picks = filter(None, (find_pick(game, unit.player, name) for name in game.state.under(f"used.{unit.player}.")))
    return [
        pick.rule.name
        for pick in picks
        if is_stratagem(pick.rule) and not pick.rule.entry.support
        if any(use[:2] == (moment, unit.key) for use in _uses(game, unit.player, pick.rule.id))
    ]


def _is_granted(rule: Rule, for_one_unit: bool) -> bool:
    """One unit has an army-wide rule by some other rule, as a stratagem gives a Waaagh!, so the army's uses stay."""
    marks = rule.entry.marks or rule.entry.option_marks
    return for_one_unit and is_army_wide(rule) and not (marks or is_tried_first(rule))


def refusal(game: Game, player: int, pick: Pick, unit: GameUnit | None = None, phase: str = "") -> str:
    """Why the player cannot use it afresh for that unit, or nothing."""
    if _is_granted(pick.rule, bool(unit)):
        return ""
    rule, cp, key = pick.rule, game.state.cp_to_spend(player), unit.key if unit else None
    now = moment_of_use(game, player, rule, phase)
    timing = timing_of(rule)
    if timing.rounds and game.state.begun and now.round not in timing.rounds:
        return f"Only in round {' or '.join(map(str, timing.rounds))}"
    for limit in timing.limits:
        uses = [use for use in _uses(game, player, rule.id) if use.moment.period(limit) == now.period(limit)]
        alike = {"army": [True] * len(uses), "unit": [use.key == key for use in uses]}
        if sum(alike.get(limit.scope, [use.option == pick.option for use in uses])) >= limit.times:
            return f"Already used {_PERIODS[limit.period]}"
    if rule.entry.cp > cp:
        return f"Costs {rule.entry.cp} CP, with {cp or 'none'} left"
    if unit and is_stratagem(rule) and not rule.entry.support:
        if "battle-shocked" in game.states(unit):
            return "The unit is Battle-shocked"
        if len(others := _stratagems_on(game, unit, now)) >= game.edition.stratagems_per_unit:
            return f"The unit has had {others[0]} this phase"
    return ""


def choice_for(pick: Pick, unit: GameUnit, enemy: GameUnit) -> Choice:
    """Where a rule goes when it is switched on for `unit` in a matchup."""
    if is_mark(pick):
        return Choice(True, unit.player, enemy.key, pick.id)
    return Choice(False, unit.player, None if is_army_wide(pick.rule) else unit.key, pick.id)


def _checked(game: Game, choice: Choice) -> Pick:
    pick = find_pick(game, choice.player, choice.pick)
    placed = choice.unit in game.units if choice.unit else not choice.mark
    if not pick or not placed or is_mark(pick) != choice.mark:
        raise BadInput((), f"“{shortened(choice.pick)}” is not a rule that this army can choose there.")
    return pick


def _same_rule(game: Game, choice: Choice, pick: Pick, phase: str = "") -> dict[Choice, Pick]:
    own = held(game, choice.player).items()
    return {each: other for each, other in own if other.rule.id == pick.rule.id and is_for_phase(game, each, phase)}


def switch_on(game: Game, choice: Choice, user: GameUnit | None = None, phase: str = "") -> Pick:
    """Costs nothing. Past its rule's limit the oldest option goes. A mark with no options leaves its previous unit.

    With a `phase`, it holds only for that phase's attacks.
    """
    pick = _checked(game, choice)
    choice, same = choice._replace(pick=pick.id), _same_rule(game, choice, pick, phase)
    if choice not in same:
        options = [each for each, other in same.items() if each.key == choice.key and other.option]
        moves = choice.mark and not pick.rule.options and pick.rule.entry.kind in ("army", "detachment")
        for each in list(same) if moves else pick.rule.displaced_options(options) if pick.option else ():
            game.state.set(str(each), None)
        # A stratagem that picks an enemy helps only the unit that used it, unless it says otherwise.
        alone = choice.mark and is_stratagem(pick.rule) and not pick.rule.entry.support
        only = ({"by": user.id} if user and alone else {}) | ({"phase": phase} if phase else {})
        used = moment_of_use(game, choice.player, pick.rule, phase)
        game.state.hold(str(choice), ends(game, choice.player, pick.rule, used), **only)
    return pick


def _by_option(rule: Rule) -> bool:
    return any(limit.scope == "option" for limit in timing_of(rule).limits)


def _forget_use(game: Game, choice: Choice, pick: Pick) -> None:
    uses = _uses(game, choice.player, pick.rule.id)
    if _by_option(pick.rule):
        own = [at for at, each in enumerate(uses) if each.option == pick.option]
    else:
        own = [at for at, each in enumerate(uses) if choice.mark or each.key == choice.key]
    _set_uses(game, choice.player, pick.rule, [each for at, each in enumerate(uses) if [at] != own[-1:]])


def is_correction(game: Game, choice: Choice, pick: Pick, phase: str = "") -> bool:
    """Changing a choice that still holds is no second use, unless each option has a limit of its own."""
    same = _same_rule(game, choice, pick, phase)
    same = {each: other for each, other in same.items() if not _is_granted(pick.rule, each.key is not None)}
    if _by_option(pick.rule):
        return any(other.option == pick.option for other in same.values())
    return any(each.key == choice.key or (choice.mark and not is_stratagem(pick.rule)) for each in same)


def _phase_paid_for(game: Game, player: int, rule: Rule, asked: str) -> str:
    """Shooting or Fight, for a rule that changes attacks and is over with its phase. Otherwise nothing."""
    timing = timing_of(rule)
    if not (is_paid_by_the_phase(rule) and rule.all_effects):
        return ""
    if asked and any(timing.usable(asked, own) for own in (True, False)):
        return asked
    phase = TURN_PHASES[moment_of_use(game, player, rule).phase]
    return phase if phase in PHASES["both"] else ""


def use(game: Game, choice: Choice, user: GameUnit | None = None, phase: str = "") -> int:
    """Switches it on, counts it against its limits and pays. Returns the CP paid.

    `user` is who places a mark. `phase` is that of the attack that it is for, which the game may not have reached.
    """
    pick, state, player = _checked(game, choice), game.state, choice.player
    rule, phase = pick.rule, _phase_paid_for(game, player, pick.rule, phase)
    other = None if is_for_phase(game, choice, phase) else state.fields.pop(str(choice))
    before, counts = _same_rule(game, choice, pick, phase), not is_correction(game, choice, pick, phase)
    switch_on(game, choice, user, phase)
    if other and (own := state.fields.get(str(choice))):
        # It is now paid for each of the two phases.
        state.set(str(choice), {**own, "phase": "both", "until": max(own["until"], other["until"])})
    if not (counts and is_spent(rule)) or _is_granted(rule, choice.key is not None):
        return 0
    for displaced, option in before.items():
        if _by_option(rule) and str(displaced) not in state.fields:
            _forget_use(game, displaced, option)
    unit = user if choice.mark else game.units.get(choice.unit or "")
    if reason := refusal(game, player, pick, unit, phase):
        raise BadInput((), f"{pick.label if _by_option(rule) else rule.name}: {reason[0].lower()}{reason[1:]}.")
    new = Use(moment_of_use(game, player, rule, phase), unit.key if unit else None, pick.option)
    _set_uses(game, player, rule, [*_uses(game, player, rule.id), new])
    state.set_cp(player, state.cp(player) - rule.entry.cp)
    return rule.entry.cp


def end_for(game: Game, choice: Choice, phase: str) -> None:
    """Ends it for that phase's attacks. What was paid for the other phase's stays."""
    if (own := game.state.fields[str(choice)]).get("phase") == "both":
        game.state.set(str(choice), {**own, "phase": "fight" if phase == "shooting" else "shooting"})
    else:
        game.state.set(str(choice), None)


def switch_off(game: Game, choice: Choice) -> Pick:
    """A limited rule gets its use back. A stratagem stays paid: Undo takes that back."""
    pick = _checked(game, choice)
    choice = choice._replace(pick=pick.id)
    if str(choice) in game.state.fields:
        game.state.set(str(choice), None)
        granted = _is_granted(pick.rule, choice.key is not None)
        if not (granted or is_stratagem(pick.rule) or is_correction(game, choice, pick)):
            _forget_use(game, choice, pick)
    return pick
