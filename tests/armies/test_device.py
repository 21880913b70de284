"""The device's list of armies, and the editing pages' scripts, in a browser."""

import json

from playwright.sync_api import expect

from tests.armies.forms import gaunts
from tests.armies.samples import IOS
from webapp.armies.army import Army
from webapp.armies.store import save_army
from webapp.custom_units.datasheets import copy_of
from webapp.custom_units.store import save_unit


def paste(page):
    page.goto("/armies")
    page.get_by_label("Paste a list").fill(IOS)
    page.get_by_role("button", name="Read the list").click()
    expect(page.locator("#review")).to_be_visible()
    page.wait_for_load_state()


def rename(page, name, button="Save"):
    page.get_by_label("Name, seen by").fill(name)
    page.get_by_role("button", name=button).click()
    expect(page.locator("main :is(h1, a)", has_text=name).first).to_be_attached()
    page.wait_for_load_state()


def listed(page):
    """Each entry's title, with those of its earlier versions."""
    page.goto("/armies")
    titles = "rows => rows.map((row) => [...row.querySelectorAll('a')].map((link) => link.firstChild.data))"
    return page.eval_on_selector_all("#remembered li", titles)


def test_an_army_has_one_entry_through_edits_back_a_second_paste_and_a_game(page, store):
    paste(page)
    first, unnamed = page.url, page.locator("h1").inner_text()
    rename(page, "<i>Two</i>")
    page.go_back()
    rename(page, "Three")
    paste(page)
    assert listed(page) == [["Three", "<i>Two</i>", unnamed]]
    enemy = save_army(store, Army(name="Theirs", units=(gaunts(),)))
    page.goto(f"{first}?theirs={enemy}")
    rename(page, "Four", "Start game")
    page.goto(f"/game/{first.rpartition('/')[2]}/{enemy}")
    assert listed(page) == [["Four", "Three", "<i>Two</i>", unnamed], ["Theirs"]]
    page.get_by_label("Forget Four").dblclick()
    page.get_by_label("Forget Theirs").click()
    page.get_by_label("Undo forgetting Theirs").click()
    assert listed(page) == [["Theirs"]]


def test_drafts_do_not_pile_up(page):
    for _ in range(2):
        page.goto("/armies")
        page.get_by_label("Faction").select_option("tyranids")
        page.get_by_role("button", name="Start an army").click()
    for back, count in ((False, 1), (True, 1), (False, 2), (False, 3), (True, 3)):
        if back:
            page.go_back()
        page.get_by_label("Add 1 Lictor").click()
        expect(page.get_by_role("status")).to_contain_text(f"{count} unit")
        page.wait_for_load_state()
    assert [len(versions) for versions in listed(page)] == [1]
    expect(page.locator("#remembered li")).to_contain_text("3 units")


def test_the_list_that_the_release_wrote_opens_whole(page, store):
    ids = [save_army(store, Army(units=(gaunts(points=number + 1),))) for number in range(30)]
    old = [{"id": each, "title": f"Army {at}", "units": 1, "url": f"/armies/{each}"} for at, each in enumerate(ids)]
    page.goto("/armies")
    page.evaluate("text => { localStorage.armies = text }", json.dumps(old))
    assert listed(page) == [[army["title"]] for army in old]
    page.get_by_role("link", name="Army 29").click()
    rename(page, "Named")
    assert listed(page) == [["Named", "Army, 30 points"], *([army["title"]] for army in old[:29])]
    page.goto("/game")
    expect(page.locator("#known button")).to_have_count(30)


def test_the_counts_follow_the_size_on_the_screen(page):
    paste(page)
    page.get_by_label("Edit Termagants").click()
    page.wait_for_load_state()
    page.locator("#size").fill("19")
    page.get_by_label("More: Models").click()
    expect(page.locator("#count-fleshborer")).to_have_value("19")
    page.get_by_label("Fewer: Fleshborer").click()
    page.get_by_label("More: Shardlauncher").click()
    page.get_by_role("button", name="Save").click()
    for text in ("20 models", "18× Fleshborer", "2× Shardlauncher", "20× Chitinous"):
        expect(page.locator("#unit-2")).to_contain_text(text)


def test_saving_with_no_signal_keeps_the_form(page):
    paste(page)
    page.get_by_label("Name, seen by").fill("Kept")
    page.context.set_offline(True)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_contain_text("Kept")


def test_an_own_unit_opened_on_this_device_is_offered(page, catalogue, store):
    unit_id = save_unit(store, copy_of(catalogue, catalogue.datasheet("tyranids/haruspex", 11), 11))
    title = catalogue.datasheet(unit_id, 11).title
    page.goto(f"/units/{unit_id}")
    paste(page)
    page.get_by_role("button", name="Add a unit").click()
    page.get_by_text("Your own units").click()
    page.get_by_label(f"Add 1 {title}").click()
    page.get_by_role("link", name="Done").click()
    expect(page.locator("#unit-3 h2")).to_contain_text(title)
