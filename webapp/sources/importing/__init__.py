"""Reads outside sources and lays them over the built-in catalogue.

A table may be UTF-8, UTF-16 or Windows-1252, with any usual separator and its columns in any order. The 11th edition
reader is tested on the export's real rows, but for `Datasheets.csv` and the compositions, which follow the published
layout.

- Things keep their ids across plurals and small changes of spelling. Where stat lines, sizes and default weapons are
  unchanged, the models and options in use are kept.
- A datasheet with an unreadable value, no stat line or no composition is skipped. So is a second one of its name.
- A wargear option that is not a stock sentence is reported, and its weapons can be chosen in any number.
- The points of wargear are not imported, and a Hunter profile's targets are taken to be Monsters and Vehicles.
"""
