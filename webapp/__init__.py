"""Woundroll: exact Warhammer 40,000 odds."""
