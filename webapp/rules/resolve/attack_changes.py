"""The changes that bear on one attack, looked up by what they alter."""

from collections.abc import Iterable, Iterator
from itertools import chain

from webapp.engine.attacks import OncePerActivation, Use
from webapp.engine.dice import Dice
from webapp.engine.modifiers import UNMODIFIED, Modifiers
from webapp.rules.resolve.context import ActiveModifier

_NO_FACES: frozenset[int] = frozenset()
_USES = {"reroll-one": Use.REROLL, "reroll-die": Use.REROLL_DIE, "preset": Use.PRESET, "mend": Use.MEND}


def spare(live: ActiveModifier, use: Use, copy: int = 0) -> OncePerActivation:
    """Each change of each line is a spare of its own, even where a rule says the same thing twice."""
    line = live.active.effects.index(live.effect)
    place = next(at for at, change in enumerate(live.effect.changes) if change is live.change)
    return OncePerActivation(f"{live.attackers:d}{live.active.label}/{line}/{place}/{copy}", use, live.change.number)


def _copies(live: ActiveModifier) -> int:
    """How many times a once-only change can be used. Equal lines of one rule are told apart only by their number."""
    return (live.change.limit or 1) * live.active.effects.count(live.effect)


def spares_of(lives: Iterable[ActiveModifier], use: Use) -> list[OncePerActivation]:
    return [spare(live, use, copy) for live in lives for copy in range(_copies(live))]


class AttackChanges:
    def __init__(self, lives: Iterable[ActiveModifier]) -> None:
        self._lives: dict[tuple[str, str], list[ActiveModifier]] = {}
        self._stats: set[str] = set()
        for live in lives:
            self._lives.setdefault((live.change.verb, live.change.stat), []).append(live)
            self._stats.add(live.change.stat)

    def __iter__(self) -> Iterator[ActiveModifier]:
        return chain.from_iterable(self._lives.values())

    def __contains__(self, stat: str) -> bool:
        return stat in self._stats

    def get(self, verb: str, stat: str = "") -> list[ActiveModifier]:
        return self._lives.get((verb, stat)) or []

    def numbers(self, verb: str, stat: str = "") -> list[int]:
        return [live.change.number for live in self._lives.get((verb, stat), ())] if stat in self._stats else []

    def lowest(self, verb: str, stat: str, otherwise: int) -> int:
        if stat not in self._stats or (verb, stat) not in self._lives:
            return otherwise
        return min(otherwise, *self.numbers(verb, stat))

    def ignores(self, stat: str) -> bool:
        """Harmful modifiers are the ones that a player would pick to ignore (02.02.02)."""
        return ("ignore", stat) in self._lives or (
            ("ignore", "all") in self._lives and stat not in ("toughness", "save")
        )

    def total(self, stat: str, *others: int, ignoring: bool = False) -> int:
        """The sum of the additions to a roll or characteristic, and of `others`."""
        if not (ignoring or stat in self._stats or "all" in self._stats):
            return sum(others)
        terms = [*self.numbers("add", stat), *others]
        if ignoring or self.ignores(stat):
            return sum(term for term in terms if term > 0)
        return sum(terms)

    def set_to(self, stat: str) -> Dice | None:
        """The defender's value wins over the attacker's, and each side's best over its others."""
        if ("set", stat) not in self._lives:
            return None
        lives = [live for live in self.get("set", stat) if live.attackers or not self.ignores(stat)]
        if not lives:
            return None
        values = [live.change.dice for live in [v for v in lives if not v.attackers] or lives if live.change.dice]
        highest_is_best = stat not in ("skill", "save")
        for_attacker = all(live.attackers for live in lives) != (stat in ("toughness", "save"))
        return (max if highest_is_best == for_attacker else min)(values, key=lambda dice: dice.mean)

    def modifiers(self, stat: str, more: tuple[Dice, ...] = ()) -> Modifiers:
        """`more` are further additions, such as Melta."""
        if stat not in self._stats and not more:
            return UNMODIFIED
        added = [*(live.change.dice or Dice.flat(live.change.number) for live in self.get("add", stat)), *more]
        harmed = not self.ignores(stat)
        times = over = 1
        for factor in self.numbers("multiply", stat):
            times *= factor
        for factor in self.numbers("divide", stat) if harmed else ():
            over *= factor
        return Modifiers(
            self.set_to(stat),
            times,
            over,
            plus=sum(dice.bonus for dice in added if not dice.number and dice.bonus > 0),
            minus=-sum(dice.bonus for dice in added if dice.bonus < 0 and harmed),
            plus_dice=tuple(dice for dice in added if dice.number),
        )

    def spares(self, stat: str, may_reroll: bool = True) -> tuple[OncePerActivation, ...]:
        if stat not in self._stats:
            return ()
        usable = [(verb, use) for verb, use in _USES.items() if may_reroll or not verb.startswith("reroll")]
        return tuple(dict.fromkeys(each for verb, use in usable for each in spares_of(self.get(verb, stat), use)))

    def rerolled(self, stat: str, needs: int, critical: int, fishing: bool = False) -> frozenset[int]:
        """The faces that are re-rolled. A manual modifier is taken literally; a rule's free re-roll may fish."""
        if ("reroll", stat) not in self._lives:
            return _NO_FACES
        below = 0
        for live in self.get("reroll", stat):
            change = live.change
            if change.text == "non-critical" or (fishing and change.number == 6 and not change.text):
                below = max(below, critical)
            else:
                below = max(below, min(needs, change.number + 1))
        return frozenset(range(1, below))
