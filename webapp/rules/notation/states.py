"""Facts on the table that the players must tell us: a unit's states, and the circumstances of an attack."""

STATES = {
    "charged": "Charged",
    "was-charged": "Was charged",
    "stationary": "Stationary",
    "advanced": "Advanced",
    "fell-back": "Fell back",
    "disembarked": "Disembarked",
    "arrived": "Arrived this turn",
    "engaged": "Engaged",
    "battle-shocked": "Battle-shocked",
    "cover": "Cover",
    "in-terrain": "In terrain",
    "hidden": "Hidden",
    "on-objective": "On an objective",
    "on-held-objective": "On an objective it holds",
    "home-zone": "In its deployment zone",
    "midfield": "In No Man’s Land",
    "enemy-zone": "In the enemy’s zone",
    "synapse-range": "Synapse range",
    "warlord": "Warlord",
}
"""States of one unit."""

MOVES = ("charged", "advanced", "fell-back")
"""The states that a unit with no Move characteristic cannot be in."""

DISTANCES = (3, 6, 8, 9, 10, 12, 15, 18, 24)

CIRCUMSTANCES = {
    "half-range": "Half range",
    "closest": "Closest target",
    "steady": "Moved 3″ or less",
    "overwatch": "Overwatch",
    "indirect": "Unseen target",
    "indirect-spotted": "Unseen but spotted",
    "plunging-fire": "Plunging fire",
    "engaged-elsewhere": "Shooting out of a fight",
    "target-engaged": "Target in another fight",
    **{f"within-{inches}": f"Within {inches}″" for inches in DISTANCES},
    **{f"beyond-{inches}": f"Beyond {inches}″" for inches in DISTANCES},
}
"""Facts of the attack as a whole."""

RANGE_SWITCHES = frozenset(name for name in CIRCUMSTANCES if name.startswith(("half-range", "within", "beyond")))

ATTACKER_SITUATIONS = ("charged", "stationary", "advanced", "engaged")
DEFENDER_SITUATIONS = ("cover",)
"""States that a request's `situation` may hold, by whose they are."""

SITUATIONS = {name: STATES[name] for name in (*DEFENDER_SITUATIONS, *ATTACKER_SITUATIONS)} | CIRCUMSTANCES

IMPLIED = {
    "on-held-objective": ("on-objective",),
    "indirect-spotted": ("indirect",),
}


def with_implied(names: frozenset[str]) -> frozenset[str]:
    return names.union(*(IMPLIED.get(name, ()) for name in names)) if names else names


ARMY_OF_STATE = {"synapse-range": "tyranids"}
"""A plain profile in such a state is taken to be of that army."""
