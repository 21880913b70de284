"""Reads a datasheet's Wargear Options. A limit that `WargearOption` cannot hold is left out, never tightened."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet, WargearOption
from webapp.sources.importing.wargear import NUMBERS, WargearMatcher, stem

_MAX_LINE = 2000
_MAX_SIZE = 100
_NUMBER = r"(\d{1,2}|one|two|three|four|five|six)"
_SWAPS = (
    r"can (?:each )?have (?:its|their|each) (?P<old>.+?) (?:it is equipped with |can be )?"
    r"replaced(?: with)?(?P<new>.+)",
    r"can (?:each )?replace (?:one of )?(?:its|their|(?=\d)) ?(?P<old>.+?) with(?P<new>.+)",
    r"(?:[’']s|(?<=s)[’']|, its) (?P<old>.+?) can (?:each )?be replaced with(?P<new>.+)",
    r"can (?:each )?(?:be equipped(?: with)?|have(?= \d))(?P<old>)(?P<new>.+)",
)
_NO_REPEATS = r"duplicates are not allowed|cannot take duplicates|same (?:option|weapon)[a-z ]* more than (once|twice)"


class ReadOptions(NamedTuple):
    options: tuple[WargearOption, ...]
    unread: list[str]
    """The lines that are no stock sentence."""
    unchecked: tuple[str, ...]
    """The wargear that those name."""


def _number(pattern: str, text: str) -> int | None:
    found = re.search(pattern.replace("#", _NUMBER), text)
    return NUMBERS.get(found[1]) or int(found[1]) or None if found else None


def _sentences(line: str) -> list[str]:
    """A heading over a list of whole sentences is repeated before each, and so is the subject of “or can”."""
    lead, *items = line.split("◦")
    if items and not re.search(r"\b(?:replace|equipped)", lead):
        return [f"{lead.strip(' :')}, {item.strip()}" for item in items]
    first, *others = re.split(r",? or (?=can )", line)
    return [first, *(f"{first.partition(' can ')[0]} {other}" for other in others)]


def _choices(text: str, matcher: WargearMatcher) -> list[tuple[str, ...]] | None:
    lead, *items = text.replace("*", "").split("◦")
    shared = re.match(r"(.+) and (?:one|1) of the following", lead) if items else None
    start = f"{shared[1].strip()} and " if shared else ""
    texts = [re.sub(r"^\W*(?:up to )?(?:one )?", "", item) for item in items or [re.split(r"\. | \(th", lead)[0]]]
    found = [matcher.find(start + each) for each in texts]
    return [tuple(each) for each in found if each] if all(found) else None


def _model(who: str, replaces: Sequence[str], sheet: Datasheet) -> str:
    """A “Trooper” that gives up a flamer is the datasheet’s “Trooper with flamer”, if it has one."""
    if len(sheet.models) == 1:
        return ""
    who = re.sub(r"for every [^,]*,|equipped with.*", "", who)
    named = [model.name for model in sheet.models if stem(model.name) in stem(who)]
    champions = [model.name for model in sheet.models if model.champion and re.match(r"the (?!model)", who)]
    name = max(named, key=len, default=champions[0] if len(champions) == 1 else "")
    holders = [model.name for model in sheet.models if set(map(slug, replaces)) <= set(map(slug, model.wargear))]
    variants = [each for each in holders if name and stem(each).startswith(stem(f"{name} with"))]
    return name if name in holders or not variants else variants[0] if len(variants) == 1 else ""


def _sizes(who: str) -> tuple[int, int] | None:
    if not (size := _number(r"unit contains (?:only )?# ", who)):
        return None
    return (1, size) if re.search(r"contains (?:only|\w+ or fewer)", who) else (size, _MAX_SIZE)


def _with_limits(option: WargearOption, who: str, lead: str, notes: str, sheet: Datasheet) -> WargearOption:
    """`who` is the sentence up to its verb, and `lead` what follows the verb, without its list."""
    most = _number(r"(?:^|, )(?:up (?:to )?)?# ", who)
    rows = [row for row, model in enumerate(sheet.models) if option.model in ("", model.name)]
    several = max(sum(spans[row][1] for row in rows) for spans in sheet.compositions) > 1
    single = re.search(r"(?:^|, )(?:this unit|it|the)\b", who) and not (option.model or sheet.sizes == [1])
    if not most and (single or (not several and option.replaces and not re.search(r"each|any number", who))):
        most = 1
    picks = _number(r"^\W*up to # ", lead) or (2 if who.startswith("for each") else 1)
    repeats = re.search(_NO_REPEATS, lead + notes)
    doubled_at = _number(r"unless (?:it|this unit) contains # models", lead + notes) if repeats else None
    return replace(
        option,
        per_models=_number(r"for every # ", who),
        most=most,
        picks=picks,
        alike=(2 if repeats[1] == "twice" else 1) if repeats else None,
        alike_per_models=doubled_at // 2 if doubled_at else None,
        sizes=_sizes(who),
        together=who.startswith("all ") and bool(option.replaces),
    )


def _read(sentence: str, notes: str, matcher: WargearMatcher, sheet: Datasheet) -> list[WargearOption] | None:
    found = next(filter(None, (re.search(pattern, sentence) for pattern in _SWAPS)), None)
    if not found or "different" in found["new"]:
        return None
    who, lead = sentence[: found.start()].lower(), found["new"].partition("◦")[0].lower()
    who += " each" * bool(re.search(r"can each be|have each", found[0]))
    choices = _choices(re.sub(r"^\W*up to \w+ (?!of )", "", found["new"]), matcher)
    olds = [matcher.find(old) for old in re.split(r" or (?:its )?", found["old"])] if found["old"] else [[]]
    if not choices or None in olds:
        return None
    lists = [[choice] for choice in choices] if "any of the following" in lead else [choices]
    replaced = [tuple(old or ()) for old in olds]
    options = (WargearOption(tuple(each), old, _model(who, old, sheet)) for old in replaced for each in lists)
    return [_with_limits(option, who, lead, notes, sheet) for option in options]


def _without_detours(options: list[WargearOption], every: list[WargearOption]) -> Iterator[WargearOption]:
    """“Its A or B can be replaced” shares one limit. Where B is had in place of A, replacing A says it all."""
    for option in options:
        earlier = [each.replaces for each in options[: options.index(option)]]
        if not any(each.replaces in earlier and option.replaces in each.choices for each in every):
            yield option


def read_options(lines: Sequence[str], matcher: WargearMatcher, sheet: Datasheet) -> ReadOptions:
    """`sheet` gives the models, their numbers and the weapons."""
    lines = [" ".join(line[:_MAX_LINE].split()) for line in lines if slug(line) not in ("", "none")]
    footnotes = [line for line in lines if line.startswith("*")]
    lines = [line for line in lines if re.search(r"\bcan (?!only)", line)]
    read, unread = [], []
    for line in (line for line in lines if line not in footnotes):
        marks = re.findall(r"\*+", line.partition("◦")[0])
        notes = " ".join(note for note in footnotes if re.findall(r"\*+", note)[0] in marks and "per unit" in note)
        notes += "".join(re.findall(r"\* ?You cannot.* per unit.*", line))
        line = re.sub(r"\*[* ]*[A-Z].*| \[.*", "", line)
        options = [_read(sentence, notes.lower(), matcher, sheet) for sentence in _sentences(line)]
        read += [each for each in options if each]
        if None in options:
            unread.append(line)
    every = [option for options in read for option in options]
    names = (*(weapon.name for weapon in sheet.weapons), *matcher.gear)
    return ReadOptions(
        tuple(option for options in read for option in _without_detours(options, every)),
        unread,
        tuple(name for name in names if any(stem(name) in stem(line) for line in unread)),
    )
