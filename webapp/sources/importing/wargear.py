"""An imported datasheet's weapons and wargear options, under the names that the catalogue already uses."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from webapp.engine.dice import Dice
from webapp.rules.names import closest, slug, untagged
from webapp.rules.units.abilities import printed_ability
from webapp.rules.units.datasheet import Profile, WargearOption, Weapon
from webapp.sources.printed import PrintedRow

NUMBERS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_MAX_COPIES = 24
_BARE_PROFILES = ("melee", "ranged", "strike", "sweep")
"""Game Datacards sometimes prints one of these in place of the weapon's name."""


def stem(name: str) -> str:
    """A key that ignores plurals, hyphens and a leading “the”, on which sources differ."""
    words = slug(untagged(name)).removeprefix("the-").split("-")
    return "".join(
        re.sub(r"(?:ies|[iy]z|y|e?s|e|z)$", "", re.sub("men$", "man", re.sub("lves$", "lf", word))) for word in words
    )


def number(line: PrintedRow, stat: str, least: int, most: int) -> int:
    text = line.values[stat]
    found = re.fullmatch(r"(-?\d{1,4})(?:\.0+)?", "0" if text == "-" else text)
    if not found or not least <= int(found[1]) <= most:
        raise ValueError(f"the {stat} of {line.name} is “{text[:20]}”, not a number from {least} to {most}")
    return int(found[1])


def _dice(line: PrintedRow, stat: str) -> Dice:
    try:
        return Dice.parse(line.values[stat].removesuffix(".0"))
    except ValueError:
        raise ValueError(f"the {stat} of {line.name} is “{line.values[stat][:20]}”, not a number or dice") from None


def _profile(line: PrintedRow, name: str) -> Profile:
    return Profile(
        attacks=_dice(line, "attacks"),
        strength=_dice(line, "strength"),
        damage=_dice(line, "damage"),
        ap=number(line, "ap", -9, 0),
        skill=number(line, "skill", 0, 7) % 7 or None,  # Wahapedia prints some Torrent skills as 7.
        range=None if line.values["range"] == "-" else number(line, "range", 0, 999),
        abilities=tuple(map(printed_ability, filter(None, line.values["abilities"].split(", ")))),
        name=name,
    )


def _named_like(profiles: list[Profile], known: Weapon) -> list[Profile]:
    """Takes each known profile's name, so that links keep working, and its Hunter targets."""
    named: list[Profile] = []
    for profile in profiles:
        alike = {stem(each.name): each for each in known.profiles if each.melee == profile.melee and each.name}
        # “Witchfire” is part of “Focused Witchfire”, and must not take the name of its neighbour.
        free = alike.keys() - {stem(each.name) for each in (*profiles, *named)}
        near = (each for key, each in alike.items() if key in free and profile.name and stem(profile.name) in key)
        if match := alike.get(stem(profile.name)) or next(near, None):
            targets = [each for each in match.abilities if each.name == "hunter" and not _has_hunter(profile)]
            profile = replace(profile, name=match.name, abilities=(*profile.abilities, *targets))
        named.append(profile)
    return named


def _has_hunter(profile: Profile) -> bool:
    return any(each.name == "hunter" for each in profile.abilities)


def _with_hunter_targets(profile: Profile) -> Profile:
    """Wahapedia leaves out a Hunter profile's targets. In every codex so far they are Monsters and Vehicles."""
    if "hunter" not in slug(profile.name).split("-") or _has_hunter(profile):
        return profile
    return replace(profile, abilities=(*profile.abilities, printed_ability("Hunter: Monster/Vehicle")))


def _figures(profile: Profile) -> tuple[object, ...]:
    return profile.melee, profile.attacks, profile.strength, profile.ap, profile.damage


def weapons_of(lines: Sequence[PrintedRow], known: Sequence[Weapon]) -> tuple[Weapon, ...]:
    """Lines named “Weapon - profile” make one weapon, and so do a ranged and a melee line of one name."""
    groups: dict[str, list[tuple[str, Profile]]] = defaultdict(list)
    for line in lines:
        name, *mode = re.split(r" [-‑‐–—] ?| ?[–—] ", line.name.lstrip("➤ "), maxsplit=1)
        profile = _profile(line, "".join(each[:1].upper() + each[1:] for each in mode))
        if any((each.name, each.melee) == (profile.name, profile.melee) for _, each in groups[slug(name)]):
            name = f"{name} (2)"
        groups[slug(name)].append((name, profile))
    free = {weapon.name: weapon for weapon in known if weapon.id not in groups}
    same = {weapon.id: weapon for weapon in known}
    weapons = []
    for key, group in groups.items():
        name, profiles = group[0][0], [profile for _, profile in group]
        if len(profiles) > 1:
            profiles = [replace(each, name=each.name or ("Melee" if each.melee else "Ranged")) for each in profiles]
        near = next((each for each in free if stem(each) == stem(name)), None) or closest(name, free, 92)
        if key in _BARE_PROFILES or not (near or key in same):
            # Sources name some weapons differently, and links know them by the catalogue's name.
            near = next((each for each in free if _figures(free[each].profiles[0]) == _figures(profiles[0])), None)
        if match := same.get(key) or free.pop(near or "", None):
            name, profiles = match.name, _named_like(profiles, match)
        weapons.append(Weapon(name, tuple(map(_with_hunter_targets, profiles))))
    return tuple(weapons)


