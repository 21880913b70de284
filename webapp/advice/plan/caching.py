"""Caches a method's results for as long as its object lives."""

from collections.abc import Callable
from functools import cache
from types import MethodType
from typing import TypeVar, cast
from weakref import proxy

_Method = TypeVar("_Method", bound=Callable[..., object])


def cached(method: _Method) -> _Method:
    """`cache(self.method)` would be a reference cycle, which keeps a whole plan's working until the collector comes."""
    bound = cast(MethodType, method)
    return cast(_Method, cache(MethodType(bound.__func__, proxy(bound.__self__))))
