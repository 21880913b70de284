"""Uses the matchup page as a browser without JavaScript does."""

from urllib.parse import urlencode

from bs4 import BeautifulSoup


class Visit:
    def __init__(self, client, address):
        self.client = client
        response = client.get(address, follow_redirects=True)
        assert response.status_code == 200
        self.soup = BeautifulSoup(response.text, "html.parser")
        self.address = self.soup.find(id="screen")["data-address"]
        self.link = self.soup.find(id="screen").get("data-link")
        """The address without its tab."""

    def text(self, selector):
        return " ".join(" ".join(each.get_text(" ") for each in self.soup.select(selector)).split())

    def _sent(self):
        for field in self.soup.select("#taps [name]:not(button)"):
            if field.name == "select":
                option = field.select_one("[selected]") or field.option
                yield field, option.get("value", option.text)
            else:
                yield field, field.text if field.name == "textarea" else field.get("value", "")

    def fields(self):
        """What each field on view holds, by its id."""
        return {field["id"]: value for field, value in self._sent() if field.has_attr("id")}

    def submit(self, changes=(), button=("apply", "")):
        """Changes fields, by their ids, and presses a button."""
        changes = dict(changes)
        assert changes.keys() <= self.fields().keys()
        pairs = [(field["name"], changes.get(field.get("id"), value)) for field, value in self._sent()]
        return Visit(self.client, f"/?{urlencode([*pairs, button])}")

    def do(self, edit):
        return self.submit(button=("do", edit))

    def tab(self, name):
        return self.do(f"tab:{name}")

    def switch(self, value):
        """The button that turns a fact, a rule or a weapon on or off, or None."""
        return self.soup.select_one(f'button[aria-pressed][value$="={value}"]')

    def tap(self, value):
        return self.do(self.switch(value)["value"])
