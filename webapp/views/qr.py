"""QR codes, drawn on the server."""

import segno
from markupsafe import Markup

from webapp.matchup.errors import BadInput


def qr_svg(text: str, title: str = "QR code") -> Markup:
    """An `<svg class="qr">` that fills its box. It is black on white in either theme, as scanners expect."""
    try:
        code = segno.make_qr(text, error="l")
    except segno.DataOverflowError:
        raise BadInput((), f"{len(text):,} characters are too many for a QR code.") from None
    svg = code.svg_inline(omitsize=True, svgclass="qr", lineclass=None, dark="#000", light="#fff", title=title)
    return Markup(svg.replace("<svg ", '<svg role="img" ', 1))
