"""The rule book: what each named rule does, in the notation of docs/notation.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from webapp.rules.names import did_you_mean, rule_slug, slug
from webapp.rules.notation.description import describe
from webapp.rules.notation.effects import About, Condition, Effect, Fact
from webapp.rules.notation.parser import parse_conditions, parse_effect, parse_who
from webapp.rules.notation.timing_fields import TURN_PHASES, Until, parse_limits, parse_windows

Kind = Literal["army", "detachment", "stratagem", "enhancement", "ability", "wargear", "custom"]
Status = Literal["modelled", "no_effect", "not_modelled"]
PHASES = (*TURN_PHASES, "any")

T = TypeVar("T")


class BookError(ValueError):
    pass


class RuleEntry(BaseModel):
    """One table of a faction's TOML file, for one edition."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    kind: Kind
    cp: int = Field(default=0, ge=0, le=9)
    phase: str = ""
    points: int = Field(default=0, ge=0, le=999)
    lasts: bool = False
    used: str = ""
    until: Until | None = None
    limit: str = ""
    rounds: list[Annotated[int, Field(ge=1, le=5)]] = []
    asked: bool = True
    marks: bool = False
    option_marks: list[str] = []
    who: str = Field(default="", alias="for")
    needs: str = ""
    option_needs: dict[str, str] = {}
    on_when: str = ""
    bearer: str = ""
    upgrade: bool = False
    also: list[str] = []
    called: list[str] = []
    optional: bool = False
    support: bool = False
    psychic: bool = False
    help: Literal["", "picked", "hit", "spotted", "observing"] = ""
    one_target: bool = False
    note: str = ""
    effects: list[str] = []
    options: dict[str, list[str]] = {}
    renamed: dict[str, str] = {}
    pick: int | Literal["any"] = 1
    given: bool = False
    exchange: list[str] = []
    no_effect: str = ""
    not_modelled: str = ""
    retired: bool = False
    unverified: bool = False
    automatic: bool = False
    mode: str = ""
    source: str = ""
    digest: str = ""
    differs: str = ""


@dataclass(frozen=True, eq=False)
class Rule:
    """A rule as it stands in one edition. `group` is its detachment, its datasheet, "Army" or "Core"."""

    faction: str
    group: str
    name: str
    entry: RuleEntry

    @cached_property
    def slug(self) -> str:
        return rule_slug(self.name)

    @cached_property
    def wargear_ids(self) -> frozenset[str]:
        """A datasheet may list the wargear with its tag, as in “Gloom Prism (Aura)”."""
        return frozenset({self.slug, slug(self.name)})

    @cached_property
    def group_slug(self) -> str:
        return slug(self.group)

    @cached_property
    def id(self) -> str:
        return f"{self.group_slug}/{self.slug}"

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        return tuple(map(parse_effect, self.entry.effects))

    @cached_property
    def exchange(self) -> tuple[Effect, ...]:
        return tuple(map(parse_effect, self.entry.exchange))

    @cached_property
    def options(self) -> dict[str, tuple[Effect, ...]]:
        return {name: tuple(map(parse_effect, lines)) for name, lines in self.entry.options.items()}

    @cached_property
    def all_effects(self) -> tuple[Effect, ...]:
        return (*self.effects, *(effect for effects in self.options.values() for effect in effects))

    @cached_property
    def activates(self) -> bool:
        return any(effect.activates for effect in self.all_effects)

    @cached_property
    def who(self) -> tuple[Condition, ...]:
        return parse_who(self.entry.who)

    @cached_property
    def needs(self) -> tuple[Condition, ...]:
        return parse_conditions(self.entry.needs)

    @cached_property
    def on_when(self) -> tuple[Condition, ...]:
        return parse_conditions(self.entry.on_when)

    @cached_property
    def bearer(self) -> tuple[Condition, ...]:
        return parse_who(self.entry.bearer)

    @cached_property
    def phases(self) -> frozenset[str]:
        return frozenset(self.entry.phase.replace(",", " ").split())

    @cached_property
    def datasheets(self) -> frozenset[str]:
        """The datasheets that have this ability, by the slug of their names."""
        own = self.entry.kind in ("ability", "wargear")
        return frozenset(map(slug, (self.group, *self.entry.also)) if own else ())

    @property
    def digests(self) -> list[str]:
        """Sources print one rule in slightly different words, so it may have several."""
        return self.entry.digest.split()

    @property
    def status(self) -> Status:
        """A rule that is modelled only in part counts as not modelled."""
        if self.entry.not_modelled:
            return "not_modelled"
        return "modelled" if self.entry.effects or self.entry.options else "no_effect"

    @cached_property
    def description(self) -> str:
        return " ".join(map(describe, self.effects))

    @cached_property
    def exchange_description(self) -> str:
        return " ".join(map(describe, self.exchange))

    @property
    def summary(self) -> str:
        """For a rule that changes no attack: what it does, with the numbers that the exchange uses."""
        counted = f" As counted: {self.exchange_description}" if self.exchange else ""
        return f"{self.entry.no_effect.rstrip('.')}.{counted}"

    def displaced_options(self, options: Sequence[T]) -> Sequence[T]:
        """Given its options that are on, oldest first, those that must go off to make room for one more."""
        return () if self.entry.pick == "any" else options[: max(0, len(options) + 1 - self.entry.pick)]

    def check(self) -> None:
        """Raises ValueError if any part of the entry is wrong."""
        entry, lines = self.entry, self.all_effects
        if not (lines or entry.options or entry.no_effect or entry.not_modelled):
            raise ValueError("it needs effects, options, no_effect or not_modelled")
        if entry.no_effect and (lines or entry.options or entry.not_modelled):
            raise ValueError("no_effect cannot stand beside effects, options or not_modelled")
        if any(change.role == "exchange" for effect in lines for change in effect.changes):
            raise ValueError("an effect that does not alter an attack belongs under exchange")
        if any(change.role != "exchange" for effect in self.exchange for change in effect.changes):
            raise ValueError("an effect that alters an attack belongs under effects")
        if unknown := self.phases.difference(PHASES):
            raise ValueError(f"{', '.join(sorted(unknown))} is not one of the phases {', '.join(PHASES)}")
        if any(fact.name not in ("keywords", "has") for c in (*self.who, *self.bearer) for fact in c):
            raise ValueError("for and bearer take only keywords and “has”")
        self._check_needs()
        self._check_timing()

    def _check_timing(self) -> None:
        entry = self.entry
        parse_windows(entry.used)
        if any(limit.scope == "option" for limit in parse_limits(entry.limit)) and not entry.options:
            raise ValueError("a limit per option needs options")
        if unknown := set(entry.option_marks) - entry.options.keys():
            raise ValueError(f"option_marks names “{min(unknown)}”, which is not an option")

    def _check_needs(self) -> None:
        entry = self.entry
        if entry.needs and not (entry.optional or entry.kind == "stratagem"):
            raise ValueError("needs is for a stratagem or an optional rule; other rules put conditions in their lines")
        if unknown := entry.option_needs.keys() - entry.options.keys():
            raise ValueError(f"option_needs names “{min(unknown)}”, which is not an option")
        needs = (*self.needs, *(c for text in entry.option_needs.values() for c in parse_conditions(text)))
        if not all(_can_be_needed(fact, len(condition) > 1) for condition in needs for fact in condition):
            raise ValueError("needs takes states, circumstances, “not with”, and what the unit itself is")
        facts = (fact for condition in self.on_when for fact in condition)
        if any(f.name not in ("melee", "ranged") and (f.about, f.name) != (About.UNIT, "keywords") for f in facts):
            raise ValueError("on_when takes only melee, ranged and the unit’s keywords")


