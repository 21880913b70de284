"""A stratagem's `needs`: the stock things that its WHEN and TARGET ask of the unit."""

import re

_ENEMY_CHARGED = "if was-charged, against charged"
_TRIGGERS = (
    (r"enemy unit ends a charge move.* within engagement range of that enemy|was just charged", _ENEMY_CHARGED),
    (r"selected as a target of that charge", _ENEMY_CHARGED),
    (r"(?<!enemy unit) (ends|makes|made) a charge move|that charged this turn", "if charged"),
    (r"enemy unit (ends|is selected to make) a fall.back move", "against fell-back"),
    (r"that remained stationary", "if stationary"),
    (r"(?<!enemy) unit (from your army )?(has advanced|ends an advance move)", "if advanced"),
    (r"that disembarked from a", "if disembarked"),
    (r"made an ingress move this turn|(was|were) set up[^.]{0,60} this turn|arrived from reserves this", "if arrived"),
    (r"» attached unit", "if attached"),
    (r"within range of an objective (that )?you control", "if on-held-objective"),
    (r"within range of an objective(?! (that )?you control)", "if on-objective"),
    (r"friendly hidden|unit is hidden", "if hidden"),
    (r"that is within «?synapse»? range of your army and", "if synapse-range"),
    (r"that is below half-strength", "if below-half"),
)
_SHOOTING_TRIGGERS = (
    (r"friendly engaged|(?<!not) within engagement range of any enemy", "if engaged"),
    (r"friendly unengaged|not within engagement range of any enemy", "if not engaged"),
)
_BELOW_STARTING = "that is below (its )?starting strength"


def needs_of(preamble: str, phases: tuple[str, ...]) -> tuple[str, ...]:
    """The target's losses are left to `line_conditions` in a fight, where it may take them before it strikes."""
    triggers = [*_TRIGGERS, *(_SHOOTING_TRIGGERS if phases == ("shooting",) else ())]
    triggers += [] if "fight" in phases else [(_BELOW_STARTING, "if below-starting")]
    return tuple(need for pattern, need in triggers if re.search(pattern, preamble))


def line_conditions(preamble: str, phases: tuple[str, ...]) -> tuple[str, ...]:
    return ("if below-starting",) if "fight" in phases and re.search(_BELOW_STARTING, preamble) else ()
