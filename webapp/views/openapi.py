"""The OpenAPI description of the JSON API, made from the request models and data/operations.toml."""

import re
import tomllib
from functools import cache
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, NoDefault, models_json_schema
from pydantic_core.core_schema import WithDefaultSchema

from webapp.advice.focus_lineup import FocusRequest
from webapp.advice.plan.request import PlanRequest
from webapp.exchange.melee_requests import ChargesRequest, FightsRequest
from webapp.matchup.field_types import Name
from webapp.matchup.model import ExchangeOptions, Matchup
from webapp.paths import DATA
from webapp.views.game_api import NewGame, NewMove

blueprint = Blueprint("openapi", __name__)

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_LIMITS = {"ge": "minimum", "le": "maximum"}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def get_default_value(self, schema: WithDefaultSchema) -> object:
        """A model's own fields give their defaults."""
        default = super().get_default_value(schema)
        return NoDefault if isinstance(default, BaseModel) else default

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).removeprefix("_")

    def sort(self, value: Json, parent_key: str | None = None) -> Json:
        """Keeps the fields' order. Pydantic leaves its own names on limits that follow a validator."""
        return {_LIMITS.get(key, key): self._renamed(each) for key, each in value.items()}

    def _renamed(self, value: object) -> object:
        if isinstance(value, list):
            return list(map(self._renamed, value))
        return self.sort(value) if isinstance(value, dict) else value


def _schemas() -> Json:
    class ExchangeRequest(ExchangeOptions, Matchup):
        """A matchup, with the fields of its `exchange` beside the others."""

    class FactionRequest(Matchup):
        faction: Name | None = None
        """The faction to rank. The default is the attacker's."""

    models: tuple[type[BaseModel], ...] = (
        *(Matchup, ExchangeRequest, FactionRequest, FocusRequest, PlanRequest),
        *(ChargesRequest, FightsRequest, NewGame, NewMove),
    )
    modes = [(model, "validation") for model in models]
    _, found = models_json_schema(modes, ref_template=_SCHEMAS + "{model}", schema_generator=_Generator)  # type: ignore[arg-type]
    schemas: Json = found["$defs"]
    # The other requests hand fields on to `Matchup`, which validates and describes them.
    shared = schemas["Matchup"]["properties"]
    for name, schema in schemas.items():
        schema["title"] = name
        for key, field in schema["properties"].items():
            if "description" not in field:
                schema["properties"][key] = shared[key]
    return schemas


def _operation(path: str, entry: Json, parameters: Json) -> Json:
    in_path = re.findall(r"{(\w+)}", path)
    operation = {
        "operationId": entry["id"],
        "summary": entry["summary"],
        "parameters": [
            {"name": name, "in": "path" if name in in_path else "query", "required": name in in_path}
            | {"schema": {"type": "string"}}
            | (parameters.get(name, {}) | entry.get("parameters", {}).get(name, {}))
            for name in (*in_path, *entry.get("query", ()))
        ],
        "responses": {
            "200": {"description": entry["answer"], "content": {"application/json": {"schema": {"type": "object"}}}},
            "default": {"$ref": "#/components/responses/Refusal"},
        },
    }
    if "model" in entry:
        body = {"schema": {"$ref": _SCHEMAS + entry["model"]}, "example": entry["example"]}
        operation["requestBody"] = {"required": True, "content": {"application/json": body}}
    elif "content" in entry:
        operation["requestBody"] = {"required": True, "content": entry["content"]}
    return operation


@cache
def _description() -> Json:
    written = tomllib.loads((DATA / "operations.toml").read_text("utf-8"))
    paths: Json = {}
    for route, entry in written["operations"].items():
        method, path = route.split()
        paths.setdefault(path, {})[method.lower()] = _operation(path, entry, written["parameters"])
    components = {"schemas": _schemas(), "responses": {"Refusal": written["refusal"]}}
    return {"openapi": "3.1.0", "info": written["info"], "paths": paths, "components": components}


@blueprint.get("/api/v1/openapi.json")
def description() -> ResponseReturnValue:
    return {**_description(), "servers": [{"url": request.script_root or "/"}]}
