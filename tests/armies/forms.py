"""Small armies, and forms as a browser would send them."""

from bs4 import BeautifulSoup

from webapp.armies.army import ArmyUnit


def gaunts(**fields):
    return ArmyUnit(name="Gaunts", unit="tyranids/termagants", **{"size": 10, **fields})


def entry(unit_id, size=1, **fields):
    return ArmyUnit(name=unit_id.partition("/")[2], unit=unit_id, size=size, **fields)


def soup(response):
    return BeautifulSoup(response.data, "html.parser")


def submit(client, address, changes):
    """Sends the page's form as it stands, but for the changes."""
    form, fields = soup(client.get(address)).select_one("main form"), {}
    for each in form.select("input[name]:not([type=checkbox]), input[checked]"):
        fields.setdefault(each["name"], []).append(each.get("value", ""))
    for each in form.select("select"):
        fields.setdefault(each["name"], []).append((each.select_one("[selected]") or each.option)["value"])
    return client.post(form["action"], data={**fields, **changes})
