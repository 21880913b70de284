"""List building: units, loadouts and leaders against a set of targets.

Loadouts are built model by model from the datasheet's options and `model_limits`. An estimate of each weapon, with the
rules applied, picks the likeliest. Those near it, and those with wargear that a rule asks for, are solved too. Where
one model can be armed in over 400 ways, each option keeps its three strongest weapons.

Stationary counts in shooting and Charged in the fight, so both can be on. Each class of weapon for durability has the
price of a real unit's. Its attacks come one at a time, and defences that work only once are left out.
"""
