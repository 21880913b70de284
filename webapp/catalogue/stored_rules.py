"""A faction's rules as they come from the database, packed. As objects they would take eight times the memory."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from pydantic_core import to_json

from webapp.catalogue.keeping import plain
from webapp.rules.book import Entry, Rule

_BLANK = Entry(kind="ability")
_FIELDS = {field.alias or name: name for name, field in Entry.model_fields.items()}


class _Defaults:
    """Copies of an instance's dict share its keys (PEP 412), and take a third of the memory of a plain dict."""

    def __init__(self) -> None:
        for name, value in _BLANK:
            setattr(self, name, value)


_DEFAULTS, _STATE = vars(_Defaults()), _BLANK.__getstate__()


def _entry(stated: dict[str, object]) -> Entry:
    """Filling has validated it."""
    entry, fields = Entry.__new__(Entry), _DEFAULTS.copy()
    for key, value in stated.items():
        fields[_FIELDS[key]] = value
    entry.__setstate__(_STATE | {"__dict__": fields})
    return entry


class StoredRules:
    def __init__(self, faction: str, rows: Iterable[Sequence[str]]) -> None:
        """From each rule's group, name and data."""
        packed = [b"[%b,%b]" % (to_json((group, name)), data.encode()) for group, name, data in rows]
        self._faction, self._packed = faction, b"".join(packed)
        self._starts = array("I", accumulate(map(len, packed), initial=0))

    def unpack(self, place: int) -> Rule:
        """A new object each time."""
        (group, name), stated = plain(self._packed[self._starts[place] : self._starts[place + 1]])
        return Rule(self._faction, group, name, _entry(stated))

    def __iter__(self) -> Iterator[Rule]:
        return map(self.unpack, range(len(self._starts) - 1))


def laid_together(
    books: Sequence[StoredRules], unpack: Callable[[StoredRules, int], Rule]
) -> tuple[list[Rule], Callable[[int], Rule]]:
    """Their rules, and a way to find each again by its place. A chapter's entry takes the place of its family's."""
    found = {rule.id: (rule, which, at) for which, book in enumerate(books) for at, rule in enumerate(book)}
    in_book = bytes(which for _, which, _ in found.values())
    at_place = array("I", (at for _, _, at in found.values()))
    return [rule for rule, _, _ in found.values()], lambda place: unpack(books[in_book[place]], at_place[place])
