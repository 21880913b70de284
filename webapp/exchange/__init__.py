"""The charge, Overwatch, both units' attacks and what follows them. docs/rules.md states the policies."""
