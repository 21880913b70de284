"""Which facts hold on the table: those that the players state, and those that their units and rules imply.

- In a fight, the enemy of a unit that charged was charged.
- A unit with no Move cannot have charged, advanced or fallen back. Unless it is an Aircraft or has arrived, it is
  stationary.
- A stationary unit has not advanced, fallen back, disembarked or arrived, though it may charge. None both advances and
  falls back, and one that shoots while engaged has done neither, nor arrived.
- A rule that needs the unit engaged gives way to a distance at which it cannot be.
- A charge after advancing or falling back is flagged and still solved, since many rules allow it.
- Of a need's alternatives, what the unit is gets judged first, and a state is implied only if it is the last one left.
  Plain profiles are believed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from webapp.matchup.model import ATTACHED, SIDES, Matchup
from webapp.rules.codex import Pick
from webapp.rules.names import rule_slug
from webapp.rules.notation.effects import About
from webapp.rules.notation.states import ATTACKER_SITUATIONS, CIRCUMSTANCES, DEFENDER_SITUATIONS, MOVES, STATES
from webapp.rules.resolve.needs import open_needs
from webapp.rules.resolve.unit_facts import UnitFacts

SITUATIONS_OF = {"attacker": ATTACKER_SITUATIONS, "defender": DEFENDER_SITUATIONS}
ENEMY_OF = dict(zip(SIDES, reversed(SIDES), strict=True))


class TableFact(NamedTuple):
    """A state of one side or, with no side, a circumstance. `with NAME` stands for a rule that the side has on."""

    side: str
    name: str

    @property
    def in_situation(self) -> bool:
        """Whether a matchup holds it in `situation`, and not in the side's `state`."""
        return not self.side or self.name in SITUATIONS_OF[self.side]

    @property
    def label(self) -> str:
        label = STATES[self.name] if self.side else CIRCUMSTANCES[self.name]
        return label if self.in_situation or self.side == "attacker" else f"Defender: {label[0].lower()}{label[1:]}"


CHARGED = TableFact("attacker", "charged")

_FOLLOWS = {
    TableFact("", "engaged-elsewhere"): TableFact("attacker", "engaged"),
    TableFact("", "target-engaged"): TableFact("defender", "engaged"),
    **{TableFact(side, "charged"): TableFact(enemy, "was-charged") for side, enemy in ENEMY_OF.items()},
}
_CONTRADICTS = {
    # A unit makes one kind of move a turn (09.02). It may remain stationary and then charge.
    **{TableFact(side, "stationary"): ("advanced", "fell-back", "disembarked", "arrived") for side in SIDES},
    **{TableFact(side, "advanced"): ("fell-back",) for side in SIDES},
    # These moves end unengaged, and nothing engages the unit again before it shoots.
    TableFact("attacker", "engaged"): ("advanced", "fell-back", "arrived"),
}


class Claim(NamedTuple):
    """What follows from one stated `fact`, from one rule that is on (`pick`) or, with neither, from what a unit is."""

    label: str
    holds: frozenset[TableFact]
    forbids: frozenset[TableFact]
    side: str = ""
    fact: TableFact | None = None
    pick: Pick | None = None

    @property
    def key(self) -> object:
        """Equal in two matchups that have the same switch on."""
        return self.fact or (self.side, self.pick and self.pick.id)

    @property
    def switchable(self) -> bool:
        return bool(self.fact or self.pick)

    def contradicts(self, other: "Claim") -> bool:
        return not (self.holds.isdisjoint(other.forbids) and self.forbids.isdisjoint(other.holds))

    def gave_way_to(self, label: str) -> str:
        return f"{self.label} gave way to {label}: they cannot both hold."


def _claim(label: str, holds: Iterable[TableFact], forbids: Iterable[TableFact], melee: bool) -> Claim:
    held = set(holds)
    held.update([_FOLLOWS[fact] for fact in held if fact in _FOLLOWS])
    # Every fight is engaged, whatever was so when a rule was used. Charges come after the shooting.
    held = {fact for fact in held if fact.name not in (("engaged",) if melee else ("charged", "was-charged"))}
    contrary = (TableFact(fact.side, name) for fact in held for name in _CONTRADICTS.get(fact, ()))
    return Claim(label, frozenset(held), frozenset((*forbids, *contrary)))


@lru_cache(maxsize=256)
def fact_claim(fact: TableFact, melee: bool) -> Claim:
    return _claim(fact.label, [fact], (), melee)._replace(fact=fact)


