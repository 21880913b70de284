"""The pad of numbers on which a player says what the dice showed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from webapp.engine.layout import incoming_wounds
from webapp.engine.rolls import chance_of_faces
from webapp.matchup.link import rolled_query
from webapp.matchup.model import Rolled
from webapp.matchup.rolled.solving import MidRoll, OnceOnly
from webapp.matchup.rolled.weapon import STAGES
from webapp.matchup.working import RowKey

ACROSS = 7
DAMAGE_ROWS = 3
RESULT = "lost"
_TITLES = {"hits": "Hits", "wounds": "Wounds", "unsaved": "Unsaved", "damage": "Damage", RESULT: "Result"}


class Numbers(NamedTuple):
    """One question. `shown` are the buttons, and `every` are all the answers."""

    label: str
    edit: str
    shown: range
    every: range
    chosen: int | None = None
    possible: range | None = None
    """Those that can be tapped just now, if not all."""
    small: Callable[[int], str] | None = None


class Pad(NamedTuple):
    title: str
    questions: list[Numbers]
    stages: tuple[tuple[str, str, bool], ...] = ()
    """(edit, name, whether it is open)."""
    once_only: tuple[OnceOnly, ...] = ()

    @property
    def has_lists(self) -> bool:
        return any(each.shown != each.every for each in self.questions)


def edit_to(rolled: Rolled) -> str:
    """The edit that leaves the dice so."""
    return f"roll:all={rolled_query(rolled)}"


def _likeliest(every: range, mean: float, rows: int) -> range:
    """As many as fit. If not all do, the last place is left for a list of the others."""
    room = ACROSS * rows
    if len(every) <= room:
        return every
    start = max(every.start, min(round(mean) - (room - 1) // 2, every.stop - room + 1))
    return range(start, start + room - 1)


def charge_pad(rolled: Rolled | None) -> Pad:
    shown = rolled.count if rolled and rolled.stage == "charge" else None
    return Pad("Charge", [Numbers("what the two dice show", "roll:charge", range(2, 13), range(2, 13), shown)])


def stages_of(mid_roll: MidRoll, key: RowKey) -> list[str]:
    if key in mid_roll.done or not key.profile or not mid_roll.ways(key):
        return [RESULT]
    stages = [stage for stage in STAGES if not mid_roll.says_too_little(key, stage)]
    return [*stages, *["damage"] * bool("unsaved" in stages and mid_roll.ways(key)[0].damage), RESULT]


def _counts(mid_roll: MidRoll, key: RowKey, stage: str) -> Iterator[Numbers]:
    limits, attack = mid_roll.limits(key, stage), mid_roll.ways(key)[0].attack
    means = mid_roll.ways(key)[0].means
    successes = mid_roll.successes if key == mid_roll.current and mid_roll.rolled.stage == stage else None
    count, edit = successes.plain + successes.critical if successes else None, f"roll:{mid_roll.ids[key]}.{stage}"
    devastating = any(not each.saves for each in incoming_wounds(attack) if each is not attack.mortal)
    label = {
        "hits": "dice that hit" + ", without Sustained Hits" * bool(attack.sustained[-1][0]),
        "wounds": "wounds" + ", with Lethal Hits" * (attack.critical.rolls != attack.plain.rolls),
        "unsaved": "failed saves" + " and Devastating Wounds" * devastating,
    }[stage]
    hit_chance = chance_of_faces(attack.hit, attack.hit.needs, 6) if attack.hit.needs else 1
    mean = {"hits": means.attacks * hit_chance, "wounds": means.wounds, "unsaved": means.through}[stage]
    if (out_of := mid_roll.out_of(key, stage)) is not None and stage != "hits":
        mean *= out_of / ((means.hits if stage == "wounds" else means.wounds) or 1)
    every = range(limits.fewest, mid_roll.most(key, stage) + 1)
    yield Numbers(label, edit, _likeliest(every, mean, 2), every, count)
    if limits.critical and limits.plain:
        every, possible = (
            range(min(limits.critical + 1, every.stop)),
            range(0) if count is None else limits.criticals(count),
        )
        label = "How many of them are " + ("Devastating Wounds?" if stage == "unsaved" and devastating else "critical?")
        mean = means.devastating if stage != "hits" else means.attacks * (7 - attack.hit.critical) / 6
        yield Numbers(
            label, f"{edit}.critical", _likeliest(every, mean, 1), every, successes and successes.critical, possible
        )


def _damage(mid_roll: MidRoll, key: RowKey) -> Iterator[Numbers]:
    damage, rolled = mid_roll.ways(key)[0].damage, mid_roll.rolled
    assert damage
    unsaved = (rolled.count or 1) if key == mid_roll.current and rolled.stage == "unsaved" else 1
    dice = damage.dice._replace(bonus=0)
    every, rows = range(dice.number, dice.most + 1), min(unsaved, DAMAGE_ROWS)
    for place in range(rows):
        label = f"the {dice} of {'one unsaved attack' if unsaved == 1 else f'unsaved attack {place + 1}'}"
        yield Numbers(
            label[0].upper() + label[1:] if place else label,
            f"roll:{mid_roll.ids[key]}.damage.{place}",
            _likeliest(every, dice.mean, 2 if rows == 1 else 1),
            every,
            rolled.damage[place] if place < len(rolled.damage) else None,
            None if place <= len(rolled.damage) else range(0),
        )


def _result(mid_roll: MidRoll, key: RowKey) -> Iterator[Numbers]:
    target, rolled, edit = mid_roll.defence.target, mid_roll.rolled, f"roll:{mid_roll.ids[key]}"
    finished = key in mid_roll.done
    ways = [ways[0] for each in {*mid_roll.done, key} if (ways := mid_roll.ways(each))]
    aimed = any(each.precision for way in ways for each in incoming_wounds(way.attack))

    def small(lost: int) -> str:
        if target.models == 1:
            return f"{target.wounds - lost} left"
        return f"{target.slain(mid_roll.state_after(lost)):d} slain" if target.wounds > target.models else ""

    every, mean = range(target.wounds - rolled.lost_to_precision + 1), round(sum(w.means.wounds_lost for w in ways), 6)
    label = "wounds lost so far" + ", without Precision" * aimed
    shown = _likeliest(every, mean, 3)
    yield Numbers(label, f"{edit}.lost", shown, every, rolled.lost if finished else None, None, small)
    if aimed:
        every = range(sum(target.groups[at].wounds for at in target.characters) + 1)
        chosen = rolled.lost_to_precision if finished else None
        yield Numbers("Lost to Precision", f"{edit}.lost_to_precision", _likeliest(every, 0, 1), every, chosen)


def weapon_pad(mid_roll: MidRoll, name: str, stage: str) -> Pad | None:
    """A weapon whose dice are on the table is finished before another is begun."""
    key = next((key for key, each in mid_roll.ids.items() if each == name), None)
    if not key:
        return None
    title = key.name
    if mid_roll.current and mid_roll.successes and key != mid_roll.current:
        key, stage, title = mid_roll.current, RESULT, f"First finish {mid_roll.current.name}"
    stages = stages_of(mid_roll, key)
    if stage not in stages:
        stage = "hits" if stage in STAGES and "hits" in stages else RESULT
    questions = (
        _counts(mid_roll, key, stage) if stage in STAGES else (_result if stage == RESULT else _damage)(mid_roll, key)
    )
    tabs = tuple((f"pad:{mid_roll.ids[key]}.{each}", _TITLES[each], each == stage) for each in stages)
    begun = mid_roll.rolled != Rolled()
    return Pad(
        title,
        list(questions),
        tabs if tabs[1:] else (),
        tuple(each for each in mid_roll.once_only if each.matters and begun),
    )
