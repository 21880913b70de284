"""Datasheets, loadouts, and units as they stand on the table."""
