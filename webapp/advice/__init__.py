"""Turns odds into decisions. docs/advice.md states each policy and each bound."""
