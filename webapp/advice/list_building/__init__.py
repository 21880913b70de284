"""List building: units, loadouts and leaders against a set of targets. docs/codex.md gives each policy and bound."""
