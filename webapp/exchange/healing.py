"""What healing and returned models give back to a unit."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from webapp.engine.dice import NOTHING
from webapp.engine.limits import LOOP, Meter
from webapp.exchange.context import ActiveChange
from webapp.rules.notation.exchange_forms import INSTEAD
from webapp.rules.units.loadout import default_models
from webapp.rules.units.unit import Unit

VERBS = ("heal", "reanimate", "return")

_REVIVED = -1


class Health(NamedTuple):
    wounded: tuple[tuple[int, int], ...]
    """(wounds lost, group) for each hurt model, worst first."""
    fallen: tuple[int, ...]
    """The Wounds of each slain model that is no character. The last slain returns first."""

    @property
    def missing(self) -> int:
        return sum(self.fallen) + sum(lost for lost, _ in self.wounded)


def health_of(start: Unit, now: Unit, wounds: list[int]) -> Health:
    """Models lost before the exchange can return too."""
    fallen = []
    for part in start.parts:
        everyone = (
            Counter(model.kind for model in default_models(part.sheet, part.size)) if part.sheet.id else Counter()
        )
        earlier = everyone - Counter(model.kind for model in start.models_of(part))
        fallen += [kind.wounds for kind in earlier.elements() if not kind.character]
    for was, model_group, full in zip(start.model_groups, now.model_groups, wounds, strict=True):
        fallen += [] if model_group.kind.character else [full] * (was.models - model_group.models)
    wounded = (
        (model_group.lost, at)
        for at, model_group in enumerate(now.model_groups)
        if model_group.models and model_group.lost
    )
    return Health(tuple(sorted(wounded, reverse=True)), tuple(fallen))


def _healed(health: Health, line: ActiveChange, amount: int) -> Health:
    wounded, fallen = list(health.wounded), list(health.fallen)
    if line.change.verb == "return":
        return Health(health.wounded, health.fallen[: max(0, len(fallen) - amount)])
    if line.change.verb == "heal":
        # A revived model has no group, and only a line for every model covers it.
        covered = (
            m for m in wounded if (not line.effect.picks_models if m[1] == _REVIVED else line.model_groups >> m[1] & 1)
        )
        if model := next(covered, None):
            wounded[wounded.index(model)] = max(0, model[0] - amount), model[1]
    for _ in range(amount if line.change.verb == "reanimate" else 0):
        if hurt := [place for place, (lost, _) in enumerate(wounded) if lost]:
            wounded[hurt[0]] = wounded[hurt[0]][0] - 1, wounded[hurt[0]][1]
        elif fallen:
            wounded.append((fallen.pop() - 1, _REVIVED))
    return Health(tuple(sorted((model for model in wounded if model[0]), reverse=True)), tuple(fallen))


def _after(healths: dict[Health, float], lines: Iterable[ActiveChange], meter: Meter) -> dict[Health, float]:
    for line in lines:
        following: dict[Health, float] = defaultdict(float)
        for health, chance in healths.items():
            odds = line.change.dice.odds if line.change.dice else NOTHING
            meter.charge(len(odds) * (10 + odds[-1][0]) * LOOP)
            for amount, share in odds:
                following[_healed(health, line, amount)] += chance * share
        healths = following
    return healths


def heal(healths: dict[Health, float], lines: list[ActiveChange], meter: Meter) -> dict[Health, float]:
    """Each rule acts once. Of its alternatives, the one that gives most wounds back is chosen before the roll."""
    by_rule: dict[str, list[ActiveChange]] = defaultdict(list)
    for line in lines:
        by_rule[line.active.label].append(line)
    for own in by_rule.values():
        choices = [[line for line in own if line.change.stat != INSTEAD]]
        choices += [[line] for line in own if line.change.stat == INSTEAD]
        following: dict[Health, float] = defaultdict(float)
        for health, chance in healths.items():
            ends = (_after({health: 1.0}, choice, meter) for choice in choices)
            for end, share in min(ends, key=lambda end: sum(h.missing * p for h, p in end.items())).items():
                following[end] += chance * share
        healths = following
    return healths
