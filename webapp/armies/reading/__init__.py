"""Reads an army list of any layout."""

from webapp.armies.reading.files import MAX_BYTES
from webapp.armies.reading.mustering import Reading, read_army

__all__ = ["MAX_BYTES", "Reading", "read_army"]