def _can_be_needed(fact: Fact, among_others: bool) -> bool:
    if fact.name == "rule":
        return fact.negated and not among_others
    return fact.name in ("state", "circumstance") or (fact.about is About.UNIT and fact.name != "test")


def read_book(faction: str, tables: Mapping[str, Any]) -> Iterator[tuple[int, Rule]]:
    """Every (edition, rule) of a parsed TOML file. Raises BookError, naming the entry, at the first mistake."""
    for group, entries in tables.items():
        if not isinstance(entries, dict) or not all(isinstance(table, dict) for table in entries.values()):
            raise BookError(f'{faction}.toml: “{group}” must hold tables such as ["{group}"."Rule name"]')
        for name, table in entries.items():
            try:
                for edition, entry in _entries(table):
                    rule = Rule(faction, group, name, entry)
                    rule.check()
                    yield edition, rule
            except ValidationError as error:
                first = error.errors()[0]
                problem = f"{first['loc'][0]}: {first['msg']}"
                if unknown := next((each for each in error.errors() if each["type"] == "extra_forbidden"), None):
                    field = str(unknown["loc"][0])
                    problem = f"“{field}” is not a field.{did_you_mean(field, _FIELDS)}"
                raise BookError(f"{faction}.toml: {group}/{name}: {problem}") from None
            except ValueError as error:
                raise BookError(f"{faction}.toml: {group}/{name}: {error}") from None


_FIELDS = ("editions", "tenth", *(field.alias or name for name, field in RuleEntry.model_fields.items()))
_BEHAVIOUR_FIELDS = ("effects", "options", "no_effect", "not_modelled")


def _entries(table: Mapping[str, Any]) -> Iterator[tuple[int, RuleEntry]]:
    fields = dict(table)
    editions, tenth = fields.pop("editions", [11, 10]), fields.pop("tenth", {})
    if not isinstance(editions, list) or any(edition not in (10, 11) for edition in editions):
        raise ValueError("editions is a list of 11 and 10")
    if not isinstance(tenth, dict):
        raise ValueError("tenth is a table of the fields that differ in 10th edition")
    if not editions:
        RuleEntry.model_validate({"kind": "custom", **fields})
    if 11 in editions:
        yield 11, RuleEntry.model_validate(fields)
    if 10 in editions:
        if any(key in tenth for key in _BEHAVIOUR_FIELDS):
            fields = {key: value for key, value in fields.items() if key not in _BEHAVIOUR_FIELDS}
        yield 10, RuleEntry.model_validate({**fields, "retired": False, "unverified": False, "source": "", **tenth})
