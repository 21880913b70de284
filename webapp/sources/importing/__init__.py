"""Reads outside sources and lays them over the built-in catalogue. docs/imports.md gives the precedence."""
