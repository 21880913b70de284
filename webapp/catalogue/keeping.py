"""What a worker keeps in memory of the catalogue, and what it does not."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from pydantic_core import from_json

if TYPE_CHECKING:
    from functools import _lru_cache_wrapper

T = TypeVar("T")


def kept(read: Callable[..., T], size: int) -> "_lru_cache_wrapper[T]":
    """Keeps the last `size` values. A key gives the same object for as long as anything else holds it, too."""
    alive: WeakValueDictionary[tuple[Hashable, ...], T] = WeakValueDictionary()
    lock = Lock()

    @lru_cache(maxsize=size)
    def find(*key: Hashable) -> T:
        if (found := alive.get(key)) is not None:
            return found
        made = read(*key)
        with lock:
            return alive.setdefault(key, made)

    return find


def plain(stored: str | bytes) -> Any:
    """Parses JSON. Left to itself, pydantic would keep the last 16,384 strings that it met."""
    return from_json(stored, cache_strings="keys")
