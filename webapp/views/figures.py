"""How numbers are written on a page."""

from collections.abc import Callable

from webapp.engine.outcome import mean_of
from webapp.matchup.figures import figure, percent, times
from webapp.rules.names import slug
from webapp.rules.units.datasheet import ModelType, Profile


def points(value: float, signed: bool = False) -> str:
    return (f"{round(value):+}" if signed and round(value) else str(round(value))).replace("-", "−")


def stat_line(model: ModelType) -> str:
    saves = (("", model.invuln), (" ranged", model.invuln_ranged), (" melee", model.invuln_melee))
    invulns = "".join(f" {save}++{kind}" for kind, save in saves if save)
    return f"T{model.toughness} W{model.wounds} Sv{model.save}+{invulns}"


def weapon_line(profile: Profile) -> str:
    skill = f" {profile.skill}+" if profile.skill else ""
    numbers = f"A{profile.attacks}{skill} S{profile.strength} AP{profile.ap} D{profile.damage}".replace("DD", "D D")
    return ", ".join((numbers, *map(str, profile.abilities)))


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function for function in (percent, figure, points, times, mean_of, stat_line, weapon_line)
} | {"slug": slug}
