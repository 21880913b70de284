"""A player at the matchup page in a browser, on a link that may be slow or cut."""

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


class Player:
    def __init__(self, page, address="/"):
        self.page, self.held = page, []
        page.goto(address)

    def settled(self):
        self.page.locator("html:not(.behind) #screen:not([data-unfinished], [inert])").wait_for()
        return self

    def switch(self, name):
        return self.page.locator("#screen button[aria-pressed]", has_text=name).first

    def tap(self, name):
        self.switch(name).tap()
        return self.settled()

    def is_on(self, name):
        return self.switch(name).get_attribute("aria-pressed") == "true"

    def press(self, name):
        self.page.get_by_role("button", name=name).first.tap()
        return self.settled()

    def tab(self, name):
        self.page.locator("#screen nav").get_by_role("link", name=name, exact=True).tap()
        return self.settled()

    def field(self, key):
        return self.page.locator(f"[id='{key}']")

    def choose(self, key, value):
        self.field(key).select_option(value)
        return self.settled()

    def type(self, key, text):
        self.field(key).fill(text)
        self.field(key).press("Enter")
        return self.settled()

    def search(self, side, text):
        if not self.page.locator("#picker").is_visible():
            self.page.locator(f"button[name=picking][value={side}]").first.tap()
        self.page.get_by_role("searchbox", name="Unit name").fill(text)
        self.page.locator(f'#found [data-found="{text}"]').wait_for()

    def take(self, name):
        """By keyboard, since a second tap on the same spot within a moment is taken for half of a double tap."""
        self.page.locator("#found button", has_text=name).first.press("Enter")

    def pick(self, side, name):
        self.search(side, name)
        self.take(name)
        return self.settled()

    @property
    def figure(self):
        return self.page.locator("#figure").inner_text()

    def text(self, selector):
        return " ".join(self.page.locator(selector).all_inner_texts())

    def hold_replies(self):
        """A link so slow that nothing arrives until `release`."""
        self.page.route("**/*", lambda route: self.held.append(route))

    def release(self):
        self.page.unroute("**/*")
        self.held.clear()
        return self.settled()

    def signal(self, on):
        self.page.context.set_offline(not on)
        return self.settled() if on else self


class Gamer(Player):
    def tile(self, name):
        return self.page.locator(".game-unit", has_text=name).first

    def open(self, *names):
        for name in names:
            self.tile(name).locator("button").first.tap()
            self.settled()
        return self

    def lose(self, name, move):
        """Does not wait for the reply."""
        self.page.locator("#mode-losses summary").tap()
        self.tile(name).locator(".for-losses").tap()
        self.page.locator(f":popover-open [value='{move}']").tap()
        self.page.locator(":popover-open").get_by_role("button", name="Done").tap()
        return self

    def result(self, said):
        self.field("enter-result").tap()
        self.page.get_by_role("button", name=said, exact=True).tap()
        return self

    def later(self):
        """Long enough that the next tap is not half of a double tap."""
        self.page.wait_for_timeout(450)
        return self.settled()
