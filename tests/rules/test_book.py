"""Every entry of the rule book can be used, names only what exists, and changes the odds."""

from collections import Counter
from itertools import islice

import pytest

from tests.rules.fielding import armouries, gained_by, keywords_of, model_names, weapon_names
from tests.rules.witness import claims, witness
from webapp.catalogue.coverage import coverage
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput
from webapp.matchup.model import read_matchup
from webapp.rules.codex import Pick
from webapp.rules.names import slug
from webapp.rules.notation.effects import About
from webapp.rules.units.abilities import TITLES


@pytest.fixture(scope="module", params=(11, 10))
def books(request, catalogue):
    """Retired rules may name weapons and keywords that went with them. They have a test of their own."""
    every = armouries(catalogue, request.param)
    return [(armoury, [rule for rule in rules if not rule.entry.retired]) for armoury, rules in every]


def title(rule):
    return f"{rule.faction}: {rule.group}/{rule.name}"


def test_every_entry_and_option_with_lines_changes_the_odds(catalogue, books):
    picks = [(armoury, pick) for armoury, rules in books for rule in rules for pick in claims(rule)]
    assert len(picks) > 2000
    assert [f"{title(pick.rule)} {pick.option}" for each, pick in picks if not witness(catalogue, each, pick)] == []


def can_be_used(catalogue, armoury, rule):
    calculator = Calculator(catalogue)
    for unit in islice(armoury.musters([rule]), 12):
        for phase in ("shooting", "fight"):
            side = armoury.side(unit, [Pick(rule)], rule)
            had = {name for condition in rule.who for fact in condition for name in fact.names}
            side["wargear"] = dict.fromkeys(had & unit.sheets[0].wargear_names.keys(), 1) or None
            try:
                setup = calculator.prepare(read_matchup({"edition": armoury.edition, "phase": phase, "attacker": side}))
            except BadInput:
                continue
            if any(holding.rule.id == rule.id for holding in setup.sides["attacker"].selection.on):
                return True
    return False


def test_every_stratagem_and_enhancement_can_be_used_by_some_datasheet(catalogue, books):
    """Those with lines of their own are shown to be by their odds."""
    played = [
        (each, rule) for each, rules in books for rule in rules if rule.entry.kind in ("stratagem", "enhancement")
    ]
    assert len(played) > 2000
    assert [title(rule) for each, rule in played if not claims(rule) and not can_be_used(catalogue, each, rule)] == []


class Names:
    """What the names in one faction's entries may refer to. An enemy, or an ally, may be of any faction."""

    def __init__(self, sheets, rules):
        effects = [effect for rule in rules for effect in rule.all_effects]
        extra = {slug(c.text.partition(" (")[0]) for effect in effects for c in effect.changes if c.verb == "weapon"}
        self.keywords = gained_by(effects).union(*map(keywords_of, sheets))
        self.models = set().union(*map(model_names, sheets))
        self.weapons = extra.union(*(weapon_names(w, p) for s in sheets for w in s.weapons for p in w.profiles))
        self.wargear = {item for sheet in sheets for item in sheet.wargear_names}
        self.abilities = set().union(*(sheet.ability_slugs for sheet in sheets))
        self.weapon_abilities = {*TITLES, *(ability.name for sheet in sheets for ability in sheet.weapon_abilities)}


