"""Every rule on the three pages in ../shared/pages is on ours."""

import re
from itertools import takewhile

import pytest

from tests.views.pages import fetch, text_of
from webapp.catalogue.glossary import term_for
from webapp.rules.names import slug

PAGES = [
    ("haruspex-11e", "tyranids/haruspex", 11),
    ("gargoyles-10e", "tyranids/gargoyles", 10),
    ("tectonic-fragdrill-11e", "genestealer-cults/tectonic-fragdrill", 11),
]
RENAMED = {"Brood Brother Auxilia": "Brood Brothers Auxilia"}
"""The name on the page, and the one in 11th edition's other sources."""

pytestmark = pytest.mark.parametrize(("name", "unit", "edition"), PAGES)


@pytest.fixture
def theirs(shared, name):
    return (shared / "pages" / f"{name}.txt").read_text("utf-8")


@pytest.fixture
def ours(client, unit, edition):
    return fetch(client, f"/units/{unit}?edition={edition}")


def bare(name):
    return slug(name).replace("-", "")


def test_every_stratagem_is_there_with_its_cost(theirs, ours):
    listed = re.findall(r"^(.+)\n(\d)CP\n(.+?)(?: – .+)?$", theirs.partition("DETACHMENT ABILITY")[0], re.MULTILINE)
    assert len(listed) > 20
    shown = {
        (group, bare(text_of(title).removesuffix(" (Boarding Actions)")), cp)
        for group, body in re.findall(r'id="group-([^"]*)"(.*?)</details>', ours, re.DOTALL)
        for title, cp in re.findall(r'<h4>([^<]*)<span class="tag">(\d)CP', body)
    }
    assert [(t, g) for t, cp, g in listed if (slug(RENAMED.get(g, g)), bare(t), cp) not in shown] == []


def test_every_detachment_rule_is_there(theirs, ours):
    lines = theirs.partition("DETACHMENT ABILITY\n")[2].splitlines()
    listed = list(takewhile(lambda line: len(line) < 40 and line != "Destroyed", lines))
    assert len(listed) >= 4
    shown = {bare(text_of(title)) for title in re.findall(r"<h4>([^<]*)</h4>", ours)}
    assert [title for title in listed if bare(title) not in shown] == []


def test_every_ability_and_keyword_is_there(theirs, ours):
    sheet = theirs.partition("STRATAGEMS")[0]
    block = sheet.partition("ABILITIES\n")[2].partition("UNIT COMPOSITION")[0]
    listed = re.findall(r"^(?:CORE|FACTION): (.+)", block, re.MULTILINE)
    listed += re.findall(r"(?:^|\.)([A-Z][a-z]+(?: [A-Z][a-z]+)+): ", block, re.MULTILINE)
    listed += re.findall(r"^(FORTIFICATION|DAMAGED)\b", sheet, re.MULTILINE)
    assert len(listed) >= 3
    listed += re.split("[,;]", re.search(r"^KEYWORDS: (.+)", sheet, re.MULTILINE)[1])
    shown = bare(text_of(ours.partition('<section id="rules"')[0]))
    assert [title for title in listed if bare(title) not in shown] == []


def test_every_core_rule_that_a_page_explains_is_in_the_glossary(theirs, ours, edition):
    if edition == 11:
        listed = re.findall(r"^\d\d(?:\.\d\d)+ (.{3,50})$", theirs, re.MULTILINE)
        listed += re.findall(r"\[?([A-Z][A-Z -]+)\]?\d\d\.\d\d$", theirs, re.MULTILINE)
    else:
        # A core rule's title is a short line after a sentence, and one of a stratagem has its cost below.
        listed = re.findall(r"(?<=[.)]\n)([A-Z][\w -]{3,30})\n(?!\dCP)", theirs.partition("DETACHMENT ABILITY")[2])
    assert len(listed) > 20
    shown = bare(text_of(ours))
    assert {title for title in listed if not term_for(title, edition) and bare(title) not in shown} == set()