def rule_claim(side: str, pick: Pick, unit: UnitFacts, melee: bool) -> Claim:
    holds = [TableFact(side, f"with {name}") for name in (pick.rule.slug, rule_slug(pick.option)) if name]
    forbids: list[TableFact] = []
    for fact, *alternatives in open_needs(pick.needs, unit) or ():
        if fact.name == "rule":
            forbids += [TableFact(side, f"with {name}") for name in fact.names]
        elif not alternatives:
            whose = {About.UNIT: side, About.ENEMY: ENEMY_OF[side]}.get(fact.about, "")
            (forbids if fact.negated else holds).append(TableFact(whose, fact.names[0]))
    return _claim(pick.label, holds, forbids, melee)._replace(side=side, pick=pick)


def unit_claims(side: str, unit: UnitFacts) -> Iterator[Claim]:
    if unit.unit.immobile:
        # Unless it was set up this turn it has remained stationary. Aircraft are set up afresh each turn.
        still = side == "attacker" and unit.states.isdisjoint(["arrived"]) and "aircraft" not in unit.unit_keywords
        holds = frozenset([TableFact(side, "stationary")] * still)
        label = f"{unit.unit.name} having no Move"
        yield Claim(label, holds, frozenset(TableFact(side, name) for name in MOVES), side)


def stated_facts(matchup: Matchup) -> frozenset[TableFact]:
    owners = {name: side for side, names in SITUATIONS_OF.items() for name in names}
    shared = (TableFact(owners.get(name, ""), name) for name in matchup.situation)
    return frozenset((*shared, *(TableFact(side, name) for side in SIDES for name in matchup.side(side).state)))


def worth_stating(facts: frozenset[TableFact]) -> list[TableFact]:
    """Without those that follow from the others."""
    return sorted(facts.difference(map(_FOLLOWS.get, facts)))


def _precedence(claim: Claim) -> tuple[object, ...]:
    """What a unit is comes first, and then the order of a turn: moves, rules, and last the charge."""
    charges = any(fact.name == "charged" for fact in claim.holds)
    stays = bool(claim.fact and claim.fact.name == "stationary")
    return claim.switchable, charges, bool(claim.pick), stays, bool(claim.pick and claim.pick.needs), claim.fact or ()


@dataclass(frozen=True)
class Facts:
    standing: tuple[Claim, ...] = ()
    gave_way: tuple[tuple[Claim, Claim], ...] = ()
    """Each claim that is left out, and the one that it contradicts."""

    @classmethod
    def settle(cls, claims: Iterable[Claim]) -> "Facts":
        standing: list[Claim] = []
        gave_way = []
        for claim in sorted(claims, key=_precedence):
            if winner := next((other for other in standing if claim.contradicts(other)), None):
                gave_way.append((claim, winner))
            else:
                standing.append(claim)
        return cls(tuple(standing), tuple(gave_way))

    @cached_property
    def on(self) -> frozenset[TableFact]:
        held = (fact for claim in self.standing for fact in (*claim.holds, claim.fact))
        return frozenset(fact for fact in held if fact and not fact.name.startswith("with "))

    @property
    def claims(self) -> list[Claim]:
        return [*self.standing, *(claim for claim, _ in self.gave_way)]

    @cached_property
    def fixed(self) -> frozenset[TableFact]:
        """Those that no switch can change."""
        return frozenset().union(*(claim.holds | claim.forbids for claim in self.standing if not claim.switchable))

    def reasons_for(self, fact: TableFact) -> tuple[Claim, ...]:
        return tuple(claim for claim in self.standing if fact == claim.fact or fact in claim.holds)

    def ruled_out(self, side: str) -> tuple[tuple[Pick, str], ...]:
        """That side's rules that gave way, and why."""
        lost = ((claim, winner) for claim, winner in self.gave_way if claim.side == side)
        return tuple((claim.pick, f"It gave way to {winner.label}.") for claim, winner in lost if claim.pick)


def with_facts(matchup: Matchup, facts: Iterable[TableFact], on: bool = True) -> Matchup:
    def changed(names: tuple[str, ...], name: str) -> tuple[str, ...]:
        return tuple(sorted({*names, name} if on else {*names} - {name}))

    for fact in facts:
        if fact.in_situation:
            matchup = matchup.model_copy(update={"situation": changed(matchup.situation, fact.name)})
        else:
            matchup = matchup.with_side(fact.side, state=changed(matchup.side(fact.side).state, fact.name))
    return matchup


def without(matchup: Matchup, claims: Iterable[Claim]) -> Matchup:
    """With their switches off. `matchup` must have ids for names."""
    for claim in claims:
        if claim.fact:
            matchup = with_facts(matchup, [claim.fact], on=False)
        elif pick := claim.pick:
            side = matchup.side(claim.side)
            squad = getattr(side, pick.role) if pick.role in ATTACHED else side
            fields = {"rules": tuple(name for name in squad.rules if name != pick.id)}
            matchup = matchup.with_side(
                claim.side, **({pick.role: squad.model_copy(update=fields)} if pick.role else fields)
            )
    return matchup
