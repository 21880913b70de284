"""The whole exchange: a charge, Overwatch, both sides' attacks, and what they leave. See docs/exchange.md."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from webapp.engine.dice import Dice, at_least, certain
from webapp.engine.limits import TooCostly
from webapp.engine.outcome import mean_of
from webapp.exchange import healing
from webapp.exchange.aftermath import Aftermath, aftermath
from webapp.exchange.states import BOTH
from webapp.exchange.timeline import CAUSES, Ending, Timeline, fires_overwatch
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, first_mistake
from webapp.matchup.facts import CHARGED, with_facts
from webapp.matchup.legality import command_points, warnings
from webapp.matchup.model import SIDES, ExchangeOptions
from webapp.matchup.report import Note, Report
from webapp.matchup.setup import Setup
from webapp.rules.not_modelled import ALL_ROLES, EXCHANGE
from webapp.rules.notation.description import describe

LEADERSHIPS = (5, 6, 7, 8)

_NOISE = 1e-12
_WORTH_SAYING = 1e-5
_ON_DEATH = frozenset({"fights-on-death", "shoots-on-death"})


def read_options(plain: object) -> ExchangeOptions:
    try:
        return ExchangeOptions.model_validate(plain)
    except ValidationError as error:
        raise first_mistake(error, frozenset(ExchangeOptions.model_fields)) from None


@dataclass(frozen=True)
class Exchange:
    setup: Setup
    options: ExchangeOptions
    timeline: Timeline
    ending: Ending
    sides: tuple[Aftermath, Aftermath]
    report: Report
    """Of the plain matchup."""

    @cached_property
    def charge_and_kill(self) -> float:
        return sum(chance for joint, chance in self.ending.fought.items() if self.timeline.context.destroyed(joint, 1))

    @cached_property
    def both_destroyed(self) -> float:
        joints = (*self.ending.fought.items(), *self.ending.stopped.items())
        return sum(chance for joint, chance in joints if all(self.timeline.context.destroyed(joint, s) for s in BOTH))

    @cached_property
    def omitted_probability(self) -> float:
        """The total chance of the outcomes that were too unlikely to follow. No chance is too low by more."""
        omitted = 1 - sum(self.ending.fought.values()) - sum(self.ending.stopped.values())
        return omitted if omitted > _NOISE else 0.0

    @property
    def first(self) -> dict[str, float] | None:
        """Who strikes first, given that they fight."""
        total = sum(self.timeline.struck_first)
        return {name: self.timeline.struck_first[side] / total for side, name in enumerate(SIDES)} if total else None

    @property
    def points_traded(self) -> float | None:
        """Points destroyed less points lost."""
        lost, destroyed = (side.points_lost for side in self.sides)
        return None if lost is None or destroyed is None else destroyed - lost

    def losses(self, side: int) -> dict[str, float]:
        """Mean wounds lost, by cause."""
        means = self.timeline.losses[side]
        return {cause: means[cause] for cause in CAUSES if means.get(cause, 0) > _NOISE}

    def bystanders(self) -> Iterator[dict[str, Any]]:
        for name, side in zip(SIDES, self.sides, strict=True):
            for rule, (chance, modifier) in side.bystanders.items():
                fails = {str(ld): chance * (1 - at_least(Dice(2, 6, 0).odds, ld - modifier)) for ld in LEADERSHIPS}
                yield {"side": name, "rule": rule, "tests": chance, "fails_by_leadership": fails}

    @cached_property
    def applied(self) -> list[Note]:
        """The exchange's own rules, and those of the attacks that the plain matchup does not make."""
        timeline = self.timeline
        used = {key: dict(effects) for key, effects in timeline.context.used.items()}
        for (stage, striker), applied in timeline.resolver.applied.items():
            for side in BOTH if striker or stage.approach else ():
                for active in stage.forces[side].actives:
                    if (side == striker, active.label) in applied:
                        acting = (e for e in active.effects if (e.attacking if side == striker else e.defending))
                        used.setdefault((side, active.label), {}).update(dict.fromkeys(acting))
        notes = [Note(SIDES[side], label, " ".join(map(describe, lines))) for (side, label), lines in used.items()]
        for side, name in enumerate(SIDES):
            core = (each for part in timeline.main.forces[side].unit.parts for each in part.sheet.core)
            relevant_rolls = ("Deadly Demise",) * timeline.mortals.near + ("Fights First",) * timeline.melee
            notes += [Note(name, each, "") for each in dict.fromkeys(core) if each.startswith(relevant_rolls)]
        return sorted(notes, key=lambda note: note.side)

    @cached_property
    def no_effect(self) -> list[Note]:
        """Rules of the exchange that were switched on and took no part."""
        took_part = {(note.side, note.name) for note in (*self.applied, *self.report.applied)}
        return [
            Note(name, pick.label, resolved.selection.refused.get(pick, "It does not come into this exchange."))
            for name, resolved in self.setup.sides.items()
            for pick in resolved.picks
            if (pick.rule.exchange or fires_overwatch(pick.rule.effects))
            and not took_part & {(name, pick.label), (name, pick.rule.name)}
        ]

    @cached_property
    def notes(self) -> list[str]:
        timeline, matchup, found = self.timeline, self.setup.matchup, list(self.timeline.context.assumed)
        if matchup.attacker.plain:
            found.append("Plain weapons have no models, so nothing can harm the attacker.")
        if matchup.defender.plain and timeline.melee:
            found.append("Plain models have no weapons, so the defender does not fight back.")
        if not timeline.mortals.near and any(timeline.mortals.demises[1]) and not matchup.attacker.plain:
            found.append("Deadly Demise does not reach the attacker unless it is within 6″.")
        if any("hazardous" in self.losses(side) for side in BOTH):
            found.append("Profiles are picked for damage, whatever their Hazardous risk, unless you fix them.")
        first = self.first
        fight_first = any(note.side == "defender" and "fights first" in str(note).lower() for note in self.applied)
        if first and first["attacker"] and fight_first and timeline.context.edition.active_player_fights_first:
            found.append("Both fight first, and the attacker’s player picks first. Set the order if another fight is.")
        for side, name in enumerate(SIDES):
            for _, active, _ in timeline.context.lines_with(timeline.main, side, *healing.VERBS):
                rule = timeline.main.rule_of(side, active)
                if (
                    rule
                    and rule.phases & {"fight", "shooting", "charge"}
                    and (side, active.label) in timeline.context.used
                ):
                    found.append(f"{rule.name} is counted after the exchange, so the {name} gains no attacks by it.")
        if not timeline.resolver.exhaustive:
            found.append("There were too many weapon orders and profiles to try them all. This is the best found.")
        if timeline.resolver.activator.had_open_rolls:
            found.append("Weapons and their order are picked before some rolls to fight on death, not for each result.")
        if self.omitted_probability >= _WORTH_SAYING:
            found.append(f"The rarest outcomes are left out, {self.omitted_probability:.3%} in all.")
        return list(dict.fromkeys(found))

    @cached_property
    def not_modelled(self) -> list[Note]:
        """In a fight both units attack, and the defender may shoot at the charge."""
        return self.report.not_modelled_with(ALL_ROLES if self.timeline.melee else frozenset({EXCHANGE}))

    @cached_property
    def not_counted(self) -> list[Note]:
        """Rules that are on and have no lines at all. Their summaries let a player judge whether they matter."""
        rules = (
            (name, holding.rule) for name, resolved in self.setup.sides.items() for holding in resolved.selection.on
        )
        notes = (
            Note(name, rule.name, f"{rule.entry.no_effect}.")
            for name, rule in rules
            if rule.status == "no_effect" and not rule.exchange
        )
        return list(dict.fromkeys(notes))

    @property
    def left_out(self) -> list[str]:
        """What no exchange models."""
        moves = ["pile-in, and models out of reach"] if self.timeline.melee else ["the target’s next turn"]
        return [*moves, "other units and passengers", "mortal wounds that a rule deals back to attackers"]

    @property
    def warnings(self) -> list[str]:
        return warnings(self.setup)

    def _side(self, side: int) -> dict[str, Any]:
        found = self.sides[side]
        outcome = found.outcome
        return {
            "wounds_lost": {"mean": mean_of(outcome.wounds_lost), "pmf": outcome.wounds_lost},
            "models_slain": {"mean": mean_of(outcome.models_slain), "pmf": outcome.models_slain},
            "destroyed": outcome.destroyed,
            "wounds_lost_to": self.losses(side),
            "below_half": found.below_half,
            "battle_shock": {"by_rules": found.shocked_by_rules, "tests": found.tests, "fails": found.fails},
            "gets_back": {"wounds": found.wounds_back, "models": found.models_back},
            "points": found.points,
            "points_lost": found.points_lost,
            "command_points": command_points(self.setup.sides[SIDES[side]]),
        }

    def to_json(self) -> dict[str, Any]:
        """The JSON answer, but for its `url`."""
        charge = self.ending.charge
        return {
            "charge": charge and {**vars(charge), "and_kill": self.charge_and_kill},
            "strikes_first": self.first,
            **{name: self._side(side) for side, name in enumerate(SIDES)},
            "both_destroyed": self.both_destroyed,
            "points_traded": self.points_traded,
            "bystanders": list(self.bystanders()),
            "applied": list(dict.fromkeys(map(str, (*self.report.applied, *self.applied)))),
            "no_effect": list(map(str, self.no_effect)),
            "not_modelled": list(map(str, self.not_modelled)),
            "not_counted": list(map(str, self.not_counted)),
            "left_out": self.left_out,
            "warnings": self.warnings,
            "notes": self.notes,
            "exhaustive": self.timeline.resolver.exhaustive,
            "omitted_probability": self.omitted_probability,
        }