class WargearMatcher:
    """Finds the wargear that a sentence names, and collects in `gear` whatever of it is not a weapon."""

    def __init__(self, weapons: Iterable[Weapon], listed: Iterable[str], known: Iterable[str]) -> None:
        """`listed` is the gear that the datasheet has a rule for, and `known` is gear that it may well mention."""
        names = [weapon.name for weapon in weapons]
        self._weapons = set(names)
        self._exact = {slug(name): name for name in (*listed, *known, *names)}
        self._stems = {stem(name): name for name in self._exact.values()}
        self.gear = dict.fromkeys(name for name in map(self._exact.__getitem__, map(slug, listed)) if name not in names)

    def _one(self, text: str, cutoff: int) -> str | None:
        text = re.sub(r"\s*\(.*|\*", "", text) if slug(text) not in self._exact else text
        return self._exact.get(slug(text)) or self._stems.get(stem(text)) or closest(text, self._stems.values(), cutoff)

    def _split(self, text: str, cutoff: int) -> list[str] | None:
        count, item = re.findall(r"^(?:(\d{1,3}) )?(?:additional )?(.*)", text.strip(" .*:,"))[0]
        if name := self._one(item, 100):
            return [name] * min(int(count or 1), _MAX_COPIES)
        for joint in re.finditer(r",? and |[,;] | equipped with | with ", text[:200]):
            if (head := self._one(re.sub(r"^\d+ ", "", text[: joint.start()].strip()), 100)) and (
                rest := self._split(text[joint.end() :], cutoff)
            ):
                return [head] * min(int(count or 1), _MAX_COPIES) + rest
        return [name] * min(int(count or 1), _MAX_COPIES) if (name := self._one(item, cutoff)) else None

    def find(self, text: str) -> list[str] | None:
        """A name for each copy in “2 flamers and 1 claw”, or None if any part is unknown."""
        found = self._split(text, 86)
        self.gear.update(dict.fromkeys(name for name in found or () if name not in self._weapons))
        return found

    def guess(self, text: str) -> list[str] | None:
        """The one weapon whose name holds all the words of `text`, or the other way round."""
        words = set(map(stem, slug(text).split("-")))
        others = {name: set(map(stem, slug(name).split("-"))) for name in self._weapons}
        found = [name for name, theirs in others.items() if words <= theirs or theirs <= words]
        return found if len(found) == 1 else None


_SWAPS = (
    r"(?:can (?:each )?)?have (?:its|their) (?P<old>.+?) replaced with(?P<new>.+)",
    r"can (?:each )?replace (?:its|their) (?P<old>.+?) with(?P<new>.+)",
    r"[’']s? (?P<old>.+?) can (?:each )?be replaced with(?P<new>.+)",
    r"can (?:each )?(?:be equipped with|have(?= \d))(?P<old>)(?P<new>.+)",
)


def option_of(line: str, matcher: WargearMatcher, models: Sequence[str]) -> WargearOption | None:
    """The stock sentences of Wargear Options. None for any other, whose weapons can still be chosen freely."""
    found = next(filter(None, (re.search(pattern, line[:2000]) for pattern in _SWAPS)), None)
    if not found:
        return None
    who = line[: found.start()].lower()
    lead, *items = found["new"].split("◦")
    choices = [matcher.find(re.sub(r"^\W*(?:up to )?", "", item)) for item in items or [lead.split(". ")[0]]]
    replaces = matcher.find(found["old"]) if found["old"] else []
    if replaces is None or not all(choices):
        return None
    every = re.search(r"for every (\d+) models", who)
    count = re.search(r"(?:^|, )(?:up to )?(\d+|one|two|three|four) ", who)
    return WargearOption(
        choices=tuple(tuple(choice or ()) for choice in choices),
        replaces=tuple(replaces),
        model=max((name for name in models if len(models) > 1 and stem(name) in stem(who)), key=len, default=""),
        per_models=int(every[1]) if every else None,
        most=(NUMBERS.get(count[1]) or int(count[1]))
        if count
        else 1
        if who.startswith(("the ", "this model"))
        else None,
    )
