"""A Fight phase of several units, by trying every pick with every roll of the dice. Side 0 is the active player's."""

from collections import Counter, defaultdict
from functools import cache

from .dice import every_outcome, in_turn
from .exchange import attack, explosions, put, rises, standing


def strikes(dice, edition, squads, left, risen, may_rise):
    """The first squad attacks the second. `risen` are each one's slain models that have yet to fight."""
    present = tuple(bool(wounds or up) for wounds, up in zip(left[0], risen[0], strict=True))
    after = attack(dice, edition, squads, left, 0, present, True, ())
    slain = tuple(bool(was and not now and may_rise) for was, now in zip(left[1], after[1], strict=True))
    new = in_turn(dice, rises, (), slain, squads[1].rises_on)
    fallen = tuple(0 if up else was for was, up in zip(left[1], new, strict=True))
    waiting = tuple(old or up for old, up in zip(risen[1], new, strict=True))
    return explosions(dice, squads, (present, fallen), after, True), ((False,) * len(present), waiting)


def replaced(values, changes):
    return tuple(changes.get(at, value) for at, value in enumerate(values))


class Phase:
    """`units` are (side, squad, points of a wound, whether it charged), and `pairs` say who is engaged."""

    def __init__(self, edition, units, pairs):
        self.edition, self.pairs, self.known = edition, pairs, {}
        self.sides, self.squads, self.worth, self.charged = zip(*units, strict=True)
        self.strikes = cache(lambda *values: every_outcome(strikes, edition, *values, known=self.known)[0])

    def traded(self, counters=(False, False)):
        left = tuple(squad.left for squad in self.squads)
        start = {(left, tuple(tuple(False for _ in standing(each)) for each in left)): 1.0}
        return self.value(start, frozenset(), int(self.edition == 10), True, False, counters)

    def swift(self, unit):
        return self.charged[unit] or self.squads[unit].fights_first

    def value(self, states, fought, player, first_step, just_fought, counters):
        """`states` has chances that need not sum to 1, and all agree on who is destroyed and who can fight."""
        left, risen = next(iter(states))
        foes = {
            unit: [foe for pair in self.pairs if unit in pair for foe in pair if foe != unit and any(left[foe])]
            for unit in range(len(left))
            if unit not in fought and (any(left[unit]) or any(risen[unit]))
        }
        if not any(foes.values()):
            return sum(
                chance * (sum(squad.left) - sum(now)) * worth * (1 if side else -1)
                for (ends, _), chance in states.items()
                for side, squad, worth, now in zip(self.sides, self.squads, self.worth, ends, strict=True)
            )
        if just_fought and counters[player]:
            # Fighting on death is a stratagem here, and 11th allows a unit one.
            free = [unit for unit in foes if self.edition == 10 or self.squads[unit].rises_on > 6]
            own = [(unit, foe) for unit in free if self.sides[unit] == player for foe in foes[unit]]
            spent = [self.fight(states, fought, *each, first_step, put(counters, player, False)) for each in own]
            return (min if player else max)([self.value(states, fought, player, first_step, False, counters), *spent])
        # In 11th a unit whose enemies are dead is still eligible. It is picked last.
        eligible = [unit for unit in foes if foes[unit] or (self.edition == 11 and self.swift(unit))]
        if first_step and not any(map(self.swift, eligible)):
            return self.value(states, fought, player if self.edition == 11 else 1, False, False, counters)
        own = [unit for unit in eligible if self.sides[unit] == player and (self.swift(unit) or not first_step)]
        if not own:
            return self.value(states, fought, 1 - player, first_step, False, counters)
        if not any(foes[unit] for unit in own):
            return self.value(states, fought | {own[0]}, 1 - player, first_step, True, counters)
        picks = (self.fight(states, fought, unit, foe, first_step, counters) for unit in own for foe in foes[unit])
        return (min if player else max)(picks)

    def fight(self, states, fought, unit, foe, first_step, counters):
        seen = defaultdict(Counter)
        for (left, risen), chance in states.items():
            own = [(each[unit], each[foe]) for each in (self.squads, left, risen)]
            for (wounds, slain), share in self.strikes(*own, foe not in fought).items():
                after = replaced(left, {unit: wounds[0], foe: wounds[1]})
                waiting = replaced(risen, {unit: slain[0], foe: slain[1]})
                known = tuple((any(now), any(now) or any(up)) for now, up in zip(after, waiting, strict=True))
                seen[known][after, waiting] += chance * share
        rest = fought | {unit}, 1 - self.sides[unit], first_step, True, counters
        return sum(self.value(part, *rest) for part in seen.values())
