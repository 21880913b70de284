"""Applies the rules that are on to two units, and gives the attacks for the engine."""
