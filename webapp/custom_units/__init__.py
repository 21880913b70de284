"""A player's own units.

A saved unit never changes, so an edit gets a new id. A copy keeps its original's leaders and wargear options, and so
does a paste with a datasheet's name. A unit that stands for no published datasheet can join any squad, or be joined by
any leader. Rules of other units that ask for a renamed weapon's published name still apply.
"""
