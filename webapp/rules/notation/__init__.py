"""The rule notation: from a line of text to effects, and back to words."""
