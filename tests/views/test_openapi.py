"""The OpenAPI description has every route, and its schemas take what the routes take."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

CASES = Path(__file__).parents[1] / "cases"
GUN = {"attacks": 1, "skill": 4, "strength": 4, "damage": 1}
MODEL = {"toughness": 4, "save": 3, "wounds": 1}


@pytest.fixture(scope="module")
def description(app):
    return app.test_client().get("/api/v1/openapi.json").json


def operations(description):
    return [(method, path, each) for path, methods in description["paths"].items() for method, each in methods.items()]


def validator(description, schema):
    return Draft202012Validator({**schema, "components": description["components"]})


def matchup_validator(description):
    return validator(description, {"$ref": "#/components/schemas/Matchup"})


def test_it_has_every_route_of_the_api_and_no_other(app, description):
    routes = {
        (method.lower(), re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    assert {(method, path) for method, path, _ in operations(description)} == routes


def test_every_field_has_a_description_and_a_type(description):
    for name, schema in description["components"]["schemas"].items():
        Draft202012Validator.check_schema(schema)
        for key, field in schema["properties"].items():
            assert field["description"], (name, key)
            assert field.keys() & {"type", "anyOf", "$ref", "enum"}, (name, key)


def test_every_example_fits_its_schema_and_runs(client, description):
    army = client.post("/api/v1/armies", data="Exocrine\nHaruspex").json["id"]
    game = client.post("/api/v1/games", json={"armies": [army, army]}).json["id"]
    filled = json.loads(json.dumps(description).replace("ARMY_ID", army).replace("GAME_ID", game))
    for method, path, operation in operations(filled):
        given = {each["name"]: each["example"] for each in operation["parameters"] if "example" in each}
        sent = {"query_string": {name: value for name, value in given.items() if f"{{{name}}}" not in path}}
        if "requestBody" in operation:
            kind, body = next(iter(operation["requestBody"]["content"].items()))
            validator(description, body["schema"]).validate(body["example"])
            sent["json" if kind == "application/json" else "data"] = body["example"]
        response = client.open(path.format(**given), method=method, **sent)
        assert response.status_code == 200, (path, response.json)


def test_the_reference_cases_fit_the_schema(description):
    fits = matchup_validator(description)
    for name in ("odds.jsonl", "named.jsonl"):
        for line in (CASES / name).read_text("utf-8").splitlines():
            fits.validate(json.loads(line)["request"])


@pytest.mark.parametrize(
    ("gun", "model", "rest", "sound"),
    [
        ({"attacks": "2D6+1", "skill": "3+", "ap": "−2"}, {"save": "3+", "invuln": "-"}, {"edition": "10"}, True),
        ({"skill": "N/A"}, {"invuln": None}, {"distance": '9"', "situation": ["Half range"]}, True),
        ({}, {}, {"distance": 8.5, "rolled": {"weapon": 0, "stage": "hits", "count": 1}}, True),
        ({"skill": 7}, {}, {}, False),
        ({"skill": "good"}, {}, {}, False),
        ({"damage": 61}, {}, {}, False),
        ({"ap": 1}, {}, {}, False),
        ({"count": True}, {}, {}, False),
        ({}, {"toughness": 0}, {}, False),
        ({}, {"invuln": 1}, {}, False),
        ({}, {"armour": 3}, {}, False),
        ({}, {}, {"distance": 501}, False),
        ({}, {}, {"edition": 9}, False),
        ({}, {}, {"situation": ["cover"] * 41}, False),
    ],
)
def test_the_schema_and_the_route_agree(client, description, gun, model, rest, sound):
    body = {"attacker": {"weapons": [GUN | gun]}, "defender": {"models": [MODEL | model]}, **rest}
    assert matchup_validator(description).is_valid(body) == sound
    assert client.post("/api/v1/odds", json=body).status_code == (200 if sound else 422)
