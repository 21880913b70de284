"""Finds whether some make-up of a unit, and some use of its wargear options, gives it the wargear asked for.

The search keeps a balance of everything that can run short: each piece of wargear, each option's limit and the room for
models. Adding a model or taking an option changes the balances, and the wargear is legal once none is below zero.
Wargear is pooled among models of one type, so a rule about what one model may not combine goes unchecked.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.loadout import takers

MAX_STATES = 3000
"""A search that has not ended by then lets the wargear pass."""

Balances = dict[tuple[object, ...], int]


def model_balances(sheet: Datasheet, row: int) -> Balances:
    """What one more model of a type brings: its wargear, and its turn at each option."""
    carried = Counter(map(slug, sheet.models[row].wargear))
    change: Balances = {("room",): -1, ("room", row): -1}
    for item, count in carried.items():
        change["unit", item] = change["held", row, item] = count
    for number, option in enumerate(sheet.options):
        if sheet.models[row] in takers(sheet, option):
            copies = min((carried[slug(name)] for name in option.replaces), default=1)
            change["turn", row, number] = option.picks * max(1, copies)
            if option.picks > 1 and option.alike:
                change.update({("alike", row, number, at): option.alike for at in range(len(option.choices))})
    return change


class OptionUse(NamedTuple):
    """One model takes one choice of an option. All three are places in the datasheet's lists."""

    row: int
    option: int
    choice: int
    change: Balances


def option_uses(sheet: Datasheet, size: int, limits: Balances) -> Iterator[OptionUse]:
    """What each choice of each option changes. Their limits are written into `limits`."""
    for number, option in enumerate(sheet.options):
        limit = option.limit(size)
        for at, choice in enumerate(option.choices):
            net = Counter(map(slug, choice))
            net.subtract(map(slug, option.replaces))
            used: Balances = {}
            if limit is not None:
                limits["limit", number], used["limit", number] = limit * option.picks, -1
            if option.alike and option.picks == 1:
                times = max(1, size // option.alike_per_models) if option.alike_per_models else 1
                limits["limit", number, at], used["limit", number, at] = option.alike * times, -1
            for row in map(sheet.models.index, takers(sheet, option)):
                change = {**used, ("turn", row, number): -1}
                if option.alike and option.picks > 1:
                    change["alike", row, number, at] = -1
                for item, count in net.items():
                    if item in sheet.checked_wargear:
                        change["unit", item] = change["held", row, item] = count
                yield OptionUse(row, number, at, change)


def _after(balances: Balances, change: Balances, times: int = 1) -> Balances:
    return balances | {key: balances.get(key, 0) + count * times for key, count in change.items()}


def _search(start: Balances, changes: list[Balances]) -> bool:
    """Depth first, always mending the shortage that has the fewest remedies."""
    remedies = defaultdict(list)
    for number, change in enumerate(changes):
        for key, count in change.items():
            if count > 0:
                remedies[key].append(number)
    finite = [[(key, -n) for key, n in change.items() if n < 0 and key not in remedies] for change in changes]
    stack: list[tuple[Balances, tuple[int, ...]]] = [(start, ())]
    seen: set[tuple[int, ...]] = set()
    while stack and len(seen) < MAX_STATES:
        balances, made = stack.pop()
        if made:
            balances = _after(balances, changes[made[-1]])
        shortages = [
            [number for number in remedies.get(key, ()) if all(balances.get(k, 0) >= n for k, n in finite[number])]
            for key, count in balances.items()
            if count < 0
        ]
        if not shortages:
            return True
        for number in reversed(min(shortages, key=len)):
            if (state := tuple(sorted((*made, number)))) not in seen:
                seen.add(state)
                stack.append((balances, (*made, number)))
    return bool(stack)


def can_carry(sheet: Datasheet, size: int, left: int, wargear: Mapping[str, int]) -> bool:
    """Whether `left` models of a unit of `size` can have at least that wargear."""
    wanted: Balances = {("unit", item): -count for item, count in wargear.items() if item in sheet.checked_wargear}
    models = [model_balances(sheet, row) for row in range(len(sheet.models))]
    swaps = [use.change for use in option_uses(sheet, size, wanted)]
    for spans in sheet.compositions:
        spare = size - sum(fewest for fewest, _ in spans)
        if spare < 0 or size > sum(most for _, most in spans):
            continue
        start = {**wanted, ("room",): left}
        for row, (fewest, most) in enumerate(spans):
            start["room", row] = min(most, fewest + spare)
            others = sum(most for _, most in spans) - most
            start = _after(start, models[row], max(0, max(fewest, size - others) - (size - left)))
        if _search(start, [*models, *swaps]):
            return True
    return False
