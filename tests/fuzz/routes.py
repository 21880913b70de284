"""Visits to any route of the app, through its test client: a first request, and then what its page offers.

A new route needs nothing here. Its parameters are found in its view's source and in the forms that lead to it.
"""

import gzip
import inspect
import io
import json
import math
import re
from functools import cache
from random import Random
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from bs4 import BeautifulSoup
from flask import got_request_exception

from tests.fuzz import edits, matchups, mutating, parsers
from tests.views.visit import Visit
from webapp.armies.army import Army, ArmyUnit
from webapp.armies.store import save_army
from webapp.game.log import key_of
from webapp.matchup.link import pairs_of, query_of

_ASKED = re.compile(r'(?:\.get|\.getlist|_asked|one_of|piece|Panel)\((?:calculator, )?"([\w.-]+)"')
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_FRAGMENT = {"HX-Request-Type": "partial"}
_SIMPLE = {"attacker": {"unit": "tyranids/exocrine"}, "defender": {"unit": "orks/boyz"}}
_SAID = {"q": ("term", "a"), "find": ("guard",), "add": ("orks/boyz",), "faction": ("orks", "Necrons")}
_MOVES = (
    *("next@1.0.command", "wounds.0.0=1", "state.1.0.cover=yes", "distance.0.0.1.0=9", "pay.0.0.core/fire-overwatch"),
    *(
        "result.0.0.1.0.both@1.0.fight=1|0.0:on:a.rules=core/explosives|1.0:set:d.mod.hit=-1",
        "embarked.0.0=0.1",
        "rule-out.0.0.1.0.shooting=yes worth.1.0=must without.0.core/command-re-roll=yes only.0.0.fight=1.0",
        "result.0.0.1.0.shooting=1|0.0:plan:spot.0.0 declare.1.1=set:a.left_out=fleshborer;on:a.rules=core/explosives",
        "undo",
    ),
)
EXTRAS = {
    "/advice/spend": {"cp.a": ("0", "3", "20"), "cp.d": ("0", "2")},
    "/advice/compare": {"view": ("pin", "pin", "targets")},
    "/codex": {"rank": ("loadouts", "leaders"), "sort": ("fight.1", "durability"), "target": ("orks/boyz", "d=x")},
    "/exchange": {"charge": ("", "7", "12"), "charge_modifier": ("-6", "2"), "first": ("", "attacker", "defender")},
    "/own/edit": {"copy": ("tyranids/termagants", "necrons/overlord", "adeptus-astartes/land-raider")},
}
"""Sound values of some routes' own parameters, so that the mutations start from deep inside."""


def routes_of(app):
    rules = sorted(app.url_map.iter_rules(), key=lambda rule: rule.rule)
    return [(method, rule) for rule in rules for method in _METHODS if method in rule.methods]


@cache
def _source(view):
    return inspect.getsource(inspect.getmodule(view))


def _keys(view):
    return (*sorted(set(_ASKED.findall(_source(view)))), "edition")


def _query(pairs):
    return urlencode([tuple(each.encode(errors="surrogatepass") for each in pair) for pair in pairs])


def _filled_in(rng, form):
    """As a browser would send it, after a few taps."""
    sent = []
    for field in form.select("input[name], select[name], textarea[name]"):
        tapped, value = rng.random() < 0.04, field.get("value", "")
        if field.name == "select":
            options = field.select("option")
            chosen = rng.choice(options) if tapped and options else field.select_one("[selected]") or field.option
            value = chosen.get("value", chosen.text) if chosen else ""
        elif field.name == "textarea":
            value = field.text
        if field.get("type") not in ("checkbox", "radio") or field.has_attr("checked") != tapped:
            sent.append((field["name"], value))
    return sent + [(each["name"], each.get("value", "")) for each in matchups.few(rng, form.select("button[name]"), 1)]


def _not_a_number(word):
    raise AssertionError(f"the answer holds {word}")


def _check(response):
    assert response.status_code < 500, response.status
    if response.is_json:
        answer = json.loads(response.data, parse_constant=_not_a_number)
        assert response.status_code < 400 or answer["error"]["message"]
        if isinstance(lost := answer.get("wounds_lost"), dict):
            assert math.isclose(sum(lost["pmf"]), 1, abs_tol=1e-6), "the chances do not sum to 1"
    elif response.mimetype == "text/html":
        assert mutating.MARKUP[:6].encode() not in response.data.lower(), "a visitor's text came back as markup"


