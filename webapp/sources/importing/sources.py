"""The sources that can be imported."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from webapp.sources.importing import game_datacards, tables, wahapedia
from webapp.sources.importing.export import Export


class Source(NamedTuple):
    files: tuple[str, ...]
    read: Callable[[Mapping[str, bytes], int | None, str], Export]
    address: str
    """Where its files are published, with {edition} to fill in."""
    folder: str
    """How the name of the right folder ends, where a zip has several."""
    optional: tuple[str, ...] = ()


SOURCES = {
    "wahapedia": Source(
        tables.FILES, wahapedia.read_export, "https://wahapedia.ru/wh40k{edition}ed", "", tables.OPTIONAL_FILES
    ),
    "datacards": Source(
        game_datacards.FILES,
        game_datacards.read_export,
        "https://raw.githubusercontent.com/game-datacards/datasources/main/11th/gdc",
        "11th/gdc",
    ),
}
