"""Who the catalogue's data comes from."""

from webapp.catalogue.contents import Credit

WAHAPEDIA = Credit("Wahapedia", "https://wahapedia.ru")
BUILT_IN_CREDITS = Credit("40kdc-data", "https://40kdc.alpacasoft.dev"), WAHAPEDIA
IMPORT_CREDITS = {
    "wahapedia-11": WAHAPEDIA,
    "wahapedia-10": WAHAPEDIA,
    "datacards-11": Credit("Game Datacards", "https://github.com/game-datacards/datasources"),
}
"""By the name of the import, which is the `source` of its rows."""
