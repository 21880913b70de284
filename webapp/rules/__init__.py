"""Datasheets, the rule notation, and how rules turn two units into resolved attacks."""
