"""How numbers are written on a page."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from markupsafe import Markup

from webapp.rules.datasheet import ModelType, Profile
from webapp.rules.names import slug

_SURE = 1e-12


def percent(chance: float) -> str:
    """Never rounds to 0% or 100% unless it is so."""
    if chance < _SURE or chance > 1 - _SURE:
        return f"{round(chance) * 100}%"
    if chance < 0.001:
        return "<0.1%"
    if chance > 0.999:
        return ">99.9%"
    return f"{chance:.1%}" if chance < 0.0995 or chance > 0.99 else f"{chance:.0%}"


def figure(value: float) -> str:
    value = max(value, 0.0)
    return f"{value:.2f}" if value < 0.995 else f"{value:.1f}"


def stat_line(model: ModelType) -> str:
    saves = (("", model.invuln), (" ranged", model.invuln_ranged), (" melee", model.invuln_melee))
    invulns = "".join(f" {save}++{kind}" for kind, save in saves if save)
    return f"T{model.toughness} W{model.wounds} Sv{model.save}+{invulns}"


def weapon_line(profile: Profile) -> str:
    skill = f" {profile.skill}+" if profile.skill else ""
    numbers = f"A{profile.attacks}{skill} S{profile.strength} AP{profile.ap} D{profile.damage}".replace("DD", "D D")
    return ", ".join((numbers, *map(str, profile.abilities)))


def pairs(choices: Iterable[Iterable[object]]) -> tuple[tuple[object, ...], ...]:
    return tuple(map(tuple, choices))


@lru_cache(maxsize=512)
def options(choices: tuple[tuple[object, object], ...], current: object) -> Markup:
    """A select's options from (value, text) pairs. Most lists recur on every page, and are written once."""
    option = Markup('<option value="{}"{}>{}</option>')
    return Markup().join(
        option.format(value, " selected" * (str(value) == str(current)), text) for value, text in choices
    )


@lru_cache(maxsize=64)
def counts(low: int, high: int, total: int = 0) -> tuple[tuple[int, int], ...]:
    """Options for the numbers from `low` to `high`. With `total`, each one's value is what it lacks of that."""
    return tuple((total - count if total else count, count) for count in range(low, high + 1))


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function for function in (percent, figure, stat_line, weapon_line, pairs, options, counts)
} | {"slug": slug}
