"""Caches the HTML that most pages repeat, such as a select's options."""

from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from functools import lru_cache

from flask import current_app
from markupsafe import Markup

from webapp.rules.codex import Detachment, Faction
from webapp.rules.names import slug
from webapp.rules.units.datasheet import Datasheet, Profile


@lru_cache(maxsize=32)
def render_cached(template: str, **values: Hashable) -> Markup:
    """The template sees only those values, and nothing of the request."""
    return Markup(current_app.jinja_env.get_template(template).render(values))


def faction_pairs(factions: Iterable[Faction]) -> tuple[tuple[str, str], ...]:
    return tuple((each.id, each.name) for each in factions)


def title_pairs(sheets: Iterable[Datasheet]) -> list[tuple[str, str]]:
    return [(each.id, each.title) for each in sheets]


def profile_pairs(profiles: Iterable[Profile]) -> list[tuple[str, str]]:
    return [(slug(each.name), each.name) for each in profiles]


def format_pairs(numbers: Iterable[int], pattern: str = "%d") -> list[tuple[int, str]]:
    return [(number, pattern % number) for number in numbers]


def detachment_pairs(
    known: Mapping[str, Detachment], chosen: str, taken: Container[str]
) -> tuple[tuple[str, str], ...]:
    free = (each for each in known.values() if each.id == chosen or not (each.id in taken or each.retired))
    return tuple((each.id, f"{each.name} ({each.mode})" if each.mode else each.name) for each in free)


@lru_cache(maxsize=512, typed=True)
def _option(value: object, text: object, selected: bool) -> Markup:
    return Markup('<option value="{}"{}>{}</option>').format(value, " selected" * selected, text)


def options(choices: Iterable[tuple[object, object]], current: object) -> Markup:
    """A select's options from (value, text) pairs."""
    return Markup("".join([_option(value, text, str(value) == str(current)) for value, text in choices]))


@lru_cache(maxsize=64)
def counts(low: int, high: int, total: int = 0) -> tuple[tuple[int, int], ...]:
    """Options for the numbers from `low` to `high`. With `total`, an option shows n and has the value total - n."""
    return tuple((total - count if total else count, count) for count in range(low, high + 1))


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (faction_pairs, title_pairs, profile_pairs, format_pairs, detachment_pairs, options, counts)
}
