"""What the browser keeps: the picker's rows, and forms that are not saved yet."""

import json

import pytest
from playwright.sync_api import expect

from tests.custom_units.forms import TOAD
from tests.custom_units.samples import LAYOUTS


def field(page, name):
    return page.locator(f"[id='{name}']")


def tap_save(page):
    page.get_by_role("button", name="Save the unit").click()


def saved(page):
    tap_save(page)
    page.wait_for_url("**/units/own/*")
    return page.locator("#own-unit").get_attribute("data-id")


def picker_rows(page):
    page.goto("/?a=necrons/immortals&v=1")
    with page.expect_response(lambda reply: "find=" in reply.url) as reply:
        page.locator("#pick-a").click()
    expect(page.locator("#found .removable")).to_have_count(reply.value.text().count("data-forget"))
    return [row.get_attribute("data-forget") for row in page.locator("#found [data-forget]").all()]


def test_an_edit_replaces_its_row_and_a_row_can_be_removed(page):
    page.goto("/own/edit?copy=tyranids/haruspex")
    first = saved(page)
    assert picker_rows(page) == [first]
    page.locator("#found .removable button").first.click()
    page.wait_for_url(lambda url: "?a=own/" in url)
    page.goto(f"/own/edit?copy={first}")
    field(page, "name").fill("Gulper")
    second = saved(page)
    page.goto(f"/units/{first}")
    expect(page.get_by_role("link", name="the latest")).to_have_attribute("href", f"/units/{second}")
    assert picker_rows(page) == [second]
    for label, rows in ((["Remove", "Undo removing"], [second]), (["Remove"], [])):
        for each in label:
            page.locator("#found").get_by_role("button", name=f"{each} Gulper (edited)").click()
        assert picker_rows(page) == rows


def test_what_the_release_stored_opens_whole(page, save):
    ids = [save(TOAD | {"name": name}) for name in ("Toads", "Toads", "Newts")]
    page.goto("/glossary")
    own = [{"id": each, "name": name} for each, name in zip(ids, ("Toads", "Toads", "Newts"), strict=True)]
    page.evaluate("([own, recent]) => Object.assign(localStorage, {own, recent})", [json.dumps(own), f'["{ids[1]}"]'])
    assert sorted(picker_rows(page)) == sorted(ids)
    page.goto(f"/own/edit?copy={ids[0]}")
    latest = saved(page)
    assert picker_rows(page) == [latest, ids[2]]
    page.goto("/own")
    links = page.locator("#own-units a")
    expect(links).to_have_text(["Toads (own unit)", "Version 2", "Version 1", "Newts (own unit)"])
    assert [link.get_attribute("href") for link in links.all()] == [f"/units/{each}" for each in (latest, *ids)]


@pytest.mark.parametrize("pasted", [False, True])
def test_a_save_with_no_signal_keeps_the_form_through_a_reload(phone, catalogue, pasted):
    page = phone(service_workers="block")
    page.goto("/own" if pasted else "/own/edit?copy=tyranids/haruspex")
    if pasted:
        page.locator("#text").fill(LAYOUTS["tabs"])
        page.get_by_role("button", name="Read it").click()
    page.get_by_role("button", name="Add a weapon").click()
    expect(page.locator("#weapons details[open] summary")).to_contain_text("New weapon")
    at = f"weapons.{page.locator('#weapons details').count() - 1}"
    for key, text in {
        "name": "<b>Gob",
        "range": "9",
        "attacks": "3",
        "skill": "4",
        "strength": "5",
        "damage": "1",
    }.items():
        field(page, f"{at}.{key}").fill(text)
    field(page, "faction").select_option("necrons")
    page.context.set_offline(True)
    tap_save(page)
    expect(page.locator("#own-status")).to_contain_text("Not saved. No signal. Your form is kept")
    page.context.set_offline(False)
    page.reload()
    expect(page.locator("#own-status")).to_contain_text("Not saved yet")
    sheet = catalogue.datasheet(saved(page), 11)
    assert sheet.faction == "necrons"
    assert all("<b>Gob" in model.wargear for model in sheet.models)
    assert page.evaluate("localStorage.ownDrafts") is None


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"body": '<main><p class="notice">Log in</p></main>'}, "Not saved. No signal."),
        ({"status": 503, "headers": {"X-Woundroll": "1"}}, "Not saved. There is no matchup with that link."),
    ],
    ids=["a Wi-Fi login page", "our own error page"],
)
def test_a_save_that_fails_says_why(phone, client, reply, said):
    page = phone(service_workers="block")
    page.goto("/own/edit?copy=tyranids/haruspex")
    page.route("**/own/edit", lambda route: route.fulfill(**{"body": client.get("/s/gone").text, **reply}))
    tap_save(page)
    expect(page.locator("#own-status")).to_contain_text(said)
    expect(field(page, "name")).to_have_value("Haruspex")


def test_a_refused_save_says_why_and_a_draft_can_be_discarded(page):
    page.goto("/own/edit?copy=tyranids/haruspex")
    field(page, "name").fill("!!!")
    tap_save(page)
    expect(page.locator("#mistakes")).to_contain_text("a name needs")
    page.goto("/own")
    page.locator("#own-drafts").get_by_role("link", name="!!!").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Discard").click()
    expect(field(page, "name")).to_have_value("Haruspex")
