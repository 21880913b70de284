"""Reads what is written on a preview card."""

from io import BytesIO
from unittest.mock import patch

from PIL import Image, ImageDraw


def text_on_card(client, address):
    """In the order drawn. Checks that all of it is on the picture, and that no two pieces overlap."""
    drawn, boxes, write = [], [], ImageDraw.ImageDraw.text

    def recorded(draw, at, text, colour, face, anchor):
        drawn.append(text)
        boxes.append(draw.textbbox(at, text.rstrip(), face, anchor))
        write(draw, at, text, colour, face, anchor)

    with patch.object(ImageDraw.ImageDraw, "text", recorded):
        response = client.get(address)
    assert (response.status_code, response.mimetype) == (200, "image/png"), response.text
    width, height = Image.open(BytesIO(response.data)).size
    assert width * 630 == height * 1200
    for place, (left, top, right, bottom) in enumerate(boxes):
        assert 0 <= left <= right <= width, drawn[place]
        assert 0 <= top <= bottom <= height, drawn[place]
        for other, box in zip(drawn, boxes[:place], strict=False):
            shared = min(right, box[2]) - max(left, box[0]), min(bottom, box[3]) - max(top, box[1])
            assert min(shared) <= 1, (other, drawn[place])
    return " ".join(drawn)


def is_in(words, drawn):
    """Wherever the lines break."""
    return "".join(words.split()) in "".join(drawn.split())
