"""The manual names every setting, route, field and command, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from webapp.cli import main
from webapp.matchup import model
from webapp.rules.notation.states import SITUATIONS, STATES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def test_every_setting_is_in_the_table():
    sources = [ROOT / "gunicorn.conf.py", *(ROOT / "webapp").rglob("*.py")]
    code = "\n".join(source.read_text("utf-8") for source in sources)
    settings = set(re.findall(r"[\"'](WOUNDROLL_\w+|DATABASE_URL|PORT|HOST)[\"']", code))
    rows = [line for line in (ROOT / "docs" / "hosting.md").read_text("utf-8").splitlines() if line.startswith("|")]
    assert {"DATABASE_URL", "PORT"} <= settings
    assert [name for name in settings if not any(f"`{name}`" in row for row in rows)] == []


def test_every_route_is_documented(app):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")

    def documented(route):
        pattern = r"[^/\s`]+".join(map(re.escape, re.split("<[^>]+>", route)))
        return re.search(rf"[` ]{pattern}[`?]", page)

    routes = {rule.rule for rule in app.url_map.iter_rules() if rule.endpoint != "static"}
    assert sorted(route for route in routes if not documented(route)) == []


def test_every_field_is_described_in_openapi(client):
    schemas = client.get("/api/v1/openapi.json").json["components"]["schemas"].values()
    described = {name for schema in schemas for name, field in schema["properties"].items() if field["description"]}
    values = [value for value in vars(model).values() if isinstance(value, type) and issubclass(value, model.Value)]
    assert sorted({name for value in values for name in value.model_fields} - described) == []


def test_every_switch_is_documented():
    names, distances = {*STATES, *SITUATIONS}, ("within-", "beyond-")
    assert sorted(name for name in names if f"`{name}`" not in MANUAL and not name.startswith(distances)) == []


def test_every_command_is_documented():
    assert [name for name in main.list_commands(None) if f"woundroll {name}" not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r'(?:\]\(|src=")(?!https?:|#)([^)"#]+)', page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
        headings = re.findall("^#+ (.+)", (page.parent / (file or page.name)).read_text("utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_code_names_only_pages_that_exist():
    sources = [*(ROOT / "webapp").rglob("*.py"), *(ROOT / "templates").rglob("*.html"), *ROOT.glob("data/*.toml")]
    named = {name for source in sources for name in re.findall(r"docs/[\w-]+\.md", source.read_text("utf-8"))}
    assert sorted(name for name in named if not (ROOT / name).exists()) == []
