"""Short links. Each keeps a matchup in its link form, and the odds that it had when the link was made."""

import base64
import hashlib
import re
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import parse_qsl

from webapp.catalogue.catalogue import NotFound
from webapp.engine.outcome import Outcome, mean_of
from webapp.matchup.link import VERSION, pairs_of, query_of
from webapp.matchup.model import Matchup
from webapp.store import Store

_ID = re.compile("[a-z2-7]{16}")
_UNORDERED = ("rules", "detachments", "keywords", "living", "wargear", "starting_wargear", "profiles")


class Figures(NamedTuple):
    destroyed: float
    models_slain: float
    wounds_lost: float

    @classmethod
    def of(cls, outcome: Outcome) -> "Figures":
        return cls(float(outcome.destroyed), mean_of(outcome.models_slain), mean_of(outcome.wounds_lost))


class ShortLink(NamedTuple):
    pairs: list[tuple[str, str]]
    figures: Figures
    date: str


def id_of(matchup: Matchup) -> str:
    """80 bits of a digest, so that every server gives a matchup the same id, in whatever order it was ticked."""
    pairs = [
        (key, ",".join(sorted(text.split(","))) if key.rpartition(".")[2] in _UNORDERED else text)
        for key, text in pairs_of(matchup)
    ]
    pairs.sort(key=lambda pair: pair[0])
    return base64.b32encode(hashlib.sha256(repr(pairs).encode()).digest()[:10]).decode().lower()


def save_link(store: Store, matchup: Matchup, outcome: Outcome) -> str:
    """Takes a `Setup.matchup`, and gives its id. A link that is already there keeps its first figures."""
    link_id, today = id_of(matchup), datetime.now(UTC).date().isoformat()
    if store.get("link", link_id) is None:
        store.add(
            "link", link_id, version=int(VERSION), query=query_of(matchup), date=today, **Figures.of(outcome)._asdict()
        )
    return link_id


def load_link(store: Store, link_id: str) -> ShortLink:
    """Raises NotFound."""
    row = store.get("link", link_id.lower()) if _ID.fullmatch(link_id.lower()) else None
    if row is None:
        raise NotFound("There is no matchup with that link. Check that it was copied whole.")
    pairs = [*parse_qsl(row["query"]), ("v", str(row["version"]))]
    return ShortLink(pairs, Figures(row["destroyed"], row["models_slain"], row["wounds_lost"]), row["date"])
