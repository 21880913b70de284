"""How numbers are written on a page."""

from collections.abc import Callable

from webapp.rules.names import slug
from webapp.rules.units.datasheet import ModelType, Profile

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


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function for function in (percent, figure, stat_line, weapon_line)
} | {"slug": slug}
