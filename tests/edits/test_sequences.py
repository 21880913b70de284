"""Seeded runs of the page's own edits, on real units."""

from functools import cache
from random import Random
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.views.addresses import addresses
from tests.views.visit import Visit
from webapp.answer.answer import solve_answer
from webapp.matchup.calculator import Calculator
from webapp.matchup.repair import read_link

RUNS, TAPS = 8, 10
TABS = ("odds", "odds", "rules", "rules", "models", "models", "exchange", "order")
REFUSALS = ("is not a change", "It must be", "had just been replaced", "is unknown")


class Run(NamedTuple):
    edits: list[str]
    pages: list[Visit]
    """Before the first edit, and after each."""


def sent(client, address, *edits):
    return Visit(client, f"{address}&{urlencode([('do', edit) for edit in edits])}")


@pytest.fixture(scope="module")
def runs(app, catalogue):
    client, units = app.test_client(), [each.id for each in catalogue.units(11).listings if not each.mode]

    @cache
    def made(seed):
        rng = Random(seed)
        run = Run([], [Visit(client, addresses(catalogue, 1, seed)[0])])
        for _ in range(TAPS):
            if rng.random() < 0.25:
                edit = rng.choice(("swap", *(f"pick:{side}={rng.choice(units)}" for side in ("a", "d", "more"))))
            else:
                edit = rng.choice(rng.choice(run.pages[-1].edits()))
            taps = [edit, f"tab:{rng.choice(TABS)}"]
            run.pages.append(sent(client, run.pages[-1].address, *taps))
            run.edits.extend(taps)
        return run

    return made


@pytest.fixture(params=range(RUNS))
def run(request, runs):
    return runs(request.param)


def odds_at(catalogue, link):
    calculator = Calculator(catalogue)
    setup, notices = read_link(calculator, parse_qsl(urlsplit(link).query))
    assert notices == [], link
    return solve_answer(calculator, setup).result.outcome.wounds_lost


def test_no_edit_is_refused_and_each_address_opens_what_was_shown(client, run):
    for page in run.pages:
        assert page.text("#figure"), page.address
        assert not [words for words in REFUSALS if words in page.text("#notices")], run.edits
        again = Visit(client, page.address)
        assert (again.address, again.text("#notices")) == (page.address, "")
        assert again.text("#answer") == page.text("#answer")
    assert len({page.link for page in run.pages}) > TAPS / 2


def test_edits_sent_together_equal_those_sent_one_by_one(client, run):
    for first, last in ((0, TAPS), (0, TAPS // 2), (TAPS // 2, TAPS)):
        together = sent(client, run.pages[first].address, *run.edits[2 * first : 2 * last])
        assert together.address == run.pages[last].address
        assert together.text("#answer") == run.pages[last].text("#answer")


def test_swap_twice_gives_the_same_odds(client, catalogue, run):
    for page in run.pages:
        back = sent(client, page.link, "swap", "swap")
        assert odds_at(catalogue, back.link) == pytest.approx(odds_at(catalogue, page.link), abs=1e-12), page.link


@pytest.mark.parametrize(
    ("link", "swapped_phase"),
    [
        ("/?a=tyranids/exocrine&d=tyranids/hormagaunts&v=1", "fight"),
        ("/?a=tyranids/hormagaunts&d=tyranids/exocrine&phase=fight&v=1", "fight"),
        ("/?a=tyranids/hormagaunts&d=tyranids/exocrine&v=1", "shooting"),
        ("/?a=tyranids/hormagaunts&d=tyranids/genestealers&v=1", "fight"),
    ],
)
def test_a_unit_with_no_guns_swaps_into_a_fight_and_the_next_swap_restores_the_phase(client, link, swapped_phase):
    once = sent(client, link, "swap")
    assert dict(parse_qsl(once.link)).get("phase", "shooting") == swapped_phase
    assert sent(client, once.link, "swap").link == link


def test_each_preview_is_the_figure_after_its_tap(client, run):
    rng, checked = Random(str(run.edits)), 0
    for page in run.pages:
        outlooks = page.soup.select("#taps button[aria-pressed=false] > .outlook:is(.better, .worse, .idle)")
        for outlook in rng.sample(outlooks, min(2, len(outlooks))):
            edit = outlook.parent["value"]
            after = sent(client, page.link, edit, "tab:details")
            if outlook.text == "no effect":
                assert after.figures() == page.figures(), (page.link, edit)
            else:
                assert page.promises(outlook.text, after), (page.link, edit)
            checked += 1
    assert checked
