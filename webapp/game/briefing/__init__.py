"""Before the game: what one army can do to another, and what it has to fear."""
