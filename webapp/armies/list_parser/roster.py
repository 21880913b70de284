"""Reads BattleScribe's roster, as XML (.ros) or as New Recruit's JSON."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException  # type: ignore[import-untyped]
from defusedxml.expatreader import create_parser  # type: ignore[import-untyped]

from webapp.armies.list_parser.files import HOW_TO_EXPORT, refusal
from webapp.armies.list_parser.lines import MAX_LINE, MAX_TEXT, QUOTING, check_items
from webapp.armies.list_parser.parsed import ListEntry, ParsedList, Selection
from webapp.matchup.errors import shortened

MAX_NESTING = 40
MAX_ELEMENTS = 40_000
MAX_SELECTIONS = 3000
MAX_LINKS = 4
"""Leaders or squads that one unit names."""
MAX_VALUES = 300_000
"""XML attributes or JSON values, counted by their punctuation before any takes up memory."""

Node = dict[str, Any]
_JSON = re.compile(r'\{[\s>]*"[^"\n]{1,80}"\s*:')
_XML = re.compile(r"<\?xml|<!DOCTYPE (?!html)|<(?:\w+:)?roster[\s>]")
_LISTS = ("forces", "selections", "costs", "profiles", "categories", "associations", "incomingAssociations")
_ATTRIBUTES = ("name", "type", "typeName", "number", "group", "value", "catalogueName", "id", "to", "from")
_TOO_DEEP = f"The file is nested more deeply than the limit of {MAX_NESTING} levels."
_TOO_MANY = f"The file has more values than the limit of {MAX_VALUES:,}."


class _Nodes(ContentHandler):
    """Keeps what is read of each element, in the shape of the JSON form."""

    def __init__(self) -> None:
        super().__init__()
        self.top: list[Node] = []
        self._open: list[Node | list[Node]] = [self.top]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if len(self._open) > MAX_NESTING:
            raise refusal(_TOO_DEEP)
        parent, tag = self._open[-1], name.rpartition(":")[2]
        if isinstance(parent, list):
            parent.append({key: attrs[key] for key in _ATTRIBUTES if key in attrs})
            self._open.append(parent[-1])
        else:
            self._open.append([])
            if tag in _LISTS:
                parent[tag] = self._open[-1]

    def endElement(self, name: str) -> None:
        self._open.pop()


def _from_xml(text: str) -> Node:
    end = re.search(r"</(?:\w+:)?roster\s*>", text)
    text = text[: end.end()] if end else text
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise refusal(f"The file has more XML elements than the limit of {MAX_ELEMENTS:,}.")
    if text.count("=") > MAX_VALUES:
        raise refusal(_TOO_MANY)
    nodes, parser = _Nodes(), create_parser(forbid_dtd=True)
    parser.setContentHandler(nodes)
    try:
        parser.feed(text)  # Fed by chunks, expat would read a long tag again from its start for each.
        parser.close()
    except DefusedXmlException:
        raise refusal("The file declares a document type or entities, which no roster does.") from None
    except SAXParseException as error:
        fault = f"{error.getMessage()}: line {error.getLineNumber()}, column {error.getColumnNumber()}"
        raise refusal(f"The roster's XML is damaged or cut short: {fault}. Export it again.") from None
    return nodes.top[0]


def _from_json(text: str) -> Node:
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise refusal(_TOO_MANY)
    try:
        found: Node = json.JSONDecoder(strict=False).raw_decode(text)[0]
    except RecursionError:
        raise refusal(_TOO_DEEP) from None
    except ValueError as error:
        raise refusal(f"The JSON is damaged or cut short: {shortened(error)}. Export it again.") from None
    roster = found.get("roster")
    return roster if isinstance(roster, dict) else found


def _each(node: Node, key: str) -> list[Node]:
    found = node.get(key)
    if isinstance(found, dict):
        # Converted XML wraps a list: {"forces": {"force": [...]}}.
        found = found.get(key[:-1], found)
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, dict)]


def _text(node: Node, key: str = "name") -> str:
    found = node.get(key)
    return " ".join(found[:MAX_LINE].encode(errors="replace").decode().split()) if isinstance(found, str) else ""


def _number(value: Any, default: int) -> int:
    try:
        return round(number) if math.isfinite(number := float(value)) else default
    except (TypeError, ValueError, OverflowError):
        return default


def _within(node: Node, key: str, depth: int = 0) -> Iterator[Node]:
    if depth > MAX_NESTING:
        raise refusal(_TOO_DEEP)
    for child in _each(node, key):
        yield child
        yield from _within(child, key, depth + 1)


def _selection(node: Node) -> Selection:
    profiles = [(_text(each, "typeName").lower(), _text(each)) for each in _each(node, "profiles")]
    weapons = (name.lstrip("➤ ").partition(" - ")[0] for kind, name in profiles if "weapon" in kind)
    children = tuple(map(_selection, _each(node, "selections")))
    has_stats = any(kind == "unit" for kind, _ in profiles) and not any(child.model for child in children)
    return Selection(
        name=_text(node),
        number=max(0, _number(node.get("number"), 1)),
        model=node.get("type") == "model" or (node.get("type") == "upgrade" and has_stats),
        enhancement="enhancement" in _text(node, "group").lower(),
        weapons=tuple(dict.fromkeys(weapons)),
        children=children,
    )


def _points(*nodes: Node) -> int:
    costs = (cost for each in nodes for cost in _each(each, "costs"))
    return max(0, sum(_number(cost.get("value"), 0) for cost in costs if _text(cost).lower() in ("pts", "points")))


def _entry(node: Node) -> ListEntry:
    whole = _selection(node)
    points = _points(node, *_within(node, "selections"))
    links = (each for key in ("associations", "incomingAssociations") for each in _each(node, key)[:MAX_LINKS])
    partners = [_text(each, "to") or _text(each, "from") for each in links if each.get("action", "group") == "group"]
    return ListEntry(
        whole.name or "Unnamed unit", points or None, tag=_text(node, "id"), selections=(whole,), partners=partners
    )


def _check_names(parsed: ParsedList) -> None:
    """They are read as a text list's lines are, so they have its limits."""
    names = [*parsed.detachments, *(text for entry in parsed.entries for text in entry.contents)]
    if (length := sum(map(len, names))) > MAX_TEXT:
        raise refusal(f"The roster's names have {length:,} characters, and the limit is {MAX_TEXT:,}.")
    check_items(names)


