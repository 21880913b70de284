"""Where the catalogue comes from: the package, the corrections, the rule book and imports. Server only."""
