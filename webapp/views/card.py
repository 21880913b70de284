"""The pictures that a chat shows for a link: a matchup's, and any other page's."""

from math import ceil
from typing import NamedTuple

from flask import Response

from webapp.matchup.figures import percent
from webapp.matchup.headline import Headline
from webapp.views.drawing import (
    ATTACKER,
    DEFENDER,
    HEIGHT,
    LINE,
    PANEL,
    SOFT,
    TEXT,
    WARNING,
    WIDTH,
    Box,
    Canvas,
    Run,
    fitted,
    length,
)
from webapp.views.summary import Detail, Summary

CARD_SECONDS = 3600
MARGIN, GAP, RADIUS = 40, 18, 18
ROOM = WIDTH - 2 * MARGIN
TITLE = Box(MARGIN, 26, ROOM - 230, 80)
TOP, BOTTOM = 118, HEIGHT - 28
MAX_DETAILS_HEIGHT = 220
SMALL_PRINT = 18
"""A card with smaller text has twice the pixels, so that it can be read by zooming in."""
_COLOURS = {"attacker": ATTACKER, "defender": DEFENDER, "setting": SOFT, "warning": WARNING}


class PageCard(NamedTuple):
    title: str
    subtitle: str
    figures: tuple[tuple[str, str], ...] = ()
    """(what it is, value), shown large in a row."""
    rows: tuple[tuple[str, str], ...] = ()
    """(name, what is said of it), shown as a list."""


def _begun(title: list[Run], scale: int = 1) -> Canvas:
    canvas = Canvas(scale)
    canvas.fill(Box(0, 0, WIDTH / 2, 8), ATTACKER)
    canvas.fill(Box(WIDTH / 2, 0, WIDTH / 2, 8), DEFENDER)
    canvas.fit([title], TITLE, 54)
    canvas.write(Run("Woundroll", TEXT, "Black"), WIDTH - MARGIN, 66, 32, "r")
    canvas.write(Run("exact 40k odds", SOFT), WIDTH - MARGIN, 92, 22, "r")
    return canvas


def _response(canvas: Canvas) -> Response:
    return Response(canvas.png(), mimetype="image/png", headers={"Cache-Control": f"public, max-age={CARD_SECONDS}"})


def _figure(canvas: Canvas, said: Summary, box: Box) -> None:
    figure, label = said.headline.figure, said.headline.label
    size = min(box.height * 0.56, 0.56 * box.width / length(figure, "Black"))
    indent = length(figure, "Black") * size + GAP
    verdict = fitted([[Run(said.verdict)]], box.width, box.height - size * 0.7 - GAP, 32)
    top = box.y + (box.height - size * 0.7 - GAP - verdict.height) / 2
    canvas.write(Run(figure, TEXT, "Black"), box.x, top + size * 0.68, size)
    beside = Box(box.x + indent, top, box.width - indent, size * 0.72)
    longest = max(length(word, "Bold") for word in label.split())
    canvas.fit([[Run(label, ATTACKER, "Bold")]], beside, min(44, 0.95 * beside.width / longest))
    canvas.place(verdict, box.x, top + size * 0.7 + GAP)


def _chart(canvas: Canvas, headline: Headline, box: Box) -> None:
    bars, floor, tallest = headline.strip, box.y + box.height - 58, box.height - 90
    pitch = min(box.width / len(bars), 130)
    left = box.x + (box.width - pitch * len(bars)) / 2
    size = min(26, 0.9 * pitch / max(length(percent(bar.chance), "Semibold") for bar in bars))
    for place, (label, chance) in enumerate(bars):
        x, height = left + place * pitch, max(2.0, tallest * chance)
        canvas.fill(Box(x + 4, floor - height, pitch - 8, height), ATTACKER if chance > 0 else LINE, min(6, height / 2))
        canvas.write(Run(percent(chance), TEXT, "Semibold"), x + pitch / 2, floor - height - 9, size, "m")
        canvas.write(Run(label, TEXT), x + pitch / 2, floor + 28, 24, "m")
    caption = Run(f"Chance of at least so many {headline.chart.title.lower()}", SOFT)
    canvas.write(caption, box.x + box.width / 2, floor + 56, 20, "m")


