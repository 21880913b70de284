"""Uses the matchup page as a browser without JavaScript does."""

from urllib.parse import urlencode

from bs4 import BeautifulSoup


class Visit:
    def __init__(self, client, address=None, response=None):
        self.client = client
        response = response or client.get(address, follow_redirects=True)
        assert response.status_code == 200
        self.soup = BeautifulSoup(response.text, "html.parser")
        screen = self.soup.find(id="screen") or {}
        self.address, self.link = screen.get("data-address"), screen.get("data-link")
        """`link` is the address without its tab."""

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
        return Visit(self.client, f"{self.soup.find(id='taps')['action']}?{urlencode([*pairs, button])}")

    def edits(self):
        """Each edit that one tap on this page can send, in a list for each control."""
        found = [[each["value"]] for each in self.soup.select("#taps button[name=do]")]
        for field in self.soup.select("#taps select[name], #taps input[type=number]"):
            name, _, shown = field["name"].partition("=")
            options = [each.get("value", each.text) for each in field.select("option")]
            values = options if field.name == "select" else [max(0, int(shown) - 1), int(shown) + 1]
            found.append([f"{name}={value}" for value in values])
        return found

    def do(self, edit):
        return self.submit(button=("do", edit))

    def tab(self, name):
        return self.do(f"tab:{name}")

    def switch(self, value):
        """The button that turns a fact, a rule or a weapon on or off, or None."""
        return self.soup.select_one(f'button[aria-pressed][value$="={value}"]')

    def tap(self, value):
        return self.do(self.switch(value)["value"])

    def is_on(self, value):
        return self.switch(value)["aria-pressed"] == "true"

    def outlook(self, value):
        """What the switch says of the odds."""
        return " ".join(self.switch(value).select_one(".outlook").text.split())

    def figures(self):
        """As the Details tab prints them."""
        details = self if self.soup.find(id="results") else Visit(self.client, f"{self.link}&tab=details")
        rows = {each.text: each.find_next("td").text for each in details.soup.select("#results [scope=row]")}
        starts = {"destroyed": ("Unit destroyed", "Whole unit"), "wounds": "Wounds lost", "slain": "Models slain"}
        found = {key: next((rows[row] for row in rows if row.startswith(each)), None) for key, each in starts.items()}
        return {**found, "squad": [rows[row] for row in rows if row.endswith(" destroyed")][-1]}

    def promises(self, text, after):
        """Whether a preview is the figure of `after`, in this page's measure. The headline there may have another."""
        words = self.text("#measure").split()
        measure = next(each for each in ("slain", "wounds", "squad", "destroyed") if each in words)
        said = text.split()[0]
        return after.figures()[measure] == ("0.00" if said == "0" else said)