class Visitor:
    def __init__(self, app):
        self.app, self.catalogue, self.client = app, app.extensions["catalogue"], app.test_client()
        self.link_id = self.client.post("/api/v1/links", json=_SIMPLE).json["id"]

    def _army(self, rng):
        """A stored army: a list as it was read, or a few units at odd sizes."""
        if rng.random() < 0.3:
            read = self.client.post("/api/v1/armies", data=parsers.any_list(Random(rng.random())))
            if read.status_code < 300:
                return read.json["id"]
        index = self.catalogue.units(edition := rng.choice((11, 11, 11, 11, 10)))
        faction = self.catalogue.factions[rng.choice(index.listings).faction]
        units = []
        for listing in rng.choices(index.of(faction), k=rng.randint(1, 4)):
            sheet = self.catalogue.datasheet(listing.id, edition)
            joins = 0 if sheet.role and units else None
            size = rng.choice((*sheet.sizes, *sheet.sizes, 1, 7))
            units.append(
                ArmyUnit(name=rng.choice((sheet.name, mutating.MARKUP)), unit=sheet.id, size=size, joins=joins)
            )
        detachments = matchups.few(rng, self.catalogue.codex(faction.id, edition).detachments, 2)
        return save_army(
            self.app.extensions["store"],
            Army(edition=edition, faction=faction.id, units=units, detachments=detachments),
        )

    def _game(self, rng):
        made = self.client.post("/api/v1/games", json={"armies": [self._army(rng)] * 2})
        return made.json.get("id", "none")

    def _path(self, rng, rule):
        faction, name = rng.choice(self.catalogue.units(11).listings).id.split("/")
        if rule.rule.startswith("/detachments"):
            name = rng.choice([*self.catalogue.codex(faction, 11).detachments] or [name])
        known = {"faction": faction, "name": name, "place": "0", "link_id": self.link_id, "filename": "style.css"}

        def part(found):
            sound = self._army(rng) if found[1] in ("army_id", "mine", "theirs") else known.get(found[1], "1")
            if found[1] in ("game_id", "key"):
                sound = self._game(rng) if found[1] == "game_id" else key_of(self._game(rng))
            return quote(mutating.text(rng, sound) if rng.random() < 0.1 else sound, errors="surrogatepass")

        return re.sub(r"<(?:[^>]+:)?(\w+)>", part, rule.rule)

    def _matchup(self, rng, path):
        matchup = matchups.sound_matchup(rng, self.catalogue)
        if "compare" in path:
            return matchup.model_copy(update={"pin": query_of(matchups.sound_matchup(rng, self.catalogue))})
        if "focus" in path:
            others = [query_of(matchups.sound_matchup(rng, self.catalogue)) for _ in range(rng.randint(0, 2))]
            return matchup.model_copy(update={"focus": "|".join(["this", *others])})
        return matchup

    def _body(self, rng, path):
        if path.endswith("/armies"):
            return parsers.any_list(rng)
        if path.endswith("/moves"):
            move = rng.choice(_MOVES)
            return json.dumps({"id": "1", "do": mutating.text(rng, move) if rng.random() < 0.5 else move})
        body = self._matchup(rng, path).model_dump(mode="json", exclude_defaults=True)
        if path.endswith(("/focus", "/plan")):
            others = [matchups.sound_matchup(rng, self.catalogue) for _ in range(rng.randint(1, 3))]
            own = {"attacker", "phase", "situation", "choices"}
            attackers = [each.model_dump(mode="json", exclude_defaults=True, include=own) for each in others]
            body = {"defender": body.get("defender"), "attackers": attackers}
            if path.endswith("/plan"):
                defenders = [
                    {"defender": each.defender.model_dump(mode="json", exclude_defaults=True)} for each in others
                ]
                body = {"attackers": attackers, "defenders": defenders, "command_points": rng.randint(0, 2)}
        elif path.endswith(("/charges", "/fights")):
            own = {"gap": rng.choice((0, 7, 12, "deep-strike"))} if path.endswith("/charges") else {}
            attackers = [{"attacker": body.get("attacker"), **own} for _ in range(rng.randint(1, 2))]
            body = {"attackers": attackers, "defenders": [{"defender": body.get("defender")}]}
        elif path.endswith("/exchange") and rng.random() < 0.5:
            body |= {"phase": "fight", "charge": rng.randint(1, 12)}
        elif path.endswith("/advice"):
            body["command_points"] = {"attacker": rng.randint(0, 3), "defender": rng.randint(0, 2)}
        for _ in range(rng.choice((0, 0, 1, 2))):
            body = mutating.tree(rng, body)
        return mutating.encoded(rng, json.dumps(body))

    def _pairs(self, rng, rule, keys):
        extras = {**{key: _SAID[key] for key in keys if key in _SAID}, **EXTRAS.get(rule.rule, {})}
        own = [(key, rng.choice(values)) for key, values in extras.items() if rng.random() < 0.6]
        if not rule.arguments.isdisjoint(("mine", "game_id")):
            tally = matchups.few(rng, ("cp.0.3", "left.0.0.1.0", "left.1.0.1.1", "left.1.1.0.0", "on.0.all.waaagh"))
            looked = {"phase": rng.choice(("shooting", "fight", "both")), "if": "cover,charged", "s": ",".join(tally)}
            return [("u", "0.0"), ("a", "0.0"), ("d", "1.0"), *looked.items()]
        if re.search("read_link|open_tab", _source(self.app.view_functions[rule.endpoint])):
            return own + pairs_of(self._matchup(rng, rule.rule))
        return own

    def _send(self, rng, method, path, pairs, keys, body=None):
        for _ in range(rng.choice((0, 0, 1, 1, 3))):
            pairs = mutating.pairs(rng, pairs, rng.choice((keys, keys, parsers.LINK_KEYS)))
        query, headers = _query(pairs), dict(_FRAGMENT) if rng.random() < 0.3 else {}
        if rng.random() < 0.05:
            query = query[: rng.randint(0, len(query))]
        if rng.random() < 0.1:
            name = rng.choice(("HX-Current-URL", "Accept-Encoding", "If-None-Match", "Range", "Origin", "Cookie"))
            headers[name] = quote(mutating.scrap(rng), safe=" ,;:=/-*\"'[]", errors="surrogatepass")
        request = {"method": method, "path": path, "headers": headers, "query_string": query}
        if body is not None:
            request["data"] = body
        elif method != "GET":
            request |= {"query_string": "", "data": query, "content_type": "application/x-www-form-urlencoded"}
        yield request
        if isinstance(body, dict):
            request = {**request, "data": {name: (io.BytesIO(data), "list.txt") for name, data in body.items()}}
        return self._open(request)

    def _open(self, request):
        raised = []
        with got_request_exception.connected_to(lambda _, exception: raised.append(exception), self.app):
            response = self.client.open(**request, buffered=True)
        if raised:
            raise raised[0]
        if response.content_encoding == "gzip":
            response.data = gzip.decompress(response.data)
        _check(response)
        return response

    def _first(self, rng, method, rule, keys):
        path = self._path(rng, rule)
        if method == "GET":
            return self._send(rng, method, path, self._pairs(rng, rule, keys), keys)
        if path.startswith("/api/") or rng.random() < 0.1:
            return self._send(rng, method, path, [], keys, self._body(rng, path))
        if "file" in keys and not rule.arguments and rng.random() < 0.3:
            return self._send(rng, method, path, [], keys, {"file": parsers.any_list(rng)})
        typed = {
            "list": lambda: parsers.any_list(rng).decode(errors="replace"),
            "text": lambda: parsers.any_paste(rng),
            "query": lambda: query_of(self._matchup(rng, path)),
            "faction": lambda: rng.choice(sorted(self.catalogue.factions)),
        }
        pairs = [(key, typed[key]()) for key in keys if key in typed]
        page = self.client.get(path, query_string=_query(self._pairs(rng, rule, keys)) if "copy" in keys else "")
        if forms := BeautifulSoup(page.data, "html.parser").select("form[method=post]"):
            pairs = _filled_in(rng, rng.choice(forms)) + pairs * (rule.rule != "/own/edit")
            pairs = [(key, value) for key, value in pairs if value or key not in typed]
        return self._send(rng, method, path, pairs, keys)

    def taps(self, rng):
        """The matchup page's own edits and odd ones. Whatever is sent, the reply is the page."""
        pairs, offered, rows = pairs_of(self._matchup(rng, rng.choice(("/", "/", "focus")))), [], ""
        for _ in range(4):
            asked = [*edits.any_edits(rng, self.catalogue, offered), *edits.any_view(rng, rows)]
            request = {"query_string": _query(pairs + asked), "headers": rng.choice(({}, _FRAGMENT))}
            yield request
            response = self._open({"path": "/", "follow_redirects": True, **request})
            assert response.status_code == 200, response.status
            page = Visit(self.client, response=response)
            pairs, offered = parse_qsl(urlsplit(page.address).query), page.edits()
            rows = page.soup.find(id="screen")["data-rows"]

    def visit(self, rng, method, rule):
        """Yields each request before it is sent."""
        keys = _keys(self.app.view_functions[rule.endpoint])
        response = yield from self._first(rng, method, rule, keys)
        for _ in range(2):
            path, method, pairs = response.request.path, "GET", None
            address = response.headers.get("Location")
            if not address and response.mimetype == "text/html" and rng.random() < 0.6:
                page = BeautifulSoup(response.data, "html.parser")
                forms, links = page.select("form"), page.select("main a[href^='/']")
                if forms and (not links or rng.random() < 0.7):
                    form = rng.choice(forms)
                    address, method, pairs = (
                        form.get("action") or path,
                        form.get("method", "get"),
                        _filled_in(rng, form),
                    )
                elif links:
                    address = rng.choice(links)["href"]
            if not address:
                return
            parts = urlsplit(address)
            pairs = parse_qsl(parts.query) if pairs is None else pairs
            response = yield from self._send(rng, method.upper(), parts.path, pairs, keys)
