"""The changes that apply to one attack, looked up by what they alter."""

from collections.abc import Iterable, Iterator
from itertools import chain

from webapp.engine.attacks import OncePerActivation, Use
from webapp.engine.dice import Dice
from webapp.engine.modifiers import UNMODIFIED, Modifiers
from webapp.rules.resolve.context import ActiveModifier

_NO_FACES: frozenset[int] = frozenset()
_USES = {"reroll-one": Use.REROLL, "reroll-die": Use.REROLL_DIE, "preset": Use.PRESET, "mend": Use.SET_FAILED}


def once_only_use(modifier: ActiveModifier, use: Use, copy: int = 0) -> OncePerActivation:
    """One use of a once-only change. Its key is unique, even where a rule says the same thing twice."""
    line = modifier.active.effects.index(modifier.effect)
    place = next(at for at, change in enumerate(modifier.effect.changes) if change is modifier.change)
    return OncePerActivation(
        f"{modifier.attackers:d}{modifier.active.label}/{line}/{place}/{copy}", use, modifier.change.number
    )


def rule_label(once: OncePerActivation) -> str:
    """The label of the rule that gives it."""
    return once.key[1:].rsplit("/", 3)[0]


def _copies(modifier: ActiveModifier) -> int:
    """How many times a once-only change can be used. Equal lines of one rule are told apart only by their number."""
    return (modifier.change.limit or 1) * modifier.active.effects.count(modifier.effect)


def once_only_uses(modifiers: Iterable[ActiveModifier], use: Use) -> list[OncePerActivation]:
    return [once_only_use(modifier, use, copy) for modifier in modifiers for copy in range(_copies(modifier))]


class AttackChanges:
    def __init__(self, modifiers: Iterable[ActiveModifier]) -> None:
        self._modifiers: dict[tuple[str, str], list[ActiveModifier]] = {}
        self._stats: set[str] = set()
        for modifier in modifiers:
            self._modifiers.setdefault((modifier.change.verb, modifier.change.stat), []).append(modifier)
            self._stats.add(modifier.change.stat)

    def __iter__(self) -> Iterator[ActiveModifier]:
        return chain.from_iterable(self._modifiers.values())

    def __contains__(self, stat: str) -> bool:
        return stat in self._stats

    def get(self, verb: str, stat: str = "") -> list[ActiveModifier]:
        return self._modifiers.get((verb, stat)) or []

    def numbers(self, verb: str, stat: str = "") -> list[int]:
        return (
            [modifier.change.number for modifier in self._modifiers.get((verb, stat), ())]
            if stat in self._stats
            else []
        )

    def lowest(self, verb: str, stat: str, otherwise: int) -> int:
        if stat not in self._stats or (verb, stat) not in self._modifiers:
            return otherwise
        return min(otherwise, *self.numbers(verb, stat))

    def ignores(self, stat: str) -> bool:
        """Harmful modifiers are the ones that a player would pick to ignore (02.02.02)."""
        return ("ignore", stat) in self._modifiers or (
            ("ignore", "all") in self._modifiers and stat not in ("toughness", "save")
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
        if ("set", stat) not in self._modifiers:
            return None
        modifiers = [modifier for modifier in self.get("set", stat) if modifier.attackers or not self.ignores(stat)]
        if not modifiers:
            return None
        values = [
            modifier.change.dice
            for modifier in [m for m in modifiers if not m.attackers] or modifiers
            if modifier.change.dice
        ]
        highest_is_best = stat not in ("skill", "save")
        for_attacker = all(modifier.attackers for modifier in modifiers) != (stat in ("toughness", "save"))
        return (max if highest_is_best == for_attacker else min)(values, key=lambda dice: dice.mean)

    def modifiers(self, stat: str, more: tuple[Dice, ...] = ()) -> Modifiers:
        """`more` are further additions, such as Melta."""
        if stat not in self._stats and not more:
            return UNMODIFIED
        added = [
            *(modifier.change.dice or Dice.flat(modifier.change.number) for modifier in self.get("add", stat)),
            *more,
        ]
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

    def once_only(self, stat: str, may_reroll: bool = True) -> tuple[OncePerActivation, ...]:
        if stat not in self._stats:
            return ()
        usable = [(verb, use) for verb, use in _USES.items() if may_reroll or not verb.startswith("reroll")]
        return tuple(dict.fromkeys(each for verb, use in usable for each in once_only_uses(self.get(verb, stat), use)))

    def rerolled(self, stat: str, needs: int, critical: int, fishing: bool = False) -> frozenset[int]:
        """The faces that are re-rolled. With `fishing`, a rule's full re-roll takes every non-critical face.

        A manual modifier is always taken literally.
        """
        if ("reroll", stat) not in self._modifiers:
            return _NO_FACES
        below = 0
        for modifier in self.get("reroll", stat):
            change = modifier.change
            if change.text == "non-critical" or (fishing and change.number == 6 and not change.text):
                below = max(below, critical)
            else:
                below = max(below, min(needs, change.number + 1))
        return frozenset(range(1, below))
