"""A game between two armies: its state, its moves and the matrix."""
