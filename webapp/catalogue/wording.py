"""A rule's text as an outside source prints it, and the digest by which the rule book recognises that text."""

import hashlib
import html
import re
from typing import NamedTuple

from webapp.rules.book import Kind
from webapp.rules.names import slug

_LABELS = re.compile(r"\b(?:WHEN|TARGET|EFFECT|RESTRICTIONS?):")


class RuleWording(NamedTuple):
    kind: Kind
    group: str
    name: str
    text: str
    cp: int = 0
    phases: tuple[str, ...] = ()


def plain_text(markup: str) -> str:
    spaced = re.sub(r"<(?:br|/?li|/?p|/?ul|/?t[dr]|/?div)\b[^<>]*>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^<>]*>|\*\*", "", spaced)).split())


def digest(text: str) -> str:
    """A short hash that ignores markup, case, spacing and punctuation, but not a number's sign."""
    signed = re.sub(r"(?<![\w+])[-‑‐–−](?=\d)", "minus", _LABELS.sub("", plain_text(text)))
    return hashlib.sha256(slug(signed).replace("-", "").encode()).hexdigest()[:8]
