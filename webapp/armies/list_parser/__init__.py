"""Reads an army list of any layout.

`files` decodes it, `text` or `roster` splits it into units, and `resolve` looks their names up in the catalogue.
"""

from webapp.armies.list_parser.files import MAX_BYTES
from webapp.armies.list_parser.resolve import ReadResult, read_army

__all__ = ["MAX_BYTES", "ReadResult", "read_army"]
