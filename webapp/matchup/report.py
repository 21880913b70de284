"""A result, with the account of which rules took part in it and which did not."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from webapp.engine.outcome import Outcome, mean_of
from webapp.matchup.goals import squad_groups
from webapp.matchup.legality import command_points, warnings
from webapp.matchup.manual import OWN_RULE
from webapp.matchup.offers import acts
from webapp.matchup.reasons import STAGES
from webapp.matchup.rolled.solving import RolledResult
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.matchup.working import WeaponWorking, working_of
from webapp.rules.book import Rule
from webapp.rules.not_modelled import ALL_ROLES, EXCHANGE, Role, Roles, could_change
from webapp.rules.notation.description import describe
from webapp.rules.resolve.activation import Result
from webapp.rules.resolve.force import ActiveRule
from webapp.rules.resolve.selection import is_switch
from webapp.rules.units.abilities import TITLES
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.firing_deck import deck_size
from webapp.rules.units.ordering import group_name

_DEFENDERS_CORE_RULES = ("Cover", "Stealth", "Feel No Pain", "Invulnerable saves")


class Note(NamedTuple):
    side: str
    name: str
    text: str
    unverified: bool = False
    automatic: bool = False

    @property
    def doubt(self) -> str:
        return "read automatically" if self.automatic else "unverified" if self.unverified else ""

    def __str__(self) -> str:
        doubt = f" ({self.doubt})" if self.doubt else ""
        return f"{self.name}{doubt}: {self.text}" if self.text else self.name


class PartDestroyed(NamedTuple):
    name: str
    role: str
    destroyed: float


@dataclass(frozen=True)
class Report:
    setup: Setup
    result: Result

    @property
    def outcome(self) -> Outcome:
        return self.result.outcome

    @cached_property
    def working(self) -> list[WeaponWorking]:
        return working_of(self.result)

    @cached_property
    def warnings(self) -> list[str]:
        return warnings(self.setup)

    @cached_property
    def parts_destroyed(self) -> list[PartDestroyed]:
        """The chance to destroy the bodyguard, and each character. Empty for a unit that has only one or the other."""
        defence, outcome = self.result.defence, self.outcome
        unit = defence.force.unit
        model_groups = [unit.model_groups[place] for place in defence.groups]
        led = squad_groups(self.result)
        characters = [group for group, model_group in enumerate(model_groups) if model_group.kind.character]
        if not characters or len(model_groups) == 1:
            return []
        first = unit.parts[0].sheet
        parts_destroyed = (
            [PartDestroyed(first.title if first.id else "Bodyguard", "bodyguard", outcome.wiped_out(led))]
            if led
            else []
        )
        return parts_destroyed + [
            PartDestroyed(model_groups[group].title, "character", outcome.wiped_out([group])) for group in characters
        ]

    @cached_property
    def _labels(self) -> set[tuple[bool, str]]:
        """The rules that took part.

        That includes one that gave a keyword or state to such a rule, switched it on, or is named by it.
        """
        labels = set(self.result.applied)
        for attackers, force in self.result.context.forces.items():
            used = [active for active in force.actives if (attackers, active.label) in labels]
            facts = [fact for active in used for effect in active.effects for fact in effect.facts]
            asked = {name for fact in facts for name in (*fact.names, *(w for each in fact.keywords for w in each))}
            for active in force.actives:
                given = {change.stat for effect in active.effects for change in effect.unit_changes}
                if asked & {*active.names, *given} or ("leadership" in given and any(f.name == "test" for f in facts)):
                    labels.add((attackers, active.label))
            names = {name for active in force.actives if (attackers, active.label) in labels for name in active.names}
            labels.update((attackers, a.label) for a in force.actives if any(e.activates & names for e in a.effects))
        return labels

    def _took_part(self, resolved: ResolvedSide, label: str) -> bool:
        return (resolved.name == "attacker", label) in self._labels

    @cached_property
    def applied(self) -> list[Note]:
        notes = []
        for resolved in self.setup.sides.values():
            unverified = {held.rule.name for held in resolved.selection.on if held.rule.entry.unverified}
            automatic = {held.rule.name for held in resolved.selection.on if held.rule.entry.automatic}
            for active in resolved.force.actives:
                if self._took_part(resolved, active.label):
                    doubtful = any(active.label.startswith(name) for name in unverified)
                    read = any(active.label.startswith(name) for name in automatic)
                    notes.append(Note(resolved.name, active.label, _described(active), doubtful, read))
        return list(dict.fromkeys([*notes, *self._core_rules({note.name for note in notes})]))

    def _core_rules(self, listed: set[str]) -> Iterator[Note]:
        for term in (term for weapon in self.working if weapon.reasons for term in weapon.reasons.core_rules):
            if term.name not in listed:
                side = "defender" if term.name in _DEFENDERS_CORE_RULES else "attacker"
                yield Note(side, term.name, f"{term.text} ({term.number})" if term.number else term.text)

    @cached_property
    def no_effect(self) -> list[Note]:
        """What was asked for and changed nothing, and why."""
        notes = [Note("attacker", name, f"Not used: {reason}.") for name, reason in self.result.unused]
        for resolved in self.setup.sides.values():
            for pick in resolved.picks:
                rule = pick.rule
                if reason := resolved.selection.refused.get(pick):
                    notes.append(Note(resolved.name, pick.label, f"No effect. {reason}"))
                elif rule.status == "no_effect":
                    where = "Counts in the whole exchange, not here" if rule.exchange else "No effect on damage"
                    text = f"{where}. {rule.summary}"
                    notes.append(Note(resolved.name, pick.label, text, automatic=rule.entry.automatic))
                elif (rule.all_effects or self._left_out_elsewhere(resolved, rule)) and not (
                    self._took_part(resolved, pick.label) or self._took_part(resolved, rule.name)
                ):
                    unpicked = rule.options and not any(other.option for other in resolved.picks if other.rule is rule)
                    idle = f"Nothing in it holds for the {resolved.name} here."
                    idle += f" In the whole exchange: {rule.exchange_description}" if rule.exchange else ""
                    why = f"Pick one of: {', '.join(rule.options)}." if unpicked else idle
                    notes.append(Note(resolved.name, pick.label, f"No effect. {why}"))
            manual = resolved.force.actives[len(resolved.selection.actives) :]
            notes += [
                Note(resolved.name, each.label, "No effect here.")
                for each in manual
                if not self._took_part(resolved, each.label)
            ]
        return list(dict.fromkeys(notes))

    def _left_out_elsewhere(self, resolved: ResolvedSide, rule: Rule) -> bool:
        return bool(rule.entry.not_modelled) and role_of(self.setup, resolved) not in _could_change(resolved, rule)

    @cached_property
    def not_modelled(self) -> list[Note]:
        """What is left out that could change these odds."""
        return self.not_modelled_with(frozenset())

    def not_modelled_with(self, roles: Roles) -> list[Note]:
        """Also what could change the odds in these other roles."""
        sides = self.setup.sides.values()
        notes = [note for resolved in sides for note in gaps(resolved, roles | {role_of(self.setup, resolved)})]
        return list(dict.fromkeys([*notes, *self._unknown_abilities(), *self._empty_deck()]))

    def _empty_deck(self) -> Iterator[Note]:
        resolved, shooting = self.setup.sides["attacker"], not self.setup.setting.melee
        size = deck_size(resolved.army.unit.parts[0].sheet)
        if size and shooting and not resolved.selection.overwatch and not self.setup.matchup.attacker.passengers:
            yield Note("attacker", f"Firing Deck {size}", "No passengers are given, so only its own guns fire.")

    def _unknown_abilities(self) -> Iterator[Note]:
        resolved, edition = self.setup.sides["attacker"], self.setup.setting.edition
        ruled = {held.rule.slug for held in resolved.army.held_rules}
        for row in self.result.rows:
            for name, value in row.line.resolvers[0].armed.abilities.items() if row.line.resolvers else ():
                title = TITLES.get(name) or name.replace("-", " ").title()
                if name == "cleave" and not edition.has_cleave:
                    yield Note("attacker", title, f"{edition} has no such ability, so it adds nothing.")
                elif (name not in TITLES or (name == "conversion" and not value)) and name not in ruled:
                    hint = (
                        "Give its distance, as in Conversion 12."
                        if name == "conversion"
                        else "It is not in the rule book."
                    )
                    yield Note("attacker", title, hint)

    @cached_property
    def notes(self) -> list[str]:
        setup, found = self.setup, []
        if isinstance(self.result, RolledResult):
            found.append(f"Mid-roll: {'; '.join(self.result.mid_roll.notes)}.")
        elif not self.result.rows:
            found.append(f"The attacker has no weapon that it can use in the {setup.matchup.phase.title()} phase.")
        if not self.outcome.exhaustive:
            found.append("There were too many weapon orders and profiles to try them all. This is the best found.")
        if setup.matchup.attacker.order:
            found.append(f"The weapon order is set: {', '.join(dict.fromkeys(w.name for w in self.working))}.")
        if setup.matchup.defender.allocation:
            defence = self.result.defence
            names = dict.fromkeys(group_name(defence.force.unit.model_groups[at]) for at in defence.groups)
            found.append(f"The allocation order is set, and within the rules it is: {', '.join(names)}.")
        situation = setup.matchup.situation
        if "advanced" in situation and self.result.unused:
            found.append("If a rule lets the unit shoot after advancing, leave Advanced off.")
        if {"indirect", "indirect-spotted"} & set(situation) and any(
            row.line.resolvers and not row.line.resolvers[0].armed.indirect for row in self.result.rows
        ):
            found.append("Weapons without Indirect Fire shoot as usual. Set them to 0 if they cannot see the target.")
        return found

    @property
    def datasheets(self) -> list[tuple[str, Datasheet]]:
        """With the side that each is on."""
        sides = self.setup.sides.items()
        return [(side, part.sheet) for side, resolved in sides for part in resolved.army.unit.parts if part.sheet.date]

    def to_json(self) -> dict[str, Any]:
        """The JSON answer, but for its `url`."""
        outcome = self.outcome
        return {
            "wounds_lost": {"mean": mean_of(outcome.wounds_lost), "pmf": outcome.wounds_lost},
            "models_slain": {"mean": mean_of(outcome.models_slain), "pmf": outcome.models_slain},
            "destroyed": outcome.destroyed,
            "parts": [part._asdict() for part in self.parts_destroyed],
            "wasted_damage": outcome.wasted,
            "weapons": [
                {
                    "name": w.name,
                    "count": w.count,
                    "rolls": w.rolls,
                    "abilities": w.abilities,
                    "why": w.reasons.to_json() if w.reasons else {stage: [] for stage in STAGES},
                    "means": w.means._asdict(),
                }
                for w in self.working
            ],
            "command_points": {name: command_points(resolved) for name, resolved in self.setup.sides.items()},
            "applied": list(map(str, self.applied)),
            "no_effect": list(map(str, self.no_effect)),
            "not_modelled": list(map(str, self.not_modelled)),
            "warnings": self.warnings,
            "notes": self.notes,
            "datasheets": [{"side": side, "id": s.id, "name": s.title, "date": s.date} for side, s in self.datasheets],
            "exhaustive": outcome.exhaustive,
        }


def _described(active: ActiveRule) -> str:
    return " ".join(map(describe, active.effects)) if active.names or active.label == OWN_RULE else ""


def may_have_unknown_ability(setup: Setup) -> bool:
    """A cheap check. If so, `not_modelled` is whole only for a result that has its working."""
    sheets = (part.sheet for part in setup.sides["attacker"].army.unit.parts)
    names = {ability.name for sheet in sheets for ability in sheet.weapon_abilities}
    unsupported = {"conversion"} if setup.setting.edition.has_cleave else {"conversion", "cleave"}
    return bool(names - TITLES.keys() or names & unsupported)


def role_of(setup: Setup, resolved: ResolvedSide) -> Role:
    return Role(resolved.name == "attacker", setup.setting.melee)


def _could_change(resolved: ResolvedSide, rule: Rule) -> Roles:
    """Judged by the rule's own lines or, as for a Combat Patrol's, by those of the army's rules of the same name."""
    alike = [rule] if rule.all_effects else [pick.rule for pick in resolved.army.codex.named(rule.name)]
    effects = [effect for each in alike for effect in each.all_effects]
    if not effects or any(effect.unit_changes for effect in effects):
        return could_change(rule.entry.not_modelled)
    roles = frozenset(role for role in ALL_ROLES if role and any(acts(effect, *role) for effect in effects))
    return could_change(rule.entry.not_modelled, roles)


