"""Turns odds into decisions. Every figure is the exact result of a matchup, and every search has a bound."""
