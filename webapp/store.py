"""What the app needs of a place to keep what visitors save."""

from collections.abc import Mapping
from typing import Any, Literal, Protocol

ItemKind = Literal["army", "own_unit", "link"]


class Store(Protocol):
    """Nothing that is stored is ever changed."""

    def add(self, kind: ItemKind, key: str, **fields: object) -> None:
        """Does nothing if that key is taken."""

    def get(self, kind: ItemKind, key: str) -> Mapping[str, Any] | None: ...
