"""The dearest requests that we know for each route, as arguments for the test client's `open`."""

import io
import json
import re
import zipfile
from collections import Counter
from itertools import cycle, islice
from random import Random
from unittest.mock import patch
from urllib.parse import urlencode

from benchmarks import common
from benchmarks.dearest_matchups import GATES, POOL, dearest_matchups, overarmed
from webapp.advice.focus import MAX_ORDERED
from webapp.app import MAX_BODY
from webapp.armies.army import MAX_UNITS, MAX_UNREAD, Army, ArmyUnit
from webapp.armies.list_parser import files, lines, roster
from webapp.armies.store import save_army
from webapp.custom_units.paste_sections import MAX_PASTE
from webapp.custom_units.pasting import MAX_ABILITIES
from webapp.matchup import field_types, model
from webapp.matchup.link import MAX_PARAMETERS, query_of
from webapp.rule_parser.grammar import clause
from webapp.views.taps import MAX_EDITS

MARINES = "adeptus-astartes"
FOUR_NAMES = "Land Raider Crusader Redeemer"
_STATS = 'Beast\nM T Sv W Ld OC\n7" 5 4+ 2 7+ 1\n'
_OWN = ("attacker", "phase", "situation", "choices")


def get(path, query=""):
    return {"path": path, "query_string": query}


def post(path, **body):
    return {"path": path, "method": "POST", **body}


def _gibberish(seed, length):
    """Near enough to names that every fuzzy match is tried, and never the same twice."""
    rng, words = Random(seed), ("terminator", "assault", "squad", "bolt", "rifle", "heavy", "with", "strike", "a", "e")
    return " ".join(rng.choice(words) + rng.choice("abcdefghijklmnopqrstuvwxyz") for _ in range(length))[:length]


def _query(body):
    return query_of(model.read_matchup(body))


def _of_a_matchup(body):
    query, points = _query(body), dict.fromkeys(model.SIDES, model.MAX_COMMAND_POINTS)
    attackers = [{key: body[key] for key in _OWN if key in body}] * MAX_ORDERED
    shared = {key: each for key, each in body.items() if key not in _OWN}
    yield post("/api/v1/odds", json=body)
    yield get("/", query)
    yield get("/", f"tab=rules&columns=3&{query}")
    yield post("/api/v1/advice", json={**body, "command_points": points})
    yield get("/advice/dice", query)
    yield post("/api/v1/compare/targets", json=body)
    yield post("/api/v1/compare/faction", json={**body, "faction": MARINES})
    yield post("/api/v1/focus", json={**shared, "attackers": attackers})
    yield post("/api/v1/exchange", json=body)


def _of_the_dearest_matchup(body):
    """The routes that solve just as one of those above does."""
    query = _query(body)
    yield from (post(f"/api/v1/{path}", json=body) for path in ("links", "advice/dice"))
    yield from (get(path, query) for path in ("/card.png", "/share", "/exchange", "/advice/spend"))
    yield post("/share", data={"query": query})
    yield get("/", f"{'do=swap&' * MAX_EDITS}{query}")
    yield get("/focus", f"{urlencode({'focus': '|'.join([query] * 5)})}&{query}")
    yield get("/advice/compare", f"{urlencode({'pin': query})}&{query}")
    yield post("/api/v1/compare", json={**body, "pin": query.replace("600", "599")})


