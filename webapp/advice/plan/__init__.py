"""Plans a whole phase: who attacks whom, in what order, with what help.

Each unit first takes the target where it adds most. The search then tries moving, swapping and splitting units, ganging
up, marks, stratagems and orders. It ranks changes by adding up the wounds that each attack does alone, and keeps one
only if the exact value rises.

Stratagems keep to the edition's limits, and to triggers that are known to hold. Those that tie units to one target, or
that one unit plays for another, are not placed. The defender's once-only rules count against each attacker, with a
warning.
"""
