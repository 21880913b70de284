"""A quick guess at which attacks gain most by going next. It decides what the search tries first, and no figure."""

from webapp.engine.limits import LOOP
from webapp.exchange.combats import Combat, Melee

Attack = tuple[int, int]
"""A unit and its target."""

_FEW = 6
"""With more attacks left, only the first two picks are searched."""
_INTERRUPTS = 0.1
"""How much it counts that the enemy might fight out of turn."""


class _MeanFight:
    """The combat as if every attack did its average, in proportion to what is left of its unit."""

    def __init__(self, melee: Melee, combat: Combat) -> None:
        self.melee, self.status = melee, combat.status
        self.worth = {unit: melee.worth(unit) or 1.0 for unit in combat.status}
        self.share = {(unit, at): melee.points_striking_first(unit, at) / self.worth[at] for unit, at in combat.attacks}
        self.start = {unit: 1 - melee.points_lost(combat, unit) / worth for unit, worth in self.worth.items()}
        # A lone model fights at full strength until it is dead.
        self.grit = {unit: 2 if melee.resolved(unit).army.unit.models == 1 else 1 for unit in combat.status}

    def _dealt(self, left: dict[int, float], attack: Attack) -> float:
        unit, target = attack
        return min(left[target], self.share[attack] * min(1.0, self.grit[unit] * left[unit]))

    def after(self, left: dict[int, float], attacks: list[Attack], attack: Attack, depth: int) -> float:
        """The points traded by the player whose turn it is, if that attack is next."""
        (unit, target), dealt, side = attack, self._dealt(left, attack), self.melee.side[attack[0]]
        rest = [each for each in attacks if each[0] != unit]
        later = self.best({**left, target: left[target] - dealt}, rest, 1 - side, depth + 1)
        return dealt * self.worth[target] * (-1 if side else 1) + later

    def best(self, left: dict[int, float], attacks: list[Attack], picker: int, depth: int) -> float:
        if not attacks:
            return 0.0
        self.melee.meter.charge((20 + 5 * len(attacks)) * LOOP)
        step = [each for each in attacks if self.status[each[0]].fights_first] or attacks
        own = [each for each in step if self.melee.side[each[0]] == picker] or step
        if depth > 1 and len(attacks) > _FEW:
            own = [max(own, key=lambda each: self._dealt(left, each) * self.worth[each[1]])]
        values = [self.after(left, attacks, each, depth) for each in own]
        return min(values) if self.melee.side[own[0][0]] else max(values)


def urgencies(melee: Melee, combat: Combat) -> dict[Attack, float]:
    """For each attack, the points that it gains over leaving the next pick in this combat to the enemy."""
    fight, attacks = _MeanFight(melee, combat), list(combat.attacks)
    values = {attack: fight.after(fight.start, attacks, attack, 0) for attack in attacks}
    found = {}
    for side, sign in enumerate((1, -1)):
        own = {attack: sign * value for attack, value in values.items() if melee.side[attack[0]] == side}
        waits = sign * fight.best(fight.start, attacks, 1 - side, 0)
        worst = min((sign * value for attack, value in values.items() if attack not in own), default=waits)
        found.update({attack: value - waits + _INTERRUPTS * (value - worst) for attack, value in own.items()})
    return found