def _after_a_charge(calculator: Calculator, setup: Setup) -> Setup:
    matchup = setup.matchup
    if not setup.setting.melee:
        raise BadInput(("charge",), "A charge leads to the Fight phase, and this matchup is in the Shooting phase.")
    return calculator.prepare(with_facts(matchup, [CHARGED]))


def _to_switch_off(setup: Setup) -> str:
    """Advice for a refusal: the rules that add whole activations."""
    dear: dict[str, None] = {}
    for resolved in setup.sides.values():
        for active in resolved.force.actives:
            if any(effect.verbs & _ON_DEATH for effect in (*active.effects, *active.exchange)):
                dear[f"“{active.label}”"] = None
        dear.update({f"“{pick.label}”": None for pick in resolved.picks if fires_overwatch(pick.rule.effects)})
    return f" Or try it without {' or '.join(dear)}." if dear else ""


def solve_exchange(calculator: Calculator, setup: Setup, options: ExchangeOptions, again: bool = False) -> Exchange:
    """With `again`, the charge roll in `rolled` is re-rolled. Raises BadInput."""
    rolled = setup.matchup.rolled
    if rolled and not (rolled.stage == "charge" and options.charge):
        raise BadInput(("rolled",), "An exchange takes only a charge roll, with its gap. Ask for the odds instead.")
    if rolled:
        setup = replace(setup, matchup=setup.matchup.model_copy(update={"exchange": options}))
    setup = _after_a_charge(calculator, setup) if options.charge else setup
    if not setup.complete:
        calculator.solve(setup)  # It says what is missing.
    calculator.check(setup)
    first = SIDES.index(options.first) if options.first else None
    try:
        timeline = Timeline(setup, calculator.activator(setup), options.charge, options.charge_modifier, first)
        if rolled:
            timeline.charge_roll = Dice(2, 6, 0).odds if again else certain(rolled.count or 0)
        report = Report(setup, calculator.solve(setup))
        ending = timeline.run()
        attacker, defender = (aftermath(timeline.context, ending.fought, ending.stopped, side) for side in BOTH)
    except TooCostly as error:
        raise BadInput((), f"{error}{_to_switch_off(setup)}") from None
    return Exchange(setup, options, timeline, ending, (attacker, defender), report)
