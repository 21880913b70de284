"""Draws the picture that a chat shows for a link. Only a server has Pillow, so it is imported on use."""

from importlib.resources import files
from io import BytesIO
from typing import TYPE_CHECKING

from webapp.views.summary import Summary

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

WIDTH, HEIGHT, MARGIN = 1200, 630, 64
ROOM = WIDTH - 2 * MARGIN
MAX_LETTERS = 200
PAGE, TEXT, SOFT, ACCENT = "#1d1f24", "#ecebe7", "#aeada8", "#ff8f80"


def font(size: int, weight: str = "Regular") -> "FreeTypeFont":
    from PIL import ImageFont

    # Pillow's own font has no accents.
    return ImageFont.truetype(str(files("font_source_sans_pro") / "files" / f"SourceSansPro-{weight}.ttf"), size)


def fitted(text: str, size: int, weight: str, room: int = ROOM) -> tuple[str, "FreeTypeFont"]:
    """Shrinks a line by up to 40%, and then cuts it."""
    text = " ".join(text.split())[:MAX_LETTERS]
    length = font(size, weight).getlength(text)
    face = font(max(int(size * 0.6), min(size, int(size * room / (length * 1.02 + 1)))), weight)
    while face.getlength(text) > room:
        text = text[: min(len(text) - 2, int(len(text) * room / face.getlength(text)))].rstrip() + "…"
    return text, face


def card_png(summary: Summary) -> bytes:
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (WIDTH, HEIGHT), PAGE)
    draw = ImageDraw.Draw(image)

    def write(text: str, x: int, baseline: int, size: int, colour: str, weight: str, room: int = ROOM) -> None:
        text, face = fitted(text, size, weight, room)
        draw.text((x, baseline), text, colour, face, anchor="ls")

    draw.rectangle((0, 0, WIDTH, 12), ACCENT)
    write("Woundroll", MARGIN, 80, 36, ACCENT, "Bold")
    write(summary.attacker, MARGIN, 165, 66, TEXT, "Bold")
    write(f"vs {summary.defender}", MARGIN, 245, 66, TEXT, "Bold")
    column = ROOM // len(summary.figures)
    for place, (value, label) in enumerate(summary.figures):
        write(value, MARGIN + place * column, 405, 124, TEXT if place else ACCENT, "Bold", column - 30)
        write(label, MARGIN + place * column, 452, 32, SOFT, "Regular", column - 20)
    write(summary.setting, MARGIN, 538, 34, TEXT, "Regular")
    write(summary.caveat, MARGIN, 584, 34, SOFT, "Regular")
    png = BytesIO()
    image.save(png, "PNG", compress_level=3)
    return png.getvalue()
