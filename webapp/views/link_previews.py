"""What a chat shows for a link to a page other than a matchup.

To describe a new page, fill the block `description` in its template. To give it a card, call `render_with_card` with a
`PageCard` in place of `render_template`.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from flask import Response, render_template, request

from webapp.armies.army import Army, fielded, summary_of, title_of, units_without_datasheet
from webapp.catalogue.search import Listing
from webapp.catalogue.usable_rules import Group
from webapp.rules.codex import Faction
from webapp.rules.units.datasheet import Datasheet
from webapp.views.card import PageCard, page_card
from webapp.views.context import catalogue
from webapp.views.datasheet_words import stat_lines, weapon_rows
from webapp.views.figures import weapon_line
from webapp.views.summary import SEPARATOR

MAX_DESCRIBED_ROWS = 12


class LinkPreview(NamedTuple):
    """The `preview` of templates/sharing/_head.html."""

    title: str
    description: str
    image: str


def render_with_card(template: str, card: PageCard, /, **values: object) -> str | Response:
    """As `render_template`, with a preview. The page's own address with `card=png` gives the picture."""
    if request.args.get("card") == "png" and request.method != "POST":
        return page_card(card)
    names = ", ".join(name for name, _ in card.rows[:MAX_DESCRIBED_ROWS])
    more = f" and {len(card.rows) - MAX_DESCRIBED_ROWS} more" * (len(card.rows) > MAX_DESCRIBED_ROWS)
    sentences = card.subtitle, ", ".join(f"{label} {value}" for label, value in card.figures), names + more
    image = f"{request.base_url}?{urlencode([*request.args.items(multi=True), ('card', 'png')])}"
    preview = LinkPreview(card.title, " ".join(f"{each}." for each in sentences if each), image)
    return render_template(template, preview=preview, **values)


def _subtitle(*parts: str, edition: int) -> str:
    return SEPARATOR.join(filter(None, (*parts, f"{edition}th edition")))


def datasheet_card(sheet: Datasheet) -> PageCard:
    """Where models differ, each figure has all their values."""
    models, size = [line.model for line in stat_lines(sheet)], sheet.sizes[0]
    invulns = [m.invuln or m.invuln_ranged or m.invuln_melee for m in models]
    only = " (ranged)" if any(m.invuln_ranged for m in models) else " (melee)" * any(m.invuln_melee for m in models)
    stats = {
        "Move": [m.move.replace('"', "″") or "-" for m in models],
        "Toughness": [str(m.toughness) for m in models],
        "Save": [f"{m.save}+" for m in models],
        f"Invuln{only}": [f"{save}+" if save else "-" for save in invulns] if any(invulns) else [],
        "Wounds": [str(m.wounds) for m in models],
        "Leadership": [f"{m.leadership}+" for m in models],
        "OC": [str(m.control) for m in models],
    }
    figures = tuple((label, "/".join(v if len(set(v)) > 1 else v[:1])) for label, v in stats.items() if v)
    weapons = (*weapon_rows(sheet, melee=False), *weapon_rows(sheet, melee=True))
    rows = tuple((name, f"{'melee' if p.melee else f'{p.range}″'} {weapon_line(p)}") for name, p in weapons)
    cost = f"{sheet.cost(size)} points{f' for {size}' * (size > 1)}" if sheet.cost(size) else ""
    subtitle = _subtitle(catalogue().factions[sheet.faction].name, cost, sheet.mode, edition=sheet.edition)
    return PageCard(sheet.title, subtitle, figures, rows)


def army_card(army: Army) -> PageCard:
    units = Counter(
        (" + ".join((_without_number(army, unit.place), *unit.leaders)), unit.points)
        for unit in fielded(catalogue(), army)
    )
    units.update((unit.name, unit.points or 0) for unit in units_without_datasheet(catalogue(), army))
    rows = tuple((f"{n} × " * (n > 1) + name, str(points * n or "")) for (name, points), n in units.items())
    figures = {"Points": army.points, "Units": len(army.units), "Models": sum(unit.size for unit in army.units)}
    subtitle = _subtitle(summary_of(catalogue(), army) if army.name else "", edition=army.edition)
    shown = tuple((label, f"{value:,}") for label, value in figures.items() if value or label == "Units")
    return PageCard(title_of(catalogue(), army), subtitle, shown, rows)


def _without_number(army: Army, place: int) -> str:
    """So that identical units share a row."""
    unit = army.units[place]
    return catalogue().datasheet(unit.unit or "", army.edition).title + f" ({unit.size})" * (unit.size > 1)


def faction_card(
    faction: Faction, roles: Mapping[str, Sequence[Listing]], detachments: Sequence[Group], edition: int
) -> PageCard:
    figures = ("Datasheets", str(sum(map(len, roles.values())))), ("Detachments", str(len(detachments)))
    rows = tuple((group.name, _detachment_cost(group, edition)) for group in detachments)
    return PageCard(faction.name, _subtitle("Units, detachments and army rules", edition=edition), figures, rows)


def _detachment_cost(group: Group, edition: int) -> str:
    found = group.detachment
    return (found.mode or f"{found.points} DP" * (edition == 11 and found.points > 0)) if found else ""


def rules_card(group: Group, faction: Faction | None, edition: int) -> PageCard:
    """A detachment, or the core stratagems."""
    kinds = {"stratagem": "{} CP", "enhancement": "enhancement"}
    rows = tuple((rule.name, kinds.get(rule.entry.kind, "rule").format(rule.entry.cp)) for rule in group.rules)
    about = f"{faction.name} detachment" if faction else "For every army"
    return PageCard(group.name, _subtitle(about, _detachment_cost(group, edition), edition=edition), rows=rows)
