"""Before the game: what one army can do to another, and what it has to fear.

Estimates choose which sets of up to six attacks are solved, and stratagems are tried only for the likeliest units.
Shooting and then charging is two attacks, and Aircraft do not charge. Key units are the four dearest and the Warlord.
Bonuses that a unit always has count in its charge, but rules that change a Move or an Advance are only named. In a
game, its choices for a whole army count, and its losses do not.
"""
