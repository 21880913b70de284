"""Before the game: what one army can do to another, and what it has to fear.

A unit may shoot and then charge, unless it is an Aircraft, and has one stratagem at most. Key units are the four
dearest and the Warlord. Bonuses that a unit always has count in its charge, but rules that change a Move or an Advance
are only named. In a game, its choices for a whole army count, and its losses do not.
"""
