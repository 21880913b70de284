"""Builds a unit's legal loadouts model by model: all of them, or those that score best.

A kit is what one model can carry. A loadout gives each model a kit, within the limits of the options.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from operator import add, le
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.option_search import Balances, OptionUse, model_balances, option_uses

MAX_KITS = 400
"""For one type of model. Those with the fewest swaps come first."""
MAX_NARROWED_KITS = 2000
"""The same, once some wargear is shunned to make them fewer."""
MAX_PARTIAL = 300
"""The part-built loadouts that are kept at each step, best first."""
MAX_MAKE_UPS = 40
"""Compositions, times the choices that all models make together."""

_SWAP = 1e-7
"""Taken off a score for each swap, so that a tie goes to the plainer loadout."""

Wargear = tuple[str, ...]
"""Ids, sorted, once for each copy."""
Counts = tuple[int, ...]
"""A part-built loadout's models, then what it has used of each limit, then its copies of the counted wargear."""


class Kit(NamedTuple):
    row: int
    wargear: Wargear
    swaps: tuple[tuple[int, int], ...]
    """Each option that was taken, and its choice."""
    used: tuple[int, ...]
    """Of each of the unit's limits."""


class Scored(NamedTuple):
    score: float
    wargear: Wargear


class _Row(NamedTuple):
    """A type of model in one make-up."""

    fewest: int
    most: int
    kits: tuple[Kit, ...]


def priced_sizes(sheet: Datasheet) -> list[int]:
    """The largest size at each price: a smaller one would cost the same."""
    return list({sheet.cost(size): size for size in sheet.sizes}.values())


def _compositions(sheet: Datasheet, size: int) -> list[tuple[tuple[int, int], ...]]:
    """Where make-ups of one size differ in price, the size means the first."""
    fitting = [c for c in sheet.compositions if sum(low for low, _ in c) <= size <= sum(high for _, high in c)]
    prices = {price.cost for price in sheet.points if price.models == size and price.first == 1}
    return fitting[:1] if len(prices) > 1 else fitting


def _kits(sheet: Datasheet, row: int, uses: Sequence[OptionUse], limits: Balances, most: int) -> Iterator[Kit]:
    """Breadth first from the default wargear."""
    swaps = []
    for use in (use for use in uses if use.row == row):
        option = sheet.options[use.option]
        spends = {key: -count for key, count in use.change.items() if key[0] in ("turn", "alike", "limit")}
        swaps.append((use, Counter(map(slug, option.replaces)), Counter(map(slug, option.choices[use.choice])), spends))
    start = Kit(row, tuple(sorted(map(slug, sheet.models[row].wargear))), (), (0,) * len(limits))
    queue, seen = [(start, {**model_balances(sheet, row), **limits})], {start.swaps}
    for kit, left in queue:
        yield kit
        held = Counter(kit.wargear)
        for use, given_up, gained, spends in swaps:
            taken = tuple(sorted((*kit.swaps, (use.option, use.choice))))
            if taken in seen or len(seen) >= most:
                continue
            if all(left.get(key, 0) >= count for key, count in spends.items()) and given_up <= held:
                seen.add(taken)
                after = left | {key: left[key] - count for key, count in spends.items()}
                used = tuple(limit - after[key] for key, limit in limits.items())
                queue.append((Kit(row, tuple(sorted((held - given_up + gained).elements())), taken, used), after))


def _is_allowed(sheet: Datasheet, kit: Kit) -> bool:
    return not kit.swaps or all(limit.allows(Counter(kit.wargear)) for limit in sheet.model_limits)


def _agreeing(sheet: Datasheet, kits: Sequence[Kit], option: int, choice: int | None) -> Sequence[Kit]:
    """The kits that fit a choice which all models make together. None is for leaving the option alone."""
    if not any(each == option for kit in kits for each, _ in kit.swaps):
        return kits
    replaced = Counter(map(slug, sheet.options[option].replaces))

    def agrees(kit: Kit) -> bool:
        made = {at for each, at in kit.swaps if each == option}
        return made == {choice} if made else choice is None or not replaced <= Counter(kit.wargear)

    return [kit for kit in kits if agrees(kit)]


