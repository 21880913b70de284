"""The one Matchup value, its link form, and solving it."""
