"""Uses the matchup page as a browser without JavaScript does."""

from urllib.parse import urlencode

from bs4 import BeautifulSoup


class Visit:
    def __init__(self, client, address):
        self.client = client
        response = client.get(address, follow_redirects=True)
        assert response.status_code == 200
        self.address = response.request.full_path
        self.soup = BeautifulSoup(response.text, "html.parser")

    def text(self, selector):
        return " ".join(" ".join(each.get_text(" ") for each in self.soup.select(selector)).split())

    def fields(self):
        for field in self.soup.select("#form [name]:not(button)"):
            if field.name == "select":
                option = field.select_one("[selected]") or field.option
                yield field["name"], option.get("value", option.text)
            elif field.get("type") not in ("checkbox", "radio") or field.has_attr("checked"):
                yield field["name"], field.text if field.name == "textarea" else field.get("value", "")

    def submit(self, changes=(), ticks=()):
        changes = dict(changes)
        pairs = [pair for pair in self.fields() if pair[0] not in changes]
        return Visit(self.client, f"/?{urlencode([*pairs, *changes.items(), *ticks])}")

    def switch(self, value):
        return self.soup.find("input", value=value).parent
