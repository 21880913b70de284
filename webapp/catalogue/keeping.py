"""A bounded cache for values that compare by identity."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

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
