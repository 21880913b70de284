"""Thin blueprints: parse, make one call, render."""
