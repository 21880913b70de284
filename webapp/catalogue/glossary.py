"""The glossary in data/glossary.toml: weapon abilities and core rules, in our own words."""

import re
import tomllib
from functools import cache
from typing import Any, NamedTuple

from webapp.paths import DATA
from webapp.rules.names import slug

_VALUE = re.compile(r"(?:-\d*d?\d+)+(?:-.*)?$")


class Term(NamedTuple):
    id: str
    name: str
    section: str
    text: str
    number: str = ""
    """Its rule number, which only 11th edition has."""
    also: tuple[str, ...] = ()


def _term(section: str, name: str, table: dict[str, Any], edition: int) -> Term:
    text, number = (table["text"], table.get("rule", "")) if edition == 11 else (table.get("tenth", table["text"]), "")
    return Term(slug(name), name, section, text, number, tuple(table.get("also", ())))


@cache
def glossary(edition: int) -> dict[str, Term]:
    """By id, in the file's order of sections and by name within each."""
    sections = tomllib.loads((DATA / "glossary.toml").read_text("utf-8"))
    return {
        slug(name): _term(section, name, table, edition)
        for section, tables in sections.items()
        for name, table in sorted(tables.items())
        if edition in table.get("editions", (11, 10))
    }


def term_for(printed: str, edition: int) -> Term | None:
    """The entry for an ability as printed, with or without its value: “Deadly Demise D3”."""
    terms = glossary(edition)
    name = _VALUE.sub("", slug(printed))
    return terms.get(name) or next((term for term in terms.values() if name in map(slug, term.also)), None)
