"""Seeded, structure-aware fuzzing of our parsers and of every route. docs/safety.md describes it."""
