"""Every entry names a real rule, was written from the wording that it says, and agrees with others of that wording."""

import tomllib
from collections import Counter, defaultdict

import pytest

from webapp.catalogue.wording import digest, plain_text
from webapp.paths import DATA
from webapp.rules.book import read_book
from webapp.rules.codex import CORE
from webapp.rules.names import rule_slug, slug
from webapp.sources.datacards import read_folder


@pytest.fixture(scope="module")
def entries():
    """(edition, rule) from the files themselves: the catalogue adds what the package names and the book does not."""
    paths = sorted((DATA / "rules").glob("*.toml"))
    return [each for path in paths for each in read_book(path.stem, tomllib.loads(path.read_text("utf-8")))]


def rows(folder, name):
    head, *lines = (folder / f"{name}.csv").read_bytes().decode("utf-8-sig").split("|\r\n")
    return [dict(zip(head.split("|"), line.split("|"), strict=False)) for line in lines if line]


def tenth_wording(folder):
    for table in ("Stratagems", "Enhancements", "Detachment_abilities", "Abilities"):
        for row in rows(folder, table):
            yield row.get("detachment", "Army") or "Core", row["name"], plain_text(row["description"])
    sheets = {row["id"]: row["name"] for row in rows(folder, "Datasheets")}
    choices = defaultdict(list)
    abilities = [row for row in rows(folder, "Datasheets_abilities") if row["name"] and row["datasheet_id"] in sheets]
    for row in abilities:
        if row["type"] == "Primarch":
            choices[row["datasheet_id"]].append(f"{row['name']}: {plain_text(row['description'])}")
    for row in abilities:
        text, menu = plain_text(row["description"]), choices[row["datasheet_id"]]
        # A menu's digest covers its choices.
        for whole in {text, " ".join((text, *menu)), " ".join(menu)}:
            yield sheets[row["datasheet_id"]], row["name"], whole


@pytest.fixture(scope="module")
def digests(shared):
    """By edition, group and name."""
    found = defaultdict(set)
    for cards in read_folder(shared / "datacards-11e"):
        for rule in cards.rules:
            found[11, slug(rule.group), rule_slug(rule.name)].add(digest(rule.text))
    for group, name, text in tenth_wording(shared / "wahapedia-10e"):
        found[10, slug(group), rule_slug(name)].add(digest(text))
    return dict(found)


def title(edition, rule):
    return f"{edition}th {rule.faction}: {rule.group}/{rule.name}"


def test_no_rule_has_two_entries(entries):
    seen = defaultdict(list)
    for edition, rule in entries:
        for group in rule.datasheets or [rule.group_slug]:
            seen[edition, rule.faction, group, rule.slug].append(title(edition, rule))
    assert len(seen) > 8000
    assert [titles for titles in seen.values() if len(titles) > 1] == []


def test_every_entry_has_a_digest(entries):
    assert [title(edition, rule) for edition, rule in entries if rule.faction != CORE and not rule.entry.digest] == []


def test_an_entry_without_a_source_matches_the_shared_wording(entries, digests):
    wrong = []
    for edition, rule in entries:
        if rule.faction != CORE and not rule.entry.source:
            groups = {rule.group_slug, *rule.datasheets}
            known = set().union(*(digests.get((edition, group, rule.slug), ()) for group in groups))
            if known.isdisjoint(rule.digests):
                wrong.append(f"{title(edition, rule)} {'is reworded' if known else 'is not a rule'}")
    assert wrong == []


def lines(effects):
    """Blind to the order of the lines, and of the conditions and changes within one."""
    return Counter(
        (frozenset(map(frozenset, each.conditions)), frozenset(each.changes), each.incoming, each.allocated)
        for each in effects
    )


def meaning(rule):
    options = {name: lines(effects) for name, effects in rule.options.items()}
    # Transports share a rule's wording, and differ in what they can carry.
    triggers = {fact for condition in rule.needs for fact in condition if fact.name == "state"}
    return lines(rule.effects), options, lines(rule.exchange), triggers, rule.status


def twins(entries):
    """(edition, rules) for each wording, without the retired entries."""
    found = defaultdict(list)
    for edition, rule in entries:
        for mark in () if rule.entry.retired else rule.digests:
            found[edition, mark].append(rule)
    return [(edition, rules) for (edition, _), rules in found.items()]


def unexplained(entries):
    found = []
    for edition, rules in twins(entries):
        plain = [rule for rule in rules if not rule.entry.differs]
        if any(meaning(rule) != meaning(plain[0]) for rule in plain[1:]):
            found.append([title(edition, rule) for rule in plain])
    return found


def needless(entries):
    """A reason is needed by an entry that is unlike the twins that give none, or unlike any if all give one."""
    needed = set()
    for _, rules in twins(entries):
        others = [rule for rule in rules if not rule.entry.differs] or rules
        needed.update(rule for rule in rules if rule.entry.differs and any(meaning(rule) != meaning(o) for o in others))
    return [title(edition, rule) for edition, rule in entries if rule.entry.differs and rule not in needed]


def test_entries_of_one_wording_do_the_same_or_say_why_not(entries):
    assert sum(len(rules) > 1 for _, rules in twins(entries)) > 300
    assert unexplained(entries) == []


def test_no_entry_gives_a_reason_that_it_does_not_need(entries):
    assert needless(entries) == []


@pytest.mark.parametrize(
    ("change", "unlike", "stale"),
    [
        ({"effects": ["stealth", "if charged, melee: +1 to hit"]}, 0, 0),
        ({"effects": ["stealth", "melee: +1 to hit"]}, 2, 0),
        ({"effects": ["stealth", "incoming, melee, if charged: +1 to hit"]}, 2, 0),
        ({"options": {"Croak": []}}, 2, 0),
        ({"exchange": ["fights first"]}, 2, 0),
        ({"not_modelled": "Hopping"}, 2, 0),
        ({"tenth": {"effects": ["cover"]}}, 1, 0),
        ({"effects": ["cover"], "digest": "c"}, 0, 0),
        ({"effects": ["cover"], "retired": True, "editions": [11]}, 0, 0),
        ({"effects": ["cover"], "differs": "A reason"}, 0, 0),
        ({"tenth": {"effects": ["cover"], "differs": "A reason"}}, 0, 0),
        ({"tenth": {"effects": ["cover"]}, "differs": "A reason"}, 0, 1),
        ({"differs": "A reason"}, 0, 2),
        ({"effects": ["cover"], "digest": "c", "differs": "A reason"}, 0, 2),
    ],
)
def test_what_counts_as_a_difference(change, unlike, stale):
    first = {"kind": "ability", "effects": ["melee, if charged: +1 to hit", "stealth"], "digest": "a b"}
    book = list(read_book("toads", {"Toad": {"Leap": first, "Hop": {**first, "digest": "b", **change}}}))
    assert (len(unexplained(book)), len(needless(book))) == (unlike, stale)
