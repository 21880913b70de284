"""Looks up and searches datasheets, detachments and rules, in memory."""
