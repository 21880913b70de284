"""A tap on the matchup page, as a named edit of its matchup. docs/api.md lists them."""