def unknown_names(rule, codex, own, anyone):
    effects = (*rule.all_effects, *rule.exchange)
    needs = [condition for option in ("", *rule.options) for condition in Pick(rule, option).needs]
    facts = [(fact, False) for condition in (*rule.who, *rule.bearer, *needs, *rule.on_when) for fact in condition]
    for fact, incoming in facts + [(fact, effect.incoming) for effect in effects for fact in effect.facts]:
        names = anyone if fact.about is About.ENEMY or (incoming and fact.about is About.WEAPON) else own
        words = {word for needed in fact.keywords for word in needed}
        yield from words - names.keywords - (names.models if fact.about is About.MODEL else set())
        if fact.name == "named":
            yield from (part for part in fact.names if not any(part in name for name in names.weapons))
        elif fact.name in ("rule", "test"):
            named = fact.names if fact.name == "rule" else filter(None, fact.names[2:])
            yield from (name for name in named if not codex.named(name))
        elif fact.name == "has":
            yield from set(fact.names) - names.abilities - names.wargear
        elif field := {"name": "weapons", "ability": "weapon_abilities", "carrying": "wargear"}.get(fact.name):
            yield from set(fact.names) - getattr(names, field)
        elif fact.name == "contains":
            yield from set(fact.names) - names.models
    for change in (change for effect in effects for change in effect.changes):
        if change.verb in ("activates", "reroll-pool", "reroll-leadership") and change.text:
            yield from () if codex.named(change.text) else [change.text]
        if change.per and (item := change.per.of.partition(":")[2]) and item not in own.wargear:
            yield item
        yield from set(change.ability.keywords if change.ability else ()) - anyone.keywords


ALLIES = {
    "chaos-daemons": ("chaos-space-marines",),
    "chaos-knights": ("chaos-space-marines",),
    "death-guard": ("chaos-daemons",),
    "drukhari": ("aeldari",),
    "emperors-children": ("chaos-daemons",),
    "thousand-sons": ("chaos-daemons",),
    "tyranids": ("genestealer-cults",),
    "world-eaters": ("chaos-daemons",),
    "genestealer-cults": ("astra-militarum", "tyranids"),
    "imperial-knights": ("adeptus-mechanicus",),
}
"""The other factions whose datasheets a book's detachments take in."""


def unknown_in(books):
    sheets = books[0][0].own
    anyone = Names(sheets, [rule for _, rules in books for rule in rules])
    unknown = []
    for armoury, rules in books:
        family = armoury.faction and armoury.faction.family
        allies = [sheet for sheet in sheets if sheet.faction in ALLIES.get(family, ())]
        kin = [rule for other, each in books if other.faction and other.faction.family == family for rule in each]
        own = Names([*armoury.own, *allies], kin) if family else anyone
        # An entry that is not modelled may be waiting for a weapon that the built-in datasheet lacks.
        for rule in (rule for rule in rules if rule.status != "not_modelled"):
            missing = {*unknown_names(rule, armoury.codex, own, anyone), *rule.datasheets - own.keywords}
            unknown += [f"{title(rule)}: {name}" for name in sorted(missing)]
    return unknown


def test_every_name_in_a_line_exists(books):
    assert unknown_in(books) == []


def test_97_percent_of_11th_edition_is_modelled_and_90_percent_of_each_faction(catalogue):
    factions = coverage(catalogue, 11)
    total = sum((faction.counts for faction in factions), Counter())
    assert total["modelled"] >= 0.97 * (total["modelled"] + total["not_modelled"]) > 2000
    assert {faction.name: faction.share for faction in factions if faction.share < 0.9} == {}


@pytest.mark.parametrize("kind", ["stratagem", "detachment"])
def test_90_percent_of_10th_edition_is_modelled(catalogue, kind):
    counts = Counter(rule.status for rule in catalogue.every_rule(10) if rule.entry.kind == kind)
    assert counts["modelled"] >= 0.9 * (counts["modelled"] + counts["not_modelled"]) > 100


@pytest.mark.parametrize("faction", ["adeptus-astartes", "dark-angels", "deathwatch"])
def test_every_chapter_is_offered_deathwatch_support(catalogue, faction):
    assert "deathwatch-support" in catalogue.codex(faction, 11).detachments


def test_deathwatch_support_helps_a_kill_team_in_another_chapters_army(odds):
    team = {"unit": "Fortis Kill Team", "faction": "dark-angels", "detachments": ["Deathwatch Support"]}
    plain, kraken = (odds({**team, "rules": rules}, {"unit": "Boyz"}) for rules in ([], ["Kraken Rounds"]))
    assert kraken["wounds_lost"]["mean"] > plain["wounds_lost"]["mean"]