def _mistakes(catalogue):
    """Each mistake is searched for everywhere, dropped, and the rest looked up again."""
    side = {**overarmed(catalogue, "orks/boyz", 15), "unit": "orks/boyz"}
    sound = _query({"attacker": side, "defender": side})
    for field, name in (("rules", "rules"), ("wargear", "wargear")):
        said = [
            (f"{p}.{field}", f"{_gibberish(f'{p}{n}', 90)}{':1' * (field != 'rules')}") for p in "ad" for n in range(19)
        ]
        wrong = f"{urlencode(said)}&{sound}"
        yield f"wrong {name}", get("/", wrong)
    part = "a=orks/boyz&a.rules=" + ",".join(_gibberish(n, 17) for n in range(39))
    focus = urlencode({"focus": "|".join(part.replace("a.rules=", f"a.rules={n}") for n in range(5))})
    yield "wrong rules for each attacker", get("/focus", f"{focus}&{sound}")
    for name, edit in (("wrong rules", "on:a.rules={}"), ("wrong units", "pick:a={}")):
        edits = urlencode([("do", edit.format(_gibberish(n, 90))) for n in range(MAX_EDITS)])
        yield f"edits with {name}", get("/", f"{edits}&{sound}")
    picks = urlencode([("do", f"pick:a={MARINES}/{name}-squad") for name in ("tactical", "terminator")])
    yield "most picks", get("/", "&".join([picks] * (MAX_EDITS // 2) + [sound]))
    for edition in (10, 11):
        foreign = list({rule.faction: rule.name for rule in catalogue.every_rule(edition)}.values())
        named = urlencode({"a.rules": ",".join(foreign), "d.rules": ",".join(foreign[::-1]), "edition": edition})
        yield f"a rule of every faction in {edition}th", get("/", f"a=orks/boyz&d=orks/boyz&v=1&{named}")
    yield "most parts", get("/", urlencode([(f"a.x{n}", "1") for n in range(MAX_PARAMETERS)]))
    yield "most mistakes", post("/api/v1/odds", json={f"f{n}": 0 for n in range(MAX_BODY // 14)})
    yield "most wrong states", post("/api/v1/odds", json={"situation": ["x"] * (MAX_BODY // 6)})
    yield "most wrong lines", post("/share", data={"query": "a=orks/boyz&a.own=" + "x\n" * (MAX_BODY // 5)})
    yield "most wrong wargear", post("/api/v1/odds", json={"attacker": {"wargear": dict.fromkeys(range(18_000), "")}})
    yield "most wrong items", post("/share", data={"query": "a=orks/boyz&a.state=" + "x," * (MAX_BODY // 5)})


def _zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("list.ros", text)
    return packed.getvalue()


def _lists():
    head, each = "Space Marines\nGladius Task Force\n\n", lines.MAX_LINES // MAX_UNITS - 1

    def entry(name, number, price=""):
        items = (_gibberish(f"{number} {n}", 44 - len(price)) + price for n in range(each - 1))
        return f"{name} (100 points)\n" + "".join(f"• 1x {item}\n" for item in items)

    def selections(number, length, unit, price):
        inside = "".join(
            f'<selection name="{_gibberish(f"{number} {n}", length)}{price}" type="upgrade" number="1"/>'
            for n in range(roster.MAX_SELECTIONS // MAX_UNITS - 1)
        )
        return f'<selection name="{unit}" type="unit" number="1"><selections>{inside}</selections></selection>'

    def force(length, unit="Tactical Squad", price=""):
        units = "".join(selections(number, length, unit, price) for number in range(MAX_UNITS))
        return f'<roster><forces><force catalogueName="Space Marines"><selections>{units}</selections></force></forces>'

    yield "unknown wargear", head + "".join(entry("Tactical Squad", number) for number in range(MAX_UNITS))
    yield "most enhancements", head + "".join(entry("Tactical Squad", n, " (+10 pts)") for n in range(MAX_UNITS))
    yield "names of four datasheets", head + "".join(entry(FOUR_NAMES, n) for n in range(MAX_UNITS))
    joined = [", ".join(f"{_gibberish(f'{u} {n}', 14)} (a{n})" for n in range(28)) for u in range(MAX_UNITS)]
    yield "most items in a line", head + "".join(f"{FOUR_NAMES} (100 points): {items}\n" for items in joined)
    yield "unknown units", "".join(entry(_gibberish(number, 60), number) for number in range(MAX_UNITS))
    yield "unknown lines", head + "\n".join(_gibberish(n, 48) for n in range(lines.MAX_LINES - 3))
    yield "long lines", head + "\n".join(_gibberish(n, lines.MAX_LINE) for n in range(99))
    yield (
        "largest roster",
        _zipped(force(33) + '<a b="{}"/>'.format("c" * 200) * (roster.MAX_ELEMENTS - 4000) + "</roster>"),
    )
    spare = "".join(f'a{n}="" ' for n in range(roster.MAX_VALUES - 10_000))
    yield "roster at every limit", _zipped(f"{force(30, FOUR_NAMES)}<a {spare}/></roster>")
    yield "priced items in a roster", _zipped(force(20, FOUR_NAMES, " (+10 pts)") + "</roster>")
    yield "longest names in a roster", _zipped(force(lines.MAX_LINE) + "</roster>")
    yield "largest JSON", _zipped('{"roster": [' + "[]," * (files.MAX_UNZIPPED // 3 - 10) + "[]]}")
    yield "misread letters", _zipped("Ã©" * (files.MAX_UNZIPPED // 4))
    yield "most JSON values", _zipped(json.dumps({"roster": dict.fromkeys(range(roster.MAX_VALUES - 9), "é" * 2)}))
    yield "longest attribute", _zipped(f'<roster name="{"a" * (files.MAX_UNZIPPED - 20)}"/>')
    yield "most attributes", _zipped("<roster " + "".join(f'a{n}="" ' for n in range(roster.MAX_VALUES)) + "/>")


def _stored(army):
    """Whatever its size, since a database may hold armies from before there was a limit."""
    with patch("webapp.server.guards.MAX_ITEM_BYTES", 10**9):
        return save_army(common.app().extensions["store"], army)


def _army(catalogue, faction, **unit):
    sheets = [catalogue.datasheet(each.id, 11) for each in catalogue.units(11).of(catalogue.factions[faction])]
    sheets.sort(key=lambda sheet: -len(sheet.weapons) * sheet.sizes[-1])
    units = [
        ArmyUnit(**{"name": sheet.name, "unit": sheet.id, "size": sheet.sizes[-1], **unit})
        for sheet in islice(cycle(sheets), MAX_UNITS)
    ]
    detachments = list(islice(catalogue.codex(faction, 11).detachments, 6))
    return _stored(Army(faction=faction, units=units, detachments=detachments))


def _allies(catalogue):
    listings = catalogue.units(10).listings
    units = [ArmyUnit(name=each.name, unit=each.id) for each in listings[:: len(listings) // MAX_UNITS][:MAX_UNITS]]
    return _stored(Army(edition=10, faction=MARINES, units=units))


def _armies(catalogue):
    for name, data in _lists():
        yield name, post("/api/v1/armies", data=data)
        if isinstance(data, str):
            yield name, post("/armies", data={"list": data})
    unknown = {_gibberish(n, field_types.MAX_NAME): 1 for n in range(60)}
    odd = {"unknown_wargear": unknown, "unknown_enhancements": list(unknown)[:4]}
    strange, lost = _army(catalogue, MARINES, **odd), _army(catalogue, MARINES, **odd, unit=None)
    mine, theirs = _army(catalogue, MARINES), _army(catalogue, "astra-militarum")
    for name, army in (("most unknown wargear", strange), ("no unit known", lost)):
        for path in ("", "/add", "/units/0"):
            yield name, {**get(f"/armies/{army}{path}"), "shown": f"/armies/ID{path}"}
    enhancement = catalogue.codex(MARINES, 11).enhancements[0].id
    for name, form in (
        ("every datasheet changed", {f"unit-{n}": f"{MARINES}/tactical-squad" for n in range(MAX_UNITS)}),
        ("another edition", {"edition": "10"}),
        ("most enhancements named", {f"enhancement-{n}-{e}": enhancement for n in range(MAX_UNITS) for e in range(4)}),
    ):
        yield name, {**post(f"/armies/{strange}", data=form), "shown": "/armies/ID"}
    left_out = {name: [_gibberish(n, lines.MAX_LINE) for n in range(MAX_UNREAD)] for name in ("unread", "above")}
    for name, army in (("wargear", strange), ("units", lost)):
        sent = post(f"/armies/{army}", data={"edition": "9", **left_out})
        yield f"most lines left out, and unknown {name}", {**sent, "shown": "/armies/ID"}
    allies = _allies(catalogue)
    for path in (f"/armies/{allies}", *(f"/game/{allies}/{allies}{page}" for page in ("", "/matrix"))):
        yield "every faction in one army", {**get(path), "shown": path.replace(allies, "ID")}
    adding = {"add": [f"{MARINES}/tactical-squad"] * 50_000}
    yield "most additions", {**post(f"/armies/{mine}", data=adding), "shown": "/armies/ID"}
    losses = ",".join(f"left.{player}.{place}.1.0" for player in (0, 1) for place in range(MAX_UNITS))
    for path in ("", "/matrix", "/matrix.csv", "/targets", "/threats", "/odds", "/invite"):
        tally = losses[: 2800 if path == "/invite" else None].rpartition(",")[0] * (path in ("", "/invite"))
        query = urlencode({"phase": "both", "u": "0.0", "a": "0.0", "d": "1.0", "s": tally})
        yield "largest armies", {**get(f"/game/{mine}/{theirs}{path}", query), "shown": f"/game/ID/ID{path}"}
    six = "a=0.0,0.1,0.2,0.3,0.4,0.5"
    yield "largest armies, six selected", {**get(f"/game/{mine}/{theirs}", six), "shown": "/game/ID/ID"}


def _pastes():
    row = '{} 12" 3 3+ 4 -1 1\n'.format
    sentence = "Each time a model in this unit makes an attack that targets a Monster, add 1 to the Hit roll. "
    abilities = "".join(f"Knack {chr(65 + n % 26)}{'a' * n}: {sentence * 15}\n" for n in range(MAX_ABILITIES))
    weapons = "RANGED WEAPONS\n" + "".join(row(_gibberish(n, 100)) for n in range(390))
    ranks = "".join(f"1-2 {_gibberish(n, 40)}\n" for n in range(200))
    carried = "".join(f"Every {_gibberish(n, 40)} is equipped with: {_gibberish(-n, 60)}.\n" for n in range(190))
    yield "most wording", f"{_STATS}ABILITIES\n{abilities}KEYWORDS: Infantry"
    phrases = [" ".join(re.findall("[a-z-]+", re.sub("<[^>]*>", "", pattern))) for pattern in clause.meanings]
    mixed = (f"{sentence * 3}{' '.join(phrases[n::MAX_ABILITIES])}"[:1400] for n in range(MAX_ABILITIES))
    varied = "".join(f"Knack {chr(65 + n % 26)}{'a' * n}: {text}\n" for n, text in enumerate(mixed))
    yield "every phrase", f"{_STATS}ABILITIES\n{varied}KEYWORDS: Infantry"
    yield "most rows", f"{_STATS}{weapons}UNIT COMPOSITION\n{ranks}{carried}KEYWORDS: Infantry"
    yield "long labels", f"{_STATS}RANGED WEAPONS\n" + row("lethal hits " * 240) * 33
    yield "most stat lines", _STATS + ('7" 5 4+ 2 7+ 1 ' * 190 + "\n") * 34
    yield "most lines", _STATS + "RANGED WEAPONS\n" + "a\n" * (MAX_PASTE // 2 - 50)
    yield "most keywords", f"{_STATS}KEYWORDS:\n" + "\n".join(", ".join(_gibberish(n, 2700).split()) for n in range(30))


def own_unit(models=20, weapons=30):
    """The editor's fields for a unit in which every model differs, with every line that it may have."""
    guns = [f"Gun {number}" for number in range(weapons)]
    fields = {"name": "Motley", "faction": "orks", "keywords": "Infantry", "core": "Deadly Demise D3"}
    for at in range(models):
        row = {"name": f"Kind {at}", "fewest": 5, "most": 5, "toughness": 3 + at % 9, "save": 2 + at % 5, "wounds": 3}
        row |= {"leadership": 7, "wargear": "; ".join(islice(cycle(guns), at, at + 10))}
        fields |= {f"models.{at}.{key}": each for key, each in row.items()}
    for at, (name, profile) in enumerate((name, profile) for name in guns for profile in ("Low", "High")):
        row = {"name": name, "profile": profile, "range": 12 if at % 4 < 2 else "Melee", "attacks": 1, "skill": 3}
        row |= {"strength": 3 + at % 9, "ap": -(at % 4), "damage": 1 + at % 7, "abilities": "Hazardous"}
        fields |= {f"weapons.{at}.{key}": each for key, each in row.items()}
    for at in range(MAX_ABILITIES):
        row = {"name": f"Knack {at}", "lines": [*GATES, POOL][at % 6], "optional": "on"}
        fields |= {f"abilities.{at}.{key}": each for key, each in row.items()}
    return fields


def _own_units(app):
    for name, text in _pastes():
        yield name, post("/own", data={"text": text})
    catalogue = app.extensions["catalogue"]
    books = Counter(name for name, _ in {(rule.name, rule.faction) for rule in catalogue.every_rule(11)})
    common = sorted(books, key=lambda name: (-books[name], name))[:MAX_ABILITIES]
    abilities = "".join(f"{name}: This model is brave.\n" for name in common)
    yield "names that most factions have", post("/own", data={"text": f"{_STATS}ABILITIES\n{abilities}KEYWORDS: Beast"})
    rows = enumerate(islice(cycle(catalogue.factions), 150))
    yield "every book", post("/own/edit", data={f"abilities.{n}.book": f"{faction}:{n}" for n, faction in rows})
    yield "largest unit", post("/own/edit", data=own_unit())
    lines = json.dumps({"effects": ["melee, against Monster: +1 to hit"] * 40})
    yield "most rows", post("/own/edit", data={f"abilities.{n}.read": lines for n in range(150)})
    yield (
        "most wrong rows",
        post("/own/edit", data={f"{t}.{n}.name": "x" for t in ("models", "weapons") for n in range(999)}),
    )
    page = app.test_client().post("/own/edit", data=own_unit()).headers["Location"]
    unit = page.removeprefix("/units/")
    yield "largest unit", {**get(page), "shown": "/units/own/ID"}
    yield "largest unit", get("/own/edit", f"copy={unit}")
    for name, other in (("itself", unit), ("a tank", f"{MARINES}/land-raider")):
        body = {"phase": "fight", "attacker": {"unit": unit}, "defender": {"unit": other}}
        yield from ((f"largest own unit at {name}", each) for each in _of_a_matchup(body))
    for kinds in (5, 8, 12):  # Near the limit, where a refusal is hardest to foresee.
        unit = app.test_client().post("/own/edit", data=own_unit(kinds)).headers["Location"].removeprefix("/units/")
        body = {"phase": "fight", "attacker": {"unit": unit}, "defender": {"unit": f"{MARINES}/land-raider"}}
        yield f"{5 * kinds} models that explode", post("/api/v1/exchange", json=body)
    crusaders = {"unit": "Crusader Squad", "size": 20, "leader": {"unit": "High Marshal Helbrecht"}}
    chosen = {"unit": "Chosen", "size": 10, "leader": {"unit": "Dark Apostle"}, "own_rule": ["fights on death on 4+"]}
    for rules in (["Fire Overwatch"], ["Fire Overwatch", "Sustained Hits 1"]):
        attacker = {**crusaders, "support": {"unit": "Castellan"}}
        defender = {**chosen, "support": {"unit": "Masters of the Maelstrom"}, "rules": rules}
        body = {"phase": "fight", "charge": 7, "attacker": attacker, "defender": defender}
        yield f"led Chosen who fight on death, with {' and '.join(rules)}", post("/api/v1/exchange", json=body)


def _references():
    for text in (_gibberish(0, field_types.MAX_NAME), "a", "a e i o u " * 20):
        for path, key in (("/units", "q"), ("/api/v1/units", "q"), ("/pick", "find"), ("/focus/find", "find")):
            yield f"search for “{text[:12]}”", get(path, urlencode({key: text}))
    paths = (f"/units/{MARINES}", f"/units/{MARINES}/tactical-squad", f"/detachments/{MARINES}/gladius-task-force")
    paths += ("/stratagems", "/glossary", "/keywords/infantry", "/coverage", "/api/v1/coverage", "/notation")
    for path in (*paths, "/api/v1/units"):
        yield "with nothing loaded", get(path, "edition=10")


def _named(app):
    catalogue = app.extensions["catalogue"]
    matchups = dearest_matchups(catalogue)
    for name, body in matchups.items():
        yield from ((name, each) for each in _of_a_matchup(body))
    name, body = next(iter(matchups.items()))
    yield from ((name, each) for each in _of_the_dearest_matchup(body))
    short = app.test_client().post("/api/v1/links", json=body).json["url"]
    yield from ((name, {**get(short + path), "shown": f"/s/ID{path}"}) for path in ("", "/share"))
    yield from (*_mistakes(catalogue), *_armies(catalogue), *_own_units(app), *_references())


def dearest_requests(app):
    """Each with its name."""
    for name, request in _named(app):
        yield f"{request.get('method', 'GET')} {request.pop('shown', request['path'])}: {name}", request
