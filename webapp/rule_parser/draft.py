"""The parser's state: the effects found so far, and what the rule's pronouns refer to."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from webapp.rule_parser.grammar import CannotParse
from webapp.rules.book import Kind

Conditions = tuple[str, ...]


class UnitRef(NamedTuple):
    """The unit that a noun phrase means: the rule's own, friendly units with the keywords `who`, or an enemy."""

    side: Literal["own", "friend", "enemy"]
    who: str = ""
    conditions: Conditions = ()
    models: Conditions = ()
    marked: bool = False
    """An enemy that the rule has picked out, and not merely the other side of an attack."""


class Scope(NamedTuple):
    """The conditions, attack and timing that apply to the next effect in a sentence."""

    conditions: Conditions = ()
    if_conditions: Conditions = ()
    """Conditions that began with "if". Unlike the others, they do not carry over to the next sentence."""
    attack: Literal["", "made", "taken"] = ""
    ref: UnitRef | None = None
    target: UnitRef | None = None
    phases: tuple[str, ...] = ()
    theirs: bool = False
    """Whether those phases are the opponent's."""
    selected: str = ""
    """Ranged or melee, if the sentence is set off by being selected to shoot or to fight."""
    duration: Literal["", "phase", "turn", "longer"] = ""
    after: str = ""
    """The trigger: shot, fought, charged, moved, or "untracked" for an event that the calculator does not follow."""


class EffectLine(NamedTuple):
    conditions: Conditions
    change: str
    ref: UnitRef
    scope: Scope


class DiceRoll(NamedTuple):
    dice: str
    conditions: Conditions = ()
    faces: str = ""
    bonus: int = 0
    """What is added to each die where `conditions` hold."""


def negated(condition: str) -> Conditions:
    def fact(text: str) -> str:
        head, _, rest = text.partition(" ")
        subject, rest = (f"{head} ", rest) if head in ("if", "against") else ("", text)
        return subject + (rest.removeprefix("not ") if rest.startswith("not ") else f"not {rest}")

    return tuple(map(fact, condition.split(" or ")))


@dataclass
class Draft:
    kind: Kind
    who: str = ""
    needs: tuple[str, ...] = ()
    bearer: str = ""
    upgrade: bool = False
    phases: tuple[str, ...] = ()
    lines: list[EffectLine] = field(default_factory=list)
    summaries: list[str] = field(default_factory=list)
    switches: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    pending: set[str] = field(default_factory=set)
    """What the wording has introduced and not yet used, such as a choice. Any left at the end fails the parse."""
    base_scope: Scope = field(default_factory=Scope)
    """The scope that each following sentence starts from."""
    scope: Scope = field(default_factory=Scope)
    outer: Scope = field(default_factory=Scope)
    """The scope before the sentence's "each time an attack"."""
    last_scope: Scope | None = None
    """The scope of the last change."""
    that: UnitRef | None = None
    friend: UnitRef | None = None
    enemy: UnitRef | None = None
    weapons: tuple[UnitRef, Conditions] | None = None
    statuses: dict[str, UnitRef] = field(default_factory=dict)
    dice_roll: DiceRoll | None = None
    reach: str = ""
    """The words that say where a picked unit must be."""
    price: str = ""
    """The condition that stands for having paid an optional cost, such as 1CP."""
    choice_scope: Scope | None = None
    """The scope shared by a list of named choices."""
    limited: bool = False
    """Whether the rule has to be used, and is not simply always on."""
    replacing: bool = False
    """Whether this sentence has said "instead"."""
    has_change: bool = False
    """Whether this sentence has had a change or a summary yet."""
    groups: list[int] = field(default_factory=list)
    """Where in `lines` each run of changes under one scope begins."""
    latest: int = 0
    """Where in `lines` the last phrase's changes begin."""
    trailing: bool = False
    """Whether this phrase follows a change with no comma or "and" between."""

    def change_scope(self, **fields: object) -> None:
        self.scope = self.scope._replace(**fields)  # type: ignore[arg-type]

    def require(self, *conditions: str) -> None:
        self.change_scope(conditions=(*self.scope.conditions, *conditions))

    def switch(self, name: str) -> str:
        """Adds a switch for something that only the players can judge, and returns its condition."""
        if name not in self.switches:
            self.switches.append(name)
        return f"with {name}"

    @property
    def switched(self) -> bool:
        """Whether the player already has to switch on what comes next."""
        return self.kind == "stratagem" or any(f"with {name}" in self.scope.conditions for name in self.switches)

    def choice(self, name: str) -> str:
        if name not in self.choices:
            self.choices.append(name)
        return f"with {name}"

    def recall_attack(self) -> None:
        """For a sentence that says "that attack" without introducing one: reuses the previous sentence's attack."""
        if self.scope.attack:
            return
        if not self.last_scope or not self.last_scope.attack:
            raise CannotParse("it speaks of an attack without saying which")
        conditions = (*self.last_scope.conditions, *self.scope.conditions)
        self.scope = self.last_scope._replace(conditions=conditions, if_conditions=self.scope.if_conditions)

    def add(self, ref: UnitRef, conditions: Conditions, *changes: str) -> None:
        scope = self.scope
        if self.dice_roll and self.dice_roll.faces and self.has_change and not changes[0].startswith("enemy tests"):
            raise CannotParse("it is unclear whether its last change comes once for each die")
        if not self.has_change or scope != self.last_scope:
            self.groups.append(len(self.lines))
        every = (*ref.conditions, *scope.conditions, *scope.if_conditions, *conditions)
        self.lines += [EffectLine(tuple(dict.fromkeys(every)), change, ref, scope) for change in changes]
        self.has_change, self.last_scope = True, scope

    def summarise(self, summary: str) -> None:
        self.summaries.append(summary)
        self.has_change = True

    def narrow(self, start: int, end: int | None, conditions: Conditions) -> None:
        """Adds conditions to those lines."""
        self.lines[start:end] = [
            line._replace(conditions=(*line.conditions, *conditions)) for line in self.lines[start:end]
        ]
