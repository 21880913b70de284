"""What the matchup page answers: one attack, several attackers, or the whole exchange."""