class Loadouts:
    """Those that differ in the wargear that `matters`. The rest stays at its default wherever it can."""

    def __init__(self, sheet: Datasheet, size: int, matters: frozenset[str], shunned: Wargear = ()) -> None:
        """No option is taken that gives `shunned` wargear."""
        self.size, self.matters = size, matters
        limits: Balances = {}
        every = list(option_uses(sheet, size, limits))
        uses = [use for use in every if self._is_useful(sheet, use, shunned)]
        limits = {key: limit for key, limit in limits.items() if any(key in use.change for use in uses)}
        self._limits = tuple(limits.values())
        most_kits = MAX_NARROWED_KITS if shunned else MAX_KITS
        reached = [list(_kits(sheet, row, uses, limits, most_kits)) for row in range(len(sheet.models))]
        kits = [[kit for kit in each if _is_allowed(sheet, kit)] for each in reached]
        if size == 1:  # A kit is within the limits by itself, and no other model shares them.
            self._limits, kits = (), [[kit._replace(used=()) for kit in each] for each in kits]
        together = sorted({use.option for use in uses if sheet.options[use.option].together})
        choices = [(None, *range(len(sheet.options[option].choices))) for option in together]
        make_ups = list(product(_compositions(sheet, size), product(*choices)))
        self.whole = len(make_ups) <= MAX_MAKE_UPS and all(len(each) < most_kits for each in reached)
        """False if a limit cut some loadouts off."""
        self._make_ups: list[list[_Row]] = []
        for spans, agreed in make_ups[:MAX_MAKE_UPS]:
            rows = []
            for (fewest, most), row_kits in zip(spans, kits, strict=True):
                fitting: Sequence[Kit] = row_kits
                for option, choice in zip(together, agreed, strict=True):
                    fitting = _agreeing(sheet, fitting, option, choice)
                rows += [_Row(fewest, most, self._distinct(fitting))] if most else []
            self._make_ups.append(rows)
        self.kits = list(dict.fromkeys(kit for rows in self._make_ups for row in rows for kit in row.kits))

    def _is_useful(self, sheet: Datasheet, use: OptionUse, shunned: Wargear) -> bool:
        """Whether it changes wargear that matters, or gives what another option replaces or needs."""
        option = sheet.options[use.option]
        given_up, gained = Counter(map(slug, option.replaces)), Counter(map(slug, option.choices[use.choice]))
        needed = {slug(name) for other in sheet.options if other is not option for name in other.replaces}
        needed.update(slug(limit.needs) for limit in sheet.model_limits)
        lost, new = (given_up - gained).keys(), (gained - given_up).keys()
        return bool(lost & self.matters or new & (self.matters | needed)) and new.isdisjoint(shunned)

    def mattering(self, wargear: Wargear) -> Wargear:
        return tuple(item for item in wargear if item in self.matters)

    def _distinct(self, kits: Sequence[Kit]) -> tuple[Kit, ...]:
        """Without those that an earlier kit equals while using no more of any limit."""
        found: dict[Wargear, list[Kit]] = {}
        for kit in kits:
            alike = found.setdefault(self.mattering(kit.wargear), [])
            if not any(all(map(le, other.used, kit.used)) for other in alike):
                alike.append(kit)
        return tuple(kit for alike in found.values() for kit in alike)

    @property
    def is_fixed(self) -> bool:
        """Whether there is nothing to choose."""
        rows = self._make_ups[0]
        open_rows = sum(row.fewest < row.most for row in rows)
        return len(self._make_ups) == 1 and open_rows < 2 and all(len(row.kits) == 1 for row in rows)

    def best(self, score: Callable[[Kit], float], counted: Sequence[str] = ()) -> list[Scored]:
        """The loadout with the highest sum of its kits' scores, for each count of the `counted` wargear. Best first."""
        found: dict[Counts, Scored] = {}
        for rows in self._make_ups:
            partial = {(0,) * (len(self._limits) + 1 + len(counted)): Scored(0, ())}
            for row in rows:
                partial = self._with_row(partial, row, self._steps(row, score, counted))
            for counts, scored in partial.items():
                if counts[0] == self.size:
                    _keep(found, counts[len(self._limits) + 1 :], *scored)
        return [Scored(total, tuple(sorted(wargear))) for total, wargear in sorted(found.values(), key=_best_first)]

    def every(self, most: int) -> list[Wargear] | None:
        """None if there are more than `most`."""
        if len({self.mattering(kit.wargear) for kit in self.kits}) > most:
            return None
        found = self.best(lambda _: 0, sorted(self.matters))
        return [each.wargear for each in found] if len(found) <= most else None

    def _steps(self, row: _Row, score: Callable[[Kit], float], counted: Sequence[str]) -> dict[Counts, Scored]:
        """What one more model can add. A kit that uses up a limit must beat those that use none."""
        free: dict[Counts, Scored] = {}
        steps: dict[Counts, Scored] = {}
        for kit in sorted(row.kits, key=lambda kit: any(kit.used)):
            value, counts = score(kit) - _SWAP * len(kit.swaps), tuple(map(kit.wargear.count, counted))
            if not any(kit.used):
                _keep(free, counts, value, kit.wargear)
            elif counts in free and free[counts].score >= value:
                continue
            _keep(steps, (1, *kit.used, *counts), value, kit.wargear)
        return steps

    def _with_row(self, partial: dict[Counts, Scored], row: _Row, steps: dict[Counts, Scored]) -> dict[Counts, Scored]:
        """Adds each number of models that the row allows. The best kit that uses up nothing fills the rest."""
        done, limits = dict[Counts, Scored](), (self.size, *self._limits)
        plain = next((kit for step, kit in steps.items() if not any(step[1:])), None)
        others = [(step, kit) for step, kit in steps.items() if any(step[1:])]
        for models in range(row.most + 1):
            grown: dict[Counts, Scored] = {}
            for counts, (score, wargear) in partial.items():
                room = min(row.most - models, self.size - counts[0])
                for more in range(max(0, row.fewest - models), (room if plain else 0) + 1):
                    each, carried = plain or (0, ())
                    _keep(done, (counts[0] + more, *counts[1:]), score + more * each, wargear + more * carried)
                for step, kit in others if room else ():
                    if all(map(le, after := tuple(map(add, counts, step)), limits)):
                        _keep(grown, after, score + kit.score, wargear + kit.wargear)
            partial = _best_few(grown)
        return _best_few(done)


def _best_few(found: dict[Counts, Scored]) -> dict[Counts, Scored]:
    return dict(sorted(found.items(), key=lambda each: _best_first(each[1]))[:MAX_PARTIAL])


def _best_first(scored: Scored) -> float:
    return -scored.score


def _keep(found: dict[Counts, Scored], key: Counts, score: float, wargear: Wargear) -> None:
    if key not in found or score > found[key].score + _SWAP / 2:
        found[key] = Scored(score, wargear)


loadouts_of = lru_cache(maxsize=512)(Loadouts)