def _paragraph(detail: Detail) -> list[Run]:
    colour = _COLOURS[detail.about]
    return [Run(detail.heading, colour, "Bold"), Run(detail.text, TEXT if colour in (ATTACKER, DEFENDER) else colour)]


def matchup_card(said: Summary) -> Response:
    """The details take the room that they need, and the figure and the chart have the rest."""
    details = fitted([_paragraph(each) for each in said.details], ROOM, MAX_DETAILS_HEIGHT, 27)
    title = [Run(said.attacker, ATTACKER, "Bold"), Run("vs", SOFT), Run(said.defender, DEFENDER, "Bold")]
    canvas = _begun(title, 2 if details.size < SMALL_PRINT else 1)
    panel = Box(MARGIN, TOP, ROOM, BOTTOM - TOP - details.height - GAP)
    canvas.fill(panel, PANEL, RADIUS)
    inner = panel.inset(30, 18)
    _figure(canvas, said, inner._replace(width=520))
    _chart(canvas, said.headline, inner._replace(x=inner.x + 545, width=inner.width - 535))
    canvas.place(details, MARGIN, BOTTOM - details.height)
    return _response(canvas)


def _list(canvas: Canvas, rows: tuple[tuple[str, str], ...], box: Box) -> None:
    """It takes another column only where that makes the text clearly larger."""
    paragraphs = [[Run(name, TEXT, "Semibold"), Run(about, SOFT)] for name, about in rows]
    longest = max(sum(length(f"{run.text} ", run.weight) for run in row) for row in paragraphs)
    layouts = []
    for count in (1, 2, 3):
        each, pitch = ceil(len(rows) / count), (box.width + GAP) / count
        columns = [paragraphs[start : start + each] for start in range(0, len(rows), each)]
        unwrapped = min(40, max(SMALL_PRINT, 0.95 * (pitch - GAP) / longest))
        size = min(fitted(column, pitch - GAP, box.height, unwrapped).size for column in columns)
        layouts.append((size, pitch, columns))
    size, pitch, columns = max(layouts, key=lambda layout: layout[0] * 0.9 ** len(layout[2]))
    texts = [fitted(column, pitch - GAP, box.height, size) for column in columns]
    top = box.y + (box.height - max(text.height for text in texts)) / 2
    for place, text in enumerate(texts):
        canvas.place(text, box.x + place * pitch, top)


def page_card(card: PageCard) -> Response:
    canvas, top = _begun([Run(card.title, ATTACKER, "Bold")]), TOP + 42
    canvas.fit([[Run(card.subtitle, SOFT)]], Box(MARGIN, TOP - 14, ROOM, 42), 30)
    pitch, height = (ROOM + 12) / max(1, len(card.figures)), 124 if card.rows else BOTTOM - top
    for place, (label, value) in enumerate(card.figures):
        tile = Box(MARGIN + place * pitch, top, pitch - 12, height)
        middle, baseline = tile.x + tile.width / 2, top + height / 2 + 10
        canvas.fill(tile, PANEL, RADIUS)
        size = min(height * 0.52, 0.86 * tile.width / length(value or " ", "Black"))
        canvas.write(Run(value, TEXT, "Black"), middle, baseline, size, "m")
        canvas.write(Run(label, DEFENDER, "Semibold"), middle, baseline + 34, 24, "m")
    if card.rows:
        top += (height + 12) * bool(card.figures)
        panel = Box(MARGIN, top, ROOM, BOTTOM - top)
        canvas.fill(panel, PANEL, RADIUS)
        _list(canvas, card.rows, panel.inset(28, 16))
    return _response(canvas)
