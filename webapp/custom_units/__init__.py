"""A player's own units (docs/datasheets.md)."""
