"""Army lists: parsing, checking, editing and storing them."""
