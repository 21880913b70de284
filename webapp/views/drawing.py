"""Sets text and shapes on a preview card. Only a server has Pillow, so it is imported on use."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

WIDTH, HEIGHT = 1200, 630
PAGE, PANEL, LINE, TEXT, SOFT = "#11151b", "#1c2129", "#2e3540", "#eef0f3", "#a9b2be"
ATTACKER, DEFENDER, WARNING = "#ff7a59", "#5ab0ff", "#f2c14e"
LEADING = 1.24
_MEASURING_SIZE = 100


class Run(NamedTuple):
    """Text in one style."""

    text: str
    colour: str = TEXT
    weight: str = "Regular"


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def inset(self, x: float, y: float) -> "Box":
        return Box(self.x + x, self.y + y, self.width - 2 * x, self.height - 2 * y)


@lru_cache(maxsize=64)
def font(size: float, weight: str = "Regular") -> "FreeTypeFont":
    from PIL import ImageFont

    # Pillow's own font has no accents.
    return ImageFont.truetype(str(files("font_source_sans_pro") / "files" / f"SourceSansPro-{weight}.ttf"), size)


@lru_cache(maxsize=4096)
def length(text: str, weight: str) -> float:
    """In multiples of the font's size."""
    return font(_MEASURING_SIZE, weight).getlength(text) / _MEASURING_SIZE


def _words(run: Run, room: float) -> Iterator[str]:
    """Each with its space. A word that is longer than a line comes letter by letter."""
    for word in run.text.split():
        yield from [f"{word} "] if length(word, run.weight) <= room else [*word, " "]


def _wrapped(paragraph: Sequence[Run], room: float) -> list[list[Run]]:
    lines: list[list[Run]] = [[]]
    used = 0.0
    for run in paragraph:
        for word in _words(run, room):
            if used and used + length(word.rstrip(), run.weight) > room:
                lines.append([])
                used = 0
            line, used = lines[-1], used + length(word, run.weight)
            before = line.pop().text if line and line[-1][1:] == run[1:] else ""
            line.append(run._replace(text=before + word))
    return lines


class Text(NamedTuple):
    lines: list[list[Run]]
    size: float

    @property
    def height(self) -> float:
        return len(self.lines) * self.size * LEADING


def fitted(paragraphs: Sequence[Sequence[Run]], width: float, height: float, size: float) -> Text:
    """Wraps the text, and shrinks it until all of it fits. Nothing is ever cut."""
    while True:
        room = 0.98 * width / size  # Small type is a little wider than its share of large type.
        text = Text([line for paragraph in paragraphs for line in _wrapped(paragraph, room)], size)
        if text.height <= height:
            return text
        size *= min(0.95, (height / text.height) ** 0.4)


class Canvas:
    """Positions are on a card of WIDTH by HEIGHT. `scale` is the number of pixels for each unit."""

    def __init__(self, scale: int = 1) -> None:
        from PIL import Image, ImageDraw

        self._scale, self._image = scale, Image.new("RGB", (WIDTH * scale, HEIGHT * scale), PAGE)
        self._draw = ImageDraw.Draw(self._image)

    def fill(self, box: Box, colour: str, radius: float = 0) -> None:
        corners = [round(each * self._scale) for each in (box.x, box.y, box.x + box.width, box.y + box.height)]
        self._draw.rounded_rectangle(corners, round(radius * self._scale), colour)

    def write(self, run: Run, x: float, baseline: float, size: float, align: str = "l") -> None:
        """`align` is l, m or r."""
        at, face = (x * self._scale, baseline * self._scale), font(size * self._scale, run.weight)
        self._draw.text(at, run.text, run.colour, face, anchor=f"{align}s")

    def place(self, text: Text, x: float, y: float) -> None:
        for number, line in enumerate(text.lines):
            left = x
            for run in line:
                self.write(run, left, y + (number * LEADING + 0.95) * text.size, text.size)
                left += font(text.size * self._scale, run.weight).getlength(run.text) / self._scale

    def fit(self, paragraphs: Sequence[Sequence[Run]], box: Box, size: float) -> None:
        """As large as fits, up to `size`, and centred from top to bottom."""
        text = fitted(paragraphs, box.width, box.height, size)
        self.place(text, box.x, box.y + (box.height - text.height) / 2)

    def png(self) -> bytes:
        png = BytesIO()
        self._image.save(png, "PNG", compress_level=3)
        return png.getvalue()
