"""Who the catalogue's data comes from."""

from typing import NamedTuple

from webapp.storage.tables import BUILT_IN


class Credit(NamedTuple):
    name: str
    link: str
    date: str = ""
    edition: int | None = None
    """That of an import."""

    @property
    def line(self) -> str:
        """The words that the source's terms ask for."""
        return f"Powered by {self.name}"


CREDITS = {
    BUILT_IN: Credit("40kdc-data", "https://40kdc.alpacasoft.dev"),
    "wahapedia-11": Credit("Wahapedia", "https://wahapedia.ru", edition=11),
    "wahapedia-10": Credit("Wahapedia", "https://wahapedia.ru", edition=10),
    "datacards-11": Credit("Game Datacards", "https://github.com/game-datacards/datasources", edition=11),
}
"""By the `source` of the rows."""

IMPORTS = tuple(source for source in CREDITS if source != BUILT_IN)
