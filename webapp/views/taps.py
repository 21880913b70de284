"""Reads a request for the matchup page: its link, the edits that wait, and which parts of the page it wants."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from werkzeug.datastructures import MultiDict

from webapp.edits.apply import apply_edit
from webapp.edits.edit import MAX_EDIT, Edit
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.matchup.link import query_of
from webapp.matchup.model import MAX_NAME
from webapp.matchup.setup import Setup

MAX_EDITS = 60
MAX_LINK = 6000
"""Leaves room for an edit in the 8,190 bytes that the server takes."""

TABS = {"odds": "Odds", "rules": "Rules", "models": "Models", "spend": "Advice", "exchange": "Exchange"}
TABS["details"] = "Details"
ADVICE_TABS = {"spend": "Spend", "dice": "Dice", "order": "Order", "pin": "Pin", "list": "List"}
_OWN: tuple[str, ...] = ("do", "typed", "tab", "asked", "picking", "find", "within", "unit", "apply")
_OWN += ("part", "rows", "columns", "pad")


@dataclass
class View:
    """All that the page shows beyond its matchup."""

    tab: str = "odds"
    pad: str = ""
    """The weapon and the stage whose numbers are open, or `charge`."""
    mistakes: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By a field's key: what was typed, and what is wrong with it. The address keeps these."""
    notices: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    question: str = ""
    tapped: bool = False
    part: str = ""
    """`first` leaves out what is slow, and `rest` is the request that follows it."""
    rows: list[str] = field(default_factory=list)
    """The first screen's switches, as the page has them."""
    columns: int = 1

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """What the address holds of it."""
        own = [("tab", self.tab)] * (self.tab != "odds")
        own += [("pad", self.pad)] * bool(self.pad)
        own += [("asked", self.question)] * bool(self.question)
        return [*own, *(("typed", f"set:{key}={text}") for key, (text, _) in self.mistakes.items())]

    def query(self, setup: Setup) -> str:
        rest, _, version = query_of(setup.matchup).rpartition("&")
        return "&".join(filter(None, (rest, urlencode(self.pairs, safe="/,:;"), version)))

    def open_tab(self, name: str) -> None:
        if name in TABS or name in ADVICE_TABS:
            self.tab = name
        else:
            self.notices.append(f"There is no tab “{shortened(name)}”.")


def link_pairs(asked: MultiDict[str, str]) -> list[tuple[str, str]]:
    return [(key, text) for key, text in asked.items(multi=True) if key not in _OWN and ":" not in key]


def edits_asked(asked: MultiDict[str, str]) -> list[str]:
    """Without a script every field is sent, and its name is the edit that it showed: `set:a.size=5`."""
    fields = ((*key.partition("=")[::2], text) for key, text in asked.items(multi=True) if ":" in key)
    changed = [f"{name}={text}" for name, shown, text in fields if text != shown]
    picked = [f"pick:{asked.get('picking', '')}={unit}" for unit in asked.getlist("unit")]
    return [*changed, *picked, *asked.getlist("do")]


def parts_asked(asked: MultiDict[str, str]) -> View:
    """What the page's script says of its own layout."""
    columns = {"2": 2, "3": 3}.get(asked.get("columns", ""), 1)
    return View(part=asked.get("part", ""), rows=asked.get("rows", "").split()[:MAX_EDITS], columns=columns)


def view_asked(asked: MultiDict[str, str]) -> View:
    view = parts_asked(asked)
    view.pad = asked.get("pad", "")[:MAX_NAME]
    view.tapped = bool(edits_asked(asked))
    view.open_tab(asked.get("tab") or "odds")
    return view


def _is_typed(edit: Edit) -> bool:
    """Whether it comes from a text field."""
    texts = ("own", "keywords", "leadership", "abilities")
    return (
        edit.verb == "set"
        and bool(edit.side and edit.path)
        and (edit.path[0] in ("weapon", "model") or edit.path[-1] in texts)
    )


def _applied(calculator: Calculator, setup: Setup, text: str, view: View) -> Setup:
    edit = Edit.read(text[:MAX_EDIT] if text.startswith("set:") else text)
    if edit.verb == "tab":
        view.open_tab(edit.key)
        return setup
    if edit.verb == "pad":
        view.pad = edit.key[:MAX_NAME]
        return setup
    view.mistakes.pop(edit.key, None)
    try:
        after, notices = apply_edit(calculator, setup, text)
    except BadInput as error:
        if not _is_typed(edit):
            raise
        view.mistakes[edit.key] = edit.value, error.in_words
        return setup
    if len(query_of(after.matchup)) > max(MAX_LINK, len(query_of(setup.matchup))):
        raise BadInput(("do",), f"That would make the link longer than its limit of {MAX_LINK:,} characters.")
    if edit.verb in ("swap", "drop", "pick"):
        view.mistakes = {key: each for key, each in view.mistakes.items() if edit.side and key[0] != edit.key[0]}
    if not after.matchup.rolled:
        view.pad = ""
    view.notices += notices
    return after


def with_edits(calculator: Calculator, setup: Setup, edits: list[str], view: View) -> Setup:
    """An edit that is refused gets a notice, and the others go on."""
    if len(edits) > MAX_EDITS:
        raise BadInput(("do",), f"A request is limited to {MAX_EDITS} changes.")
    for text in edits:
        try:
            setup = _applied(calculator, setup, text, view)
        except BadInput as error:
            view.notices.append(error.in_words)
    return setup
