"""The derivation of each number in a weapon's row, in words."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from webapp.catalogue.glossary import Term, glossary
from webapp.engine.attacks import AUTOMATIC
from webapp.engine.dice import NOTHING
from webapp.rules.names import slug
from webapp.rules.resolve import hit_roll, save_roll
from webapp.rules.resolve.activation import WorkingRow
from webapp.rules.resolve.attack import AttackProgress
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.context import ActiveModifier
from webapp.rules.resolve.derivation import CoreRule, Derivation, Step
from webapp.rules.units.datasheet import ModelType

STAGES = ("attacks", "hit", "wound", "save", "damage")

_IN_EVERY_ATTACK = ("Hit roll", "Wound roll", "Save rolls", "Modifiers", "Attached units", "Automatic results")
"""Too usual to list among the rules applied."""


class Reason(NamedTuple):
    """One line of a derivation."""

    cause: str
    value: str
    detail: str = ""
    """What the rule does, or where a core rule comes from."""
    term: Term | None = None
    models: str = ""
    """On a first line, whom the derivation is for, where the defender's models differ."""

    def __str__(self) -> str:
        is_name = self.cause[-1].isalpha() and (not self.term or self.term.name == self.cause)
        number = f" ({self.term.number})" if self.term and self.term.number else ""
        return f"{self.models}{': ' * bool(self.models)}{self.cause}{' ' if is_name else ': '}{self.value}{number}"


class Reasons:
    """Nothing is worked out until it is asked for."""

    def __init__(self, row: WorkingRow) -> None:
        self._working, self._resolver = row.working, row.line.resolvers[row.working.case]
        self._policy, self._armed = row.line.policies[row.working.way], self._resolver.armed
        self._first_resolver = row.line.resolvers[0]
        """The number of attacks is fixed when the target is chosen, whoever dies afterwards."""
        self.profile = self._armed.profile
        self._terms = glossary(self._resolver.setting.edition.number)

    @cached_property
    def by_stage(self) -> dict[str, list[list[Reason]]]:
        """A stage has several derivations where the defender's models differ, or the Strength is rolled."""
        armed, resolver, attack = self._armed, self._resolver, self._working.attack
        changes = resolver.changes_at(AttackProgress())
        first = self._first_resolver
        found = {
            "attacks": [
                self._record(lambda why: hit_roll.attacks(first.armed, first.changes_at(AttackProgress()), why))
            ],
            "hit": [self._record(lambda why: hit_roll.hit_roll(armed, changes, self._policy.fish_hits, why))],
            "wound": self._wounds(changes) if attack.plain.rolls else [],
        }
        if attack.plain.plain.incoming:
            found["save"] = self._by_model(lambda kind, changes, why: save_roll.save_roll(armed, kind, changes, why))
            found["damage"] = self._by_model(lambda _, changes, why: save_roll.damage(armed, changes, why=why))
            found["feel_no_pain"] = self._by_model(save_roll.feel_no_pain)
        return {stage: derivations for stage, derivations in found.items() if derivations}

    def _record(self, derive: Callable[[Derivation], object]) -> list[Reason]:
        why = Derivation()
        derive(why)
        return list(map(self._reason, why))

    def _wounds(self, changes: AttackChanges) -> list[list[Reason]]:
        resolver, start, by_result = self._resolver, Derivation(), dict[str, Derivation]()
        strengths = resolver.strength(changes, start)
        resolver.find_toughness(start)
        for strength, _ in strengths:
            why = Derivation(start)
            resolver.wound_roll(AttackProgress(), strength, self._policy.fish_wounds, why)
            by_result.setdefault(why[-1].value, why)
        return [list(map(self._reason, why)) for why in by_result.values()]

    def _by_model(self, derive: Callable[[ModelType, AttackChanges, Derivation], object]) -> list[list[Reason]]:
        resolver, names = self._resolver, dict[tuple[Reason, ...], dict[str, None]]()
        for place in resolver.groups:
            group, why = resolver.context.defender.unit.model_groups[place], Derivation()
            derive(group.kind, resolver.changes_at(AttackProgress(), place), why)
            names.setdefault(tuple(map(self._reason, why)), {})[group.title] = None
        return [
            [lines[0]._replace(models=", ".join(titles) if len(names) > 1 else ""), *lines[1:]]
            for lines, titles in names.items()
            if lines
        ]

    def _reason(self, step: Step) -> Reason:
        cause = step.cause
        if isinstance(cause, ActiveModifier):
            label, words = cause.active.label, cause.change.words
            if label == words and cause.change.verb == "feel-no-pain":
                return Reason("Feel No Pain", step.value, term=self._terms["feel-no-pain"])
            return Reason(label, step.value, "" if words in label else words)
        if isinstance(cause, CoreRule):
            term = self._terms[slug(cause.term)]
            term = term._replace(number=cause.number) if term.number and cause.number else term
            return Reason(cause.phrase or term.name, step.value, "" if cause.phrase else self._origin(term), term)
        return Reason(cause, step.value)

    def _origin(self, term: Term) -> str:
        """The rules that gave the weapon an ability, or the target its cover."""
        armed = self._armed
        verbs = (
            {term.id, "stealth"} if term.id == "cover" and armed.context.setting.edition.stealth_is_cover else {term.id}
        )
        givers = [
            modifier.active.label
            for modifier in armed.changes
            if modifier.change.verb in verbs
            or (modifier.change.verb in ("ability", "raise") and modifier.change.stat == term.id)
        ]
        givers += ["Indirect Fire"] * (term.id == "cover" and armed.indirect)
        names = [name for name in dict.fromkeys(givers) if name != term.name]
        return f"from {' and '.join(names)}" if names else ""

    @property
    def core_rules(self) -> list[Term]:
        """Those that changed a number, and those that act on a critical roll or on allocation."""
        attack = self._working.attack
        terms = [line.term for each in self.by_stage.values() for lines in each for line in lines if line.term]
        incoming = attack.plain.plain.incoming
        acting = {
            "sustained-hits": attack.sustained != NOTHING,
            "lethal-hits": attack.critical.rolls != attack.plain.rolls and attack.critical.rolls == ((1.0, AUTOMATIC),),
            "devastating-wounds": self._working.stages.devastating > 0,
            "precision": bool(incoming and incoming.precision),
        }
        terms += [self._terms[name] for name, acts in acting.items() if acts]
        return [term for term in dict.fromkeys(terms) if term.name not in _IN_EVERY_ATTACK]

    def to_json(self) -> dict[str, list[str]]:
        lines = {stage: [str(line) for lines in each for line in lines] for stage, each in self.by_stage.items()}
        return {stage: [] for stage in STAGES} | lines
