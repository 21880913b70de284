"""The wording reader against the rule book, on the wording in ../shared (docs/performance.md)."""

import pytest

from tests.rule_parser.odds import Judge
from tests.rule_parser.pairs import corpus
from webapp.rule_parser import read_wording
from webapp.rules.book import Rule, RuleEntry
from webapp.rules.notation.parser import parse_conditions


@pytest.fixture(scope="module")
def wording(shared):
    return corpus(shared)


def test_most_modelled_rules_are_read_and_give_the_odds_of_the_book(wording):
    judge, verdicts, read, differing = Judge(wording.sheets), {}, 0, []
    modelled = [pair for pair in wording.pairs if pair.rule.status == "modelled"]
    for edition, family, printed, rule in modelled:
        entry = read_wording(printed, wording.keywords)
        if entry.not_modelled:
            continue
        read += 1
        # An entry that both editions share is judged in the first.
        key = rule.faction, rule.id, *(each.model_dump_json(exclude={"digest"}) for each in (rule.entry, entry))
        if key not in verdicts:
            verdicts[key] = judge.difference(edition, family, rule, entry)
        if verdicts[key]:
            differing.append(f"{edition}th {rule.faction}/{rule.id}: {verdicts[key]}")
    print(f"{read} of {len(modelled)} read, {read - len(differing)} with the same odds", *differing, sep="\n")
    assert len(modelled) > 3000
    assert read >= 0.6 * len(modelled)
    assert read - len(differing) >= 0.99 * read, "\n".join(differing)


def test_a_stratagem_that_is_read_needs_what_the_book_says(wording):
    modelled = [pair for pair in wording.pairs if pair.rule.status == "modelled" and pair.wording.kind == "stratagem"]
    read = [(pair, read_wording(pair.wording, wording.keywords)) for pair in modelled]
    needs = [(pair, entry.needs) for pair, entry in read if not entry.not_modelled and (entry.needs or pair.rule.needs)]
    differing = [
        f"{pair.edition}th {pair.rule.id}: “{text}”, not “{pair.rule.entry.needs}”"
        for pair, text in needs
        if set(parse_conditions(text)) != set(pair.rule.needs)
    ]
    print(f"{len(needs) - len(differing)} of {len(needs)} have the same needs", *differing, sep="\n")
    assert len(needs) > 60
    assert len(differing) <= 0.05 * len(needs), "\n".join(differing)


BASE = {"kind": "stratagem", "phase": "shooting", "for": "Infantry", "effects": ["against Vehicle: +1 to wound"]}


@pytest.mark.parametrize(
    "change",
    [
        {"for": "Infantry, not Character"},
        {"phase": "fight"},
        {"lasts": True},
        {"kind": "detachment"},
        {"effects": ["against Monster/Vehicle: +1 to wound"]},
        {"effects": ["against Vehicle, if stationary: +1 to wound"]},
        {"effects": ["against Vehicle, this model: +1 to wound"]},
        {"effects": ["against Vehicle, incoming: +1 to wound"]},
        {"effects": ["against Vehicle: +1 to hit"]},
        {"options": {"More": ["+1 ap"]}},
    ],
)
def test_the_judge_tells_entries_apart(wording, change):
    book, judge = Rule("necrons", "Any", "Any", RuleEntry.model_validate(BASE)), Judge(wording.sheets)
    same = RuleEntry.model_validate({**BASE, "effects": ["ranged, against Vehicle: +1 to wound"]})
    assert not judge.difference(11, "necrons", book, same)
    assert judge.difference(11, "necrons", book, RuleEntry.model_validate({**BASE, **change}))
