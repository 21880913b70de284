"""Reads an army list of any layout."""

from webapp.armies.list_parser.files import MAX_BYTES
from webapp.armies.list_parser.resolve import Reading, read_army

__all__ = ["MAX_BYTES", "Reading", "read_army"]
