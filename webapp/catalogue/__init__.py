"""Finds and builds datasheets, detachments and rules. One module per data source."""
