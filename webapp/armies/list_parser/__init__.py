"""Reads an army list of any layout.

`files` decodes it, `text` or `roster` splits it into units, and `resolve` looks their names up in the catalogue.

- A weapon with no count on its unit's own line is on every model that may take it.
- A retired datasheet's name means the successor with most of its wargear, and an old weapon's name the renamed weapon.
- With no faction named, it is the one with most of the units, then with the detachment, then with the exact names. With
  no detachment named, they are those of the enhancements. A tie is left for the player to settle.
- A first or last line that could be a person's name is shown once, and not stored.
"""

from webapp.armies.list_parser.files import MAX_BYTES
from webapp.armies.list_parser.resolve import ReadResult, read_army

__all__ = ["MAX_BYTES", "ReadResult", "read_army"]
