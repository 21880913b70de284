"""The charge, Overwatch, both units' attacks and what follows them. docs/exchange.md states each policy."""
