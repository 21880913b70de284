"""Prices a later attacker of a focus fire by doing some of its preparing, which solving it then shares."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import Generic, NamedTuple, TypeVar

from webapp.engine.attacks import Activation
from webapp.engine.cost import Meter
from webapp.engine.target import State
from webapp.rules.activating import Activator, scene_at
from webapp.rules.defence import Defence
from webapp.rules.planning import Planner
from webapp.rules.scene import Scene
from webapp.rules.sight import Sight

_FEWEST, _SECONDS = 3, 0.035

T = TypeVar("T")


class Probe(NamedTuple):
    """Of one way that the rolls in its rules can fall, against every way that the defender can stand."""

    planning: float
    pricing: float
    """These two are seconds."""
    work: float


class _Sample(Generic[T]):
    """The items in a random order, for as long as there is time."""

    def __init__(self, items: Sequence[T], meter: Meter) -> None:
        self._items, self._meter = Random(0).sample(items, len(items)), meter
        self.scale = 1.0
        """All the items over those given."""
        self.seconds = 0.0
        """What all would take."""

    def __iter__(self) -> Iterator[T]:
        began, count = self._meter.gone, len(self._items)
        for done, item in enumerate(self._items, 1):
            yield item
            taken = self._meter.gone - began
            if done == 1:
                first = taken
            # The first fills caches for the rest.
            each = (taken - first) / (done - 1) if done > 1 else first / 2
            self.scale, self.seconds = count / done, taken + (count - done) * each
            if taken > _SECONDS and (done >= _FEWEST or taken > 2 * _SECONDS):
                return


def probe(activator: Activator, scene: Scene, defence: Defence, sight: Sight, states: Sequence[State]) -> Probe:
    """Raises TooCostly."""
    solver, meter, target = activator.solver, activator.solver.meter, defence.target
    views: dict[object, list[State]] = defaultdict(list)
    for state in states:
        if sum(state) < target.wounds:
            views[sight.view(defence, state)].append(state)
    parts: dict[Activation, list[State]] = defaultdict(list)
    with meter.running():
        planned = _Sample([*views.values()], meter)
        for alike in planned:
            hurt = scene_at(scene, defence, alike[0], scene.verdicts)
            parts[Planner(hurt, defence, meter, activator.known, sight).make().main] += alike
        priced = _Sample([*parts.items()], meter)
        work = sum(solver.check(target, each, dict.fromkeys(starts, 1.0), 1) for each, starts in priced)
    # Views that were not planned may need activations of their own.
    unseen = 1 + (planned.scale - 1) * (len(parts) - 1) * planned.scale / max(1, len(views))
    return Probe(planned.seconds, unseen * priced.seconds, unseen * priced.scale * work)
