"""Swap. What holds only for the present roles is set aside in `Matchup.swapped`, and the next Swap brings it back."""

from collections.abc import Iterator
from urllib.parse import parse_qsl, urlencode

from webapp.edits.edit import Editing
from webapp.edits.fields import mended
from webapp.matchup.editing import with_plain
from webapp.matchup.link import PREFIXES, Pairs, pairs_of, read_pairs
from webapp.matchup.model import SIDES, Choices, Matchup
from webapp.matchup.offers import acts
from webapp.matchup.ranges import has_guns
from webapp.matchup.setup import ResolvedSide

_FOR_ONE_ROLE = ("mod", "passenger", "order", "left_out", "allocation")
_FOR_BOTH_ROLES = ("edition", "phase", "distance", "pin", "v", *Choices.model_fields)
_OTHER = {"a": "d", "d": "a"}


def set_aside(matchup: Matchup, pairs: Pairs) -> Matchup:
    return matchup.model_copy(update={"swapped": urlencode(list(pairs), safe="/,:;")})


def _rules(resolved: ResolvedSide) -> Iterator[tuple[str, bool, bool]]:
    """Each of the unit's rules that is on, whether it goes with the unit, and whether it is set aside."""
    attackers = resolved.name == "attacker"
    for pick in (pick for pick in resolved.picks if not pick.role):
        effects = pick.rule.options[pick.option] if pick.option else pick.rule.all_effects
        now, then = (
            pick.rule.entry.kind != "stratagem" or any(acts(e, role, melee) for e in effects for melee in (False, True))
            for role in (attackers, not attackers)
        )
        yield pick.id, then, not (now and then)


def _usable_phase(editing: Editing, matchup: Matchup, phase: str) -> str:
    """A unit with no guns fights."""
    gunless = phase == "shooting" and matchup.attacker.unit and not has_guns(editing.calculator.prepare(matchup))
    return "fight" if gunless else phase


def swap(editing: Editing) -> Matchup:
    old, moved, aside = editing.matchup, [], []
    untouched = pairs_of(with_plain(with_plain(Matchup(), "attacker"), "defender"))
    for key, text in pairs_of(old):
        prefix, dot, field = key.partition(".")
        if key in _FOR_BOTH_ROLES:
            moved.append((key, text))
        elif prefix == "cp":
            moved.append((f"cp.{_OTHER[field]}", text))
        elif prefix not in PREFIXES:
            aside += [(key, text)] * (key != "swapped")
        elif old.side(PREFIXES[prefix]).plain:
            typed = [pair for pair in pairs_of(old) if pair[0].startswith(f"{prefix}.")]
            aside += [(key, text)] * (typed != [pair for pair in untouched if pair[0].startswith(f"{prefix}.")])
        elif field.partition(".")[0] in _FOR_ONE_ROLE:
            aside.append((key, text))
        elif field == "rules" and PREFIXES[prefix] in editing.setup.sides:
            rules = list(_rules(editing.setup.sides[PREFIXES[prefix]]))
            moved += [(f"{_OTHER[prefix]}.rules", rule) for rule, goes, _ in rules if goes]
            aside += [(key, rule) for rule, _, stays in rules if stays]
        else:
            moved.append((f"{_OTHER[prefix]}{dot}{field}", text))
    plain, _ = read_pairs([*moved, *parse_qsl(old.swapped)])
    for side, other in zip(SIDES, reversed(SIDES), strict=True):
        if old.side(other).plain and not {"weapons", "models"} & plain.get(side, {}).keys():
            plain[side] = with_plain(Matchup(), side).side(side).model_dump(mode="json", exclude_defaults=True)
    new = mended(editing, plain)
    if "phase" not in dict(parse_qsl(old.swapped)):
        new = new.model_copy(update={"phase": _usable_phase(editing, new, old.phase)})
    aside += [("phase", old.phase)] * (_usable_phase(editing, old, new.phase) != old.phase)
    return set_aside(new, aside)
