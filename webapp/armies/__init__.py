"""Army lists: reading them, storing them and playing with them."""
