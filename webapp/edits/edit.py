"""An edit as it is written: `UNIT@VERB:KEY=VALUE`, where only the verb is always there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.link import PREFIXES, pairs_of
from webapp.matchup.model import ATTACHED, Matchup, Squad
from webapp.matchup.setup import Setup

MAX_EDIT = 1000
_LISTS = ("situation", "rules", "state")
_EDIT = re.compile(r"(?:([\w/-]+)@)?([a-z]+)(?::([^=]*)(?:=(.*))?)?", re.DOTALL)


@dataclass(frozen=True)
class Edit:
    verb: str
    key: str = ""
    """As in a link: `a.leader.lost`."""
    value: str = ""
    unit: str = ""
    """The unit that the page showed on that side, since a Swap or a pick may have been waiting before it."""

    @classmethod
    def read(cls, text: str) -> "Edit":
        if len(text) > MAX_EDIT:
            raise BadInput(("do",), f"A change is limited to {MAX_EDIT:,} characters.")
        if not (found := _EDIT.fullmatch(text)):
            raise not_an_edit(text)
        unit, verb, key, value = found.groups("")
        return cls(verb, key, value, unit)

    def __str__(self) -> str:
        """Without its `unit`."""
        return f"{self.verb}:{self.key}" + f"={self.value}" * bool(self.value)

    @property
    def side(self) -> str:
        """Empty if the key is of neither side."""
        return PREFIXES.get(self.key.partition(".")[0], "")

    @property
    def role(self) -> str:
        return next((part for part in self.key.split(".")[1:2] if part in ATTACHED), "")

    @property
    def path(self) -> list[str]:
        """The rest of the key, after any side and role."""
        return self.key.split(".")[bool(self.side) + bool(self.role) :]

    def aimed(self, matchup: Matchup) -> "Edit":
        """At the side where its unit now is. Raises BadInput if it has left the matchup."""
        if not self.unit or not self.side or matchup.side(self.side).unit == self.unit:
            return self
        prefix = next((prefix for prefix, side in PREFIXES.items() if matchup.side(side).unit == self.unit), None)
        if not prefix:
            raise BadInput(("do",), "A tap was for a unit that had just been replaced, and was left out.")
        return replace(self, key=prefix + self.key[1:])


def edits_between(old: Matchup, new: Matchup) -> Iterator[Edit]:
    before, after = dict(pairs_of(old)), dict(pairs_of(new))
    for key in {**before, **after}:
        was, now = before.get(key, ""), after.get(key, "")
        if key.rpartition(".")[2] in _LISTS:
            yield from (Edit("off", key, each) for each in was.split(",") if each and each not in now.split(","))
            yield from (Edit("on", key, each) for each in now.split(",") if each and each not in was.split(","))
        elif was != now and key != "focus":
            yield Edit("set", key, now)


def not_an_edit(text: str) -> BadInput:
    return BadInput(("do",), f"“{shortened(text)}” is not a change that this matchup takes.")


@dataclass
class Editing:
    """One edit of one matchup, and what the player must be told of it."""

    calculator: Calculator
    setup: Setup
    edit: Edit
    notices: list[str] = field(default_factory=list)

    @property
    def matchup(self) -> Matchup:
        return self.setup.matchup

    @property
    def refusal(self) -> BadInput:
        return not_an_edit(f"{self.edit.verb}:{self.edit.key}")

    @property
    def squad(self) -> Squad:
        """The datasheet's fields that the key is about."""
        side = self.matchup.side(self.edit.side)
        squad: Squad | None = getattr(side, self.edit.role) if self.edit.role else side
        if not self.edit.side or not squad or not squad.unit:
            raise self.refusal
        return squad

    def with_squad(self, squad: Squad) -> Matchup:
        if self.edit.role:
            return self.matchup.with_side(self.edit.side, **{self.edit.role: squad})
        return self.matchup.model_copy(update={self.edit.side: squad})

    def number(self, text: str, least: int, most: int) -> int:
        if not re.fullmatch("[0-9]{1,4}", text.strip()) or not least <= int(text) <= most:
            raise BadInput(("do",), f"It must be a whole number from {least} to {most}, not “{shortened(text)}”.")
        return int(text)
