"""A game between two armies: its state, its moves, its log and the matrix."""
