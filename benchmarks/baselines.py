"""Two other ways to the `bench` cases' answers. Each knows only the rules that those cases use."""

from dataclasses import dataclass

import icepool
import numpy as np

GAMES = 10_000


@dataclass(frozen=True)
class Case:
    dice: int
    skill: int
    to_wound: int
    damage: int
    reroll: bool
    sustained: bool
    lethal: bool
    devastating: bool
    lowest_first: bool
    saves: tuple[int, ...]
    """By the wounds lost so far: the roll that saves, Feel No Pain, and the wounds left on the model struck."""
    feel_no_pain: tuple[int, ...]
    left: tuple[int, ...]

    @classmethod
    def of(cls, request):
        [weapon], models = request["attacker"]["weapons"], request["defender"]["models"]
        strength, toughness = weapon["strength"], models[0]["toughness"]
        rows = [
            (min(model["save"] - weapon["ap"], model.get("invuln", 7)), model.get("feel_no_pain", 7), left)
            for model in models
            for _ in range(model["count"])
            for left in range(model["wounds"], 0, -1)
        ]
        return cls(
            weapon["count"] * int(weapon["attacks"]),
            weapon["skill"],
            4 - (strength > toughness) + (strength < toughness),
            int(weapon["damage"]),
            "reroll_hit" in request["attacker"]["modifiers"],
            *(name in weapon["abilities"] for name in ("Sustained Hits 1", "Lethal Hits", "Devastating Wounds")),
            request["edition"] == 11,
            *zip(*rows, (1, 7, 0), strict=True),
        )


def simulate(case, rng):
    """The mean wounds lost over 10,000 games, rolled side by side."""

    def roll(columns):
        return rng.integers(1, 7, (GAMES, columns), dtype=np.int8)

    def first(counts):
        return np.arange(counts.max()) < counts[:, None]

    hits = roll(case.dice)
    if case.reroll:
        hits = np.where(hits < case.skill, roll(case.dice), hits)
    sixes = (hits == 6).sum(axis=1)
    rolling = (hits >= case.skill).sum(axis=1) + sixes * (case.sustained - case.lethal)
    wounds = roll(rolling.max()) * first(rolling)
    devastating = (wounds == 6).sum(axis=1) * case.devastating
    saving = (wounds >= case.to_wound).sum(axis=1) + sixes * case.lethal - devastating
    saves = np.where(first(saving), roll(saving.max()), 7)
    if case.lowest_first:
        saves.sort(axis=1)
    needs, shrugs, left = map(np.array, (case.saves, case.feel_no_pain, case.left))
    lost = np.zeros(GAMES, dtype=int)
    for die in (*saves.T, *np.where(first(devastating), 0, 7).T):
        damage = (roll(case.damage) < shrugs[lost, None]).sum(axis=1) if shrugs.min() < 7 else case.damage
        lost += np.minimum(damage, left[lost]) * (die < needs[lost])
    return lost.mean()


def with_icepool(case):
    """The exact mean wounds lost, or None where saves taken lowest first differ between the models."""
    if case.lowest_first and len(set(case.saves[:-1])) > 1:
        return None
    d6, vector = icepool.d6, icepool.Vector
    wound = d6.map(lambda face: vector((0, 1) if face == 6 and case.devastating else (int(face >= case.to_wound), 0)))
    critical = icepool.Die([vector((1, 0))]) if case.lethal else wound
    if case.sustained:
        critical += wound
    hit = d6.reroll(range(1, case.skill), depth=1) if case.reroll else d6
    counts = case.dice @ hit.map(
        lambda face: critical if face == 6 else wound if face >= case.skill else vector((0, 0))
    )

    def harm(lost):
        damage = case.damage @ d6.map(lambda face: int(face < case.feel_no_pain[lost]))
        return damage.map(lambda points: lost + min(points, case.left[lost]))

    harms = [harm(lost) for lost in range(len(case.left))]
    saved = [(d6 < need).if_else(harms[at], at) for at, need in enumerate(case.saves)]
    after = {(0, 0): icepool.Die([0])}
    total = 0.0
    for (normal, devastating), chance in zip(counts.outcomes(), counts.probabilities(), strict=True):
        if chance > 1e-14:
            for key in [*((n, 0) for n in range(normal + 1)), *((normal, d) for d in range(1, devastating + 1))]:
                if key not in after:
                    before, step = ((key[0], key[1] - 1), harms) if key[1] else ((key[0] - 1, 0), saved)
                    after[key] = after[before].map(lambda lost, step=step: step[lost])
            total += float(chance) * float(after[normal, devastating].mean())
    return total
