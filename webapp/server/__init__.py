"""What only a server has: the database behind the store, the guards on saving, and life behind a proxy."""
