"""Every entry names a real rule, and was written from the wording that it says."""

import tomllib
from collections import defaultdict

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
