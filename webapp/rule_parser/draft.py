"""What has been read of a rule so far, and what its pronouns point at."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from webapp.rule_parser.grammar import Unread
from webapp.rules.book import Kind

Conditions = tuple[str, ...]


class Party(NamedTuple):
    """Whom some words mean: the rule's own unit, other friendly units that match `who`, or the enemy."""

    side: Literal["own", "friend", "enemy"]
    who: str = ""
    conditions: Conditions = ()
    models: Conditions = ()
    marked: bool = False
    """An enemy that the rule has picked out, and not merely the other side of an attack."""


class Scope(NamedTuple):
    """What governs the next change."""

    conditions: Conditions = ()
    provisos: Conditions = ()
    """Conditions that began with "if", which a following sentence does not take over."""
    attack: Literal["", "made", "taken"] = ""
    party: Party | None = None
    target: Party | None = None
    phases: tuple[str, ...] = ()
    theirs: bool = False
    """Whether those phases are the opponent's."""
    selected: str = ""
    """Ranged or melee, if the sentence is set off by being selected to shoot or to fight."""
    span: Literal["", "phase", "turn", "longer"] = ""
    after: str = ""
    """The event that sets the sentence off: shot, fought, charged, moved, or "aside" for one that we do not follow."""


class EffectLine(NamedTuple):
    conditions: Conditions
    change: str
    party: Party
    scope: Scope


class Pool(NamedTuple):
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
    bearer: str = ""
    upgrade: bool = False
    phases: tuple[str, ...] = ()
    lines: list[EffectLine] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    switches: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    owed: set[str] = field(default_factory=set)
    """What the wording has announced and not yet used, such as a named status or a choice."""
    gate: Scope = field(default_factory=Scope)
    """Governs every sentence from here on."""
    scope: Scope = field(default_factory=Scope)
    outer: Scope = field(default_factory=Scope)
    """The scope before the sentence's "each time an attack"."""
    earlier: Scope | None = None
    """The scope of the last change."""
    that: Party | None = None
    friend: Party | None = None
    enemy: Party | None = None
    weapons: tuple[Party, Conditions] | None = None
    statuses: dict[str, Party] = field(default_factory=dict)
    pool: Pool | None = None
    reach: str = ""
    """The words that say where a picked unit must be."""
    price: str = ""
    """The condition that a price on offer has been paid."""
    menu: Scope | None = None
    """What governs each of a list of named choices."""
    limited: bool = False
    """Whether the rule has to be used, and is not simply always on."""
    replacing: bool = False
    """Whether this sentence has said "instead"."""
    acted: bool = False
    """Whether this sentence has had a change or an aside yet."""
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
        """A condition that only the players can judge."""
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
        """A sentence that speaks of an attack and introduces none goes on from the one before."""
        if self.scope.attack:
            return
        if not self.earlier or not self.earlier.attack:
            raise Unread("it speaks of an attack without saying which")
        conditions = (*self.earlier.conditions, *self.scope.conditions)
        self.scope = self.earlier._replace(conditions=conditions, provisos=self.scope.provisos)

    def add(self, party: Party, conditions: Conditions, *changes: str) -> None:
        scope = self.scope
        if self.pool and self.pool.faces and self.acted and not changes[0].startswith("enemy tests"):
            raise Unread("it is unclear whether its last change comes once for each die")
        if not self.acted or scope != self.earlier:
            self.groups.append(len(self.lines))
        every = (*party.conditions, *scope.conditions, *scope.provisos, *conditions)
        self.lines += [EffectLine(tuple(dict.fromkeys(every)), change, party, scope) for change in changes]
        self.acted, self.earlier = True, scope

    def aside(self, summary: str) -> None:
        self.asides.append(summary)
        self.acted = True

    def narrow(self, start: int, end: int | None, conditions: Conditions) -> None:
        self.lines[start:end] = [
            line._replace(conditions=(*line.conditions, *conditions)) for line in self.lines[start:end]
        ]