def read_roster(text: str) -> ParsedList | None:
    """None if the text is no roster file. Raises BadInput."""
    starts = [found for pattern in (_JSON, _XML) if (found := pattern.search(text))]
    if not starts:
        return None
    start = min(starts, key=re.Match.start)
    body = QUOTING.sub("", text[start.start() :])
    roster = _from_json(body) if start.re is _JSON else _from_xml(body)
    forces = list(_within(roster, "forces"))
    if not forces:
        raise refusal(f"The file is not a roster of New Recruit or BattleScribe: it has no forces. {HOW_TO_EXPORT}")
    if sum(1 for force in forces for _ in _within(force, "selections")) > MAX_SELECTIONS:
        raise refusal(f"The roster has more selections than the limit of {MAX_SELECTIONS:,}.")
    parsed = ParsedList(factions=[_text(force, "catalogueName") for force in forces[:20]])
    for node in (node for force in forces for node in _each(force, "selections")):
        settings = any(_text(each) == "Configuration" for each in _each(node, "categories"))
        if _text(node).lower().startswith("detachment"):
            parsed.detachments += [_text(each) for each in _each(node, "selections")]
        elif node.get("type") in ("unit", "model") or (_points(node, *_within(node, "selections")) and not settings):
            parsed.entries.append(_entry(node))
    tags = {entry.tag for entry in parsed.entries if entry.tag}
    for entry in parsed.entries:
        entry.partners = [tag for tag in entry.partners if tag in tags]
    parsed.stated_points = _points(roster) or None
    _check_names(parsed)
    return parsed