def gaps(resolved: ResolvedSide, roles: Roles) -> Iterator[Note]:
    """What is left out of one side that could change the odds in any of these roles."""
    army = resolved.army
    # An ability that is off is listed too when it has no switch, since nothing else would mention it.
    switchless = (h for h in army.offered if h.part and is_switch(h.rule) and not h.rule.all_effects)
    for rule, _ in (*resolved.selection.on, *switchless):
        if rule.status == "not_modelled" and roles & _could_change(resolved, rule):
            # An exchange can bring a unit into its Damaged bracket.
            if rule.name == "Damaged" and EXCHANGE not in roles and not resolved.selection.side.damaged():
                continue
            text = rule.entry.not_modelled.rstrip(".")
            yield Note(
                resolved.name, rule.name, f"Applied in part. Left out: {text}." if rule.all_effects else f"{text}."
            )
    ruled = {item for held in army.held_rules for item in held.rule.wargear_ids}
    for model_group in army.unit.model_groups:
        sheet = model_group.part.sheet
        for item in model_group.wargear:
            if item not in sheet.weapon_by_id and item not in ruled and sheet.id:
                yield Note(resolved.name, sheet.wargear_names[item], "No rule is known for this wargear.")
    for part in army.unit.parts:
        relevant = (gap for gap in part.sheet.gaps if roles & could_change(gap))
        yield from (Note(resolved.name, f"Part of the {part.sheet.title} datasheet", gap) for gap in relevant)
